//! An Ingress's rules as the handlers of a serve config.

use super::Context;
use crate::api::{Key, Kind, Problem, kept};
use crate::proxy::address::socket;
use crate::proxy::config::serve::{Handler, Handlers};
use crate::proxy::{Obstacle, Warning};
use crate::text::or_default;
use k8s_openapi::api::networking::v1::{IngressBackend, IngressSpec};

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

/// A rule that cannot be served is a warning; `hosts` are those that a rule may name.
pub fn handlers(cx: &Context, ingress: &Key, spec: &IngressSpec, hosts: &[&str]) -> Result<Handlers, Obstacle> {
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
        if !host.is_empty() && !hosts.contains(&host) {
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
    let mut handlers = Handlers::new();
    for Route { field, path, backend } in routes {
        match origin(cx, &ingress.namespace, backend) {
            Ok(origin) => drop(handlers.insert(path.to_owned(), Handler::Proxy(format!("{origin}{path}")))),
            Err(error) => skip(field, error.to_string()),
        }
    }
    if handlers.is_empty() {
        let why = first_skipped.map(|problem| format!(" ({problem})")).unwrap_or_default();
        return Err(Obstacle::Waiting(format!("a usable backend{why}")));
    }
    Ok(handlers)
}

fn origin(cx: &Context, namespace: &str, backend: &IngressBackend) -> Result<String, BadBackend> {
    let backend = backend.service.as_ref().ok_or(BadBackend::NotAService)?;
    let key = Kind::Service.key(namespace, &backend.name);
    let Some(service) = cx.get(&key).and_then(|service| kept::Backend::of(service)) else {
        return Err(BadBackend::Missing(key));
    };
    let chosen = backend.port.clone().unwrap_or_default();
    let port_name = chosen.name.unwrap_or_default();
    let port = match port_name.as_str() {
        "" => chosen.number,
        name => service.spec.ports.iter().find(|port| port.name.as_deref() == Some(name)).map(|port| port.port),
    };
    let Some(address) = service.cluster_ips().into_iter().next() else { return Err(BadBackend::NoAddress(key)) };
    let Some(port @ 1..) = port else { return Err(BadBackend::NoPort(key, port_name)) };
    let scheme = if port == 443 || port_name == "https" { "https+insecure" } else { "http" };
    Ok(format!("{scheme}://{}", socket(&address, port)))
}
