# `fromANewerKubernetes` stands for a field that k8s-openapi does not have.
apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata: {name: full}
spec:
  useLetsEncryptStagingEnvironment: true
  tailscale: {acceptRoutes: true}
  metrics: {enable: true, serviceMonitor: {enable: true, labels: {release: prometheus}}}
  staticEndpoints: {nodePort: {ports: [{port: 31000, endPort: 31009}], selector: {edge: "true"}}}
  statefulSet:
    labels: {team: net, tailscale.com/managed: "false"}
    annotations: {note: workload}
    pod:
      labels: {team: net, app: theirs}
      annotations: {note: pod}
      affinity: {podAntiAffinity: {fromANewerKubernetes: true}}
      securityContext: {fsGroup: 0, fromANewerKubernetes: true}
      imagePullSecrets: [{name: pull}]
      nodeName: edge
      nodeSelector: {zone: a}
      tolerations: []
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
      priorityClassName: high
      dnsPolicy: None
      dnsConfig: {nameservers: [192.0.2.53]}
      tailscaleContainer:
        image: example.com/proxy:v1
        imagePullPolicy: IfNotPresent
        env: [{name: TS_USERSPACE, value: "false"}, {name: EMPTY}]
        resources: {limits: {cpu: 1, memory: 1Gi}, requests: {}}
        securityContext: {capabilities: {add: [NET_ADMIN]}, fromANewerKubernetes: true}
        livenessProbe: {initialDelaySeconds: 7}
        readinessProbe: {timeoutSeconds: 2}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata: {name: init}
spec:
  statefulSet:
    pod:
      tailscaleContainer: {debug: {enable: true}, env: [{name: TS_LOCAL_ADDR_PORT, value: "[::]:9100"}], livenessProbe: {}}
      tailscaleInitContainer: {image: example.com/init:v1, env: [{name: A, value: b}], resources: {requests: {cpu: 5m}}}
---
apiVersion: v1
kind: Node
metadata: {name: edge, labels: {edge: "true"}}
status: {addresses: [{type: InternalIP, address: 10.0.0.1}, {type: ExternalIP, address: 192.0.2.1}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: kube-apiserver-auth-proxy, namespace: tailscale}
---
apiVersion: v1
kind: Service
metadata:
  name: by-name
  namespace: shop
  annotations: {tailscale.com/expose: "true", tailscale.com/proxy-class: full}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: shop, labels: {tailscale.com/proxy-class: full}}
spec:
  ingressClassName: tailscale
  defaultBackend: {service: {name: backend, port: {number: 80}}}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: in}
spec: {type: ingress, replicas: 1, proxyClass: full}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: out}
spec: {type: egress, replicas: 1, proxyClass: init}
---
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata: {name: kube}
spec: {type: kube-apiserver, replicas: 1, proxyClass: full}
---
apiVersion: tailscale.com/v1alpha1
kind: PeerRelay
metadata: {name: edge}
spec: {proxyClass: full}
