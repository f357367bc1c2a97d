//! Connector: a subnet router, exit node or app connector.

use super::{proxy_class, tailnet};
use crate::api::crd::{Column, Crd};
use crate::api::specs::{ConnectorDevice, ConnectorRoles, ConnectorSpec, ConnectorStatus};
use crate::api::{FieldError, Kind, Object};
use crate::reconcilers::exposures::exposure::{ExposureSet, Port, Way};
use crate::reconcilers::hostnames::claims::NameUse;
use crate::reconcilers::{Context, Name, Outcome, Reconciler, Status};
use crate::text::{or_default, some_of};
use crate::workloads::config::{self, tailscaled};
use crate::workloads::replicas::{Replica, numbered, spec_tags};
use crate::workloads::standalone::{Job, Standalone, inherited_endpoints};
use crate::workloads::{NotReadyReason, Privilege, Warning};
use crate::world::World;
use ipnet::IpNet;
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
    fn crd(&self) -> Option<Crd> {
        let columns = &[
            Column::Text("SubnetRoutes", ".status.subnetRoutes"),
            Column::Text("IsExitNode", ".status.isExitNode"),
            Column::Text("IsAppConnector", ".status.isAppConnector"),
            Column::Status,
            Column::Age,
        ];
        Some(Crd::of::<ConnectorSpec, ConnectorStatus>(Some("cn"), columns))
    }

    fn names(&self, _: &World, connector: &Object) -> Vec<Name> {
        let Ok(spec) = connector.spec::<ConnectorSpec>() else { return Vec::new() };
        let (hostnames, field) = hostnames(connector, &spec);
        Name::each(NameUse::Device, &spec.tailnet, &hostnames, field)
    }

    fn reconcile(&self, cx: &Context, connector: &Object) -> Result<Outcome, NotReadyReason> {
        let spec: ConnectorSpec = cx.spec(connector)?;
        let login_server = tailnet::login_server(cx, &spec.tailnet)?;
        check_roles(&spec)?;
        let job = Job::Route { routes: routes(&spec)?, app_connector: spec.app_connector.is_some() };
        let (tags, hostnames) = (spec_tags(&spec.tags, &cx.world.settings.proxy_tags)?, hostnames(connector, &spec).0);
        let class = proxy_class::named(cx, &spec.proxy_class, "spec.proxyClass")?;
        proxy_class::warn_of_static_endpoints(cx, connector, &class, "spec.proxyClass");
        let proxy = Standalone {
            parent: connector,
            job,
            hostnames,
            tags,
            class: &class,
            class_field: "spec.proxyClass",
            privilege: Privilege::of(cx.world, connector, &class)?,
            forwards: None,
            tailnet: &spec.tailnet,
            login_server: &login_server,
        };
        let wanted = proxy.wanted(cx.view)?;
        let endpoints =
            Vec::from_iter(wanted.replicas.iter().flat_map(|replica| inherited_endpoints(cx.world, replica)));
        if !endpoints.is_empty() {
            let message = format!(
                "it keeps the static endpoints {} from the official operator, and tsk8s does not update them; \
                 TSK8S_REPLACE_UNKNOWN=true drops them",
                some_of(&endpoints, 5)
            );
            cx.warn(&connector.key, Warning::new(Warning::LEFT_AS_IT_IS, "status", message));
        }

        let device = |replica: &Replica| {
            Some(ConnectorDevice {
                hostname: Some(replica.state.fqdn()?.into()),
                tailnet_ips: replica.state.addresses.clone(),
            })
        };
        let devices: Vec<_> = wanted.replicas.iter().filter_map(device).collect();
        let roles = ConnectorRoles {
            subnet_routes: spec.subnet_router.map(|router| router.advertise_routes.join(",")).unwrap_or_default(),
            is_exit_node: spec.exit_node,
            is_app_connector: spec.app_connector.is_some(),
        };
        let fields = ConnectorStatus { roles, first_device: devices.first().cloned().unwrap_or_default(), devices };
        let status = Status::of(READY, true, "ConnectorCreated", "the Connector's objects exist").with_fields(&fields);
        Ok(Outcome::new(wanted, status))
    }

    fn exposures(&self, cx: &Context, connector: &Object) -> Result<ExposureSet, NotReadyReason> {
        let spec: ConnectorSpec = connector.spec()?;
        check_roles(&spec)?;
        let (tags, hostnames) = (spec_tags(&spec.tags, &cx.world.settings.proxy_tags)?, hostnames(connector, &spec).0);
        let set =
            ExposureSet::new(&connector.key, &spec.tailnet, tags, hostnames).using(Kind::ProxyClass, &spec.proxy_class);
        let name = or_default(&spec.hostname_prefix, set.devices.first().map_or("", String::as_str));
        let exposures =
            set.exposure(Way::Route, name, Port::Any).for_routes(&routes(&spec)?, spec.app_connector.is_some());
        Ok(set.with(exposures))
    }

    fn closed(&self, connector: &Object, secret: &Object) -> Option<Object> {
        let spec: ConnectorSpec = connector.spec().ok()?;
        let files = tailscaled::narrowed(secret, |held| still_asked_for(&spec, held), spec.app_connector.is_some());
        config::with_files(secret, files)
    }

    fn stopped(&self, _: &Context, connector: &Object, not_ready: &NotReadyReason) -> Status {
        let reason = match not_ready {
            NotReadyReason::Invalid(_) => "ConnectorInvalid",
            NotReadyReason::Waiting(_) => "ConnectorCreating",
            _ => "ConnectorCreationFailed",
        };
        // The official operator always writes these fields.
        let roles: ConnectorRoles = connector.status().unwrap_or_default();
        Status::of(READY, false, reason, not_ready.message()).with_fields(&roles)
    }
}

