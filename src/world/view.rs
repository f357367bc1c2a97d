//! The planner's access to the `World` during one round. It records what was read, and which queries lack an answer.

use super::facts::Written;
use super::{
    Answer, Dependency, Device, Facts, KeyState, Listing, Query, ReadGap, ReadSet, ServiceId, Shared, SharedResults,
    Source, TailscaleService, Tick, Trust, World,
};
use crate::api::{Key, Object};
use jiff::Timestamp;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

static NOT_YET: LazyLock<ReadGap> = LazyLock::new(|| ReadGap::unchecked("not read yet"));

/// Whether a device is on its tailnet.
pub enum Presence<'w> {
    Present(&'w Device),
    Gone,
    Unknown,
}

type DevicesByName<'w> = HashMap<&'w str, &'w Device>;

pub struct View<'w> {
    pub world: &'w World,
    /// For the work being tracked. Its dependencies so far are in `World::reads`.
    read_set: RefCell<ReadSet>,
    /// Each distinct set of gaps in this round, so that read sets can share them.
    gap_sets: RefCell<BTreeSet<Rc<BTreeSet<ReadGap>>>>,
    devices_by_name: RefCell<HashMap<String, Rc<DevicesByName<'w>>>>,
    owner_id: OnceCell<Shared<String>>,
    /// `--force`: accept whichever tailnet the credentials reach.
    pub(super) accepts_any_tailnet: bool,
    pub(super) trust: SharedResults<String, Trust>,
}

