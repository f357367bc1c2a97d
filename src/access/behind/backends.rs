//! The final backends of an exposure: the workloads and addresses behind a Service, or wherever a ProxyClass redirects
//! the proxy.

use super::surroundings::Surroundings;
use super::workloads::Workloads;
use crate::api::names::label;
use crate::api::specs::ProxyClassSpec;
use crate::api::{Key, Kind, Object, kept};
use crate::json::{Json, as_text};
use crate::reconcilers::exposures::exposure::Destination;
use crate::text::{digest, listed};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::rc::Rc;

/// Variables of a proxy that say where its traffic goes, or which file says so.
const REDIRECTING: [&str; 13] = [
    "TS_DEST_IP",
    "TS_EXPERIMENTAL_DEST_DNS_NAME",
    "TS_TAILNET_TARGET_IP",
    "TS_TAILNET_TARGET_FQDN",
    "TS_ROUTES",
    "TS_SERVE_CONFIG",
    "TS_EXPERIMENTAL_VERSIONED_CONFIG_DIR",
    "TS_EGRESS_PROXIES_CONFIG_PATH",
    "TS_EGRESS_SERVICES_CONFIG_PATH",
    "TS_INGRESS_PROXIES_CONFIG_PATH",
    "TS_K8S_PROXY_CONFIG",
    "TS_SOCKS5_SERVER",
    "TS_OUTBOUND_HTTP_PROXY_LISTEN",
];
/// Flags for `tailscale up`, which can advertise routes, and can hold a key.
const EXTRA_FLAGS: &str = "TS_EXTRA_ARGS";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backend {
    Workload(Key),
    /// Of a hand-made EndpointSlice, or an ExternalName.
    Address(String),
    /// The selector and port of one of several Services. With a single Service, these are in the `Destination`.
    Selection(String),
    /// A variable that a ProxyClass gives the proxy.
    Redirection(String),
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Backend::Workload(key) => key.fmt(f),
            Backend::Address(text) | Backend::Selection(text) | Backend::Redirection(text) => f.write_str(text),
        }
    }
}

pub struct Backends {
    surroundings: Rc<Surroundings>,
    workloads: Workloads,
    /// By their Service.
    endpoints: HashMap<Key, BTreeSet<String>>,
    known: RefCell<HashMap<Key, Rc<[Backend]>>>,
}

/// Each address with each port. Endpoints keep them in subsets, and an EndpointSlice is like one subset.
fn sockets(object: &Object) -> Vec<String> {
    let (body, mut sockets) = (object.body(), Vec::new());
    for subset in body.items("subsets").iter().chain([&body]) {
        let of_endpoints = ["addresses", "notReadyAddresses"].into_iter().flat_map(|field| subset.items(field));
        let of_a_slice = subset.items("endpoints").iter().flat_map(|endpoint| endpoint.texts("addresses"));
        let ports = listed(subset.items("ports").iter().map(|port| as_text(&port["port"]))).replace(' ', "");
        for address in of_endpoints.map(|address| address.text("ip")).chain(of_a_slice) {
            let host = if address.contains(':') { format!("[{address}]") } else { address.to_owned() };
            sockets.push(if ports.is_empty() { host } else { format!("{host}:{ports}") });
        }
    }
    sockets
}

impl Backends {
    pub fn new(surroundings: Rc<Surroundings>, workloads: Workloads) -> Backends {
        let mut endpoints: HashMap<Key, BTreeSet<String>> = HashMap::new();
        for object in surroundings.all(Kind::BackendSlice).chain(surroundings.all(Kind::Endpoints)) {
            let service = match object.key.kind {
                Kind::Endpoints => Some(object.name()),
                _ => object.meta.labels.get(label::SLICE_SERVICE).map(String::as_str),
            };
            if let Some(name) = service {
                endpoints.entry(Kind::Service.key(&object.key.namespace, name)).or_default().extend(sockets(object));
            }
        }
        Backends { surroundings, workloads, endpoints, known: RefCell::default() }
    }

    /// The backends, sorted. `classes` are the ProxyClasses of the proxy that carries the exposure.
    pub fn of<'a>(&self, to: &Destination, classes: impl IntoIterator<Item = &'a Key>) -> Rc<[Backend]> {
        let mut parts = Vec::from_iter(to.services.iter().map(|(service, _)| self.cached(service)));
        parts.extend(classes.into_iter().map(|class| self.cached(class)));
        if to.services.len() > 1 {
            parts.push(to.services.iter().map(|(service, port)| self.selection(service, port)).collect());
        }
        parts.retain(|part| !part.is_empty());
        match &parts[..] {
            [only] if to.services.len() <= 1 => only.clone(),
            _ => BTreeSet::from_iter(parts.iter().flat_map(|part| part.iter().cloned())).into_iter().collect(),
        }
    }

    fn cached(&self, key: &Key) -> Rc<[Backend]> {
        let find = || {
            let found = if key.kind == Kind::ProxyClass { self.redirections(key) } else { self.of_service(key) };
            found.into_iter().collect()
        };
        self.known.borrow_mut().entry(key.clone()).or_insert_with(find).clone()
    }

    fn of_service(&self, key: &Key) -> BTreeSet<Backend> {
        let spec = self.surroundings.get(key).and_then(kept::Backend::of).unwrap_or_default().spec;
        let workloads = self.workloads.selected(&key.namespace, &spec.selector).into_iter();
        let addresses = self.endpoints.get(key).into_iter().flatten().chain(&spec.external_name);
        workloads
            .map(|(key, _)| Backend::Workload(key.clone()))
            .chain(addresses.cloned().map(Backend::Address))
            .collect()
    }

    fn selection(&self, service: &Key, port: &str) -> Backend {
        let to = self.surroundings.destination(service, port);
        let labels = listed(to.selector.iter().map(|(name, value)| format!("{name}={value}")));
        Backend::Selection(format!(
            "{} on port {} of {service}",
            crate::text::or_default(&labels, "endpoints"),
            to.target_port.as_deref().unwrap_or(port)
        ))
    }

    fn redirections(&self, class: &Key) -> BTreeSet<Backend> {
        let spec = self.surroundings.get(class).and_then(|class| class.spec::<ProxyClassSpec>().ok());
        let container = spec.and_then(|spec| spec.stateful_set.pod?.tailscale_container);
        let variables = container.map(|container| container.env).unwrap_or_default();
        let mut found = BTreeSet::new();
        for (name, value) in variables.iter().map(|variable| (variable.name.as_str(), &variable.value)) {
            if REDIRECTING.contains(&name) {
                // A value can be made of other variables, which may hold anything.
                let others = listed(variables.iter().map(|it| format!("{}={}", it.name, it.value)));
                let made_of =
                    if value.contains("$(") { format!(" (digest {})", digest(others, 12)) } else { String::new() };
                found.insert(Backend::Redirection(format!("{name}={value}{made_of} of {class}")));
            } else if name == EXTRA_FLAGS && value.contains("advertise") {
                found.insert(Backend::Redirection(format!("{name} (digest {}) of {class}", digest(value, 12))));
            }
        }
        found
    }
}

impl Surroundings {
    /// A port of a Service, which may be missing from the objects that were read.
    pub(super) fn destination(&self, service: &Key, port: impl fmt::Display) -> Destination {
        Destination::service(service, self.get(service).and_then(kept::Backend::of).as_ref(), port)
    }
}
