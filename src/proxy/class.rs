//! Lays a ProxyClass over a StatefulSet.

use super::Child;
use super::parts::{LOCAL_PORT, env, map_or_null, unless_blank};
use crate::api::specs::{ClassContainer, Probe, ProxyClassSpec};
use crate::api::validate::boolean;
use crate::json::{Json, drop_nulls, is_blank};
use serde_json::{Value, json};

/// Adds the debug and metrics listeners.
pub fn open_endpoints(workload: &mut Child, class: &ProxyClassSpec) {
    let Some(container) = workload.container("containers") else { return };
    let mut open = |name: &str, port: u16, variables: [Value; 2]| {
        variables.into_iter().for_each(|variable| container.push("env", variable));
        container.push("ports", json!({"name": name, "containerPort": port, "protocol": "TCP"}));
    };
    if class
        .container()
        .and_then(|container| container.debug.as_ref())
        .map_or(class.has_metrics(), |debug| debug.enable)
    {
        let extra = env("TS_TAILSCALED_EXTRA_ARGS", "--debug=$(TS_DEBUG_ADDR_PORT)");
        open("debug", 9001, [env("TS_DEBUG_ADDR_PORT", "$(POD_IP):9001"), extra]);
    }
    if class.has_metrics() {
        open("metrics", LOCAL_PORT, [env("TS_LOCAL_ADDR_PORT", "$(POD_IP):9002"), env("TS_ENABLE_METRICS", "true")]);
    }
}

/// For proxies that obtain certificates.
pub fn choose_issuer(workload: &mut Child, class: &ProxyClassSpec) {
    if let Some(container) = workload.container("containers").filter(|_| class.use_lets_encrypt_staging_environment) {
        container
            .push("env", env("TS_DEBUG_ACME_DIRECTORY_URL", "https://acme-staging-v02.api.letsencrypt.org/directory"));
    }
}

pub fn overlay(workload: &mut Child, class: &ProxyClassSpec) {
    workload.add("metadata.labels", &class.stateful_set.labels);
    workload.add("metadata.annotations", &class.stateful_set.annotations);
    let Some(pod) = &class.stateful_set.pod else { return };
    workload.add("spec.template.metadata.labels", &pod.labels);
    // The official operator loses this one under a class's annotations, and templates must match.
    if let Some(Value::Object(ours)) =
        workload.value.pointer_mut("/spec/template/metadata/annotations").filter(|_| !pod.annotations.is_empty())
    {
        ours.remove(super::standalone::DNS_TARGET_ANNOTATION);
    }
    workload.add("spec.template.metadata.annotations", &pod.annotations);
    // As officially, a `pod` section also replaces PROXY_PRIORITY_CLASS_NAME, even with nothing.
    let fields = json!({
        "affinity": pod.affinity, "securityContext": pod.security_context, "imagePullSecrets": pod.image_pull_secrets,
        "nodeName": unless_blank(&pod.node_name), "nodeSelector": map_or_null(&pod.node_selector), "tolerations": pod.tolerations,
        "topologySpreadConstraints": pod.topology_spread_constraints, "priorityClassName": unless_blank(&pod.priority_class_name),
        "dnsPolicy": unless_blank(&pod.dns_policy), "dnsConfig": pod.dns_config,
    });
    fields.pairs("").for_each(|(name, value)| workload.pod()[name] = value.clone());
    for (list, settings) in
        [("containers", &pod.tailscale_container), ("initContainers", &pod.tailscale_init_container)]
    {
        if let Some((container, settings)) = workload.container(list).zip(settings.as_ref()) {
            overlay_container(container, settings);
        }
    }
    drop_nulls(workload.pod());
}

fn overlay_container(container: &mut Value, settings: &ClassContainer) {
    settings.env.iter().for_each(|variable| container.push("env", env(&variable.name, &variable.value)));
    let amounts = |name| Some(settings.resources.value.at(name)).filter(|amounts| !is_blank(amounts));
    let fields = [
        ("image", json!(unless_blank(&settings.image))),
        ("imagePullPolicy", json!(settings.image_pull_policy)),
        ("securityContext", json!(settings.security_context)),
        ("resources.requests", json!(amounts("requests"))),
        ("resources.limits", json!(amounts("limits"))),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(path, value)| container.put(path, value));
}

/// Adds the class's probes. Returns false if the container's variables put the endpoints out of the kubelet's reach.
pub fn add_probes(workload: &mut Child, class: &ProxyClassSpec, configured_by_env: bool) -> bool {
    let Some((container, settings)) = workload.container("containers").zip(class.container()) else { return true };
    let probes = [
        ("livenessProbe", "/livez", 5, &settings.liveness_probe),
        ("readinessProbe", "/readyz", 1, &settings.readiness_probe),
    ];
    if probes.iter().all(|(.., probe)| probe.is_none()) {
        return true;
    }
    let Some(port) = (if configured_by_env { enable_health_checks(container) } else { Some(LOCAL_PORT) }) else {
        return false;
    };
    for (field, path, timeout, probe) in probes {
        let Some(Probe { initial_delay_seconds, period_seconds, timeout_seconds, failure_threshold }) = probe else {
            continue;
        };
        container[field] = json!({
            "httpGet": {"path": path, "port": port}, "initialDelaySeconds": Some(initial_delay_seconds).filter(|delay| **delay > 0),
            "periodSeconds": period_seconds.unwrap_or(10), "timeoutSeconds": timeout_seconds.unwrap_or(timeout),
            "failureThreshold": failure_threshold.unwrap_or(3),
        });
    }
    drop_nulls(container);
    true
}

fn enable_health_checks(container: &mut Value) -> Option<u16> {
    let variable = |name: &str| {
        container.items("env").iter().rfind(|variable| variable["name"] == name).map(|it| it.text("value"))
    };
    let enabled = variable("TS_ENABLE_HEALTH_CHECK").map(boolean);
    if variable("TS_HEALTHCHECK_ADDR_PORT").is_some() || enabled.is_some_and(|enabled| enabled != Some(true)) {
        return None;
    }
    let port = match variable("TS_LOCAL_ADDR_PORT") {
        None => LOCAL_PORT,
        Some(address) => {
            let (host, port) = address.rsplit_once(':').filter(|(host, _)| !["localhost", "[::1]"].contains(host))?;
            port.parse().ok().filter(|port| *port != 0 && !host.starts_with("127."))?
        }
    };
    if enabled.is_none() {
        container.push("env", env("TS_ENABLE_HEALTH_CHECK", "true"));
    }
    Some(port)
}
