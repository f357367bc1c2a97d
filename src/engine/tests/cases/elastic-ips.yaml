apiVersion: tailscale.com/v1alpha1
kind: PeerRelay
metadata: {name: edge}
spec:
  replicas: 2
  staticEndpoints: ["203.0.113.1:9", "[2001:db8::1]:9"]
  service:
    port: 5000
    ipFamilyPolicy: RequireDualStack
    ipFamilies: [IPv4, IPv6]
    annotations:
      service.beta.kubernetes.io/aws-load-balancer-ip-address-type: dualstack
      service.beta.kubernetes.io/aws-load-balancer-scheme: internal
  aws:
    elasticIPs:
      - {allocationID: eipalloc-0a, subnetID: subnet-0a}
      - {allocationID: eipalloc-0b, subnetID: subnet-0b}
