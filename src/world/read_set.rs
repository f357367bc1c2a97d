//! What a piece of planning read, and what has changed since. Its result stands until the two meet.

use super::{Query, ReadGap};
use crate::api::{Key, Kind};
use jiff::Timestamp;
use std::cell::Cell;
use std::collections::{BTreeSet, HashSet};
use std::hash::BuildHasher;
use std::rc::Rc;

/// Something that can be read and can change.
#[derive(Clone, Copy, Hash)]
pub enum Dependency<'a> {
    /// An object. For a resource also its children, holdings, failure, fate and names.
    Key(&'a Key),
    /// All objects of a kind.
    Kind(Kind),
    /// Those of one namespace, and which of them have a fate.
    Within(Kind, &'a str),
    /// Whether a kind could be listed.
    Listing(Kind),
    /// Which resources there are, and their children.
    Parents,
    /// Every resource's holdings.
    Ledger,
    /// All of an answer.
    Answer(&'a Query),
    /// Only whether there is one.
    Answered(&'a Query),
    /// One device, auth key or Tailscale Service.
    Entry(&'a str),
    /// Who asks for a hostname on a tailnet, and who holds it.
    Name(&'a str, &'a str),
    Dispositions,
    GroupEntries,
}

/// A topic in eight bytes. Two that collide cost a needless plan, and nothing else.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DependencyId(u64);

impl Dependency<'_> {
    pub(super) fn id(self) -> DependencyId {
        DependencyId(foldhash::quality::FixedState::default().hash_one(self))
    }
}

/// What has changed since the last round. Nothing is kept until there has been one.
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
        match self.0.replace(HashSet::new()) {
            Some(dependencies) => dirty.dependencies.extend(dependencies),
            None => dirty.add_everything(),
        }
    }
}

/// What differs between one round and the next. It grows during a round, as shared tables are worked out again.
#[derive(Default)]
pub struct DirtySet {
    dependencies: HashSet<DependencyId>,
    is_everything: bool,
    /// Counts up with every addition and every round.
    edition: u64,
    now: Timestamp,
}

impl DirtySet {
    pub fn of_everything() -> DirtySet {
        DirtySet { is_everything: true, ..DirtySet::default() }
    }

    pub fn begin_round(&mut self, now: Timestamp) {
        *self = DirtySet { edition: self.edition + 1, now, ..DirtySet::default() };
    }

    pub fn add(&mut self, dependency: Dependency) {
        if !self.is_everything && self.dependencies.insert(dependency.id()) {
            self.edition += 1;
        }
    }

    pub fn add_everything(&mut self) {
        self.is_everything = true;
    }

    /// Whether the work that left `read_set` in the last round would come out the same now.
    pub fn leaves_valid(&self, read_set: &ReadSet) -> bool {
        if self.is_everything || read_set.wake.is_some_and(|wake| wake <= self.now) {
            return false;
        }
        // Many traces can share one large part.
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
    /// Work that was shared with others.
    pub(super) parts: Vec<Rc<ReadSet>>,
    /// While any are open, the result is void.
    pub queries: BTreeSet<Query>,
    /// Traces that lack the same things share one set.
    pub gaps: Rc<BTreeSet<ReadGap>>,
    /// When the passing of time alone will change the result.
    pub wake: Option<Timestamp>,
    /// It waits for a change of which no watch will tell, as on a tailnet.
    pub awaits_outside: bool,
    /// It depends on who was planned earlier in the same round, so it stands for that round alone.
    pub is_order_bound: bool,
    judged: Cell<(u64, bool)>,
}

impl ReadSet {
    /// Takes on all that `other` found, but not what it read.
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

/// A result that several resources use within a round. Each takes on its trace.
#[derive(Clone)]
pub struct Shared<T> {
    pub(super) value: T,
    pub(super) read_set: Rc<ReadSet>,
}
