//! A way into or out of the cluster.

use crate::api::{Key, Kind, Object, Pairs, kept};
use crate::text::{digest, listed};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Web,
    Service,
    KubeApi,
    Recorder,
    Relay,
    Route,
    ExitNode,
    AppConnector,
    Egress,
}

impl Way {
    pub fn word(self) -> &'static str {
        match self {
            Way::Web => "web",
            Way::Service => "service",
            Way::KubeApi => "kube-api",
            Way::Recorder => "recorder",
            Way::Relay => "relay",
            Way::Route => "route",
            Way::ExitNode => "exit-node",
            Way::AppConnector => "app-connector",
            Way::Egress => "egress",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Port {
    Any,
    Tcp(i32),
    Udp(i32),
    Sctp(i32),
}

impl Port {
    pub const HTTP: Port = Port::Tcp(80);
    pub const HTTPS: Port = Port::Tcp(443);

    /// `protocol` is as Kubernetes spells it.
    pub fn new(protocol: Option<&str>, number: i32) -> Port {
        match protocol {
            Some("UDP") => Port::Udp(number),
            Some("SCTP") => Port::Sctp(number),
            _ => Port::Tcp(number),
        }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Port::Any => f.write_str("*"),
            Port::Tcp(number) => write!(f, "tcp:{number}"),
            Port::Udp(number) => write!(f, "udp:{number}"),
            Port::Sctp(number) => write!(f, "sctp:{number}"),
        }
    }
}

/// Where an exposure leads.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Destination {
    pub name: Option<String>,
    /// The selector of the Pods behind a Service.
    pub selector: Pairs,
    /// Their port, if that is not the Service's own.
    pub target_port: Option<String>,
    /// The Services that `name` refers to, each with its port.
    pub services: Vec<(Key, String)>,
    /// For an ExternalName that leads out of its namespace, the name at which it does.
    pub outside: Option<String>,
    /// For a route or an app connector, the subnets that it advertises.
    pub subnets: Vec<ipnet::IpNet>,
    /// For traffic that is spread over several destinations, the name of each. `name` lists them.
    pub members: BTreeSet<String>,
    /// For the API server, whether requests act as their tailnet identity.
    pub impersonates: bool,
}

impl Destination {
    pub fn named(name: impl Into<String>) -> Destination {
        Destination { name: Some(name.into()), ..Destination::default() }
    }

    pub fn api_server(impersonates: bool) -> Destination {
        Destination { impersonates, ..Destination::named(if impersonates { "auth" } else { "noauth" }) }
    }

    /// A TCP port of a Service. `service` is `None` if it could not be read.
    pub fn service(key: &Key, service: Option<&kept::Backend>, port: impl fmt::Display) -> Destination {
        let number = port.to_string();
        let is_it = |it: &&kept::BackendPort| it.port.to_string() == number && matches!(port_of(it), Port::Tcp(_));
        Destination {
            name: Some(format!("{key}:{number}")),
            selector: service.map(|service| service.spec.selector.clone()).unwrap_or_default(),
            target_port: service.and_then(|service| target_port(service.spec.ports.iter().find(is_it)?)),
            services: vec![(key.clone(), number)],
            ..Destination::default()
        }
    }

    pub fn of_port(key: &Key, spec: &kept::BackendSpec, port: &kept::BackendPort) -> Destination {
        Destination {
            name: Some(format!("{key}:{}", port.port)),
            selector: spec.selector.clone(),
            target_port: target_port(port),
            services: vec![(key.clone(), port.port.to_string())],
            ..Destination::default()
        }
    }

    /// One destination for traffic that is spread over all of these.
    pub fn of_all(mut all: Vec<Destination>) -> Destination {
        all.dedup();
        if all.len() <= 1 {
            return all.pop().unwrap_or_default();
        }
        let mut members = BTreeSet::new();
        for destination in &all {
            if destination.members.is_empty() {
                members.extend(destination.name.clone());
            } else {
                members.extend(destination.members.iter().cloned());
            }
        }
        if members.len() == 1 {
            return all.swap_remove(0);
        }
        let services = BTreeSet::from_iter(all.iter().flat_map(|it| &it.services).cloned());
        let name = Some(listed(&members));
        Destination { name, members, services: services.into_iter().collect(), ..Destination::default() }
    }

