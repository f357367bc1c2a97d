//! A front is a Service or a Gateway with routes behind it. Whether it is on the tailnet is another matter.

use super::addresses::Addresses;
use super::doubt::{Blind, Doubt};
use super::surroundings::Surroundings;
use crate::api::{Key, Kind, Object, kept};
use crate::reconcilers::exposures::exposure::{Destination, Port, Way};
use crate::text::digest;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

/// One host and path that a front answers, or one port that it passes on.
pub struct Route {
    pub resource: Key,
    /// Empty for any.
    pub host: String,
    /// `None` if it is not HTTP.
    pub path: Option<String>,
    pub to: Destination,
    /// What else a request must have, such as a header.
    pub conditions: BTreeSet<String>,
    /// Set if it cannot be decided whether the route is attached.
    pub blind: Option<Blind>,
}

pub struct Front {
    pub key: Key,
    pub ports: BTreeMap<Port, Vec<Rc<Route>>>,
    pub addresses: Addresses,
    /// Set if it cannot be decided whether the front is on the tailnet.
    pub blind: Option<Blind>,
    /// The names of the Gateways and ingress classes through which routes reach this front.
    pub names: BTreeSet<String>,
    port_names: HashMap<String, Port>,
}

#[derive(Default)]
pub struct Fronts {
    pub by_key: BTreeMap<Key, Front>,
    /// The Gateways that a controller will make a Service of this name for.
    pub by_service_name: HashMap<String, Vec<Key>>,
    /// Other controllers' Services that have an address outside the cluster. Each is a front whose one route is itself.
    pub load_balancers: Vec<Front>,
    /// Objects that could not be put behind any front, and that might belong behind one.
    pub unplaced: Vec<Doubt>,
}

impl Route {
    pub fn new(resource: &Key, host: &str, path: Option<&str>, to: Destination) -> Route {
        let (resource, path) = (resource.clone(), path.map(str::to_owned));
        Route { resource, host: host.to_owned(), path, to, conditions: BTreeSet::new(), blind: None }
    }

    pub fn way(&self) -> Way {
        if self.path.is_some() { Way::Web } else { Way::Service }
    }

    pub fn digest(&self, front: &Key, port: Port) -> String {
        let Route { resource, host, path, to, conditions, .. } = self;
        digest(format!("{resource} {front} {port} {host} {path:?} {to:?} {conditions:?}"), 32)
    }
}

impl Front {
    fn new(key: &Key, addresses: Addresses) -> Front {
        let (ports, names, port_names) = Default::default();
        Front { key: key.clone(), ports, addresses, blind: None, names, port_names }
    }

    pub fn add(&mut self, port: Port, routes: &[Rc<Route>]) {
        if !routes.is_empty() {
            self.ports.entry(port).or_default().extend_from_slice(routes);
        }
    }

    /// A TCP port, by its number or its name.
    pub fn port(&self, text: &str) -> Option<Port> {
        text.parse().map(Port::Tcp).ok().or_else(|| self.port_names.get(text).copied())
    }
}

fn outer_addresses(surroundings: &Surroundings, service: &Object) -> Addresses {
    Addresses::of_service(service, &[], &surroundings.published_addresses(service))
}

impl Fronts {
    pub fn all(&self) -> impl Iterator<Item = &Front> {
        self.by_key.values().chain(&self.load_balancers)
    }

    pub fn of_gateway(&mut self, gateway: &Key) -> &mut Front {
        self.by_key.entry(gateway.clone()).or_insert_with(|| Front {
            names: [gateway.name.to_string()].into(),
            ..Front::new(gateway, Addresses::default())
        })
    }

    pub fn of_service(&mut self, surroundings: &Surroundings, service: &Object) -> &mut Front {
        self.by_key.entry(service.key.clone()).or_insert_with(|| {
            let mut front = Front::new(&service.key, outer_addresses(surroundings, service));
            let backend = kept::Backend::of(service).unwrap_or_default();
            front.addresses.add(backend.cluster_ips().iter().map(String::as_str));
            front
                .port_names
                .extend(backend.spec.ports.into_iter().filter_map(|it| Some((it.name?, Port::Tcp(it.port)))));
            front
        })
    }

    /// The fronts that receive the traffic sent to a Service.
    pub fn behind(&self, service: &Key) -> Vec<&Front> {
        let gateways = self.by_service_name.get(&*service.name).into_iter().flatten();
        match self.by_key.get(service) {
            Some(front) => vec![front],
            None => gateways.filter_map(|gateway| self.by_key.get(gateway)).collect(),
        }
    }

    pub fn add_load_balancers(&mut self, surroundings: &Surroundings) {
        let may_have_one =
            |service: &&Object| ["\"LoadBalancer\"", "externalIPs"].iter().any(|it| service.body_text().contains(it));
        for service in surroundings.all(Kind::Service).filter(may_have_one) {
            // An address that a pool will choose is ignored here. Few such Services are meant for a subnet route, and
            // each would be reported as unread.
            let addresses = Addresses { is_left_to_a_pool: false, ..outer_addresses(surroundings, service) };
            if addresses.known.is_empty() && !addresses.has_variable {
                continue;
            }
            let (mut front, backend) =
                (Front::new(&service.key, addresses), kept::Backend::of(service).unwrap_or_default());
            for port in &backend.spec.ports {
                let route = Route::new(&service.key, "", None, Destination::of_port(&service.key, &backend.spec, port));
                front.add(Port::new(port.protocol.as_deref(), port.port), &[Rc::new(route)]);
            }
            self.load_balancers.push(front);
        }
    }
}
