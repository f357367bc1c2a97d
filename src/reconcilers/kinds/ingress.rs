//! Ingress: HTTPS on a proxy of its own, or on a ProxyGroup through a Tailscale Service.

use super::annotations::{self, is_on};
use super::group::{self, Group};
use super::ingress_routes;
use super::load_balancer::{self, Address, with_addresses};
use crate::api::crd::Crd;
use crate::api::description::Direction;
use crate::api::names::annotation::*;
use crate::api::names::{INGRESS_CONTROLLER, finalizer, first_label};
use crate::api::validate::{self, annotation_field};
use crate::api::{FieldError, Kind, Object, placeholder};
use crate::json::unless_empty;
use crate::reconcilers::exposures::exposure::{Destination, Exposure, ExposureSet, Port, REDIRECT, Way};
use crate::reconcilers::group_entry::{Entry, GroupConfigEntry};
use crate::reconcilers::hostnames::claims::NameUse;
use crate::reconcilers::{Context, Endpoint, HealthIssue, Name, Outcome, Reconciler, Status};
use crate::workloads::config::serve::{self, PlainHttp};
use crate::workloads::publish::{Claim, Standing};
use crate::workloads::replicas::Replica;
use crate::workloads::standalone::{Job, Standalone};
use crate::workloads::{NotReadyReason, Privilege, Wanted, Warning, certificates, privilege};
use crate::world::{ServiceId, Source, View, World};
use k8s_openapi::api::networking::v1::{IngressClassSpec, IngressPortStatus, IngressSpec};

const HOST_FIELD: &str = "spec.tls[0].hosts[0]";

/// A Secret holds 1 MiB, and the proxy keeps its state and certificate in the same one.
const MOST_CONFIG_BYTES: usize = 900_000;

pub struct Ingresses;

impl Reconciler for Ingresses {
    fn crd(&self) -> Option<Crd> {
        None
    }

    fn serves(&self, world: &World, ingress: &Object) -> bool {
        match ingress.spec::<IngressSpec>() {
            Ok(spec) => spec.ingress_class_name.as_ref() == Some(&world.settings.ingress_class),
            // An Ingress that cannot be read stays ours if it was, so that it is not torn down by mistake.
            Err(_) => ingress.has_our_finalizer(),
        }
    }

    fn doubt(&self, view: &View, ingress: &Object) -> Option<Warning> {
        if !self.serves(view.world, ingress) {
            return None;
        }
        let name = &view.world.settings.ingress_class;
        let mut classes = view.listed(Source::all(Kind::IngressClass)).map_err(|gap| view.note(gap)).ok()?;
        let controller = classes.find(|class| class.name() == name)?.spec::<IngressClassSpec>().ok()?.controller?;
        if controller == INGRESS_CONTROLLER {
            return None;
        }
        let message = format!(
            "IngressClass/{name} is for the controller {controller:?}, so no new Ingress of it is served; \
             make it anew for {INGRESS_CONTROLLER}, or set OPERATOR_INGRESS_CLASS_NAME"
        );
        Some(Warning::new("ForeignIngressClass", "spec.ingressClassName", message))
    }

    fn selected_by(&self, ingress: &Object) -> Option<(&'static str, String)> {
        Some((crate::settings::INGRESS_CLASS, ingress.spec::<IngressSpec>().ok()?.ingress_class_name?))
    }

