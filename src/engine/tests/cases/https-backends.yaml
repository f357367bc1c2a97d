apiVersion: v1
kind: Service
metadata: {name: secure, namespace: shop}
spec:
  ports: [{name: https, port: 8443}, {name: tls, port: 443}, {name: plain, port: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: six, namespace: shop}
spec: {clusterIP: "fd00:96::6", ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: paths, namespace: shop}
spec:
  ingressClassName: tailscale
  tls: [{hosts: [paths.example-net.ts.net]}]
  rules:
    - host: paths.example-net.ts.net
      http:
        paths:
          - {path: /by-name, pathType: Prefix, backend: {service: {name: secure, port: {name: https}}}}
          - {path: /by-number, pathType: Prefix, backend: {service: {name: secure, port: {number: 443}}}}
          - {path: /plain, pathType: Exact, backend: {service: {name: secure, port: {name: plain}}}}
          - {pathType: ImplementationSpecific, backend: {service: {name: six, port: {number: 80}}}}
