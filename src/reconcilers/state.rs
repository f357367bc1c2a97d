//! The state of a resource, as `status` shows it.

use super::HealthIssue;
use crate::workloads::NotReadyReason;

/// Every replica can have the same issue, so only the first few are shown.
const MOST_TOLD: usize = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum ResourceState {
    #[default]
    Ready,
    NotReady(NotReadyReason),
    /// The resource is set up, but does not work. There is at least one issue.
    Degraded(Vec<HealthIssue>),
    Paused,
    /// Its readiness rests on something that this run may not read.
    Unchecked,
    /// Nothing of ours is left.
    Removed,
}

impl ResourceState {
    /// `what` follows the words "waiting for".
    pub fn waiting(what: impl Into<String>) -> ResourceState {
        NotReadyReason::Waiting(what.into()).into()
    }

    pub fn failed(why: impl Into<String>) -> ResourceState {
        NotReadyReason::Failed(why.into()).into()
    }

    pub fn not_ready_reason(&self) -> Option<&NotReadyReason> {
        match self {
            ResourceState::NotReady(not_ready) => Some(not_ready),
            _ => None,
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.not_ready_reason().is_some() && !self.is_error()
    }

    pub fn health_issues(&self) -> &[HealthIssue] {
        if let ResourceState::Degraded(health_issues) = self { health_issues } else { &[] }
    }

    /// Invalid or failed.
    pub fn is_error(&self) -> bool {
        matches!(self.not_ready_reason(), Some(NotReadyReason::Invalid(_) | NotReadyReason::Failed(_)))
    }

    pub fn word(&self) -> &'static str {
        match self {
            ResourceState::Ready => "ready",
            ResourceState::NotReady(
                NotReadyReason::Waiting(_) | NotReadyReason::Missing(_) | NotReadyReason::NoTailnet(_),
            ) => "waiting",
            ResourceState::NotReady(NotReadyReason::Invalid(_)) => "invalid",
            ResourceState::NotReady(NotReadyReason::Failed(_)) => "failed",
            ResourceState::Degraded(_) => "degraded",
            ResourceState::Paused => "paused",
            ResourceState::Unchecked => "unchecked",
            ResourceState::Removed => "removed",
        }
    }

    pub fn detail(&self) -> String {
        match self {
            ResourceState::NotReady(not_ready) => not_ready.message(),
            ResourceState::Degraded(health_issues) => {
                let told = Vec::from_iter(health_issues.iter().take(MOST_TOLD).map(HealthIssue::to_string)).join(". ");
                match health_issues.len().saturating_sub(MOST_TOLD) {
                    0 => told,
                    more => format!("{told}. `tsk8s describe` has {more} more"),
                }
            }
            ResourceState::Paused => "paused by the annotation tsk8s/paused".into(),
            ResourceState::Ready | ResourceState::Unchecked | ResourceState::Removed => String::new(),
        }
    }
}

impl From<NotReadyReason> for ResourceState {
    fn from(not_ready: NotReadyReason) -> ResourceState {
        ResourceState::NotReady(not_ready)
    }
}
