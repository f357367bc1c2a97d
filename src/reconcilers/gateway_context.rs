//! What the reconcilers of the Gateway API's kinds share. Each result is worked out at most once in a round.

use super::round_cache::Obstacles;
use super::routing::certificates::Certificates;
use super::routing::compile::{Compiled, Treatment};
use super::routing::index::{Index, check_lists};
use super::routing::listeners::{self, SERVED_KINDS};
use super::routing::live::Live;
use super::routing::route::Route;
use super::{Context, Disposition};
use crate::api::{Key, Kind};
use crate::workloads::config::gateway::Config;
use crate::world::Dependency;
use std::collections::HashMap;
use std::rc::Rc;

impl Context<'_, '_> {
    pub(super) fn routing_index(&self) -> Rc<Index> {
        self.view.shared(&self.cache.routing.index, (), || Rc::new(Index::of(self.world)))
    }

    /// `None` unless it names a Gateway of ours.
    pub(super) fn route(&self, key: &Key) -> Option<Rc<Route>> {
        self.view.shared(&self.cache.routing.routes, key.clone(), || {
            let object = self.world.get(key).filter(|route| !route.is_deleting())?;
            self.routing_index().translate(self.view, object).map(Rc::new)
        })
    }

    /// The routes that name a Gateway, or one of its ListenerSets.
    pub(super) fn routes_of(&self, gateway: &Key) -> Rc<[Rc<Route>]> {
        let by_gateway = self.view.shared(&self.cache.routing.routes_by_gateway, (), || {
            let mut all: HashMap<Key, Vec<Rc<Route>>> = HashMap::new();
            let objects = SERVED_KINDS.into_iter().flat_map(|kind| self.world.all(kind));
            for route in objects.filter_map(|object| self.route(&object.key)) {
                for gateway in route.gateways() {
                    all.entry(gateway.clone()).or_default().push(route.clone());
                }
            }
            Rc::new(all.into_iter().map(|(gateway, routes)| (gateway, routes.into())).collect())
        });
        by_gateway.get(gateway).cloned().unwrap_or_default()
    }

    pub(super) fn obstacles_of(&self, route: &Key) -> Option<&Obstacles> {
        self.obstacles.read(&self.world.reads, Dependency::Obstacles(route)).get(route)
    }

    pub(super) fn live_config(&self, gateway: &Key) -> Rc<Live> {
        self.view.shared(&self.cache.routing.live_configs, gateway.clone(), || Rc::new(Live::of(self.world, gateway)))
    }

    /// Whether `--only` or `cleanup` leaves the Gateway itself out of this run.
    pub(super) fn is_only_for_its_routes(&self, gateway: &Key) -> bool {
        self.disposition(gateway) == Some(&Disposition::ServeSharedConfig)
    }

    pub(super) fn compiled(&self, gateway: &Key) -> Rc<Compiled> {
        self.view.shared(&self.cache.routing.compiled, gateway.clone(), || {
            let is_out_of_scope = self.is_only_for_its_routes(gateway);
            let treatment = |route: &Key| match self.disposition(route) {
                Some(Disposition::Serve) if !self.world.get(route).is_some_and(|it| crate::world::is_paused(it)) => {
                    Treatment::Serve
                }
                Some(Disposition::TearDown(_)) => Treatment::Remove,
                None | Some(Disposition::NotOurs) if !is_out_of_scope => Treatment::Remove,
                _ => Treatment::Keep,
            };
            let listeners = listeners::plan(&self.routing_index(), gateway);
            Rc::new(Compiled::new(gateway, listeners, &self.routes_of(gateway), &self.live_config(gateway), treatment))
        })
    }

    /// The config of a stopped Gateway, less what is no longer asked for. `None` if there is nothing to close, or no telling.
    pub(super) fn closed_config(&self, gateway: &Key) -> Option<Config> {
        let (index, live) = (self.routing_index(), self.live_config(gateway));
        let is_known = check_lists(self.world).is_ok() && index.topology.gateways.contains_key(gateway) && live.exists;
        let closed = is_known.then(|| self.compiled(gateway).closed(gateway, &live, |key| self.route(key)))?;
        if closed == live.config { None } else { Some(closed) }
    }

    pub(super) fn certificates(&self, gateway: &Key) -> Rc<Certificates> {
        self.view.shared(&self.cache.certificates, gateway.clone(), || {
            Rc::new(Certificates::of(self.view, &self.routing_index(), gateway, &self.compiled(gateway)))
        })
    }

    /// The Gateways that have children, whether or not they still exist.
    pub(super) fn running_gateways(&self) -> Vec<Key> {
        self.world.named_parents_of(Kind::Gateway).cloned().collect()
    }

    /// Whether a route breaks its namespace's rule on a Gateway that still serves it.
    pub(super) fn route_keeps_something_forbidden(&self, route: &Key) -> bool {
        let translated = self.route(route);
        let mut parents = translated.iter().flat_map(|route| &route.parents);
        parents.any(|parent| parent.breach.is_some() && self.live_config(&parent.gateway).route(route).is_some())
    }
}
