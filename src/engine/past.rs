//! Reads Events: why a Pod was never made, and what an earlier run could not do.

use super::Remote;
use super::events::{LABEL, WRITE, write_mark};
use crate::api::{Kind, Object};
use crate::api_error::ApiError;
use crate::json::Json;
use crate::plan::Plan;
use crate::reconcilers::ResourceState;
use crate::time::from_kubernetes;
use crate::world::{ReadGap, Refusal, Source, World};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use std::collections::{BTreeMap, HashMap};

/// The oldest first.
async fn list(remote: &impl Remote, source: Source) -> Result<Vec<(Object, Event)>, ApiError> {
    let objects = remote.list(&source).await?.map(|list| list.objects).unwrap_or_default();
    let mut events = Vec::from_iter(objects.into_iter().filter_map(|it| it.read().ok().map(|event| (it, event))));
    events.sort_by_key(|(object, event)| time_of(object, event));
    Ok(events)
}

/// Events of the newer API have no `lastTimestamp`.
pub fn time_of(object: &Object, event: &Event) -> Option<Timestamp> {
    event.last_timestamp.as_ref().map(from_kubernetes).or(object.meta.created)
}

pub async fn events_in(remote: &impl Remote, namespace: &str) -> Result<Vec<(Object, Event)>, ApiError> {
    list(remote, Source::within(Kind::Event, namespace)).await
}

/// The latest refusal for each workload, by its UID. It no longer counts once a Pod has been created.
pub(super) async fn refusals(remote: &impl Remote, namespace: &str) -> Result<BTreeMap<String, Refusal>, ApiError> {
    let source = Source { fields: "involvedObject.kind=StatefulSet".into(), ..Source::within(Kind::Event, namespace) };
    let mut refusals = BTreeMap::new();
    for (_, event) in list(remote, source).await? {
        let (uid, since) =
            (event.involved_object.uid.unwrap_or_default(), event.first_timestamp.as_ref().map(from_kubernetes));
        match event.reason.as_deref() {
            Some("FailedCreate") => {
                _ = refusals.insert(uid, Refusal { message: event.message.unwrap_or_default(), since })
            }
            Some("SuccessfulCreate") => _ = refusals.remove(&uid),
            _ => {}
        }
    }
    Ok(refusals)
}

/// A preview assumes that every write succeeds. This marks a resource as failed if it still needs a write that the last
/// run could not make.
pub async fn add_failures(remote: &impl Remote, world: &World, plan: &mut Plan) {
    if !plan.has_changes() {
        return;
    }
    let events = list(remote, Source { selector: LABEL.into(), ..Source::all(Kind::Event) }).await;
    let marked = events
        .iter()
        .flatten()
        .filter_map(|(object, event)| Some(((&*object.key.namespace, object.annotation(WRITE)?), event)));
    let by_write = HashMap::<_, _>::from_iter(marked);
    for resource in plan.resources.values_mut().filter(|it| !it.changes.is_empty() && !it.state.is_error()) {
        let Some(object) = world.get(&resource.key) else { continue };
        let namespace = crate::text::or_default(&object.key.namespace, "default");
        let marks = Vec::from_iter(resource.changes.iter().map(|it| write_mark(object, &it.target().to_string())));
        let recorded = match &events {
            Ok(_) => marks.iter().find_map(|mark| by_write.get(&(namespace, mark.as_str()))?.message.clone()),
            Err(_) => failure_in_status(object),
        };
        if let Some(message) = recorded {
            resource.state = ResourceState::failed(message);
        }
    }
    if let Err(error) = &events {
        plan.gaps.insert(ReadGap::unchecked(format!(
            "failures that only an Event records, as events cannot be listed: {error}"
        )));
    }
}

/// An Ingress has no conditions.
fn failure_in_status(resource: &Object) -> Option<String> {
    let body = resource.body();
    let mut ours = body.items("status.conditions").iter().filter(|it| it["status"] == "False");
    ours.find(|condition| condition.text("reason").ends_with("Failed"))
        .map(|condition| condition.text("message").to_owned())
}
