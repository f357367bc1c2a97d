{{- $values := include "tsk8s.values" . | fromJson -}}
{{- $metrics := $values.metrics -}}
{{- if and (eq $values.mode "operator") (or $metrics.service.enabled $metrics.serviceMonitor.enabled) }}
---
apiVersion: v1
kind: Service
metadata:
  name: tsk8s-metrics
  namespace: {{ toJson .Release.Namespace }}
  labels: {app.kubernetes.io/name: tsk8s}
spec:
  selector: {app.kubernetes.io/name: tsk8s}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- if $metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: tsk8s
  namespace: {{ toJson .Release.Namespace }}
  {{- with $metrics.serviceMonitor.labels }}
  labels: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tsk8s}
  endpoints:
    - {port: metrics, interval: {{ $metrics.serviceMonitor.interval | default "1m" | toJson }}}
{{- end }}
{{- end }}

{{- if $metrics.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: tsk8s
  namespace: {{ toJson .Release.Namespace }}
  {{- with $metrics.alerts.labels }}
  labels: {{- toYaml . | nindent 4 }}
  {{- end }}
spec: {{- .Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
