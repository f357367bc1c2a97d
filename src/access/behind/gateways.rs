//! The routes of each Gateway, behind each Service that leads to it.

use super::addresses::{self, Addresses};
use super::controllers::{Class, Controller, Controllers};
use super::declared::{self, Declarations, ENVOY_PORT_SHIFT, Expected};
use super::doubt::{Blind, Doubt};
use super::front::Fronts;
use super::gateway_rules::Rules;
use super::surroundings::Surroundings;
use super::topology::topology;
use crate::api::{Key, Kind, Object, kept};
use crate::gateway_api::{GatewaySpec, Listener, ROUTE_KINDS, Refusal, RouteSpec, Topology};
use crate::reconcilers::exposures::exposure::Port;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The ports that Traefik's chart gives its entry points.
const TRAEFIK_PORTS: [(&str, i32); 2] = [("web", 8000), ("websecure", 8443)];

struct Gateways<'a> {
    surroundings: &'a Surroundings,
    controllers: &'a Controllers<'a>,
    topology: &'a Topology,
    rules: Rules<'a>,
    /// For each Gateway or class, the indices of the Services that name it, and whether they do so in their own labels.
    named: HashMap<Key, BTreeMap<usize, bool>>,
    /// Gateways and ListenerSets that could not be read.
    malformed: HashMap<Key, Blind>,
    /// The Gateways that tsk8s serves itself.
    ours: HashSet<&'a Key>,
}

fn port_of(listener: &Listener) -> Port {
    if listener.is_udp() { Port::Udp(listener.port) } else { Port::Tcp(listener.port) }
}

pub fn add(
    fronts: &mut Fronts,
    surroundings: &Surroundings,
    controllers: &Controllers,
    is_ours: &impl Fn(&Object) -> bool,
) -> Vec<Expected> {
    let (topology, unreadable) = topology(surroundings);
    let (named, malformed) = Default::default();
    let rules = Rules { surroundings, topology: &topology };
    let ours = surroundings.all(Kind::Gateway).filter(|gateway| is_ours(gateway)).map(|gateway| &gateway.key).collect();
    let mut gateways = Gateways { surroundings, controllers, topology: &topology, rules, named, malformed, ours };
    for (object, blind) in unreadable {
        gateways.malformed.insert(object.key.clone(), blind.about(&object.key));
        fronts.unplaced.push(Doubt::of(object, blind));
    }
    for (place, Controller { service, spec, .. }) in controllers.all.iter().enumerate() {
        for (labels, is_made) in [(&spec.selector, false), (&service.meta.labels, true)] {
            for key in declared::named_by(labels, &service.key.namespace) {
                gateways.named.entry(key).or_default().insert(place, is_made);
            }
        }
    }
    for route in ROUTE_KINDS.into_iter().flat_map(|kind| surroundings.all(kind)) {
        match route.spec() {
            Ok(spec) => gateways.attach(fronts, route, &spec, !gateways.ours.is_empty() && is_ours(route)),
            Err(error) => fronts.unplaced.push(Doubt::of(route, Blind::malformed(&error))),
        }
    }
    gateways.find_services(fronts)
}

