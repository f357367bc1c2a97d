//! What the proxies are configured to serve for a resource now, which may differ from what the resource asks for.

use super::exposure::{Destination, Exposure, ExposureSet, Port, REDIRECT, Way, egress_name, recorder_port};
use super::{external_name, routes};
use crate::api::names::{first_label, label, label_value};
use crate::api::{Key, Kind, Object, kept};
use crate::reconcilers::Context;
use crate::reconcilers::kinds::annotations;
use crate::reconcilers::kinds::group::{self, Group};
use crate::reconcilers::round_cache::RouteExposures;
use crate::text::{or_default, unless_blank};
use crate::workloads::config::{self, egress as egress_config, ingress, serve};
use crate::workloads::keys::KeyRecord;
use crate::workloads::standalone::Job;
use crate::world::{ReadGap, Role, ServiceId};
use serde::Deserialize;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// The way in through a Service's own proxy, as yet without a port or a destination.
pub fn inbound(set: &ExposureSet) -> Exposure {
    set.exposure(Way::Service, set.devices.first().map_or("", String::as_str), Port::Any)
}

/// What a serve config's forwards open.
pub fn port_by_port(cx: &Context, inbound: Exposure, config: &serve::Config) -> Vec<Exposure> {
    let exposure = |(port, socket): (u16, &str)| Exposure {
        port: Port::Tcp(port.into()),
        to: destination(cx, &inbound.resource, socket),
        ..inbound.clone()
    };
    config.forwards().map(exposure).collect()
}

/// What a proxy opens that sends all its traffic to one place. `service` is the one that has its cluster IP.
pub fn forwarded(cx: &Context, set: &ExposureSet, job: &Job, service: Option<&Object>) -> Vec<Exposure> {
    let inbound = inbound(set);
    match (job, service) {
        (Job::ToClusterIp(_), Some(service)) => inbound.for_each_port(service),
        (Job::ToClusterIp(target), _) => vec![inbound.to(target)],
        (Job::ToClusterName(target), _) => {
            let outside = external_name::outside(cx.world, &set.resource, target);
            vec![Exposure { to: Destination { outside, ..Destination::named(target) }, ..inbound }]
        }
        (Job::ToTailnetIp(target) | Job::ToTailnetName(target), _) => {
            vec![set.exposure(Way::Egress, &egress_name(&set.resource), Port::Any).to(target.trim_end_matches('.'))]
        }
        (Job::Serve { .. } | Job::Route { .. } | Job::Gateway { .. }, _) => Vec::new(),
    }
}

pub fn egress(
    set: &ExposureSet,
    group: &Key,
    target: &egress_config::Target,
    ports: impl Iterator<Item = Port>,
) -> Vec<Exposure> {
    let (name, target) = (egress_name(&set.resource), or_default(&target.fqdn, &target.ip).trim_end_matches('.'));
    ports.map(|port| set.exposure(Way::Egress, &name, port).to(target).on_group(group)).collect()
}

/// Whatever cannot be read is taken from `wanted`, so that a lack of rights does not show as a change.
pub fn exposures(cx: &Context, key: &Key, wanted: Option<&ExposureSet>) -> ExposureSet {
    exposures_with(cx, key, wanted, &[])
}

/// Each of `edited` is read in place of the live Secret with its name.
pub(super) fn exposures_with(
    cx: &Context,
    key: &Key,
    wanted: Option<&ExposureSet>,
    edited: &[Arc<Object>],
) -> ExposureSet {
    if key.kind.is_served_route() {
        let on = |gateway: &Key| routes_of_gateway(cx, gateway).get(key).cloned();
        return ExposureSet {
            exposures: cx.running_gateways().iter().filter_map(on).flatten().collect(),
            ..ExposureSet::nothing(key)
        };
    }
    let mut set = on_own_devices(cx, key, wanted, edited).unwrap_or_else(|| ExposureSet::nothing(key));
    for id in cx.held_services(key) {
        set.exposures.extend(as_service(cx, key, &id, wanted));
    }
    set.exposures.extend(through_egress_group(cx, key).unwrap_or_default());
    set
}

/// What a Gateway's config opens for each of its routes.
pub fn routes_of_gateway(cx: &Context, gateway: &Key) -> Rc<RouteExposures> {
    cx.view.shared(&cx.cache.routing.served_routes, gateway.clone(), || {
        let (live, devices) = (cx.live_config(gateway), devices_of_gateway(cx, gateway));
        Rc::new(routes::exposures(cx, &devices, &live.config.head, &live.config.listeners, &live.config.routes))
    })
}

pub fn devices_of_gateway(cx: &Context, gateway: &Key) -> ExposureSet {
    let tags = cx.world.get(gateway).and_then(|gateway| annotations::tags(cx.world, gateway).ok()).unwrap_or_default();
    let wanted = ExposureSet::new(gateway, "", tags, Vec::new());
    on_own_devices(cx, gateway, Some(&wanted), &[]).unwrap_or(wanted)
}

