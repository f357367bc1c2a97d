//! `tsk8s describe`: one resource on one screen.

use super::rows::Item;
use super::status::Row;
use super::text::aligned;
use super::{Report, objects};
use crate::api::names::annotation;
use crate::api::{Kind, Object, kept};
use crate::plan::diff::safe_text;
use crate::reconcilers::{Endpoint, ResourceState};
use crate::text::cut;
use crate::workloads::{NotReadyReason, certificates};
use crate::world::{Role, World, is_paused};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;

/// Of each section.
const MOST_LINES: usize = 8;
const MOST_EVENTS: usize = 5;

pub struct Happening {
    pub time: Option<Timestamp>,
    pub event: Event,
}

pub fn page(row: &Row, report: &Report, world: &World, happenings: &mut [Happening]) -> String {
    let (resource, key) = (row.resource, &row.resource.key);
    let mut trouble = Vec::from_iter(resource.state.health_issues().iter().map(|health_issue| health_issue.finding()));
    if trouble.is_empty() {
        trouble.extend(crate::text::unless_blank(&resource.state.detail()).map(str::to_owned));
    }
    trouble.extend(
        report
            .plan
            .pending_waves
            .note()
            .filter(|_| resource.later.is_some() || report.plan.pending_waves.awaited.contains(key)),
    );
    let mut children = Vec::from_iter(world.children(key));
    children.sort_by_key(|(child, role)| (!child.key.kind.is_workload(), !matches!(role, Role::Pod(_))));
    happenings.sort_by_key(|happening| happening.time);
    let recent = &happenings[happenings.len().saturating_sub(MOST_EVENTS)..];

    let mut text = section(&safe_text(&format!("{key} is {}", row.state)), trouble);
    for (heading, lines) in [
        (
            "Exposures",
            aligned(&Vec::from_iter(report.review.exposures.iter().map(|it| Item::Exposure(it).row(false).cells))),
        ),
        ("On the tailnet", columns(row.endpoints.iter().map(|it| endpoint(row, it)))),
        ("Children", columns(children.into_iter().map(|(object, role)| child(object, role)))),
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

fn child(object: &Object, role: Role) -> [String; 4] {
    let state = match (object.key.kind, role) {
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
    };
    [object.key.to_string(), state, String::new(), String::new()]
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
