//! Merges our part of a status into the live one. A difference only in time or wording causes no write.

use crate::api::{Object, Part};
use crate::json::{Json, unless_empty};
use crate::plan::{Change, Op};
use crate::reconcilers::{Condition, Status};
use crate::text::listed;
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use std::sync::Arc;

pub fn change(parent: &Arc<Object>, status: &Status, now: Timestamp) -> Option<Change> {
    let after = Arc::new(edited(parent, status, now)?);
    let said =
        listed(status.conditions.iter().map(|condition| format!("{} is {}", condition.name, condition.status())));
    let reason = if said.is_empty() { "to report how it stands".to_owned() } else { said };
    Some(Change::new(Op::Update { before: parent.clone(), after, part: Part::Status }, reason))
}

/// `None` if nothing would change.
pub fn edited(parent: &Object, wanted: &Status, now: Timestamp) -> Option<Object> {
    if wanted.changes_nothing() {
        return None;
    }
    let mut live = parent.status_value();
    let mut patch = match &wanted.fields {
        _ if wanted.clears_everything => live.pairs("").map(|(name, _)| (name.clone(), Value::Null)).collect(),
        Value::Object(fields) => differences(&live, fields),
        _ => Map::new(),
    };
    for (name, list) in &wanted.lists {
        if comparable(&live[name]) != comparable(list) {
            patch.insert(name.to_string(), list.clone());
        }
    }
    let conditions = with_conditions(live.items("conditions"), wanted, parent, now);
    if conditions != live.items("conditions") {
        patch.insert("conditions".into(), json!(unless_empty(conditions)));
    }
    if patch.is_empty() {
        return None;
    }
    json_patch::merge(&mut live, &Value::Object(patch));
    Some(parent.with_status(&live))
}

/// The part of a merge patch that would change `live`.
fn differences(live: &Value, wanted: &Map<String, Value>) -> Map<String, Value> {
    let mut patch = Map::new();
    for (name, field) in wanted {
        if let Value::Object(fields) = field {
            patch.extend(unless_empty(differences(&live[name], fields)).map(|inner| (name.clone(), inner.into())));
        } else if comparable(&live[name]) != comparable(field) {
            patch.insert(name.clone(), comparable(field));
        }
    }
    patch
}

/// Without empty lists and nulls, which are stored as absence, and without the `ipMode` that the API server adds to
/// a load balancer's addresses.
fn comparable(value: &Value) -> Value {
    match value {
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Array(items) => items.iter().map(comparable).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, field)| (name.clone(), comparable(field)));
            fields.filter(|(name, field)| name != "ipMode" && !field.is_null()).collect()
        }
        other => other.clone(),
    }
}

/// Conditions are handled as JSON, since those of other writers must be sent back unchanged.
fn with_conditions(live: &[Value], wanted: &Status, parent: &Object, now: Timestamp) -> Vec<Value> {
    let mut conditions = live.to_vec();
    conditions.retain(|held| !wanted.dropped_conditions.iter().any(|name| held["type"] == *name));
    for condition in &wanted.conditions {
        let fresh = condition.stored(parent, live, now);
        match conditions.iter_mut().find(|held| held["type"] == condition.name) {
            Some(held) if says_the_same(held, &fresh, condition) => {}
            Some(held) => *held = fresh,
            None => conditions.push(fresh),
        }
    }
    conditions
}

/// The official operator words a healthy condition differently, which is no reason to rewrite it.
fn says_the_same(held: &Value, fresh: &Value, condition: &Condition) -> bool {
    let is_reworded = condition.holds == Some(true) && opening_count(held.text("message")) == condition.count;
    let same_reason = held.text("reason").split(":Config:").next() == Some(&condition.reason);
    let same_generation =
        held["observedGeneration"].is_null() || held["observedGeneration"] == fresh["observedGeneration"];
    held["status"] == fresh["status"]
        && same_reason
        && same_generation
        && (held["message"] == fresh["message"] || is_reworded)
}

/// `(1, 2)` for `1/2 Pods` and for `1 out of 2 replicas`.
fn opening_count(message: &str) -> Option<(usize, usize)> {
    if !message.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let mut numbers = message.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    numbers.next().zip(numbers.next())
}
