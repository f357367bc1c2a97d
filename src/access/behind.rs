//! The hosts and paths of an ingress controller or a Gateway that stands behind an exposed Service.

use crate::api::names::{first_label, label};
use crate::api::{Key, Kind, Object, kept, placeholder};
use crate::json::lenient;
use crate::reconcilers::exposure::{Destination, Exposure, Port, Way};
use crate::reconcilers::{Offer, for_kind, port_text};
use crate::text::{listed, or_default};
use crate::world::World;
use k8s_openapi::api::networking::v1::IngressSpec;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};

macro_rules! read {
    ($(struct $name:ident $fields:tt)*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct $name $fields
    )*};
}

read! {
    struct Status { load_balancer: Balancer, addresses: Vec<Address> }
    struct Balancer { ingress: Vec<Address> }
    struct Address { ip: Option<String>, hostname: Option<String>, value: Option<String> }
    struct GatewaySpec { listeners: Vec<Listener> }
    struct Listener { name: String, hostname: String, protocol: String, #[serde(deserialize_with = "lenient")] port: i32 }
    struct RouteSpec { parent_refs: Vec<Reference>, hostnames: Vec<String>, rules: Vec<RouteRule> }
    struct RouteRule { matches: Vec<Match>, backend_refs: Vec<Reference> }
    struct Match { path: Path }
    struct Path { value: String }
    struct Reference {
        kind: String,
        name: String,
        namespace: String,
        section_name: String,
        #[serde(deserialize_with = "lenient")]
        port: Option<i32>,
    }
}

/// The addresses in objects' status, from the cluster or from a file.
#[derive(Default)]
pub struct Addresses(HashMap<Key, BTreeSet<String>>);

impl Addresses {
    pub fn of(world: &World) -> Addresses {
        let mut addresses = Addresses::default();
        for object in world.parents().filter(|it| !it.key.kind.is_custom()).chain(world.all(Kind::Gateway)) {
            addresses.insert(&object.key, object.status().unwrap_or_default());
        }
        addresses
    }

    pub fn add(&mut self, key: &Key, status: &serde_json::Value) {
        self.insert(key, Status::deserialize(status).unwrap_or_default());
    }

    fn insert(&mut self, key: &Key, status: Status) {
        for address in status.load_balancer.ingress.into_iter().chain(status.addresses) {
            self.0
                .entry(key.clone())
                .or_default()
                .extend([address.ip, address.hostname, address.value].into_iter().flatten());
        }
    }

    fn get(&self, key: &Key) -> impl Iterator<Item = &String> {
        self.0.get(key).into_iter().flatten()
    }
}

pub struct Route {
    resource: Key,
    /// The exposed Service.
    front: Key,
    /// Empty for any.
    host: String,
    path: String,
    to: Destination,
    /// The first of these that the Service has is the one.
    ports: Vec<Port>,
}

/// The exposed Services, by what other objects can show of them.
#[derive(Default)]
struct Fronts {
    by_address: HashMap<String, Key>,
    by_hostname: HashMap<String, Key>,
    by_gateway: HashMap<Key, BTreeSet<Key>>,
}

impl Fronts {
    fn add(&mut self, service: &Object, hostname: &str, addresses: &Addresses) {
        let cluster_ips = kept::Backend::of(service).map(|it| it.cluster_ips()).unwrap_or_default();
        let known = addresses.get(&service.key).cloned().chain(cluster_ips).filter(|it| !placeholder::is_in(it));
        self.by_address.extend(known.map(|address| (address, service.key.clone())));
        self.by_hostname.insert(hostname.trim_start_matches("svc:").to_lowercase(), service.key.clone());
        let namespace = service.label(label::GATEWAY_NAMESPACE).unwrap_or(&service.key.namespace);
        for gateway in label::GATEWAY.iter().filter_map(|name| service.label(name)) {
            self.by_gateway.entry(Kind::Gateway.key(namespace, gateway)).or_default().insert(service.key.clone());
        }
    }

    fn of(&self, key: &Key, addresses: &Addresses) -> BTreeSet<Key> {
        let by_name =
            |address: &str| self.by_hostname.get(first_label(address)).filter(|_| address.ends_with(".ts.net"));
        let by_address =
            addresses.get(key).filter_map(|address| self.by_address.get(address).or_else(|| by_name(address)));
        by_address.chain(self.by_gateway.get(key).into_iter().flatten()).cloned().collect()
    }
}

pub fn routes<'a>(world: &World, addresses: &Addresses, exposed: impl Iterator<Item = &'a Exposure>) -> Vec<Route> {
    let is_anothers = |ingress: &&Object| for_kind(Kind::Ingress).is_some_and(|ours| !ours.serves(world, ingress));
    let existing = |kind| world.all(kind).map(AsRef::as_ref).filter(|object: &&Object| !object.is_deleting());
    let ingresses = Vec::from_iter(existing(Kind::Ingress).filter(is_anothers));
    if ingresses.is_empty() && existing(Kind::HttpRoute).next().is_none() {
        return Vec::new();
    }
    let mut fronts = Fronts::default();
    for (key, hostname) in BTreeMap::from_iter(exposed.map(|exposure| (&exposure.resource, &exposure.name))) {
        world.get(key).into_iter().for_each(|service| fronts.add(service, hostname, addresses));
    }

    let ingresses =
        Vec::from_iter(ingresses.into_iter().filter_map(|it| Some((&it.key, it.spec::<IngressSpec>().ok()?))));
    // A new Ingress has no address yet, and will get that of the others of its class.
    let mut by_class: HashMap<&Option<String>, BTreeSet<Key>> = HashMap::new();
    for (key, spec) in &ingresses {
        by_class.entry(&spec.ingress_class_name).or_default().extend(fronts.of(key, addresses));
    }
    let mut routes = Vec::new();
    for (key, spec) in &ingresses {
        let has_address = addresses.get(key).next().is_some();
        for front in if has_address { fronts.of(key, addresses) } else { by_class[&spec.ingress_class_name].clone() } {
            routes.extend(of_ingress(world, key, spec, &front));
        }
    }
    for route in existing(Kind::HttpRoute) {
        let spec: RouteSpec = route.spec().unwrap_or_default();
        for parent in spec.parent_refs.iter().filter(|parent| or_default(&parent.kind, "Gateway") == "Gateway") {
            let gateway = Kind::Gateway.key(or_default(&parent.namespace, &route.key.namespace), &parent.name);
            for front in fronts.of(&gateway, addresses) {
                for (host, ports) in sites(world.get(&gateway).map(AsRef::as_ref), parent, &spec.hostnames) {
                    for (path, to) in paths(world, &route.key.namespace, &spec) {
                        routes.push(Route {
                            resource: route.key.clone(),
                            front: front.clone(),
                            host: host.clone(),
                            path,
                            to,
                            ports: ports.clone(),
                        });
                    }
                }
            }
        }
    }
    routes
}

