//! A ProxyGroup's StatefulSet.

use super::live::{self, Group};
use crate::api::Kind;
use crate::api::specs::{GroupType, ProxyClassSpec};
use crate::proxy::parts::{self, LOCAL_PORT, Labels, env, pod_env};
use crate::proxy::replicas::Replica;
use crate::proxy::{Child, Warning, class};
use crate::reconcilers::Context;
use serde_json::{Value, json};

pub fn stateful_set(
    cx: &Context,
    group: &Group,
    class: &ProxyClassSpec,
    labels: &Labels,
    replicas: &[Replica],
    port: Option<i64>,
) -> Child {
    let (key, group_type) = (cx.local_key(Kind::StatefulSet, &group.key.name), group.spec.group_type);
    let port = port.map(|port| env("PORT", &port.to_string()));
    let mut pod = if group_type == GroupType::ApiServer {
        api_server_pod(cx, group, port)
    } else {
        proxy_pod(cx, group, replicas, port)
    };
    // The hook that lets connections drain calls the default local port.
    let moves_local_port =
        class.container().is_some_and(|it| it.env.iter().any(|variable| variable.name == "TS_LOCAL_ADDR_PORT"));
    let drains = group_type == GroupType::Egress && !moves_local_port;
    if drains {
        pod["containers"][0]["lifecycle"] =
            json!({"preStop": {"httpGet": {"path": "/internal-egress-services-preshutdown", "port": LOCAL_PORT}}});
    } else if group_type == GroupType::Egress {
        let message = "the class sets TS_LOCAL_ADDR_PORT, so a stopping Pod cannot drain first; remove the variable";
        cx.warn(&group.key, Warning::new("NoGracefulFailover", "spec.proxyClass", message));
    }
    let template = json!({"name": &*key.name, "namespace": &*key.namespace, "labels": labels, "deletionGracePeriodSeconds": if drains { 360 } else { 10 }});
    let mut workload = parts::stateful_set(key, labels, replicas.len(), labels, template, pod);
    class::open_endpoints(&mut workload, class);
    if group_type != GroupType::Egress {
        class::choose_issuer(&mut workload, class);
    }
    class::overlay(&mut workload, class);
    if !class::add_probes(&mut workload, class, group_type != GroupType::ApiServer) {
        let message = "the class's variables turn the health endpoints off or hide them from the kubelet, so its probes are left out";
        cx.warn(&group.key, Warning::new("ProbesUnreachable", "spec.proxyClass", message));
    }
    workload
}

fn proxy_pod(cx: &Context, group: &Group, replicas: &[Replica], port: Option<Value>) -> Value {
    let mut variables = vec![
        pod_env("POD_IPS"),
        env("TS_KUBE_SECRET", "$(POD_NAME)"),
        env("TS_EXPERIMENTAL_SERVICE_AUTO_ADVERTISEMENT", "false"),
        env("TS_STATE", "kube:$(POD_NAME)"),
        parts::config_dir_env(),
        env("TS_DEBUG_ACME_FORCE_RENEWAL", "true"),
    ];
    variables.extend(
        port.into_iter().chain(cx.settings.firewall_mode.as_ref().map(|mode| env("TS_DEBUG_FIREWALL_MODE", mode))),
    );
    let file = |variable, name| env(variable, &format!("/etc/proxies/{name}"));
    variables.extend(match group.spec.group_type {
        GroupType::Egress => [
            file("TS_EGRESS_SERVICES_CONFIG_PATH", live::EGRESS_FILE),
            env("TS_EGRESS_PROXIES_CONFIG_PATH", "/etc/proxies"),
            env("TS_INTERNAL_APP", "k8s-operator-proxygroup-egress"),
            env("TS_ENABLE_HEALTH_CHECK", "true"),
        ],
        _ => [
            env("TS_INTERNAL_APP", "k8s-operator-proxygroup-ingress"),
            file("TS_INGRESS_PROXIES_CONFIG_PATH", live::STREAMS_FILE),
            file("TS_SERVE_CONFIG", live::SERVE_FILE),
            env("TS_EXPERIMENTAL_CERT_SHARE", "true"),
        ],
    });
    let mut pod = parts::proxy_pod(&cx.settings.proxy_image, group.account(), true, variables);
    parts::mount_configs(&mut pod, replicas);
    let shared = live::config_map_name(&group.key.name, group.spec.group_type);
    parts::mount(&mut pod, &shared, "/etc/proxies", json!({"configMap": {"name": shared}}));
    pod
}

fn api_server_pod(cx: &Context, group: &Group, port: Option<Value>) -> Value {
    let config = env("TS_K8S_PROXY_CONFIG", &format!("kube:{}/$(POD_NAME)-config", cx.settings.namespace));
    let variables = ["POD_NAME", "POD_UID", "POD_IP", "POD_IPS"]
        .map(pod_env)
        .into_iter()
        .chain([config, env("TS_DEBUG_ACME_FORCE_RENEWAL", "true")]);
    json!({"serviceAccountName": group.account(), "containers": [{
        "name": "tailscale", "image": cx.settings.k8s_proxy_image, "env": variables.chain(port).collect::<Vec<_>>(),
        "ports": [{"name": "k8s-proxy", "containerPort": 443, "protocol": "TCP"}],
    }]})
}
