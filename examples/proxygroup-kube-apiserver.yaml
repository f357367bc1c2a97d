# The Kubernetes API at https://kube.<your tailnet>.ts.net.
# For `mode: auth`, install with `tsk8s manifests --allow-impersonation`.
apiVersion: tailscale.com/v1alpha1
kind: ProxyGroup
metadata:
  name: kube
spec:
  type: kube-apiserver
  replicas: 1
  kubeAPIServer:
    mode: noauth
