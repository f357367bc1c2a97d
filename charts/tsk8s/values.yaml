# `helm upgrade --reuse-values` leaves this file out, so the templates repeat each default.

image:
  # Required, unless this chart comes from a release, which knows its own image.
  repository: ""
  # Empty for the chart's version.
  tag: ""
  digest: ""
  pullPolicy: ""

# operator runs `tsk8s watch`. cronjob runs `tsk8s reconcile` on a schedule.
mode: operator
# The operator's Pods, of which one works at a time. Unset, it is 2, or 1 with the API server proxy.
replicas: null
cronjob:
  schedule: "*/2 * * * *"
  suspend: false

# Any setting, by its name, such as TSK8S_MAX_RESTARTS. These count before all values below.
settings: {}

# Serves the Gateway API, whose CRDs must be installed first.
gateway:
  enabled: false
  # The GatewayClass to make.
  className: tsk8s
  # Where Gateways' certificates and backends' authorities are. tsk8s may list every Secret in these namespaces.
  certificateNamespaces: []

# A read-only ServiceAccount for `tsk8s plan` in CI.
ci:
  enabled: false
  serviceAccount: tsk8s-ci
  # Secrets hold node keys and the write credential.
  readSecrets: false

metrics:
  # In operator mode only, as is the ServiceMonitor, which brings the Service with it.
  service:
    enabled: false
  serviceMonitor:
    enabled: false
    interval: 1m
    labels: {}
  # A PrometheusRule.
  alerts:
    enabled: false
    labels: {}

# Whether OpenShift chooses the Pods' user IDs. Unset, the cluster is asked.
openshift: null
# For tsk8s's Pod, such as a bundle of certificate authorities.
extraVolumes: []
extraVolumeMounts: []

# The rest are the official chart's values. Its operatorConfig.image is ignored.

# With clientId and clientSecret, the chart makes Secret operator-oauth. With neither, you do.
# With clientId and audience, tsk8s logs in with its ServiceAccount's token.
oauth:
  clientId: ""
  clientSecret: ""
  audience: ""
# A volume source with the files client_id and client_secret. It counts before oauth.
oauthSecretVolume: {}
loginServer: ""
installCRDs: true
# For tsk8s's Pod, and for the proxies' ServiceAccounts.
imagePullSecrets: []

operatorConfig:
  # The tags and name of the API server proxy's device.
  defaultTags: ["tag:k8s-operator"]
  hostname: tailscale-operator
  logging: info
  annotations: {}
  podAnnotations: {}
  podLabels: {}
  serviceAccountAnnotations: {}
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  priorityClassName: ""
  resources: {}
  # Their fields lie over those of the restricted Pod Security level.
  podSecurityContext: {}
  securityContext: {}
  # A variable that is a setting goes into ConfigMap tsk8s, where `tsk8s plan` sees it too.
  extraEnv: []

ingressClass:
  enabled: true
  name: tailscale

proxyConfig:
  image:
    repository: tailscale/tailscale
    # With neither tag nor digest, the proxies keep the version that they run.
    tag: ""
    digest: ""
  defaultTags: "tag:k8s"
  firewallMode: auto
  defaultProxyClass: ""

apiServerProxyConfig:
  # "true", "noauth" or "false".
  mode: "false"
  # For kube-apiserver ProxyGroups in auth mode. Mode "true" implies it.
  allowImpersonation: "false"
