//! The tailnet names that resources ask for, and the Tailscale Services that they have.

use crate::api::Key;
use crate::world::{Dependency, DirtySet, Query, ServiceId};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A hostname. Devices and Tailscale Services draw on the same set of names.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub id: ServiceId,
    /// The field in which the user chooses the name.
    pub field: String,
    pub used_for: NameUse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameUse {
    Service,
    /// A device whose config gives its name.
    Device,
    /// A device that takes its Pod's name.
    Pod,
}

impl Name {
    pub fn new(used_for: NameUse, tailnet: &str, hostname: &str, field: &str) -> Name {
        Name { id: ServiceId::new(tailnet, hostname), field: field.to_owned(), used_for }
    }

    pub fn each(used_for: NameUse, tailnet: &str, hostnames: &[String], field: &str) -> Vec<Name> {
        hostnames.iter().map(|hostname| Name::new(used_for, tailnet, hostname, field)).collect()
    }
}

/// Names that differ only in case are one name.
pub fn folded(id: &ServiceId) -> ServiceId {
    ServiceId { tailnet: id.tailnet.clone(), name: id.name.to_lowercase() }
}

/// Calls `work` with the dependency on who asks for a name and who holds it.
pub fn with_dependency<T>(id: &ServiceId, work: impl FnOnce(Dependency) -> T) -> T {
    work(Dependency::Name(&id.tailnet, &id.name.to_lowercase()))
}

#[derive(Default)]
pub struct Claims {
    pub names: BTreeMap<Key, Vec<Name>>,
    claimants: HashMap<ServiceId, Claimants>,
}

#[derive(Default)]
struct Claimants {
    /// Sorted.
    keys: Vec<Key>,
    /// How many want the name for a Tailscale Service.
    services: usize,
}

impl Claims {
    /// `None` for a resource that is gone or not ours.
    pub fn set(&mut self, parent: &Key, names: Option<Vec<Name>>, dirty: &mut DirtySet) {
        if self.names.get(parent) == names.as_ref() {
            return;
        }
        dirty.add(Dependency::Key(parent));
        for name in self.names.remove(parent).unwrap_or_default() {
            with_dependency(&name.id, |dependency| dirty.add(dependency));
            let Some(claimants) = self.claimants.get_mut(&folded(&name.id)) else { continue };
            claimants.keys.retain(|key| key != parent);
            claimants.services -= usize::from(name.used_for == NameUse::Service);
            if claimants.keys.is_empty() && claimants.services == 0 {
                self.claimants.remove(&folded(&name.id));
            }
        }
        for name in names.iter().flatten() {
            with_dependency(&name.id, |dependency| dirty.add(dependency));
            let claimants = self.claimants.entry(folded(&name.id)).or_default();
            // Several replicas of a Connector can ask for the same name.
            if let Err(place) = claimants.keys.binary_search(parent) {
                claimants.keys.insert(place, parent.clone());
            }
            claimants.services += usize::from(name.used_for == NameUse::Service);
        }
        self.names.extend(names.map(|names| (parent.clone(), names)));
    }

    /// Whether several ask for a name that only one can have.
    pub fn is_disputed(&self, id: &ServiceId) -> bool {
        self.claimants.get(&folded(id)).is_some_and(|it| it.keys.len() > 1 && it.services > 0)
    }

    pub fn of(&self, parent: &Key) -> &[Name] {
        self.names.get(parent).map_or(&[], Vec::as_slice)
    }

    pub fn claimants(&self, id: &ServiceId) -> &[Key] {
        self.claimants.get(&folded(id)).map_or(&[], |claimants| &claimants.keys)
    }
}

/// Each Tailscale Service has one holder.
#[derive(Default)]
pub struct Holders {
    by_name: HashMap<ServiceId, Key>,
    by_holder: HashMap<Key, BTreeSet<ServiceId>>,
    /// Contested names whose holder is unknown until these queries are answered.
    pub undecided: HashMap<ServiceId, BTreeSet<Query>>,
}

impl Holders {
    pub fn note_differences(&self, earlier: &Holders, dirty: &mut DirtySet) {
        for (one, other) in [(self, earlier), (earlier, self)] {
            let other_holder = one.by_name.iter().filter(|(id, holder)| other.by_name.get(id) != Some(holder));
            let other_needs = one.undecided.iter().filter(|(id, needs)| other.undecided.get(id) != Some(needs));
            for id in other_holder.map(|(id, _)| id).chain(other_needs.map(|(id, _)| id)) {
                with_dependency(id, |dependency| dirty.add(dependency));
            }
            for (holder, _) in one.by_holder.iter().filter(|(key, held)| other.by_holder.get(key) != Some(held)) {
                dirty.add(Dependency::Key(holder));
            }
        }
    }

    pub fn holds_any(&self, parent: &Key) -> bool {
        self.by_holder.get(parent).is_some_and(|held| !held.is_empty())
    }

    pub fn of(&self, id: &ServiceId) -> Option<&Key> {
        self.by_name.get(&folded(id))
    }

    pub fn held_by(&self, parent: &Key) -> BTreeSet<ServiceId> {
        self.by_holder.get(parent).cloned().unwrap_or_default()
    }

    /// Takes the name from any other holder.
    pub fn give(&mut self, id: &ServiceId, parent: &Key) {
        if let Some(earlier) = self.by_name.insert(folded(id), parent.clone()).filter(|earlier| earlier != parent) {
            self.by_holder.entry(earlier).or_default().retain(|held| folded(held) != folded(id));
        }
        self.by_holder.entry(parent.clone()).or_default().insert(id.clone());
    }
}

/// How far a resource has got in giving a device this name. The one that has got furthest keeps it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    OnTheTailnet,
    InItsConfig,
    Nothing,
}

/// Of several resources that ask for a name, the one whose device has it or should get it.
#[derive(Clone)]
pub struct FirstDevice {
    pub parent: Key,
    pub hold: Hold,
}