fn on_own_devices(
    cx: &Context,
    key: &Key,
    wanted: Option<&ExposureSet>,
    edited: &[Arc<Object>],
) -> Option<ExposureSet> {
    let (workload, _) = cx.world.children(key).find(|(child, _)| child.key.kind == Kind::StatefulSet)?;
    let spec = kept::Workload::of(workload)?;
    let count = spec.spec.replicas.unwrap_or(1).min(1000);
    let variables = spec.containers().next()?.env;
    let secrets = cx.world.children(key).filter(|(_, role)| matches!(role, Role::State(_) | Role::Config(_)));
    let secrets =
        Vec::from_iter(secrets.map(|(live, role)| (edited.iter().find(|it| it.key == live.key).unwrap_or(live), role)));
    let config_of = |ordinal: u32| {
        let mut of_replica =
            secrets.iter().filter(|(_, role)| [Role::State(ordinal), Role::Config(ordinal)].contains(role));
        of_replica.find_map(|(secret, _)| Some((*secret, config::current(secret)?)))
    };
    let first = config_of(0);
    let hostname = |ordinal: u32| {
        let configured = match &first {
            Some((_, config)) if ordinal == 0 => Some(config.hostname.clone()),
            _ => config_of(ordinal).map(|(_, config)| config.hostname),
        };
        let asked_for = || wanted?.devices.get(ordinal as usize).cloned();
        configured
            .or_else(asked_for)
            .or_else(|| joined_as(cx, key, ordinal))
            .unwrap_or_else(|| format!("{}-{ordinal}", workload.name()))
    };
    let of_key = || secrets.iter().find_map(|(secret, _)| KeyRecord::of(secret)).map(|record| record.tags);
    let tags = recorded_tags(cx, key).or_else(of_key).or_else(|| Some(wanted?.tags.clone()));
    let set =
        ExposureSet::new(key, &cx.world.tailnet_of(key), tags.unwrap_or_default(), (0..count).map(hostname).collect());

    let variable = |name: &str| variables.iter().rfind(|it| it.name == name).and_then(|it| it.value.as_deref());
    let own = Vec::from_iter(wanted.iter().flat_map(|it| &it.exposures).filter(|it| it.proxy == *key).cloned());
    let exposures = if key.kind == Kind::Gateway {
        let live = cx.live_config(key);
        routes::ports(&set, &live.config.head, &live.config.listeners)
    } else if let Some(job) = Job::forwarding(&variables) {
        let service = if let Job::ToClusterIp(address) = &job { service_at(cx, key, address) } else { None };
        forwarded(cx, &set, &job, service)
    } else if variable("TSRECORDER_DST").is_some() {
        vec![set.exposure(Way::Recorder, workload.name(), recorder_port(variable("TSRECORDER_UI") == Some("true")))]
    } else if let Some((secret, config)) = &first {
        from_config(cx, &set, secret, config, own.first())
    } else if cx.world.secrets_unreadable() {
        cx.view.note(&ReadGap::unchecked(
            "what Ingresses, Connectors and other proxies serve now, as that is in their Secrets",
        ));
        own
    } else {
        Vec::new()
    };
    Some(set.with(exposures))
}

fn recorded_tags(cx: &Context, key: &Key) -> Option<Vec<String>> {
    let mut tags = cx.world.tailnet_records(key)?.devices.values().map(|device| &device.tags);
    tags.find(|tags| !tags.is_empty()).cloned()
}

fn joined_as(cx: &Context, key: &Key, ordinal: u32) -> Option<String> {
    let (id, record) = cx.world.tailnet_records(key)?.devices.iter().find(|(_, record)| record.ordinal == ordinal)?;
    Some(first_label(&cx.view.devices(&record.tailnet, 0)?.0.get(id)?.name).to_owned())
}

fn from_config(
    cx: &Context,
    set: &ExposureSet,
    secret: &Object,
    config: &config::Current,
    wanted: Option<&Exposure>,
) -> Vec<Exposure> {
    let prefix = config.hostname.strip_suffix("-0").unwrap_or(&config.hostname);
    let wanted_name = wanted.map(|exposure| exposure.name.as_str());
    // A hostname that the user chose may end in a number, as a replica's does, and must not be cut.
    let name = if wanted_name == Some(&config.hostname) { &config.hostname } else { prefix };
    let api_server = &config.api_server_proxy;
    if api_server.enabled {
        let published = api_server.service_name.as_deref().and_then(|name| unless_blank(name.strip_prefix("svc:")?));
        let hostname = published.or(wanted_name).unwrap_or(&set.resource.name);
        return vec![group::api_server_exposure(set, hostname, api_server.mode != "noauth")];
    }
    if let Some(port) = config.relay_server_port {
        return vec![set.exposure(Way::Relay, prefix, Port::Udp(port.into()))];
    }
    match secret.entries().ok().and_then(|entries| serde_json::from_str(entries.get(serve::ENTRY)?).ok()) {
        Some(served) => [
            web(cx, set.exposure(Way::Web, &config.hostname, Port::Any), &served),
            port_by_port(cx, inbound(set), &served),
        ]
        .concat(),
        None => set
            .exposure(Way::Route, name, Port::Any)
            .for_routes(&config.advertise_routes, config.app_connector.advertise),
    }
}