    fn why_disowned(&self) -> &'static str {
        "its class changed"
    }

    fn names(&self, world: &World, ingress: &Object) -> Vec<Name> {
        let Ok(spec) = ingress.spec() else { return Vec::new() };
        let hostname = hostname(ingress, &spec);
        vec![match ingress.annotation(PROXY_GROUP) {
            Some(name) => Name::new(NameUse::Service, &group::tailnet_of(world, name), &hostname, HOST_FIELD),
            None => Name::new(NameUse::Device, "", &hostname, HOST_FIELD),
        }]
    }

    fn reconcile(&self, cx: &Context, ingress: &Object) -> Result<Outcome, NotReadyReason> {
        let spec = ingress.spec()?;
        warn_of_idle_tls(cx, ingress, &spec);
        match ingress.annotation(PROXY_GROUP) {
            Some(group) => on_group(cx, ingress, &spec, group),
            None => on_own_proxy(cx, ingress, &spec),
        }
    }

    fn exposures(&self, cx: &Context, ingress: &Object) -> Result<ExposureSet, NotReadyReason> {
        let spec = ingress.spec()?;
        let (hostname, tags) = (hostname(ingress, &spec), check(cx, ingress, &spec)?);
        let (set, site, domain) = if let Some(group) = ingress.annotation(PROXY_GROUP) {
            let set = group::member_exposures(cx, &ingress.key, group, Direction::Ingress, tags)?;
            let site = set.exposure(Way::Web, &ServiceId::new("", &hostname).name, Port::Any);
            let domain = Group::named(cx, group, "").ok().and_then(|it| Some(it.available_domain().ok()?.to_owned()));
            let domain = domain.or_else(|| cx.view.joined_domain(&set.tailnet));
            (set, site.on_group(&Kind::ProxyGroup.key("", group)), domain)
        } else {
            let set = annotations::own_exposures(cx.world, ingress, tags, hostname.clone());
            let site = Exposure { is_public: is_on(ingress, FUNNEL), ..set.exposure(Way::Web, &hostname, Port::Any) };
            (set, site, None)
        };
        let is_ours = |host: &str| {
            host == first_host(&spec) || (site.service.is_some() && is_full_name(host, &hostname, domain.as_deref()))
        };
        let exposures = |(path, to): (&str, Destination)| {
            let plain = match plain_http(ingress) {
                PlainHttp::Off => None,
                PlainHttp::Redirect => Some(site.for_path(Port::HTTP, path, Destination::named(REDIRECT))),
                PlainHttp::Serve => Some(site.for_path(Port::HTTP, path, to.clone())),
            };
            plain.into_iter().chain([site.for_path(Port::HTTPS, path, to)])
        };
        let routes = ingress_routes::of(cx, &ingress.key, &spec, is_ours);
        if routes.awaited.is_empty() {
            routes.check_some_are_usable()?;
        }
        let awaited = routes.awaited.into_iter().flat_map(exposures).collect();
        let served = routes.targets.into_iter().map(|(path, target)| (path, target.to));
        Ok(ExposureSet { awaited, ..set.with(served.flat_map(exposures)) })
    }

    fn closed(&self, ingress: &Object, secret: &Object) -> Option<Object> {
        let stored = secret.entries().ok()?.remove(serve::ENTRY)?;
        let narrowed = if is_on(ingress, FUNNEL) {
            serve::narrowed(&stored, &serve::Public::Paths(ingress_routes::paths(&ingress.spec().ok()?)))
        } else {
            serve::narrowed(&stored, &serve::Public::Nothing)
        };
        crate::workloads::config::with_files(secret, vec![(serve::ENTRY.into(), narrowed?)])
    }

    fn stopped(&self, _: &Context, _: &Object, _: &NotReadyReason) -> Status {
        Status::default()
    }

    fn finalizer_when_stopped(&self, ingress: &Object) -> Option<&'static str> {
        ingress.annotation(PROXY_GROUP).is_none().then_some(finalizer::MAIN)
    }

    fn retired(&self, world: &World, ingress: &Object) -> Status {
        load_balancer::without_ours(ingress, self.serves(world, ingress))
    }

    fn keeps_certificates(&self) -> bool {
        true
    }

    fn waits_outside_the_cluster(&self) -> bool {
        false
    }
}

fn tls_hosts(spec: &IngressSpec) -> &[String] {
    spec.tls.iter().flatten().next().and_then(|tls| tls.hosts.as_deref()).unwrap_or_default()
}

fn first_host(spec: &IngressSpec) -> &str {
    tls_hosts(spec).first().map_or("", String::as_str)
}

fn hostname(ingress: &Object, spec: &IngressSpec) -> String {
    match tls_hosts(spec).first() {
        Some(host) => first_label(host).to_owned(),
        None => format!("{}-{}-ingress", ingress.key.namespace, ingress.name()),
    }
}

fn address(name: &str, https: bool, http: PlainHttp) -> Address {
    let open = https.then_some(443).into_iter().chain((http != PlainHttp::Off).then_some(80));
    let ports =
        unless_empty(Vec::from_iter(open.map(|port| IngressPortStatus { port, protocol: "TCP".into(), error: None })));
    Address { hostname: ports.is_some().then(|| name.to_owned()), ports, ip: None }
}

/// Whether `host` is the MagicDNS name of `hostname`. While the tailnet's domain is unknown, any may be it.
fn is_full_name(host: &str, hostname: &str, domain: Option<&str>) -> bool {
    let Some((first, rest)) = host.split_once('.') else { return false };
    let known = domain.filter(|domain| !placeholder::is_in(domain));
    first == hostname.to_lowercase() && known.map_or(rest.ends_with(".ts.net"), |domain| rest == domain)
}

