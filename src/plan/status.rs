//! Lays our part of a status over the live one. What differs only in time or wording is not written.

use super::{Change, Op, Part};
use crate::api::Object;
use crate::json::{Json, apply_patch, drop_nulls, unless_empty};
use crate::reconcilers::Status;
use crate::text::{cut, listed, without_keys};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::sync::Arc;

pub fn change(parent: &Arc<Object>, status: &Status, now: Timestamp) -> Option<Change> {
    let after = Arc::new(edited(parent, status, now)?);
    let said = listed(status.conditions.iter().map(|condition| format!("{} is {}", condition.name, condition.status)));
    let reason = if said.is_empty() { "to report how it stands".to_owned() } else { said };
    Some(Change::new(Op::Update { before: parent.clone(), after, part: Part::Status }, reason))
}

/// `None` if nothing would change.
pub fn edited(parent: &Object, wanted: &Status, now: Timestamp) -> Option<Object> {
    if wanted.conditions.is_empty() && wanted.dropped_conditions.is_empty() && wanted.fields.is_empty() {
        return None;
    }
    let mut body = parent.body();
    let live = &body["status"];
    let mut patch = Value::Null;
    for (path, value) in &wanted.fields {
        let mut value = value.clone();
        drop_nulls(&mut value);
        if !same_field(live.at(path), &value) {
            patch.put(path, value);
        }
    }
    let mut conditions = live.items("conditions").to_vec();
    conditions.retain(|held| !wanted.dropped_conditions.iter().any(|name| held["type"] == *name));
    for condition in &wanted.conditions {
        let mut fresh = json!({
            "type": condition.name, "status": condition.status, "reason": condition.reason,
            "message": cut(&without_keys(&condition.message), 4000), "lastTransitionTime": format!("{now:.0}"),
        });
        if parent.key.kind.is_custom() {
            fresh["observedGeneration"] = parent.meta.generation.unwrap_or(1).into();
        }
        match conditions.iter_mut().find(|held| held["type"] == condition.name) {
            Some(held) if says_the_same(held, &fresh) => {}
            Some(held) => {
                if held["status"] == fresh["status"] && held["lastTransitionTime"].is_string() {
                    fresh["lastTransitionTime"] = held["lastTransitionTime"].take();
                }
                *held = fresh;
            }
            None => conditions.push(fresh),
        }
    }
    if conditions != live.items("conditions") {
        patch["conditions"] = unless_empty(conditions);
    }
    if patch.is_null() {
        return None;
    }
    apply_patch(body.place("status"), &patch);
    let mut after = parent.clone();
    after.set_body(&body);
    Some(after)
}

/// The API server adds `ipMode` to a load balancer's addresses.
fn same_field(live: &Value, wanted: &Value) -> bool {
    let Value::Array(items) = live else { return live == wanted };
    let mut items = items.clone();
    items.iter_mut().filter_map(Value::as_object_mut).for_each(|item| drop(item.remove("ipMode")));
    unless_empty(items) == *wanted
}

/// The official operator words a healthy condition differently, which is no reason to rewrite it.
fn says_the_same(held: &Value, fresh: &Value) -> bool {
    let counts = |condition: &Value| -> Vec<String> {
        let message = condition.text("message");
        let numbers = message.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).take(2);
        if message.starts_with(|c: char| c.is_ascii_digit()) {
            numbers.map(str::to_owned).collect()
        } else {
            Vec::new()
        }
    };
    let same_message =
        held["message"] == fresh["message"] || (fresh["status"] == "True" && counts(held) == counts(fresh));
    let same_reason = held.text("reason").split(":Config:").next() == Some(fresh.text("reason"));
    let same_generation =
        held["observedGeneration"].is_null() || held["observedGeneration"] == fresh["observedGeneration"];
    held["status"] == fresh["status"] && same_reason && same_message && same_generation
}
