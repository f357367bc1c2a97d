//! Results that many resources need, and that are therefore computed at most once in a round. See `View::shared`.

use super::exposures::exposure::Exposure;
use super::hostnames::claims::FirstDevice;
use super::live_group::Group;
use super::routing::certificates::Certificates;
use super::routing::compile::Compiled;
use super::routing::index::Index;
use super::routing::live::Live;
use super::routing::route::Route;
use crate::api::specs::ProxyClassSpec;
use crate::api::{FieldError, Key};
use crate::workloads::NotReadyReason;
use crate::world::{DirtySet, ServiceId, SharedResults};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

#[derive(Default)]
pub struct RoundCache {
    pub groups: SharedResults<Key, Result<Rc<Group>, NotReadyReason>>,
    pub classes: SharedResults<Key, Result<Rc<ProxyClassSpec>, NotReadyReason>>,
    /// The login server of each usable Tailnet.
    pub login_servers: SharedResults<Key, Result<String, NotReadyReason>>,
    /// For a group and a key in its egress config, the first Service in this round to want that key.
    pub egress_entries: SharedResults<(String, String), Key>,
    /// By namespace.
    pub places: SharedResults<String, Rc<Places>>,
    /// The Service that has each cluster IP, within one namespace or, for `None`, in all.
    pub services_by_address: SharedResults<Option<String>, Rc<HashMap<String, Key>>>,
    pub first_devices: SharedResults<ServiceId, Option<FirstDevice>>,
    pub routing: RoutingCache,
    /// By Gateway.
    pub certificates: SharedResults<Key, Rc<Certificates>>,
    pub requested_routes: SharedResults<Key, Rc<RequestedRoutes>>,
}

/// These are kept for later rounds too, since a Gateway may have thousands of routes.
#[derive(Default)]
pub struct RoutingCache {
    pub index: SharedResults<(), Rc<Index>>,
    /// `None` for a route that names no Gateway of ours.
    pub routes: SharedResults<Key, Option<Rc<Route>>>,
    pub routes_by_gateway: SharedResults<(), Rc<RoutesByGateway>>,
    pub obstacles: SharedResults<(), Rc<ObstaclesByRoute>>,
    /// The listeners of a Gateway or ListenerSet that its status shows to be serving.
    pub programmed_listeners: SharedResults<Key, Rc<HashSet<String>>>,
    /// The rest are by Gateway.
    pub compiled: SharedResults<Key, Rc<Compiled>>,
    pub live_configs: SharedResults<Key, Rc<Live>>,
    pub served_routes: SharedResults<Key, Rc<RouteExposures>>,
}

impl RoutingCache {
    pub fn drop_outdated(&mut self, dirty: &DirtySet) {
        self.index.drop_outdated(dirty);
        self.routes.drop_outdated(dirty);
        self.routes_by_gateway.drop_outdated(dirty);
        self.obstacles.drop_outdated(dirty);
        self.programmed_listeners.drop_outdated(dirty);
        self.compiled.drop_outdated(dirty);
        self.live_configs.drop_outdated(dirty);
        self.served_routes.drop_outdated(dirty);
    }
}

pub type RoutesByGateway = HashMap<Key, Rc<[Rc<Route>]>>;

/// What keeps a route from being served, although nothing may be wrong with the route itself.
#[derive(Default, PartialEq)]
pub struct Obstacles {
    /// By Gateway.
    pub without_room: BTreeMap<Key, FieldError>,
    /// It follows the words "waiting for".
    pub awaited: Option<String>,
}

/// Only for the routes that have any.
pub type ObstaclesByRoute = BTreeMap<Key, Obstacles>;

/// By route.
pub type RouteExposures = HashMap<Key, Vec<Exposure>>;

#[derive(Default)]
pub struct RequestedRoutes {
    /// What a run will leave open.
    pub granted: RouteExposures,
    /// What opens once the Gateway is no longer stopped or paused.
    pub awaited: RouteExposures,
}

/// The resources of a namespace that count towards `maxResources`.
pub struct Places {
    pub taken: usize,
    /// The resources that no longer fit, since the limit was lowered.
    pub beyond: HashSet<Key>,
}
