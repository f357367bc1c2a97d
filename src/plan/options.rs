//! What a command asks of the planner.

use crate::api::Key;
use std::collections::BTreeSet;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Plan these resources alone, even through a cluster-wide pause.
    pub only: Vec<Key>,
    pub force: bool,
    /// Remove, and set nothing up.
    pub cleanup: Option<Cleanup>,
}

#[derive(Clone, Debug, Default)]
pub struct Cleanup {
    pub all: bool,
    /// The resources that break their namespace's rule. They are listed before the run, since a teardown removes the
    /// evidence.
    pub forbidden: BTreeSet<Key>,
    /// Also those that a changed setting has disowned.
    pub disowned: bool,
    pub unclaimed_services: bool,
    /// How long a device must have been offline.
    pub stale_devices: Option<Duration>,
    pub release_owner: Option<String>,
    pub transfer_owner: Option<String>,
}

impl Options {
    pub fn ignores_global_pause(&self) -> bool {
        !self.only.is_empty() || self.cleanup.is_some()
    }

    pub(super) fn uninstalls(&self) -> bool {
        self.cleanup.as_ref().is_some_and(|cleanup| cleanup.all)
    }
}
