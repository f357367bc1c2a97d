//! Edits to our part of a status. Whatever is not named stays.

use crate::api::Object;
use crate::text::{cut, without_secrets};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Condition {
    pub name: &'static str,
    /// `None` is `Unknown`.
    pub holds: Option<bool>,
    pub reason: String,
    pub message: String,
    /// The two numbers with which the message opens, as in `1/2 Pods are running`.
    pub count: Option<(usize, usize)>,
}

impl Condition {
    pub fn status(&self) -> &'static str {
        match self.holds {
            Some(true) => "True",
            Some(false) => "False",
            None => "Unknown",
        }
    }

    /// As it stands in the status of `parent`. It keeps its time from `held`, unless its status has changed.
    pub fn stored(&self, parent: &Object, held: &[Value], now: Timestamp) -> Value {
        let earlier = held.iter().find(|held| held["type"] == self.name && held["status"] == self.status());
        let time = earlier.and_then(|earlier| earlier["lastTransitionTime"].as_str()).map(str::to_owned);
        let mut stored = json!({
            "type": self.name, "status": self.status(), "reason": self.reason,
            "message": cut(&without_secrets(&self.message), 4000),
            "lastTransitionTime": time.unwrap_or_else(|| format!("{now:.0}")),
        });
        if parent.key.kind.is_custom() || parent.key.kind.is_served_gateway_api() {
            stored["observedGeneration"] = parent.meta.generation.unwrap_or(1).into();
        }
        stored
    }
}

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub conditions: Vec<Condition>,
    pub dropped_conditions: Vec<&'static str>,
    /// The other fields, as a merge patch. An empty list also removes its field.
    pub fields: Value,
    /// Lists that are written exactly as they are here, for schemas that require an empty one.
    pub lists: Vec<(&'static str, Value)>,
    pub clears_everything: bool,
}

impl Status {
    pub fn of(name: &'static str, holds: impl Into<Option<bool>>, reason: &str, message: impl Into<String>) -> Status {
        Status::default().and(name, holds, reason, message)
    }

    pub fn and(
        mut self,
        name: &'static str,
        holds: impl Into<Option<bool>>,
        reason: &str,
        message: impl Into<String>,
    ) -> Status {
        let (holds, reason, message) = (holds.into(), reason.to_owned(), message.into());
        self.conditions.push(Condition { name, holds, reason, message, count: None });
        self
    }

    /// Adds a condition that is true if any of the replicas does `what`.
    pub fn and_count(mut self, name: &'static str, (some, all): (usize, usize), reason: &str, what: &str) -> Status {
        let (reason, message) = (reason.to_owned(), format!("{some}/{all} {what}"));
        self.conditions.push(Condition { name, holds: Some(some > 0), reason, message, count: Some((some, all)) });
        self
    }

    /// Sets each field of a kind's status struct.
    pub fn with_fields(self, fields: &impl Serialize) -> Status {
        Status { fields: serde_json::to_value(fields).unwrap_or_default(), ..self }
    }

    pub fn with_list(mut self, name: &'static str, items: Vec<Value>) -> Status {
        self.lists.push((name, items.into()));
        self
    }

    /// Drops each of `names` that is not being set.
    pub fn dropping(mut self, names: &[&'static str]) -> Status {
        let is_unset = |name: &&str| self.conditions.iter().all(|condition| condition.name != *name);
        self.dropped_conditions = names.iter().copied().filter(is_unset).collect();
        self
    }

    /// For a kind whose whole status is ours.
    pub fn cleared() -> Status {
        Status { clears_everything: true, ..Status::default() }
    }

    pub fn changes_nothing(&self) -> bool {
        self.conditions.is_empty()
            && self.dropped_conditions.is_empty()
            && self.fields.is_null()
            && self.lists.is_empty()
            && !self.clears_everything
    }
}
