apiVersion: v1
kind: Service
metadata:
  name: by-name
  namespace: shop
  annotations: {tailscale.com/expose: "true"}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: v1
kind: Service
metadata:
  name: to-ip
  namespace: shop
  annotations: {tailscale.com/ts-tailnet-target-ip: 100.64.0.1}
spec: {selector: {app: old}, ports: [{port: 80}]}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: out}
spec: {type: egress, replicas: 1}
---
apiVersion: v1
kind: Service
metadata:
  name: grouped
  namespace: shop
  annotations: {tailscale.com/tailnet-fqdn: db.example-net.ts.net., tailscale.com/proxy-group: out}
spec: {type: ExternalName, externalName: x, ports: [{port: 9002}, {name: dns, port: 53, protocol: UDP}]}
---
apiVersion: tailscale.com/v1alpha1
kind: DNSConfig
metadata: {name: dns}
spec:
  nameserver:
    replicas: 2
    image: {repo: example.com/nameserver, tag: v1}
    service: {clusterIP: 10.96.0.53}
    pod:
      nodeSelector: {zone: a}
      tolerations: [{operator: Exists}]
      imagePullSecrets: [{name: pull}]
      affinity: {nodeAffinity: {fromANewerKubernetes: true}}
