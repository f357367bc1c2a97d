apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: fwegress
  namespace: tailscale
spec:
  replicas: 1
  serviceName: fwegress
  selector:
    matchLabels:
      app: fwegress
  template:
    metadata:
      labels:
        app: fwegress
    spec:
      serviceAccountName: fwegress
      readinessGates:
        - conditionType: TailscaleRoutesReady
      initContainers:
        - name: forwarding
          image: tsk8s-fwegress:0.3.0 # docker build --target fwegress
          command: [sh, -c]
          args:
            - |
              echo 1 > /proc/sys/net/ipv4/ip_forward
              [ ! -d /proc/sys/net/ipv6 ] || echo 1 > /proc/sys/net/ipv6/conf/all/forwarding
          securityContext:
            privileged: true
      containers:
        # No HTTP or TCP probes: every port of the Pod's address is forwarded.
        - name: fwegress
          image: tsk8s-fwegress:0.3.0
          args: [fwegress, apply, --watch, --shared-endpoints]
          env:
            - name: TS_EGRESS_SVC
              value: warehouse
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIPs}}
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              add: [NET_ADMIN, NET_RAW] # iptables needs NET_RAW too
