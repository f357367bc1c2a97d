//! An Ingress's rules as the handlers of a serve config.

use crate::api::{FieldError, Key, Kind, kept, placeholder};
use crate::reconcilers::exposures::exposure::Destination;
use crate::reconcilers::{Context, HealthIssue};
use crate::text::or_default;
use crate::workloads::address::socket;
use crate::workloads::config::serve::{Handler, Handlers};
use crate::workloads::{NotReadyReason, Warning};
use crate::world::ReadGap;
use k8s_openapi::api::networking::v1::{IngressBackend, IngressServiceBackend, IngressSpec};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const BAD_BACKEND: &str = "InvalidIngressBackend";

struct Route<'a> {
    field: String,
    path: &'a str,
    backend: &'a IngressBackend,
}

#[derive(Debug, thiserror::Error)]
enum BadBackend {
    #[error("only a `service` can be a backend")]
    NotAService,
    #[error("{0} does not exist; create it")]
    Missing(Key),
    #[error("{0} has no cluster IP; use a Service that has one")]
    NoAddress(Key),
    #[error("{0} has no port {1:?}; name one of its ports")]
    NoPort(Key, String),
}

impl BadBackend {
    fn health_issue(&self) -> Option<HealthIssue> {
        let (service, cause, fix) = match self {
            BadBackend::NotAService => return None,
            BadBackend::Missing(service) => (service, "does not exist".into(), "create it"),
            BadBackend::NoAddress(service) => (service, "has no cluster IP".into(), "use a Service that has one"),
            BadBackend::NoPort(service, port) => (service, format!("has no port {port}"), "name one of its ports"),
        };
        Some(HealthIssue::new(BAD_BACKEND, format!("the backend {service}"), cause, fix))
    }
}

/// Where a path leads.
pub struct Target {
    origin: String,
    pub to: Destination,
    /// The port looks as if it expects HTTPS, but it will get plain HTTP.
    expects_https: bool,
    /// The Service has no TCP port of this number. The path is served all the same, as it is officially.
    missing_port: Option<i32>,
}

#[derive(Default)]
pub struct Routes<'a> {
    /// By path.
    pub targets: BTreeMap<&'a str, Target>,
    /// The paths that will be served once their backends can be used.
    pub awaited: BTreeMap<&'a str, Destination>,
    pub health_issues: Vec<HealthIssue>,
    first_skipped: Option<FieldError>,
}

impl Routes<'_> {
    /// An Ingress with no path to serve waits, and keeps what it has.
    pub fn check_some_are_usable(&self) -> Result<(), NotReadyReason> {
        if !self.targets.is_empty() {
            return Ok(());
        }
        let why = self.first_skipped.as_ref().map(|field_error| format!(" ({field_error})")).unwrap_or_default();
        Err(NotReadyReason::Waiting(format!("a usable backend{why}")))
    }

    pub fn handlers(&self) -> Result<Handlers, NotReadyReason> {
        self.check_some_are_usable()?;
        Ok(self
            .targets
            .iter()
            .map(|(path, it)| (path.to_string(), Handler::Proxy(format!("{}{path}", it.origin))))
            .collect())
    }

    fn add_health_issue(&mut self, backend: &BadBackend) {
        // Thousands of paths can share one backend.
        const MOST: usize = 20;
        if self.health_issues.len() < MOST {
            let new = backend.health_issue().filter(|health_issue| !self.health_issues.contains(health_issue));
            self.health_issues.extend(new);
        }
    }
}

/// Every path that the Ingress names, whether or not it can be served.
pub fn paths(spec: &IngressSpec) -> BTreeSet<&str> {
    let entries = spec.rules.iter().flatten().flat_map(|rule| &rule.http).flat_map(|http| &http.paths);
    let paths = entries.map(|entry| or_default(entry.path.as_deref().unwrap_or_default(), "/"));
    paths.chain(spec.default_backend.iter().map(|_| "/")).collect()
}

