//! Follows each way into the cluster to the routes behind it.

use super::Behind;
use super::doubt::{Blind, Doubt};
use super::front::{Front, Fronts, Route};
use crate::api::{Key, Kind};
use crate::policy::PrefixMap;
use crate::reconcilers::ExposureSet;
use crate::reconcilers::exposures::exposure::{Destination, Exposure, Port, Through, Way, capability_condition};
use crate::text::or_default;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::net::IpAddr;

#[derive(Clone, Default)]
pub struct Reached {
    pub exposures: Vec<Exposure>,
    pub doubts: Vec<Doubt>,
    /// The names of the Gateways and ingress classes that lead to the tailnet.
    pub names: BTreeSet<String>,
}

/// A path from one of tsk8s's exposures towards the routes behind it.
#[derive(Clone, Copy)]
struct Passage<'a> {
    /// The exposure where the path starts.
    way: &'a Exposure,
    /// The port that a peer connects to.
    port: Port,
    /// For a subnet route, the address in it.
    address: Option<IpAddr>,
    /// Behind an HTTP proxy, the path under which it passes requests on.
    mount: Option<&'a str>,
}

/// The resource, the way in, the host, the path and the port.
type Identity<'a> = (&'a Key, &'a Key, String, Option<&'a str>, Port);

struct Walk<'a> {
    fronts: &'a Fronts,
    waiting: VecDeque<(Passage<'a>, &'a Front, Port)>,
    /// What has been visited, since a route can lead to another front, and so in a circle.
    passed: HashSet<(&'a Key, Port, Option<IpAddr>, &'a Key, Port)>,
    entered: HashSet<&'a Key>,
    exposures: BTreeMap<Identity<'a>, Exposure>,
    doubts: Vec<Doubt>,
}

impl Behind {
    pub fn reached_through(&self, sets: &BTreeMap<Key, ExposureSet>) -> Reached {
        let (waiting, passed, entered, exposures, doubts) = Default::default();
        let mut walk = Walk { fronts: &self.fronts, waiting, passed, entered, exposures, doubts };
        let ways = || sets.values().flat_map(|set| &set.exposures);
        if !self.fronts.by_key.is_empty() {
            ways().for_each(|way| walk.start_at(way));
        }
        let mut routers = PrefixMap::default();
        ways().for_each(|way| way.routes().into_iter().for_each(|route| routers.insert(route, way)));
        self.fronts.all().for_each(|front| walk.start_at_address_of(front, &routers));
        while let Some((passage, front, port)) = walk.waiting.pop_front() {
            front.ports.get(&port).into_iter().flatten().for_each(|route| walk.take(passage, front, port, route));
        }
        let has_routers = ways().any(|way| !way.routes().is_empty());
        self.fronts.all().for_each(|front| walk.doubt_if_not_entered(front, has_routers));
        // An unreadable route matters only if something is open at all.
        let is_anything_open =
            !walk.entered.is_empty() || ways().any(|way| matches!(way.way, Way::Service | Way::Web | Way::Route));
        let counts = |doubt: &&Doubt| {
            is_anything_open
                || !matches!(doubt.blind, Blind::Unreadable(_))
                || !super::Surroundings::is_route(doubt.resource.kind)
        };
        walk.doubts.extend(self.fronts.unplaced.iter().filter(counts).cloned());
        let names = walk.entered.iter().flat_map(|key| &self.fronts.by_key[*key].names).cloned().collect();
        Reached { exposures: walk.exposures.into_values().collect(), doubts: walk.doubts, names }
    }
}

/// The Service that a name in the cluster's DNS stands for.
fn service_named(name: &str) -> Option<Key> {
    match Vec::from_iter(name.split('.'))[..] {
        [name, namespace] | [name, namespace, "svc", ..] => Some(Kind::Service.key(namespace, name)),
        _ => None,
    }
}

/// Whether some request path starts with both `mount` and `path`.
fn may_share_requests(mount: &str, path: &str) -> bool {
    let (mount, is_literal) = (mount.trim_end_matches('/'), !path.contains(['*', '(', '[', '^', '$', '~', '.']));
    !is_literal || path.starts_with(mount) || mount.starts_with(path.trim_end_matches('/'))
}

impl<'a> Walk<'a> {
    fn enter(&mut self, passage: Passage<'a>, front: &'a Front, port: Port) {
        self.note_entry(front);
        self.waiting.push_back((passage, front, port));
    }

    /// A load balancer has the same key as its Service, but must not be confused with that Service's own front.
    fn note_entry(&mut self, front: &'a Front) {
        if self.fronts.by_key.get(&front.key).is_some_and(|it| std::ptr::eq(it, front)) {
            self.entered.insert(&front.key);
        }
    }

