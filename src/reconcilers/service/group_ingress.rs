//! A Service exposed on an ingress ProxyGroup, as a Tailscale Service.

use super::Request;
use crate::api::names::{annotation, finalizer};
use crate::api::specs::GroupType;
use crate::api::validate::annotation_field;
use crate::json::Json;
use crate::proxy::parts::{cluster_ips, is_ipv6};
use crate::proxy::publish::Claim;
use crate::proxy::{Stop, Wanted};
use crate::reconcilers::group::{self, StreamShare};
use crate::reconcilers::{Context, Endpoint, Outcome, Status};
use crate::world::ServiceId;
use serde_json::json;

pub const VALID: &str = "TailscaleIngressSvcValid";
pub const CONFIGURED: &str = "TailscaleIngressSvcConfigured";
const NO_BACKENDS: &str = "IngressSvcNoBackendsConfigured";

pub(super) fn share(cx: &Context, request: &Request, group_name: &str) -> Result<StreamShare, Stop> {
    let tags = request.check(cx)?;
    let targets = cluster_ips(&request.body);
    if targets.is_empty() {
        let fix = format!(
            "a ProxyGroup forwards only to a cluster IP; remove {} to give this Service its own proxy",
            annotation::PROXY_GROUP
        );
        return Err(Stop::invalid("spec.type", fix));
    }
    let group = group::joinable(cx, group_name, GroupType::Ingress)?;
    let hostname = request.hostname();
    let fqdn = format!("{}.{}", hostname.to_lowercase(), group.available_domain()?);
    let id = ServiceId::new(&group.spec.tailnet, &hostname);
    let in_use = request.service.has_finalizer(finalizer::GROUP_SERVICE) && group.lists(&id.name);
    let field = annotation_field(annotation::HOSTNAME);
    let claim =
        Claim { parent: request.service, id, ports: &["do-not-validate"], tags, exclusive: false, field: &field };
    let publication = claim.decide(cx, in_use)?;

    let mut mapping = json!({});
    for target in targets {
        let family = if is_ipv6(target) { "IPv6Mapping" } else { "IPv4Mapping" };
        let assigned =
            publication.wanted.addrs.iter().map(String::as_str).find(|address| is_ipv6(address) == is_ipv6(target));
        // When the tailnet cannot be read, the group's config still has the address.
        if let Some(address) = assigned.or(group.streams[&publication.id.name][family]["TailscaleServiceIP"].as_str()) {
            mapping[family] = json!({"TailscaleServiceIP": address, "ClusterIP": target});
        }
    }
    Ok(StreamShare { group, publication, fqdn, mapping })
}

pub(super) fn outcome(request: &Request, share: &StreamShare) -> Outcome {
    let StreamShare { group, publication, fqdn, .. } = share;
    let advertising = group.advertising(&publication.id.name);
    let message = format!("{advertising}/{} backends advertise {}", group.spec.replicas(), publication.id.name);
    let status = Status::of(
        CONFIGURED,
        advertising > 0,
        if advertising > 0 { "IngressSvcConfigured" } else { NO_BACKENDS },
        message,
    );
    let reported = request.body.at("status.loadBalancer.ingress.0.ip").as_str();
    let ipv4 = publication.wanted.addrs.iter().map(String::as_str).find(|address| !is_ipv6(address)).or(reported);
    let addresses = Vec::from_iter((advertising > 0).then(|| json!({"hostname": fqdn, "ip": ipv4})));
    let awaited =
        (advertising == 0).then(|| format!("a ready endpoint, and then {} to advertise {}", group.key, publication.id));
    let wanted =
        Wanted { tailnet: group.spec.tailnet.clone(), publication: Some(publication.clone()), ..Wanted::default() };
    Outcome {
        finalizers: vec![finalizer::GROUP_SERVICE],
        endpoints: vec![Endpoint { name: fqdn.clone(), addresses: publication.wanted.addrs.clone() }],
        ..Outcome::new(wanted, request.with_addresses(status, addresses)).awaiting(awaited)
    }
}

pub(super) fn stopped(stop: &Stop) -> Status {
    match stop {
        Stop::Invalid(_) => Status::of(VALID, false, "IngressSvcInvalid", stop.message()),
        Stop::Failed(_) => Status::of(CONFIGURED, false, "IngressSvcCreationFailed", stop.message()).dropping(&[VALID]),
        _ => Status::default().dropping(&[VALID]),
    }
}
