//! Reads Events, such as those that say why a Pod was never made.

use super::Remote;
use crate::api::{Kind, Object};
use crate::api_error::ApiError;
use crate::time::from_kubernetes;
use crate::world::{Refusal, Source};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use std::collections::BTreeMap;

/// The oldest first.
pub(super) async fn list(remote: &impl Remote, source: Source) -> Result<Vec<(Object, Event)>, ApiError> {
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
