//! Facts from outside the Kubernetes lists, such as a tailnet's devices. A reconciler makes a `Query`, the engine
//! fetches the `Answer`, and the reconciler's resource is planned again.

use super::read_set::Journal;
use super::{Answer, Dependency, Device, Query, ReadGap, ReadGapKind, ServiceId, TailscaleService};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

/// A logical clock, which orders everything that the `World` has learnt. It tells whether an answer is newer than an
/// object.
pub type Tick = u64;

#[derive(Clone)]
pub(super) struct Known {
    pub answer: Arc<Result<Answer, ReadGap>>,
    pub asked: Tick,
    /// Why the last refresh failed. The old answer is then still shown in reports, but nothing is deleted because of
    /// it.
    pub outdated: Option<ReadGap>,
    /// Whether a plan has used the answer since it arrived. Unused answers are not refreshed.
    pub is_used: Cell<bool>,
}

/// The result of one of our own writes to a tailnet. It overrides the list until a newer list arrives.
#[derive(Clone)]
pub(super) struct Written<T> {
    pub value: T,
    pub tick: Tick,
}

/// By tailnet, and then by ID or name. Headscale counts its IDs up from 1, so two servers have the same ones.
#[derive(Clone)]
pub(super) struct Writes<T>(HashMap<String, HashMap<String, Written<T>>>);

impl<T> Default for Writes<T> {
    fn default() -> Self {
        Writes(HashMap::new())
    }
}

impl<T> Writes<T> {
    pub fn get(&self, tailnet: &str, id: &str) -> Option<&Written<T>> {
        self.0.get(tailnet)?.get(id)
    }

    pub fn on(&self, tailnet: &str) -> impl Iterator<Item = &T> {
        self.0.get(tailnet).into_iter().flat_map(HashMap::values).map(|written| &written.value)
    }

    fn insert(&mut self, tailnet: &str, id: &str, value: T, tick: Tick) {
        self.0.entry(tailnet.to_owned()).or_default().insert(id.to_owned(), Written { value, tick });
    }

    /// Returns the IDs.
    fn remove_older(&mut self, tailnet: &str, than: Tick) -> Vec<String> {
        let Some(writes) = self.0.get_mut(tailnet) else { return Vec::new() };
        writes.extract_if(|_, written| written.tick < than).map(|(id, _)| id).collect()
    }
}

#[derive(Clone, Default)]
pub struct Facts {
    pub(super) answers: BTreeMap<Query, Known>,
    pub(super) devices: Writes<Option<Device>>,
    pub(super) services: Writes<Option<TailscaleService>>,
    /// Auth keys that we created (true) or revoked (false).
    pub(super) keys: Writes<bool>,
    /// The queries that are in flight, and when each was sent.
    open: BTreeMap<Query, Tick>,
    /// Set when there are no credentials. It is then the result of every query to a tailnet.
    pub without_tailnets: Option<ReadGap>,
    pub(super) journal: Journal,
}

impl Facts {
    /// Records that a query is being sent. Returns false if it is already in flight.
    pub fn put_question(&mut self, query: &Query, asked: Tick) -> bool {
        *self.open.entry(query.clone()).or_insert(asked) == asked
    }

    /// Records that a query has ended. Returns false if it was cancelled meanwhile, in which case its answer may be out
    /// of date or from other credentials.
    pub fn close_question(&mut self, query: &Query, asked: Tick) -> bool {
        self.open.get(query) == Some(&asked) && self.open.remove(query).is_some()
    }

    pub fn is_asking(&self, tailnet: &str) -> bool {
        self.open.keys().any(|query| query.tailnet() == Some(tailnet))
    }

    pub fn drop_questions(&mut self) {
        self.open.clear();
    }

    pub fn learn(&mut self, query: Query, answer: Result<Answer, ReadGap>, asked: Tick) {
        self.journal.add(Dependency::Answer(&query));
        let earlier = self.answers.get_mut(&query).filter(|known| known.answer.is_ok());
        match (earlier, &answer) {
            (Some(earlier), Err(gap)) if gap.kind == ReadGapKind::Failed && query.tailnet().is_some() => {
                earlier.outdated = Some(gap.clone());
                return;
            }
            (Some(earlier), Ok(later)) => {
                let differing = earlier.answer.iter().flat_map(|earlier| differing_entries(earlier, later));
                differing.for_each(|entry| self.journal.add(Dependency::Entry(entry)));
            }
            _ => self.journal.add(Dependency::Answered(&query)),
        }
        if let (Some(tailnet), Ok(answer)) = (query.tailnet(), &answer) {
            self.supersede(tailnet, answer, asked);
        }
        self.answers
            .insert(query, Known { answer: Arc::new(answer), asked, outdated: None, is_used: Cell::new(false) });
    }

    /// Forgets the results of our own writes that are older than this list, since the list now includes them.
    fn supersede(&mut self, tailnet: &str, list: &Answer, asked: Tick) {
        let older = match list {
            Answer::Devices(_) => self.devices.remove_older(tailnet, asked),
            Answer::Services(_) => self.services.remove_older(tailnet, asked),
            Answer::Keys(_) => self.keys.remove_older(tailnet, asked),
            _ => Vec::new(),
        };
        older.iter().for_each(|id| self.journal.add(Dependency::Entry(id)));
    }

