//! The state of one round's planning. The files beside this one each add a step to it.

use super::{Change, Options, status};
use crate::api::{Key, Object, Part};
use crate::proxy::Obstacle;
use crate::reconcilers::{Context, Outcomes, Reconciler, Verdict};
use crate::world::Ledger;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

pub struct Planner<'a, 'w> {
    pub cx: Context<'a, 'w>,
    pub outcomes: Outcomes,
    pub options: &'a Options,
    /// The ledger as it should be.
    pub ledger: RefCell<Ledger>,
    /// Objects that this round creates, so that two resources cannot both take a name.
    pub created: RefCell<HashMap<Key, Key>>,
    /// Resources whose shared config will not be rewritten, so that nothing waits for it to be.
    pub frozen: RefCell<BTreeSet<Key>>,
}

impl Planner<'_, '_> {
    /// The verdict of a resource for which a write has failed.
    pub fn failure(&self, key: &Key) -> Option<Verdict> {
        self.cx.failures.get(key).map(|failure| Verdict::failed(&failure.message))
    }

    pub fn stopped_status(
        &self,
        reconciler: &dyn Reconciler,
        parent: &Arc<Object>,
        obstacle: &Obstacle,
    ) -> Option<Change> {
        if self.cx.failures.get(&parent.key).is_some_and(|failure| failure.part == Part::Status) {
            return None;
        }
        status::change(parent, &reconciler.stopped(&self.cx, parent, obstacle), self.cx.now)
    }
}
