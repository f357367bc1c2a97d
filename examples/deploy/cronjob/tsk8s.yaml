apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: tailscale
---
apiVersion: v1
data:
  K8S_PROXY_IMAGE: tailscale/k8s-proxy:v1.102.3
  PROXY_IMAGE: tailscale/tailscale:v1.102.3
kind: ConfigMap
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: tsk8s
  namespace: tailscale
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: tailscale
spec:
  controller: tailscale.com/ts-ingress
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: proxies
  namespace: tailscale
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: operator
  namespace: tailscale
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tsk8s
rules:
- apiGroups:
  - ''
  resources:
  - services
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - tailscale.com
  resources:
  - tailnets
  - proxyclasses
  - proxygroups
  - proxygrouppolicies
  - dnsconfigs
  - connectors
  - recorders
  - peerrelays
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - ''
  resources:
  - nodes
  verbs:
  - get
  - list
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
- apiGroups:
  - networking.k8s.io
  resources:
  - ingressclasses
  verbs:
  - get
  - list
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs:
  - get
  - list
  - create
  - patch
  - delete
- apiGroups:
  - ''
  resourceNames:
  - tailscale
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - tailnets.tailscale.com
  - proxyclasses.tailscale.com
  - proxygroups.tailscale.com
  - proxygrouppolicies.tailscale.com
  - dnsconfigs.tailscale.com
  - connectors.tailscale.com
  - recorders.tailscale.com
  - peerrelays.tailscale.com
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - ''
  resources:
  - services/status
  verbs:
  - patch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses/status
  verbs:
  - patch
- apiGroups:
  - tailscale.com
  resources:
  - tailnets/status
  - proxyclasses/status
  - proxygroups/status
  - proxygrouppolicies/status
  - dnsconfigs/status
  - connectors/status
  - recorders/status
  - peerrelays/status
  verbs:
  - patch
- apiGroups:
  - tailscale.com
  resources:
  - proxygroups/finalizers
  - recorders/finalizers
  - dnsconfigs/finalizers
  verbs:
  - update
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - list
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tsk8s
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tsk8s
subjects:
- kind: ServiceAccount
  name: operator
  namespace: tailscale
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tsk8s
  namespace: tailscale
rules:
- apiGroups:
  - ''
  resources:
  - configmaps
  - services
  - serviceaccounts
  verbs:
  - get
  - list
  - create
  - patch
  - delete
- apiGroups:
  - apps
  resources:
  - statefulsets
  - deployments
  verbs:
  - get
  - list
  - create
  - patch
  - delete
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - roles
  - rolebindings
  verbs:
  - get
  - list
  - create
  - patch
  - delete
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
  - create
  - patch
  - delete
- apiGroups:
  - monitoring.coreos.com
  resources:
  - servicemonitors
  verbs:
  - get
  - list
  - create
  - patch
  - delete
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - get
  - list
  - create
  - patch
  - delete
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - get
  - list
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
  - delete
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - get
  - create
  - patch
- apiGroups:
  - ''
  resources:
  - services/finalizers
  verbs:
  - update
- apiGroups:
  - ''
  resources:
  - pods/status
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - delete
- apiGroups:
  - ''
  resourceNames:
  - operator
  resources:
  - serviceaccounts/token
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - tsk8s
  resources:
  - leases
  verbs:
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tsk8s
  namespace: tailscale
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tsk8s
subjects:
- kind: ServiceAccount
  name: operator
  namespace: tailscale
---
apiVersion: batch/v1
kind: CronJob
metadata:
  labels:
    app.kubernetes.io/name: tsk8s
    app.kubernetes.io/version: 0.3.0
  name: tsk8s
  namespace: tailscale
spec:
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      activeDeadlineSeconds: 300
      backoffLimit: 0
      template:
        metadata:
          labels:
            app.kubernetes.io/name: tsk8s
        spec:
          containers:
          - args:
            - reconcile
            - --timeout=4m
            - --settle=3m
            env:
            - name: OPERATOR_NAMESPACE
              value: tailscale
            - name: CLIENT_ID_FILE
              value: /oauth/client_id
            - name: CLIENT_SECRET_FILE
              value: /oauth/client_secret
            image: tsk8s:0.3.0
            name: tsk8s
            resources:
              requests:
                cpu: 10m
                memory: 32Mi
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
              readOnlyRootFilesystem: true
            volumeMounts:
            - mountPath: /oauth
              name: credentials
              readOnly: true
          nodeSelector:
            kubernetes.io/os: linux
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          serviceAccountName: operator
          volumes:
          - name: credentials
            secret:
              secretName: operator-oauth
  schedule: '*/2 * * * *'
  startingDeadlineSeconds: 120
  successfulJobsHistoryLimit: 1
