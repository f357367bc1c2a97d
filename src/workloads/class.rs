//! Applies a ProxyClass to a StatefulSet.

use super::add_missing;
use super::image::may_be_v1_106_or_later;
use super::parts::{Downward, empty_volume, env, http_get, int32};
use super::pod::{LOCAL_PORT, Pod, StatefulSet, UnreadContainerFields};
use crate::api::names::annotation;
use crate::api::specs::{self, ClassContainer, ClassPod, ProxyClassSpec};
use crate::api::validate::boolean;
use crate::api::{Kind, kept};
use crate::json::{is_blank, unless_empty};
use crate::text::unless_blank;
use crate::world::World;
use k8s_openapi::api::core::v1::{Container, Probe, TCPSocketAction};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

const DEBUG_ADDRESS: &str = "TS_DEBUG_ADDR_PORT";
const DEBUG_PORT: i32 = 9001;

/// Adds the debug and metrics listeners.
pub fn open_endpoints(pod: &mut Pod, class: &ProxyClassSpec) {
    let debug = class.container().and_then(|container| container.debug.as_ref());
    if debug.map_or(class.has_metrics(), |debug| debug.enable) {
        pod.add_env(DEBUG_ADDRESS, &format!("$(POD_IP):{DEBUG_PORT}"));
        pod.add_env("TS_TAILSCALED_EXTRA_ARGS", "--debug=$(TS_DEBUG_ADDR_PORT)");
        pod.add_port("debug", "TCP", DEBUG_PORT);
    }
    if class.has_metrics() {
        pod.add_env("TS_LOCAL_ADDR_PORT", &format!("$(POD_IP):{LOCAL_PORT}"));
        pod.add_env("TS_ENABLE_METRICS", "true");
        pod.add_port("metrics", "TCP", LOCAL_PORT);
    }
}

/// Makes containerboot able to parse the addresses from `open_endpoints` where Pods have IPv6 addresses.
///
/// No one spelling suits both families. The API server's Service shows which is the cluster's first.
pub fn fit_endpoints_to_ipv6(world: &World, pod: &mut Pod) {
    let (has_debug, has_metrics) = (pod.variable(DEBUG_ADDRESS).is_some(), pod.variable("TS_ENABLE_METRICS").is_some());
    if !has_debug && !has_metrics {
        return;
    }
    let api_server = world.get(&Kind::Service.key("default", "kubernetes")).and_then(|it| kept::Backend::of(it));
    if !api_server.is_some_and(|service| service.cluster_ips().first().is_some_and(|address| address.contains(':'))) {
        return;
    }
    let variables = pod.main.env.get_or_insert_default();
    for variable in variables.iter_mut().filter(|variable| variable.name == DEBUG_ADDRESS) {
        variable.value = Some(format!("[$(POD_IP)]:{DEBUG_PORT}"));
    }
    // Given the Pod's addresses, containerboot puts the brackets around the metrics address by itself.
    let addresses = Downward::Ips.env();
    if variables.iter().all(|variable| variable.name != addresses.name) {
        variables.insert(0, addresses);
    }
}

/// For proxies that obtain certificates.
pub fn choose_issuer(pod: &mut Pod, class: &ProxyClassSpec) {
    if class.use_lets_encrypt_staging_environment {
        pod.add_env("TS_DEBUG_ACME_DIRECTORY_URL", "https://acme-staging-v02.api.letsencrypt.org/directory");
    }
}

pub fn overlay(workload: &mut StatefulSet, class: &ProxyClassSpec) {
    add_missing(&mut workload.labels, &class.stateful_set.labels);
    add_missing(&mut workload.annotations, &class.stateful_set.annotations);
    if let Some(settings) = &class.stateful_set.pod {
        overlay_pod(&mut workload.pod, settings);
    }
}

