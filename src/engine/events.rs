//! Warning Events. Each has a name made from what it says, so it is written once and not on every run.

use super::Remote;
use crate::api::{Kind, Meta, Object};
use crate::json::to_value;
use crate::plan::{Plan, Resource};
use crate::reconcilers::{ResourceState, asks_for_a_tailscale_service};
use crate::text::{cut, digest, or_default, printable};
use crate::time;
use crate::workloads::NotReadyReason;
use crate::world::{Source, World};
use futures::StreamExt;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::json;
use std::collections::{BTreeSet, HashMap};

pub(super) const LABEL: &str = "tsk8s/event";
pub(super) const WRITE: &str = "tsk8s/failed-write";
/// The target in a [`write_mark`] for a resource that was stopped before it could ask for its Tailscale Service.
pub(super) const PUBLISHING: &str = "publishing";
/// Together with one Event for its state and one for the remaining warnings, a resource has at most ten.
const MOST_WARNINGS: usize = 8;
const MOST_IN_A_NAMESPACE: usize = 200;

/// The names of the Events that exist. They are listed when first needed.
#[derive(Default)]
pub struct Reporter(Option<BTreeSet<String>>);

impl Reporter {
    pub async fn report(&mut self, remote: &impl Remote, world: &World, plan: &Plan) {
        self.write(remote, wanted(world, plan)).await;
    }

    pub(super) async fn write(&mut self, remote: &impl Remote, mut events: Vec<Event>) {
        if self.0.is_none() && !events.is_empty() {
            let listed = remote.list(&Source { selector: LABEL.into(), ..Source::all(Kind::Event) }).await;
            self.0 = Some(
                listed
                    .into_iter()
                    .flatten()
                    .flat_map(|list| list.objects)
                    .map(|event| event.name().to_owned())
                    .collect(),
            );
        }
        events.retain(|event| self.0.get_or_insert_default().insert(event.metadata.name.clone().unwrap_or_default()));
        let write = async |event: Event| match remote.create(Kind::Event, &to_value(&event)).await {
            Err(error) if !error.is(409) => tracing::warn!("cannot write an Event: {}", printable(&error.to_string())),
            _ => {}
        };
        futures::stream::iter(events).for_each_concurrent(8, write).await;
    }
}

pub(super) fn wanted(world: &World, plan: &Plan) -> Vec<Event> {
    let (mut states, mut warnings) = (Vec::new(), Vec::new());
    for resource in plan.resources.values() {
        if plan.is_paused || resource.state == ResourceState::Paused || !resource.key.kind.is_parent() {
            continue;
        }
        let Some(object) = world.get(&resource.key) else { continue };
        states.extend(of_state(world, object, resource));
        for warning in resource.warnings.iter().take(MOST_WARNINGS) {
            warnings.push(Notice::new(object, warning.reason, warning.field_error.to_string()));
        }
        if resource.warnings.len() > MOST_WARNINGS {
            let message = format!("only its first {MOST_WARNINGS} warnings get an Event; `tsk8s plan` lists them all");
            warnings.push(Notice::new(object, "MoreWarnings", message));
        }
    }
    let mut by_namespace: HashMap<&str, usize> = HashMap::new();
    let mut events = Vec::new();
    for notice in states.into_iter().chain(warnings) {
        let count = by_namespace.entry(&notice.object.key.namespace).or_default();
        *count += 1;
        if *count <= MOST_IN_A_NAMESPACE {
            events.push(event(notice, world.now));
        }
    }
    events
}

struct Notice<'a> {
    object: &'a Object,
    reason: String,
    message: String,
    /// What distinguishes this Event from others with the same reason, if not the whole message.
    subject: Option<String>,
    /// See [`write_mark`].
    write: Option<String>,
}

impl<'a> Notice<'a> {
    fn new(object: &'a Object, reason: impl Into<String>, message: String) -> Notice<'a> {
        Notice { object, reason: reason.into(), message, subject: None, write: None }
    }
}

fn of_state<'a>(world: &World, object: &'a Object, resource: &Resource) -> Option<Notice<'a>> {
    let (kind, detail) = (resource.key.kind, resource.state.detail());
    if let Some(first) = resource.state.health_issues().first() {
        let is_told = resource.warnings.iter().any(|warning| warning.reason == first.reason);
        // A Pod's message and times change with every crash.
        return (!is_told)
            .then(|| Notice { subject: Some(first.subject.clone()), ..Notice::new(object, first.reason, detail) });
    }
    // Why a Tailscale Service cannot be made often shows only on the tailnet, which not every reader can see.
    let of_publishing = || asks_for_a_tailscale_service(world, object).then(|| write_mark(object, PUBLISHING));
    Some(match resource.state.not_ready_reason()? {
        NotReadyReason::Invalid(_) => {
            Notice { write: of_publishing(), ..Notice::new(object, invalid_reason(kind), detail) }
        }
        NotReadyReason::Missing(_) | NotReadyReason::NoTailnet(_) => Notice::new(object, "DependencyMissing", detail),
        NotReadyReason::Failed(_) => Notice {
            write: world
                .failure(&resource.key)
                .map(|failure| write_mark(object, &failure.first))
                .or_else(of_publishing),
            ..Notice::new(object, format!("{kind}CreationFailed"), detail)
        },
        NotReadyReason::Waiting(_) => return None,
    })
}

pub(super) fn invalid_reason(kind: Kind) -> String {
    format!("{kind}Invalid")
}

/// Identifies a write for the current version of a resource, so that a later run can tell whether the failure in an
/// Event still applies.
pub(super) fn write_mark(resource: &Object, target: &str) -> String {
    let Meta { uid, labels, annotations, deleted, .. } = &resource.meta;
    digest(json!([target, uid, labels, annotations, deleted, resource.body()["spec"]]).to_string(), 16)
}

fn event(Notice { object, reason, message, subject, write }: Notice, now: Timestamp) -> Event {
    let (identity, mark) = (subject.as_ref().unwrap_or(&message), write.as_deref().unwrap_or_default());
    let content = format!("{} {:?} {reason} {identity}{mark}", object.meta.uid, object.meta.generation);
    Event {
        metadata: ObjectMeta {
            name: Some(format!("tsk8s-{}", digest(content, 24))),
            namespace: Some(or_default(&object.key.namespace, "default").into()),
            labels: Some([(LABEL.into(), "true".into())].into()),
            annotations: write.map(|mark| [(WRITE.into(), mark)].into()),
            ..Default::default()
        },
        involved_object: ObjectReference {
            api_version: Some(object.key.kind.api_version().into()),
            kind: Some(object.key.kind.name().into()),
            namespace: Some(object.key.namespace.to_string()),
            name: Some(object.name().into()),
            uid: Some(object.meta.uid.clone()),
            ..Default::default()
        },
        type_: Some("Warning".into()),
        reason: Some(reason),
        message: Some(cut(&printable(&message), 1000).into()),
        source: Some(EventSource { component: Some("tsk8s".into()), host: None }),
        count: Some(1),
        first_timestamp: Some(time::for_kubernetes(now)),
        last_timestamp: Some(time::for_kubernetes(now)),
        ..Default::default()
    }
}
