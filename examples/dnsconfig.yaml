# Forward ts.net to the address in status.nameserver.ip from the cluster's DNS.
apiVersion: tailscale.com/v1alpha1
kind: DNSConfig
metadata:
  name: ts-dns
spec:
  nameserver:
    replicas: 1
