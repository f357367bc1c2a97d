//! Our Gateways, and all else that the meaning of a route depends on, apart from its backends.

use super::ours::{gateway_behind, is_our_gateway, parent_refs};
use super::route::Route;
use super::tls_policies::TlsPolicies;
use crate::api::description::Listed;
use crate::api::{Key, Kind, Object};
use crate::gateway_api::Topology;
use crate::workloads::NotReadyReason;
use crate::world::{View, World};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Index {
    pub topology: Topology,
    pub policies: TlsPolicies,
    /// For each Gateway, the ListenerSets that name it, the oldest first.
    sets: HashMap<Key, Vec<Object>>,
    /// For each of our Gateways and each of their ListenerSets, the Gateway.
    gateway_behind: HashMap<Key, Key>,
}

/// Fails if a list is missing, since the routes in it would then look deleted.
pub fn check_lists(world: &World) -> Result<(), NotReadyReason> {
    let kinds = Kind::all().filter(|kind| kind.description().listed == Listed::ForGateways);
    match kinds.filter_map(|kind| world.unreadable(kind)).next() {
        Some(gap) => Err(gap.clone().into()),
        None => Ok(()),
    }
}

fn oldest_first<'w>(objects: impl Iterator<Item = &'w Object>) -> Vec<&'w Object> {
    let mut objects = Vec::from_iter(objects.filter(|object| !object.is_deleting()));
    objects.sort_by_key(|object| object.seniority());
    objects
}

impl Index {
    pub fn of(world: &World) -> Index {
        let mut index = Index::default();
        for parent in world.all_declarations(Kind::Gateway).chain(world.all_declarations(Kind::ListenerSet)) {
            if let Some(gateway) = gateway_behind(world, &parent.key) {
                index.gateway_behind.insert(parent.key.clone(), gateway);
            }
        }
        // An object that cannot be read is left out here, and its own reconciler says why.
        let gateways = world.all_declarations(Kind::Gateway).filter(|gateway| is_our_gateway(world, gateway));
        let all = |kind| world.all(kind).map(Arc::as_ref);
        for object in gateways.chain(all(Kind::ReferenceGrant)).chain(all(Kind::RouteNamespace)) {
            let _ = index.topology.add(object);
        }
        for set in oldest_first(world.all_declarations(Kind::ListenerSet)) {
            if let Some(gateway) = index.gateway_behind.get(&set.key)
                && index.topology.add(set).is_ok()
            {
                index.sets.entry(gateway.clone()).or_default().push(set.clone());
            }
        }
        index.policies = TlsPolicies::of(oldest_first(all(Kind::BackendTlsPolicy)));
        index
    }

    /// `None` for a route that names no Gateway of ours.
    pub fn translate(&self, view: &View, route: &Arc<Object>) -> Option<Route> {
        let mut ours = Vec::new();
        for (place, reference) in parent_refs(route).into_iter().enumerate() {
            let Some(parent) = reference.key(&route.key.namespace) else { continue };
            if let Some(gateway) = self.gateway_behind.get(&parent) {
                ours.push((place, reference, parent, gateway.clone()));
            }
        }
        if ours.is_empty() { None } else { Some(Route::new(view, &self.topology, &self.policies, route, ours)) }
    }

    pub fn sets_of(&self, gateway: &Key) -> &[Object] {
        self.sets.get(gateway).map_or(&[], Vec::as_slice)
    }
}