    fn of_routes(routes: &[&String]) -> Destination {
        let subnets = routes.iter().filter_map(|route| route.parse().ok()).collect();
        Destination { subnets, ..Destination::named(listed(routes)) }
    }
}

/// How a route behind a gateway or an ingress controller is reached.
#[derive(Clone, Debug, PartialEq)]
pub struct Through {
    /// The exposed Service, Gateway or Ingress, or the Connector.
    pub front: Key,
    /// The addresses within a Connector's routes that peers connect to.
    pub addresses: BTreeSet<IpAddr>,
    /// What a request must have besides its host and path.
    pub conditions: BTreeSet<String>,
    /// The front is a Gateway of ours, so the route opens by a reconcile, and not by another controller's doing.
    pub is_ours: bool,
    /// The app capability that callers need.
    pub capability: Option<String>,
}

/// The condition of a route that matches one path, and nothing below it.
pub const EXACT_PATH: &str = "the exact path";

pub fn capability_condition(capability: &str) -> String {
    format!("the capability {capability}")
}

/// The condition for a header or a query parameter. Its value may be a shared secret.
pub fn value_condition(what: &str, name: &str, match_type: &str, value: &str) -> String {
    format!("the {what} {name} (digest {})", digest(format!("{match_type} {value}"), 8))
}

fn port_of(port: &kept::BackendPort) -> Port {
    Port::new(port.protocol.as_deref(), port.port)
}