/// A rule that cannot be served is a warning. `is_ours` tells the hosts that a rule may name.
pub fn of<'a>(cx: &Context, ingress: &Key, spec: &'a IngressSpec, is_ours: impl Fn(&str) -> bool) -> Routes<'a> {
    let mut first_skipped = None;
    let mut skip = |field: String, message: String| {
        first_skipped.get_or_insert_with(|| FieldError::new(&field, &message));
        cx.warn(ingress, Warning::new(BAD_BACKEND, field, message));
    };
    let mut routes = Vec::new();
    if let Some(backend) = &spec.default_backend {
        routes.push(Route { field: "spec.defaultBackend".into(), path: "/", backend });
    }
    for (index, rule) in spec.rules.iter().flatten().enumerate() {
        let (field, host) = (format!("spec.rules[{index}]"), rule.host.as_deref().unwrap_or_default());
        if !host.is_empty() && !is_ours(host) {
            let fix = "remove `host`, or make it the same as spec.tls[0].hosts[0]";
            skip(format!("{field}.host"), format!("the rule for {host} is ignored; {fix}"));
            continue;
        }
        let Some(http) = &rule.http else {
            skip(field, "the rule has no `http`, and is ignored; give it paths".into());
            continue;
        };
        for (index, entry) in http.paths.iter().enumerate() {
            let field = format!("{field}.http.paths[{index}]");
            if entry.path_type == "Exact" {
                let message = "proxies match every path as a prefix; write Prefix";
                cx.warn(ingress, Warning::new("UnsupportedPathTypeExact", format!("{field}.pathType"), message));
            }
            let path = or_default(entry.path.as_deref().unwrap_or_default(), "/");
            routes.push(Route { field: format!("{field}.backend"), path, backend: &entry.backend });
        }
    }
    let (mut found, mut services) = (Routes::default(), HashMap::new());
    for Route { field, path, backend } in routes {
        let Some(backend) = &backend.service else {
            skip(field, BadBackend::NotAService.to_string());
            continue;
        };
        let key = Kind::Service.key(&ingress.namespace, &backend.name);
        let service = services.entry(&backend.name).or_insert_with(|| kept::Backend::of(cx.world.get(&key)?));
        if service.is_none() && cx.world.may_exist_unseen(&key) {
            cx.view.note(&ReadGap::unseen(&key));
            found.targets.insert(path, unseen(&key, backend));
            continue;
        }
        match target(key.clone(), service.as_ref(), backend) {
            Ok(target) => {
                if target.expects_https {
                    let message = "this port seems to expect HTTPS, and gets plain HTTP; for HTTPS, name the port `https` and choose it by that name, or use port 443";
                    cx.warn(ingress, Warning::new("PlainHTTPBackend", field, message));
                }
                if let Some(port) = target.missing_port {
                    found.add_health_issue(&BadBackend::NoPort(key, port.to_string()));
                }
                found.targets.insert(path, target);
            }
            Err(error) => {
                found.awaited.insert(path, Destination::service(&key, service.as_ref(), port_text(backend)));
                found.add_health_issue(&error);
                skip(field, error.to_string());
            }
        }
    }
    Routes { first_skipped, ..found }
}

fn target(key: Key, service: Option<&kept::Backend>, backend: &IngressServiceBackend) -> Result<Target, BadBackend> {
    let Some(service) = service else { return Err(BadBackend::Missing(key)) };
    let chosen = backend.port.clone().unwrap_or_default();
    let port_name = chosen.name.unwrap_or_default();
    let port = match port_name.as_str() {
        "" => chosen.number,
        name => service.spec.ports.iter().find(|port| port.name.as_deref() == Some(name)).map(|port| port.port),
    };
    let Some(address) = service.cluster_ips().into_iter().next() else { return Err(BadBackend::NoAddress(key)) };
    let Some(port @ 1..) = port else { return Err(BadBackend::NoPort(key, port_name)) };
    let scheme = if port == 443 || port_name == "https" { "https+insecure" } else { "http" };
    let is_for_https = |it: &kept::BackendPort| it.port == port && looks_like_https(it);
    let expects_https = scheme == "http" && service.spec.ports.iter().any(is_for_https);
    let is_it = |it: &kept::BackendPort| it.port == port && it.protocol.as_deref().is_none_or(|it| it == "TCP");
    Ok(Target {
        expects_https,
        missing_port: (!service.spec.ports.iter().any(is_it)).then_some(port),
        origin: format!("{scheme}://{}", socket(&address, port)),
        to: Destination::service(&key, Some(service), port),
    })
}

fn looks_like_https(port: &kept::BackendPort) -> bool {
    match (&port.app_protocol, port.name.as_deref().unwrap_or_default()) {
        (Some(protocol), _) => protocol.eq_ignore_ascii_case("https") || protocol == "kubernetes.io/wss",
        (None, name) => name.split('-').any(|word| word == "https") || (port.port == 8443 && !name.contains("http")),
    }
}

fn unseen(key: &Key, backend: &IngressServiceBackend) -> Target {
    Target {
        expects_https: false,
        missing_port: None,
        origin: placeholder::unknown().into(),
        to: Destination::service(key, None, port_text(backend)),
    }
}

/// The backend's port, by number or by name.
pub fn port_text(backend: &IngressServiceBackend) -> String {
    let port = backend.port.clone().unwrap_or_default();
    port.name.filter(|name| !name.is_empty()).unwrap_or_else(|| port.number.unwrap_or_default().to_string())
}
