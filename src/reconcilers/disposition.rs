//! What a round does with a resource. It is decided before any reconciler runs.

use super::ResourceState;
use crate::api::Key;
use std::collections::BTreeMap;

pub type Dispositions = BTreeMap<Key, Disposition>;

#[derive(Clone, Debug, PartialEq)]
pub enum Disposition {
    Serve,
    /// A ProxyGroup that `--only` leaves out. Only its entries for the selected members are written.
    ServeSharedConfig,
    TearDown(TeardownCause),
    /// The resource is left as it is, and so are its entries in its group's config.
    Hold(ResourceState),
    /// As `Hold`, but the resource is not reported.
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

    /// Whether the resource is ours and is not being torn down.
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
