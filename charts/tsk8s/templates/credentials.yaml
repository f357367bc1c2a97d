{{- $oauth := (include "tsk8s.values" . | fromJson).oauth -}}
{{- $name := print (include "tsk8s.officialName" .) "-oauth" -}}
{{- $installed := lookup "v1" "Secret" .Release.Namespace $name -}}
{{- $isGiven := and $oauth.clientId $oauth.clientSecret (not $oauth.audience) -}}
{{- /* An upgrade that forgets the values must not take the only copy of the client's secret with it. */ -}}
{{- if or $isGiven (include "tsk8s.wouldDelete" (list . $installed)) -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ toJson $name }}
  namespace: {{ toJson .Release.Namespace }}
  annotations: {{- include "tsk8s.kept" . | nindent 4 }}
{{- if $isGiven }}
stringData:
  client_id: {{ $oauth.clientId | toString | toJson }}
  client_secret: {{ toJson $oauth.clientSecret }}
{{- else }}
data: {{- $installed.data | default dict | toYaml | nindent 2 }}
{{- end }}
{{- end }}
