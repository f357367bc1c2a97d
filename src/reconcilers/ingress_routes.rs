//! An Ingress's rules as a tailscaled serve config.

use super::Context;
use crate::api::{Kind, Object};
use crate::json::Json;
use crate::proxy::parts::{cluster_ips, socket};
use crate::proxy::replicas::or_default;
use crate::proxy::{Stop, Warning};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum PlainHttp {
    Off,
    Redirect,
    Serve,
}

/// Path to handler. A rule that cannot be served is a warning; `hosts` are those that a rule may name.
pub fn handlers(cx: &Context, ingress: &Object, hosts: &[&str]) -> Result<Value, Stop> {
    let body = ingress.body();
    let mut handlers = serde_json::Map::new();
    let mut first_fault = None;
    let mut skip = |field: String, message: String| {
        first_fault.get_or_insert_with(|| format!(" ({field}: {message})"));
        cx.warn(&ingress.key, Warning::new("InvalidIngressBackend", field, message));
    };
    let mut routes = Vec::from_iter(
        body["spec"].get("defaultBackend").map(|backend| ("spec.defaultBackend".to_owned(), "/", backend)),
    );
    for (index, rule) in body.items("spec.rules").iter().enumerate() {
        let (field, host) = (format!("spec.rules[{index}]"), rule.text("host"));
        if !host.is_empty() && !hosts.contains(&host) {
            skip(
                format!("{field}.host"),
                format!("the rule for {host} is ignored; remove `host`, or make it the same as spec.tls[0].hosts[0]"),
            );
        } else if rule.get("http").is_none() {
            skip(field, "the rule has no `http`, and is ignored; give it paths".into());
        } else {
            for (index, path) in rule.items("http.paths").iter().enumerate() {
                let field = format!("{field}.http.paths[{index}]");
                if path["pathType"] == "Exact" {
                    let message = "proxies match every path as a prefix; write Prefix";
                    cx.warn(
                        &ingress.key,
                        Warning::new("UnsupportedPathTypeExact", format!("{field}.pathType"), message),
                    );
                }
                routes.push((format!("{field}.backend"), or_default(path.text("path"), "/"), &path["backend"]));
            }
        }
    }
    for (field, path, backend) in routes {
        match origin(cx, ingress, backend) {
            Ok(origin) => drop(handlers.insert(path.to_owned(), json!({"Proxy": format!("{origin}{path}")}))),
            Err(message) => skip(field, message),
        }
    }
    match handlers.is_empty() {
        true => Err(Stop::Waiting(format!("a usable backend{}", first_fault.unwrap_or_default()))),
        false => Ok(Value::Object(handlers)),
    }
}

fn origin(cx: &Context, ingress: &Object, backend: &Value) -> Result<String, String> {
    let name = backend.get("service").ok_or("only a `service` can be a backend")?.text("name");
    let key = Kind::Service.key(&ingress.key.namespace, name);
    let service = cx.get(&key).ok_or_else(|| format!("{key} does not exist; create it"))?.body();
    let address =
        *cluster_ips(&service).first().ok_or_else(|| format!("{key} has no cluster IP; use a Service that has one"))?;
    let port_name = backend.text("service.port.name");
    let port = match port_name {
        "" => backend.at("service.port.number"),
        _ => service
            .items("spec.ports")
            .iter()
            .find(|port| port["name"] == port_name)
            .map_or(&Value::Null, |port| &port["port"]),
    };
    let port = port
        .as_u64()
        .filter(|port| *port != 0)
        .ok_or_else(|| format!("{key} has no port {port_name:?}; name one of its ports"))?;
    Ok(format!(
        "{}://{}",
        if port == 443 || port_name == "https" { "https+insecure" } else { "http" },
        socket(address, port)
    ))
}

/// The `TCP` and `Web` sections for one host.
pub fn serve(host: &str, handlers: Value, http: PlainHttp) -> Value {
    let mut config = json!({"TCP": {"443": {"HTTPS": true}}});
    if http != PlainHttp::Off {
        let redirect =
            |(path, _): (&String, &Value)| (path.clone(), json!({"Redirect": "301:https://${HOST}${REQUEST_URI}"}));
        let plain =
            if http == PlainHttp::Serve { handlers.clone() } else { handlers.pairs("").map(redirect).collect() };
        config["TCP"]["80"] = json!({"HTTP": true});
        config["Web"][format!("{host}:80")] = json!({"Handlers": plain});
    }
    config["Web"][format!("{host}:443")] = json!({"Handlers": handlers});
    config
}
