//! The `World`: the objects that have been read, indexed by the resource that each belongs to.

use super::read_set::Journal;
use super::tracked::{Reads, Tracked};
use super::{
    Dependency, DirtySet, Facts, History, Ledger, LedgerError, ListId, Listing, Ownership, Query, ReadGap, Role,
    Source, TailnetRecords, Tick, classify, differing, trim,
};
use crate::api::description::Listed;
use crate::api::{Key, Kind, Object, Part, names};
use crate::settings::Settings;
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The failed writes for one resource.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub message: String,
    /// The target of the first write that failed.
    pub first: String,
    /// The failed writes to Kubernetes. None is tried again in this run, not even to report the failure.
    pub targets: Vec<(Key, Part)>,
}

/// Each field is either `Tracked`, or one of the [`GlobalInputs`], or of no use to a plan. [`World::global_inputs`] names
/// them all, so a new field does not compile until it has been given one of those roles.
#[derive(Clone)]
pub struct World {
    pub settings: Arc<Settings>,
    /// A plan that will change at some time must say so, through `View::has_passed`.
    pub now: Timestamp,
    /// The cluster's DNS domain, if this process runs in the cluster.
    pub resolver_domain: Option<String>,
    /// The ID of the credentials for each tailnet, where they have one.
    pub clients: BTreeMap<String, String>,
    /// Offline, the key of every object in the files of either revision. Any other object may exist in the cluster.
    pub in_files: Option<Arc<BTreeSet<Key>>>,
    /// The ledger without the resources' records. `None` if it cannot be read.
    ledger_heading: Option<Ledger>,

    pub facts: Tracked<Facts>,
    pub listings: Tracked<Listings>,
    /// Resources for which a write failed. Only their status is written until the next try.
    pub failures: Tracked<BTreeMap<Key, Failure>>,
    pub history: Tracked<History>,
    objects: Tracked<BTreeMap<Key, (Arc<Object>, Tick)>>,
    /// See [`World::declaration`].
    pub(super) declarations: Tracked<BTreeMap<Key, Object>>,
    /// The objects that may be resources for tsk8s to serve.
    parents: Tracked<BTreeSet<Key>>,
    children: Tracked<BTreeMap<Key, BTreeMap<Key, Role>>>,
    ledger: Tracked<Result<Arc<Ledger>, LedgerError>>,

    pub reads: Reads,
    clock: Tick,
    pub(super) journal: Journal,
}

type Listings = BTreeMap<ListId, (Source, Listing)>;

/// Inputs that nearly every plan reads and that seldom change. When one does, everything is planned again.
#[derive(PartialEq)]
pub struct GlobalInputs {
    settings: Arc<Settings>,
    resolver_domain: Option<String>,
    clients: BTreeMap<String, String>,
    in_files: Option<Arc<BTreeSet<Key>>>,
    ledger_heading: Option<Ledger>,
}

impl World {
    pub fn new(settings: Settings, now: Timestamp) -> World {
        World {
            settings: Arc::new(settings),
            now,
            resolver_domain: None,
            clients: BTreeMap::new(),
            in_files: None,
            ledger_heading: Some(Ledger::default()),
            facts: Tracked::default(),
            listings: Tracked::default(),
            failures: Tracked::default(),
            history: Tracked::default(),
            objects: Tracked::default(),
            declarations: Tracked::default(),
            parents: Tracked::default(),
            children: Tracked::default(),
            ledger: Tracked::new(Ok(Arc::default())),
            reads: Reads::default(),
            clock: 0,
            journal: Journal::default(),
        }
    }

    pub fn global_inputs(&self) -> GlobalInputs {
        let World {
            settings,
            resolver_domain,
            clients,
            in_files,
            ledger_heading,
            facts: Tracked { .. },
            listings: Tracked { .. },
            failures: Tracked { .. },
            history: Tracked { .. },
            objects: Tracked { .. },
            declarations: Tracked { .. },
            parents: Tracked { .. },
            children: Tracked { .. },
            ledger: Tracked { .. },
            now: _,
            reads: _,
            clock: _,
            journal: _,
        } = self;
        GlobalInputs {
            settings: settings.clone(),
            resolver_domain: resolver_domain.clone(),
            clients: clients.clone(),
            in_files: in_files.clone(),
            ledger_heading: ledger_heading.clone(),
        }
    }

    /// All facts at once. Plans use the narrower methods of `View`, which let them be reused.
    pub fn facts(&self) -> &Facts {
        self.facts.read(&self.reads, Dependency::Untracked)
    }

