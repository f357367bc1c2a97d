{{- /* What running Gateways depend on. It outlives the release, as they do. */ -}}
{{- $config := include "tsk8s.config" . | fromJson -}}
{{- if $config.servesGateways -}}
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: {{ toJson $config.all.TSK8S_GATEWAY_CLASS }}
  annotations: {{- include "tsk8s.kept" . | nindent 4 }}
spec:
  controllerName: tsk8s/gateway
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tsk8s-gateway-pods
  annotations: {{- include "tsk8s.kept" . | nindent 4 }}
rules: {{- (.Files.Get "files/rights.yaml" | fromYaml).gateway.pods.cluster | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tsk8s-gateway-pods
  annotations: {{- include "tsk8s.kept" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tsk8s-gateway-pods}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ print "system:serviceaccounts:" .Release.Namespace | toJson }}}
{{- end }}
