//! What a reconciler says should exist, or why it cannot say.

use super::{keys::NewKey, publish::Publication, replicas::Replica};
use crate::api::{Key, Kind, Problem};
use crate::json::{Json, drop_nulls};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Why a resource is left exactly as it is.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Invalid(Vec<Problem>),
    /// Names something that does not exist. In the cluster that is a wait; in a file under review, a mistake.
    Missing(Problem),
    /// Completes "waiting for".
    Waiting(String),
    /// Its Tailnet is missing or unusable.
    NoTailnet(Problem),
    Failed(String),
}

impl Stop {
    pub fn invalid(field: impl Into<String>, message: impl Into<String>) -> Stop {
        Problem::new(field, message).into()
    }

    pub fn unless_empty(problems: impl IntoIterator<Item = Problem>) -> Result<(), Stop> {
        let problems: Vec<_> = problems.into_iter().collect();
        if problems.is_empty() { Ok(()) } else { Err(Stop::Invalid(problems)) }
    }

    pub fn message(&self) -> String {
        match self {
            Stop::Invalid(problems) => problems.iter().map(Problem::to_string).collect::<Vec<_>>().join("; "),
            Stop::Missing(problem) | Stop::NoTailnet(problem) => problem.to_string(),
            Stop::Waiting(what) => format!("waiting for {what}"),
            Stop::Failed(why) => why.clone(),
        }
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Stop {
        Stop::Invalid(vec![problem])
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    /// The reason of the Event.
    pub reason: &'static str,
    pub problem: Problem,
}

impl Warning {
    pub fn new(reason: &'static str, field: impl Into<String>, message: impl Into<String>) -> Warning {
        Warning { reason, problem: Problem::new(field, message) }
    }
}

/// One wanted object. Not `Debug`: it may be a Secret.
pub struct Child {
    pub key: Key,
    /// Without `apiVersion`, `kind`, name and namespace.
    pub value: Value,
    /// Fields that are set at creation and never compared.
    pub initial: Value,
    /// The auth key to make, for the placeholder in this Secret.
    pub new_key: Option<NewKey>,
}

impl Child {
    pub fn new(key: Key, labels: &BTreeMap<String, String>, mut body: Value) -> Child {
        drop_nulls(&mut body);
        let mut child = Child { key, value: body, initial: Value::Null, new_key: None };
        child.value.place("metadata");
        child.add("metadata.labels", labels);
        child
    }

    /// Adds to a map, without overriding what is there.
    pub fn add(&mut self, path: &str, entries: &BTreeMap<String, String>) {
        for (name, value) in entries {
            let map = self.value.place(path);
            if map.get(name).is_none() {
                map[name] = json!(value);
            }
        }
    }

    pub fn owned_by(mut self, owner: &Value) -> Child {
        if !owner.is_null() {
            self.value.put("metadata.ownerReferences", owner.clone());
        }
        self
    }

    /// The Pod spec of a workload.
    pub fn pod(&mut self) -> &mut Value {
        self.value.place("spec.template.spec")
    }

    /// The first of the Pod's `containers` or `initContainers`.
    pub fn container(&mut self, list: &str) -> Option<&mut Value> {
        self.pod().get_mut(list)?.get_mut(0)
    }

    pub fn is_workload(&self) -> bool {
        self.key.kind.is_workload()
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.key.kind == kind
    }
}

/// Everything that should exist for one resource. Whatever else it has is removed.
#[derive(Default)]
pub struct Wanted {
    pub children: Vec<Child>,
    pub tailnet: String,
    /// For the replicas' devices.
    pub tags: Vec<String>,
    pub replicas: Vec<Replica>,
    pub publication: Option<Publication>,
    /// Leave Tailscale Services and certificates alone, as nothing can be said about them now.
    pub holds_publications: bool,
    /// A merge patch for the parent's spec.
    pub parent_spec: Option<Value>,
    /// Pods whose egress readiness gate can open.
    pub routed_pods: Vec<Key>,
}
