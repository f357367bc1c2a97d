//! `tsk8s describe`: one resource on one screen.

use super::rows::Item;
use super::status::Row;
use super::text::aligned;
use super::{Report, json, objects};
use crate::api::names::annotation;
use crate::api::{Kind, Object, kept};
use crate::plan::DeviceMetrics;
use crate::plan::diff::safe_text;
use crate::reconcilers::{Endpoint, ResourceState};
use crate::text::{cut, unless_blank};
use crate::workloads::{NotReadyReason, certificates};
use crate::world::{Role, World, is_paused};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use serde_json::{Value, json};
use std::sync::Arc;

/// Of each section.
const MOST_LINES: usize = 8;
const MOST_EVENTS: usize = 5;

pub struct Happening {
    pub time: Option<Timestamp>,
    pub event: Event,
}

/// Why the resource is not ready, if it is not.
fn trouble(row: &Row, report: &Report) -> Vec<String> {
    let (resource, waves) = (row.resource, &report.plan.pending_waves);
    let mut trouble = Vec::from_iter(resource.state.health_issues().iter().map(|health_issue| health_issue.finding()));
    if trouble.is_empty() {
        trouble.extend(unless_blank(&resource.state.detail()).map(str::to_owned));
    }
    if resource.later.is_some() || waves.awaited.contains(&resource.key) {
        trouble.extend(waves.note());
    }
    trouble
}

/// Workloads first, and then Pods.
fn children<'w>(row: &Row, world: &'w World) -> Vec<(&'w Arc<Object>, Role)> {
    let mut children = Vec::from_iter(world.children(&row.resource.key));
    children.sort_by_key(|(child, role)| (!child.key.kind.is_workload(), !matches!(role, Role::Pod(_))));
    children
}

/// All that [`page`] shows, with nothing cut. `happenings` has the oldest first.
pub fn document(row: &Row, report: &Report, world: &World, happenings: &[Happening]) -> Value {
    let resource = row.resource;
    let device =
        |it: &DeviceMetrics| json!({"name": safe_text(&it.name), "online": it.is_online, "keyExpiry": it.key_expiry});
    let certificate = |(domain, expiry): &(String, Timestamp)| json!({"domain": safe_text(domain), "expiry": expiry});
    let child = |(object, role): (&Arc<Object>, Role)| {
        let mut child = json::identity(&object.key);
        child["detail"] = safe_text(&state_of_child(object, role)).into();
        child
    };
    let event = |Happening { time, event }: &Happening| {
        let text = |field: &Option<String>| field.as_deref().map(safe_text);
        let about = &event.involved_object;
        json!({
            "time": time, "type": text(&event.type_), "kind": text(&about.kind), "name": text(&about.name),
            "reason": text(&event.reason), "message": text(&event.message),
        })
    };
    let mut document = row.document();
    document["schemaVersion"] = json::SCHEMA_VERSION.into();
    document["causes"] = trouble(row, report).iter().map(|cause| safe_text(cause)).collect();
    document["exposures"] = report.review.exposures.iter().map(json::exposure).collect();
    document["devices"] = resource.health_metrics.devices.iter().map(device).collect();
    document["certificates"] = resource.health_metrics.certificates.iter().map(certificate).collect();
    document["children"] = children(row, world).into_iter().map(child).collect();
    document["changes"] = resource.changes.iter().map(json::change).collect();
    document["warnings"] = resource.warnings.iter().map(json::warning).collect();
    document["events"] = happenings.iter().map(event).collect();
    document["next"] = safe_text(&next_step(row, world)).into();
    document["unchecked"] = json::unchecked(&report.plan);
    document
}

/// `happenings` has the oldest first.
pub fn page(row: &Row, report: &Report, world: &World, happenings: &[Happening]) -> String {
    let (resource, key) = (row.resource, &row.resource.key);
    let child = |(object, role): (&Arc<Object>, Role)| {
        [object.key.to_string(), state_of_child(object, role), String::new(), String::new()]
    };
    let recent = &happenings[happenings.len().saturating_sub(MOST_EVENTS)..];

    let mut text = section(&safe_text(&format!("{key} is {}", row.state)), trouble(row, report));
    for (heading, lines) in [
        (
            "Exposures",
            aligned(&Vec::from_iter(report.review.exposures.iter().map(|it| Item::Exposure(it).row(false).cells))),
        ),
        ("On the tailnet", columns(row.endpoints.iter().map(|it| endpoint(row, it)))),
        ("Children", columns(children(row, world).into_iter().map(child))),
        ("Pending", resource.changes.iter().map(objects::headline).collect()),
        ("Warnings", resource.warnings.iter().map(|warning| warning.field_error.to_string()).collect()),
        ("Events", columns(recent.iter().map(|it| event(it, world.now)))),
        ("Next", vec![next_step(row, world)]),
    ] {
        if !lines.is_empty() {
            text += &format!("\n{}", section(heading, lines));
        }
    }
    text
}

