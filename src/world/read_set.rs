//! Tracks what each plan read (its `ReadSet`) and what has changed since the last round (the `DirtySet`). A plan is
//! reused until the two overlap.

use super::{Query, ReadGap};
use crate::api::{Key, Kind};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::rc::Rc;

/// Something that a plan can read, and that can change.
#[derive(Clone, Copy, Hash)]
pub enum Dependency<'a> {
    /// One object. For a resource this also covers its children, ledger records, failed writes, disposition and names.
    Key(&'a Key),
    /// All objects of a kind.
    Kind(Kind),
    /// The objects of a kind in one namespace, and which of them have a disposition.
    Within(Kind, &'a str),
    /// What Gateways and ListenerSets ask for, without their status and children.
    Declarations,
    /// Whether a kind could be listed.
    Listing(Kind),
    /// Which resources there are, and their children.
    Parents,
    /// Which resources of a kind have children.
    ParentsOf(Kind),
    /// The ledger's records of all resources.
    Ledger,
    /// The whole answer to a query.
    Answer(&'a Query),
    /// Only whether a query has been answered.
    Answered(&'a Query),
    /// One device, auth key or Tailscale Service.
    Entry(&'a str),
    /// Who asks for a hostname on a tailnet, and who holds it.
    Name(&'a str, &'a str),
    Dispositions,
    GroupEntries,
    /// What keeps one route from being served.
    Obstacles(&'a Key),
    /// Something whose changes are not recorded. A plan that reads it is made again in every round.
    Untracked,
}

/// An eight-byte hash of a dependency. A collision only causes a resource to be planned again needlessly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DependencyId(u64);

impl Dependency<'_> {
    pub(super) fn id(self) -> DependencyId {
        DependencyId(foldhash::quality::FixedState::default().hash_one(self))
    }
}

/// What has changed in the `World` since the last round. Nothing is recorded before the first round, which plans
/// everything.
#[derive(Clone, Default)]
pub(super) struct Journal(Option<HashSet<DependencyId>>);

impl Journal {
    pub fn add(&mut self, dependency: Dependency) {
        if let Some(dependencies) = &mut self.0 {
            dependencies.insert(dependency.id());
        }
    }

    pub fn has(&self, dependency: Dependency) -> bool {
        self.0.as_ref().is_some_and(|dependencies| dependencies.contains(&dependency.id()))
    }

    pub fn drain_into(&mut self, dirty: &mut DirtySet) {
        match self.0.replace(HashSet::default()) {
            Some(dependencies) => dirty.dependencies.extend(dependencies),
            None => dirty.add_everything(),
        }
    }
}

/// Everything that has changed since the last round. It grows during a round, as shared tables are recomputed.
#[derive(Default)]
pub struct DirtySet {
    dependencies: HashSet<DependencyId>,
    is_everything: bool,
    /// Incremented by every addition and every round, so that a cached check can tell whether it is still valid.
    edition: u64,
    now: Timestamp,
}

impl DirtySet {
    pub fn of_everything() -> DirtySet {
        DirtySet { is_everything: true, ..DirtySet::default() }
    }

    pub fn begin_round(&mut self, now: Timestamp) {
        *self = DirtySet { edition: self.edition + 1, now, ..DirtySet::default() };
        self.add(Dependency::Untracked);
    }

    pub fn add(&mut self, dependency: Dependency) {
        if !self.is_everything && self.dependencies.insert(dependency.id()) {
            self.edition += 1;
        }
    }

    pub fn add_everything(&mut self) {
        self.is_everything = true;
    }

    /// Whether the work that produced `read_set` in the last round would give the same result now.
    pub fn leaves_valid(&self, read_set: &ReadSet) -> bool {
        if self.is_everything || read_set.wake.is_some_and(|wake| wake <= self.now) {
            return false;
        }
        // The result is cached, since many read sets can share one large part.
        if read_set.judged.get().0 != self.edition {
            let is_valid = read_set.reads.iter().all(|dependency| !self.dependencies.contains(dependency))
                && read_set.parts.iter().all(|part| self.leaves_valid(part));
            read_set.judged.set((self.edition, is_valid));
        }
        read_set.judged.get().1
    }
}

#[derive(Default)]
pub struct ReadSet {
    pub(super) reads: Vec<DependencyId>,
    /// The read sets of the `Shared` results that this work used.
    pub(super) parts: Vec<Rc<ReadSet>>,
    /// Queries that have no answer yet. While there are any, the result is incomplete and must not be used.
    pub queries: BTreeSet<Query>,
    /// What could not be read. Read sets with the same gaps share one allocation.
    pub gaps: Rc<BTreeSet<ReadGap>>,
    /// When the passing of time alone will change the result.
    pub wake: Option<Timestamp>,
    /// The result waits for a change that no Kubernetes watch will report, such as one on a tailnet.
    pub awaits_outside: bool,
    /// The result depends on which resources were planned earlier in the round, so it cannot be reused in the next.
    pub is_order_bound: bool,
    judged: Cell<(u64, bool)>,
}

impl ReadSet {
    /// Adds the queries, gaps, wake-up time and flags of `other`, but not its dependencies.
    pub fn add_side_results(&mut self, other: &ReadSet) {
        self.queries.extend(Vec::from_iter(other.queries.difference(&self.queries).cloned()));
        other.gaps.iter().for_each(|gap| self.add_gap(gap));
        self.wake = self.wake.into_iter().chain(other.wake).min();
        self.awaits_outside |= other.awaits_outside;
        self.is_order_bound |= other.is_order_bound;
    }

    pub(super) fn add_gap(&mut self, gap: &ReadGap) {
        if !self.gaps.contains(gap) {
            Rc::make_mut(&mut self.gaps).insert(gap.clone());
        }
    }

    pub fn is_incomplete(&self) -> bool {
        !self.queries.is_empty()
    }

    pub(super) fn compact(&mut self) {
        self.reads.sort_unstable();
        self.reads.dedup();
        self.reads.shrink_to_fit();
        self.parts.sort_unstable_by_key(Rc::as_ptr);
        self.parts.dedup_by(|one, other| Rc::ptr_eq(one, other));
        self.parts.shrink_to_fit();
    }
}

/// A result that is computed once in a round for several resources. Each of them also depends on what it read.
#[derive(Clone)]
pub struct Shared<T> {
    pub(super) value: T,
    pub(super) read_set: Rc<ReadSet>,
}

/// One [`Shared`] result for each key that has been asked for. See `View::shared`.
pub struct SharedResults<K, T>(pub(super) RefCell<HashMap<K, Shared<T>>>);

impl<K, T> SharedResults<K, T> {
    /// For results that last from one round to the next. It must be called in every round, since a dirty set lasts for one.
    pub fn drop_outdated(&mut self, dirty: &DirtySet) {
        self.0.get_mut().retain(|_, shared| !shared.read_set.is_order_bound && dirty.leaves_valid(&shared.read_set));
    }
}

impl<K, T> Default for SharedResults<K, T> {
    fn default() -> Self {
        SharedResults(RefCell::default())
    }
}