fn target_port(port: &kept::BackendPort) -> Option<String> {
    match port.target_port.as_ref()? {
        IntOrString::Int(number) if *number == port.port || *number == 0 => None,
        IntOrString::Int(number) => Some(number.to_string()),
        IntOrString::String(name) => Some(name.clone()),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exposure {
    pub resource: Key,
    pub way: Way,
    pub name: String,
    pub port: Port,
    pub path: Option<String>,
    pub to: Destination,
    pub tailnet: String,
    pub tags: Vec<String>,
    pub is_public: bool,
    /// The resource whose devices carry it.
    pub proxy: Key,
    /// The Tailscale Service that peers connect to, if they do not connect to a device.
    pub service: Option<String>,
    pub through: Option<Box<Through>>,
}

/// The destination of a port that only redirects.
pub const REDIRECT: &str = "redirect to HTTPS";
const DEFAULT_ROUTES: [&str; 2] = ["0.0.0.0/0", "::/0"];

impl Exposure {
    pub fn to(mut self, name: impl Into<String>) -> Exposure {
        self.to = Destination::named(name);
        self
    }

    /// The same exposure, carried by a ProxyGroup. Unless it is egress, peers reach it as a Tailscale Service.
    pub fn on_group(mut self, group: &Key) -> Exposure {
        self.proxy = group.clone();
        self.service = (self.way != Way::Egress).then(|| self.name.clone());
        self
    }

    /// One for each port of a Service. A proxy forwards every port, and the Service answers on these.
    pub fn for_each_port(self, service: &Object) -> Vec<Exposure> {
        let spec = kept::Backend::of(service).unwrap_or_default().spec;
        let exposure = |port: &kept::BackendPort| Exposure {
            port: port_of(port),
            to: Destination::of_port(&service.key, &spec, port),
            ..self.clone()
        };
        spec.ports.iter().map(exposure).collect()
    }

    pub fn for_path(&self, port: Port, path: &str, to: Destination) -> Exposure {
        // Funnel carries only TLS.
        let is_public = self.is_public && port == Port::HTTPS;
        Exposure { port, path: Some(path.to_owned()), to, is_public, ..self.clone() }
    }

    /// What a device that advertises these routes opens. The two default routes make it an exit node.
    pub fn for_routes(self, routes: &[String], is_app_connector: bool) -> Vec<Exposure> {
        let (default, subnets): (Vec<_>, Vec<_>) = routes.iter().partition(|it| DEFAULT_ROUTES.contains(&it.as_str()));
        let mut exposures = Vec::new();
        if !default.is_empty() {
            exposures.push(Exposure { way: Way::ExitNode, ..self.clone() }.to("internet"));
        }
        if !is_app_connector {
            for route in subnets {
                exposures.push(Exposure { way: Way::Route, to: Destination::of_routes(&[route]), ..self.clone() });
            }
        } else if subnets.is_empty() {
            exposures.push(Exposure { way: Way::AppConnector, ..self });
        } else {
            exposures.push(Exposure { way: Way::AppConnector, to: Destination::of_routes(&subnets), ..self });
        }
        exposures
    }

    pub fn front(&self) -> Option<&Key> {
        self.through.as_ref().map(|through| &through.front)
    }

    pub fn is_route_of_our_gateway(&self) -> bool {
        self.through.as_ref().is_some_and(|through| through.is_ours)
    }

    pub fn capability(&self) -> Option<&str> {
        self.through.as_ref()?.capability.as_deref()
    }

    /// The subnets that it advertises.
    pub fn routes(&self) -> Vec<ipnet::IpNet> {
        if matches!(self.way, Way::Route | Way::AppConnector) { self.to.subnets.clone() } else { Vec::new() }
    }
}

/// Everything that one resource puts on a tailnet.
#[derive(Clone, Debug, PartialEq)]
pub struct ExposureSet {
    pub resource: Key,
    pub exposures: Vec<Exposure>,
    /// Further exposures that the resource asks for. They open as soon as their backends can be used.
    pub awaited: Vec<Exposure>,
    pub tailnet: String,
    pub tags: Vec<String>,
    /// The hostname of each replica.
    pub devices: Vec<String>,
    /// The ProxyClass, ProxyGroup or Tailnet that the resource needs in order to be served.
    pub uses: Vec<Key>,
}

impl ExposureSet {
    pub fn new(resource: &Key, tailnet: &str, tags: Vec<String>, devices: Vec<String>) -> ExposureSet {
        let set = ExposureSet { tailnet: tailnet.to_owned(), tags, devices, ..ExposureSet::nothing(resource) };
        set.using(Kind::Tailnet, tailnet)
    }

    pub fn nothing(resource: &Key) -> ExposureSet {
        let (exposures, awaited, tailnet, tags, devices, uses) = Default::default();
        ExposureSet { resource: resource.clone(), exposures, awaited, tailnet, tags, devices, uses }
    }

    /// Adds to `uses`, unless the name is empty.
    pub fn using(mut self, kind: Kind, name: &str) -> ExposureSet {
        if !name.is_empty() {
            self.uses.push(kind.key("", name));
        }
        self
    }

    /// A new exposure with this set's tailnet and tags, and no destination yet.
    pub fn exposure(&self, way: Way, name: &str, port: Port) -> Exposure {
        Exposure {
            resource: self.resource.clone(),
            way,
            name: name.to_owned(),
            port,
            path: None,
            to: Destination::default(),
            tailnet: self.tailnet.clone(),
            tags: self.tags.clone(),
            is_public: false,
            proxy: self.resource.clone(),
            service: None,
            through: None,
        }
    }

    /// Adds the exposures, unless the resource has no replica to serve them.
    pub fn with(mut self, exposures: impl IntoIterator<Item = Exposure>) -> ExposureSet {
        let is_carried = |exposure: &Exposure| exposure.proxy != self.resource || !self.devices.is_empty();
        self.exposures = exposures.into_iter().filter(is_carried).collect();
        self.exposures.shrink_to_fit();
        self
    }
}

/// The name by which Pods reach an egress Service.
pub fn egress_name(service: &Key) -> String {
    format!("{}.{}", service.name, service.namespace)
}

/// Recordings arrive on port 80 either way. The UI is what lets people watch them.
pub fn recorder_port(has_ui: bool) -> Port {
    if has_ui { Port::HTTPS } else { Port::HTTP }
}
