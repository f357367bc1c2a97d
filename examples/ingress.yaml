# HTTPS at https://docs.<your tailnet>.ts.net, on a proxy of its own.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: docs
  namespace: default
  annotations:
    tailscale.com/proxy-class: production
spec:
  ingressClassName: tailscale
  tls:
    - hosts: [docs]
  defaultBackend:
    service:
      name: docs
      port:
        name: http
---
apiVersion: v1
kind: Service
metadata:
  name: docs
  namespace: default
spec:
  selector:
    app: docs
  ports:
    - name: http
      port: 8080
