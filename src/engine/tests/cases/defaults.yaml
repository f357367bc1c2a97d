apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata: {name: usual}
spec:
  statefulSet: {labels: {class: usual}}
---
apiVersion: v1
kind: Service
metadata: {name: classless, namespace: shop}
spec: {type: LoadBalancer, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: anothers, namespace: shop}
spec: {type: LoadBalancer, loadBalancerClass: example.com/metal, ports: [{port: 80}]}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: out}
spec: {type: egress, replicas: 1}
---
# A Connector does not take the default class.
apiVersion: tailscale.com/v1alpha1
kind: Connector
metadata: {name: exit}
spec: {exitNode: true}
