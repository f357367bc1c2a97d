//! The tailnet names that resources ask for, and the Tailscale Services that they have.

use crate::api::Key;
use crate::world::ServiceId;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A hostname, of a device or of a Tailscale Service: the two share one namespace.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub id: ServiceId,
    /// Where the user chooses it.
    pub field: String,
    pub bearer: Bearer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bearer {
    Service,
    /// A device whose config gives its name.
    Device,
    /// A device that takes its Pod's name.
    Pod,
}

impl Name {
    pub fn new(bearer: Bearer, tailnet: &str, hostname: &str, field: &str) -> Name {
        Name { id: ServiceId::new(tailnet, hostname), field: field.to_owned(), bearer }
    }

    pub fn each(bearer: Bearer, tailnet: &str, hostnames: &[String], field: &str) -> Vec<Name> {
        hostnames.iter().map(|hostname| Name::new(bearer, tailnet, hostname, field)).collect()
    }
}

/// Names that differ only in case are one name.
pub fn folded(id: &ServiceId) -> ServiceId {
    ServiceId { tailnet: id.tailnet.clone(), name: id.name.to_lowercase() }
}

#[derive(Default)]
pub struct Claims {
    pub names: BTreeMap<Key, Vec<Name>>,
    claimants: HashMap<ServiceId, Vec<Key>>,
}

impl Claims {
    pub fn add(&mut self, parent: &Key, names: Vec<Name>) {
        for name in &names {
            let claimants = self.claimants.entry(folded(&name.id)).or_default();
            // A Connector's replicas can ask for one name.
            if claimants.last() != Some(parent) {
                claimants.push(parent.clone());
            }
        }
        self.names.insert(parent.clone(), names);
    }

    pub fn of(&self, parent: &Key) -> &[Name] {
        self.names.get(parent).map_or(&[], Vec::as_slice)
    }

    pub fn claimants(&self, id: &ServiceId) -> &[Key] {
        self.claimants.get(&folded(id)).map_or(&[], Vec::as_slice)
    }

    pub fn asks_for(&self, parent: &Key, id: &ServiceId) -> bool {
        self.of(parent).iter().any(|name| folded(&name.id) == folded(id))
    }

    /// No resource asks for more than one.
    pub fn service_of(&self, parent: &Key) -> Option<&Name> {
        self.of(parent).iter().find(|name| name.bearer == Bearer::Service)
    }
}

/// Each Tailscale Service has one holder.
#[derive(Default)]
pub struct Holders {
    by_name: HashMap<ServiceId, Key>,
    by_holder: HashMap<Key, BTreeSet<ServiceId>>,
    /// Names that nobody holds, and that a resource sets out to take in this round.
    granted: HashMap<ServiceId, (Key, Bearer)>,
    /// Those of them that the tailnet is about to be asked for, and may refuse.
    tried: HashMap<ServiceId, Key>,
}

impl Holders {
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

    pub fn grant(&mut self, name: &Name, parent: &Key) {
        self.granted.entry(folded(&name.id)).or_insert_with(|| (parent.clone(), name.bearer));
    }

    pub fn note_try(&mut self, id: &ServiceId, parent: &Key) {
        if self.of(id).is_none() {
            self.tried.insert(folded(id), parent.clone());
        }
    }

    pub fn is_tried_by_another(&self, id: &ServiceId, parent: &Key) -> bool {
        self.tried.get(&folded(id)).is_some_and(|trier| trier != parent)
    }

    /// Who has the name, or is about to, and for what.
    pub fn taker(&self, id: &ServiceId) -> Option<(Key, Bearer)> {
        self.of(id).map(|holder| (holder.clone(), Bearer::Service)).or_else(|| self.granted.get(&folded(id)).cloned())
    }
}
