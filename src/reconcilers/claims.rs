//! The tailnet names that resources ask for, and those that they have.

use crate::api::names::{finalizer, first_label};
use crate::api::{Key, Kind};
use crate::world::{Applied, Role, ServiceId, World};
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
    recorded: HashMap<ServiceId, Key>,
}

impl Claims {
    /// Starts from the Tailscale Services in the ledger.
    pub fn recorded_in(world: &World) -> Claims {
        let mut claims = Claims::default();
        for (parent, holdings) in world.ledger().iter().flat_map(|ledger| &ledger.holdings) {
            claims.recorded.extend(holdings.services.keys().map(|id| (folded(id), parent.clone())));
        }
        claims
    }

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

    /// The resource under which the ledger has this Tailscale Service.
    pub fn recorded_holder(&self, id: &ServiceId) -> Option<&Key> {
        self.recorded.get(&folded(id))
    }

    pub fn is_claimed(&self, id: &ServiceId) -> bool {
        !self.claimants(id).is_empty() || self.recorded_holder(id).is_some()
    }

    /// The Tailscale Services that `parent` has, going by what exists.
    pub fn held_services(&self, world: &World, parent: &Key) -> BTreeSet<ServiceId> {
        let mut held: BTreeSet<ServiceId> =
            world.holdings(parent).map(|holdings| holdings.services.keys().cloned().collect()).unwrap_or_default();
        let asked_for =
            || self.of(parent).iter().filter(|name| name.bearer == Bearer::Service).map(|name| name.id.clone());
        let mut traces = Vec::new();
        for (secret, role) in world.children(parent) {
            if role == Role::Certificate && secret.key.kind == Kind::Secret {
                let tailnet = Applied::of(secret).map(|it| it.tailnet).or_else(|| Some(asked_for().next()?.tailnet));
                traces.push(ServiceId::new(&tailnet.unwrap_or_default(), first_label(secret.name())));
            }
        }
        // The official operator keeps no ledger, and for a Service its finalizer is the only trace.
        let was_on_a_group = world.get(parent).is_some_and(|object| {
            object.has_finalizer(finalizer::GROUP_INGRESS) || object.has_finalizer(finalizer::GROUP_SERVICE)
        });
        if was_on_a_group && held.is_empty() && traces.is_empty() {
            traces.extend(asked_for());
        }
        held.extend(traces.into_iter().filter(|id| self.recorded_holder(id).is_none()));
        held
    }
}
