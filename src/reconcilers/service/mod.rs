//! Service: into the tailnet or out to it, on a proxy of its own or on a ProxyGroup.

mod group_egress;
mod group_ingress;

pub(super) use group_egress::{config_entry, egress_key};

use super::annotations::{self, is_on};
use super::group::{self, Share};
use super::{Context, Name, Outcome, Reconciler, Status};
use crate::api::names::annotation::*;
use crate::api::names::finalizer;
use crate::api::validate::{self, annotation_field};
use crate::api::{Object, Problem};
use crate::json::{Json, unless_empty};
use crate::proxy::Stop;
use crate::proxy::parts::is_ipv6;
use crate::proxy::standalone::{self, Job, Standalone};
use crate::world::World;
use serde_json::{Value, json};

const PROXY_READY: &str = "TailscaleProxyReady";
const ADDRESSES: &str = "loadBalancer.ingress";
const CONDITIONS: [&str; 6] = [
    PROXY_READY,
    group_ingress::VALID,
    group_ingress::CONFIGURED,
    group_egress::VALID,
    group_egress::CONFIGURED,
    group_egress::READY,
];

pub struct Services;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    OwnProxy,
    GroupIngress,
    GroupEgress,
}

/// A user's Service, with its body parsed once.
struct Request<'a> {
    service: &'a Object,
    body: Value,
    is_load_balancer: bool,
}

impl<'a> Request<'a> {
    fn new(world: &World, service: &'a Object) -> Request<'a> {
        let body = service.body();
        let is_ours = body
            .at("spec.loadBalancerClass")
            .as_str()
            .map_or(world.settings.default_load_balancer, |class| class == "tailscale");
        Request { is_load_balancer: is_ours && body.text("spec.type") == "LoadBalancer", service, body }
    }

    fn is_exposed(&self) -> bool {
        self.is_load_balancer || is_on(self.service, EXPOSE)
    }

    fn tailnet_ip(&self) -> Option<(&'static str, &'a str)> {
        [TAILNET_IP, OLD_TAILNET_IP].into_iter().find_map(|name| Some((name, self.service.annotation(name)?)))
    }

    fn mode(&self) -> Option<Mode> {
        let has_target = self.tailnet_ip().is_some() || self.service.annotation(TAILNET_FQDN).is_some();
        match (self.service.annotation(PROXY_GROUP).is_some(), has_target, self.is_exposed()) {
            (_, false, false) => None,
            (false, ..) => Some(Mode::OwnProxy),
            (true, true, _) => Some(Mode::GroupEgress),
            (true, false, true) => Some(Mode::GroupIngress),
        }
    }

    fn hostname(&self) -> String {
        let key = &self.service.key;
        self.service
            .meta
            .annotations
            .get(HOSTNAME)
            .cloned()
            .unwrap_or_else(|| format!("{}-{}", key.namespace, key.name))
    }

    /// Returns the tags.
    fn check(&self, world: &World) -> Result<Vec<String>, Stop> {
        let tags = annotations::tags(world, self.service);
        let mut problems = Vec::from_iter(tags.clone().err());
        if self.body.text("spec.clusterIP") == "None" {
            problems.push(Problem::new(
                "spec.clusterIP",
                "a headless Service has no address to forward to; remove `clusterIP: None`",
            ));
        }
        if self.mode() != Some(Mode::GroupEgress) {
            problems.extend(validate::hostname(&annotation_field(HOSTNAME), &self.hostname()));
        }
        if self.service.meta.annotations.get(PROXY_GROUP).is_some_and(String::is_empty) {
            problems.push(Problem::annotation(PROXY_GROUP, "is empty; name a ProxyGroup, or remove the annotation"));
        }
        let (ip, fqdn) = (self.tailnet_ip(), self.service.annotation(TAILNET_FQDN));
        if let Some((name, ip)) = ip.filter(|(_, ip)| ip.parse::<std::net::IpAddr>().is_err()) {
            problems.push(Problem::annotation(name, format!("{ip:?} is not an IP address, such as 100.64.0.1")));
        }
        if let Some(fqdn) = fqdn.filter(|fqdn| !validate::is_magic_dns_name(fqdn)) {
            problems.push(Problem::annotation(
                TAILNET_FQDN,
                format!("{fqdn:?} is not a full MagicDNS name, such as nas.example-net.ts.net"),
            ));
        }
        if fqdn.is_some() && self.service.annotation(TAILNET_IP).is_some() {
            problems.push(Problem::annotation(
                TAILNET_FQDN,
                format!("a Service has one target; remove this or {TAILNET_IP}"),
            ));
        }
        Stop::unless_empty(problems)?;
        Ok(tags?)
    }

    /// The API server takes addresses only in the status of a LoadBalancer.
    fn with_addresses(&self, status: Status, addresses: Vec<Value>) -> Status {
        if self.is_load_balancer { status.field(ADDRESSES, unless_empty(addresses)) } else { status }
    }
}

impl Reconciler for Services {
    fn serves(&self, world: &World, service: &Object) -> bool {
        Request::new(world, service).mode().is_some()
    }