    fn start_at(&mut self, way: &'a Exposure) {
        // A Gateway's route may rewrite the path.
        let mount = way.path.as_deref().filter(|_| !way.is_route_of_our_gateway());
        let passage = Passage { way, port: way.port, address: None, mount };
        if way.way == Way::Service
            && let Some(front) = self.fronts.by_key.get(&way.resource)
        {
            self.enter(passage, front, way.port);
        } else if way.way == Way::Service
            && let Some(service) = way.to.name.as_deref().and_then(service_named)
        {
            for front in self.fronts.behind(&service) {
                for port in front.ports.keys().filter(|port| way.port == Port::Any || way.port == **port) {
                    self.enter(Passage { port: *port, ..passage }, front, *port);
                }
            }
        } else if way.way == Way::Web {
            // The proxy chooses its site by the TLS name, and passes on whichever Host header the client sent. So
            // routes for any host answer.
            for (service, port) in &way.to.services {
                for front in self.fronts.behind(service) {
                    front.port(port).into_iter().for_each(|port| self.enter(passage, front, port));
                }
            }
        }
    }

    fn start_at_address_of(&mut self, front: &'a Front, routers: &PrefixMap<&'a Exposure>) {
        for address in &front.addresses.known {
            for way in routers.containing((*address).into()) {
                self.note_entry(front);
                for port in front.ports.keys() {
                    self.enter(Passage { way, port: *port, address: Some(*address), mount: None }, front, *port);
                }
            }
        }
    }

    fn take(&mut self, passage: Passage<'a>, front: &'a Front, port: Port, route: &'a Route) {
        if let Some(mount) = passage.mount
            && route.path.as_deref().is_some_and(|path| !may_share_requests(mount, path))
        {
            return;
        }
        if let Some(blind) = &route.blind {
            let digest = route.digest(&front.key, port);
            return self.doubts.push(Doubt { resource: route.resource.clone(), blind: blind.clone(), digest });
        }
        self.add(passage, route);
        // A load balancer leads to its own Service, whose routes have the same address.
        for (service, port) in route.to.services.iter().filter(|(service, _)| *service != front.key) {
            for next in self.fronts.behind(service) {
                let Some(port) = next.port(port) else { continue };
                if self.passed.insert((&passage.way.resource, passage.port, passage.address, &next.key, port)) {
                    self.enter(Passage { mount: None, ..passage }, next, port);
                }
            }
        }
    }

    fn add(&mut self, Passage { way, port, address, .. }: Passage<'a>, route: &'a Route) {
        let own_name = address.map_or_else(|| way.name.clone(), |address| address.to_string());
        let name = or_default(&route.host, &own_name).to_owned();
        match self.exposures.entry((&route.resource, &way.resource, name.clone(), route.path.as_deref(), port)) {
            Entry::Occupied(mut held) => {
                let Exposure { to, through, .. } = held.get_mut();
                *to = Destination::of_all(vec![std::mem::take(to), route.to.clone()]);
                if let Some(through) = through {
                    let of_its_guard = through.capability.as_deref().map(capability_condition);
                    through.addresses.extend(address);
                    through.conditions.retain(|it| route.conditions.contains(it) || Some(it) == of_its_guard.as_ref());
                }
            }
            Entry::Vacant(place) => {
                let (addresses, mut conditions) = (address.into_iter().collect(), route.conditions.clone());
                let capability = way.capability().map(str::to_owned);
                conditions.extend(capability.iter().map(|name| capability_condition(name)));
                place.insert(Exposure {
                    resource: route.resource.clone(),
                    way: route.way(),
                    name,
                    port,
                    path: route.path.clone(),
                    to: route.to.clone(),
                    tailnet: way.tailnet.clone(),
                    tags: way.tags.clone(),
                    is_public: way.is_public,
                    proxy: way.proxy.clone(),
                    service: way.service.clone(),
                    through: Some(Box::new(Through {
                        front: way.resource.clone(),
                        addresses,
                        conditions,
                        is_ours: false,
                        capability,
                    })),
                });
            }
        }
    }

    fn doubt_if_not_entered(&mut self, front: &Front, has_routers: bool) {
        let fix = match &front.addresses {
            addresses if addresses.has_variable => Some("give the variable with --set"),
            addresses if addresses.is_left_to_a_pool => {
                Some("write the address in its manifest, or plan against the cluster")
            }
            _ => None,
        };
        let unknown_address = fix.filter(|_| has_routers).map(|fix| {
            Blind::Unreadable(format!("may lie in a subnet route, as the address of {} is not known; {fix}", front.key))
        });
        let Some(blind) = unknown_address.or(front.blind.clone()).filter(|_| !self.entered.contains(&front.key)) else {
            return;
        };
        for (port, routes) in &front.ports {
            for route in routes {
                let digest = route.digest(&front.key, *port);
                self.doubts.push(Doubt { resource: route.resource.clone(), blind: blind.clone(), digest });
            }
        }
    }
}
