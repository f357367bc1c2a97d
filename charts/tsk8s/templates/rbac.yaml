{{/* Takes a map of root, name, account, rights (`cluster` and `namespace`) and perhaps the Role's namespace. */}}
{{- define "tsk8s.grant" -}}
{{- $grant := . -}}
{{- range $kind, $rules := dict "ClusterRole" .rights.cluster "Role" .rights.namespace }}
{{- if $rules }}
{{- $metadata := dict "name" $grant.name }}
{{- if eq $kind "Role" }}
  {{- $_ := set $metadata "namespace" ($grant.namespace | default $grant.root.Release.Namespace) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $grant.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ toJson $grant.account }}, namespace: {{ toJson $grant.root.Release.Namespace }}}
{{- end }}
{{- end }}
{{- end -}}

{{/* Takes a map of root, name, annotations and pulls, which says that it gets .Values.imagePullSecrets. */}}
{{- define "tsk8s.account" -}}
{{- $secrets := and .pulls .root.Values.imagePullSecrets -}}
{{- /* The list is replaced whole, so one that somebody else keeps is left to them. */ -}}
{{- range dig "metadata" "managedFields" list (lookup "v1" "ServiceAccount" .root.Release.Namespace .name) }}
  {{- if and (hasKey (.fieldsV1 | default dict) "f:imagePullSecrets") (not (contains "helm" (lower .manager))) }}
    {{- $secrets = list }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ toJson .name }}
  namespace: {{ toJson .root.Release.Namespace }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- with $secrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{- $values := include "tsk8s.values" . | fromJson -}}
{{- $config := include "tsk8s.config" . | fromJson -}}
{{- $rights := .Files.Get "files/rights.yaml"
  | replace "the-namespace" (toJson .Release.Namespace)
  | replace "the-account" (toJson $config.account)
  | replace "the-secret" (toJson $config.all.OPERATOR_SECRET)
  | fromYaml -}}
{{- $annotations := $values.operatorConfig.serviceAccountAnnotations -}}
{{- $impersonates := eq $config.all.APISERVER_PROXY "true" -}}

{{ include "tsk8s.account" (dict "root" . "name" $config.account "annotations" $annotations) }}
{{ include "tsk8s.grant" (dict "root" . "name" "tsk8s" "account" $config.account "rights" (get $rights $values.mode)) }}

{{ include "tsk8s.account" (dict "root" . "name" "proxies" "pulls" true "annotations" (include "tsk8s.kept" . | fromYaml)) }}

{{- /*
tsk8s itself gives `proxies` its rights. Where this release has a Role for every Secret from the official chart or from
0.2.0, that stays as it is until a run has replaced it, so that no proxy is without rights in between.
*/}}
{{- range $kind, $fields := dict "Role" (list "rules") "RoleBinding" (list "roleRef" "subjects") }}
{{- $live := lookup "rbac.authorization.k8s.io/v1" $kind $.Release.Namespace "proxies" }}
{{- if include "tsk8s.owns" (list $ $live) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: proxies
  namespace: {{ toJson $.Release.Namespace }}
  annotations:
    {{- include "tsk8s.kept" $ | nindent 4 }}
    helm.toolkit.fluxcd.io/driftDetection: disabled
    tsk8s/superseded: "true"
{{- range $fields }}
{{ . }}: {{ get $live . | default list | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{- if $config.hasProxy }}
{{- if ne $config.proxyAccount $config.account }}
{{ include "tsk8s.account" (dict "root" . "name" $config.proxyAccount "annotations" $annotations) }}
{{- end }}
{{- $needed := ternary $rights.apiServerProxy (pick $rights.apiServerProxy "namespace") $impersonates }}
{{ include "tsk8s.grant" (dict "root" . "name" "tsk8s-apiserver-proxy" "account" $config.proxyAccount "rights" $needed) }}
{{- end }}

{{- /* Not kept, so that turning the value off takes the right away. */}}
{{- if or $impersonates (eq (toString $values.apiServerProxyConfig.allowImpersonation) "true") }}
{{ include "tsk8s.account" (dict "root" . "name" "kube-apiserver-auth-proxy" "pulls" true) }}
{{ include "tsk8s.grant" (dict "root" . "name" "tailscale-auth-proxy" "account" "kube-apiserver-auth-proxy" "rights" (pick $rights.apiServerProxy "cluster")) }}
{{- end }}

{{- if $config.servesGateways }}
{{ include "tsk8s.grant" (dict "root" . "name" "tsk8s-gateway" "account" $config.account "rights" (get $rights.gateway $values.mode)) }}
{{- range $config.all.TSK8S_GATEWAY_CERTIFICATE_NAMESPACES | nospace | splitList "," | compact | uniq }}
{{ include "tsk8s.grant" (dict "root" $ "name" "tsk8s-gateway-certificates" "namespace" . "account" $config.account "rights" $rights.gateway.certificates) }}
{{- end }}
{{- end }}

{{- if $values.ci.enabled }}
{{- $account := $values.ci.serviceAccount | default "tsk8s-ci" }}
{{- if has $account (list $config.account "proxies") }}
  {{- fail (printf "ci.serviceAccount is %s, which can write; choose another name" $account) }}
{{- end }}
{{ include "tsk8s.account" (dict "root" . "name" $account) }}
{{ include "tsk8s.grant" (dict "root" . "name" "tsk8s-ci" "account" $account "rights" (ternary $rights.ciWithSecrets $rights.ci (eq (toString $values.ci.readSecrets) "true"))) }}
{{- if $config.servesGateways }}
{{ include "tsk8s.grant" (dict "root" . "name" "tsk8s-ci-gateway" "account" $account "rights" $rights.gateway.ci) }}
{{- end }}
{{- end }}
