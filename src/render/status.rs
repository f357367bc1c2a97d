//! `tsk8s status`: each resource, where it is on the tailnet, and what holds it up.

use super::json::{SCHEMA_VERSION, identity};
use crate::api::{Kind, Object, placeholder};
use crate::json::Json;
use crate::plan::diff::safe_text;
use crate::plan::{Plan, Resource};
use crate::proxy::parts::condition;
use crate::reconcilers::Verdict;
use crate::text::counted;
use crate::world::World;
use serde_json::{Value, json};

pub struct Row<'a> {
    resource: &'a Resource,
    state: &'static str,
    names: Vec<String>,
    addresses: Vec<String>,
    detail: String,
}

/// `events` are those of the operator's namespace, which alone tell why a Pod was never made.
pub fn rows<'a>(plan: &'a Plan, world: &World, events: &[Object]) -> Vec<Row<'a>> {
    let row = |resource: &'a Resource| {
        let trouble = pod_trouble(world, resource, events);
        let pending = (!resource.changes.is_empty())
            .then(|| format!("{} for the next reconcile", counted(resource.changes.len(), "change")));
        let state = match resource.verdict {
            Verdict::Ready | Verdict::Unchecked if trouble.is_some() => "waiting",
            Verdict::Ready | Verdict::Unchecked | Verdict::Removed if pending.is_some() => "pending",
            _ => resource.verdict.word(),
        };
        let details = [Some(resource.verdict.detail()).filter(|detail| !detail.is_empty()), trouble, pending];
        let known = |texts: Vec<&String>| {
            texts.into_iter().filter(|it| !it.is_empty() && !placeholder::is_in(it)).map(|it| safe_text(it)).collect()
        };
        Row {
            resource,
            state,
            names: known(resource.endpoints.iter().map(|endpoint| &endpoint.name).collect()),
            addresses: known(resource.endpoints.iter().flat_map(|endpoint| &endpoint.addresses).collect()),
            detail: safe_text(&details.into_iter().flatten().collect::<Vec<_>>().join("; ")),
        }
    };
    plan.resources.values().filter(|resource| resource.is_ours).map(row).collect()
}

fn pod_trouble(world: &World, resource: &Resource, events: &[Object]) -> Option<String> {
    let (workload, _) = world.children(&resource.key).find(|(child, _)| child.key.kind == Kind::StatefulSet)?;
    (0..workload.body().at("spec.replicas").as_u64()?.min(1000)).find_map(|ordinal| {
        let key = world.local_key(Kind::Pod, &format!("{}-{ordinal}", workload.name()));
        let Some(pod) = world.get(&key).map(|pod| pod.body()) else {
            let about_it =
                events.iter().filter(|event| event.body_text().contains(&workload.meta.uid)).map(Object::body);
            let refusal = about_it
                .filter(|event| event["reason"] == "FailedCreate")
                .max_by_key(|event| event.text("lastTimestamp").to_owned())?;
            return Some(format!("{key} was refused: {}", refusal.text("message")));
        };
        if condition(&pod, "PodScheduled")["status"] == "False" {
            return Some(format!("{key} is unschedulable: {}", condition(&pod, "PodScheduled").text("message")));
        }
        let containers = pod.items("status.initContainerStatuses").iter().chain(pod.items("status.containerStatuses"));
        let mut stuck = containers
            .map(|it| it.at("state.waiting"))
            .filter(|it| !matches!(it.text("reason"), "" | "ContainerCreating" | "PodInitializing"));
        stuck.next().map(|waiting| format!("{key} is in {}: {}", waiting.text("reason"), waiting.text("message")))
    })
}

pub fn table(rows: &[Row]) -> String {
    let cells = |row: &Row| {
        vec![
            safe_text(&row.resource.key.to_string()),
            row.state.to_owned(),
            row.names.join("\n"),
            row.addresses.join("\n"),
            row.detail.clone(),
        ]
    };
    match rows {
        [] => "No resources use Tailscale.".into(),
        rows => super::text::table(
            &["Resource", "State", "Tailnet name", "Addresses", "Detail"],
            rows.iter().map(cells).collect(),
        ),
    }
}

pub fn document(rows: &[Row]) -> Value {
    let entry = |row: &Row| {
        let mut entry = identity(&row.resource.key);
        let more = json!({"state": row.state, "names": row.names, "addresses": row.addresses, "detail": row.detail, "pendingChanges": row.resource.changes.len()});
        crate::json::apply_patch(&mut entry, &more);
        entry
    };
    json!({"schemaVersion": SCHEMA_VERSION, "resources": rows.iter().map(entry).collect::<Value>()})
}
