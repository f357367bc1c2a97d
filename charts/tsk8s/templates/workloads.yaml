{{- define "tsk8s.workloadMetadata" -}}
{{- $root := first . -}}
name: {{ last . }}
namespace: {{ toJson $root.Release.Namespace }}
labels:
  app.kubernetes.io/name: {{ last . }}
  app.kubernetes.io/version: {{ toJson $root.Chart.AppVersion }}
{{- with merge (dict) ($root.Values.annotations | default dict) (($root.Values.operatorConfig).annotations | default dict) }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{- $values := include "tsk8s.values" . | fromJson -}}
{{- $hasProxy := (include "tsk8s.config" . | fromJson).hasProxy -}}
{{- $isOperator := eq $values.mode "operator" -}}
{{- if not $isOperator }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "tsk8s.workloadMetadata" (list . "tsk8s") | nindent 2 }}
spec:
  schedule: {{ $values.cronjob.schedule | default "*/2 * * * *" | toJson }}
  {{- if $values.cronjob.suspend }}
  suspend: true
  {{- end }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 120
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      activeDeadlineSeconds: 300
      backoffLimit: 0
      template: {{- include "tsk8s.pod" (list . "reconcile") | nindent 8 }}
{{- end }}

{{- if or $isOperator $hasProxy }}
{{- $name := ternary "tsk8s" "tsk8s-apiserver-proxy" $isOperator }}
{{- $replicas := ternary 1 2 $hasProxy }}
{{- if and $isOperator (not (kindIs "invalid" $values.replicas)) }}
  {{- $replicas = int $values.replicas }}
{{- end }}
{{- if and $hasProxy (gt $replicas 1) }}
  {{- fail "replicas cannot share the API server proxy's device; set replicas to 1, or use a kube-apiserver ProxyGroup" }}
{{- end }}
{{- $surge := dig "spec" "strategy" "rollingUpdate" "maxSurge" 1 (lookup "apps/v1" "Deployment" .Release.Namespace $name) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tsk8s.workloadMetadata" (list . $name) | nindent 2 }}
spec:
  replicas: {{ $replicas }}
  {{- /* Both numbers are stated, so that a later server-side apply can take them away again. */}}
  {{- if not $hasProxy }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  {{- else if ne (toString $surge) "1" }}
  {{- /* The API server refuses Recreate beside numbers that are its own defaults. */}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  {{- else }}
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  template: {{- include "tsk8s.pod" (list . (ternary "watch" "apiserver-proxy" $isOperator)) | nindent 4 }}
{{- end }}
