//! Static endpoints: a NodePort for each replica, advertised at Nodes' external addresses.

use crate::api::names::label;
use crate::api::specs::ProxyClassSpec;
use crate::api::{Key, Kind, Object, kept};
use crate::reconcilers::Context;
use crate::text::stable_number;
use crate::workloads::address::socket;
use crate::workloads::parts::{self, int32, service_port};
use crate::workloads::replicas::Replica;
use crate::workloads::{Child, Labels, NotReadyReason, config};
use crate::world::Source;
use k8s_openapi::api::core::v1::{ServicePort, ServiceSpec};
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

/// More would only slow down peers' path discovery.
const ADDRESSES_PER_REPLICA: usize = 2;

#[derive(Default)]
pub struct Direct {
    pub services: Vec<Child>,
    /// The port that tailscaled listens on.
    pub port: Option<i32>,
    pub endpoints: BTreeMap<u32, Vec<String>>,
}

pub fn assign(
    cx: &Context,
    group: &Key,
    class: &ProxyClassSpec,
    replicas: &[Replica],
    labels: &Labels,
) -> Result<Direct, NotReadyReason> {
    let Some(settings) = class.static_endpoints.as_ref().map(|it| &it.node_port) else { return Ok(Direct::default()) };
    let nodes = cx.view.listed(Source::all(Kind::Node)).map_err(|gap| {
        if gap.is_failure() {
            NotReadyReason::Failed(gap.why.clone())
        } else {
            NotReadyReason::Waiting("the cluster's Nodes".into())
        }
    })?;
    let selected = nodes.filter(|node| settings.selector.iter().all(|(name, value)| node.label(name) == Some(value)));
    let addresses: Vec<String> = selected.flat_map(|node| external_addresses(node)).collect();
    if addresses.is_empty() {
        return Err(NotReadyReason::Failed(
            "no Node that the ProxyClass's staticEndpoints selector matches has an ExternalIP; change the selector"
                .into(),
        ));
    }
    let name = |replica: &Replica| format!("{}-nodeport", replica.state_secret.name);
    let held = |replica: &Replica| {
        kept::Backend::of(cx.world.child(group, Kind::Service, &name(replica))?)?.spec.ports.into_iter().next()
    };
    let derived = || 1024 + int32(stable_number(&group.name, 65_536 - 1024));
    let port = replicas.iter().find_map(held).map_or_else(derived, |held| held.port);
    let is_allowed = |port: &i32| settings.ports.iter().any(|range| range.ports().contains(&(*port).into()));
    let free = || {
        cx.allocator.reserve_port(
            "/nodes",
            || node_ports_in_use(cx),
            settings.ports.iter().flat_map(|range| range.ports()).map(int32),
        )
    };
    let mut direct = Direct { port: Some(port), ..Direct::default() };
    for replica in replicas {
        let Some(node_port) = held(replica).and_then(|held| held.node_port).filter(is_allowed).or_else(free) else {
            let why = "the ProxyClass's staticEndpoints.nodePort.ports has too few free ports; widen it";
            return Err(NotReadyReason::Failed(why.into()));
        };
        let service = ServiceSpec {
            type_: Some("NodePort".into()),
            selector: Some([(label::POD_NAME.into(), replica.state_secret.name.to_string())].into()),
            ports: Some(vec![ServicePort {
                node_port: Some(node_port),
                ..service_port("static-endpoint-port", "UDP", port, port)
            }]),
            ..Default::default()
        };
        direct.services.push(parts::service(cx.world.local_key(Kind::Service, &name(replica)), labels, service));
        // Addresses that are already advertised come first, so that a new Node does not move peers.
        let current = cx.world.get(&replica.key_secret).and_then(|secret| config::current(secret)).unwrap_or_default();
        let mut endpoints: Vec<_> = addresses.iter().map(|address| socket(address, node_port)).collect();
        endpoints.sort_by_key(|endpoint| {
            current.static_endpoints.iter().position(|it| it == endpoint).unwrap_or(usize::MAX)
        });
        endpoints.dedup();
        endpoints.truncate(ADDRESSES_PER_REPLICA);
        direct.endpoints.insert(replica.ordinal, endpoints);
    }
    Ok(direct)
}

fn external_addresses(node: &Object) -> Vec<String> {
    let addresses = kept::Node::of(node).map(|node| node.status.addresses).unwrap_or_default();
    let external = addresses.iter().filter(|entry| entry.type_ == "ExternalIP");
    external.filter_map(|entry| Some(entry.address.parse::<IpAddr>().ok()?.to_string())).collect()
}

fn node_ports_in_use(cx: &Context) -> BTreeSet<i32> {
    // Most Services have no NodePort, and a check on the text saves parsing them.
    let services = cx.world.all(Kind::Service).filter(|service| service.body_text().contains("nodePort"));
    let ports = services.filter_map(|service| kept::Backend::of(service)).flat_map(|service| service.spec.ports);
    ports.filter_map(|port| port.node_port).collect()
}
