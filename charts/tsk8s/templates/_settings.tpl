{{/*
The settings that count in the cluster now: the official operator's while that is the one in charge, or else ours.
Where Helm reads no cluster, as under `helm template`, there are none.
*/}}
{{- define "tsk8s.runningSettings" -}}
{{- $stored := (lookup "v1" "ConfigMap" .Release.Namespace "tsk8s").data | default dict -}}
{{- $running := $stored -}}
{{- range $deployment := (lookup "apps/v1" "Deployment" .Release.Namespace "").items -}}
  {{- $isInCharge := or (not $stored) $deployment.spec.replicas (include "tsk8s.owns" (list $ $deployment)) -}}
  {{- range $container := $deployment.spec.template.spec.containers -}}
    {{- $variables := dict "K8S_PROXY_IMAGE" "tailscale/k8s-proxy:latest" -}}
    {{- range $container.env -}}
      {{- $_ := set $variables .name (.value | default "") -}}
    {{- end -}}
    {{- if and $isInCharge (eq $container.name "operator") (hasKey $variables "PROXY_IMAGE") -}}
      {{- $running = $variables -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $running -}}
{{- end -}}

{{/* Takes (list proxyConfig.image running default). Without a tag or digest, the running version stays. */}}
{{- define "tsk8s.proxyImage" -}}
{{- $wanted := index . 0 -}}
{{- $running := index . 1 | default (index . 2) -}}
{{- $repository := coalesce $wanted.repo $wanted.repository "tailscale/tailscale" -}}
{{- if $wanted.digest -}}
  {{- print $repository "@" $wanted.digest -}}
{{- else if $wanted.tag -}}
  {{- print $repository ":" (toString $wanted.tag) -}}
{{- else if eq $repository "tailscale/tailscale" -}}
  {{- $running -}}
{{- else -}}
  {{- print $repository (regexFind "(:[^:/@]+)?(@.+)?$" $running) -}}
{{- end -}}
{{- end -}}

{{/* Takes (list name value), and prints the value as a setting spells it. */}}
{{- define "tsk8s.settingText" -}}
{{- $value := last . -}}
{{- if kindIs "string" $value -}}
  {{- $value -}}
{{- else if and (kindIs "slice" $value) (regexMatch "_(TAGS|NAMESPACES)$" (first .)) -}}
  {{- join "," $value -}}
{{- else if not (kindIs "invalid" $value) -}}
  {{- toYaml $value -}}
{{- end -}}
{{- end -}}

{{/*
`settings` is ConfigMap tsk8s: the official values, then the settings in extraEnv, then .Values.settings.
`env` is what is left of extraEnv for the Pod.
*/}}
{{- define "tsk8s.config" -}}
{{- $values := include "tsk8s.values" . | fromJson -}}
{{- $defaults := .Files.Get "files/settings.yaml" | fromYaml -}}
{{- $running := include "tsk8s.runningSettings" . | fromJson -}}
{{- $name := include "tsk8s.officialName" . -}}
{{- $chosen := dict
  "OPERATOR_SECRET" $name
  "OPERATOR_SERVICE_ACCOUNT_NAME" $name
  "OPERATOR_LOGIN_SERVER" $values.loginServer
  "OPERATOR_INITIAL_TAGS" $values.operatorConfig.defaultTags
  "OPERATOR_HOSTNAME" $values.operatorConfig.hostname
  "OPERATOR_LOGGING" $values.operatorConfig.logging
  "OPERATOR_INGRESS_CLASS_NAME" $values.ingressClass.name
  "APISERVER_PROXY" $values.apiServerProxyConfig.mode
  "PROXY_IMAGE" (include "tsk8s.proxyImage" (list $values.proxyConfig.image $running.PROXY_IMAGE $defaults.PROXY_IMAGE))
  "K8S_PROXY_IMAGE" ($running.K8S_PROXY_IMAGE | default $defaults.K8S_PROXY_IMAGE)
  "PROXY_TAGS" $values.proxyConfig.defaultTags
  "PROXY_FIREWALL_MODE" $values.proxyConfig.firewallMode
  "PROXY_DEFAULT_CLASS" $values.proxyConfig.defaultProxyClass
-}}
{{- if $values.gateway.enabled -}}
  {{- $_ := set $chosen "TSK8S_GATEWAY" "true" -}}
  {{- $_ := set $chosen "TSK8S_GATEWAY_CLASS" $values.gateway.className -}}
  {{- $_ := set $chosen "TSK8S_GATEWAY_CERTIFICATE_NAMESPACES" $values.gateway.certificateNamespaces -}}
{{- end -}}

{{- $env := list -}}
{{- range $variable := $values.operatorConfig.extraEnv -}}
  {{- $text := include "tsk8s.settingText" (list $variable.name $variable.value) -}}
  {{- if not (hasKey $defaults $variable.name) -}}
    {{- $env = append $env $variable -}}
  {{- else if hasKey $values.settings $variable.name -}}
  {{- else if or $variable.valueFrom (contains "$(" $text) -}}
    {{- /* The kubelet works these out. The ConfigMap gets a copy where it can, for `tsk8s plan`. */ -}}
    {{- $env = append $env $variable -}}
    {{- with ($variable.valueFrom).configMapKeyRef -}}
      {{- with get ((lookup "v1" "ConfigMap" $.Release.Namespace .name).data | default dict) .key -}}
        {{- $_ := set $chosen $variable.name . -}}
      {{- end -}}
    {{- end -}}
  {{- else -}}
    {{- $_ := set $chosen $variable.name $text -}}
  {{- end -}}
{{- end -}}
{{- range $setting, $value := $values.settings -}}
  {{- if not (hasKey $defaults $setting) -}}
    {{- fail (printf "settings.%s is not a setting; use one of %s" $setting (keys $defaults | sortAlpha | join ", ")) -}}
  {{- end -}}
  {{- $_ := set $chosen $setting $value -}}
{{- end -}}

{{- $settings := dict -}}
{{- range $setting, $value := $chosen -}}
  {{- with include "tsk8s.settingText" (list $setting $value) -}}
    {{- $_ := set $settings $setting . -}}
  {{- end -}}
{{- end -}}
{{- if hasKey $settings "AUTH_PROXY" -}}
  {{- fail "AUTH_PROXY is the older name of apiServerProxyConfig.mode; set that instead" -}}
{{- end -}}
{{- $servesGateways := eq (get $settings "TSK8S_GATEWAY") "true" -}}
{{- if and $servesGateways (not $settings.TSK8S_GATEWAY_IMAGE) -}}
  {{- $_ := set $settings "TSK8S_GATEWAY_IMAGE" (include "tsk8s.image" .) -}}
{{- end -}}
{{- $all := merge (dict) $settings $defaults -}}
{{- $isFederated := and $values.oauth.audience (not $values.oauthSecretVolume) -}}
{{- $account := $all.OPERATOR_SERVICE_ACCOUNT_NAME -}}
{{- /* Beside a CronJob the API server proxy has an identity of its own, unless federation ties it to the CronJob's. */ -}}
{{- $proxyAccount := ternary "tsk8s-apiserver-proxy" $account (and (eq $values.mode "cronjob") (not $isFederated)) -}}
{{- dict
  "settings" $settings
  "all" $all
  "env" $env
  "account" $account
  "proxyAccount" $proxyAccount
  "isFederated" (not (not $isFederated))
  "servesGateways" $servesGateways
  "hasProxy" (has $all.APISERVER_PROXY (list "true" "noauth"))
  | toJson -}}
{{- end -}}
