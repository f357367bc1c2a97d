//! The status of listeners, which Gateways and ListenerSets have alike.

use super::conditions::{ACCEPTED, PROGRAMMED, RESOLVED_REFS, and_unless, held_list, nested};
use crate::api::{FieldError, Key, Object};
use crate::reconcilers::routing::certificates::{Certificates, Resolution};
use crate::reconcilers::routing::compile::Compiled;
use crate::reconcilers::routing::listeners::{CONFLICTS, PlannedListener};
use crate::reconcilers::{Context, HealthIssue, ResourceState, Status};
use crate::workloads::NotReadyReason;
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

/// The listeners of one Gateway, and what their certificates allow.
pub struct Listeners {
    pub compiled: Rc<Compiled>,
    pub certificates: Rc<Certificates>,
}

impl Listeners {
    pub fn of(cx: &Context, gateway: &Key) -> Listeners {
        Listeners { compiled: cx.compiled(gateway), certificates: cx.certificates(gateway) }
    }

    pub fn owned_by<'s>(&'s self, owner: &'s Key) -> impl Iterator<Item = &'s PlannedListener> {
        self.compiled.listeners.iter().filter(move |listener| listener.owner == *owner)
    }

    fn resolutions(&self, listener: &PlannedListener) -> [Option<&Resolution>; 2] {
        [&self.certificates.of_listeners, &self.certificates.of_clients].map(|all| all.get(&listener.config.id))
    }

    fn unresolved(&self, listener: &PlannedListener) -> Option<&FieldError> {
        self.resolutions(listener).into_iter().flatten().find_map(|resolution| resolution.error.as_ref())
    }

    /// Why the listener is not accepted.
    pub fn refusal(&self, listener: &PlannedListener) -> Option<FieldError> {
        let [_, of_clients] = self.resolutions(listener);
        let no_authority = of_clients.filter(|it| it.is_empty).and_then(|it| it.error.clone());
        listener.refusal.clone().or(no_authority.map(|error| error.with_reason("NoValidCACertificate")))
    }

    /// Why the listener would not serve even on a Pod that runs.
    pub fn obstacle(&self, listener: &PlannedListener) -> Option<FieldError> {
        let lacking = self.resolutions(listener).into_iter().flatten().find(|resolution| resolution.is_empty);
        listener.refusal.clone().or(lacking.and_then(|it| it.error.clone()).map(|error| error.with_reason("Invalid")))
    }

    /// How many ListenerSets have a listener that can serve.
    pub fn attached_sets(&self, gateway: &Key) -> usize {
        let of_sets = self.compiled.listeners.iter().filter(|it| it.owner != *gateway && self.obstacle(it).is_none());
        BTreeSet::from_iter(of_sets.map(|listener| &listener.owner)).len()
    }

    /// `awaited` is what the Gateway waits for before it serves anything.
    pub fn statuses(&self, cx: &Context, owner: &Object, awaited: Option<&str>) -> Vec<Value> {
        let held = held_list(owner, "listeners");
        let status_of = |listener: &PlannedListener| {
            let mut status = and_unless(Status::default(), ACCEPTED, self.refusal(listener).as_ref());
            status = match (self.obstacle(listener), awaited) {
                (None, Some(what)) => status.and(PROGRAMMED, false, "Pending", what),
                (obstacle, _) => and_unless(status, PROGRAMMED, obstacle.as_ref()),
            };
            status = and_unless(status, RESOLVED_REFS, self.unresolved(listener).or(listener.odd_kind.as_ref()));
            let conflict =
                listener.refusal.as_ref().and_then(|it| Some((it.reason.filter(|it| CONFLICTS.contains(it))?, it)));
            if let Some((reason, error)) = conflict {
                status = status.and("Conflicted", true, reason, error.to_string());
            }
            let kinds = listener.kinds.iter().map(|kind| json!({"group": kind.group(), "kind": kind.name()}));
            json!({
                "name": listener.name,
                "supportedKinds": kinds.collect::<Value>(),
                "attachedRoutes": listener.attached_routes,
                "conditions": nested(owner, held.iter().find(|it| it["name"] == *listener.name), &status, cx.world.now),
            })
        };
        self.owned_by(&owner.key).map(status_of).collect()
    }

    /// Invalid for a listener that needs an edit, and degraded for one that lacks a certificate.
    pub fn state(&self, owner: &Key) -> ResourceState {
        let errors = self.owned_by(owner).filter_map(|it| it.refusal.clone().or(it.odd_kind.clone()));
        if let Err(invalid) = NotReadyReason::unless_empty(errors) {
            return invalid.into();
        }
        let issue = |listener: &PlannedListener| {
            Some(health_issue(
                format!("the listener {}", listener.name),
                "lacks a certificate",
                self.unresolved(listener)?,
            ))
        };
        let issues = Vec::from_iter(self.owned_by(owner).filter_map(issue));
        if !issues.is_empty() {
            ResourceState::Degraded(issues)
        } else if self.certificates.is_unchecked {
            ResourceState::Unchecked
        } else {
            ResourceState::Ready
        }
    }
}

pub fn health_issue(subject: impl ToString, cause: &str, error: &FieldError) -> HealthIssue {
    HealthIssue::new(error.reason.unwrap_or("Invalid"), subject, cause, error.message.clone())
}

/// The names of the listeners that a Gateway's or ListenerSet's status shows to be serving.
pub fn programmed_listeners(cx: &Context, owner: &Key) -> Rc<HashSet<String>> {
    cx.view.shared(&cx.cache.routing.programmed_listeners, owner.clone(), || {
        let held = cx.world.get(owner).map(|owner| held_list(owner, "listeners")).unwrap_or_default();
        let holds = |condition: &Value| condition["type"] == PROGRAMMED && condition["status"] == "True";
        let programmed = held.iter().filter(|it| it["conditions"].as_array().is_some_and(|all| all.iter().any(holds)));
        Rc::new(programmed.filter_map(|listener| Some(listener["name"].as_str()?.to_owned())).collect())
    })
}
