# The egress proxies. These have no hostname, so with --shared-endpoints they serve every forwarder.
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: fwegress-warehouse
  namespace: tailscale
  labels:
    tailscale.com/fwegress: warehouse
addressType: IPv4
endpoints:
  - addresses: [10.244.1.10]
  - addresses: [10.244.2.10]