    pub fn listings(&self) -> &Listings {
        self.listings.read(&self.reads, Dependency::Untracked)
    }

    pub(super) fn listing(&self, id: &ListId) -> Option<&(Source, Listing)> {
        self.listings.read(&self.reads, Dependency::Listing(id.kind)).get(id)
    }

    pub fn set_listing(&mut self, source: Source, listing: Listing) {
        self.listings.edit().insert(source.id(), (source, listing));
    }

    /// Whether this run has tried to list the kind.
    pub fn is_listed(&self, kind: Kind) -> bool {
        self.listing(&ListId::new(kind, "")).is_some()
    }

    pub fn lists_gateways(&self) -> bool {
        Kind::all().any(|kind| kind.description().listed == Listed::ForGateways && self.is_listed(kind))
    }

    pub fn failures(&self) -> &BTreeMap<Key, Failure> {
        self.failures.read(&self.reads, Dependency::Untracked)
    }

    pub fn failure(&self, resource: &Key) -> Option<&Failure> {
        self.failures.read(&self.reads, Dependency::Key(resource)).get(resource)
    }

    pub fn history(&self) -> &History {
        self.history.read(&self.reads, Dependency::Untracked)
    }

    /// Whether a child is still exactly what the API server returned for our write.
    pub fn is_reply(&self, resource: &Key, child: &Object) -> bool {
        self.history.read(&self.reads, Dependency::Key(resource)).is_reply(resource, child)
    }

    /// Moves what has changed since the last call into `dirty`.
    pub fn drain_dirty(&mut self, dirty: &mut DirtySet) {
        self.journal.drain_into(dirty);
        self.facts.edit().journal.drain_into(dirty);
    }

    /// Whether a resource, its children or its ledger records have changed since the last round.
    pub fn has_news_of(&self, key: &Key) -> bool {
        self.journal.has(Dependency::Key(key))
    }

    pub fn get(&self, key: &Key) -> Option<&Arc<Object>> {
        self.objects.read(&self.reads, Dependency::Key(key)).get(key).map(|(object, _)| object)
    }

    /// Whether it holds files alone, with no cluster below them.
    pub fn is_offline(&self) -> bool {
        self.in_files.is_some()
    }

    pub fn may_exist_unseen(&self, key: &Key) -> bool {
        self.in_files.as_ref().is_some_and(|keys| !keys.contains(key))
    }

    /// A key in the operator's namespace.
    pub fn local_key(&self, kind: Kind, name: &str) -> Key {
        kind.key(&self.settings.namespace, name)
    }

    pub fn local(&self, kind: Kind, name: &str) -> Option<&Arc<Object>> {
        self.get(&self.local_key(kind, name))
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Arc<Object>> {
        let from_the_first = self.objects.read(&self.reads, Dependency::Kind(kind)).range(kind.key("", "")..);
        from_the_first.take_while(move |(key, _)| key.kind == kind).map(|(_, (object, _))| object)
    }

    pub fn all_within(&self, kind: Kind, namespace: &str) -> impl Iterator<Item = &Arc<Object>> + use<'_> {
        self.starting_with(kind.key(namespace, ""))
    }

    /// Those of the same kind and namespace whose names start with that of `prefix`.
    pub fn starting_with(&self, prefix: Key) -> impl Iterator<Item = &Arc<Object>> {
        let objects = self.objects.read(&self.reads, Dependency::Within(prefix.kind, &prefix.namespace));
        let from_the_first = objects.range(prefix.clone()..).map(|(_, (object, _))| object);
        from_the_first.take_while(move |it| {
            it.key.kind == prefix.kind && it.key.namespace == prefix.namespace && it.key.name.starts_with(&*prefix.name)
        })
    }

    pub fn parents(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.parents.read(&self.reads, Dependency::Parents).iter().filter_map(|key| self.get(key))
    }

    /// Parents that children point to, whether or not they exist.
    pub fn named_parents(&self) -> impl Iterator<Item = &Key> {
        self.children.read(&self.reads, Dependency::Parents).keys()
    }

    pub fn named_parents_of(&self, kind: Kind) -> impl Iterator<Item = &Key> {
        let from_the_first = self.children.read(&self.reads, Dependency::ParentsOf(kind)).range(kind.key("", "")..);
        from_the_first.map(|(key, _)| key).take_while(move |key| key.kind == kind)
    }

    /// Every resource that may need serving, or that has children or ledger records, in order.
    pub fn resources(&self) -> Vec<&Key> {
        let recorded = self.ledger().into_iter().flat_map(|ledger| ledger.tailnet_records.keys());
        let parents = self.parents.read(&self.reads, Dependency::Parents);
        let mut keys = Vec::from_iter(parents.iter().chain(self.named_parents()).chain(recorded));
        keys.sort();
        keys.dedup();
        keys
    }

