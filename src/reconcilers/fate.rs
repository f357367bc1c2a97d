//! What a round does with a resource, which is settled before any reconciler runs.

use super::Verdict;
use crate::api::Key;
use std::collections::BTreeMap;

pub type Fates = BTreeMap<Key, Fate>;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Serve,
    /// Out of scope, but for the config that it holds for resources that are in scope.
    ServeSharedConfig,
    Leave(Cause),
    /// Left as it is, and so are its entries in shared config.
    Hold(Verdict),
    /// As `Hold`, and not even reported.
    OutOfScope,
    NotOurs,
}

impl Fate {
    pub fn is_served(&self) -> bool {
        matches!(self, Fate::Serve | Fate::ServeSharedConfig)
    }

    pub fn is_leaving(&self) -> bool {
        matches!(self, Fate::Leave(_))
    }

    /// It is ours, and will go on being.
    pub fn is_staying(&self) -> bool {
        !matches!(self, Fate::Leave(_) | Fate::NotOurs)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Deleted,
    /// It still exists, but is no longer ours.
    Disowned,
    Orphaned,
    /// It breaks its namespace's rule, and `cleanup` was told to act on that.
    Forbidden,
    Uninstall,
}

impl Cause {
    pub fn reason(self) -> &'static str {
        match self {
            Cause::Deleted => "its resource is being deleted",
            Cause::Disowned => "its resource no longer asks for it",
            Cause::Orphaned => "its resource is gone",
            Cause::Forbidden => "its namespace may not have it",
            Cause::Uninstall => "uninstalling",
        }
    }
}
