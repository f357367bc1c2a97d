apiVersion: tailscale.com/v1alpha1
kind: Recorder
metadata: {name: audit}
spec:
  replicas: 2
  tags: [tag:audit]
  storage: {s3: {endpoint: s3.example.com, bucket: recordings, credentials: {secret: {name: s3}}}}
  statefulSet:
    labels: {team: security}
    annotations: {note: workload}
    pod:
      labels: {team: security}
      annotations: {note: pod}
      affinity: {nodeAffinity: {fromANewerKubernetes: true}}
      securityContext: {runAsUser: 1000}
      imagePullSecrets: [{name: pull}]
      nodeSelector: {zone: a}
      tolerations: [{operator: Exists}]
      serviceAccount: {name: writer, annotations: {role: arn}}
      container:
        image: tailscale/tsrecorder:v1.100.0
        imagePullPolicy: Never
        env: [{name: A, value: b}]
        resources: {requests: {cpu: 1}, claims: [{name: gpu}]}
        securityContext: {readOnlyRootFilesystem: true}
