//! A ProxyGroup's StatefulSet.

use super::{live, readiness};
use crate::api::specs::{GroupType, ProxyClassSpec};
use crate::api::{FieldError, Kind, kept};
use crate::json::{lenient, to_value};
use crate::reconcilers::Context;
use crate::reconcilers::live_group::Group;
use crate::workloads::config::{egress, ingress, serve};
use crate::workloads::parts::{self, Downward, config_map_volume, env, http_get};
use crate::workloads::pod::{LOCAL_PORT, Pod, StatefulSet};
use crate::workloads::replicas::Replica;
use crate::workloads::{Child, Labels, Warning, class, containerboot, image};
use k8s_openapi::api::core::v1::{EnvVar, Lifecycle, LifecycleHandler, Sysctl};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

/// Long enough for a Pod to go on routing while tsk8s is down, or between two runs of a CronJob.
const DRAIN_SECONDS: i64 = 360;
const LOW_PORTS: &str = "net.ipv4.ip_unprivileged_port_start";
const SHARED_CONFIG: &str = "/etc/proxies";
const MAPPINGS_VARIABLE: &str = "TS_INGRESS_PROXIES_CONFIG_PATH";

pub fn stateful_set(
    cx: &Context,
    group: &Group,
    class: &ProxyClassSpec,
    labels: &Labels,
    replicas: &[Replica],
    port: Option<i32>,
) -> Result<Child, FieldError> {
    let (key, group_type) = (cx.world.local_key(Kind::StatefulSet, &group.key.name), group.spec.group_type);
    let port = port.map(|port| env("PORT", &port.to_string()));
    let mut pod = if group_type == GroupType::ApiServer {
        api_server_pod(cx, group, port)
    } else {
        proxy_pod(cx, group, replicas, port)
    };
    (pod.meta.name, pod.meta.namespace) = (Some(key.name.to_string()), Some(key.namespace.to_string()));
    pod.meta.deletion_grace_period_seconds = Some(10);
    class::open_endpoints(&mut pod, class);
    if group_type != GroupType::ApiServer {
        class::fit_endpoints_to_ipv6(cx.world, &mut pod);
    }
    if group_type == GroupType::Egress {
        drain_before_stopping(cx, group, class, &mut pod);
    } else {
        class::choose_issuer(&mut pod, class);
    }
    let mut workload = StatefulSet::new(key, labels, replicas.len(), pod);
    class::overlay(&mut workload, class);
    if workload.pod.main.lifecycle.is_some() {
        allow_time_to_drain(cx, &mut workload);
    }
    if !class::add_probes(&mut workload.pod, class, group_type != GroupType::ApiServer) {
        let message = "the class's variables turn the health endpoints off or hide them from the kubelet, so its probes are left out";
        cx.warn(&group.key, Warning::new("ProbesUnreachable", "spec.proxyClass", message));
    }
    if group_type == GroupType::ApiServer {
        group.privilege.restrict(cx.world, &mut workload.pod, "spec.proxyClass")?;
        if group.privilege.is_dropped() {
            allow_port_80(cx, &mut workload);
        }
    } else {
        group.privilege.restrict_proxy(cx.world, &mut workload.pod, "spec.proxyClass")?;
        if let Some(warning) = containerboot::check_variables(cx.world, &workload, "spec.proxyClass")? {
            cx.warn(&group.key, warning);
        }
    }
    Ok(workload.into_child())
}

/// k8s-proxy listens on port 80, which only some container runtimes let a user other than root do. A group that works
/// without the sysctl is not restarted for it.
fn allow_port_80(cx: &Context, workload: &mut StatefulSet) {
    let has_it = |sysctls: &[Sysctl]| sysctls.iter().any(|sysctl| sysctl.name == LOW_PORTS);
    let live = cx.world.get(&workload.key).and_then(|live| kept::Workload::of(live));
    if live.is_some_and(|live| {
        live.status.ready_replicas > 0 && !has_it(&live.spec.template.spec.security_context.sysctls)
    }) {
        return;
    }
    let security = &mut workload.pod.unread.security_context;
    let mut sysctls: Vec<Sysctl> = lenient(&security["sysctls"]).unwrap_or_default();
    if !has_it(&sysctls) {
        sysctls.push(Sysctl { name: LOW_PORTS.into(), value: "80".into() });
        security["sysctls"] = to_value(&sysctls);
    }
}

fn drain_before_stopping(cx: &Context, group: &Group, class: &ProxyClassSpec, pod: &mut Pod) {
    // The hook calls the default local port.
    if class.container().is_some_and(|it| it.env.iter().any(|variable| variable.name == "TS_LOCAL_ADDR_PORT")) {
        let message = "the class sets TS_LOCAL_ADDR_PORT, so a stopping Pod cannot drain first; remove the variable";
        cx.warn(&group.key, Warning::new("NoGracefulFailover", "spec.proxyClass", message));
        return;
    }
    let http_get = Some(http_get("/internal-egress-services-preshutdown", IntOrString::Int(LOCAL_PORT)));
    let pre_stop = Some(LifecycleHandler { http_get, ..Default::default() });
    pod.main.lifecycle = Some(Lifecycle { pre_stop, ..Default::default() });
    // This field does nothing in a template. The official operator sets it, so leaving it out would restart its Pods.
    pod.meta.deletion_grace_period_seconds = Some(DRAIN_SECONDS);
}

