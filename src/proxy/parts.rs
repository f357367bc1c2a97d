//! Pieces of Pods and of RBAC that recur across kinds.

use super::Child;
use crate::api::{Key, Kind};
use crate::json::{Json, unless_empty};
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub type Labels = BTreeMap<String, String>;

/// Where a proxy serves its health checks and metrics.
pub const LOCAL_PORT: u16 = 9002;

pub fn with(labels: &Labels, more: &[(&str, &str)]) -> Labels {
    labels.clone().into_iter().chain(more.iter().map(|(name, value)| (name.to_string(), value.to_string()))).collect()
}

pub fn env(name: &str, value: &str) -> Value {
    if value.is_empty() { json!({"name": name}) } else { json!({"name": name, "value": value}) }
}

/// One of the `POD_*` variables that the kubelet fills in.
pub fn pod_env(name: &str) -> Value {
    let path = match name {
        "POD_IP" => "status.podIP",
        "POD_IPS" => "status.podIPs",
        "POD_UID" => "metadata.uid",
        "POD_NAMESPACE" => "metadata.namespace",
        _ => "metadata.name",
    };
    json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}})
}

pub fn unless_blank(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

pub fn map_or_null(map: &Labels) -> Value {
    if map.is_empty() { Value::Null } else { json!(map) }
}

/// The Pod of a proxy that runs containerboot. With `kernel` it routes packets, and so is privileged.
pub fn proxy_pod(image: &str, account: &str, kernel: bool, more_env: Vec<Value>) -> Value {
    let first = [
        env("TS_USERSPACE", if kernel { "false" } else { "true" }),
        pod_env("POD_IP"),
        pod_env("POD_NAME"),
        pod_env("POD_UID"),
    ];
    let privileged = kernel.then(|| json!({"privileged": true}));
    // The script is part of the Pod template, so any other spelling would restart adopted proxies.
    let forwarding = "sysctl -w net.ipv4.ip_forward=1 && if sysctl net.ipv6.conf.all.forwarding; then sysctl -w net.ipv6.conf.all.forwarding=1; fi";
    let init = json!({"name": "sysctler", "image": image, "command": ["/bin/sh", "-c"], "args": [forwarding], "securityContext": privileged});
    let mut container = json!({
        "name": "tailscale", "image": image, "imagePullPolicy": "Always", "securityContext": privileged,
        "resources": {"requests": {"cpu": "1m", "memory": "1Mi"}},
    });
    container["env"] = first.into_iter().chain(more_env).collect();
    let mut pod = json!({"serviceAccountName": account});
    pod["initContainers"] = unless_empty(kernel.then_some(init));
    pod["containers"] = Value::Array(vec![container]);
    pod
}

/// Mounts a volume read-only in the Pod's container.
pub fn mount(pod: &mut Value, name: &str, path: &str, mut source: Value) {
    source["name"] = name.into();
    pod.push("volumes", source);
    pod["containers"][0].push("volumeMounts", json!({"name": name, "mountPath": path, "readOnly": true}));
}

/// Mounts each replica's config where `TS_EXPERIMENTAL_VERSIONED_CONFIG_DIR` points for it.
pub fn mount_configs(pod: &mut Value, replicas: &[super::replicas::Replica]) {
    for replica in replicas {
        let source = json!({"secret": {"secretName": &*replica.key_secret.name}});
        mount(
            pod,
            &format!("tailscaledconfig-{}", replica.ordinal),
            &format!("/etc/tsconfig/{}", replica.state_secret.name),
            source,
        );
    }
}

pub fn config_dir_env() -> Value {
    env("TS_EXPERIMENTAL_VERSIONED_CONFIG_DIR", "/etc/tsconfig/$(POD_NAME)")
}

pub fn single_entry(secret: &str, entry: &str) -> Value {
    json!({"secret": {"secretName": secret, "items": [{"key": entry, "path": entry}]}})
}

pub fn stateful_set(
    key: Key,
    labels: &Labels,
    replicas: usize,
    selector: &Labels,
    template_meta: Value,
    pod: Value,
) -> Child {
    let mut body = json!({"spec": {"replicas": replicas, "selector": {"matchLabels": selector}}});
    body.put("spec.template.metadata", template_meta);
    body.put("spec.template.spec", pod);
    Child::new(key, labels, body)
}

pub fn rule(resource: &str, verbs: &[&str], names: Vec<String>) -> Value {
    json!({"apiGroups": [""], "resources": [resource], "verbs": verbs, "resourceNames": unless_empty(names)})
}

/// A Role, and the RoleBinding of the same name that gives it to `account`.
pub fn grant(role: Key, labels: &Labels, account: &str, rules: Vec<Value>) -> [Child; 2] {
    let binding = json!({
        "roleRef": {"apiGroup": Kind::Role.group(), "kind": "Role", "name": &*role.name},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": &*role.namespace}],
    });
    [
        Child::new(role.clone(), labels, json!({"rules": rules})),
        Child::new(role.twin(Kind::RoleBinding), labels, binding),
    ]
}

/// `address:port`, with brackets around an IPv6 address.
pub fn socket(address: &str, port: impl std::fmt::Display) -> String {
    if is_ipv6(address) { format!("[{address}]:{port}") } else { format!("{address}:{port}") }
}

/// By its look, so that placeholders have a family too.
pub fn is_ipv6(address: &str) -> bool {
    address.contains(':')
}

/// The cluster addresses in a Service's body.
pub fn cluster_ips(service: &Value) -> Vec<&str> {
    let all: Vec<&str> = service.texts("spec.clusterIPs").collect();
    let all = if all.is_empty() { vec![service.text("spec.clusterIP")] } else { all };
    all.into_iter().filter(|address| !matches!(*address, "" | "None")).collect()
}

pub fn pod_ips(pod: &Value) -> impl Iterator<Item = &str> {
    pod.items("status.podIPs").iter().map(|entry| entry.text("ip"))
}

pub fn condition<'a>(body: &'a Value, name: &str) -> &'a Value {
    body.items("status.conditions").iter().find(|condition| condition["type"] == name).unwrap_or(&Value::Null)
}
