//! What a reconciler returns.

use super::group_entry::GroupConfigEntry;
use super::{Endpoint, ResourceState, Status};
use crate::api::names::finalizer;
use crate::workloads::{Wanted, replicas};

#[derive(Default)]
pub struct Outcome {
    pub wanted: Wanted,
    pub finalizers: Vec<&'static str>,
    pub status: Status,
    pub state: ResourceState,
    pub endpoints: Vec<Endpoint>,
    pub group_entry: GroupConfigEntry,
}

impl Outcome {
    /// Waits for the replicas to join, and has the usual finalizer.
    pub fn new(wanted: Wanted, status: Status) -> Outcome {
        let awaited = replicas::awaited(&wanted.replicas);
        let endpoints = Endpoint::of_replicas(&wanted.replicas);
        Outcome { wanted, status, endpoints, finalizers: vec![finalizer::MAIN], ..Outcome::default() }.awaiting(awaited)
    }

    pub fn degraded_by(self, health_issues: Vec<super::HealthIssue>) -> Outcome {
        if health_issues.is_empty() { self } else { Outcome { state: ResourceState::Degraded(health_issues), ..self } }
    }

    /// Waits for `what`, unless it already waits for something earlier.
    pub fn awaiting(mut self, what: Option<String>) -> Outcome {
        if let (ResourceState::Ready, Some(what)) = (&self.state, what) {
            self.state = ResourceState::waiting(what);
        }
        self
    }
}
