//! The state of one round's planning. The files beside this one each add a step to it.

use super::{Change, Options, status};
use crate::api::{Key, Object, Part};
use crate::proxy::Obstacle;
use crate::reconcilers::{Context, Outcomes, Reconciler, Verdict};
use crate::world::Ledger;
use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub struct Planner<'a, 'w> {
    pub cx: Context<'a, 'w>,
    pub outcomes: Outcomes,
    pub options: &'a Options,
    /// The ledger as it should be.
    pub ledger: RefCell<Ledger>,
    /// Objects that this round creates, so that two resources cannot both take a name.
    pub created: RefCell<HashMap<Key, Key>>,
    /// The state Secret that names each device.
    pub device_users: OnceCell<HashMap<String, Key>>,
    /// The tag lists that have room in the ledger.
    pub tag_lists: RefCell<HashSet<Vec<String>>>,
}

impl Planner<'_, '_> {
    /// The verdict of a resource for which a write has failed.
    pub fn failure(&self, key: &Key) -> Option<Verdict> {
        self.cx.failures.get(key).map(|failure| Verdict::failed(&failure.message))
    }

    pub fn has_failed(&self, resource: &Key, target: &Key, part: Part) -> bool {
        self.cx.failures.get(resource).is_some_and(|failure| failure.targets.contains(&(target.clone(), part)))
    }

    pub fn stopped_status(
        &self,
        reconciler: &dyn Reconciler,
        parent: &Arc<Object>,
        obstacle: &Obstacle,
    ) -> Option<Change> {
        if self.has_failed(&parent.key, &parent.key, Part::Status) {
            return None;
        }
        status::change(parent, &reconciler.stopped(&self.cx, parent, obstacle), self.cx.now)
    }
}
