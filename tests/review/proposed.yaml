apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: docs
  namespace: shop
  annotations:
    tailscale.com/funnel: "true"
spec:
  ingressClassName: tailscale
  tls:
    - hosts: [docs]
  defaultBackend:
    service: {name: admin, port: {number: 8080}}
---
apiVersion: v1
kind: Service
metadata:
  name: db
  namespace: shop
  annotations:
    tailscale.com/expose: "true"
    tailscale.com/tags: tag:db
spec:
  selector: {app: db}
  ports:
    - {name: postgres, port: 5432}
    - {name: ssh, port: 22}
---
apiVersion: tailscale.com/v1alpha1
kind: Connector
metadata:
  name: routes
spec:
  hostname: cluster-routes
  subnetRouter:
    advertiseRoutes: [10.0.0.0/8]
---
apiVersion: v1
kind: Service
metadata: {name: docs, namespace: shop}
spec: {selector: {app: docs}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: admin, namespace: shop}
spec: {selector: {app: admin}, ports: [{port: 8080}]}