impl<'w> View<'w> {
    pub fn new(world: &'w World, accepts_any_tailnet: bool) -> View<'w> {
        let (read_set, gap_sets, devices_by_name, owner_id, trust) = Default::default();
        View { world, read_set, gap_sets, devices_by_name, owner_id, accepts_any_tailnet, trust }
    }

    /// Runs `work` with a read set of its own, and returns that with the result.
    pub fn tracked<T>(&self, work: impl FnOnce() -> T) -> (T, ReadSet) {
        self.continued(ReadSet::default(), work)
    }

    /// As [`View::tracked`], but adds to the read set of work that was started earlier.
    pub fn continued<T>(&self, mut read_set: ReadSet, work: impl FnOnce() -> T) -> (T, ReadSet) {
        let mut reads = std::mem::take(&mut read_set.reads);
        let outer = self.read_set.replace(read_set);
        let result = self.world.reads.record(&mut reads, work);
        let mut read_set = self.read_set.replace(outer);
        read_set.reads = reads;
        read_set.compact();
        let mut gap_sets = self.gap_sets.borrow_mut();
        match gap_sets.get(&read_set.gaps) {
            Some(same) => read_set.gaps = same.clone(),
            None => _ = gap_sets.insert(read_set.gaps.clone()),
        }
        (result, read_set)
    }

    fn shared_result<T>(&self, work: impl FnOnce() -> T) -> Shared<T> {
        let (value, read_set) = self.tracked(work);
        Shared { value, read_set: Rc::new(read_set) }
    }

    /// Runs `work` for the first caller in a round. Every caller gets its result, and depends on what it read.
    pub fn shared_once<'s, T>(&self, cell: &'s OnceCell<Shared<T>>, work: impl FnOnce() -> T) -> &'s T {
        let shared = cell.get_or_init(|| self.shared_result(work));
        self.depend_on(shared.read_set.clone());
        &shared.value
    }

    /// As [`View::shared_once`], but once for each key.
    pub fn shared<K: Hash + Eq, T: Clone>(&self, results: &SharedResults<K, T>, key: K, work: impl FnOnce() -> T) -> T {
        let known = results.0.borrow().get(&key).cloned();
        let shared = known.unwrap_or_else(|| {
            let shared = self.shared_result(work);
            results.0.borrow_mut().insert(key, shared.clone());
            shared
        });
        self.depend_on(shared.read_set);
        shared.value
    }

    /// Makes the work being tracked depend on all that other work read.
    pub fn depend_on(&self, other: Rc<ReadSet>) {
        let mut read_set = self.read_set.borrow_mut();
        // A loop often uses one shared result many times in a row. `compact` removes any other repeats.
        if !read_set.parts.iter().rev().take(8).any(|part| Rc::ptr_eq(part, &other)) {
            read_set.add_side_results(&other);
            read_set.parts.push(other);
        }
    }

    /// Adds the queries, gaps and wake-up time of `other` to the work being tracked.
    pub fn add_side_results(&self, other: &ReadSet) {
        self.read_set.borrow_mut().add_side_results(other);
    }

    /// The queries, gaps and wake-up time of the round as a whole.
    pub fn take_side_results(&self) -> ReadSet {
        self.read_set.take()
    }

    pub fn add_query(&self, query: Query) {
        self.world.reads.add(Dependency::Answer(&query));
        self.read_set.borrow_mut().queries.insert(query);
    }

    pub fn await_outside(&self) {
        self.read_set.borrow_mut().awaits_outside = true;
    }

    pub fn depend_on_order(&self) {
        self.read_set.borrow_mut().is_order_bound = true;
    }

    pub fn owner_id(&self) -> &str {
        self.shared_once(&self.owner_id, || self.world.owner_id()).as_str()
    }

    /// The owner ID, if any, that makes a Tailscale Service belong to this cluster or to `parent`.
    pub fn our_owner(&self, service: &TailscaleService, parent: &Key) -> Option<String> {
        service.our_owner(self.owner_id(), self.world.get(parent).map(Arc::as_ref))
    }

    /// Whether `time` has come. If not, the resource is planned again at that time.
    pub fn has_passed(&self, time: Timestamp) -> bool {
        if time > self.world.now {
            let wake = &mut self.read_set.borrow_mut().wake;
            *wake = Some(wake.map_or(time, |wake| wake.min(time)));
        }
        time <= self.world.now
    }

    fn facts(&self, dependency: Dependency) -> &'w Facts {
        self.world.facts.read(&self.world.reads, dependency)
    }

    /// An answer that was fetched no earlier than `since`. If there is none, the query is made. The caller must report
    /// a gap.
    ///
    /// With `since` 0 any answer will do, even one that could not be refreshed.
    pub fn ask(&self, query: Query, since: Tick) -> Result<(&'w Answer, Tick), &'w ReadGap> {
        let facts = self.facts(Dependency::Answer(&query));
        if let Some(known) = facts.answers.get(&query) {
            known.is_used.set(true);
            match (&*known.answer, &known.outdated) {
                (Err(gap), _) => return Err(gap),
                (_, Some(gap)) if since > 0 => return Err(gap),
                (Ok(answer), _) if known.asked >= since => return Ok((answer, known.asked)),
                _ => {}
            }
        }
        if let Some(gap) = facts.without_tailnets.as_ref().filter(|_| query.tailnet().is_some()) {
            return Err(gap);
        }
        self.add_query(query);
        Err(&NOT_YET)
    }

    /// A stored list, for looking up one entry. The caller then depends on that entry alone, and not on the whole list.
    fn glance(&self, list: &Query, entry: &str) -> Option<&'w Answer> {
        self.world.reads.add(Dependency::Answered(list));
        self.facts(Dependency::Entry(entry)).known(list)
    }

    /// The device from the stored list, if there is one. This makes no query, so it suits reports.
    pub fn known_device(&self, tailnet: &str, id: &str) -> Option<&'w Device> {
        match self.glance(&Query::Devices { tailnet: tailnet.to_owned() }, id)? {
            Answer::Devices(devices) => devices.get(id),
            _ => None,
        }
    }

    /// As [`View::known_device`].
    pub fn known_service(&self, id: &ServiceId) -> Option<&'w TailscaleService> {
        let listed = self.glance(&Query::Services { tailnet: id.tailnet.clone() }, &id.name);
        match (self.written_service(id), listed) {
            (Some(written), _) => written.value.as_ref(),
            (None, Some(Answer::Services(services))) => services.get(&id.name),
            _ => None,
        }
    }

    fn written_service(&self, id: &ServiceId) -> Option<&'w Written<Option<TailscaleService>>> {
        self.facts(Dependency::Entry(&id.name)).services.get(&id.tailnet, &id.name)
    }

    /// Why one of a tailnet's lists could not be refreshed.
    pub(super) fn outdated(&self, tailnet: &str) -> Option<&'w ReadGap> {
        let name = || tailnet.to_owned();
        let lists =
            [Query::Devices { tailnet: name() }, Query::Keys { tailnet: name() }, Query::Services { tailnet: name() }];
        lists.iter().find_map(|list| self.facts(Dependency::Answer(list)).answers.get(list)?.outdated.as_ref())
    }

    /// As [`View::ask`], but a gap is reported with the plan.
    pub fn consult(&self, query: Query, since: Tick) -> Option<(&'w Answer, Tick)> {
        self.ask(query, since).map_err(|gap| self.note(gap)).ok()
    }

    pub fn note(&self, gap: &ReadGap) {
        if *gap != *NOT_YET {
            self.read_set.borrow_mut().add_gap(gap);
        }
    }

    /// The gaps so far that do not fail a run, for a caller that will not wait for further answers.
    pub fn unchecked(&self) -> BTreeSet<ReadGap> {
        self.read_set.borrow().gaps.iter().filter(|gap| !gap.is_failure()).cloned().collect()
    }

    /// Objects of a kind that not every run reads.
    pub fn listed(&self, source: Source) -> Result<impl Iterator<Item = &'w Arc<Object>> + use<'w>, &'w ReadGap> {
        match self.world.listing(&source.id()).filter(|(held, _)| *held == source) {
            Some((_, Listing::Missing(gap))) => Err(gap),
            Some(_) => Ok(self.world.all(source.kind)),
            None => {
                self.add_query(Query::List(source));
                Err(&NOT_YET)
            }
        }
    }

    pub fn devices(&self, tailnet: &str, since: Tick) -> Option<(&'w BTreeMap<String, Device>, Tick)> {
        match self.consult(Query::Devices { tailnet: tailnet.to_owned() }, since)? {
            (Answer::Devices(devices), asked) => Some((devices, asked)),
            _ => None,
        }
    }

    /// `named` is when the device's ID was last seen in the cluster. Only an answer that is newer than that can prove
    /// it `Gone`.
    pub fn device(&self, tailnet: &str, id: &str, named: Tick) -> Presence<'w> {
        let listed = match self.glance(&Query::Devices { tailnet: tailnet.to_owned() }, id) {
            Some(Answer::Devices(devices)) => devices.get(id),
            _ => self.devices(tailnet, 0).and_then(|(devices, _)| devices.get(id)),
        };
        let written =
            self.facts(Dependency::Entry(id)).devices.get(tailnet, id).map(|written| (&written.value, written.tick));
        match (written, listed) {
            (Some((Some(device), _)), _) | (None, Some(device)) => Presence::Present(device),
            (Some((None, deleted)), _) if deleted >= named => Presence::Gone,
            (Some((None, _)), _) if self.devices(tailnet, named).is_some() => Presence::Gone,
            _ => self.unlisted_device(tailnet, id, named),
        }
    }

    /// Whether this process has deleted the device, and no list has been asked for since.
    pub fn has_deleted_device(&self, tailnet: &str, id: &str) -> bool {
        self.facts(Dependency::Entry(id)).devices.get(tailnet, id).is_some_and(|written| written.value.is_none())
    }

    /// A list can be cut short or come back empty, so a device that is missing from it is asked for by its ID.
    fn unlisted_device(&self, tailnet: &str, id: &str, named: Tick) -> Presence<'w> {
        let Some((devices, _)) = self.devices(tailnet, named) else { return Presence::Unknown };
        if let Some(device) = devices.get(id) {
            return Presence::Present(device);
        }
        if self.trust(tailnet).for_removals().is_err() {
            return Presence::Unknown;
        }
        let query = Query::Device { tailnet: tailnet.to_owned(), id: id.to_owned(), is_list_empty: devices.is_empty() };
        match self.consult(query, named) {
            Some((Answer::Device(Some(device)), _)) => Presence::Present(device),
            Some((Answer::Device(None), _)) => Presence::Gone,
            _ => Presence::Unknown,
        }
    }

    /// The device whose MagicDNS name starts with `label`.
    pub fn device_named(&self, tailnet: &str, label: &str) -> Option<&'w Device> {
        let (devices, _) = self.devices(tailnet, 0)?;
        let index = || {
            let facts = self.facts(Dependency::Answer(&Query::Devices { tailnet: tailnet.to_owned() }));
            let all = devices.values().chain(facts.devices.on(tailnet).flatten());
            Rc::new(all.filter(|it| !it.is_external).map(|it| (it.label(), it)).collect())
        };
        let by_name = self.devices_by_name.borrow_mut().entry(tailnet.to_owned()).or_insert_with(index).clone();
        match self.device(tailnet, &by_name.get(label.to_lowercase().as_str())?.node_id, 0) {
            Presence::Present(device) if device.label().eq_ignore_ascii_case(label) => Some(device),
            _ => None,
        }
    }

    /// The MagicDNS domain of the tailnet that the credentials reach, unless it has no devices.
    pub fn tailnet_domain(&self, tailnet: &str) -> Option<&'w str> {
        let (devices, _) = self.devices(tailnet, 0)?;
        devices.values().find_map(Device::domain)
    }

    pub fn service(&self, id: &ServiceId) -> Result<Option<&'w TailscaleService>, &'w ReadGap> {
        let list = Query::Services { tailnet: id.tailnet.clone() };
        let at_hand = self.glance(&list, &id.name);
        if let Some(Answer::Services(services)) = at_hand
            && let (None, Some(service)) = (self.written_service(id), services.get(&id.name))
        {
            return Ok(Some(service));
        }
        let listed = self.ask(list, 0);
        match (self.written_service(id), listed) {
            (Some(written), _) => Ok(written.value.as_ref()),
            (_, Ok((Answer::Services(services), asked))) if services.is_empty() => {
                match self.ask(Query::Service(id.clone()), asked)? {
                    (Answer::Service(found), _) => Ok(found.as_deref()),
                    _ => Ok(None),
                }
            }
            (_, listed) => listed.map(|_| None),
        }
    }

    pub fn services(&self, tailnet: &str) -> Vec<(ServiceId, &'w TailscaleService)> {
        let services = match self.ask(Query::Services { tailnet: tailnet.to_owned() }, 0) {
            Ok((Answer::Services(services), _)) => services,
            // A tailnet without the feature has none, so nothing has gone unseen.
            Err(gap) if gap.kind != super::ReadGapKind::Unavailable => {
                self.note(gap);
                return Vec::new();
            }
            _ => return Vec::new(),
        };
        let ids = services.keys().map(|name| ServiceId { tailnet: tailnet.to_owned(), name: name.clone() });
        ids.filter_map(|id| self.service(&id).ok().flatten().map(|service| (id, service))).collect()
    }

    /// `None` if nobody has asked.
    pub fn unapproved_hosts(&self, id: &ServiceId) -> Option<Result<&'w [String], &'w ReadGap>> {
        let query = Query::Hosts(id.clone());
        let known = self.facts(Dependency::Answer(&query)).answers.get(&query)?;
        known.is_used.set(true);
        match &*known.answer {
            Ok(Answer::UnapprovedHosts(hosts)) => Some(Ok(hosts)),
            Ok(_) => None,
            Err(gap) => Some(Err(gap)),
        }
    }

    /// Whether this process has made or revoked the key, and no list has been asked for since.
    pub fn has_written_key(&self, tailnet: &str, id: &str) -> bool {
        self.facts(Dependency::Entry(id)).keys.get(tailnet, id).is_some()
    }

    /// A key that cannot be checked counts as usable.
    pub fn key(&self, tailnet: &str, id: &str) -> KeyState {
        let tailnet = tailnet.to_owned();
        let written = self.facts(Dependency::Entry(id)).keys.get(&tailnet, id);
        match (written, self.glance(&Query::Keys { tailnet: tailnet.clone() }, id)) {
            (Some(written), _) => return if written.value { KeyState::Usable } else { KeyState::Dead },
            (None, Some(Answer::Keys(usable))) if usable.contains_key(id) => return KeyState::Usable,
            _ => {}
        }
        match self.consult(Query::Keys { tailnet: tailnet.clone() }, 0) {
            Some((Answer::Keys(usable), _)) if !usable.contains_key(id) => {
                match self.consult(Query::Key { tailnet, id: id.to_owned() }, 0) {
                    Some((Answer::Key(state), _)) => *state,
                    _ => KeyState::Usable,
                }
            }
            _ => KeyState::Usable,
        }
    }
}