    fn names(&self, world: &World, service: &Object) -> Vec<Name> {
        let request = Request::new(world, service);
        let field = annotation_field(HOSTNAME);
        match (request.mode(), service.annotation(PROXY_GROUP)) {
            (Some(Mode::GroupEgress), _) => Vec::new(),
            (_, Some(name)) => vec![Name::service(&group::tailnet_of(world, name), &request.hostname(), &field)],
            _ => vec![Name::device("", &request.hostname(), &field)],
        }
    }

    fn reconcile(&self, cx: &Context, service: &Object) -> Result<Outcome, Stop> {
        let request = Request::new(cx, service);
        let mut outcome = match cx.members().share(&service.key) {
            Some(Ok(Share::Stream(share))) => group_ingress::outcome(&request, share),
            Some(Ok(Share::Egress(share))) => group_egress::outcome(cx, &request, share)?,
            Some(Err(stop)) => return Err(stop.clone()),
            _ => on_own_proxy(cx, &request)?,
        };
        outcome.status = outcome.status.dropping(&CONDITIONS);
        Ok(outcome)
    }

    fn stopped(&self, cx: &Context, service: &Object, stop: &Stop) -> Status {
        let reason = match (Request::new(cx, service).mode(), stop) {
            (Some(Mode::GroupIngress), _) => return group_ingress::stopped(stop),
            (Some(Mode::GroupEgress), _) => return group_egress::stopped(stop),
            (_, Stop::Invalid(_)) => "ProxyInvalid",
            (_, Stop::Waiting(_)) => "ProxyPending",
            _ => "ProxyFailed",
        };
        Status::of(PROXY_READY, false, reason, stop.message())
    }

    fn standing_finalizer(&self, _: &Object) -> Option<&'static str> {
        None
    }

    fn retired(&self, service: &Object) -> Status {
        without_our_address(service).dropping(&CONDITIONS)
    }
}

/// Clears the load balancer status, unless another controller has taken it over.
pub(super) fn without_our_address(parent: &Object) -> Status {
    let was_ours = parent.meta.finalizers.iter().any(|name| finalizer::is_ours(name));
    let is_tailnet_name = parent.body().text("status.loadBalancer.ingress.0.hostname").ends_with(".ts.net");
    if was_ours && is_tailnet_name { Status::default().field(ADDRESSES, Value::Null) } else { Status::default() }
}

/// What a Service asks of its ProxyGroup.
pub(super) fn share(cx: &Context, service: &Object, group_name: &str) -> Result<Share, Stop> {
    let request = Request::new(cx, service);
    match request.mode() {
        Some(Mode::GroupEgress) => group_egress::share(cx, &request, group_name).map(Share::Egress),
        _ => group_ingress::share(cx, &request, group_name).map(Share::Stream),
    }
}

fn on_own_proxy(cx: &Context, request: &Request) -> Result<Outcome, Stop> {
    let Request { service, body, .. } = request;
    let tags = request.check(cx)?;
    let class = annotations::class(cx, service)?;
    let cluster_ip = body.text("spec.clusterIP");
    let job = match (request.is_exposed(), request.tailnet_ip(), service.annotation(TAILNET_FQDN)) {
        (true, ..) if body.text("spec.type") == "ExternalName" => {
            Job::ToClusterName(body.text("spec.externalName").to_owned())
        }
        (true, ..) => Job::ToClusterIp(cluster_ip.to_owned()),
        (_, Some((_, ip)), _) => Job::ToTailnetIp(ip.to_owned()),
        (.., fqdn) => Job::ToTailnetName(format!("{}.", fqdn.unwrap_or_default().trim_end_matches('.'))),
    };
    let (hostnames, login_server) = (vec![request.hostname()], &cx.settings.login_server);
    let mut wanted =
        Standalone { parent: service, job, hostnames, tags, class: &class, tailnet: "", login_server }.wanted(cx)?;
    if !request.is_exposed() {
        let proxy = cx.cluster_name(&standalone::name(cx, &service.key));
        if body.text("spec.externalName") != proxy || body.text("spec.type") != "ExternalName" {
            wanted.parent_spec = Some(json!({"type": "ExternalName", "externalName": proxy, "selector": null}));
        }
    }
    let mut addresses = Vec::new();
    for state in wanted.replicas.iter().map(|replica| &replica.state).filter(|state| state.device_id().is_some()) {
        let same_family = state
            .addresses
            .iter()
            .filter(|ip| ip.parse::<std::net::IpAddr>().is_ok() && is_ipv6(ip) == is_ipv6(cluster_ip));
        if let Some(fqdn) = state.fqdn() {
            addresses.extend([json!({"hostname": fqdn})].into_iter().chain(same_family.map(|ip| json!({"ip": ip}))));
        }
    }
    let awaited =
        (request.is_load_balancer && addresses.is_empty()).then(|| "the proxy to report its tailnet name".to_owned());
    let status = match &awaited {
        Some(what) => Status::of(PROXY_READY, false, "ProxyPending", format!("waiting for {what}")),
        None => Status::of(PROXY_READY, true, "ProxyCreated", "the proxy's objects exist"),
    };
    Ok(Outcome::new(wanted, request.with_addresses(status, addresses)).awaiting(awaited))
}
