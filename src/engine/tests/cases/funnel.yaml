apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: public
  namespace: shop
  annotations: {tailscale.com/funnel: "true", tailscale.com/tags: "tag:web, tag:public"}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [public]}]
  defaultBackend: {service: {name: backend, port: {number: 80}}}
