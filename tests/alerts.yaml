# For `promtool test rules`. Time starts at 0.
rule_files: [../examples/prometheus/alerts.yaml]
tests:
  - name: an operator that stops succeeding, beside a standby that never has
    interval: 1m
    input_series:
      - {series: 'tsk8s_last_success_timestamp_seconds{pod="leader"}', values: 0+60x30 1800x60}
      - {series: 'tsk8s_last_success_timestamp_seconds{pod="standby"}', values: 0x90}
    alert_rule_test:
      - {alertname: Tsk8sNoSuccessfulRun, eval_time: 45m, exp_alerts: []}
      - alertname: Tsk8sNoSuccessfulRun
        eval_time: 55m
        exp_alerts: &no-run
          - exp_labels: {severity: critical}
            exp_annotations: {summary: tsk8s has had no successful run lately. See `tsk8s doctor`.}
  - name: a CronJob that stops succeeding
    interval: 1m
    input_series:
      - {series: 'kube_cronjob_status_last_successful_time{cronjob="tsk8s"}', values: 0+60x30 1800x60}
      - {series: 'kube_cronjob_status_last_successful_time{cronjob="another"}', values: 0+60x90}
    alert_rule_test:
      - {alertname: Tsk8sNoSuccessfulRun, eval_time: 45m, exp_alerts: []}
      - {alertname: Tsk8sNoSuccessfulRun, eval_time: 55m, exp_alerts: *no-run}
  - name: nothing runs at all
    interval: 1m
    alert_rule_test:
      - {alertname: Tsk8sNoSuccessfulRun, eval_time: 10m, exp_alerts: *no-run}
  - name: states that last, also where one gives way to another
    interval: 1m
    input_series:
      - {series: 'tsk8s_resource_state{kind="Service",resource_namespace="shop",resource_name="web",state="degraded"}', values: 1x60}
      - {series: 'tsk8s_resource_state{kind="Service",resource_namespace="shop",resource_name="db",state="ready"}', values: 1x60}
      - {series: 'tsk8s_resource_state{kind="Connector",resource_name="lan",state="waiting"}', values: 1x19 stale}
      - {series: 'tsk8s_resource_state{kind="Connector",resource_name="lan",state="failed"}', values: _x20 1x40}
    alert_rule_test:
      - alertname: Tsk8sResourceDegraded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, kind: Service, resource_namespace: shop, resource_name: web}
            exp_annotations: {summary: 'A resource is set up, and does not work. See `tsk8s describe Service/shop/web`.'}
      - {alertname: Tsk8sResourceNotReady, eval_time: 25m, exp_alerts: []}
      - alertname: Tsk8sResourceNotReady
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Connector, resource_name: lan}
            exp_annotations: {summary: A resource has not become ready in 30 minutes. See `tsk8s describe Connector//lan`.}
  - name: restarts that move, then halt
    interval: 1m
    input_series:
      - {series: tsk8s_later_restarts, values: 0x20 9x9 6x9 3x30}
    alert_rule_test:
      - {alertname: Tsk8sRestartsHalted, eval_time: 18m, exp_alerts: []}
      - {alertname: Tsk8sRestartsHalted, eval_time: 45m, exp_alerts: []}
      - alertname: Tsk8sRestartsHalted
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Staged restarts have stood still for 15 minutes. `tsk8s plan` says which proxy is not back.}
  - name: expiry in a day and in a month
    interval: 1m
    input_series:
      - {series: 'tsk8s_device_key_expiry_timestamp_seconds{device="soon"}', values: 86400x30}
      - {series: 'tsk8s_device_key_expiry_timestamp_seconds{device="late"}', values: 2592000x30}
      - {series: 'tsk8s_certificate_expiry_timestamp_seconds{domain="soon.test"}', values: 86400x30}
      - {series: 'tsk8s_certificate_expiry_timestamp_seconds{domain="late.test"}', values: 2592000x30}
    alert_rule_test:
      - alertname: Tsk8sDeviceKeyExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, device: soon}
            exp_annotations: {summary: 'The key of soon expires within a week. Extend it, or disable its expiry.'}
      - alertname: Tsk8sCertificateExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, domain: soon.test}
            exp_annotations: {summary: The certificate of soon.test expires within a week. See its proxy's log.}
  - name: an API server proxy that takes a while to start, and later fails
    interval: 1m
    input_series:
      - {series: tsk8s_apiserver_proxy_down, values: 1x2 0x20 1x20}
    alert_rule_test:
      - {alertname: Tsk8sAPIServerProxyDown, eval_time: 10m, exp_alerts: []}
      - alertname: Tsk8sAPIServerProxyDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Nobody can use kubectl over the tailnet. `tsk8s status` says why.}
