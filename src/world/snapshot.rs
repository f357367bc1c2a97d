//! The objects that have been read, and whose each one is.

use super::{
    Applied, Facts, Gap, History, Holdings, Ledger, LedgerError, Listing, Need, Ownership, Profile, Role, Source, Tick,
    classify, ownership, trim,
};
use crate::api::names::{self, annotation};
use crate::api::specs::CommonSpec;
use crate::api::{Key, Kind, Object, Part, kept, official, placeholder};
use crate::settings::{Overrides, SettingError, Settings};
use crate::text;
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The writes for a resource that did not go through.
#[derive(Clone, Debug)]
pub struct Failure {
    pub message: String,
    /// Those that went to Kubernetes. None of them is tried again, not even to report the failure.
    pub targets: Vec<(Key, Part)>,
}

#[derive(Clone)]
pub struct World {
    pub settings: Arc<Settings>,
    pub now: Timestamp,
    pub facts: Facts,
    pub listings: BTreeMap<Kind, (Source, Listing)>,
    /// Resources for which a write failed. Only their status is written until the next try.
    pub failures: BTreeMap<Key, Failure>,
    pub history: History,
    /// The cluster's DNS domain, if this process runs in the cluster.
    pub resolver_domain: Option<String>,
    /// The ID of the credentials for each tailnet, where they have one.
    pub clients: BTreeMap<String, String>,
    /// With no cluster: all that the files hold, in either revision. The cluster may have any other object.
    pub in_files: Option<Arc<BTreeSet<Key>>>,
    objects: BTreeMap<Key, (Arc<Object>, Tick)>,
    /// Objects that may ask something of tsk8s.
    parents: BTreeSet<Key>,
    children: BTreeMap<Key, BTreeMap<Key, Role>>,
    ledger: Result<Arc<Ledger>, LedgerError>,
    clock: Tick,
}

impl World {
    pub fn new(settings: Settings, now: Timestamp) -> World {
        World {
            settings: Arc::new(settings),
            now,
            facts: Facts::default(),
            listings: BTreeMap::new(),
            failures: BTreeMap::new(),
            history: History::default(),
            resolver_domain: None,
            clients: BTreeMap::new(),
            in_files: None,
            objects: BTreeMap::new(),
            parents: BTreeSet::new(),
            children: BTreeMap::new(),
            ledger: Ok(Arc::default()),
            clock: 0,
        }
    }

    pub fn get(&self, key: &Key) -> Option<&Arc<Object>> {
        self.objects.get(key).map(|(object, _)| object)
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
        self.objects
            .range(kind.key("", "")..)
            .take_while(move |(key, _)| key.kind == kind)
            .map(|(_, (object, _))| object)
    }

    pub fn parents(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.parents.iter().filter_map(|key| self.get(key))
    }

    /// A resource that nothing can depend on, and that has nothing yet.
    pub fn is_newcomer(&self, key: &Key) -> bool {
        !key.kind.is_custom()
            && self.parents.contains(key)
            && !self.children.contains_key(key)
            && self.get(key).is_some_and(|parent| parent.meta.finalizers.is_empty())
    }

    /// Parents that children point to, whether or not they exist.
    pub fn named_parents(&self) -> impl Iterator<Item = &Key> {
        self.children.keys()
    }

