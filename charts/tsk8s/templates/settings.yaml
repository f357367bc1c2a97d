apiVersion: v1
kind: ConfigMap
metadata:
  name: tsk8s
  namespace: {{ toJson .Release.Namespace }}
  annotations: {{- include "tsk8s.kept" . | nindent 4 }}
    {{- with include "tsk8s.unknownKeys" . }}
    tsk8s/unknown-values: {{ toJson . }}
    {{- end }}
data: {{- (include "tsk8s.config" . | fromJson).settings | toYaml | nindent 2 }}