fn overlay_pod(pod: &mut Pod, settings: &ClassPod) {
    add_missing(pod.meta.labels.get_or_insert_default(), &settings.labels);
    if !settings.annotations.is_empty() {
        let annotations = pod.meta.annotations.get_or_insert_default();
        // The official operator drops this annotation when a class has annotations. Our template must match, or adopted
        // proxies would restart.
        annotations.remove(annotation::LAST_CLUSTER_NAME);
        add_missing(annotations, &settings.annotations);
    }
    let optional = |text: &str| unless_blank(text).map(str::to_owned);
    pod.spec.node_name = optional(&settings.node_name);
    pod.spec.node_selector = unless_empty(settings.node_selector.clone());
    pod.spec.dns_policy = optional(&settings.dns_policy);
    // As with the official operator, a `pod` section overrides PROXY_PRIORITY_CLASS_NAME, even if it names no class.
    pod.spec.priority_class_name = optional(&settings.priority_class_name);
    pod.unread.affinity = settings.affinity.value.clone();
    pod.unread.security_context = settings.security_context.value.clone();
    pod.unread.image_pull_secrets = settings.image_pull_secrets.value.clone();
    pod.unread.tolerations = settings.tolerations.value.clone();
    pod.unread.topology_spread_constraints = settings.topology_spread_constraints.value.clone();
    pod.unread.dns_config = settings.dns_config.value.clone();
    if let Some(settings) = &settings.tailscale_container {
        overlay_container(&mut pod.main, &mut pod.unread.main, settings);
        if settings.security_context.value["readOnlyRootFilesystem"] == true {
            // tailscaled keeps its socket in the first, and iptables its lock in the second.
            pod.mount(empty_volume("tmp"), "/tmp");
            pod.mount(empty_volume("run"), "/run");
        }
    }
    if let (Some(init), Some(settings)) = (&mut pod.init, &settings.tailscale_init_container) {
        overlay_container(init, &mut pod.unread.init, settings);
    }
}

fn overlay_container(container: &mut Container, unread: &mut UnreadContainerFields, settings: &ClassContainer) {
    for variable in &settings.env {
        container.env.get_or_insert_default().push(env(&variable.name, &variable.value));
    }
    if !settings.image.is_empty() {
        container.image = Some(settings.image.clone());
    }
    if let Some(policy) = settings.image_pull_policy {
        container.image_pull_policy = Some(policy.word().into());
    }
    unread.security_context = settings.security_context.value.clone();
    for name in ["requests", "limits"] {
        let amounts = &settings.resources.value[name];
        if !is_blank(amounts) {
            unread.resources[name] = amounts.clone();
        }
    }
}

/// Adds the class's probes. Returns false if the container's variables put the endpoints out of the kubelet's reach.
pub fn add_probes(pod: &mut Pod, class: &ProxyClassSpec, configured_by_env: bool) -> bool {
    let Some(settings) = class.container() else { return true };
    if settings.liveness_probe.is_none() && settings.readiness_probe.is_none() {
        return true;
    }
    let port = if configured_by_env { enable_health_checks(pod) } else { Some(LOCAL_PORT) };
    let Some(port) = port else { return false };
    let port = IntOrString::Int(port);
    let get = |path| Probe { http_get: Some(http_get(path, port.clone())), ..Default::default() };
    let (is_alive, is_ready) = if pod.main.image.as_deref().is_some_and(may_be_v1_106_or_later) {
        (get("/livez"), get("/readyz"))
    } else {
        // Earlier releases serve only /healthz. It fails until the node has joined, which a restart would not mend.
        let connect = TCPSocketAction { port: port.clone(), host: None };
        (Probe { tcp_socket: Some(connect), ..Default::default() }, get("/healthz"))
    };
    pod.main.liveness_probe = settings.liveness_probe.as_ref().map(|settings| with_timing(is_alive, settings, 5));
    pod.main.readiness_probe = settings.readiness_probe.as_ref().map(|settings| with_timing(is_ready, settings, 1));
    true
}

fn with_timing(check: Probe, settings: &specs::Probe, usual_timeout: u32) -> Probe {
    Probe {
        initial_delay_seconds: Some(int32(settings.initial_delay_seconds)).filter(|delay| *delay > 0),
        period_seconds: Some(int32(settings.period_seconds.unwrap_or(10))),
        timeout_seconds: Some(int32(settings.timeout_seconds.unwrap_or(usual_timeout))),
        failure_threshold: Some(int32(settings.failure_threshold.unwrap_or(3))),
        ..check
    }
}

/// Returns the port at which the kubelet can reach them.
fn enable_health_checks(pod: &mut Pod) -> Option<i32> {
    let variable = |name| pod.variable(name);
    let switch = variable("TS_ENABLE_HEALTH_CHECK").map(boolean);
    if variable("TS_HEALTHCHECK_ADDR_PORT").is_some() || switch.is_some_and(|is_on| is_on != Some(true)) {
        return None;
    }
    let port = variable("TS_LOCAL_ADDR_PORT").map_or(Some(LOCAL_PORT), reachable_port)?;
    if switch.is_none() {
        pod.add_env("TS_ENABLE_HEALTH_CHECK", "true");
    }
    Some(port)
}

fn reachable_port(address: &str) -> Option<i32> {
    let (host, port) = address.rsplit_once(':')?;
    if matches!(host, "localhost" | "[::1]") || host.starts_with("127.") {
        return None;
    }
    port.parse::<std::num::NonZeroU16>().ok().map(|port| port.get().into())
}
