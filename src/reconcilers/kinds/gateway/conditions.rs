//! The Gateway API's conditions, and the lists in a status that several controllers share.

use crate::api::names::GATEWAY_CONTROLLER;
use crate::api::{FieldError, Key, Object};
use crate::reconcilers::{Outcome, ResourceState, Status};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const ACCEPTED: &str = "Accepted";
pub const PROGRAMMED: &str = "Programmed";
pub const RESOLVED_REFS: &str = "ResolvedRefs";
/// The reason for a Gateway or ListenerSet that has a listener which cannot be served.
pub const NOT_VALID: &str = "ListenersNotValid";

/// Adds a condition that is false if there is an error, with that error's reason. Otherwise its name is its reason.
pub fn and_unless(status: Status, name: &'static str, error: Option<&FieldError>) -> Status {
    match error {
        Some(error) => status.and(name, false, error.reason.unwrap_or("Invalid"), error.to_string()),
        None => status.and(name, true, name, ""),
    }
}

/// What the API server gives an object that no controller has seen.
pub fn pending(names: &[&'static str]) -> Status {
    names.iter().fold(Status::default(), |status, name| status.and(name, None, "Pending", "Waiting for controller"))
}

/// For a kind that has neither children nor a finalizer.
pub fn status_only(status: Status, state: ResourceState) -> Outcome {
    Outcome { status, state, ..Outcome::default() }
}

/// A list in the object's status, such as `listeners`.
pub fn held_list(object: &Object, name: &str) -> Vec<Value> {
    let mut fields: BTreeMap<String, Value> = object.status().unwrap_or_default();
    Vec::deserialize(fields.remove(name).unwrap_or_default()).unwrap_or_default()
}

/// The conditions for an item of such a list. `held` is that item as it is now.
pub fn nested(object: &Object, held: Option<&Value>, status: &Status, now: Timestamp) -> Value {
    let held = held.and_then(|item| item["conditions"].as_array()).map_or(&[][..], Vec::as_slice);
    status.conditions.iter().map(|condition| condition.stored(object, held, now)).collect()
}

pub fn reference_to(key: &Key) -> Value {
    json!({"group": key.kind.group(), "kind": key.kind.name(), "namespace": &*key.namespace, "name": &*key.name})
}

/// A list in which each controller has an item for each of its Gateways.
pub struct SharedList {
    pub name: &'static str,
    /// The field of an item that names the Gateway.
    pub reference: &'static str,
    /// How many items the schema allows.
    pub most: usize,
}

impl SharedList {
    /// Makes these our items. Those of other controllers stay exactly as they are, and where they are.
    pub fn with_ours(&self, object: &Object, mut ours: Vec<(Value, Status)>, now: Timestamp) -> Status {
        let item = |(reference, status): (Value, Status), held: Option<&Value>| {
            let conditions = nested(object, held, &status, now);
            json!({self.reference: reference, "controllerName": GATEWAY_CONTROLLER, "conditions": conditions})
        };
        let mut items = Vec::new();
        for held in held_list(object, self.name) {
            if held["controllerName"] != GATEWAY_CONTROLLER {
                items.push(held);
            } else if let Some(place) = ours.iter().position(|(reference, _)| *reference == held[self.reference]) {
                items.push(item(ours.remove(place), Some(&held)));
            }
        }
        let room = self.most.saturating_sub(items.len());
        items.extend(ours.into_iter().take(room).map(|new| item(new, None)));
        Status::default().with_list(self.name, items)
    }

    pub fn without_ours(&self, object: &Object, now: Timestamp) -> Status {
        // Most routes in a cluster may be other controllers', and need not be parsed.
        if object.body_text().contains(GATEWAY_CONTROLLER) {
            self.with_ours(object, Vec::new(), now)
        } else {
            Status::default()
        }
    }
}