fn destination(world: &World, service: &Key, port: impl std::fmt::Display) -> Destination {
    Destination::service(service, world.get(service).and_then(|it| kept::Backend::of(it)).as_ref(), port)
}

fn of_ingress(world: &World, key: &Key, spec: &IngressSpec, front: &Key) -> Vec<Route> {
    let mut rules = Vec::from_iter(spec.default_backend.iter().map(|backend| ("", "/", backend)));
    for rule in spec.rules.iter().flatten() {
        let host = rule.host.as_deref().unwrap_or_default();
        let paths = rule.http.iter().flat_map(|http| &http.paths);
        rules.extend(paths.map(|it| (host, or_default(it.path.as_deref().unwrap_or_default(), "/"), &it.backend)));
    }
    let has_tls = spec.tls.iter().flatten().next().is_some();
    let ports = if has_tls { vec![Port::HTTPS, Port::HTTP] } else { vec![Port::HTTP, Port::HTTPS] };
    let mut routes = Vec::new();
    for (host, path, backend) in rules {
        let to = backend
            .service
            .as_ref()
            .map(|it| destination(world, &Kind::Service.key(&key.namespace, &it.name), port_text(it)));
        let (resource, front, ports) = (key.clone(), front.clone(), ports.clone());
        routes.push(Route { resource, front, host: host.into(), path: path.into(), to: to.unwrap_or_default(), ports });
    }
    routes
}

/// The hosts of a route on one of its Gateways, each with its ports.
fn sites(gateway: Option<&Object>, parent: &Reference, hostnames: &[String]) -> Vec<(String, Vec<Port>)> {
    let mut listeners = vec![(String::new(), vec![Port::HTTPS, Port::HTTP])];
    if let Some(spec) = gateway.and_then(|gateway| gateway.spec::<GatewaySpec>().ok()) {
        let is_chosen = |it: &Listener| {
            it.protocol.starts_with("HTTP")
                && or_default(&parent.section_name, &it.name) == it.name
                && parent.port.is_none_or(|port| port == it.port)
        };
        listeners =
            spec.listeners.into_iter().filter(is_chosen).map(|it| (it.hostname, vec![Port::Tcp(it.port)])).collect();
    }
    let mut sites = Vec::new();
    for (own, ports) in listeners {
        let hosts = if hostnames.is_empty() { vec![own] } else { hostnames.to_vec() };
        sites.extend(hosts.into_iter().map(|host| (host, ports.clone())));
    }
    sites
}

/// A path that several rules or weights share leads to all their backends.
fn paths(world: &World, namespace: &str, spec: &RouteSpec) -> Vec<(String, Destination)> {
    let mut by_path: BTreeMap<&str, Vec<Destination>> = BTreeMap::new();
    for rule in &spec.rules {
        let backend = |it: &Reference| {
            let namespace = or_default(&it.namespace, namespace);
            match or_default(&it.kind, "Service") {
                "Service" => destination(world, &Kind::Service.key(namespace, &it.name), it.port.unwrap_or_default()),
                kind => Destination::named(format!("{kind}/{namespace}/{}", it.name)),
            }
        };
        let paths = rule.matches.iter().map(|it| or_default(&it.path.value, "/"));
        for path in paths.chain(rule.matches.is_empty().then_some("/")) {
            by_path.entry(path).or_default().extend(rule.backend_refs.iter().map(backend));
        }
    }
    let merged = |mut all: Vec<Destination>| match all.len() {
        0 | 1 => all.pop().unwrap_or_default(),
        _ => Destination::named(listed(BTreeSet::from_iter(all.iter().flat_map(|it| &it.name)))),
    };
    by_path.into_iter().map(|(path, all)| (path.to_owned(), merged(all))).collect()
}

pub fn exposures(routes: &[Route], offers: &BTreeMap<Key, Offer>) -> Vec<Exposure> {
    let mut exposures = BTreeMap::new();
    for Route { resource, front, host, path, to, ports } in routes {
        let open = offers.get(front).map_or(&[][..], |offer| &offer.exposures);
        let preferred = ports.iter().find_map(|port| open.iter().find(|exposure| exposure.port == *port));
        let Some(port) = preferred.or(open.first()).filter(|exposure| exposure.way == Way::Service) else { continue };
        let exposure = Exposure {
            resource: resource.clone(),
            way: Way::Web,
            name: or_default(host, &port.name).to_owned(),
            through: Some(front.clone()),
            ..port.for_path(port.port, path, to.clone())
        };
        exposures.insert((resource, front, host, path, port.port), exposure);
    }
    exposures.into_values().collect()
}
