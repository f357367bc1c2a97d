{{/*
Helpers that return a structure print it as JSON, and are read with `include … | fromJson`.

The values, in which each section is a map even if --reuse-values or a null has left it out.
*/}}
{{- define "tsk8s.values" -}}
{{- $values := .Values | toJson | fromJson -}}
{{- range list "image" "cronjob" "settings" "gateway" "ci" "metrics" "oauth" "operatorConfig" "ingressClass" "proxyConfig" "apiServerProxyConfig" -}}
  {{- $_ := set $values . (get $values . | default dict) -}}
{{- end -}}
{{- range list "service" "serviceMonitor" "alerts" -}}
  {{- $_ := set $values.metrics . (get $values.metrics . | default dict) -}}
{{- end -}}
{{- $_ := set $values.proxyConfig "image" ($values.proxyConfig.image | default dict) -}}
{{- $_ := set $values "mode" ($values.mode | default "operator") -}}
{{- toJson $values -}}
{{- end -}}

{{/* What the official chart calls its ServiceAccount and Secrets. Ours must be the same, to keep the device. */}}
{{- define "tsk8s.officialName" -}}
{{- $name := .Values.fullnameOverride | default "" -}}
{{- with and (not $name) .Values.nameOverride -}}
  {{- $name = ternary $.Release.Name (print $.Release.Name "-" .) (contains . $.Release.Name) -}}
{{- end -}}
{{- $name | default "operator" | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "tsk8s.image" -}}
{{- $image := (include "tsk8s.values" . | fromJson).image -}}
{{- $repository := $image.repository | default (get (.Chart.Annotations | toJson | fromJson | default dict) "tsk8s/image") -}}
{{- if not $repository -}}
  {{- fail "image.repository is not set; add --set image.repository=REGISTRY/tsk8s (operatorConfig.image names the official operator, and is ignored)" -}}
{{- end -}}
{{- if $image.digest -}}
  {{- print $repository "@" $image.digest -}}
{{- else -}}
  {{- print $repository ":" (toString ($image.tag | default .Chart.AppVersion)) -}}
{{- end -}}
{{- end -}}

{{/* The annotations of what proxies need, which neither an uninstall nor a prune may take. */}}
{{- define "tsk8s.kept" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
kustomize.toolkit.fluxcd.io/prune: disabled
{{- end -}}

{{/* Takes (list $ object), an object from `lookup`. Prints "yes" if this release made it. */}}
{{- define "tsk8s.owns" -}}
{{- $release := (first .).Release -}}
{{- $annotations := dig "metadata" "annotations" dict (last .) -}}
{{- if and (eq (get $annotations "meta.helm.sh/release-name") $release.Name) (eq (get $annotations "meta.helm.sh/release-namespace") $release.Namespace) -}}
yes
{{- end -}}
{{- end -}}

{{/* Takes the same. Prints "yes" if Helm would delete the object on its leaving the manifest. */}}
{{- define "tsk8s.wouldDelete" -}}
{{- if ne (dig "metadata" "annotations" "helm.sh/resource-policy" "" (last .)) "keep" -}}
  {{- include "tsk8s.owns" . -}}
{{- end -}}
{{- end -}}
