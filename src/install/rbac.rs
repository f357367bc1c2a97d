//! The rights that each way of running needs, and no more. `doctor` checks the same list.

use crate::api::description::Listed;
use crate::api::{Kind, names};
use crate::json::unless_empty;
use crate::settings::Settings;
use k8s_openapi::api::rbac::v1::PolicyRule;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Mode {
    /// `reconcile` on a schedule
    Cronjob,
    /// `watch` in a Deployment
    Operator,
    /// A read-only identity for `plan`
    Ci,
}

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

    pub fn to_policy_rule(&self) -> PolicyRule {
        PolicyRule {
            api_groups: Some(vec![self.group.into()]),
            resources: Some(self.resources.clone()),
            verbs: self.verbs.iter().map(|verb| verb.to_string()).collect(),
            resource_names: unless_empty(self.names.clone()),
            non_resource_urls: None,
        }
    }
}

/// One rule for each API group among the kinds that `choose` accepts.
///
/// Those in `first` come first, which keeps the order that is in users' repositories.
fn on_each(choose: impl Fn(Kind) -> bool, first: &[Kind], suffix: &str, verbs: &[&'static str]) -> Vec<Rule> {
    let mut kinds: Vec<Kind> = Kind::all().filter(|kind| choose(*kind)).collect();
    kinds.sort_by_key(|kind| first.iter().position(|it| it == kind).unwrap_or(usize::MAX));
    kinds.chunk_by(|a, b| a.group() == b.group()).map(|kinds| on(kinds, suffix, verbs)).collect()
}

/// The verbs with which a mode reads, and `more` if it writes.
fn verbs_of(mode: Mode, more: &[&'static str]) -> Vec<&'static str> {
    let watch = if mode == Mode::Operator { &["watch"][..] } else { &[] };
    [&["get", "list"][..], watch, if mode == Mode::Ci { &[] } else { more }].concat()
}

pub fn needed(mode: Mode, settings: &Settings, ci_reads_secrets: bool) -> Needs {
    use Kind::*;
    let writes = mode != Mode::Ci;
    let verbs = |more| verbs_of(mode, more);
    let (read, edit, own) = (verbs(&[]), verbs(&["patch"]), verbs(&["create", "patch", "delete"]));
    let listed = |kind: Kind| kind.description().listed;
    let on_parents = |suffix, verbs| {
        on_each(|kind| kind.is_parent() && !kind.is_served_gateway_api(), &[Service, Ingress], suffix, verbs)
    };

    let mut cluster = on_parents("", &edit);
    cluster.extend(on_each(|kind| listed(kind) == Listed::OnRequest, &[], "", &read));
    cluster.extend(on_each(|kind| kind.is_child() && !kind.is_namespaced(), &[], "", &own));
    cluster.push(on(&[Namespace], "", &["get"]).named([&settings.namespace]));
    cluster.push(on(&[Crd], "", &["get"]).named(Kind::custom().map(|kind| kind.crd().name)));
    // Secrets have rules of their own, below.
    let is_local_child = |kind: Kind| kind.is_child() && kind.is_namespaced() && kind != Secret;
    let mut namespace =
        on_each(is_local_child, &[ConfigMap, Service, ServiceAccount, StatefulSet, Deployment], "", &own);
    namespace.extend(on_each(|kind| listed(kind) == Listed::Locally && !kind.is_child(), &[], "", &read));
    if !writes {
        let is_reviewed = |kind| listed(kind) != Listed::OnRequest && Kind::listed_by_a_review().any(|it| it == kind);
        cluster.extend(on_each(is_reviewed, &[Deployment, StatefulSet, DaemonSet, CronJob, Job], "", &["list"]));
        namespace.push(on(&[Event], "", &["list"]));
        namespace.extend(ci_reads_secrets.then(|| on(&[Secret], "", &read)));
        return Needs { cluster, namespace };
    }
    cluster.extend(on_parents("/status", &["patch"]));
    // For clusters that check who may block an owner's deletion.
    let owns_children = |kind: Kind| kind.as_parent().is_some_and(|parent| parent.owns_children);
    cluster.extend(on_each(owns_children, &[ProxyGroup, Recorder], "/finalizers", &["update"]));
    cluster.push(on(&[Event], "", &["list", "create"]));
    namespace.extend([
        // Kubernetes lets nobody grant a right that they lack, and proxies' Roles have these.
        on(&[Secret], "", &["get", "list", "watch", "create", "patch", "update", "delete"]),
        on(&[Event], "", &["get", "create", "patch"]),
        on(&[Service], "/finalizers", &["update"]),
        on(&[Pod], "/status", &["patch"]),
        on(&[Pod], "", &["delete"]),
        on(&[ServiceAccount], "/token", &["create"]).named([&settings.service_account]),
        on(&[Lease], "", &["create"]),
        on(&[Lease], "", &["get", "patch"]).named([names::LEASE]),
    ]);
    Needs { cluster, namespace }
}

/// What `TSK8S_GATEWAY` needs besides.
pub fn for_gateways(mode: Mode) -> Needs {
    let is_listed = |kind: Kind| kind.description().listed == Listed::ForGateways;
    let (mut cluster, mut namespace) = (on_each(is_listed, &[], "", &verbs_of(mode, &[])), Vec::new());
    if mode != Mode::Ci {
        cluster.push(on(&[Kind::Gateway], "", &["patch"]));
        cluster.extend(on_each(|kind| is_listed(kind) && kind.is_parent(), &[], "/status", &["patch"]));
        // Kubernetes lets nobody grant a right that they lack, and a Gateway's Role has this.
        namespace.push(on(&[Kind::ConfigMap], "", &["watch"]));
    }
    Needs { cluster, namespace }
}

/// In each of `TSK8S_GATEWAY_CERTIFICATE_NAMESPACES`.
pub fn for_certificates() -> Vec<Rule> {
    vec![on(&[Kind::TlsSecret, Kind::CaBundle], "", &["list", "watch"])]
}

/// A Gateway's Pod follows its backends' endpoints by itself.
pub fn for_gateway_pods() -> Vec<Rule> {
    vec![on(&[Kind::BackendSlice], "", &["list", "watch"])]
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
        // To wait until the official operator has let go of that Secret, and to read its settings.
        on(&[Kind::Pod], "", &["list"]),
        on(&[Kind::Deployment], "", &["list"]),
    ]
}
