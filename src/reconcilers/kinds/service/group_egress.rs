//! An ExternalName Service that reaches the tailnet through an egress ProxyGroup.

use super::egress_ports::{is_front_of, is_health_port, ports, ports_of, protocol, proxy_port};
use super::request::{self, Request};
use crate::api::description::Direction;
use crate::api::names::{SLICE_MANAGER, annotation, label, label_value};
use crate::api::{FieldError, Key, Kind, Object, kept};
use crate::json::unless_empty;
use crate::reconcilers::exposures::exposure::{ExposureSet, Port};
use crate::reconcilers::exposures::served;
use crate::reconcilers::group_entry::{Entry, GroupConfigEntry};
use crate::reconcilers::kinds::cluster_domain;
use crate::reconcilers::kinds::group::{Backend, Group, member_exposures};
use crate::reconcilers::{Context, Endpoint, Outcome, Status};
use crate::text::or_default;
use crate::workloads::address::is_ipv6;
use crate::workloads::config::egress::{self, PortMap, Target};
use crate::workloads::{Child, Labels, NotReadyReason, Wanted, parts, standalone, with};
use k8s_openapi::api::core::v1::{ServicePort, ServiceSpec};
use k8s_openapi::api::discovery::v1::{self as discovery, EndpointConditions, EndpointPort, EndpointSlice};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;

pub const VALID: &str = "TailscaleEgressSvcValid";
pub const CONFIGURED: &str = "TailscaleEgressSvcConfigured";
pub const READY: &str = "TailscaleEgressSvcReady";

/// The ClusterIP Service in front of the group, if there is one yet.
fn front<'a>(cx: &'a Context, service: &Key) -> Option<&'a Arc<Object>> {
    cx.world
        .children(service)
        .map(|(child, _)| child)
        .find(|child| child.key.kind == Kind::Service && child.label(label::SERVICE_TYPE).is_some())
}

fn check(cx: &Context, request: &Request) -> Result<(), NotReadyReason> {
    request.check(cx)?;
    let mut field_errors = Vec::new();
    if !request.is_external_name() {
        let fix = "egress through a ProxyGroup needs `type: ExternalName`, with any `externalName`";
        field_errors.push(FieldError::new("spec.type", fix));
    }
    if request.spec.ports.as_ref().is_none_or(Vec::is_empty) {
        let fix = "a ProxyGroup forwards only the ports that are listed; list at least one";
        field_errors.push(FieldError::new("spec.ports", fix));
    }
    for (index, port) in request.spec.ports.iter().flatten().enumerate() {
        let field = format!("spec.ports[{index}]");
        // A proxy that meets another protocol in its config stops, for every Service on the group.
        if !matches!(protocol(port), "TCP" | "UDP") {
            field_errors.push(FieldError::new(field, "a ProxyGroup forwards only TCP and UDP; remove this port"));
        } else if is_health_port(port) {
            field_errors
                .push(FieldError::new(field, "this name is that of the group's own health port; choose another"));
        }
    }
    NotReadyReason::unless_empty(field_errors)
}

/// `a-b/c` and `a/b-c` would get the same key in the config. The Service that is already on the group keeps it.
fn check_entry_is_free(cx: &Context, service: &Object, group_label: &str) -> Result<(), NotReadyReason> {
    let joined = egress::key_for(&service.key);
    let twins = joined.match_indices('-').map(|(at, _)| Kind::Service.key(&joined[..at], &joined[at + 1..]));
    let on_the_group = twins.filter_map(|twin| {
        let front = front(cx, &twin).filter(|front| is_front_of(front, group_label))?;
        Some((front.seniority(), twin))
    });
    let first_to_ask = || {
        cx.view.depend_on_order();
        cx.view.shared(&cx.cache.egress_entries, (group_label.to_owned(), joined.clone()), || service.key.clone())
    };
    let holder = on_the_group.min().map_or_else(first_to_ask, |(_, twin)| twin);
    if holder == service.key {
        return Ok(());
    }
    Err(NotReadyReason::invalid(
        "metadata.name",
        format!("the group's proxies cannot tell this from {holder}; rename one"),
    ))
}

fn target(service: &Object) -> Target {
    match (service.annotation(annotation::TAILNET_FQDN), request::tailnet_ip(service)) {
        (None, Some((_, ip))) => Target { ip: ip.into(), fqdn: String::new() },
        (fqdn, _) => Target { ip: String::new(), fqdn: fqdn.unwrap_or_default().into() },
    }
}

