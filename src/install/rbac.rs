//! The rights that each way of running needs, and no more. `doctor` checks the same list.

use super::Mode;
use crate::api::{Kind, names};
use crate::json::unless_empty;
use crate::settings::Settings;
use serde_json::{Value, json};

pub struct Rule {
    pub group: &'static str,
    pub resources: Vec<String>,
    pub verbs: Vec<&'static str>,
    pub names: Vec<String>,
}

pub struct Needs {
    pub cluster: Vec<Rule>,
    pub namespace: Vec<Rule>,
}

/// `kinds` share a group. `suffix` names a subresource.
fn on(kinds: &[Kind], suffix: &str, verbs: &[&'static str]) -> Rule {
    let resources = kinds.iter().map(|kind| format!("{}{suffix}", kind.plural())).collect();
    Rule { group: kinds.first().map_or("", |kind| kind.group()), resources, verbs: verbs.to_vec(), names: Vec::new() }
}

impl Rule {
    fn named(self, names: impl IntoIterator<Item = impl ToString>) -> Rule {
        Rule { names: names.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    pub fn to_value(&self) -> Value {
        json!({"apiGroups": [self.group], "resources": self.resources, "verbs": self.verbs, "resourceNames": unless_empty(self.names.clone())})
    }
}

pub fn needed(mode: Mode, settings: &Settings, ci_reads_secrets: bool) -> Needs {
    use Kind::*;
    let writes = mode != Mode::Ci;
    let verbs = |more: &[&'static str]| {
        [
            &["get", "list"][..],
            if mode == Mode::Operator { &["watch"][..] } else { &[] },
            if writes { more } else { &[] },
        ]
        .concat()
    };
    let (read, edit, own) = (verbs(&[]), verbs(&["patch"]), verbs(&["create", "patch", "delete"]));
    let custom: Vec<Kind> = Kind::custom().collect();
    let mut cluster = vec![
        on(&[Service], "", &edit),
        on(&[Ingress], "", &edit),
        on(&custom, "", &edit),
        on(&[Node], "", &read),
        on(&[EndpointSlice], "", &read),
        on(&[AdmissionPolicy, AdmissionBinding], "", &own),
        on(&[Namespace], "", &["get"]).named([&settings.namespace]),
        on(&[Crd], "", &["get"]).named(custom.iter().map(|kind| kind.crd().name)),
    ];
    let mut namespace = vec![
        on(&[ConfigMap, Service, ServiceAccount], "", &own),
        on(&[StatefulSet, Deployment], "", &own),
        on(&[Role, RoleBinding], "", &own),
        on(&[EndpointSlice], "", &own),
        on(&[ServiceMonitor], "", &own),
        on(&[Pod], "", &read),
    ];
    if !writes {
        namespace.push(on(&[Event], "", &["list"]));
        namespace.extend(ci_reads_secrets.then(|| on(&[Secret], "", &read)));
        return Needs { cluster, namespace };
    }
    cluster.extend([&[Service][..], &[Ingress], &custom].map(|kinds| on(kinds, "/status", &["patch"])));
    // For clusters that check who may block an owner's deletion.
    cluster.extend([
        on(&[ProxyGroup, Recorder, DnsConfig], "/finalizers", &["update"]),
        on(&[Event], "", &["list", "create"]),
    ]);
    namespace.extend([
        // Kubernetes lets nobody grant a right that they lack, and proxies' Roles have these.
        on(&[Secret], "", &["get", "list", "watch", "create", "patch", "update", "delete"]),
        on(&[Event], "", &["get", "create", "patch"]),
        on(&[Service], "/finalizers", &["update"]),
        on(&[Pod], "/status", &["patch"]),
        on(&[ServiceAccount], "/token", &["create"]).named([&settings.service_account]),
        on(&[Lease], "", &["create"]),
        on(&[Lease], "", &["get", "patch"]).named([names::LEASE]),
    ]);
    Needs { cluster, namespace }
}

/// Standalone proxies share one ServiceAccount, so their Secrets cannot be named.
pub fn proxies() -> Vec<Rule> {
    vec![
        on(&[Kind::Secret], "", &["get", "list", "watch", "create", "patch", "update"]),
        on(&[Kind::Event], "", &["get", "create", "patch"]),
    ]
}

pub fn impersonation() -> Vec<Rule> {
    vec![Rule { resources: vec!["users".into(), "groups".into()], ..on(&[], "", &["impersonate"]) }]
}

/// tailscaled keeps its state in the operator's Secret.
pub fn api_server_proxy(settings: &Settings) -> Vec<Rule> {
    vec![
        on(&[Kind::ConfigMap], "", &["get"]).named([names::SETTINGS]),
        on(&[Kind::Secret], "", &["get", "patch", "update"]).named([&settings.operator_secret]),
        on(&[Kind::Secret], "", &["create"]),
    ]
}