/// Warns of TLS settings that do nothing here. People bring them along from other ingress controllers.
fn warn_of_idle_tls(cx: &Context, ingress: &Object, spec: &IngressSpec) {
    let warn = |field: &str, message: String| cx.warn(&ingress.key, Warning::new("IdleField", field, message));
    let fix = "for a domain of your own, expose an ingress controller's Service";
    let tls = spec.tls.as_deref().unwrap_or_default();
    if let Some(index) = tls.iter().position(|entry| entry.secret_name.as_ref().is_some_and(|name| !name.is_empty())) {
        warn(
            &format!("spec.tls[{index}].secretName"),
            format!("the proxy serves the tailnet's certificate, and never this one; remove it, or, {fix}"),
        );
    }
    let host = first_host(spec);
    if host.contains('.') && !host.trim_end_matches('.').ends_with(".ts.net") && !host.contains("${") {
        warn(
            HOST_FIELD,
            format!(
                "only {0} counts, as a name on the tailnet's domain; write just that, or, {fix}",
                first_label(host)
            ),
        );
    }
    if ingress.annotation(PROXY_GROUP).is_none() && tls.iter().flat_map(|entry| &entry.hosts).flatten().count() > 1 {
        let field = if tls_hosts(spec).len() > 1 { "spec.tls[0].hosts[1]" } else { "spec.tls[1]" };
        warn(
            field,
            "a proxy has one name, so only the first host is served; give each host an Ingress of its own".into(),
        );
    }
}

fn plain_http(ingress: &Object) -> PlainHttp {
    if ingress.annotation(HTTP_ENDPOINT) == Some("enabled") && ingress.annotation(PROXY_GROUP).is_some() {
        PlainHttp::Serve
    } else if is_on(ingress, HTTP_REDIRECT) {
        PlainHttp::Redirect
    } else {
        PlainHttp::Off
    }
}

/// Validates the Ingress, and returns its tags.
fn check(cx: &Context, ingress: &Object, spec: &IngressSpec) -> Result<Vec<String>, NotReadyReason> {
    let (tags, is_on_group) = (annotations::tags(cx.world, ingress), ingress.annotation(PROXY_GROUP).is_some());
    let mut field_errors = Vec::from_iter(tags.clone().err());
    // The control server shortens a device's default name that is too long, so there only a chosen one is checked.
    if is_on_group || !first_host(spec).is_empty() {
        field_errors.extend(validate::hostname(HOST_FIELD, &hostname(ingress, spec)));
    }
    if is_on_group && (spec.tls.iter().flatten().count() > 1 || tls_hosts(spec).len() > 1) {
        field_errors
            .push(FieldError::new("spec.tls", "a Tailscale Service has one name; keep one entry with one host"));
    }
    NotReadyReason::unless_empty(field_errors)?;
    Ok(tags?)
}

fn on_own_proxy(cx: &Context, ingress: &Object, spec: &IngressSpec) -> Result<Outcome, NotReadyReason> {
    let (hostname, tags, http) = (hostname(ingress, spec), check(cx, ingress, spec)?, plain_http(ingress));
    let class = annotations::class(cx, ingress)?;
    let routes = ingress_routes::of(cx, &ingress.key, spec, |host| host == first_host(spec));
    let handlers = routes.handlers()?;
    let mut config = serve::Config::web("${TS_CERT_DOMAIN}", handlers, http);
    if is_on(ingress, FUNNEL) {
        config.allow_funnel();
    }
    let size = crate::workloads::config::text(&config).len();
    if size > MOST_CONFIG_BYTES {
        let message = format!("its routes take {size} bytes, and the limit is {MOST_CONFIG_BYTES}; split the Ingress");
        return Err(NotReadyReason::invalid("spec.rules", message));
    }
    let (privilege, forwards_cluster_traffic) =
        (Privilege::of(cx.world, ingress, &class)?, is_on(ingress, FORWARD_CLUSTER_TRAFFIC));
    if privilege.is_dropped() && forwards_cluster_traffic {
        return Err(privilege::lacking(annotation_field(FORWARD_CLUSTER_TRAFFIC), "forward cluster traffic").into());
    }
    let proxy = Standalone {
        parent: ingress,
        job: Job::Serve { config, forwards_cluster_traffic },
        hostnames: vec![hostname],
        tags,
        class: &class,
        class_field: &annotations::chosen_class(cx.world, ingress).1,
        privilege,
        forwards: None,
        tailnet: "",
        login_server: &cx.world.settings.login_server,
    };
    let wanted = proxy.wanted(cx.view)?;

    let (mut addresses, mut health_issues) = (Vec::new(), routes.health_issues);
    for name in wanted.replicas.iter().filter_map(https_name) {
        if name == "no-https" {
            let fix = if cx.view.foreign_domain("").is_some() {
                "its control server has no such feature, so expose the Service instead"
            } else {
                "enable HTTPS in its DNS settings"
            };
            let message = format!("the tailnet issues no certificates; {fix}");
            cx.warn(&ingress.key, Warning::new("HTTPSNotEnabled", "spec.tls", message));
            health_issues.push(HealthIssue::new("HTTPSNotEnabled", "the tailnet", "issues no certificates", fix));
        } else {
            addresses.push(address(name.trim_end_matches('.'), true, http));
        }
    }
    let awaited = addresses.is_empty().then(|| "the proxy to serve HTTPS".to_owned());
    Ok(Outcome::new(wanted, with_addresses(Status::default(), addresses)).awaiting(awaited).degraded_by(health_issues))
}

