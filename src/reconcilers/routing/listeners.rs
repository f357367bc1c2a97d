//! A Gateway's listeners, with those of its ListenerSets, and which of them can be served.

use super::index::Index;
use super::route::listener_id;
use crate::api::{FieldError, Key, Kind, Object};
use crate::gateway_api::{Admitted, GatewaySpec, Listener};
use crate::reconcilers::quotas::budget::{Budget, Limits};
use crate::text::or_default;
use crate::workloads::config::gateway::{self as config, ClientCheck};
use std::collections::HashMap;

pub const SERVED_KINDS: [Kind; 2] = [Kind::HttpRoute, Kind::GrpcRoute];
pub const CONFLICTS: [&str; 2] = ["HostnameConflict", "ProtocolConflict"];
const LIMITS: Limits =
    Limits { unit: "listeners", resource: 64, namespace: 250, total: 1000, fix: "use another Gateway" };

pub struct PlannedListener {
    /// The Gateway or ListenerSet that has it, and its place in that one's list.
    pub owner: Key,
    pub place: usize,
    pub name: String,
    pub config: config::Listener,
    /// Why it is not served, with the reason for its conditions.
    pub refusal: Option<FieldError>,
    pub kinds: Vec<Kind>,
    /// If it also lists a kind of route that it cannot carry.
    pub odd_kind: Option<FieldError>,
    pub attached_routes: usize,
}

impl PlannedListener {
    pub fn field(&self) -> String {
        format!("spec.listeners[{}]", self.place)
    }
}

/// The ListenerSets that a Gateway takes. As for a route, a doubt about a namespace counts in a review alone.
pub fn taken_sets<'i>(index: &'i Index, gateway: &'i Key) -> impl Iterator<Item = &'i Key> {
    let spec = index.topology.gateways.get(gateway);
    let is_taken = move |set: &&Object| match spec.map(|it| index.topology.takes_set(gateway, it, &set.key)) {
        Some(Admitted::Yes) => true,
        Some(Admitted::Perhaps) => set.is_unwritten(),
        _ => false,
    };
    index.sets_of(gateway).iter().filter(is_taken).map(|set| &set.key)
}

/// The Gateway's own come first, and then those of its sets, the oldest first. Of two that conflict, the first is served.
pub fn plan(index: &Index, gateway: &Key) -> Vec<PlannedListener> {
    let Some(spec) = index.topology.gateways.get(gateway) else { return Vec::new() };
    let of_sets = taken_sets(index, gateway).map(|set| (set, index.topology.listeners_of_set(set)));
    let (mut planned, mut taken, mut budget) =
        (Vec::new(), Taken::default(), Budget::new(gateway.to_string(), &LIMITS));
    for (owner, listeners) in [(gateway, &spec.listeners[..])].into_iter().chain(of_sets) {
        for (place, listener) in listeners.iter().enumerate() {
            let mut new = read(spec, owner, place, listener);
            if let Some(conflict) = taken.protocol_conflict(&new, &listener.protocol) {
                new.refusal = Some(conflict);
            } else if new.refusal.is_none() {
                let room =
                    || budget.take(owner, &new.field(), 1, 1).map_err(|error| error.with_reason("PortUnavailable"));
                new.refusal = taken.take(&new, room).err();
            }
            planned.push(new);
        }
    }
    planned
}

/// Who has each port, and each host on a port.
#[derive(Default)]
struct Taken {
    ports: HashMap<u16, (bool, Key)>,
    hosts: HashMap<(u16, String), Key>,
}

impl Taken {
    fn protocol_conflict(&self, new: &PlannedListener, protocol: &str) -> Option<FieldError> {
        let port = new.config.port;
        let (has_tls, rival) = self.ports.get(&port)?;
        // These could share the port, if tsk8s served them all.
        let compatible = if *has_tls { &["HTTPS", "TLS", "UDP"][..] } else { &["HTTP", "UDP"] };
        if compatible.contains(&protocol) {
            return None;
        }
        let message = format!("{rival} has a listener with another protocol on port {port}; choose another port");
        Some(FieldError::new(format!("{}.protocol", new.field()), message).with_reason(CONFLICTS[1]))
    }

    fn take(&mut self, new: &PlannedListener, room: impl FnOnce() -> Result<(), FieldError>) -> Result<(), FieldError> {
        let config::Listener { port, hostname, has_tls, .. } = &new.config;
        if let Some(rival) = self.hosts.get(&(*port, hostname.clone())) {
            let host = or_default(hostname, "any host");
            let message = format!("{rival} already has a listener for {host} on port {port}; remove one");
            return Err(FieldError::new(format!("{}.hostname", new.field()), message).with_reason(CONFLICTS[0]));
        }
        room()?;
        self.ports.entry(*port).or_insert_with(|| (*has_tls, new.owner.clone()));
        self.hosts.insert((*port, hostname.clone()), new.owner.clone());
        Ok(())
    }
}

fn read(gateway: &GatewaySpec, owner: &Key, place: usize, listener: &Listener) -> PlannedListener {
    let error = |subfield: &str, reason, message: &str| {
        FieldError::new(format!("spec.listeners[{place}].{subfield}"), message).with_reason(reason)
    };
    let (has_tls, port) = (listener.protocol == "HTTPS", u16::try_from(listener.port).unwrap_or_default());
    let refusal = if !has_tls && listener.protocol != "HTTP" {
        Some(error(
            "protocol",
            "UnsupportedProtocol",
            "tsk8s serves HTTP and HTTPS; for other traffic, expose a Service",
        ))
    } else if port == 0 {
        Some(error("port", "PortUnavailable", "use a port from 1 to 65535"))
    } else if has_tls && !matches!(listener.tls.mode.as_str(), "" | "Terminate") {
        Some(error("tls.mode", "UnsupportedProtocol", "an HTTPS listener must have Terminate"))
    } else if !listener.tls.options.is_empty() {
        Some(error("tls.options", "UnsupportedValue", "tsk8s knows no options; remove them"))
    } else {
        None
    };
    let kinds = Vec::from_iter(SERVED_KINDS.into_iter().filter(|kind| listener.takes(*kind)));
    let is_served = |it: &&crate::gateway_api::GroupKind| {
        kinds.iter().any(|kind| it.kind == kind.name() && it.group.as_deref().is_none_or(|group| group == kind.group()))
    };
    let odd_kind = listener.allowed_routes.kinds.iter().find(|it| !is_served(it)).map(|it| {
        let message = format!("this listener cannot carry a {}; use HTTPRoute or GRPCRoute", it.kind);
        error("allowedRoutes.kinds", "InvalidRouteKinds", &message)
    });
    let validation = gateway.tls.frontend.validation_for(listener.port).filter(|_| has_tls);
    let client_check =
        validation.map(|(it, _)| if it.lets_anyone_in() { ClientCheck::Ask } else { ClientCheck::Require });
    let (id, hostname) = (listener_id(owner, &listener.name), listener.hostname.clone());
    let config = config::Listener { id, port, hostname, has_tls, client_check };
    PlannedListener {
        owner: owner.clone(),
        place,
        name: listener.name.clone(),
        config,
        refusal,
        kinds,
        odd_kind,
        attached_routes: 0,
    }
}
