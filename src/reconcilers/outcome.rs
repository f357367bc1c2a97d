//! What a reconciler returns.

use crate::api::{Object, Problem};
use crate::json::Json;
use crate::proxy::replicas::Replica;
use crate::proxy::{Stop, Wanted};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Verdict {
    #[default]
    Ready,
    /// Completes "waiting for".
    Waiting(String),
    /// Waiting for something that it names to exist.
    Missing(Problem),
    Invalid(Vec<Problem>),
    Failed(String),
    Paused,
    /// Its readiness rests on something that this run may not read.
    Unchecked,
    /// Nothing of ours is left.
    Removed,
}

impl Verdict {
    pub fn waiting_for(what: Option<String>) -> Verdict {
        what.map_or(Verdict::Ready, Verdict::Waiting)
    }

    pub fn word(&self) -> &'static str {
        match self {
            Verdict::Ready => "ready",
            Verdict::Waiting(_) | Verdict::Missing(_) => "waiting",
            Verdict::Invalid(_) => "invalid",
            Verdict::Failed(_) => "failed",
            Verdict::Paused => "paused",
            Verdict::Unchecked => "unchecked",
            Verdict::Removed => "removed",
        }
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self, Verdict::Waiting(_) | Verdict::Missing(_))
    }

    pub fn detail(&self) -> String {
        match self {
            Verdict::Waiting(what) => format!("waiting for {what}"),
            Verdict::Missing(problem) => problem.to_string(),
            Verdict::Invalid(problems) => Stop::Invalid(problems.clone()).message(),
            Verdict::Failed(why) => why.clone(),
            Verdict::Paused => "paused by the annotation tsk8s/paused".into(),
            Verdict::Ready | Verdict::Unchecked | Verdict::Removed => String::new(),
        }
    }
}

impl From<Stop> for Verdict {
    fn from(stop: Stop) -> Verdict {
        match stop {
            Stop::Invalid(problems) => Verdict::Invalid(problems),
            Stop::Missing(problem) | Stop::NoTailnet(problem) => Verdict::Missing(problem),
            Stop::Waiting(what) => Verdict::Waiting(what),
            Stop::Failed(why) => Verdict::Failed(why),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub name: &'static str,
    pub status: &'static str,
    pub reason: String,
    pub message: String,
}

/// Edits to our part of a status. Whatever is not named stays.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub conditions: Vec<Condition>,
    pub dropped_conditions: Vec<String>,
    /// Dotted paths below `status`; null removes.
    pub fields: Vec<(String, Value)>,
}

impl Status {
    pub fn of(name: &'static str, holds: bool, reason: &str, message: impl Into<String>) -> Status {
        Status::default().and(name, holds, reason, message)
    }

    pub fn and(
        mut self,
        name: &'static str,
        holds: impl Into<Option<bool>>,
        reason: &str,
        message: impl Into<String>,
    ) -> Status {
        let status = holds.into().map_or("Unknown", |holds| if holds { "True" } else { "False" });
        self.conditions.push(Condition { name, status, reason: reason.to_owned(), message: message.into() });
        self
    }

    pub fn field(mut self, path: &str, value: impl Into<Value>) -> Status {
        self.fields.push((path.to_owned(), value.into()));
        self
    }

    /// Drops each of `names` that is not being set.
    pub fn dropping(mut self, names: &[&str]) -> Status {
        let unset = names.iter().filter(|name| self.conditions.iter().all(|condition| condition.name != **name));
        self.dropped_conditions = unset.map(|name| name.to_string()).collect();
        self
    }

    /// For a kind whose whole status is ours.
    pub fn cleared(parent: &Object) -> Status {
        Status {
            fields: parent.body().pairs("status").map(|(name, _)| (name.clone(), Value::Null)).collect(),
            ..Status::default()
        }
    }
}

/// A name on the tailnet, for `tsk8s status`.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub name: String,
    pub addresses: Vec<String>,
}

impl Endpoint {
    pub fn of_replicas(replicas: &[Replica]) -> Vec<Endpoint> {
        let endpoint = |replica: &Replica| Endpoint {
            name: replica.state.fqdn().unwrap_or(&replica.hostname).to_owned(),
            addresses: replica.state.addresses.clone(),
        };
        replicas.iter().map(endpoint).collect()
    }
}

#[derive(Default)]
pub struct Outcome {
    pub wanted: Wanted,
    pub finalizers: Vec<&'static str>,
    pub status: Status,
    pub verdict: Verdict,
    pub endpoints: Vec<Endpoint>,
}

impl Outcome {
    /// Waits for the replicas to join, and has the usual finalizer.
    pub fn new(wanted: Wanted, status: Status) -> Outcome {
        Outcome {
            verdict: Verdict::waiting_for(crate::proxy::replicas::awaited(&wanted.replicas)),
            endpoints: Endpoint::of_replicas(&wanted.replicas),
            finalizers: vec![crate::api::names::finalizer::MAIN],
            wanted,
            status,
        }
    }

    /// Waits for `what`, unless it already waits for something earlier.
    pub fn awaiting(mut self, what: Option<String>) -> Outcome {
        if self.verdict == Verdict::Ready {
            self.verdict = Verdict::waiting_for(what);
        }
        self
    }
}
