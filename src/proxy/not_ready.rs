//! What keeps a resource from being ready, and what only deserves a word.

use crate::api::{Problem, Unreadable};
use crate::world::Gap;

#[derive(Clone, Debug, PartialEq)]
pub enum NotReadyReason {
    Invalid(Vec<Problem>),
    /// Names something that does not exist. In the cluster that is a wait; in a file under review, a mistake.
    Missing(Problem),
    /// Completes "waiting for".
    Waiting(String),
    /// Its Tailnet is missing or unusable.
    NoTailnet(Problem),
    Failed(String),
}

impl NotReadyReason {
    pub fn invalid(field: impl Into<String>, message: impl Into<String>) -> NotReadyReason {
        Problem::new(field, message).into()
    }

    pub fn unless_empty(problems: impl IntoIterator<Item = Problem>) -> Result<(), NotReadyReason> {
        let problems: Vec<_> = problems.into_iter().collect();
        if problems.is_empty() { Ok(()) } else { Err(NotReadyReason::Invalid(problems)) }
    }

    pub fn problems(&self) -> &[Problem] {
        match self {
            NotReadyReason::Invalid(problems) => problems,
            NotReadyReason::Missing(problem) | NotReadyReason::NoTailnet(problem) => std::slice::from_ref(problem),
            NotReadyReason::Waiting(_) | NotReadyReason::Failed(_) => &[],
        }
    }

    /// The reason for a condition: the one that a problem gives, or else `usual`.
    pub fn reason_or(&self, usual: &'static str) -> &'static str {
        self.problems().iter().find_map(|problem| problem.reason).unwrap_or(usual)
    }

    pub fn message(&self) -> String {
        match self {
            NotReadyReason::Waiting(what) => format!("waiting for {what}"),
            NotReadyReason::Failed(why) => why.clone(),
            _ => self.problems().iter().map(Problem::to_string).collect::<Vec<_>>().join("; "),
        }
    }
}

impl From<Problem> for NotReadyReason {
    fn from(problem: Problem) -> NotReadyReason {
        NotReadyReason::Invalid(vec![problem])
    }
}

impl From<Gap> for NotReadyReason {
    fn from(gap: Gap) -> NotReadyReason {
        NotReadyReason::Failed(gap.why)
    }
}

impl From<Unreadable> for NotReadyReason {
    fn from(error: Unreadable) -> NotReadyReason {
        match error {
            Unreadable::Malformed(problem) => problem.into(),
            Unreadable::Trimmed => NotReadyReason::Failed(error.to_string()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Warning {
    /// The reason of the Event.
    pub reason: &'static str,
    pub problem: Problem,
    /// In a file under review, where there is still time to mend it, this is an error.
    pub fails_review: bool,
}

impl Warning {
    /// For what a newer official operator made.
    pub const LEFT_AS_IT_IS: &str = "LeftAsItIs";
    pub const NO_ENDPOINT: &str = "NoReadyEndpoint";

    pub fn new(reason: &'static str, field: impl Into<String>, message: impl Into<String>) -> Warning {
        Warning { reason, problem: Problem::new(field, message), fails_review: false }
    }
}