fn as_service(cx: &Context, key: &Key, id: &ServiceId, wanted: Option<&ExposureSet>) -> Vec<Exposure> {
    let live = cx.view.service(id).ok().flatten().map(|service| &service.tags);
    let tags = live.or_else(|| cx.world.tailnet_records(key)?.services.get(id)).or(wanted.map(|set| &set.tags));
    let set = ExposureSet::new(key, &id.tailnet, tags.cloned().unwrap_or_default(), Vec::new());
    let mut exposures = Vec::new();
    for group in Group::existing(cx).filter(|group| group.spec.tailnet == id.tailnet) {
        let exposure = |way| set.exposure(way, &id.name, Port::Any).on_group(&group.key);
        if let Some(served) = group.serve.get(&id.name).and_then(|entry| serve::Config::deserialize(entry).ok()) {
            exposures.extend(web(cx, exposure(Way::Web), &served));
            // While a group switches, its config has both forms.
            if !group.streams.contains_key(&id.name) {
                exposures.extend(port_by_port(cx, exposure(Way::Service), &served));
            }
        }
        let entry = group.streams.get(&id.name).and_then(|entry| ingress::Entry::deserialize(entry).ok());
        if let Some(mapping) = entry.and_then(|entry| entry.ipv4.or(entry.ipv6)) {
            match service_at(cx, key, &mapping.cluster_ip) {
                Some(service) => exposures.extend(exposure(Way::Service).for_each_port(service)),
                None => exposures.push(exposure(Way::Service).to(mapping.cluster_ip)),
            }
        }
    }
    exposures
}

pub fn through_egress_group(cx: &Context, key: &Key) -> Option<Vec<Exposure>> {
    let (front, _) = cx.world.children(key).find(|(child, _)| child.label(label::SERVICE_TYPE).is_some())?;
    let group =
        Group::existing(cx).find(|group| front.label(label::PROXY_GROUP) == Some(&label_value(&group.key.name)))?;
    let entry = egress_config::Entry::deserialize(group.egress.get(&egress_config::key_for(key))?).ok()?;
    let ports = entry.ports.iter().map(|port| Port::new(Some(&port.protocol), port.target_port));
    Some(egress(
        &ExposureSet::new(key, &group.spec.tailnet, Vec::new(), Vec::new()),
        &group.key,
        &entry.tailnet_target,
        ports,
    ))
}

fn web(cx: &Context, mut site: Exposure, config: &serve::Config) -> Vec<Exposure> {
    let (mut exposures, mut destinations) = (Vec::new(), HashMap::new());
    for (port, is_public, handlers) in config.sites() {
        site.is_public = is_public;
        for (path, handler) in handlers {
            let to = match handler {
                serve::Handler::Redirect(_) => Destination::named(REDIRECT),
                serve::Handler::Proxy(url) => {
                    let socket = url.split('/').nth(2).unwrap_or(url);
                    destinations.entry(socket).or_insert_with(|| destination(cx, &site.resource, socket)).clone()
                }
            };
            exposures.push(site.for_path(Port::Tcp(port), path, to));
        }
    }
    exposures
}

fn destination(cx: &Context, resource: &Key, socket: &str) -> Destination {
    let (address, port) = socket.rsplit_once(':').unwrap_or((socket, ""));
    let host = address.trim_matches(['[', ']']);
    let is_an_external_name =
        || cx.world.get(resource).and_then(|it| kept::Backend::of(it)?.spec.external_name).is_some();
    if resource.kind == Kind::Service && is_an_external_name() {
        return Destination { outside: external_name::outside(cx.world, resource, host), ..Destination::named(socket) };
    }
    match service_at(cx, resource, host) {
        Some(service) => Destination::service(&service.key, kept::Backend::of(service).as_ref(), port),
        None => Destination::named(socket),
    }
}

/// The Service that has this cluster IP. That is most often `resource` itself.
fn service_at<'a>(cx: &'a Context, resource: &Key, address: &str) -> Option<&'a Object> {
    let addresses = |service: &Object| kept::Backend::of(service).map(|it| it.cluster_ips()).unwrap_or_default();
    if let Some(own) =
        cx.world.get(resource).filter(|it| it.key.kind == Kind::Service && addresses(it).iter().any(|it| it == address))
    {
        return Some(own);
    }
    let index = |services: &mut dyn Iterator<Item = &Arc<Object>>| {
        let mut by_address = HashMap::new();
        for service in services {
            by_address.extend(addresses(service).into_iter().map(|address| (address, service.key.clone())));
        }
        Rc::new(by_address)
    };
    // A backend is nearly always in its Ingress's namespace, and reading less means being planned again less often.
    let namespace = &resource.namespace;
    let indexes = &cx.cache.services_by_address;
    let near = cx
        .view
        .shared(indexes, Some(namespace.to_string()), || index(&mut cx.world.all_within(Kind::Service, namespace)));
    let anywhere = || cx.view.shared(indexes, None, || index(&mut cx.world.all(Kind::Service))).get(address).cloned();
    Some(cx.world.get(&near.get(address).cloned().or_else(anywhere)?)?)
}
