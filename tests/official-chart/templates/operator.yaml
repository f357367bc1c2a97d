{{- $values := .Values }}
{{- range list "operator" "proxies" "kube-apiserver-auth-proxy" }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ . }}}}
{{- end }}
{{- range list
  (list "Role" "operator" "operator")
  (list "Role" "proxies" "proxies")
  (list "ClusterRole" "tailscale-operator" "operator")
  (list "ClusterRole" "tailscale-auth-proxy" "kube-apiserver-auth-proxy") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ index . 0 }}
metadata: {name: {{ index . 1 }}}
rules: [{apiGroups: [""], resources: [secrets], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ index . 0 }}Binding
metadata: {name: {{ index . 1 }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ index . 0 }}, name: {{ index . 1 }}}
subjects: [{kind: ServiceAccount, name: {{ index . 2 }}, namespace: {{ $.Release.Namespace }}}]
{{- end }}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: tailscale}, spec: {controller: tailscale.com/ts-ingress}}
---
apiVersion: v1
kind: Secret
metadata: {name: operator-oauth}
stringData: {client_id: {{ $values.oauth.clientId }}, client_secret: {{ $values.oauth.clientSecret }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata:
      labels: {{ merge (dict "app" "operator") $values.operatorConfig.podLabels | toJson }}
    spec:
      serviceAccountName: operator
      imagePullSecrets: {{ toJson $values.imagePullSecrets }}
      containers:
        - name: operator
          image: {{ $values.operatorConfig.image.repository }}:{{ .Chart.AppVersion }}
          env:
            - {name: OPERATOR_INITIAL_TAGS, value: "tag:k8s-operator"}
            - {name: PROXY_IMAGE, value: "{{ $values.proxyConfig.image.repository }}:{{ .Chart.AppVersion }}"}
            - {name: PROXY_TAGS, value: {{ quote $values.proxyConfig.defaultTags }}}
            - {name: PROXY_FIREWALL_MODE, value: {{ $values.proxyConfig.firewallMode }}}
            - {name: APISERVER_PROXY, value: {{ quote $values.apiServerProxyConfig.mode }}}
            {{- range $values.operatorConfig.extraEnv }}
            - {{ toJson . }}
            {{- end }}
