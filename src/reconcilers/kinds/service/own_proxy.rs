//! A Service with a proxy of its own, into the tailnet or out to it.

use super::request::{self, Request};
use crate::api::names::annotation::TAILNET_FQDN;
use crate::api::validate::annotation_field;
use crate::reconcilers::exposures::served;
use crate::reconcilers::kinds::load_balancer::Address;
use crate::reconcilers::kinds::{annotations, cluster_domain};
use crate::reconcilers::{Context, ExposureSet, Outcome, Status};
use crate::workloads::address::is_ipv6;
use crate::workloads::config::serve;
use crate::workloads::replicas::Replica;
use crate::workloads::standalone::{self, Job, Standalone};
use crate::workloads::{NotReadyReason, Privilege, privilege};
use serde_json::json;
use std::net::IpAddr;

pub const READY: &str = "TailscaleProxyReady";

pub fn outcome(cx: &Context, request: &Request) -> Result<Outcome, NotReadyReason> {
    let service = request.service;
    let tags = request.check(cx)?;
    let class = annotations::class(cx, service)?;
    request.warn_if_subnet_is_out_of_reach(cx, annotations::chosen_class(cx.world, service).0, "the Service");
    let privilege = Privilege::of(cx.world, service, &class)?;
    let proxy = Standalone {
        parent: service,
        job: job(request),
        hostnames: vec![request::hostname(service)],
        tags,
        class: &class,
        class_field: &annotations::chosen_class(cx.world, service).1,
        privilege,
        forwards: forwards(request, privilege)?,
        tailnet: "",
        login_server: &cx.world.settings.login_server,
    };
    let mut wanted = proxy.wanted(cx.view)?;
    if !request.is_exposed() {
        let proxy = cluster_domain::name_of(
            cx.world,
            &standalone::name(cx.world, &service.key),
            request.spec.external_name.as_deref(),
        );
        if request.spec.external_name.as_ref() != Some(&proxy) || !request.is_external_name() {
            wanted.parent_spec = Some(json!({"type": "ExternalName", "externalName": proxy, "selector": null}));
        }
    }
    let ipv6 = request.spec.cluster_ip.as_deref().is_some_and(is_ipv6);
    warn_of_second_family(cx, request, ipv6);
    let addresses: Vec<Address> = wanted.replicas.iter().flat_map(|replica| addresses(replica, ipv6)).collect();
    let awaited =
        (request.is_load_balancer && addresses.is_empty()).then(|| "the proxy to report its tailnet name".to_owned());
    let status = match &awaited {
        Some(what) => Status::of(READY, false, "ProxyPending", format!("waiting for {what}")),
        None => Status::of(READY, true, "ProxyCreated", "the proxy's objects exist"),
    };
    Ok(Outcome::new(wanted, request.with_addresses(status, addresses)).awaiting(awaited))
}

/// A proxy forwards to one cluster IP, and the status has the addresses of that family alone.
fn warn_of_second_family(cx: &Context, request: &Request, is_ipv6: bool) {
    let spec = &request.spec;
    let has_two = |list: &Option<Vec<String>>| list.as_ref().is_some_and(|list| list.len() > 1);
    let is_dual_stack = has_two(&spec.cluster_ips)
        || has_two(&spec.ip_families)
        || spec.ip_family_policy.as_deref() == Some("RequireDualStack");
    if request.is_load_balancer && is_dual_stack {
        let family = if is_ipv6 { "IPv6" } else { "IPv4" };
        let message = format!(
            "a dual-stack LoadBalancer gets only its first family on the tailnet, {family}; make a Service for each, or put it on a ProxyGroup"
        );
        cx.warn(&request.service.key, crate::workloads::Warning::new("OneFamilyOnly", "spec.ipFamilies", message));
    }
}

pub fn exposures(cx: &Context, request: &Request) -> Result<ExposureSet, NotReadyReason> {
    let set =
        annotations::own_exposures(cx.world, request.service, request.check(cx)?, request::hostname(request.service));
    // An unusable class is ignored here. It stops the resource when that is reconciled.
    let class = annotations::class(cx, request.service).unwrap_or_default();
    let privilege = Privilege::of(cx.world, request.service, &class)?;
    let exposures = match privilege.is_dropped().then(|| forwards(request, privilege)).transpose()?.flatten() {
        Some(config) if request.is_external_name() => served::port_by_port(cx, served::inbound(&set), &config),
        _ => served::forwarded(cx, &set, &job(request), Some(request.service)),
    };
    Ok(set.with(exposures))
}

fn forwards(request: &Request, privilege: Privilege) -> Result<Option<serve::Config>, NotReadyReason> {
    if request.is_exposed() {
        return crate::reconcilers::kinds::service::forwards::config(request, privilege, "the Service").map(Some);
    }
    let target = request::tailnet_ip(request.service).map_or(TAILNET_FQDN, |(annotation, _)| annotation);
    if privilege.is_dropped() {
        Err(privilege::lacking(annotation_field(target), "carry egress").into())
    } else {
        Ok(None)
    }
}

fn job(request: &Request) -> Job {
    if request.is_exposed() && request.is_external_name() {
        Job::ToClusterName(request.spec.external_name.clone().unwrap_or_default())
    } else if request.is_exposed() {
        Job::ToClusterIp(request.spec.cluster_ip.clone().unwrap_or_default())
    } else if let Some((_, ip)) = request::tailnet_ip(request.service) {
        Job::ToTailnetIp(ip.to_owned())
    } else {
        let fqdn = request.service.annotation(TAILNET_FQDN).unwrap_or_default();
        Job::ToTailnetName(format!("{}.", fqdn.trim_end_matches('.')))
    }
}

/// The device's name, and its addresses of the family that the Service has.
fn addresses(replica: &Replica, ipv6: bool) -> Vec<Address> {
    let (Some(fqdn), Some(_)) = (replica.state.fqdn(), replica.state.device_id()) else { return Vec::new() };
    let mut addresses = vec![Address { hostname: Some(fqdn.into()), ..Address::default() }];
    for ip in &replica.state.addresses {
        if ip.parse::<IpAddr>().is_ok_and(|ip| ip.is_ipv6() == ipv6) {
            addresses.push(Address { ip: Some(ip.clone()), ..Address::default() });
        }
    }
    addresses
}

pub fn stopped(not_ready: &NotReadyReason) -> Status {
    let reason = match not_ready {
        NotReadyReason::Invalid(_) => "ProxyInvalid",
        NotReadyReason::Waiting(_) => "ProxyPending",
        _ => "ProxyFailed",
    };
    Status::of(READY, false, reason, not_ready.message())
}