fn https_name(replica: &Replica) -> Option<&str> {
    let (state, fqdn) = (&replica.state, replica.state.fqdn()?);
    // Since capability 109 a proxy says when its HTTPS endpoint is up.
    let reports = replica.pod.as_ref().is_some_and(|pod| state.is_from(pod)) && state.capability() >= Some(109);
    if reports { state.https_endpoint() } else { Some(fqdn) }
}

fn on_group(cx: &Context, ingress: &Object, spec: &IngressSpec, group_name: &str) -> Result<Outcome, NotReadyReason> {
    let (hostname, tags, http) = (hostname(ingress, spec), check(cx, ingress, spec)?, plain_http(ingress));
    if is_on(ingress, FUNNEL) {
        let message = format!("Funnel does not work on a ProxyGroup; remove {PROXY_GROUP} to use it");
        cx.warn(&ingress.key, Warning::new("FunnelUnsupported", annotation_field(FUNNEL), message));
    }
    let group = Group::to_join(cx, group_name, Direction::Ingress)?;
    let suffix = group.available_domain()?;
    let domain = format!("{}.{suffix}", hostname.to_lowercase());
    let is_ours = |host: &str| host == first_host(spec) || is_full_name(host, &hostname, Some(suffix));
    let routes = ingress_routes::of(cx, &ingress.key, spec, is_ours);
    let handlers = routes.handlers()?;
    let id = ServiceId::new(&group.spec.tailnet, &hostname);
    let standing = Standing::of(cx.holds(&ingress.key, &id), group.lists(&id.name));
    let ports = if http == PlainHttp::Off { &["tcp:443"][..] } else { &["tcp:443", "tcp:80"] };
    let publication =
        Claim { parent: ingress, id, ports, tags, exclusive: false, field: HOST_FIELD }.decide(cx.view, standing)?;
    let certified = cx.world.local(Kind::Secret, &domain).is_some_and(|secret| certificates::is_issued(secret));

    let entry = Entry::Web {
        service: publication.id.name.clone(),
        config: serve::Config::web(&domain, handlers, http),
        is_advertised: certified || http != PlainHttp::Off,
    };
    group.admit(cx, &ingress.key, "spec.rules", &entry)?;
    // The old name keeps serving until the new one exists.
    let group_entry =
        if publication.established { GroupConfigEntry::on(&group.key, entry) } else { GroupConfigEntry::AsBefore };
    let advertised = group.advertising(&publication.id.name) > 0;
    let addresses = if advertised { vec![address(&domain, certified, http)] } else { Vec::new() };
    let awaited = match (certified, advertised) {
        (false, _) => Some(format!("{} to obtain a certificate for {domain}", group.key)),
        (_, false) => Some(format!("{} to advertise {}", group.key, publication.id)),
        _ => None,
    };
    let endpoints = vec![Endpoint { name: domain.clone(), addresses: publication.wanted.addrs.clone() }];
    let wanted = Wanted {
        children: certificates::children(cx.world, &ingress.key, &group.key.name, group.account(), &domain),
        tailnet: group.spec.tailnet.clone(),
        publication: Some(publication),
        ..Wanted::default()
    };
    let outcome = Outcome::new(wanted, with_addresses(Status::default(), addresses)).awaiting(awaited);
    Ok(Outcome {
        finalizers: vec![finalizer::GROUP_INGRESS],
        endpoints,
        group_entry,
        ..outcome.degraded_by(routes.health_issues)
    })
}
