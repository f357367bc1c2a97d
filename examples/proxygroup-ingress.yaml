# Two replicas, shared by an Ingress and a Service. Each of those becomes a Tailscale Service.
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata:
  name: inbound
spec:
  type: ingress
  replicas: 2
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: store
  namespace: default
  annotations:
    tailscale.com/proxy-group: inbound
spec:
  ingressClassName: tailscale
  tls:
    - hosts: [store]
  rules:
    - http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: store
                port:
                  number: 80
---
apiVersion: v1
kind: Service
metadata:
  name: store
  namespace: default
  annotations:
    tailscale.com/proxy-group: inbound
    tailscale.com/hostname: store-tcp
spec:
  type: LoadBalancer
  loadBalancerClass: tailscale
  selector:
    app: store
  ports:
    - name: http
      port: 80
