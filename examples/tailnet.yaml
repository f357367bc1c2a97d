# A second tailnet, through workload identity federation, so the Secret holds nothing secret.
apiVersion: v1
kind: Secret
metadata:
  name: partner-credentials
  namespace: tailscale
stringData:
  client_id: your-client-id
  audience: your-audience
---
apiVersion: tailscale.com/v1alpha1
kind: Tailnet
metadata:
  name: partner
spec:
  credentials:
    secretName: partner-credentials
