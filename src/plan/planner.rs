//! The state of one round's planning. The files beside this one each add a step to it.

use super::diff::status;
use super::rollout::waves::Waves;
use super::{Change, Options};
use crate::api::{Key, Object, Part};
use crate::reconcilers::{Context, HealthIssue, Reconciler, ResourceState};
use crate::workloads::NotReadyReason;
use crate::world::{Ledger, ServiceId, Shared, SharedResults, TailnetRecords};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

/// The resources whose writes are in flight, each with whether those writes create auth keys. They are not planned.
pub type InFlight = HashMap<Key, bool>;

pub struct Planner<'a, 'w> {
    pub cx: Context<'a, 'w>,
    pub options: &'a Options,
    pub in_flight: &'a InFlight,
    /// The ledger as it should be.
    pub ledger: RefCell<Ledger>,
    /// What the resource being planned wants in the ledger. It is dropped if that plan turns out to be incomplete.
    pub ledger_entry: RefCell<LedgerEntry>,
    pub cache: RoundCache,
    /// The tag lists that have room in the ledger.
    pub tag_lists: RefCell<HashSet<Vec<String>>>,
    pub waves: &'a Waves,
    /// The IDs of the former cluster's devices that this round removes, and the names that it gives to ours.
    pub reclaimed: RefCell<HashSet<String>>,
    pub renamed_to: RefCell<HashSet<ServiceId>>,
}

/// Results that many resources need, and that are therefore computed once in a round.
#[derive(Default)]
pub struct RoundCache {
    /// By the device's ID.
    pub device_users: OnceCell<Shared<HashMap<String, Vec<DeviceUser>>>>,
    /// The Secrets that the Role of the account `proxies` names.
    pub secrets_in_shared_role: OnceCell<Shared<HashSet<String>>>,
    pub api_server_addresses: OnceCell<Shared<Vec<String>>>,
    /// Why no replica of a ProxyGroup works.
    pub group_outages: SharedResults<Key, Option<HealthIssue>>,
}

/// A state Secret that names a device.
pub struct DeviceUser {
    pub resource: Key,
    pub secret: Key,
}

#[derive(Default)]
pub struct LedgerEntry {
    pub tailnet_records: Option<TailnetRecords>,
    /// For tailnets that have none on record.
    pub domains: BTreeMap<String, String>,
}

impl<'a, 'w> Planner<'a, 'w> {
    pub fn new(
        cx: Context<'a, 'w>,
        options: &'a Options,
        in_flight: &'a InFlight,
        stored_ledger: &Ledger,
        waves: &'a Waves,
    ) -> Self {
        let owner_id = cx.world.recorded_owner_id().unwrap_or_default();
        let ledger = RefCell::new(Ledger { owner_id, ..stored_ledger.clone() });
        let (ledger_entry, cache, tag_lists, reclaimed, renamed_to) = Default::default();
        Planner { cx, options, in_flight, ledger, ledger_entry, cache, tag_lists, waves, reclaimed, renamed_to }
    }

    /// `None` if `work` lacked an answer. The query is then made.
    pub fn if_complete<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let (result, read_set) = self.cx.view.tracked(work);
        let is_complete = !read_set.is_incomplete();
        self.cx.view.depend_on(Rc::new(read_set));
        is_complete.then_some(result)
    }

    /// The state of a resource for which a write has failed.
    pub fn failure(&self, key: &Key) -> Option<ResourceState> {
        self.cx.world.failure(key).map(|failure| ResourceState::failed(&failure.message))
    }

    pub fn has_failed(&self, resource: &Key, target: &Key, part: Part) -> bool {
        self.cx.world.failure(resource).is_some_and(|failure| failure.targets.contains(&(target.clone(), part)))
    }

    pub fn stopped_status(
        &self,
        reconciler: &dyn Reconciler,
        parent: &Arc<Object>,
        not_ready: &NotReadyReason,
    ) -> Option<Change> {
        if self.has_failed(&parent.key, &parent.key, Part::Status) {
            return None;
        }
        status::change(parent, &reconciler.stopped(&self.cx, parent, not_ready), self.cx.world.now)
    }
}
