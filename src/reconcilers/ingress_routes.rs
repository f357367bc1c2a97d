//! An Ingress's rules as the handlers of a serve config.

use super::Context;
use super::exposure::Destination;
use crate::api::{Key, Kind, Problem, kept, placeholder};
use crate::proxy::address::socket;
use crate::proxy::config::serve::{Handler, Handlers};
use crate::proxy::{Obstacle, Warning};
use crate::text::or_default;
use crate::world::Gap;
use k8s_openapi::api::networking::v1::{IngressBackend, IngressServiceBackend, IngressSpec};
use std::collections::{BTreeMap, BTreeSet, HashMap};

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

/// Where a path leads.
pub struct Target {
    origin: String,
    pub to: Destination,
    /// And does not get it.
    expects_https: bool,
}

/// By path.
pub type Targets<'a> = BTreeMap<&'a str, Target>;

pub fn handlers(targets: &Targets) -> Handlers {
    targets.iter().map(|(path, it)| (path.to_string(), Handler::Proxy(format!("{}{path}", it.origin)))).collect()
}

/// All that the Ingress names, whether or not they can be served.
pub fn paths(spec: &IngressSpec) -> BTreeSet<&str> {
    let entries = spec.rules.iter().flatten().flat_map(|rule| &rule.http).flat_map(|http| &http.paths);
    let paths = entries.map(|entry| or_default(entry.path.as_deref().unwrap_or_default(), "/"));
    paths.chain(spec.default_backend.iter().map(|_| "/")).collect()
}

/// A rule that cannot be served is a warning. `is_ours` tells the hosts that a rule may name.
pub fn targets<'a>(
    cx: &Context,
    ingress: &Key,
    spec: &'a IngressSpec,
    is_ours: impl Fn(&str) -> bool,
) -> Result<Targets<'a>, Obstacle> {
    let mut first_skipped = None;
    let mut skip = |field: String, message: String| {
        first_skipped.get_or_insert_with(|| Problem::new(&field, &message));
        cx.warn(ingress, Warning::new("InvalidIngressBackend", field, message));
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
    let (mut targets, mut services) = (Targets::new(), HashMap::new());
    for Route { field, path, backend } in routes {
        let Some(backend) = &backend.service else {
            skip(field, BadBackend::NotAService.to_string());
            continue;
        };
        let key = Kind::Service.key(&ingress.namespace, &backend.name);
        let service = services.entry(&backend.name).or_insert_with(|| kept::Backend::of(cx.get(&key)?));
        if service.is_none() && cx.may_exist_unseen(&key) {
            cx.note(&Gap::unseen(&key));
            targets.insert(path, unseen(&key, backend));
            continue;
        }
        match target(key, service.as_ref(), backend) {
            Ok(target) => {
                if target.expects_https {
                    let message = "this port seems to expect HTTPS, and gets plain HTTP; for HTTPS, name the port `https` and choose it by that name, or use port 443";
                    cx.warn(ingress, Warning::new("PlainHTTPBackend", field, message));
                }
                targets.insert(path, target);
            }
            Err(error) => skip(field, error.to_string()),
        }
    }
    if targets.is_empty() {
        let why = first_skipped.map(|problem| format!(" ({problem})")).unwrap_or_default();
        return Err(Obstacle::Waiting(format!("a usable backend{why}")));
    }
    Ok(targets)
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
    Ok(Target {
        expects_https,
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
        origin: placeholder::unknown().into(),
        to: Destination::service(key, None, port_text(backend)),
    }
}

/// The backend's port, by number or by name.
pub fn port_text(backend: &IngressServiceBackend) -> String {
    let port = backend.port.clone().unwrap_or_default();
    port.name.filter(|name| !name.is_empty()).unwrap_or_else(|| port.number.unwrap_or_default().to_string())
}
