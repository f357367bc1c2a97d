# One device on the tailnet that serves every name under example.com. It needs the chart's values
# gateway.enabled=true and gateway.certificateNamespaces={net}.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: edge
  namespace: net
  annotations:
    tailscale.com/hostname: edge
spec:
  gatewayClassName: tsk8s
  listeners:
    - name: https
      port: 443
      protocol: HTTPS
      hostname: "*.example.com"
      tls:
        certificateRefs:
          - name: example-com
      allowedRoutes:
        namespaces:
          from: All
