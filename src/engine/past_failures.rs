//! Adds to a preview what the last run could not do, from the Events that it left.

use super::events::{LABEL, PUBLISHING, WRITE, invalid_reason, write_mark};
use super::preview::preview;
use super::{Remote, past};
use crate::api::{Kind, Object};
use crate::json::Json;
use crate::plan::{Op, Options, Plan, Resource};
use crate::reconcilers::ResourceState;
use crate::workloads::{NotReadyReason, Warning};
use crate::world::{Failure, Query, ReadGap, Source, World};
use k8s_openapi::api::core::v1::Event;
use std::collections::HashMap;

/// What went wrong for a resource in the last run, and would go unnoticed in a preview.
enum PastFailure {
    /// A write was refused, and is still needed. The cause may have been put right since.
    Write(String),
    /// The resource was stopped by something on the tailnet, which this run cannot read.
    OnTheTailnet(NotReadyReason),
}

/// For `status` and `describe`. A preview assumes that every write succeeds, so this marks a resource as failed if it
/// still needs a write that the last run could not make.
pub async fn add_failures(remote: &impl Remote, world: &World, plan: &mut Plan) {
    let mut failed = Vec::new();
    for (resource, failure) in failures(remote, world, plan).await {
        resource.state = match failure {
            PastFailure::Write(message) => ResourceState::failed(message),
            PastFailure::OnTheTailnet(not_ready) => not_ready.into(),
        };
        failed.push(resource.key.clone());
    }
    if failed.is_empty() {
        return;
    }

    // Other resources have no changes pending that would only follow from these, such as a member's entry in its group.
    let mut copy = world.clone();
    for key in &failed {
        let failure =
            Failure { message: plan.resources[key].state.detail(), first: String::new(), targets: Vec::new() };
        copy.failures.edit().insert(key.clone(), failure);
    }
    let mut without_them = preview(&mut copy, &Options::default(), Some(remote)).await;
    without_them.add_what_the_cluster_shows(world);
    failed.iter().for_each(|key| drop(without_them.resources.remove(key)));
    plan.resources.append(&mut without_them.resources);
}

/// For `plan`, which shows what the next run will try. A write that failed before is therefore only a warning.
pub async fn warn_of_failures(remote: &impl Remote, world: &World, plan: &mut Plan) {
    for (resource, failure) in failures(remote, world, plan).await {
        match failure {
            PastFailure::Write(message) => {
                resource.warnings.push(Warning::new(
                    "LastRunFailed",
                    "status",
                    format!("the last run failed: {message}"),
                ));
            }
            PastFailure::OnTheTailnet(not_ready) => resource.state = not_ready.into(),
        }
    }
}

async fn failures<'p>(remote: &impl Remote, world: &World, plan: &'p mut Plan) -> Vec<(&'p mut Resource, PastFailure)> {
    if !plan.has_changes() {
        return Vec::new();
    }
    let events = past::list(remote, Source { selector: LABEL.into(), ..Source::all(Kind::Event) }).await;
    if let Err(error) = &events {
        plan.gaps.insert(ReadGap::unchecked(format!(
            "failures that only an Event records, as events cannot be listed: {error}"
        )));
    }
    let marked = events
        .iter()
        .flatten()
        .filter_map(|(object, event)| Some(((&*object.key.namespace, object.annotation(WRITE)?), event)));
    let by_write = HashMap::<_, _>::from_iter(marked);

    let mut failures = Vec::new();
    for resource in plan.resources.values_mut().filter(|it| !it.changes.is_empty() && !it.state.is_error()) {
        let Some(object) = world.get(&resource.key) else { continue };
        let namespace = crate::text::or_default(&object.key.namespace, "default");
        let event_for = |target: &str| by_write.get(&(namespace, write_mark(object, target).as_str())).copied();
        let of_a_write = resource.changes.iter().find_map(|change| event_for(&change.target().to_string()));
        let failure = if events.is_err() {
            failure_in_status(object).map(PastFailure::Write)
        } else if let Some(event) = of_a_write {
            event.message.clone().map(PastFailure::Write)
        } else if publishes_unseen(world, resource) {
            event_for(PUBLISHING).map(|event| PastFailure::OnTheTailnet(reason_in(event, object.key.kind)))
        } else {
            None
        };
        failures.extend(failure.map(|failure| (resource, failure)));
    }
    failures
}

/// Whether the resource would write a Tailscale Service on a tailnet whose Services could not be listed.
fn publishes_unseen(world: &World, resource: &Resource) -> bool {
    resource.changes.iter().any(|change| match &change.op {
        Op::Service { id, .. } => !world.facts().knows(&Query::Services { tailnet: id.tailnet.clone() }),
        _ => false,
    })
}

fn reason_in(event: &Event, kind: Kind) -> NotReadyReason {
    let message = format!("the last run found: {}", event.message.as_deref().unwrap_or_default());
    if event.reason == Some(invalid_reason(kind)) {
        NotReadyReason::invalid("status", message)
    } else {
        NotReadyReason::Failed(message)
    }
}

/// An Ingress has no conditions.
fn failure_in_status(resource: &Object) -> Option<String> {
    let body = resource.body();
    let mut ours = body.items("status.conditions").iter().filter(|it| it["status"] == "False");
    ours.find(|condition| condition.text("reason").ends_with("Failed"))
        .map(|condition| condition.text("message").to_owned())
}
