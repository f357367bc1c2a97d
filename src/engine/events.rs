//! Warning Events. Each has a name made from what it says, so it is written once and not on every run.

use super::Remote;
use crate::api::Kind;
use crate::json::Json;
use crate::plan::Plan;
use crate::reconcilers::Verdict;
use crate::text::{cut, digest, printable};
use crate::world::{Source, World};
use futures::StreamExt;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const LABEL: &str = "tsk8s/event";

/// The names of the Events that exist. They are listed when first needed.
#[derive(Default)]
pub struct Reporter(Option<BTreeSet<String>>);

impl Reporter {
    pub async fn report(&mut self, remote: &impl Remote, world: &World, plan: &Plan) {
        let mut events = wanted(world, plan);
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
        events.retain(|event| self.0.get_or_insert_default().insert(event.text("metadata.name").to_owned()));
        let write = async |event: Value| match remote.create(Kind::Event, &event).await {
            Err(fault) if !fault.is(409) => tracing::warn!("cannot write an Event: {}", printable(&fault.to_string())),
            _ => {}
        };
        futures::stream::iter(events).for_each_concurrent(8, write).await;
    }
}

fn wanted(world: &World, plan: &Plan) -> Vec<Value> {
    let mut events = Vec::new();
    for resource in plan.resources.values().filter(|resource| resource.verdict != Verdict::Paused && !plan.is_paused) {
        let Some(object) = world.get(&resource.key).filter(|_| resource.key.kind.is_parent()) else { continue };
        let kind = resource.key.kind;
        let trouble = match resource.verdict {
            Verdict::Invalid(_) => Some(format!("{kind}Invalid")),
            Verdict::Missing(_) => Some("DependencyMissing".to_owned()),
            Verdict::Failed(_) => Some(format!("{kind}CreationFailed")),
            _ => None,
        };
        let warnings = resource.warnings.iter().map(|warning| (warning.reason.to_owned(), warning.problem.to_string()));
        for (reason, message) in trouble.map(|reason| (reason, resource.verdict.detail())).into_iter().chain(warnings) {
            let name = format!(
                "tsk8s-{}",
                digest(format!("{} {:?} {reason} {message}", object.meta.uid, object.meta.generation), 24)
            );
            let (namespace, now) = (&*object.key.namespace, format!("{:.0}", world.now));
            events.push(json!({
                "apiVersion": "v1", "kind": "Event",
                "metadata": {"name": name, "namespace": if namespace.is_empty() { "default" } else { namespace }, "labels": {LABEL: "true"}},
                "involvedObject": {"apiVersion": kind.api_version(), "kind": kind.name(), "namespace": namespace, "name": object.name(), "uid": object.meta.uid},
                "type": "Warning", "reason": reason, "message": cut(&printable(&message), 1000),
                "source": {"component": "tsk8s"}, "count": 1, "firstTimestamp": now, "lastTimestamp": now,
            }));
        }
    }
    events
}