fn section(heading: &str, lines: Vec<String>) -> String {
    let more = lines.len().checked_sub(MOST_LINES + 1).map(|more| format!("and {} more", more + 1));
    let lines = lines.into_iter().take(MOST_LINES).chain(more);
    format!("{heading}\n{}", String::from_iter(lines.map(|line| format!("  {}\n", safe_text(&line)))))
}

fn columns(rows: impl Iterator<Item = [String; 4]>) -> Vec<String> {
    aligned(&Vec::from_iter(rows))
}

fn endpoint(row: &Row, Endpoint { name, addresses }: &Endpoint) -> [String; 4] {
    let health_metrics = &row.resource.health_metrics;
    let device = health_metrics.devices.iter().find(|device| device.name == crate::api::names::first_label(name));
    let presence = device.and_then(|device| device.is_online).map_or("", |it| if it { "online" } else { "offline" });
    let of_key = device.and_then(|device| device.key_expiry).map(|time| format!("key until {time:.0}"));
    let certificate = health_metrics.certificates.iter().find(|(domain, _)| domain == name);
    let expiries = of_key.into_iter().chain(certificate.map(|(_, time)| format!("certificate until {time:.0}")));
    [name.clone(), addresses.join(","), presence.to_owned(), crate::text::listed(expiries)]
}

fn state_of_child(object: &Object, role: Role) -> String {
    match (object.key.kind, role) {
        _ if object.is_deleting() => "being deleted".to_owned(),
        (Kind::Pod, _) => match kept::Pod::of(object) {
            Some(pod) if pod.has_condition("Ready") => "ready".into(),
            pod => format!("not ready ({})", pod.unwrap_or_default().status.phase),
        },
        (Kind::Secret, Role::Certificate) if !certificates::is_issued(object) => "not issued".into(),
        (kind, _) if kind.is_workload() => kept::Workload::of(object).map_or(String::new(), |workload| {
            let (ready, replicas) = (workload.status.ready_replicas, workload.spec.replicas.unwrap_or(1));
            format!("{ready}/{replicas} ready, {}", workload.containers().next().unwrap_or_default().image)
        }),
        _ => String::new(),
    }
}

fn event(Happening { time, event }: &Happening, now: Timestamp) -> [String; 4] {
    let age = time.map_or(String::new(), |time| match now.duration_since(time).as_secs().max(0) {
        seconds @ ..120 => format!("{seconds}s ago"),
        seconds @ ..7200 => format!("{}m ago", seconds / 60),
        seconds => format!("{}h ago", seconds / 3600),
    });
    let text = |field: &Option<String>| cut(field.as_deref().unwrap_or_default(), 160).to_owned();
    [age, text(&event.involved_object.kind), text(&event.reason), text(&event.message)]
}

fn next_step(row: &Row, world: &World) -> String {
    let (resource, key) = (row.resource, &row.resource.key);
    let reconcile = format!("`tsk8s reconcile --only {key}`");
    match &resource.state {
        ResourceState::Degraded(health_issues) => {
            health_issues.first().map(|first| first.fix.clone()).unwrap_or_default()
        }
        ResourceState::Paused if world.get(key).is_some_and(|it| is_paused(it)) => {
            let scope = if key.namespace.is_empty() { String::new() } else { format!(" -n {}", key.namespace) };
            format!(
                "to go on, run `kubectl annotate{scope} {}/{} {}-`",
                key.kind.plural(),
                key.name,
                annotation::PAUSED
            )
        }
        ResourceState::Paused => {
            format!(
                "to go on, run `kubectl annotate -n {} configmap/tsk8s {}-`",
                world.settings.namespace,
                annotation::PAUSED
            )
        }
        ResourceState::NotReady(NotReadyReason::Failed(_)) => {
            format!("mend the cause above; the next run tries again, as does {reconcile}")
        }
        ResourceState::NotReady(not_ready) if !not_ready.field_errors().is_empty() => {
            format!("correct {}", not_ready.field_errors()[0].field)
        }
        _ if !resource.changes.is_empty() => format!("wait for the next run, or run {reconcile}"),
        _ if resource.later.is_some() => format!("wait for its turn, or restart it now with {reconcile}"),
        ResourceState::NotReady(_) => "wait; `tsk8s reconcile --wait` stays until it is ready".into(),
        ResourceState::Unchecked => "run this with the rights to read what was not checked".into(),
        _ if !resource.warnings.is_empty() => "see to the warnings above".into(),
        ResourceState::Ready | ResourceState::Removed => "nothing".into(),
    }
}
