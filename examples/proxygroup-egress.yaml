# Pods reach port 5432 of a tailnet address as `warehouse.default.svc`.
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata:
  name: outbound
spec:
  type: egress
  replicas: 2
---
apiVersion: v1
kind: Service
metadata:
  name: warehouse
  namespace: default
  annotations:
    tailscale.com/proxy-group: outbound
    tailscale.com/tailnet-ip: 100.64.0.7
spec:
  type: ExternalName
  externalName: placeholder
  ports:
    - name: postgres
      port: 5432
