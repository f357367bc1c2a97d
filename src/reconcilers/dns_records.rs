//! The nameserver's records: for each tailnet name that a proxy serves, where the cluster reaches it.

use super::{Context, Standing, service};
use crate::api::names::{annotation, label};
use crate::api::{Key, Kind, Object};
use crate::json::Json;
use crate::proxy::parts::{self, is_ipv6, unless_blank};
use crate::proxy::standalone::FQDN_VARIABLE;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const FILE: &str = "records.json";

/// The ConfigMap's `data`. A name whose proxy is between Pods keeps its last record.
pub fn entries(cx: &Context, live: Option<&Arc<Object>>) -> Value {
    let held = live.and_then(|config_map| config_map.entries().remove(FILE));
    let previous: Value = held.as_ref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    let mut records: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (parent, _) in cx.standings.iter().filter(|(_, standing)| **standing != Standing::Leaving) {
        if let Some((name, addresses)) = record(cx, parent) {
            records.entry(name).or_default().extend(addresses);
        }
    }
    let mut file = json!({"version": "v1alpha1", "ip4": {}});
    for (name, mut addresses) in records {
        if addresses.is_empty() {
            addresses
                .extend(["ip4", "ip6"].iter().flat_map(|family| previous[family][&name].texts("")).map(str::to_owned));
        }
        for address in addresses {
            file[if is_ipv6(&address) { "ip6" } else { "ip4" }][&name].push("", address.into());
        }
    }
    let is_empty = file["ip4"] == json!({}) && file["ip6"].is_null();
    if is_empty && held.is_none() { Value::Null } else { json!({FILE: file.to_string()}) }
}

/// The name comes from what the proxy was given, which an invalid resource's annotation may not be.
fn record(cx: &Context, parent: &Key) -> Option<(String, Vec<String>)> {
    let child = |kind| cx.children(parent).map(|(child, _)| child).filter(move |child| child.key.kind == kind);
    let (name, addresses) = match (parent.kind, child(Kind::StatefulSet).next()) {
        (Kind::Ingress, Some(_)) => {
            (cx.get(parent)?.body().text("status.loadBalancer.ingress.0.hostname").to_owned(), None)
        }
        (Kind::Service, Some(workload)) if workload.body_text().contains(FQDN_VARIABLE) => {
            let body = workload.body();
            let target = body
                .items("spec.template.spec.containers.0.env")
                .iter()
                .find(|variable| variable["name"] == FQDN_VARIABLE)?;
            (target.text("value").trim_end_matches('.').to_owned(), None)
        }
        (Kind::Service, None) => {
            let front = child(Kind::Service).find(|service| service.label(label::SERVICE_TYPE).is_some())?;
            let group = cx.group(front.label(label::PROXY_GROUP)?, "").ok()?;
            let name = group.egress[service::egress_key(parent)].text("tailnetTarget.fqdn").to_owned();
            (name, Some(parts::cluster_ips(&front.body()).into_iter().map(str::to_owned).collect()))
        }
        _ => return None,
    };
    let of_ready_pods = || {
        let pods =
            child(Kind::StatefulSet).filter_map(|workload| cx.local(Kind::Pod, &format!("{}-0", workload.name())));
        let ready = pods
            .filter(|pod| !pod.is_deleting())
            .map(|pod| pod.body())
            .filter(|pod| parts::condition(pod, "Ready")["status"] == "True");
        ready.flat_map(|pod| parts::pod_ips(&pod).map(str::to_owned).collect::<Vec<_>>()).collect()
    };
    // The official operator keeps the annotation's final dot, if it has one.
    let spelt = cx
        .get(parent)
        .and_then(|object| object.annotation(annotation::TAILNET_FQDN))
        .filter(|it| it.trim_end_matches('.') == name);
    Some((spelt.or(unless_blank(&name))?.to_owned(), addresses.unwrap_or_else(of_ready_pods)))
}
