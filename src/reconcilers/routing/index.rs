//! Our Gateways, and all that refers to them.

use super::ours::{gateway_behind, is_our_gateway, parent_refs};
use super::route::Route;
use super::tls_policies::TlsPolicies;
use crate::api::description::Listed;
use crate::api::{Key, Kind, Object};
use crate::gateway_api::Topology;
use crate::workloads::NotReadyReason;
use crate::world::{View, World};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Default)]
pub struct Index {
    pub topology: Topology,
    pub policies: TlsPolicies,
    /// For each Gateway, the ListenerSets that name it, the oldest first.
    sets: HashMap<Key, Vec<Object>>,
    /// For each Gateway, the routes that name it or one of its sets.
    routes_of: HashMap<Key, Vec<Rc<Route>>>,
    routes: HashMap<Key, Rc<Route>>,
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
    pub fn of(view: &View) -> Index {
        let (world, mut index) = (view.world, Index::default());
        // An object that cannot be read is left out here, and its own reconciler says why.
        let gateways = world.all_declarations(Kind::Gateway).filter(|gateway| is_our_gateway(world, gateway));
        let all = |kind| world.all(kind).map(Arc::as_ref);
        for object in gateways.chain(all(Kind::ReferenceGrant)).chain(all(Kind::RouteNamespace)) {
            let _ = index.topology.add(object);
        }
        for set in oldest_first(world.all_declarations(Kind::ListenerSet)) {
            if let Some(gateway) = gateway_behind(world, &set.key)
                && index.topology.add(set).is_ok()
            {
                index.sets.entry(gateway).or_default().push(set.clone());
            }
        }
        index.policies = TlsPolicies::of(oldest_first(all(Kind::BackendTlsPolicy)));

        let mut gateways: HashMap<Key, Option<Key>> = HashMap::new();
        for object in world.all(Kind::HttpRoute).chain(world.all(Kind::GrpcRoute)).filter(|route| !route.is_deleting())
        {
            let mut ours = Vec::new();
            for (place, reference) in parent_refs(object).into_iter().enumerate() {
                let Some(parent) = reference.key(&object.key.namespace) else { continue };
                if let Some(gateway) = gateways.entry(parent.clone()).or_insert_with(|| gateway_behind(world, &parent))
                {
                    ours.push((place, reference, parent, gateway.clone()));
                }
            }
            if ours.is_empty() {
                continue;
            }
            let route = Rc::new(Route::new(view, &index.topology, &index.policies, object, ours));
            for gateway in route.gateways() {
                index.routes_of.entry(gateway.clone()).or_default().push(route.clone());
            }
            index.routes.insert(object.key.clone(), route);
        }
        index
    }

    pub fn sets_of(&self, gateway: &Key) -> &[Object] {
        self.sets.get(gateway).map_or(&[], Vec::as_slice)
    }

    pub fn routes_of(&self, gateway: &Key) -> &[Rc<Route>] {
        self.routes_of.get(gateway).map_or(&[], Vec::as_slice)
    }

    pub fn route(&self, key: &Key) -> Option<&Route> {
        self.routes.get(key).map(Rc::as_ref)
    }
}
