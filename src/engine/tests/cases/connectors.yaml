apiVersion: tailscale.com/v1alpha1
kind: Connector
metadata: {name: apps}
spec:
  appConnector: {routes: [192.0.2.0/24]}
  tags: [tag:apps]
---
apiVersion: tailscale.com/v1alpha1
kind: Connector
metadata: {name: via}
spec:
  replicas: 2
  hostnamePrefix: site
  exitNode: true
  subnetRouter: {advertiseRoutes: ["fd7a:115c:a1e0:b1a:0:7:a01:100/120", 10.0.0.0/8]}
