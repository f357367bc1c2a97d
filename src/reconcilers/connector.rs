//! Connector: a subnet router, exit node or app connector.

use super::{Context, Name, Outcome, Reconciler, Status};
use crate::api::specs::{self, ConnectorSpec};
use crate::api::{Object, Problem};
use crate::json::unless_empty;
use crate::proxy::Stop;
use crate::proxy::replicas::{numbered, spec_tags};
use crate::proxy::standalone::{Job, Standalone};
use crate::world::World;
use ipnet::IpNet;
use serde_json::json;
use std::collections::BTreeSet;

const READY: &str = "ConnectorReady";

pub struct Connectors;

fn hostnames(connector: &Object, spec: &ConnectorSpec) -> (Vec<String>, &'static str) {
    let numbered = numbered(&spec.hostname_prefix, spec.replicas.unwrap_or(1));
    match (spec.hostname_prefix.as_str(), spec.hostname.as_str()) {
        ("", "") => (vec![format!("{}-connector", connector.name()); numbered.len()], "metadata.name"),
        ("", hostname) => (vec![hostname.to_owned(); numbered.len()], "spec.hostname"),
        _ => (numbered, "spec.hostnamePrefix"),
    }
}

impl Reconciler for Connectors {
    fn names(&self, _: &World, connector: &Object) -> Vec<Name> {
        let Ok((spec, _)) = specs::read::<ConnectorSpec>(connector) else { return Vec::new() };
        let (hostnames, field) = hostnames(connector, &spec);
        Name::devices(&spec.tailnet, &hostnames, field)
    }

    fn reconcile(&self, cx: &Context, connector: &Object) -> Result<Outcome, Stop> {
        let spec: ConnectorSpec = cx.spec(connector)?;
        let login_server = cx.login_server(&spec.tailnet)?;
        check_roles(&spec)?;
        let job = Job::Route { routes: routes(&spec)?, app_connector: spec.app_connector.is_some() };
        let (tags, hostnames) = (spec_tags(&spec.tags, &cx.settings.proxy_tags)?, hostnames(connector, &spec).0);
        let class = cx.class(&spec.proxy_class, "spec.proxyClass")?;
        let proxy = Standalone {
            parent: connector,
            job,
            hostnames,
            tags,
            class: &class,
            tailnet: &spec.tailnet,
            login_server: &login_server,
        };
        let wanted = proxy.wanted(cx)?;

        let device = |replica: &crate::proxy::replicas::Replica| {
            Some(
                json!({"hostname": replica.state.fqdn()?, "tailnetIPs": unless_empty(replica.state.addresses.clone())}),
            )
        };
        let devices: Vec<_> = wanted.replicas.iter().filter_map(device).collect();
        let first = devices.first().cloned().unwrap_or_default();
        let status = Status::of(READY, true, "ConnectorCreated", "the Connector's objects exist")
            .field(
                "subnetRoutes",
                spec.subnet_router.as_ref().map_or(String::new(), |router| router.advertise_routes.join(",")),
            )
            .field("isExitNode", spec.exit_node)
            .field("isAppConnector", spec.app_connector.is_some())
            .field("hostname", first["hostname"].clone())
            .field("tailnetIPs", first["tailnetIPs"].clone())
            .field("devices", unless_empty(devices));
        Ok(Outcome::new(wanted, status))
    }

    fn stopped(&self, _: &Context, connector: &Object, stop: &Stop) -> Status {
        let reason = match stop {
            Stop::Invalid(_) => "ConnectorInvalid",
            Stop::Waiting(_) => "ConnectorCreating",
            _ => "ConnectorCreationFailed",
        };
        let status = Status::of(READY, false, reason, stop.message());
        // Officially these three are always present.
        let unset = [("subnetRoutes", json!("")), ("isExitNode", json!(false)), ("isAppConnector", json!(false))];
        let body = connector.body();
        unset
            .into_iter()
            .filter(|(name, _)| body["status"][name].is_null())
            .fold(status, |status, (name, value)| status.field(name, value))
    }
}

fn check_roles(spec: &ConnectorSpec) -> Result<(), Stop> {
    let routes_packets = spec.exit_node || spec.subnet_router.is_some();
    let named = !spec.hostname.is_empty();
    let faults = [
        (!routes_packets && spec.app_connector.is_none(), "spec", "set subnetRouter, exitNode or appConnector"),
        (
            routes_packets && spec.app_connector.is_some(),
            "spec.appConnector",
            "move subnetRouter and exitNode to another Connector",
        ),
        (
            named && spec.replicas.is_some_and(|count| count > 1),
            "spec.hostname",
            "replicas cannot share a hostname; use hostnamePrefix",
        ),
        (named && !spec.hostname_prefix.is_empty(), "spec.hostname", "set hostname or hostnamePrefix, not both"),
        (
            spec.subnet_router.as_ref().is_some_and(|it| it.advertise_routes.is_empty()),
            "spec.subnetRouter.advertiseRoutes",
            "list a route",
        ),
    ];
    Stop::unless_empty(faults.into_iter().filter(|(found, ..)| *found).map(|(_, field, fix)| Problem::new(field, fix)))
}

/// Widest first, as tailscaled keeps them.
fn routes(spec: &ConnectorSpec) -> Result<Vec<String>, Stop> {
    let (field, written) = match (&spec.subnet_router, &spec.app_connector) {
        (Some(router), _) => ("spec.subnetRouter.advertiseRoutes", &router.advertise_routes[..]),
        (_, Some(app)) => ("spec.appConnector.routes", &app.routes[..]),
        _ => ("spec", &[][..]),
    };
    let (mut routes, mut problems) = (BTreeSet::new(), Vec::new());
    for (index, text) in written.iter().enumerate() {
        match route(text) {
            Ok(route) => drop(routes.insert((route.prefix_len(), route.addr()))),
            Err(fault) => problems.push(Problem::new(format!("{field}[{index}]"), fault)),
        }
    }
    if routes.iter().filter(|(bits, _)| *bits == 0).count() == 1 {
        problems
            .push(Problem::new(field, "a default route needs both 0.0.0.0/0 and ::/0; add the other, or use exitNode"));
    }
    Stop::unless_empty(problems)?;
    if spec.exit_node {
        routes.extend([(0, [0u8; 4].into()), (0, [0u8; 16].into())]);
    }
    Ok(routes.iter().map(|(bits, address)| format!("{address}/{bits}")).collect())
}

fn route(text: &str) -> Result<IpNet, String> {
    let route: IpNet = text.parse().map_err(|_| format!("{text:?} is not a CIDR, such as 10.0.0.0/16"))?;
    if route != route.trunc() {
        return Err(format!("{text} has bits set beyond its prefix; write {}", route.trunc()));
    }
    match route {
        IpNet::V6(via)
            if via.addr().segments()[..4] == [0xfd7a, 0x115c, 0xa1e0, 0xb1a]
                && (via.prefix_len() < 96 || via.addr().segments()[4] != 0) =>
        {
            Err(format!("{text} is not a usable 4via6 route; use /96 or longer, and a site ID up to 65535"))
        }
        _ => Ok(route),
    }
}
