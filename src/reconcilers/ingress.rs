//! Ingress: HTTPS on a proxy of its own, or on a ProxyGroup through a Tailscale Service.

use super::annotations::{self, is_on};
use super::group::{self, Share, WebShare};
use super::ingress_routes::{self, PlainHttp};
use super::{Context, Endpoint, Name, Outcome, Reconciler, Status};
use crate::api::names::annotation::*;
use crate::api::names::{finalizer, first_label};
use crate::api::specs::GroupType;
use crate::api::validate::{self, annotation_field};
use crate::api::{Kind, Object, Problem};
use crate::json::{Json, unless_empty};
use crate::proxy::parts::unless_blank;
use crate::proxy::publish::Claim;
use crate::proxy::standalone::{Job, Standalone};
use crate::proxy::{Stop, Wanted, Warning, certificates};
use crate::world::{ServiceId, World};
use serde_json::{Value, json};

const HOST_FIELD: &str = "spec.tls[0].hosts[0]";
const ADDRESSES: &str = "loadBalancer.ingress";

pub struct Ingresses;

fn hostname(ingress: &Object, body: &Value) -> String {
    match body.at("spec.tls.0.hosts.0").as_str() {
        Some(host) => first_label(host).to_owned(),
        None => format!("{}-{}-ingress", ingress.key.namespace, ingress.name()),
    }
}

fn ports(https: bool, http: PlainHttp) -> Value {
    let open = https.then_some(443).into_iter().chain((http != PlainHttp::Off).then_some(80));
    unless_empty(open.map(|port| json!({"protocol": "TCP", "port": port})))
}

impl Reconciler for Ingresses {
    fn serves(&self, world: &World, ingress: &Object) -> bool {
        ingress.body().text("spec.ingressClassName") == world.settings.ingress_class
    }

    fn names(&self, world: &World, ingress: &Object) -> Vec<Name> {
        let hostname = hostname(ingress, &ingress.body());
        vec![match ingress.annotation(PROXY_GROUP) {
            Some(name) => Name::service(&group::tailnet_of(world, name), &hostname, HOST_FIELD),
            None => Name::device("", &hostname, HOST_FIELD),
        }]
    }

    fn reconcile(&self, cx: &Context, ingress: &Object) -> Result<Outcome, Stop> {
        match cx.members().share(&ingress.key) {
            Some(Ok(Share::Web(share))) => Ok(on_group(cx, ingress, share)),
            Some(Err(stop)) => Err(stop.clone()),
            _ => on_own_proxy(cx, ingress),
        }
    }

    fn stopped(&self, _: &Context, _: &Object, _: &Stop) -> Status {
        Status::default()
    }

    fn standing_finalizer(&self, ingress: &Object) -> Option<&'static str> {
        ingress.annotation(PROXY_GROUP).is_none().then_some(finalizer::MAIN)
    }

    fn retired(&self, ingress: &Object) -> Status {
        super::service::without_our_address(ingress)
    }
}

fn on_own_proxy(cx: &Context, ingress: &Object) -> Result<Outcome, Stop> {
    let body = ingress.body();
    let (hostname, host) = (hostname(ingress, &body), body.text("spec.tls.0.hosts.0"));
    let tags = annotations::tags(cx, ingress);
    // The control server shortens a default name that is too long, so only a chosen one is checked.
    let bad_host = unless_blank(host).and_then(|_| validate::hostname(HOST_FIELD, &hostname));
    Stop::unless_empty(tags.clone().err().into_iter().chain(bad_host))?;
    let class = annotations::class(cx, ingress)?;

    let http = if is_on(ingress, HTTP_REDIRECT) { PlainHttp::Redirect } else { PlainHttp::Off };
    let mut config = ingress_routes::serve("${TS_CERT_DOMAIN}", ingress_routes::handlers(cx, ingress, &[host])?, http);
    if is_on(ingress, FUNNEL) {
        config["AllowFunnel"] = config.pairs("Web").map(|(host, _)| (host.clone(), Value::Bool(true))).collect();
    }
    let job = Job::Serve { config, forwards_cluster_traffic: is_on(ingress, FORWARD_CLUSTER_TRAFFIC) };
    let login_server = &cx.settings.login_server;
    let wanted = Standalone {
        parent: ingress,
        job,
        hostnames: vec![hostname],
        tags: tags?,
        class: &class,
        tailnet: "",
        login_server,
    }
    .wanted(cx)?;

    let mut addresses = Vec::new();
    for replica in &wanted.replicas {
        // Since capability 109 a proxy says when its HTTPS endpoint is up.
        let capability = replica.state.entry("tailscale_capver").and_then(|text| text.parse::<u32>().ok());
        let reports = replica.pod.as_ref().is_some_and(|pod| replica.state.is_from(pod)) && capability >= Some(109);
        match replica
            .state
            .fqdn()
            .and_then(|fqdn| if reports { replica.state.entry("https_endpoint") } else { Some(fqdn) })
        {
            Some("no-https") => {
                cx.warn(
                    &ingress.key,
                    Warning::new(
                        "HTTPSNotEnabled",
                        "spec.tls",
                        "the tailnet issues no certificates; enable HTTPS in its DNS settings",
                    ),
                );
            }
            Some(name) => addresses.push(json!({"hostname": name.trim_end_matches('.'), "ports": ports(true, http)})),
            None => {}
        }
    }
    let awaited = addresses.is_empty().then(|| "the proxy to serve HTTPS".to_owned());
    Ok(Outcome::new(wanted, Status::default().field(ADDRESSES, unless_empty(addresses))).awaiting(awaited))
}

