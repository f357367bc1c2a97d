installCRDs: true
operatorConfig:
  image: {repository: tailscale/k8s-operator, tag: ""}
  nodeSelector: {kubernetes.io/os: linux}
proxyConfig:
  image: {repository: tailscale/tailscale, tag: ""}