/// The hook lasts until another replica answers, so a lone replica would only wait the whole time.
///
/// A group that has the default time is not restarted for more. It gets that with its next image or number of replicas.
fn allow_time_to_drain(cx: &Context, workload: &mut StatefulSet) {
    if workload.replicas < 2 {
        return;
    }
    if let Some(live) = cx.world.get(&workload.key).and_then(|live| kept::Workload::of(live)) {
        let has_it = live.spec.template.spec.termination_grace_period_seconds == Some(DRAIN_SECONDS);
        let is_scaled = live.spec.replicas.unwrap_or(1) as usize != workload.replicas;
        let wanted_tag = image::tag(workload.pod.main.image.as_deref().unwrap_or_default());
        let has_new_image = live.containers().next().is_some_and(|main| image::tag(&main.image) != wanted_tag);
        if !has_it && !is_scaled && !has_new_image {
            return;
        }
    }
    workload.pod.spec.termination_grace_period_seconds = Some(DRAIN_SECONDS);
}

/// How many requests in a row must reach other replicas before a stopping Pod takes itself to be drained.
///
/// It tries once a second. With the usual number, one try in 64 succeeds by chance, long before six minutes are up.
pub fn pings_until_drained(cx: &Context, group: &Group) -> u32 {
    let has_time =
        |live: kept::Workload| live.spec.template.spec.termination_grace_period_seconds == Some(DRAIN_SECONDS);
    let live = cx.world.local(Kind::StatefulSet, &group.key.name).and_then(|live| kept::Workload::of(live));
    if group.replicas() > 1 && live.is_none_or(has_time) {
        group.spec.replicas().saturating_mul(15)
    } else {
        readiness::attempts(group)
    }
}

fn proxy_pod(cx: &Context, group: &Group, replicas: &[Replica], port: Option<EnvVar>) -> Pod {
    let mut variables = vec![
        Downward::Ips.env(),
        env("TS_KUBE_SECRET", "$(POD_NAME)"),
        env("TS_EXPERIMENTAL_SERVICE_AUTO_ADVERTISEMENT", "false"),
        env("TS_STATE", "kube:$(POD_NAME)"),
        parts::config_dir_env(),
        env("TS_DEBUG_ACME_FORCE_RENEWAL", "true"),
    ];
    variables.extend(port);
    variables.extend(cx.world.settings.firewall_mode.as_ref().map(|mode| env("TS_DEBUG_FIREWALL_MODE", mode)));
    let file = |variable, name| env(variable, &format!("{SHARED_CONFIG}/{name}"));
    variables.extend(match group.spec.group_type {
        GroupType::Egress => [
            file("TS_EGRESS_SERVICES_CONFIG_PATH", egress::FILE),
            env("TS_EGRESS_PROXIES_CONFIG_PATH", SHARED_CONFIG),
            env("TS_INTERNAL_APP", "k8s-operator-proxygroup-egress"),
            env("TS_ENABLE_HEALTH_CHECK", "true"),
        ],
        _ => [
            env("TS_INTERNAL_APP", "k8s-operator-proxygroup-ingress"),
            file(MAPPINGS_VARIABLE, ingress::FILE),
            file("TS_SERVE_CONFIG", serve::GROUP_FILE),
            env("TS_EXPERIMENTAL_CERT_SHARE", "true"),
        ],
    });
    let kernel = !group.privilege.is_dropped();
    // This variable makes containerboot set up netfilter, which an unprivileged Pod cannot do.
    variables.retain(|variable| kernel || variable.name != MAPPINGS_VARIABLE);
    let mut pod = Pod::of_proxy(&cx.world.settings.proxy_image, group.account(), kernel, variables);
    pod.mount_configs(replicas);
    pod.mount_read_only(
        config_map_volume(&live::config_map_name(&group.key.name, group.spec.group_type)),
        SHARED_CONFIG,
    );
    pod
}

fn api_server_pod(cx: &Context, group: &Group, port: Option<EnvVar>) -> Pod {
    let mut variables = Vec::from([Downward::Name, Downward::Uid, Downward::Ip, Downward::Ips].map(Downward::env));
    variables.push(env("TS_K8S_PROXY_CONFIG", &format!("kube:{}/$(POD_NAME)-config", cx.world.settings.namespace)));
    variables.push(env("TS_DEBUG_ACME_FORCE_RENEWAL", "true"));
    variables.extend(port);
    let mut pod =
        Pod::new(group.account(), parts::container("tailscale", &cx.world.settings.k8s_proxy_image, variables));
    pod.add_port("k8s-proxy", "TCP", 443);
    pod
}
