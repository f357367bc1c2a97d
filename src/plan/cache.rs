//! What one round keeps for the next, so that a resource is planned again only if something that it read has changed.

use super::rollout::waves::Waves;
use super::triage::Triage;
use crate::api::Key;
use crate::reconcilers::{Reservation, Tables};
use crate::world::{
    Dependency, DirtySet, Failure, GlobalInputs, ListId, Listing, Memo, ReadSet, Source, World, differing,
};
use foldhash::HashMap;
use std::collections::{BTreeMap, BTreeSet};

/// A cache is valid for one `World` and one set of options.
#[derive(Default)]
pub struct PlanCache {
    pub(super) dirty: DirtySet,
    global_inputs: Option<GlobalInputs>,
    listings: BTreeMap<ListId, (Source, Listing)>,
    failures: BTreeMap<Key, Failure>,
    pub(super) triage: Triage,
    pub(super) tables: Tables,
    pub(super) plans: LastPlans,
    pub(super) unowned: UnownedCache,
    pub(super) served_exposures: Option<Memo<()>>,
    pub(super) waves: Waves,
    /// The resources whose turn to restart came in the last round.
    pub(super) admitted: Vec<Key>,
}

/// For the work that belongs to no resource.
#[derive(Default)]
pub(super) struct UnownedCache {
    pub lost_keys: Memo<Vec<String>>,
    pub shared_rights: Memo<Vec<super::Change>>,
    /// The ledger and the leftovers that the last round reported on.
    pub reported: BTreeSet<Key>,
}

pub(super) type LastPlans = HashMap<Key, LastPlan>;

pub(super) struct LastPlan {
    pub read_set: ReadSet,
    /// Empty unless the plan had writes to make, or waits for an answer.
    pub reservations: Vec<Reservation>,
    /// The plan had nothing to write, so it stays valid until something that it read changes.
    pub is_reusable: bool,
}

impl LastPlan {
    pub fn is_current(&self, dirty: &DirtySet) -> bool {
        self.is_reusable && dirty.leaves_valid(&self.read_set)
    }
}

impl PlanCache {
    /// A cache whose rounds also report what the proxies are configured to serve.
    pub fn with_exposures() -> PlanCache {
        PlanCache { served_exposures: Some(Memo::default()), ..PlanCache::default() }
    }

    /// Makes the next round plan everything.
    pub fn invalidate_all(&mut self) {
        self.global_inputs = None;
    }

    /// Fills the dirty set with what has changed since the last round. The `World` records most of that as it happens.
    pub(super) fn catch_up(&mut self, world: &mut World) {
        let dirty = &mut self.dirty;
        dirty.begin_round(world.now);
        world.drain_dirty(dirty);
        self.admitted.drain(..).for_each(|key| dirty.add(Dependency::Key(&key)));
        let global_inputs = Some(world.global_inputs());
        if self.global_inputs != global_inputs {
            dirty.add_everything();
        }
        differing(&self.listings, world.listings()).for_each(|id| dirty.add(Dependency::Listing(id.kind)));
        differing(&self.failures, world.failures()).for_each(|key| dirty.add(Dependency::Key(key)));
        (self.global_inputs, self.listings, self.failures) =
            (global_inputs, world.listings().clone(), world.failures().clone());
    }
}
