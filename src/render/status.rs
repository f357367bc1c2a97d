//! `tsk8s status`: each resource, where it is on the tailnet, and what holds it up.

use super::json::{SCHEMA_VERSION, identity};
use crate::api::{Key, Kind, Object, kept, placeholder};
use crate::plan::diff::safe_text;
use crate::plan::{Plan, Resource};
use crate::reconcilers::Verdict;
use crate::text::counted;
use crate::world::World;
use k8s_openapi::api::core::v1::Event;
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
        let stuck = stuck_pod(world, resource, events);
        let pending = (!resource.changes.is_empty())
            .then(|| format!("{} for the next reconcile", counted(resource.changes.len(), "change")));
        let state = match resource.verdict {
            Verdict::Ready | Verdict::Unchecked if stuck.is_some() => "waiting",
            Verdict::Ready | Verdict::Unchecked | Verdict::Removed if pending.is_some() => "pending",
            _ => resource.verdict.word(),
        };
        let details = [Some(resource.verdict.detail()).filter(|detail| !detail.is_empty()), stuck, pending];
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

/// What keeps one of the resource's Pods from running.
fn stuck_pod(world: &World, resource: &Resource, events: &[Object]) -> Option<String> {
    let (workload, _) = world.children(&resource.key).find(|(child, _)| child.key.kind == Kind::StatefulSet)?;
    (0..kept::Workload::of(workload)?.spec.replicas?.min(1000)).find_map(|ordinal| {
        let key = world.local_key(Kind::Pod, &format!("{}-{ordinal}", workload.name()));
        match world.get(&key) {
            Some(pod) => why_not_running(&key, kept::Pod::of(pod)?),
            None => Some(format!("{key} was refused: {}", last_refusal(workload, events)?)),
        }
    })
}

fn last_refusal(workload: &Object, events: &[Object]) -> Option<String> {
    let about_it = events.iter().filter(|event| event.body_text().contains(&workload.meta.uid));
    let refusals = about_it
        .filter_map(|event| event.read::<Event>().ok())
        .filter(|it| it.reason.as_deref() == Some("FailedCreate"));
    refusals.max_by_key(|event| event.last_timestamp.clone())?.message
}

fn why_not_running(key: &Key, pod: kept::Pod) -> Option<String> {
    if let Some(scheduled) = pod.condition("PodScheduled").filter(|condition| condition.status == "False") {
        return Some(format!("{key} is unschedulable: {}", scheduled.message.as_deref().unwrap_or_default()));
    }
    for container in pod.status.init_container_statuses.into_iter().chain(pod.status.container_statuses) {
        let waiting = container.state.waiting.unwrap_or_default();
        let reason = waiting.reason.unwrap_or_default();
        if !matches!(reason.as_str(), "" | "ContainerCreating" | "PodInitializing") {
            return Some(format!("{key} is in {reason}: {}", waiting.message.unwrap_or_default()));
        }
    }
    None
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
