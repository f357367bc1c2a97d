//! Wanted minus live gives ordered changes. No I/O.

mod change;
mod chores;
pub mod diff;
mod edit;
mod fate;
mod holdings;
mod quantity;
mod removal;
mod report;
mod serving;
mod status;

pub use change::{Action, Change, Op, Part};
pub use report::{Plan, Resource};

use crate::api::{Key, Kind, names};
use crate::reconcilers::{self, Context, Verdict};
use crate::world::{Gap, Holdings, Ledger, Need, View, World};
use fate::Fate;
use jiff::Timestamp;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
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

    fn uninstalls(&self) -> bool {
        self.cleanup.as_ref().is_some_and(|cleanup| cleanup.all)
    }
}

/// What can be done now. What follows from it is the next round's.
#[derive(Default)]
pub struct Round {
    /// Written before anything else.
    pub ledger: Option<Resource>,
    pub resources: Vec<Resource>,
    /// While any are open the round is void: they must be answered, and the round planned again.
    pub needs: BTreeSet<Need>,
    pub gaps: BTreeSet<Gap>,
    pub notes: Vec<String>,
    pub wake: Option<Timestamp>,
}

impl Round {
    pub fn has_changes(&self) -> bool {
        self.ledger.iter().chain(&self.resources).any(|resource| !resource.changes.is_empty())
    }
}

struct Planner<'a, 'w> {
    cx: Context<'a, 'w>,
    options: &'a Options,
    /// The ledger as it should be.
    ledger: RefCell<Ledger>,
    /// Objects that this round creates, so that two resources cannot both take a name.
    created: RefCell<HashMap<Key, Key>>,
    /// ProxyGroups whose config will not be rewritten, so that nothing waits for it to be.
    frozen_groups: RefCell<BTreeSet<Key>>,
}

pub fn round(world: &World, options: &Options) -> Round {
    let live_ledger = match world.ledger() {
        Ok(ledger) => ledger,
        Err(fault) => return Round { gaps: [Gap::failed(fault)].into(), ..Round::default() },
    };
    let view = View::new(world);
    let fates = fate::decide(&view, options);
    let standings: BTreeMap<_, _> =
        fates.iter().filter_map(|(key, fate)| Some((key.clone(), fate.standing()?))).collect();
    let (created, frozen_groups) = Default::default();
    let planner = Planner {
        cx: Context::new(&view, standings),
        options,
        ledger: RefCell::new(live_ledger.clone()),
        created,
        frozen_groups,
    };

    let mut round = Round {
        resources: fates.iter().filter_map(|(key, fate)| planner.resource(key, fate)).collect(),
        ..Round::default()
    };
    if !world.is_paused() || options.ignores_global_pause() {
        round.resources.extend(planner.chores(&mut round.notes));
        round.ledger = planner.ledger_change(live_ledger);
    }
    let unlisted = world.listings.keys().filter(|kind| !matches!(kind, Kind::Node | Kind::BackendSlice | Kind::Event));
    unlisted.filter_map(|kind| world.unreadable(*kind)).for_each(|gap| view.note(gap));
    Round { needs: view.needs.take(), gaps: view.gaps.take(), wake: view.wake.get(), ..round }
}

impl Planner<'_, '_> {
    fn resource(&self, key: &Key, fate: &Fate) -> Option<Resource> {
        let cx = &self.cx;
        let parent = cx.get(key);
        let mut resource = match (fate, parent, reconcilers::for_kind(key.kind)?) {
            (Fate::Serve, Some(parent), reconciler) => self.serve(reconciler, parent),
            (Fate::ServeSharedConfig, Some(parent), reconciler) => return self.serve_shared_config(reconciler, parent),
            (Fate::Leave(cause), _, reconciler) => self.tear_down(reconciler, key, *cause),
            (Fate::Hold(verdict), ..) => {
                self.record(key, None);
                Resource::new(key, verdict.clone())
            }
            (Fate::NotOurs, ..) => Resource { is_ours: false, ..Resource::new(key, Verdict::Ready) },
            _ => return None,
        };
        resource.warnings = cx.take_warnings(key);
        resource.warnings.extend(
            parent
                .filter(|parent| !parent.is_deleting())
                .map(|parent| reconcilers::misspelt(parent))
                .unwrap_or_default(),
        );
        for change in resource.changes.iter_mut().filter(|_| cx.is_blind()) {
            change.is_unchecked = change.object_key().is_some_and(|key| key.kind == Kind::Secret);
        }
        (resource.is_ours || !resource.warnings.is_empty()).then_some(resource)
    }

    fn ledger_change(&self, held: &Ledger) -> Option<Resource> {
        let mut ledger = self.ledger.take();
        ledger.holdings.retain(|_, holdings: &mut Holdings| !holdings.is_empty());
        let in_use: BTreeSet<&str> = ledger.holdings.values().flat_map(Holdings::tailnets).collect();
        ledger.domains.retain(|tailnet, _| in_use.contains(tailnet.as_str()));
        let key = self.cx.local_key(Kind::ConfigMap, names::LEDGER);
        if let Some(failure) = self.cx.failures.get(&key) {
            return Some(Resource::new(&key, Verdict::Failed(failure.clone())));
        }
        let live = self.cx.get(&key);
        // The ID is pinned with the first entry, before anything on the tailnet bears it.
        if ledger.owner_id.is_empty() && !ledger.holdings.is_empty() {
            ledger.owner_id = self.cx.owner_id().to_owned();
        }
        let written = || ledger.write(&key.namespace, live.map(AsRef::as_ref));
        let change = match live {
            Some(live) if self.options.uninstalls() && ledger.holdings.is_empty() => {
                Change::delete(live, "nothing is left to record")
            }
            _ if ledger == *held => return None,
            Some(live) => Change::update(live, written(), "the record of what is ours on the tailnet changed"),
            None => Change::create(written(), "to record what is ours on the tailnet"),
        };
        Some(Resource { is_ours: false, changes: vec![change], ..Resource::new(&key, Verdict::Ready) })
    }
}
