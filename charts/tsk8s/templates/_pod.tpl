{{/* Takes (list ours theirs). Each field of theirs takes the place of ours, also one that is false or zero. */}}
{{- define "tsk8s.overlaid" -}}
{{- $result := first . -}}
{{- range $field, $value := last . | default dict -}}
  {{- $_ := set $result $field $value -}}
{{- end -}}
{{- toJson $result -}}
{{- end -}}

{{/* Takes any number of lists of variables. Of those with one name the last stays, as an apply refuses two. */}}
{{- define "tsk8s.variables" -}}
{{- $variables := list -}}
{{- $seen := dict -}}
{{- range $list := reverse . -}}
  {{- range reverse $list -}}
    {{- if not (hasKey $seen .name) -}}
      {{- $variables = prepend $variables . -}}
      {{- $_ := set $seen .name true -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toYaml $variables -}}
{{- end -}}

{{- define "tsk8s.credentials" -}}
{{- $values := include "tsk8s.values" . | fromJson -}}
{{- if and $values.oauth.audience (not $values.oauthSecretVolume) -}}
env:
  - name: CLIENT_ID
    value: {{ required "oauth.audience needs oauth.clientId too" $values.oauth.clientId | toString | toJson }}
path: /var/run/secrets/tailscale/serviceaccount
source:
  projected:
    sources:
      - serviceAccountToken: {audience: {{ toJson $values.oauth.audience }}, expirationSeconds: 3600, path: token}
{{- else -}}
env:
  - {name: CLIENT_ID_FILE, value: /oauth/client_id}
  - {name: CLIENT_SECRET_FILE, value: /oauth/client_secret}
path: /oauth
source: {{ $values.oauthSecretVolume | default (dict "secret" (dict "secretName" (print (include "tsk8s.officialName" .) "-oauth"))) | toJson }}
{{- end -}}
{{- end -}}

