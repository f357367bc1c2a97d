apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata:
  name: production
spec:
  metrics:
    enable: true
  statefulSet:
    pod:
      nodeSelector:
        kubernetes.io/os: linux
      tailscaleContainer:
        resources:
          requests:
            cpu: "0.1"
            memory: 64Mi
