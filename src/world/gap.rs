//! Something that a run could not read.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReadGapKind {
    /// This run has no way to check, for example for lack of a right. That does not fail the run.
    Unchecked,
    /// Offline, an object that the files refer to but do not contain. It is assumed to exist, and `why` is its name.
    Unseen,
    /// The answer did not come in time for a preview. The run that follows asks again.
    Late,
    /// The credentials were turned down, or lack the scope.
    Refused,
    /// The tailnet does not have the feature.
    Unavailable,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("{why}")]
pub struct ReadGap {
    pub kind: ReadGapKind,
    pub why: String,
}

impl ReadGap {
    pub fn unchecked(why: impl Into<String>) -> ReadGap {
        ReadGap { kind: ReadGapKind::Unchecked, why: why.into() }
    }

    pub fn unseen(name: impl ToString) -> ReadGap {
        ReadGap { kind: ReadGapKind::Unseen, why: name.to_string() }
    }

    pub fn failed(why: impl Into<String>) -> ReadGap {
        ReadGap { kind: ReadGapKind::Failed, why: why.into() }
    }

    pub fn is_failure(&self) -> bool {
        !matches!(self.kind, ReadGapKind::Unchecked | ReadGapKind::Unseen | ReadGapKind::Late)
    }
}