{{/* Takes (list $ hasSidecar). */}}
{{- define "tsk8s.podSecurity" -}}
{{- $root := first . -}}
{{- $values := include "tsk8s.values" $root | fromJson -}}
{{- $hasAssignedUsers := $values.openshift -}}
{{- if kindIs "invalid" $hasAssignedUsers -}}
  {{- $range := dig "metadata" "annotations" "openshift.io/sa.scc.uid-range" "" (lookup "v1" "Namespace" "" $root.Release.Namespace) -}}
  {{- $hasAssignedUsers = or $range ($root.Capabilities.APIVersions.Has "security.openshift.io/v1") -}}
{{- end -}}
{{- $security := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") -}}
{{- if and (last .) (not $hasAssignedUsers) -}}
  {{- /* Tailscale's image names no user, and its socket obeys only the one that tailscaled runs as. */ -}}
  {{- $_ := set $security "runAsUser" 65532 -}}
{{- end -}}
{{- if and $values.oauthSecretVolume (not $hasAssignedUsers) -}}
  {{- /* Its files may belong to root alone. */ -}}
  {{- $_ := set $security "fsGroup" 65532 -}}
{{- end -}}
{{- $security = include "tsk8s.overlaid" (list $security $values.operatorConfig.podSecurityContext) | fromJson -}}
{{- if has "0" (list (toString $security.runAsUser) (toString ($values.operatorConfig.securityContext).runAsUser)) -}}
  {{- $_ := unset $security "runAsNonRoot" -}}
{{- end -}}
{{- if last . -}}
  {{- /* tailscaled hands the tailnet's port 443 to the same port on loopback. */ -}}
  {{- $lowPorts := list (dict "name" "net.ipv4.ip_unprivileged_port_start" "value" "443") -}}
  {{- $_ := set $security "sysctls" (include "tsk8s.variables" (list ($security.sysctls | default list) $lowPorts) | fromYamlArray) -}}
{{- end -}}
{{- toJson $security -}}
{{- end -}}

{{/* Takes (list $ command): the Pod template of the workload that runs that command. */}}
{{- define "tsk8s.pod" -}}
{{- $root := first . -}}
{{- $command := last . -}}
{{- $values := include "tsk8s.values" $root | fromJson -}}
{{- $chosen := $values.operatorConfig -}}
{{- $config := include "tsk8s.config" $root | fromJson -}}
{{- $credentials := include "tsk8s.credentials" $root | fromYaml -}}
{{- $isProxy := eq $command "apiserver-proxy" -}}
{{- $hasSidecar := and $config.hasProxy (ne $command "reconcile") -}}
{{- $socketFolder := "/var/run/tailscale" -}}
{{- $socket := list (dict "name" "tailscaled" "mountPath" $socketFolder) -}}
{{- $mounts := $values.extraVolumeMounts | default list -}}
{{- $namespace := list (dict "name" "OPERATOR_NAMESPACE" "value" $root.Release.Namespace) -}}
{{- $public := list -}}
{{- range $config.env -}}
  {{- if not (regexMatch "^(CLIENT_(ID|ID_FILE|SECRET_FILE)|TSK8S_(CLIENT_SECRET|API_TOKEN|IDENTITY_TOKEN_FILE))$" .name) -}}
    {{- $public = append $public . -}}
  {{- end -}}
{{- end -}}
{{- $confined := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
{{- $shared := dict
  "resources" ($chosen.resources | default (dict "requests" (dict "cpu" "10m" "memory" "32Mi")))
  "securityContext" (include "tsk8s.overlaid" (list $confined $chosen.securityContext) | fromJson)
-}}
{{- $ours := merge (dict "image" (include "tsk8s.image" $root)) $shared -}}
{{- with $values.image.pullPolicy -}}
  {{- $_ := set $ours "imagePullPolicy" . -}}
{{- end -}}
metadata:
  labels:
    {{- merge (dict "app.kubernetes.io/name" (ternary "tsk8s-apiserver-proxy" "tsk8s" $isProxy)) ($chosen.podLabels | default dict) | toYaml | nindent 4 }}
  {{- with $chosen.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ ternary $config.proxyAccount $config.account $isProxy | toJson }}
  securityContext: {{- include "tsk8s.podSecurity" (list $root $hasSidecar) | fromJson | toYaml | nindent 4 }}
  {{- range $field, $value := pick $chosen "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- with $value }}
  {{ $field }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  {{- with $values.imagePullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if eq $command "reconcile" }}
  restartPolicy: Never
  {{- end }}
  volumes:
    - {{- merge (dict "name" "credentials") $credentials.source | toYaml | nindent 6 }}
    {{- range $values.extraVolumes }}
    - {{- toYaml . | nindent 6 }}
    {{- end }}
    {{- if $hasSidecar }}
    - {name: tailscaled, emptyDir: {}}
    {{- end }}
  {{- if $hasSidecar }}
  initContainers:
    - name: await-node
      args: [await-node]
      {{- toYaml $ours | nindent 6 }}
      {{- $podName := dict "name" "POD_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.name")) }}
      env: {{- include "tsk8s.variables" (list $namespace $public (list $podName)) | nindent 8 }}
      {{- with $mounts }}
      volumeMounts: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- end }}
  containers:
    - name: tsk8s
      {{- toYaml $ours | nindent 6 }}
      env: {{- include "tsk8s.variables" (list $namespace $credentials.env $config.env) | nindent 8 }}
      {{- $credentialsMount := list (dict "name" "credentials" "mountPath" $credentials.path "readOnly" true) }}
      volumeMounts: {{- concat $credentialsMount $mounts (ternary $socket list $hasSidecar) | toYaml | nindent 8 }}
      {{- if eq $command "reconcile" }}
      args: [reconcile, --timeout=4m, --settle=3m]
      {{- else }}
      args: [{{ $command }}]
      ports:
        - {name: metrics, containerPort: 8080}
      livenessProbe:
        httpGet: {path: /healthz, port: metrics}
      readinessProbe:
        httpGet: {path: /readyz, port: metrics}
      {{- end }}
    {{- if $hasSidecar }}
    - name: tailscaled
      image: {{ toJson $config.all.PROXY_IMAGE }}
      command: [tailscaled]
      args:
        - --tun=userspace-networking
        - {{ print "--state=kube:" $config.all.OPERATOR_SECRET | toJson }}
        - --statedir={{ $socketFolder }}
        - --socket={{ $socketFolder }}/tailscaled.sock
      {{- toYaml $shared | nindent 6 }}
      env: {{- include "tsk8s.variables" (list $namespace $public (list (dict "name" "TS_LOGS_DIR" "value" $socketFolder))) | nindent 8 }}
      volumeMounts: {{- concat $mounts $socket | toYaml | nindent 8 }}
    {{- end }}
{{- end -}}