impl Gateways<'_> {
    fn attach(&self, fronts: &mut Fronts, route: &Object, spec: &RouteSpec, is_ours: bool) {
        for parent in &spec.parent_refs {
            match self.topology.attach(&route.key, spec, parent) {
                Ok(attachments) => {
                    for attachment in attachments {
                        // Its reconciler has the exposures of such a route, and no other kind is served there.
                        if self.ours.contains(attachment.gateway) && (is_ours || !route.key.kind.is_served_route()) {
                            continue;
                        }
                        let blind = (!attachment.is_certain).then(|| {
                            let (gateway, namespace) = (attachment.gateway, &route.key.namespace);
                            Blind::Unreadable(format!(
                                "may attach to {gateway}, depending on the labels of namespace {namespace}; add its Namespace to the files"
                            ))
                        });
                        let routes = self.rules.routes_of(&route.key, spec, &attachment.hostnames, blind);
                        fronts.of_gateway(attachment.gateway).add(port_of(attachment.listener), &routes);
                    }
                }
                Err(Refusal::NotFound(parent)) => self.attach_unseen(fronts, route, spec, &parent),
                Err(_) => {}
            }
        }
    }

    /// Attaches a route to a Gateway that was not read, if a Service names that Gateway. Any of the Service's ports may
    /// then take the route.
    fn attach_unseen(&self, fronts: &mut Fronts, route: &Object, spec: &RouteSpec, parent: &Key) {
        let is_absent = self.surroundings.listed.contains(&parent.kind) && !self.malformed.contains_key(parent);
        match self.named.get(parent) {
            Some(services) if !is_absent => {
                let mut hosts = Vec::from_iter(spec.hostnames.iter().map(String::as_str));
                hosts.extend(hosts.is_empty().then_some(""));
                let routes = self.rules.routes_of(&route.key, spec, &hosts, None);
                for controller in services.keys().map(|place| &self.controllers.all[*place]) {
                    let front = fronts.of_service(self.surroundings, controller.service);
                    let ports = controller.ports_for(&[], route.key.kind == Kind::UdpRoute);
                    ports.into_iter().for_each(|port| front.add(port, &routes));
                }
            }
            _ if parent.to_string().contains("${") => {
                let why = format!("attaches to {parent}; give its variables with --set");
                fronts.unplaced.push(Doubt::of(route, Blind::Unreadable(why)));
            }
            _ if is_absent => {}
            _ => {
                let blind = self.malformed.get(parent).cloned().unwrap_or(Blind::OutOfSight(parent.clone()));
                fronts.unplaced.push(Doubt::of(route, blind));
            }
        }
    }

    /// Puts each Gateway's routes behind the Services that lead to it, and returns the Services that are yet to be
    /// created.
    fn find_services(&self, fronts: &mut Fronts) -> Vec<Expected> {
        let declarations = Declarations::new(self.surroundings, self.topology);
        let (mut expected, mut used) = (Vec::new(), HashSet::new());
        for (key, spec) in &self.topology.gateways {
            let Some(gateway) = self.surroundings.get(key) else { continue };
            if self.ours.contains(key) {
                // With its name among the fronts, objects from which a controller may make a route to it are looked for.
                fronts.of_gateway(key);
                continue;
            }
            let services = self.services_of(gateway, spec);
            let ports = fronts.of_gateway(key).ports.clone();
            let listeners = self.topology.listeners(key);
            for (controller, is_made) in
                services.iter().map(|(place, is_made)| (&self.controllers.all[*place], *is_made))
            {
                let front = fronts.of_service(self.surroundings, controller.service);
                front.names.insert(key.name.to_string());
                for port in &controller.spec.ports {
                    let routes = listener_port(controller, port, is_made, &listeners).and_then(|it| ports.get(&it));
                    front.add(Port::new(port.protocol.as_deref(), port.port), routes.map_or(&[], Vec::as_slice));
                }
            }
            let mut asked_for = Vec::from_iter(spec.addresses.iter().map(|address| address.value.as_str()));
            asked_for.extend(addresses::in_annotations(&gateway.meta.annotations));
            let published = self.surroundings.published_addresses(gateway);
            let is_made = services.values().any(|is_made| *is_made);
            let front = fronts.of_gateway(key);
            match declarations.of(key) {
                Ok(Some(declared)) => {
                    let service = declared.service(key);
                    front.addresses = Addresses::of_service(&service, &asked_for, &published);
                    front.addresses.is_left_to_a_pool &= services.is_empty();
                    let is_absent = |unseen: &Key| self.surroundings.listed.contains(&unseen.kind);
                    let unseen = declared.out_of_sight.filter(|unseen| !is_made && !is_absent(unseen));
                    front.blind = unseen.map(Blind::OutOfSight);
                    used.extend(declared.parameters);
                    if !is_made {
                        declared
                            .names
                            .into_iter()
                            .for_each(|name| fronts.by_service_name.entry(name).or_default().push(key.clone()));
                        expected.push(Expected { gateway: key.clone(), service, is_shared: declared.is_shared });
                    }
                }
                Ok(None) => {
                    front.addresses.add(if asked_for.is_empty() {
                        published.iter().map(String::as_str).collect()
                    } else {
                        asked_for
                    });
                    front.blind = services.is_empty().then(|| Blind::NoController(format!("the Service of {key}")));
                }
                Err(_) if is_made => {}
                Err(blind) => {
                    front.blind = Some(blind.about(key));
                    fronts.unplaced.push(Doubt::of(gateway, blind));
                }
            }
        }
        self.doubt_unused_parameters(fronts, &used);
        expected
    }

    /// The Services that lead to a Gateway, each with whether its controller created it for that Gateway.
    fn services_of(&self, gateway: &Object, spec: &GatewaySpec) -> BTreeMap<usize, bool> {
        let class_key = Kind::GatewayClass.key("", &spec.gateway_class_name);
        let controller_name = declared::class_of(self.surroundings, spec).unwrap_or_default().controller_name;
        let class = Class::new(&spec.gateway_class_name, self.surroundings.get(&class_key), &controller_name);
        let serves = |place: &usize| match &self.controllers.all[*place] {
            it if it.is_traefik() && it.has_known_flags() => it.provides("kubernetesgateway", &gateway.key.namespace),
            // Other controllers' own Services are not where a Gateway's traffic goes.
            it => it.is_traefik() && it.is_of_the_release_of(&class),
        };
        let running = self.controllers.running(&class).into_iter().filter(serves);
        let by_status = self.controllers.at(&self.surroundings.published_addresses(gateway));
        let mut services = BTreeMap::from_iter(running.chain(by_status).map(|place| (place, false)));
        services.extend([&gateway.key, &class_key].into_iter().filter_map(|key| self.named.get(key)).flatten());
        services
    }

    /// Parameters that mention Tailscale and that no Gateway here uses are for a Gateway that was not read.
    fn doubt_unused_parameters(&self, fronts: &mut Fronts, used: &HashSet<Key>) {
        if self.surroundings.listed.contains(&Kind::Gateway) {
            return;
        }
        for object in [Kind::EnvoyProxy, Kind::CiliumConfig].into_iter().flat_map(|kind| self.surroundings.all(kind)) {
            if object.body_text().contains("tailscale") && !used.contains(&object.key) {
                let why = "may put a Gateway on the tailnet, and none among the files uses it; add that Gateway, or --exclude it";
                fronts.unplaced.push(Doubt::of(object, Blind::Unreadable(why.into())));
            }
        }
    }
}

/// The listener's port that a Service's port leads to.
fn listener_port(
    controller: &Controller,
    port: &kept::BackendPort,
    is_made: bool,
    listeners: &[&Listener],
) -> Option<Port> {
    let mut numbers = Vec::new();
    match (controller.target_of(port), &port.target_port) {
        (Some(target), _) => numbers.extend([target, target.saturating_sub(ENVOY_PORT_SHIFT)]),
        (None, Some(IntOrString::String(name))) => {
            numbers.extend(TRAEFIK_PORTS.iter().filter(|(known, _)| known == name).map(|(_, number)| *number));
            numbers.extend(listeners.iter().filter(|listener| listener.name == *name).map(|listener| listener.port));
            numbers.extend(name.rsplit('-').next().and_then(|digits| digits.parse::<i32>().ok()));
            numbers.push(port.port);
        }
        (None, _) => {}
    }
    if is_made {
        numbers.insert(0, port.port);
    }
    let mut ports = numbers.into_iter().map(|number| Port::new(port.protocol.as_deref(), number));
    ports.find(|port| listeners.iter().any(|listener| port_of(listener) == *port))
}
