//! The nameserver's records: for each tailnet name that a proxy serves, where the cluster reaches it.

use super::group::Group;
use super::load_balancer;
use crate::api::names::{annotation, label};
use crate::api::{Entries, Key, Kind, Object, kept};
use crate::json::lenient;
use crate::reconcilers::Context;
use crate::workloads::address::is_ipv6;
use crate::workloads::config::{self, egress};
use crate::workloads::standalone::FQDN_VARIABLE;
use crate::world::NodeState;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const FILE: &str = "records.json";

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Records {
    version: String,
    #[serde(deserialize_with = "lenient")]
    ip4: BTreeMap<String, BTreeSet<String>>,
    #[serde(deserialize_with = "lenient", skip_serializing_if = "BTreeMap::is_empty")]
    ip6: BTreeMap<String, BTreeSet<String>>,
}

/// The ConfigMap's `data`. A name whose proxy is between Pods keeps its last record.
pub fn entries(cx: &Context, config: &Key, live: Option<&Arc<Object>>) -> Option<Entries> {
    let held = live.and_then(|config_map| config_map.entries().ok()?.remove(FILE));
    let previous: Records = held.as_ref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    let mut found: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut unreachable = Vec::new();
    for (parent, disposition) in cx.dispositions() {
        if disposition.is_staying()
            && let Some((name, addresses)) = name_and_addresses(cx, parent)
        {
            found.entry(name).or_default().extend(addresses);
            let is_deaf = |ingress: &Arc<Object>| {
                !crate::reconcilers::kinds::annotations::is_on(ingress, annotation::FORWARD_CLUSTER_TRAFFIC)
            };
            if parent.kind == Kind::Ingress && cx.world.get(parent).is_some_and(is_deaf) {
                unreachable.push(parent);
            }
        }
    }
    if !unreachable.is_empty() {
        let (ingresses, name) = (crate::text::some_of(&unreachable, 5), annotation::FORWARD_CLUSTER_TRAFFIC);
        let message = format!(
            "the DNS record of {ingresses} leads to a proxy that takes no cluster traffic; for Pods to reach it, annotate the Ingress with `{name}: \"true\"`"
        );
        cx.warn(config, crate::workloads::Warning::new("RecordUnreachable", "spec.nameserver", message));
    }
    let mut records = Records { version: "v1alpha1".into(), ..Records::default() };
    for (name, mut addresses) in found {
        if addresses.is_empty() {
            addresses.extend(previous.ip4.get(&name).into_iter().chain(previous.ip6.get(&name)).flatten().cloned());
        }
        for address in addresses {
            let family = if is_ipv6(&address) { &mut records.ip6 } else { &mut records.ip4 };
            family.entry(name.clone()).or_default().insert(address);
        }
    }
    if records.ip4.is_empty() && records.ip6.is_empty() && held.is_none() {
        return None;
    }
    Some([(FILE.into(), config::text(&records))].into())
}

/// The name is read from the proxy's config, since an invalid resource's annotation may have changed.
fn name_and_addresses(cx: &Context, parent: &Key) -> Option<(String, Vec<String>)> {
    let children = |kind| cx.world.children(parent).map(|(child, _)| child).filter(move |child| child.key.kind == kind);
    let (name, addresses) = match (parent.kind, children(Kind::StatefulSet).next()) {
        (Kind::Ingress, Some(workload)) => (https_name(cx, parent, workload)?, ready_pod_ips(cx, workload)),
        (Kind::Service, Some(workload)) => (egress_target(workload)?, ready_pod_ips(cx, workload)),
        (Kind::Service, None) => {
            let front = children(Kind::Service).find(|service| service.label(label::SERVICE_TYPE).is_some())?;
            let group = Group::named(cx, front.label(label::PROXY_GROUP)?, "").ok()?;
            let entry = egress::Entry::deserialize(group.egress.get(&egress::key_for(parent))?).ok()?;
            (entry.tailnet_target.fqdn, kept::Backend::of(front)?.cluster_ips())
        }
        _ => return None,
    };
    // The official operator keeps the annotation's final dot, if it has one.
    match cx.world.get(parent).and_then(|object| object.annotation(annotation::TAILNET_FQDN)) {
        _ if name.is_empty() => None,
        Some(spelt) if spelt.trim_end_matches('.') == name => Some((spelt.to_owned(), addresses)),
        _ => Some((name, addresses)),
    }
}

/// From the proxy's state, since whoever may write an Ingress's status could put any name there.
fn https_name(cx: &Context, ingress: &Key, workload: &Object) -> Option<String> {
    let reported = load_balancer::addresses(cx.world.get(ingress)?).into_iter().next()?.hostname?;
    if cx.world.secrets_unreadable() {
        return Some(reported);
    }
    let state = NodeState::read(cx.world.child(ingress, Kind::Secret, &format!("{}-0", workload.name()))?).ok()?;
    state.fqdn().map(str::to_owned)
}

fn egress_target(workload: &Object) -> Option<String> {
    // Most proxies lack this variable, and a check on the text saves parsing them.
    if !workload.body_text().contains(FQDN_VARIABLE) {
        return None;
    }
    let container = kept::Workload::of(workload)?.containers().next()?;
    let target = container.env.into_iter().find(|variable| variable.name == FQDN_VARIABLE)?.value?;
    Some(target.trim_end_matches('.').to_owned())
}

fn ready_pod_ips(cx: &Context, workload: &Object) -> Vec<String> {
    let pod = cx.world.local(Kind::Pod, &format!("{}-0", workload.name())).filter(|pod| !pod.is_deleting());
    match pod.and_then(|pod| kept::Pod::of(pod)) {
        Some(pod) if pod.has_condition("Ready") => pod.addresses(),
        _ => Vec::new(),
    }
}
