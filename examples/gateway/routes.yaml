# The wiki is for all who can reach the Gateway.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: wiki
  namespace: default
spec:
  parentRefs:
    - {name: edge, namespace: net}
  hostnames: [wiki.example.com]
  rules:
    - backendRefs:
        - {name: wiki, port: 80}
---
# Its /admin is only for those to whom the tailnet's policy grants the capability.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: wiki-admin
  namespace: default
  annotations:
    tsk8s/require-capability: example.com/cap/wiki-admin
spec:
  parentRefs:
    - {name: edge, namespace: net}
  hostnames: [wiki.example.com]
  rules:
    - matches:
        - path: {type: PathPrefix, value: /admin}
      backendRefs:
        - {name: wiki, port: 80}
---
apiVersion: v1
kind: Service
metadata:
  name: wiki
  namespace: default
spec:
  selector:
    app: wiki
  ports:
    - {name: http, port: 80, targetPort: 8080}
