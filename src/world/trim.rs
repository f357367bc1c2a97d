//! Cuts objects down to what the reconcilers read. Writes are patches, so nothing cut here is lost.

use super::{Ownership, classify};
use crate::api::names::{self, finalizer, label};
use crate::api::{Kind, Object};
use crate::json::{Json, drop_nulls};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

fn speaks_to_us(name: &str) -> bool {
    name.starts_with("tailscale.com/") || name.starts_with("tsk8s")
}

/// Whether any settings could make this object ours, or it bears a trace of having been.
pub(super) fn may_be_ours(object: &Object) -> bool {
    match object.key.kind {
        Kind::Service => {
            object.meta.annotations.keys().any(|name| speaks_to_us(name))
                || object.meta.finalizers.iter().any(|name| finalizer::is_ours(name))
                || object.body_text().contains("\"LoadBalancer\"")
                || object.body_text().contains("\"Tailscale")
        }
        kind => kind.is_parent(),
    }
}

/// A Service that can only be an Ingress's backend. There may be tens of thousands, so no tree is built.
#[derive(Deserialize, Serialize)]
struct Backend<'a> {
    #[serde(borrow)]
    spec: BackendSpec<'a>,
}

#[derive(Deserialize, Serialize)]
struct BackendSpec<'a> {
    #[serde(rename = "clusterIP", skip_serializing_if = "Option::is_none")]
    cluster_ip: Option<&'a str>,
    #[serde(rename = "clusterIPs", default, skip_serializing_if = "is_single_stack")]
    cluster_ips: Vec<&'a str>,
    #[serde(default)]
    ports: Vec<BackendPort<'a>>,
}

fn is_single_stack(addresses: &[&str]) -> bool {
    addresses.len() < 2
}

#[derive(Deserialize, Serialize)]
struct BackendPort<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    port: i64,
    #[serde(rename = "nodePort", skip_serializing_if = "Option::is_none")]
    node_port: Option<i64>,
}

#[derive(Deserialize, Serialize)]
struct Workload<'a> {
    #[serde(borrow)]
    spec: &'a RawValue,
    #[serde(default)]
    status: WorkloadStatus,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct WorkloadStatus {
    ready_replicas: i64,
}

pub fn trim(mut object: Object, namespace: &str) -> Object {
    let kind = object.key.kind;
    let is_foreign = classify(&object, namespace) == Ownership::Foreign;
    if is_foreign {
        object.meta.annotations.retain(|name, _| speaks_to_us(name));
        object.meta.owner_references = Vec::new();
        if kind != Kind::Node {
            object.meta.labels.retain(|name, _| speaks_to_us(name) || name == "app" || name == label::SLICE_SERVICE);
        }
        // An emptied map keeps its node, which is most of a small object's size.
        for map in [&mut object.meta.annotations, &mut object.meta.labels].into_iter().filter(|map| map.is_empty()) {
            *map = Default::default();
        }
    }
    let body = match kind {
        Kind::Service if is_foreign && !may_be_ours(&object) => {
            object.read::<Backend>().and_then(|it| serde_json::value::to_raw_value(&it)).ok()
        }
        Kind::StatefulSet | Kind::Deployment if !is_foreign || object.name() == names::OFFICIAL_DEPLOYMENT => {
            object.read::<Workload>().and_then(|it| serde_json::value::to_raw_value(&it)).ok()
        }
        _ => needed_part(&object, is_foreign).and_then(|mut part| {
            drop_nulls(&mut part);
            serde_json::value::to_raw_value(&part).ok()
        }),
    };
    if let Some(body) = body {
        object.set_body(&body);
    }
    if kind == Kind::Pod {
        (object.meta.annotations, object.meta.owner_references) = Default::default();
    }
    object
}

fn needed_part(object: &Object, is_foreign: bool) -> Option<Value> {
    let pick = |items: &[Value], paths: &[&str]| -> Vec<Value> {
        let picked = |item: &Value| {
            let mut part = json!({});
            paths.iter().filter(|path| !item.at(path).is_null()).for_each(|path| part.put(path, item.at(path).clone()));
            part
        };
        items.iter().map(picked).collect()
    };
    Some(match object.key.kind {
        Kind::Pod => {
            let pod = object.body();
            let states = |path| pick(pod.items(path), &["name", "state.waiting"]);
            json!({
                "spec": {"readinessGates": pod.at("spec.readinessGates"), "containers": pick(pod.items("spec.containers"), &["name", "image"])},
                "status": {
                    "phase": pod.at("status.phase"), "podIPs": pod.at("status.podIPs"), "conditions": pod.at("status.conditions"),
                    "containerStatuses": states("status.containerStatuses"),
                    "initContainerStatuses": states("status.initContainerStatuses"),
                },
            })
        }
        Kind::Node => json!({"status": {"addresses": object.body().at("status.addresses")}}),
        Kind::BackendSlice => json!({"endpoints": pick(object.body().items("endpoints"), &["conditions.ready"])}),
        Kind::Secret if is_foreign => {
            let used = |name: &str| {
                ["client_id", "client_secret", "audience", "_current-profile"].contains(&name)
                    || name.starts_with("profile-")
            };
            let data: Value = object
                .body()
                .pairs("data")
                .filter(|(name, _)| used(name))
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect();
            json!({"data": data})
        }
        Kind::ConfigMap if [names::SETTINGS, names::LEDGER].contains(&object.name()) => return None,
        kind if is_foreign && !kind.is_parent() => json!({}),
        _ => return None,
    })
}
