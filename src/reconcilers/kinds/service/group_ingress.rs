//! A Service exposed on an ingress ProxyGroup, as a Tailscale Service.

use super::request::{self, Request};
use crate::api::description::Direction;
use crate::api::names::{annotation, finalizer};
use crate::api::validate::annotation_field;
use crate::api::{Kind, kept};
use crate::reconcilers::exposures::exposure::{ExposureSet, Port, Way};
use crate::reconcilers::group_entry::{Entry, GroupConfigEntry};
use crate::reconcilers::kinds::group::{Group, member_exposures};
use crate::reconcilers::kinds::load_balancer::{self, Address};
use crate::reconcilers::{Context, Endpoint, Outcome, Status};
use crate::workloads::address::is_ipv6;
use crate::workloads::config::ingress::{self, Mapping};
use crate::workloads::publish::{Claim, Publication, Standing};
use crate::workloads::{NotReadyReason, Wanted};
use crate::world::ServiceId;
use serde::Deserialize;

pub const VALID: &str = "TailscaleIngressSvcValid";
pub const CONFIGURED: &str = "TailscaleIngressSvcConfigured";
const NO_BACKENDS: &str = "IngressSvcNoBackendsConfigured";

/// Validates the Service, and returns its tags and cluster IPs.
fn check(cx: &Context, request: &Request) -> Result<(Vec<String>, Vec<String>), NotReadyReason> {
    let tags = request.check(cx)?;
    let targets = kept::Backend::of(request.service).map(|it| it.cluster_ips()).unwrap_or_default();
    if targets.is_empty() {
        let fix = format!(
            "a ProxyGroup forwards only to a cluster IP; remove {} to give this Service its own proxy",
            annotation::PROXY_GROUP
        );
        return Err(NotReadyReason::invalid("spec.type", fix));
    }
    Ok((tags, targets))
}

pub fn exposures(cx: &Context, request: &Request, group: &str) -> Result<ExposureSet, NotReadyReason> {
    let set = member_exposures(cx, &request.service.key, group, Direction::Ingress, check(cx, request)?.0)?;
    let name = ServiceId::new("", &request::hostname(request.service)).name;
    let exposure = set.exposure(Way::Service, &name, Port::Any).on_group(&Kind::ProxyGroup.key("", group));
    Ok(set.with(exposure.for_each_port(request.service)))
}

pub fn outcome(cx: &Context, request: &Request, group_name: &str) -> Result<Outcome, NotReadyReason> {
    let (tags, targets) = check(cx, request)?;
    let group = Group::to_join(cx, group_name, Direction::Ingress)?;
    let forwards =
        crate::reconcilers::kinds::service::forwards::config(request, group.privilege, &group.key.to_string())?;
    let hostname = request::hostname(request.service);
    let fqdn = format!("{}.{}", hostname.to_lowercase(), group.available_domain()?);
    let id = ServiceId::new(&group.spec.tailnet, &hostname);
    let standing = Standing::of(cx.holds(&request.service.key, &id), group.lists(&id.name));
    let field = annotation_field(annotation::HOSTNAME);
    let claim =
        Claim { parent: request.service, id, ports: &["do-not-validate"], tags, exclusive: false, field: &field };
    let publication = claim.decide(cx.view, standing)?;

    let entry = Entry::Stream {
        service: publication.id.name.clone(),
        mappings: group.uses_the_kernel().then(|| mappings(&group, &publication, targets)),
        forwards: group.uses_userspace().then_some(forwards),
    };
    group.admit(cx, &request.service.key, &annotation_field(annotation::PROXY_GROUP), &entry)?;
    // The old name keeps serving until the new one exists.
    let group_entry =
        if publication.established { GroupConfigEntry::on(&group.key, entry) } else { GroupConfigEntry::AsBefore };

    let advertising = group.advertising(&publication.id.name);
    let reason = if advertising > 0 { "IngressSvcConfigured" } else { NO_BACKENDS };
    let what = format!("backends advertise {}", publication.id.name);
    let status = Status::default().and_count(CONFIGURED, (advertising, group.replicas()), reason, &what);
    let (mut addresses, mut awaited) = (Vec::new(), None);
    if advertising > 0 {
        let reported = || load_balancer::addresses(request.service).into_iter().next()?.ip;
        let ip = assigned(&publication, false).or_else(reported);
        addresses.push(Address { hostname: Some(fqdn.clone()), ip, ports: None });
    } else {
        awaited = Some(format!("a ready endpoint, and then {} to advertise {}", group.key, publication.id));
    }
    let endpoints = vec![Endpoint { name: fqdn, addresses: publication.wanted.addrs.clone() }];
    let wanted = Wanted { tailnet: group.spec.tailnet.clone(), publication: Some(publication), ..Wanted::default() };
    let outcome = Outcome::new(wanted, request.with_addresses(status, addresses)).awaiting(awaited);
    Ok(Outcome { finalizers: vec![finalizer::GROUP_SERVICE], endpoints, group_entry, ..outcome })
}

fn assigned(publication: &Publication, ipv6: bool) -> Option<String> {
    publication.wanted.addrs.iter().find(|address| is_ipv6(address) == ipv6).cloned()
}

fn mappings(group: &Group, publication: &Publication, cluster_ips: Vec<String>) -> ingress::Entry {
    // When the tailnet cannot be read, the group's config still has the addresses.
    let held = group.streams.get(&publication.id.name).and_then(|entry| ingress::Entry::deserialize(entry).ok());
    let (mut held, mut entry) = (held.unwrap_or_default(), ingress::Entry::default());
    for cluster_ip in cluster_ips {
        let ipv6 = is_ipv6(&cluster_ip);
        let address = assigned(publication, ipv6).or_else(|| Some(held.family(ipv6).take()?.service_ip));
        *entry.family(ipv6) = address.map(|service_ip| Mapping { service_ip, cluster_ip });
    }
    entry
}

pub fn stopped(not_ready: &NotReadyReason) -> Status {
    match not_ready {
        NotReadyReason::Invalid(_) => Status::of(VALID, false, "IngressSvcInvalid", not_ready.message()),
        NotReadyReason::Failed(_) => {
            Status::of(CONFIGURED, false, "IngressSvcCreationFailed", not_ready.message()).dropping(&[VALID])
        }
        _ => Status::default().dropping(&[VALID]),
    }
}
