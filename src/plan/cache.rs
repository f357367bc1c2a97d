//! What one round leaves for the next, so that a resource is planned again only if something that it read has changed.

use super::rollout::waves::Waves;
use super::triage::Triage;
use crate::api::{Key, Kind};
use crate::reconcilers::{Reservation, Tables};
use crate::settings::Settings;
use crate::world::{Dependency, DirtySet, Failure, Ledger, Listing, Memo, ReadSet, Source, World, differing};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

/// For one `World` and one set of options.
#[derive(Default)]
pub struct PlanCache {
    pub(super) dirty: DirtySet,
    global_inputs: Option<GlobalInputs>,
    listings: BTreeMap<Kind, (Source, Listing)>,
    failures: BTreeMap<Key, Failure>,
    pub(super) triage: Triage,
    pub(super) tables: Tables,
    pub(super) plans: HashMap<Key, LastPlan>,
    pub(super) unowned: UnownedCache,
    pub(super) served_exposures: Option<Memo<()>>,
    pub(super) waves: Waves,
    /// Those that the last round gave a turn to restart.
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

/// What nearly every plan reads, and what seldom changes.
#[derive(PartialEq)]
struct GlobalInputs {
    settings: Arc<Settings>,
    resolver_domain: Option<String>,
    clients: BTreeMap<String, String>,
    ledger: Option<Ledger>,
}

pub(super) struct LastPlan {
    pub read_set: ReadSet,
    /// Empty unless it had writes to make, or waits for an answer.
    pub reservations: Vec<Reservation>,
    /// It had nothing to write, so it stands for as long as what it read does.
    pub is_reusable: bool,
}

impl LastPlan {
    pub fn is_current(&self, dirty: &DirtySet) -> bool {
        self.is_reusable && dirty.leaves_valid(&self.read_set)
    }
}

impl PlanCache {
    /// Its rounds also tell what the proxies are configured to serve.
    pub fn with_exposures() -> PlanCache {
        PlanCache { served_exposures: Some(Memo::default()), ..PlanCache::default() }
    }

    /// Has the next round plan everything.
    pub fn invalidate_all(&mut self) {
        self.global_inputs = None;
    }

    /// Finds what has changed since the last round. The `World` notes most of that as it happens.
    pub(super) fn catch_up(&mut self, world: &mut World) {
        let dirty = &mut self.dirty;
        dirty.begin_round(world.now);
        world.drain_dirty(dirty);
        self.admitted.drain(..).for_each(|key| dirty.add(Dependency::Key(&key)));
        let global_inputs = Some(GlobalInputs {
            settings: world.settings.clone(),
            resolver_domain: world.resolver_domain.clone(),
            clients: world.clients.clone(),
            ledger: world.ledger_heading().map(Ledger::heading),
        });
        if self.global_inputs != global_inputs {
            dirty.add_everything();
        }
        differing(&self.listings, &world.listings).for_each(|kind| dirty.add(Dependency::Listing(*kind)));
        differing(&self.failures, &world.failures).for_each(|key| dirty.add(Dependency::Key(key)));
        (self.global_inputs, self.listings, self.failures) =
            (global_inputs, world.listings.clone(), world.failures.clone());
    }
}
