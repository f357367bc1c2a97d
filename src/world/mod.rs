//! The indexed snapshot that reconcilers read.

mod facts;
mod imagined;
mod ledger;
mod node_state;
mod ownership;
mod tailnet;
mod trim;
mod view;

pub use facts::{Answer, Facts, Gap, GapKind, Need};
pub use imagined::{IMAGINED, as_stored};
pub use ledger::{DeviceRecord, Holdings, Ledger};
pub use node_state::NodeState;
pub use ownership::{Applied, Ownership, Role, classify, parent_labels};
pub use tailnet::{Device, KeyState, Owners, ServiceId, TailscaleService, key_id, same_set};
pub use trim::trim;
pub use view::{DeviceStanding, View};

use crate::api::names::{self, annotation, label};
use crate::api::{Key, Kind, Object};
use crate::settings::{Overrides, Settings, official_container};
use crate::{json::Json, text};
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Counts what the `World` has learnt, so that "read after this object changed" can be asked.
pub type Tick = u64;

/// One list request, and the watch that follows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub kind: Kind,
    /// Empty for the whole cluster.
    pub namespace: String,
    pub selector: String,
}

impl Source {
    pub fn all(kind: Kind) -> Source {
        Source { kind, namespace: String::new(), selector: String::new() }
    }

    /// What every run reads. Other kinds are read when a reconciler asks.
    pub fn standard(namespace: &str) -> Vec<Source> {
        use Kind::*;
        let local = |kind| Source { namespace: namespace.to_owned(), ..Source::all(kind) };
        let slices =
            Source { selector: format!("{}={}", label::SLICE_MANAGER, names::SLICE_MANAGER), ..local(EndpointSlice) };
        let everywhere = [Service, Ingress, AdmissionPolicy, AdmissionBinding].into_iter().chain(Kind::custom());
        let children =
            [StatefulSet, Secret, Pod, ConfigMap, ServiceAccount, Role, RoleBinding, Deployment, ServiceMonitor];
        everywhere.map(Source::all).chain(children.map(local)).chain([slices]).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Listing {
    Complete,
    NotInstalled,
    /// Never to be taken for an empty list.
    Missing(Gap),
}

#[derive(Clone)]
pub struct World {
    pub settings: Arc<Settings>,
    pub now: Timestamp,
    pub facts: Facts,
    pub listings: BTreeMap<Kind, (Source, Listing)>,
    /// Resources for which a write failed. Only their status is written until the next try.
    pub failures: BTreeMap<Key, String>,
    /// Teardowns that count towards `--max-removals`.
    pub removals: BTreeMap<Key, Timestamp>,
    objects: BTreeMap<Key, (Arc<Object>, Tick)>,
    /// Objects that may ask something of tsk8s.
    parents: BTreeSet<Key>,
    children: BTreeMap<Key, BTreeMap<Key, Role>>,
    ledger: Result<Arc<Ledger>, String>,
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
            removals: BTreeMap::new(),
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

    pub fn is_newcomer(&self, key: &Key) -> bool {
        matches!(key.kind, Kind::Service | Kind::Ingress)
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

    pub fn ledger(&self) -> Result<&Ledger, &String> {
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
    pub fn is_blind(&self) -> bool {
        self.unreadable(Kind::Secret).is_some()
    }

    pub fn is_paused(&self) -> bool {
        self.local(Kind::ConfigMap, names::SETTINGS).is_some_and(|settings| is_paused(settings))
    }

    /// What marks Tailscale Services as this cluster's.
    pub fn owner_id(&self) -> String {
        let recorded = || self.ledger().ok().map(|ledger| ledger.owner_id.clone()).filter(|id| !id.is_empty());
        let derived = || {
            let namespace = self.get(&Kind::Namespace.key("", &self.settings.namespace));
            let uid = namespace.map(|namespace| text::digest(&namespace.meta.uid, 16));
            uid.map_or_else(|| crate::api::placeholder::UNKNOWN.to_owned(), |uid| format!("tsk8s-{uid}"))
        };
        self.settings.operator_id.clone().or_else(recorded).or_else(|| self.operator_node_id()).unwrap_or_else(derived)
    }

    pub fn operator_node_id(&self) -> Option<String> {
        NodeState::read(self.local(Kind::Secret, &self.settings.operator_secret)?).ok()?.device_id().map(str::to_owned)
    }

    pub fn refresh_settings(&mut self, overrides: &Overrides) -> Result<(), String> {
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
        self.remove(&object.key);
        match classify(&object, &self.settings.namespace) {
            Ownership::Child(parent, role) => {
                _ = self.children.entry(parent).or_default().insert(object.key.clone(), role)
            }
            _ if trim::may_be_ours(&object) => drop(self.parents.insert(object.key.clone())),
            _ => {}
        }
        if self.is_ledger(&object.key) {
            self.ledger = Ledger::read(&object).map(Arc::new);
        }
        let tick = self.next_tick();
        self.objects.insert(object.key.clone(), (object, tick));
    }

    pub fn remove(&mut self, key: &Key) {
        let Some((object, _)) = self.objects.remove(key) else { return };
        self.parents.remove(key);
        if key.kind.is_parent() {
            self.facts.forget(&Need::Absence(key.clone()));
        }
        if let Ownership::Child(parent, _) = classify(&object, &self.settings.namespace)
            && let Some(children) = self.children.get_mut(&parent)
        {
            children.remove(key);
            if children.is_empty() {
                self.children.remove(&parent);
            }
        }
        if self.is_ledger(key) {
            self.ledger = Ok(Arc::default());
        }
    }

    /// Takes in an object from the API server, unless a later version is already held.
    pub fn absorb(&mut self, object: Object) {
        if self.get(&object.key).is_none_or(|held| object.version() == 0 || held.version() <= object.version()) {
            self.insert(trim(object, &self.settings.namespace));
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

/// Why not to write: two writers would fight.
pub fn official_operator<'a>(pods: impl IntoIterator<Item = &'a Object>) -> Option<String> {
    let is_live = |pod: &Object| !matches!(pod.body().text("status.phase"), "Succeeded" | "Failed");
    let is_candidate = |pod: &Object| pod.label(label::MANAGED).is_none() && pod.body_text().contains("operator");
    let pod = pods.into_iter().find(|pod| is_candidate(pod) && official_container(pod).is_some() && is_live(pod))?;
    Some(format!("the official operator is running in {}; scale it to zero first, or pass --force", pod.key))
}
