//! Warning Events. Each has a name made from what it says, so it is written once and not on every run.

use super::Remote;
use crate::api::{Kind, Object};
use crate::json::to_value;
use crate::plan::{Plan, Resource};
use crate::proxy::Obstacle;
use crate::reconcilers::Verdict;
use crate::text::{cut, digest, or_default, printable};
use crate::time;
use crate::world::{Source, World};
use futures::StreamExt;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use std::collections::{BTreeSet, HashMap};

const LABEL: &str = "tsk8s/event";
/// With its verdict and a word on the rest, a resource has at most ten Events.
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
            Err(fault) if !fault.is(409) => tracing::warn!("cannot write an Event: {}", printable(&fault.to_string())),
            _ => {}
        };
        futures::stream::iter(events).for_each_concurrent(8, write).await;
    }
}

pub(super) fn wanted(world: &World, plan: &Plan) -> Vec<Event> {
    let (mut verdicts, mut warnings) = (Vec::new(), Vec::new());
    for resource in plan.resources.values() {
        if plan.is_paused || resource.verdict == Verdict::Paused || !resource.key.kind.is_parent() {
            continue;
        }
        let Some(object) = world.get(&resource.key) else { continue };
        verdicts.extend(reason_for(resource).map(|reason| (object, reason, resource.verdict.detail())));
        for warning in resource.warnings.iter().take(MOST_WARNINGS) {
            warnings.push((object, warning.reason.to_owned(), warning.problem.to_string()));
        }
        if resource.warnings.len() > MOST_WARNINGS {
            let message = format!("only its first {MOST_WARNINGS} warnings get an Event; `tsk8s plan` lists them all");
            warnings.push((object, "MoreWarnings".to_owned(), message));
        }
    }
    let mut by_namespace: HashMap<&str, usize> = HashMap::new();
    let mut events = Vec::new();
    for (object, reason, message) in verdicts.into_iter().chain(warnings) {
        let count = by_namespace.entry(&object.key.namespace).or_default();
        *count += 1;
        if *count <= MOST_IN_A_NAMESPACE {
            events.push(event(object, &reason, &message, world.now));
        }
    }
    events
}

fn reason_for(resource: &Resource) -> Option<String> {
    let kind = resource.key.kind;
    match resource.verdict.obstacle()? {
        Obstacle::Invalid(_) => Some(format!("{kind}Invalid")),
        Obstacle::Missing(_) | Obstacle::NoTailnet(_) => Some("DependencyMissing".to_owned()),
        Obstacle::Failed(_) => Some(format!("{kind}CreationFailed")),
        Obstacle::Waiting(_) => None,
    }
}

fn event(object: &Object, reason: &str, message: &str, now: Timestamp) -> Event {
    let content = format!("{} {:?} {reason} {message}", object.meta.uid, object.meta.generation);
    Event {
        metadata: ObjectMeta {
            name: Some(format!("tsk8s-{}", digest(content, 24))),
            namespace: Some(or_default(&object.key.namespace, "default").into()),
            labels: Some([(LABEL.into(), "true".into())].into()),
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
        reason: Some(reason.into()),
        message: Some(cut(&printable(message), 1000).into()),
        source: Some(EventSource { component: Some("tsk8s".into()), host: None }),
        count: Some(1),
        first_timestamp: Some(time::for_kubernetes(now)),
        last_timestamp: Some(time::for_kubernetes(now)),
        ..Default::default()
    }
}