    pub fn children(&self, parent: &Key) -> impl Iterator<Item = (&Arc<Object>, Role)> + use<'_> {
        let children = self.children.get(parent).into_iter().flatten();
        children.filter_map(|(key, role)| Some((self.get(key)?, *role)))
    }

    pub fn is_child(&self, parent: &Key, child: &Key) -> bool {
        self.children.get(parent).is_some_and(|children| children.contains_key(child))
    }

    /// The object of this name in the operator's namespace, if it is `parent`'s.
    pub fn child(&self, parent: &Key, kind: Kind, name: &str) -> Option<&Arc<Object>> {
        self.local(kind, name).filter(|object| self.is_child(parent, &object.key))
    }

    pub fn tick_of(&self, key: &Key) -> Tick {
        self.objects.get(key).map_or(0, |(_, tick)| *tick)
    }

    pub fn next_tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    pub fn ledger(&self) -> Result<&Ledger, &LedgerError> {
        self.ledger.as_deref()
    }

    pub fn holdings(&self, parent: &Key) -> Option<&Holdings> {
        self.ledger().ok()?.holdings.get(parent)
    }

    pub fn is_installed(&self, kind: Kind) -> bool {
        !matches!(self.listings.get(&kind), Some((_, Listing::NotInstalled)))
    }

    pub fn unreadable(&self, kind: Kind) -> Option<&Gap> {
        match self.listings.get(&kind) {
            Some((_, Listing::Missing(gap))) => Some(gap),
            _ => None,
        }
    }

    /// A read-only run without access to Secrets.
    pub fn secrets_unreadable(&self) -> bool {
        self.unreadable(Kind::Secret).is_some()
    }

    pub fn is_paused(&self) -> bool {
        self.local(Kind::ConfigMap, names::SETTINGS).is_some_and(|settings| is_paused(settings))
    }

    pub fn official_operator(&self) -> Option<official::Running> {
        official::running(self.all(Kind::Pod).map(Arc::as_ref))
    }

    /// What marks Tailscale Services as this cluster's.
    pub fn owner_id(&self) -> String {
        if let Some(id) = &self.settings.operator_id {
            return id.clone();
        }
        if let Some(id) = self.recorded_owner_id() {
            return id;
        }
        if let Some(id) = self.operator_node().and_then(|node| node.device_id) {
            return id;
        }
        match self.get(&Kind::Namespace.key("", &self.settings.namespace)) {
            Some(namespace) => format!("tsk8s-{}", text::digest(&namespace.meta.uid, 16)),
            None => placeholder::unknown().to_owned(),
        }
    }

    /// The copy is written first, and is not what gets restored from an old backup or rebuilt.
    pub fn recorded_owner_id(&self) -> Option<String> {
        let copy = self.local(Kind::ConfigMap, names::OWNER).and_then(|copy| Ledger::read_owner(copy));
        copy.or_else(|| Some(text::unless_blank(&self.ledger().ok()?.owner_id)?.to_owned()))
    }

    /// Never taken from a user's object. `None` until a setting or a run in the cluster has told.
    pub fn cluster_domain(&self) -> Option<&str> {
        let told = self.settings.cluster_domain.as_deref().or(self.resolver_domain.as_deref());
        told.or_else(|| text::unless_blank(&self.ledger().ok()?.cluster_domain))
    }

    /// A short form of the namespace's UID, by which this installation knows its auth keys.
    pub fn key_mark(&self) -> Option<String> {
        self.get(&Kind::Namespace.key("", &self.settings.namespace)).map(|it| text::digest(&it.meta.uid, 8))
    }

    /// The tailnet that a resource's devices are on. What exists counts before the ledger, which may be an old one.
    pub fn tailnet_of(&self, key: &Key) -> String {
        if let Some(applied) = self.children(key).find_map(|(child, _)| Applied::of(child)) {
            return applied.tailnet;
        }
        if let Some(device) = self.holdings(key).and_then(|held| held.devices.values().next()) {
            return device.tailnet.clone();
        }
        self.get(key).and_then(|parent| parent.spec::<CommonSpec>().ok()).unwrap_or_default().tailnet
    }

    /// Each replica's state Secret, with its resource.
    pub fn state_secrets(&self) -> impl Iterator<Item = (&Key, &Arc<Object>)> {
        self.named_parents().flat_map(|parent| {
            let states = self.children(parent).filter(|(_, role)| matches!(role, Role::State(_)));
            states.map(move |(secret, _)| (parent, secret))
        })
    }

    /// The operator's own node, which serves the API server proxy.
    pub fn operator_node(&self) -> Option<Profile> {
        let secret = self.local(Kind::Secret, &self.settings.operator_secret)?;
        Profile::parse(&kept::Secret::of(secret)?.profile()?)
    }

    /// The labels by which a child of `parent` is known.
    pub fn labels_for(&self, parent: &Key) -> BTreeMap<String, String> {
        ownership::parent_labels(parent, &self.settings.namespace)
    }

    pub fn refresh_settings(&mut self, overrides: &Overrides) -> Result<(), SettingError> {
        let config_map = self.local(Kind::ConfigMap, names::SETTINGS).map(Arc::as_ref);
        let official = self.local(Kind::Deployment, names::OFFICIAL_DEPLOYMENT).map(Arc::as_ref);
        let settings = Settings::resolve(overrides, config_map, official)?;
        if settings != *self.settings {
            self.settings = Arc::new(settings);
        }
        Ok(())
    }

    pub fn insert(&mut self, object: impl Into<Arc<Object>>) {
        let object = object.into();
        let unchanged =
            self.objects.get(&object.key).filter(|(held, _)| held.is_same_as(&object)).map(|(_, tick)| *tick);
        if let Some(tick) = unchanged {
            self.objects.insert(object.key.clone(), (object, tick));
            return;
        }
        let key = object.key.clone();
        self.remove(&key);
        if self.is_ledger(&key) {
            self.ledger = Ledger::read(&object).map(Arc::new);
        }
        let tick = self.next_tick();
        self.objects.insert(key.clone(), (object, tick));
        self.index(&key);
        self.certificate_rights(&key).iter().for_each(|right| self.index(right));
    }

    pub fn remove(&mut self, key: &Key) {
        if !self.objects.contains_key(key) {
            return;
        }
        let rights = self.certificate_rights(key);
        rights.iter().chain([key]).for_each(|key| self.unindex(key));
        self.objects.remove(key);
        rights.iter().for_each(|right| self.index(right));
        if key.kind.is_parent() {
            self.facts.forget(&Need::Absence(key.clone()));
        }
        if self.is_ledger(key) {
            self.ledger = Ok(Arc::default());
        }
    }

    /// Whose an object is. The official operator names no parent on the Role and RoleBinding that give access to a
    /// certificate, so those go with the Secret of the same name.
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
        twins.into_iter().filter(|twin| self.objects.contains_key(twin)).collect()
    }

    fn index(&mut self, key: &Key) {
        let Some(object) = self.get(key) else { return };
        if let Ownership::Child(parent, role) = self.ownership(object) {
            self.children.entry(parent).or_default().insert(key.clone(), role);
        } else if trim::may_be_ours(object) {
            self.parents.insert(key.clone());
        }
    }

    fn unindex(&mut self, key: &Key) {
        self.parents.remove(key);
        let Some(Ownership::Child(parent, _)) = self.get(key).map(|object| self.ownership(object)) else { return };
        let Some(children) = self.children.get_mut(&parent) else { return };
        children.remove(key);
        if children.is_empty() {
            self.children.remove(&parent);
        }
    }

    /// Takes in an object from the API server, unless a later version is already held.
    pub fn absorb(&mut self, object: Object) {
        if self.get(&object.key).is_none_or(|held| object.version() == 0 || held.version() <= object.version()) {
            self.insert(trim::trim(object, &self.settings.namespace));
        }
    }

    /// Takes in a whole list of trimmed objects, as of `version`.
    pub fn absorb_list(&mut self, source: Source, objects: Vec<Object>, version: u128) {
        let newer = |held: &Object| version != 0 && held.version() > version;
        let mut stale: BTreeSet<Key> =
            self.all(source.kind).filter(|held| !newer(held)).map(|held| held.key.clone()).collect();
        for object in objects {
            stale.remove(&object.key);
            if !self.get(&object.key).is_some_and(|held| newer(held)) {
                self.insert(object);
            }
        }
        stale.iter().for_each(|key| self.remove(key));
        self.listings.insert(source.kind, (source, Listing::Complete));
    }

    /// Takes over what a preview on a copy of this `World` had to find out.
    pub fn learn_from(&mut self, copy: &World) {
        self.clock = self.clock.max(copy.clock);
        let real = copy.facts.answers.iter().filter(|(need, _)| !matches!(need, Need::Absence(_)));
        self.facts.answers.extend(real.map(|(need, answer)| (need.clone(), answer.clone())));
    }

    fn is_ledger(&self, key: &Key) -> bool {
        key.kind == Kind::ConfigMap && &*key.name == names::LEDGER
    }
}

pub fn is_paused(object: &Object) -> bool {
    object.annotation(annotation::PAUSED).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}