    pub fn children(&self, parent: &Key) -> impl Iterator<Item = (&Arc<Object>, Role)> + use<'_> {
        let children = self.children.read(&self.reads, Dependency::Key(parent)).get(parent).into_iter().flatten();
        let objects = self.objects.read(&self.reads, Dependency::Key(parent));
        children.filter_map(|(key, role)| Some((&objects.get(key)?.0, *role)))
    }

    /// The Secrets of one sort, each with its resource.
    pub fn secrets(&self, is_meant: fn(Role) -> bool) -> impl Iterator<Item = (&Key, &Arc<Object>)> {
        let objects = self.objects.read(&self.reads, Dependency::Parents);
        self.children.read(&self.reads, Dependency::Parents).iter().flat_map(move |(parent, children)| {
            let meant = children.iter().filter(move |(key, role)| key.kind == Kind::Secret && is_meant(**role));
            meant.filter_map(move |(key, _)| Some((parent, &objects.get(key)?.0)))
        })
    }

    pub fn is_child(&self, parent: &Key, child: &Key) -> bool {
        let children = self.children.read(&self.reads, Dependency::Key(parent)).get(parent);
        children.is_some_and(|children| children.contains_key(child))
    }

    /// The object of this name in the operator's namespace, if it is `parent`'s.
    pub fn child(&self, parent: &Key, kind: Kind, name: &str) -> Option<&Arc<Object>> {
        self.local(kind, name).filter(|object| self.is_child(parent, &object.key))
    }

    pub fn tick_of(&self, key: &Key) -> Tick {
        self.objects.read(&self.reads, Dependency::Key(key)).get(key).map_or(0, |(_, tick)| *tick)
    }

    pub fn next_tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    pub fn ledger(&self) -> Result<&Ledger, &LedgerError> {
        self.ledger.read(&self.reads, Dependency::Ledger).as_deref()
    }

    /// The ledger without the resources' records. It is one of the [`GlobalInputs`].
    pub fn ledger_heading(&self) -> Option<&Ledger> {
        self.ledger_heading.as_ref()
    }

    pub fn tailnet_records(&self, parent: &Key) -> Option<&TailnetRecords> {
        self.ledger.read(&self.reads, Dependency::Key(parent)).as_ref().ok()?.tailnet_records.get(parent)
    }

    pub fn is_installed(&self, kind: Kind) -> bool {
        !matches!(self.listing(&ListId::new(kind, "")), Some((_, Listing::NotInstalled)))
    }

    pub fn unreadable(&self, kind: Kind) -> Option<&ReadGap> {
        match self.listing(&ListId::new(kind, "")) {
            Some((_, Listing::Missing(gap))) => Some(gap),
            _ => None,
        }
    }

    /// True for a read-only run that may not read Secrets.
    pub fn secrets_unreadable(&self) -> bool {
        self.unreadable(Kind::Secret).is_some()
    }

    pub fn insert(&mut self, object: impl Into<Arc<Object>>) {
        let object = object.into();
        let unchanged =
            self.objects.edit().get(&object.key).filter(|(held, _)| held.is_same_as(&object)).map(|(_, tick)| *tick);
        if let Some(tick) = unchanged {
            self.objects.edit().insert(object.key.clone(), (object, tick));
            return;
        }
        let key = object.key.clone();
        if self.is_ledger(&key) {
            self.set_ledger(Ledger::read(&object));
        }
        self.set_declaration(&object);
        self.take_out(&key);
        let tick = self.next_tick();
        self.objects.edit().insert(key.clone(), (object, tick));
        self.index(&key);
        self.certificate_rights(&key).iter().for_each(|right| self.index(right));
    }

    pub fn remove(&mut self, key: &Key) {
        if self.objects.edit().contains_key(key) {
            self.remove_declaration(key);
            self.take_out(key);
            if self.is_ledger(key) {
                self.set_ledger(Ok(Ledger::default()));
            }
        }
    }

    fn take_out(&mut self, key: &Key) {
        for dependency in
            [Dependency::Key(key), Dependency::Kind(key.kind), Dependency::Within(key.kind, &key.namespace)]
        {
            self.journal.add(dependency);
        }
        if !self.objects.edit().contains_key(key) {
            return;
        }
        let rights = self.certificate_rights(key);
        rights.iter().chain([key]).for_each(|key| self.unindex(key));
        self.objects.edit().remove(key);
        rights.iter().for_each(|right| self.index(right));
        if key.kind.is_parent() {
            self.facts.edit().forget(&Query::Absence(key.clone()));
        }
    }

    fn set_ledger(&mut self, ledger: Result<Ledger, LedgerError>) {
        self.journal.add(Dependency::Ledger);
        if let (Ok(earlier), Ok(later)) = (self.ledger.edit(), &ledger) {
            differing(&earlier.tailnet_records, &later.tailnet_records)
                .for_each(|key| self.journal.add(Dependency::Key(key)));
        } else {
            self.journal = Journal::default();
        }
        self.ledger_heading = ledger.as_ref().ok().map(Ledger::heading);
        *self.ledger.edit() = ledger.map(Arc::new);
    }

    /// Which resource an object belongs to. The official operator puts no parent label on the Role and RoleBinding for
    /// a certificate, so those belong with the Secret of the same name.
    fn ownership(&self, object: &Object) -> Ownership {
        let own = classify(object, &self.settings.namespace);
        if own == Ownership::Spare
            && matches!(object.key.kind, Kind::Role | Kind::RoleBinding)
            && let Some(secret) = self.get(&object.key.twin(Kind::Secret))
            && let of_secret @ Ownership::Child(_, Role::Certificate) = classify(secret, &self.settings.namespace)
        {
            return of_secret;
        }
        own
    }

    /// The objects whose ownership can depend on this one.
    fn certificate_rights(&self, key: &Key) -> Vec<Key> {
        if key.kind != Kind::Secret {
            return Vec::new();
        }
        let twins = [Kind::Role, Kind::RoleBinding].map(|kind| key.twin(kind));
        twins.into_iter().filter(|twin| self.get(twin).is_some()).collect()
    }

    fn index(&mut self, key: &Key) {
        let Some(object) = self.get(key) else { return };
        if let Ownership::Child(parent, role) = self.ownership(object) {
            self.journal.add(Dependency::Key(&parent));
            self.journal.add(Dependency::Parents);
            self.journal.add(Dependency::ParentsOf(parent.kind));
            self.children.edit().entry(parent).or_default().insert(key.clone(), role);
        } else if trim::may_be_ours(object) {
            self.journal.add(Dependency::Parents);
            self.parents.edit().insert(key.clone());
        }
    }

    fn unindex(&mut self, key: &Key) {
        if self.parents.edit().remove(key) {
            self.journal.add(Dependency::Parents);
        }
        let Some(Ownership::Child(parent, _)) = self.get(key).map(|object| self.ownership(object)) else { return };
        let Some(children) = self.children.edit().get_mut(&parent) else { return };
        children.remove(key);
        self.journal.add(Dependency::Key(&parent));
        self.journal.add(Dependency::Parents);
        if children.is_empty() {
            self.journal.add(Dependency::ParentsOf(parent.kind));
            self.children.edit().remove(&parent);
        }
    }

    /// Stores an object from the API server, unless a later version is already stored.
    pub fn absorb(&mut self, object: Object) {
        if self.get(&object.key).is_none_or(|held| object.version() == 0 || held.version() <= object.version()) {
            self.insert(trim::trim(object, &self.settings.namespace));
        }
    }

    /// Stores a whole list of trimmed objects, as of `version`.
    pub fn absorb_list(&mut self, source: Source, objects: Vec<Object>, version: u128) {
        let newer = |held: &Object| version != 0 && held.version() > version;
        let id = source.id();
        let mut stale: BTreeSet<Key> = self
            .all(source.kind)
            .filter(|held| id.covers(&held.key) && !newer(held))
            .map(|held| held.key.clone())
            .collect();
        for object in objects {
            stale.remove(&object.key);
            if !self.get(&object.key).is_some_and(|held| newer(held)) {
                self.insert(object);
            }
        }
        stale.iter().for_each(|key| self.remove(key));
        self.set_listing(source, Listing::Complete);
    }

    /// Copies the answers that a preview fetched on a copy of this `World`, so that they are not fetched again.
    pub fn learn_from(&mut self, copy: &World) {
        self.clock = self.clock.max(copy.clock);
        let real = copy.facts().answers.iter().filter(|(query, _)| !matches!(query, Query::Absence(_)));
        self.facts.edit().answers.extend(real.map(|(query, answer)| (query.clone(), answer.clone())));
        self.journal = Journal::default();
    }

    fn is_ledger(&self, key: &Key) -> bool {
        key.kind == Kind::ConfigMap && &*key.name == names::LEDGER
    }
}
