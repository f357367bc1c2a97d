{{/*
The keys in the values that do nothing, joined by commas. The schema lets those pass, so that the values of any release of
the official chart can be reused.
*/}}
{{- define "tsk8s.unknownKeys" -}}
{{- $known := dict
  "" "image mode replicas cronjob settings gateway ci metrics openshift extraVolumes extraVolumeMounts nameOverride fullnameOverride annotations oauth oauthSecretVolume loginServer installCRDs imagePullSecrets operatorConfig ingressClass proxyConfig apiServerProxyConfig global enabled"
  "oauth." "clientId clientSecret audience"
  "operatorConfig." "defaultTags image hostname logging annotations podAnnotations podLabels serviceAccountAnnotations nodeSelector tolerations affinity priorityClassName resources podSecurityContext securityContext extraEnv"
  "ingressClass." "enabled name"
  "proxyConfig." "image defaultTags firewallMode defaultProxyClass"
  "proxyConfig.image." "repo repository tag digest"
  "apiServerProxyConfig." "mode allowImpersonation" -}}
{{- $values := include "tsk8s.values" . | fromJson -}}
{{- $unknown := list -}}
{{- range $prefix, $names := $known -}}
  {{- $section := $values -}}
  {{- range $prefix | splitList "." | compact -}}
    {{- $section = get $section . -}}
  {{- end -}}
  {{- range keys $section | sortAlpha -}}
    {{- if not (has . (splitList " " $names)) -}}
      {{- $unknown = append $unknown (print $prefix .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- join ", " $unknown -}}
{{- end -}}
