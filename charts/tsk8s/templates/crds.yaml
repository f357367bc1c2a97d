{{/*
These are templates because the official chart's are: Helm deletes what leaves the manifest, and with a CRD go all
its resources.

Takes (list installed ours), two schemas. Prints something if the installed one allows more.
*/}}
{{- define "tsk8s.allowsMore" -}}
{{- $theirs := first . -}}
{{- $ours := last . -}}
{{- if not (kindIs "map" $theirs) -}}
{{- else if not (kindIs "map" $ours) -}}
  more
{{- else -}}
  {{- $keepsAnyField := "x-kubernetes-preserve-unknown-fields" -}}
  {{- if and (get $theirs $keepsAnyField) (not (get $ours $keepsAnyField)) }}more{{ end -}}
  {{- range $theirs.enum -}}
    {{- if and $ours.enum (not (has . $ours.enum)) }}more{{ end -}}
  {{- end -}}
  {{- range $name, $field := $theirs.properties -}}
    {{- include "tsk8s.allowsMore" (list $field (get ($ours.properties | default dict) $name)) -}}
  {{- end -}}
  {{- range list "items" "additionalProperties" -}}
    {{- if hasKey $theirs . }}{{ include "tsk8s.allowsMore" (list (get $theirs .) (get $ours .)) }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- $installed := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $crd.metadata.name }}
{{- $isWanted := ne (toString $.Values.installCRDs) "false" }}
{{- $isOthers := and $installed (not (include "tsk8s.owns" (list $ $installed))) }}
{{- if or (and $isWanted (not $isOthers)) (include "tsk8s.wouldDelete" (list $ $installed)) }}

{{- $ours := dict }}
{{- range $crd.spec.versions }}
  {{- $_ := set $ours .name .schema.openAPIV3Schema }}
{{- end }}
{{- range dig "spec" "versions" list $installed }}
  {{- if or (not $isWanted) (include "tsk8s.allowsMore" (list .schema.openAPIV3Schema (get $ours .name))) }}
    {{- $_ := set $crd "spec" $installed.spec }}
  {{- end }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
