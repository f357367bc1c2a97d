//! Something that a run could not read.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    /// This run has no means to find out, which does not fail it.
    Unchecked,
    /// With no cluster, an object that the files name and do not hold. It is taken to exist, and `why` is its name.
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
pub struct Gap {
    pub kind: GapKind,
    pub why: String,
}

impl Gap {
    pub fn unchecked(why: impl Into<String>) -> Gap {
        Gap { kind: GapKind::Unchecked, why: why.into() }
    }

    pub fn unseen(name: impl ToString) -> Gap {
        Gap { kind: GapKind::Unseen, why: name.to_string() }
    }

    pub fn failed(why: impl Into<String>) -> Gap {
        Gap { kind: GapKind::Failed, why: why.into() }
    }

    pub fn is_failure(&self) -> bool {
        !matches!(self.kind, GapKind::Unchecked | GapKind::Unseen | GapKind::Late)
    }
}
