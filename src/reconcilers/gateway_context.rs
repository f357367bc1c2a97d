//! What the reconcilers of the Gateway API's kinds share. Each result is worked out once in a round.

use super::routing::certificates::Certificates;
use super::routing::compile::{Compiled, Treatment};
use super::routing::index::{Index, check_lists};
use super::routing::live::Live;
use super::{Context, Disposition};
use crate::api::{Key, Kind};
use crate::workloads::config::gateway::Config;
use std::rc::Rc;

impl Context<'_, '_> {
    pub(super) fn routing_index(&self) -> Rc<Index> {
        self.view.shared(&self.cache.routing_index, (), || Rc::new(Index::of(self.view)))
    }

    pub(super) fn live_config(&self, gateway: &Key) -> Rc<Live> {
        self.view.shared(&self.cache.live_configs, gateway.clone(), || Rc::new(Live::of(self.world, gateway)))
    }

    /// Whether `--only` or `cleanup` leaves the Gateway itself out of this run.
    pub(super) fn is_only_for_its_routes(&self, gateway: &Key) -> bool {
        self.disposition(gateway) == Some(&Disposition::ServeSharedConfig)
    }

    pub(super) fn compiled(&self, gateway: &Key) -> Rc<Compiled> {
        self.view.shared(&self.cache.compiled, gateway.clone(), || {
            let is_out_of_scope = self.is_only_for_its_routes(gateway);
            let treatment = |route: &Key| match self.disposition(route) {
                Some(Disposition::Serve) if !self.world.get(route).is_some_and(|it| crate::world::is_paused(it)) => {
                    Treatment::Serve
                }
                Some(Disposition::TearDown(_)) => Treatment::Remove,
                None | Some(Disposition::NotOurs) if !is_out_of_scope => Treatment::Remove,
                _ => Treatment::Keep,
            };
            Rc::new(Compiled::new(&self.routing_index(), gateway, &self.live_config(gateway), treatment))
        })
    }

    /// The config of a stopped Gateway, less what is no longer asked for. `None` if there is nothing to close, or no telling.
    pub(super) fn closed_config(&self, gateway: &Key) -> Option<Config> {
        let (index, live) = (self.routing_index(), self.live_config(gateway));
        let is_known = check_lists(self.world).is_ok() && index.topology.gateways.contains_key(gateway) && live.exists;
        let closed = is_known.then(|| self.compiled(gateway).closed(&index, gateway, &live))?;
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
        let index = self.routing_index();
        let mut parents = index.route(route).into_iter().flat_map(|route| &route.parents);
        parents.any(|parent| parent.breach.is_some() && self.live_config(&parent.gateway).route(route).is_some())
    }
}
