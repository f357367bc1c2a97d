//! How a resource stands.

use super::Ailment;
use crate::proxy::Obstacle;

/// Every replica can have the same trouble.
const MOST_TOLD: usize = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Verdict {
    #[default]
    Ready,
    NotReady(Obstacle),
    /// It is set up, and does not work. There is at least one ailment.
    Degraded(Vec<Ailment>),
    Paused,
    /// Its readiness rests on something that this run may not read.
    Unchecked,
    /// Nothing of ours is left.
    Removed,
}

impl Verdict {
    /// `what` completes "waiting for".
    pub fn waiting(what: impl Into<String>) -> Verdict {
        Obstacle::Waiting(what.into()).into()
    }

    pub fn failed(why: impl Into<String>) -> Verdict {
        Obstacle::Failed(why.into()).into()
    }

    pub fn obstacle(&self) -> Option<&Obstacle> {
        match self {
            Verdict::NotReady(obstacle) => Some(obstacle),
            _ => None,
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.obstacle().is_some() && !self.is_error()
    }

    pub fn ailments(&self) -> &[Ailment] {
        if let Verdict::Degraded(ailments) = self { ailments } else { &[] }
    }

    /// Invalid or failed.
    pub fn is_error(&self) -> bool {
        matches!(self.obstacle(), Some(Obstacle::Invalid(_) | Obstacle::Failed(_)))
    }

    pub fn word(&self) -> &'static str {
        match self {
            Verdict::Ready => "ready",
            Verdict::NotReady(Obstacle::Waiting(_) | Obstacle::Missing(_) | Obstacle::NoTailnet(_)) => "waiting",
            Verdict::NotReady(Obstacle::Invalid(_)) => "invalid",
            Verdict::NotReady(Obstacle::Failed(_)) => "failed",
            Verdict::Degraded(_) => "degraded",
            Verdict::Paused => "paused",
            Verdict::Unchecked => "unchecked",
            Verdict::Removed => "removed",
        }
    }

    pub fn detail(&self) -> String {
        match self {
            Verdict::NotReady(obstacle) => obstacle.message(),
            Verdict::Degraded(ailments) => {
                let told = Vec::from_iter(ailments.iter().take(MOST_TOLD).map(Ailment::to_string)).join(". ");
                match ailments.len().saturating_sub(MOST_TOLD) {
                    0 => told,
                    more => format!("{told}. `tsk8s describe` has {more} more"),
                }
            }
            Verdict::Paused => "paused by the annotation tsk8s/paused".into(),
            Verdict::Ready | Verdict::Unchecked | Verdict::Removed => String::new(),
        }
    }
}

impl From<Obstacle> for Verdict {
    fn from(obstacle: Obstacle) -> Verdict {
        Verdict::NotReady(obstacle)
    }
}