/// The entry in the group's config. It follows the live ClusterIP Service, whose ports are settled.
fn config_entry(cx: &Context, front: &Object, tailnet_target: Target, held: Option<&Value>) -> egress::Entry {
    let held = held.and_then(|entry| egress::Entry::deserialize(entry).ok()).unwrap_or_default();
    let mut entry = egress::Entry { tailnet_target, ..Default::default() };
    for port in ports_of(front) {
        if is_health_port(&port) {
            // The group's Pods call this, so its domain is never the one in the user's Service.
            let in_use = held.health_check_endpoint.trim_start_matches("http://").split(':').next();
            let host = cluster_domain::name_of(cx.world, front.name(), in_use);
            entry.health_check_endpoint = format!("http://{host}:{}/healthz", port.port);
        } else if let Some(match_port) = proxy_port(&port) {
            entry.ports.push(PortMap { protocol: protocol(&port).into(), match_port, target_port: port.port });
        }
    }
    entry
}

pub fn exposures(cx: &Context, request: &Request, group: &str) -> Result<ExposureSet, NotReadyReason> {
    check(cx, request)?;
    let set = member_exposures(cx, &request.service.key, group, Direction::Egress, Vec::new())?;
    let ports = request.spec.ports.iter().flatten().map(|port| Port::new(port.protocol.as_deref(), port.port));
    let exposures = served::egress(&set, &Kind::ProxyGroup.key("", group), &target(request.service), ports);
    Ok(set.with(exposures))
}

pub fn outcome(cx: &Context, request: &Request, group_name: &str) -> Result<Outcome, NotReadyReason> {
    check(cx, request)?;
    let (key, group) = (&request.service.key, Group::to_join(cx, group_name, Direction::Egress)?);
    request.warn_if_subnet_is_out_of_reach(
        cx,
        or_default(&group.spec.proxy_class, &cx.world.settings.default_class),
        &group.key.to_string(),
    );
    let live = front(cx, key);
    let name = live.map_or_else(|| standalone::derived_name(key, "/egress"), |front| front.name().to_owned());
    let group_label = label_value(&group.key.name);
    let labels =
        with(&cx.world.labels_for(key), &[(label::PROXY_GROUP, &group_label), (label::SERVICE_TYPE, "egress")]);
    check_entry_is_free(cx, request.service, &group_label)?;
    let on_this_group = live.filter(|front| is_front_of(front, &group_label));
    let ports = ports(cx, request, &group_label, on_this_group)?;
    let target = target(request.service);
    let entry =
        on_this_group.map(|front| config_entry(cx, front, target.clone(), group.egress.get(&egress::key_for(key))));

    let addresses = live.and_then(|front| kept::Backend::of(front)).map(|it| it.cluster_ips()).unwrap_or_default();
    let families: Vec<bool> = addresses.iter().map(|address| is_ipv6(address)).collect();
    let routing = Routing { group: &group, key: egress::key_for(key), entry: entry.as_ref() };
    let slice_labels = with(&labels, &[(label::SLICE_SERVICE, &name), (label::SLICE_MANAGER, SLICE_MANAGER)]);
    let slices: Vec<Child> = families.iter().map(|ipv6| slice(cx, &routing, &slice_labels, &ports, *ipv6)).collect();
    let spec = ServiceSpec {
        type_: Some("ClusterIP".into()),
        ip_family_policy: Some("PreferDualStack".into()),
        ports: Some(ports),
        ..Default::default()
    };
    let mut children = vec![parts::service(cx.world.local_key(Kind::Service, &name), &labels, spec)];
    children.extend(slices);

    let routes = |backend: &&Backend| families.iter().all(|ipv6| routing.of(backend, *ipv6) == Routes::ThisEntry);
    let ready = if live.is_some() { group.backends.iter().filter(routes).count() } else { 0 };
    let replicas = group.replicas();
    let external_name = cluster_domain::name_of(cx.world, &name, request.spec.external_name.as_deref());
    let parent_spec =
        (request.spec.external_name.as_ref() != Some(&external_name)).then(|| json!({"externalName": external_name}));
    let awaited =
        (ready < replicas.max(1)).then(|| format!("the Pods of {} to route it ({ready}/{replicas} do)", group.key));
    let wanted = Wanted { children, parent_spec, ..Wanted::default() };
    Ok(Outcome {
        endpoints: vec![Endpoint { name: or_default(&target.fqdn, &target.ip).to_owned(), addresses }],
        group_entry: entry
            .map_or(GroupConfigEntry::Nothing, |entry| GroupConfigEntry::on(&group.key, Entry::Egress(entry))),
        ..Outcome::new(wanted, status(&group, live.is_some(), ready)).awaiting(awaited)
    })
}

