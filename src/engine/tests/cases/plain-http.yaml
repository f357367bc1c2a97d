apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: alone
  namespace: shop
  annotations:
    tailscale.com/http-redirect: "true"
    tailscale.com/experimental-forward-cluster-traffic-via-ingress: "true"
spec:
  ingressClassName: tailscale
  defaultBackend: {service: {name: backend, port: {number: 80}}}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: in}
spec: {type: ingress, replicas: 1}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: redirects
  namespace: shop
  annotations: {tailscale.com/proxy-group: in, tailscale.com/http-redirect: "true"}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [redirects]}]
  defaultBackend: {service: {name: backend, port: {number: 80}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: serves
  namespace: shop
  annotations: {tailscale.com/proxy-group: in, tailscale.com/http-endpoint: enabled}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [serves]}]
  defaultBackend: {service: {name: backend, port: {number: 80}}}
