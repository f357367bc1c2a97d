//! What a round does with a resource, which is settled before any reconciler runs.

use super::ResourceState;
use crate::api::Key;
use std::collections::BTreeMap;

pub type Dispositions = BTreeMap<Key, Disposition>;

#[derive(Clone, Debug, PartialEq)]
pub enum Disposition {
    Serve,
    /// Out of scope, but for the config that it holds for resources that are in scope.
    ServeSharedConfig,
    TearDown(TeardownCause),
    /// Left as it is, and so are its entries in shared config.
    Hold(ResourceState),
    /// As `Hold`, and not even reported.
    OutOfScope,
    NotOurs,
}

impl Disposition {
    pub fn is_served(&self) -> bool {
        matches!(self, Disposition::Serve | Disposition::ServeSharedConfig)
    }

    pub fn is_torn_down(&self) -> bool {
        matches!(self, Disposition::TearDown(_))
    }

    /// It is ours, and will go on being.
    pub fn is_staying(&self) -> bool {
        !matches!(self, Disposition::TearDown(_) | Disposition::NotOurs)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TeardownCause {
    Deleted,
    /// It still exists, but is no longer ours.
    Disowned,
    Orphaned,
    /// It breaks its namespace's rule, and `cleanup` was told to act on that.
    Forbidden,
    Uninstall,
}

impl TeardownCause {
    pub fn reason(self) -> &'static str {
        match self {
            TeardownCause::Deleted => "its resource is being deleted",
            TeardownCause::Disowned => "its resource no longer asks for it",
            TeardownCause::Orphaned => "its resource is gone",
            TeardownCause::Forbidden => "its namespace may not have it",
            TeardownCause::Uninstall => "uninstalling",
        }
    }
}