fn status(group: &Group, has_front: bool, ready: usize) -> Status {
    let reason = match ready {
        _ if !has_front || !group.is_available => "ClusterResourcesNotReady",
        0 => "NotReadyToRouteTraffic",
        _ if ready < group.replicas() => "PartiallyReadyToRouteTraffic",
        _ => "ReadyToRouteTraffic",
    };
    let configured_for = format!("ConfiguredFor:ProxyGroup:{}", group.key.name);
    Status::of(VALID, true, "EgressSvcValid", "the Service can use its ProxyGroup")
        .and(CONFIGURED, true, &configured_for, "the group has this Service's ports")
        .and_count(READY, (ready, group.replicas()), reason, "replicas route this Service")
}

#[derive(PartialEq)]
enum Routes {
    ThisEntry,
    AnEarlierEntry,
    /// The Pod has been deleted, and goes on routing until its `preStop` hook ends.
    WhileDraining,
    Nothing,
}

/// Compares what a group's Pods report with one Service's entry.
struct Routing<'a> {
    group: &'a Group,
    key: String,
    entry: Option<&'a egress::Entry>,
}

impl Routing<'_> {
    fn of(&self, backend: &Backend, ipv6: bool) -> Routes {
        let reporter = if ipv6 { &backend.egress.pod_ipv6 } else { &backend.egress.pod_ipv4 };
        let is_current = backend.address(ipv6).is_some_and(|address| address.eq_ignore_ascii_case(reporter));
        let is_deleted = backend.pod.as_ref().is_some_and(|pod| pod.is_deleting());
        match (backend.egress.services.get(&self.key), self.entry) {
            (Some(_), _) if is_current && is_deleted => Routes::WhileDraining,
            (Some(reported), Some(entry)) if is_current && reported.routes_like(entry) => Routes::ThisEntry,
            (Some(_), _) if is_current => Routes::AnEarlierEntry,
            _ => Routes::Nothing,
        }
    }
}

fn slice(cx: &Context, routing: &Routing, labels: &Labels, ports: &[ServicePort], ipv6: bool) -> Child {
    let family = if ipv6 { "IPv6" } else { "IPv4" };
    let key =
        cx.world.local_key(Kind::EndpointSlice, &format!("{}-{}", labels[label::SLICE_SERVICE], family.to_lowercase()));
    let live = cx.world.get(&key).and_then(|slice| slice.read::<EndpointSlice>().ok()).unwrap_or_default();
    let mut endpoints = Vec::new();
    for backend in &routing.group.backends {
        let (Some(pod), Some(address)) = (&backend.pod, backend.address(ipv6)) else { continue };
        let place = live.endpoints.iter().position(|endpoint| endpoint.hostname.as_ref() == Some(&pod.meta.uid));
        let serves = match routing.of(backend, ipv6) {
            Routes::ThisEntry => true,
            // A Pod that is still catching up stays an endpoint. Under a CronJob nothing would add it back until the
            // next run.
            Routes::AnEarlierEntry => place.is_some(),
            // A terminating endpoint gets traffic only while no other is ready, and is then better than none.
            Routes::WhileDraining => place.is_some() && routing.group.replicas() > 0,
            Routes::Nothing => cx.world.secrets_unreadable() && place.is_some(),
        };
        if serves {
            let is_terminating = pod.is_deleting();
            let endpoint = discovery::Endpoint {
                hostname: Some(pod.meta.uid.clone()),
                addresses: vec![address.into()],
                conditions: Some(EndpointConditions {
                    ready: Some(!is_terminating),
                    serving: Some(true),
                    terminating: Some(is_terminating),
                }),
                ..Default::default()
            };
            endpoints.push((place.unwrap_or(usize::MAX), endpoint));
        }
    }
    endpoints.sort_by_key(|(place, _)| *place);
    let port = |port: &ServicePort| EndpointPort {
        name: port.name.clone(),
        protocol: port.protocol.clone(),
        port: proxy_port(port),
        app_protocol: None,
    };
    let slice = EndpointSlice {
        address_type: family.into(),
        ports: unless_empty(Vec::from_iter(ports.iter().map(port))),
        endpoints: endpoints.into_iter().map(|(_, endpoint)| endpoint).collect(),
        ..Default::default()
    };
    Child::new(key, labels, &slice)
}

pub fn stopped(not_ready: &NotReadyReason) -> Status {
    let status = match not_ready {
        NotReadyReason::Failed(_) => {
            return Status::of(CONFIGURED, false, "EgressSvcCreationFailed", not_ready.message());
        }
        NotReadyReason::Invalid(_) => Status::of(VALID, false, "EgressSvcInvalid", not_ready.message()),
        _ => Status::of(VALID, None, "ProxyGroupNotReady", not_ready.message()),
    };
    status.and(READY, false, "ClusterResourcesNotReady", not_ready.message()).dropping(&[CONFIGURED])
}