fn check_roles(spec: &ConnectorSpec) -> Result<(), NotReadyReason> {
    let mut field_errors = Vec::new();
    let routes_packets = spec.exit_node || spec.subnet_router.is_some();
    if !routes_packets && spec.app_connector.is_none() {
        field_errors.push(FieldError::new("spec", "set subnetRouter, exitNode or appConnector"));
    }
    if routes_packets && spec.app_connector.is_some() {
        field_errors.push(FieldError::new("spec.appConnector", "move subnetRouter and exitNode to another Connector"));
    }
    if !spec.hostname.is_empty() && spec.replicas.is_some_and(|count| count > 1) {
        field_errors.push(FieldError::new("spec.hostname", "replicas cannot share a hostname; use hostnamePrefix"));
    }
    if !spec.hostname.is_empty() && !spec.hostname_prefix.is_empty() {
        field_errors.push(FieldError::new("spec.hostname", "set hostname or hostnamePrefix, not both"));
    }
    if spec.subnet_router.as_ref().is_some_and(|router| router.advertise_routes.is_empty()) {
        field_errors.push(FieldError::new("spec.subnetRouter.advertiseRoutes", "list a route"));
    }
    NotReadyReason::unless_empty(field_errors)
}

/// Widest first, as tailscaled keeps them.
fn routes(spec: &ConnectorSpec) -> Result<Vec<String>, NotReadyReason> {
    let (field, written) = match (&spec.subnet_router, &spec.app_connector) {
        (Some(router), _) => ("spec.subnetRouter.advertiseRoutes", &router.advertise_routes[..]),
        (_, Some(app)) => ("spec.appConnector.routes", &app.routes[..]),
        _ => ("spec", &[][..]),
    };
    let (mut routes, mut field_errors) = (BTreeSet::new(), Vec::new());
    for (index, text) in written.iter().enumerate() {
        match route(&format!("{field}[{index}]"), text) {
            Ok(route) => drop(routes.insert((route.prefix_len(), route.addr()))),
            Err(field_error) => field_errors.push(field_error),
        }
    }
    if routes.iter().filter(|(bits, _)| *bits == 0).count() == 1 {
        field_errors.push(FieldError::new(
            field,
            "a default route needs both 0.0.0.0/0 and ::/0; add the other, or use exitNode",
        ));
    }
    NotReadyReason::unless_empty(field_errors)?;
    if spec.exit_node {
        routes.extend([(0, [0u8; 4].into()), (0, [0u8; 16].into())]);
    }
    Ok(routes.iter().map(|(bits, address)| format!("{address}/{bits}")).collect())
}

/// The advertised routes that the spec still asks for. If its list of routes is invalid, no subnet is withdrawn.
fn still_asked_for(spec: &ConnectorSpec, advertised: &[IpNet]) -> Vec<IpNet> {
    let of_router = spec.subnet_router.iter().flat_map(|router| &router.advertise_routes);
    let written = Vec::from_iter(of_router.chain(spec.app_connector.iter().flat_map(|app| &app.routes)));
    let asked = Vec::from_iter(written.iter().flat_map(|text| route("", text)));
    let is_valid = asked.len() == written.len();
    let (default, subnets): (Vec<IpNet>, Vec<IpNet>) = asked.into_iter().partition(|route| route.prefix_len() == 0);
    let same = BTreeSet::from_iter(&subnets);
    let mut kept = Vec::new();
    for held in advertised {
        if held.prefix_len() == 0 {
            kept.extend((spec.exit_node || !default.is_empty()).then_some(*held));
        } else if !is_valid || same.contains(held) || subnets.iter().any(|subnet| subnet.contains(held)) {
            kept.push(*held);
        } else {
            kept.extend(subnets.iter().filter(|subnet| held.contains(*subnet) && !advertised.contains(subnet)));
        }
    }
    kept
}

fn route(field: &str, text: &str) -> Result<IpNet, FieldError> {
    let refuse = |message: String| Err(FieldError::new(field, message));
    let Ok(route) = text.parse::<IpNet>() else {
        return refuse(format!("{text:?} is not a CIDR, such as 10.0.0.0/16"));
    };
    if route != route.trunc() {
        return refuse(format!("{text} has bits set beyond its prefix; write {}", route.trunc()));
    }
    if let IpNet::V6(via) = route
        && let [0xfd7a, 0x115c, 0xa1e0, 0xb1a, site_overflow, ..] = via.addr().segments()
        && (via.prefix_len() < 96 || site_overflow != 0)
    {
        return refuse(format!("{text} is not a usable 4via6 route; use /96 or longer, and a site ID up to 65535"));
    }
    Ok(route)
}
