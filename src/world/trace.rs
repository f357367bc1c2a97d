//! What a piece of planning read, and what has changed since. Its result stands until the two meet.

use super::{Gap, Need};
use crate::api::{Key, Kind};
use jiff::Timestamp;
use std::cell::Cell;
use std::collections::{BTreeSet, HashSet};
use std::hash::BuildHasher;
use std::rc::Rc;

/// Something that can be read and can change.
#[derive(Clone, Copy, Hash)]
pub enum Topic<'a> {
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
    Answer(&'a Need),
    /// Only whether there is one.
    Answered(&'a Need),
    /// One device, auth key or Tailscale Service.
    Entry(&'a str),
    /// Who asks for a hostname on a tailnet, and who holds it.
    Name(&'a str, &'a str),
    Fates,
    Shares,
}

/// A topic in eight bytes. Two that collide cost a needless plan, and nothing else.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopicId(u64);

impl Topic<'_> {
    pub(super) fn id(self) -> TopicId {
        TopicId(foldhash::quality::FixedState::default().hash_one(self))
    }
}

/// What has changed since the last round. Nothing is kept until there has been one.
#[derive(Clone, Default)]
pub(super) struct Journal(Option<HashSet<TopicId>>);

impl Journal {
    pub fn add(&mut self, topic: Topic) {
        if let Some(topics) = &mut self.0 {
            topics.insert(topic.id());
        }
    }

    pub fn has(&self, topic: Topic) -> bool {
        self.0.as_ref().is_some_and(|topics| topics.contains(&topic.id()))
    }

    pub fn hand_over(&mut self, changes: &mut Changes) {
        match self.0.replace(HashSet::new()) {
            Some(topics) => changes.topics.extend(topics),
            None => changes.add_everything(),
        }
    }
}

/// What differs between one round and the next. It grows during a round, as shared tables are worked out again.
#[derive(Default)]
pub struct Changes {
    topics: HashSet<TopicId>,
    is_everything: bool,
    /// Counts up with every addition and every round.
    edition: u64,
    now: Timestamp,
}

impl Changes {
    pub fn of_everything() -> Changes {
        Changes { is_everything: true, ..Changes::default() }
    }

    pub fn begin_round(&mut self, now: Timestamp) {
        *self = Changes { edition: self.edition + 1, now, ..Changes::default() };
    }

    pub fn add(&mut self, topic: Topic) {
        if !self.is_everything && self.topics.insert(topic.id()) {
            self.edition += 1;
        }
    }

    pub fn add_everything(&mut self) {
        self.is_everything = true;
    }

    /// Whether the work that left `trace` in the last round would come out the same now.
    pub fn spare(&self, trace: &Trace) -> bool {
        if self.is_everything || trace.wake.is_some_and(|wake| wake <= self.now) {
            return false;
        }
        // Many traces can share one large part.
        if trace.judged.get().0 != self.edition {
            let is_spared = trace.reads.iter().all(|topic| !self.topics.contains(topic))
                && trace.parts.iter().all(|part| self.spare(part));
            trace.judged.set((self.edition, is_spared));
        }
        trace.judged.get().1
    }
}

#[derive(Default)]
pub struct Trace {
    pub(super) reads: Vec<TopicId>,
    /// Work that was shared with others.
    pub(super) parts: Vec<Rc<Trace>>,
    /// While any are open, the result is void.
    pub needs: BTreeSet<Need>,
    /// Traces that lack the same things share one set.
    pub gaps: Rc<BTreeSet<Gap>>,
    /// When the passing of time alone will change the result.
    pub wake: Option<Timestamp>,
    /// It waits for a change of which no watch will tell, as on a tailnet.
    pub awaits_outside: bool,
    /// It depends on who was planned earlier in the same round, so it stands for that round alone.
    pub is_order_bound: bool,
    judged: Cell<(u64, bool)>,
}

impl Trace {
    /// Takes on all that `other` found, but not what it read.
    pub fn add_findings(&mut self, other: &Trace) {
        self.needs.extend(Vec::from_iter(other.needs.difference(&self.needs).cloned()));
        other.gaps.iter().for_each(|gap| self.add_gap(gap));
        self.wake = self.wake.into_iter().chain(other.wake).min();
        self.awaits_outside |= other.awaits_outside;
        self.is_order_bound |= other.is_order_bound;
    }

    pub(super) fn add_gap(&mut self, gap: &Gap) {
        if !self.gaps.contains(gap) {
            Rc::make_mut(&mut self.gaps).insert(gap.clone());
        }
    }

    pub fn is_void(&self) -> bool {
        !self.needs.is_empty()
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
    pub(super) trace: Rc<Trace>,
}
