apiVersion: tailscale.com/v1alpha1
kind: Connector
metadata:
  name: routes
spec:
  hostname: cluster-routes
  subnetRouter:
    advertiseRoutes:
      - 10.40.0.0/16