    pub fn wrote_device(&mut self, tailnet: &str, id: &str, value: Option<Device>, tick: Tick) {
        self.journal.add(Dependency::Entry(id));
        if value.is_some() {
            // The write may have renamed the device, which matters to anything that looks devices up by name.
            self.journal.add(Dependency::Answer(&Query::Devices { tailnet: tailnet.to_owned() }));
        }
        self.devices.insert(tailnet, id, value, tick);
    }

    pub fn wrote_service(&mut self, id: &ServiceId, value: Option<TailscaleService>, tick: Tick) {
        self.journal.add(Dependency::Entry(&id.name));
        self.services.insert(&id.tailnet, &id.name, value, tick);
    }

    pub fn wrote_key(&mut self, tailnet: &str, id: &str, is_usable: bool, tick: Tick) {
        self.journal.add(Dependency::Entry(id));
        self.keys.insert(tailnet, id, is_usable, tick);
    }

    pub fn forget(&mut self, query: &Query) {
        self.open.remove(query);
        if self.answers.remove(query).is_some() {
            self.journal.add(Dependency::Answer(query));
            self.journal.add(Dependency::Answered(query));
        }
    }

    fn forget_those(&mut self, is_meant: impl Fn(&Query, &Known) -> bool) {
        let meant = self.answers.iter().filter(|(query, known)| is_meant(query, known));
        Vec::from_iter(meant.map(|(query, _)| query.clone())).iter().for_each(|query| self.forget(query));
    }

    pub fn forget_tailnet(&mut self, name: &str) {
        self.open.retain(|query, _| query.tailnet() != Some(name));
        self.forget_those(|query, _| query.tailnet() == Some(name));
    }

    pub fn forget_late(&mut self) {
        self.forget_those(|_, known| known.gap().is_some_and(|gap| gap.kind == ReadGapKind::Late));
    }

    /// Returns the queries to refresh, out of those that `is_due` picks. Answers that no plan has used are dropped
    /// instead.
    pub fn begin_renewal(&mut self, is_due: impl Fn(&Query) -> bool) -> Vec<Query> {
        // Hosts cost one call for each Tailscale Service. Those with no unapproved host are refreshed only by
        // `World::host_questions`.
        let in_order = self
            .answers
            .iter()
            .filter(|(query, known)| matches!(query, Query::Hosts(_)) && !known.has_unapproved_hosts());
        let in_order = BTreeSet::from_iter(in_order.map(|(query, _)| query.clone()));
        let is_due = |query: &Query| is_due(query) && !in_order.contains(query);
        self.forget_those(|query, known| is_due(query) && !query.is_tailnet_list() && !known.is_used.get());
        self.answers.keys().filter(|query| is_due(query)).cloned().collect()
    }

    pub fn knows(&self, query: &Query) -> bool {
        self.known(query).is_some()
    }

    /// The stored answer, if there is one. This makes no query and records no dependency.
    pub fn known(&self, query: &Query) -> Option<&Answer> {
        self.answers.get(query)?.answer.as_ref().as_ref().ok()
    }

    /// Whether the last query to a tailnet took too long for a preview to wait for it.
    pub fn is_late(&self, tailnet: &str) -> bool {
        self.gaps().any(|(query, gap)| query.tailnet() == Some(tailnet) && gap.kind == ReadGapKind::Late)
    }

    /// Each query whose last attempt failed, with the reason.
    pub fn gaps(&self) -> impl Iterator<Item = (&Query, &ReadGap)> {
        self.answers.iter().filter_map(|(query, known)| Some((query, known.gap()?)))
    }

    /// Why answers that are still in use could not be refreshed.
    pub fn outdated(&self) -> impl Iterator<Item = &ReadGap> {
        self.answers.values().filter_map(|known| known.outdated.as_ref())
    }
}

impl Known {
    fn has_unapproved_hosts(&self) -> bool {
        matches!(&*self.answer, Ok(Answer::UnapprovedHosts(hosts)) if !hosts.is_empty())
    }

    fn gap(&self) -> Option<&ReadGap> {
        self.answer.as_ref().as_ref().err().or(self.outdated.as_ref())
    }
}

fn differing_entries<'a>(earlier: &'a Answer, later: &'a Answer) -> Vec<&'a String> {
    match (earlier, later) {
        (Answer::Devices(earlier), Answer::Devices(later)) => differing(earlier, later).collect(),
        (Answer::Services(earlier), Answer::Services(later)) => differing(earlier, later).collect(),
        (Answer::Keys(earlier), Answer::Keys(later)) => differing(earlier, later).collect(),
        _ => Vec::new(),
    }
}

/// The keys that only one map has, or whose values differ.
pub fn differing<'a, K: Ord, V: PartialEq>(
    one: &'a BTreeMap<K, V>,
    other: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = &'a K> {
    let (mut one, mut other) = (one.iter().peekable(), other.iter().peekable());
    std::iter::from_fn(move || {
        while one.peek().is_some() && one.peek() == other.peek() {
            one.next();
            other.next();
        }
        let key = [one.peek(), other.peek()].into_iter().flatten().map(|(key, _)| *key).min()?;
        one.next_if(|(next, _)| *next == key);
        other.next_if(|(next, _)| *next == key);
        Some(key)
    })
}
