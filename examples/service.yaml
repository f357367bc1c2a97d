# Into the tailnet: peers reach this Service as `web`.
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: default
  annotations:
    tailscale.com/hostname: web
spec:
  type: LoadBalancer
  loadBalancerClass: tailscale
  selector:
    app: web
  ports:
    - name: http
      port: 80
---
# Out to the tailnet: Pods reach the device `nas` as `nas.default.svc`. tsk8s fills in externalName.
apiVersion: v1
kind: Service
metadata:
  name: nas
  namespace: default
  annotations:
    tailscale.com/tailnet-fqdn: nas.example-net.ts.net
spec:
  type: ExternalName
  externalName: placeholder
