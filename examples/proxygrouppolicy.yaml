apiVersion: tailscale.com/v1alpha1
kind: ProxyGroupPolicy
metadata:
  name: groups
  namespace: default
spec:
  ingress: [inbound]
  egress: [outbound]
