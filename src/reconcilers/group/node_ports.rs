//! Static endpoints: a NodePort for each replica, advertised at Nodes' external addresses.

use crate::api::names::label;
use crate::api::specs::ProxyClassSpec;
use crate::api::{Key, Kind, Object};
use crate::json::Json;
use crate::proxy::parts::{Labels, socket};
use crate::proxy::replicas::Replica;
use crate::proxy::{Child, Stop, config};
use crate::reconcilers::Context;
use crate::text::stable_number;
use crate::world::Source;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// More would only slow down peers' path discovery.
const ADDRESSES_PER_REPLICA: usize = 2;

#[derive(Default)]
pub struct Direct {
    pub services: Vec<Child>,
    /// The port that tailscaled listens on.
    pub port: Option<i64>,
    pub endpoints: BTreeMap<u32, Vec<String>>,
}

pub fn assign(
    cx: &Context,
    group: &Key,
    class: &ProxyClassSpec,
    replicas: &[Replica],
    labels: &Labels,
) -> Result<Direct, Stop> {
    let Some(settings) = class.static_endpoints.as_ref().map(|it| &it.node_port) else { return Ok(Direct::default()) };
    let nodes = cx.listed(Source::all(Kind::Node)).map_err(|gap| {
        if gap.is_fault() { Stop::Failed(gap.why.clone()) } else { Stop::Waiting("the cluster's Nodes".into()) }
    })?;
    let selected = nodes.filter(|node| settings.selector.iter().all(|(name, value)| node.label(name) == Some(value)));
    let addresses: Vec<String> = selected.flat_map(|node| external_addresses(node)).collect();
    if addresses.is_empty() {
        return Err(Stop::Failed(
            "no Node that the ProxyClass's staticEndpoints selector matches has an ExternalIP; change the selector"
                .into(),
        ));
    }
    let name = |replica: &Replica| format!("{}-nodeport", replica.state_secret.name);
    let held = |replica: &Replica, field| {
        cx.child(group, Kind::Service, &name(replica))?.body().at("spec.ports.0")[field].as_i64()
    };
    let derived = || 1024 + i64::from(stable_number(&group.name, 65_536 - 1024));
    let port = replicas.iter().find_map(|replica| held(replica, "port")).unwrap_or_else(derived);
    let mut direct = Direct { port: Some(port), ..Direct::default() };
    for replica in replicas {
        let kept =
            held(replica, "nodePort").filter(|port| settings.ports.iter().any(|range| range.ports().contains(port)));
        let free =
            || cx.take_port("/nodes", || node_ports_in_use(cx), settings.ports.iter().flat_map(|range| range.ports()));
        let exhausted =
            || Stop::Failed("the ProxyClass's staticEndpoints.nodePort.ports has too few free ports; widen it".into());
        let node_port = kept.or_else(free).ok_or_else(exhausted)?;
        direct.services.push(Child::new(cx.local_key(Kind::Service, &name(replica)), labels, json!({"spec": {
            "type": "NodePort", "selector": {label::POD_NAME: &*replica.state_secret.name},
            "ports": [{"name": "static-endpoint-port", "protocol": "UDP", "port": port, "targetPort": port, "nodePort": node_port}],
        }})));
        // Those in use come first, so that a new Node does not move peers.
        let current = cx.get(&replica.key_secret).map(|secret| config::current(secret)).unwrap_or_default();
        let mut endpoints: Vec<_> = addresses.iter().map(|address| socket(address, node_port)).collect();
        endpoints.sort_by_key(|endpoint| {
            current.texts("StaticEndpoints").position(|it| it == endpoint).unwrap_or(usize::MAX)
        });
        endpoints.dedup();
        endpoints.truncate(ADDRESSES_PER_REPLICA);
        direct.endpoints.insert(replica.ordinal, endpoints);
    }
    Ok(direct)
}

fn external_addresses(node: &Object) -> Vec<String> {
    let body = node.body();
    let external = body.items("status.addresses").iter().filter(|address| address["type"] == "ExternalIP");
    external.filter_map(|address| Some(address.text("address").parse::<std::net::IpAddr>().ok()?.to_string())).collect()
}

fn node_ports_in_use(cx: &Context) -> std::collections::BTreeSet<i64> {
    let services =
        cx.all(Kind::Service).filter(|service| service.body_text().contains("nodePort")).map(|service| service.body());
    services
        .flat_map(|body| {
            body.items("spec.ports").iter().filter_map(|port: &Value| port["nodePort"].as_i64()).collect::<Vec<_>>()
        })
        .collect()
}
