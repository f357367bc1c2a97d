# Prometheus rules for tsk8s. For a PrometheusRule, put `groups` under its `spec`.
groups:
  - name: tsk8s
    rules:
      # The second half serves a CronJob, through kube-state-metrics.
      - alert: Tsk8sNoSuccessfulRun
        expr: |
          absent(
            time() - tsk8s_last_success_timestamp_seconds < 900
            or time() - kube_cronjob_status_last_successful_time{cronjob="tsk8s"} < 900
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: tsk8s has had no successful run lately. See `tsk8s doctor`.
      - alert: Tsk8sResourceDegraded
        expr: max by (kind, resource_namespace, resource_name) (tsk8s_resource_state{state="degraded"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            A resource is set up, and does not work.
            See `tsk8s describe {{ $labels.kind }}/{{ $labels.resource_namespace }}/{{ $labels.resource_name }}`.
      - alert: Tsk8sResourceNotReady
        expr: max by (kind, resource_namespace, resource_name) (tsk8s_resource_state{state=~"invalid|failed|waiting"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            A resource has not become ready in 30 minutes.
            See `tsk8s describe {{ $labels.kind }}/{{ $labels.resource_namespace }}/{{ $labels.resource_name }}`.
      - alert: Tsk8sRestartsHalted
        expr: max(tsk8s_later_restarts) > 0 and max(changes(tsk8s_later_restarts[15m])) == 0
        labels: {severity: warning}
        annotations:
          summary: Staged restarts have stood still for 15 minutes. `tsk8s plan` says which proxy is not back.
      - alert: Tsk8sAPIServerProxyDown
        expr: max(tsk8s_apiserver_proxy_down) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Nobody can use kubectl over the tailnet. `tsk8s status` says why.
      - alert: Tsk8sDeviceKeyExpiring
        expr: min by (device) (tsk8s_device_key_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The key of {{ $labels.device }} expires within a week. Extend it, or disable its expiry.
      - alert: Tsk8sCertificateExpiring
        expr: min by (domain) (tsk8s_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The certificate of {{ $labels.domain }} expires within a week. See its proxy's log.