/// What an Ingress asks of its ProxyGroup.
pub(super) fn share(cx: &Context, ingress: &Object, group_name: &str) -> Result<WebShare, Stop> {
    let body = ingress.body();
    let (hostname, tags) = (hostname(ingress, &body), annotations::tags(cx, ingress));
    let several = body.items("spec.tls").len() > 1 || body.items("spec.tls.0.hosts").len() > 1;
    let several =
        several.then(|| Problem::new("spec.tls", "a Tailscale Service has one name; keep one entry with one host"));
    Stop::unless_empty([tags.clone().err(), validate::hostname(HOST_FIELD, &hostname), several].into_iter().flatten())?;
    if is_on(ingress, FUNNEL) {
        let message = format!("Funnel does not work on a ProxyGroup; remove {PROXY_GROUP} to use it");
        cx.warn(&ingress.key, Warning::new("FunnelUnsupported", annotation_field(FUNNEL), message));
    }
    let group = group::joinable(cx, group_name, GroupType::Ingress)?;
    let domain = format!("{}.{}", hostname.to_lowercase(), group.available_domain()?);

    let http = match (ingress.annotation(HTTP_ENDPOINT), is_on(ingress, HTTP_REDIRECT)) {
        (Some("enabled"), _) => PlainHttp::Serve,
        (_, true) => PlainHttp::Redirect,
        _ => PlainHttp::Off,
    };
    let handlers = ingress_routes::handlers(cx, ingress, &[&domain, body.text("spec.tls.0.hosts.0")])?;
    let id = ServiceId::new(&group.spec.tailnet, &hostname);
    let in_use = ingress.has_finalizer(finalizer::GROUP_INGRESS) && group.lists(&id.name);
    let ports = if http == PlainHttp::Off { &["tcp:443"][..] } else { &["tcp:443", "tcp:80"] };
    let publication =
        Claim { parent: ingress, id, ports, tags: tags?, exclusive: false, field: HOST_FIELD }.decide(cx, in_use)?;
    let certified = cx.local(Kind::Secret, &domain).is_some_and(|secret| certificates::is_issued(secret));
    Ok(WebShare { serve: ingress_routes::serve(&domain, handlers, http), group, publication, domain, certified, http })
}

fn on_group(cx: &Context, ingress: &Object, share: &WebShare) -> Outcome {
    let WebShare { group, publication, domain, certified, http, .. } = share;
    let advertised = group.advertising(&publication.id.name) > 0;
    let ports = ports(*certified, *http);
    let address = advertised.then(|| json!({"hostname": (!ports.is_null()).then_some(domain), "ports": ports}));
    let awaited = match (certified, advertised) {
        (false, _) => Some(format!("{} to obtain a certificate for {domain}", group.key)),
        (_, false) => Some(format!("{} to advertise {}", group.key, publication.id)),
        _ => None,
    };
    let wanted = Wanted {
        children: certificates::children(cx, &ingress.key, &group.key.name, group.account(), domain),
        tailnet: group.spec.tailnet.clone(),
        publication: Some(publication.clone()),
        ..Wanted::default()
    };
    Outcome {
        finalizers: vec![finalizer::GROUP_INGRESS],
        endpoints: vec![Endpoint { name: domain.clone(), addresses: publication.wanted.addrs.clone() }],
        ..Outcome::new(wanted, Status::default().field(ADDRESSES, unless_empty(address))).awaiting(awaited)
    }
}
