//! An exposed Service's ports as entries of a serve config, which is how userspace reaches them.

use super::request::Request;
use crate::api::FieldError;
use crate::api::names::annotation::{PROXY_PROTOCOL, UNPRIVILEGED};
use crate::text::cut;
use crate::workloads::address::socket;
use crate::workloads::config::{self, serve};
use crate::workloads::{NotReadyReason, Privilege, privilege};
use k8s_openapi::api::core::v1::ServicePort;

/// A Secret holds 1 MiB, and tailscaled keeps a copy of the config in the same one.
const MOST_BYTES: usize = 400_000;

fn is_tcp(port: &ServicePort) -> bool {
    matches!(port.protocol.as_deref(), None | Some("" | "TCP"))
}

fn proxy_protocol(request: &Request) -> Result<Option<u8>, FieldError> {
    match request.service.meta.annotations.get(PROXY_PROTOCOL).map(String::as_str) {
        None => Ok(None),
        Some("1") => Ok(Some(1)),
        Some("2") => Ok(Some(2)),
        Some(other) => Err(FieldError::annotation(
            PROXY_PROTOCOL,
            format!(r#"{:?} is not a version; write "1" or "2""#, cut(other, 80)),
        )),
    }
}

/// The config for the Service's TCP ports. `place` names the object whose annotation chooses the privilege.
pub fn config(request: &Request, privilege: Privilege, place: &str) -> Result<serve::Config, NotReadyReason> {
    let (ports, version) = (request.spec.ports.as_deref().unwrap_or_default(), proxy_protocol(request)?);
    let host = match (request.is_external_name(), request.spec.external_name.as_deref()) {
        // tailscaled would take `unix:80` for the path of a socket.
        (true, Some("unix")) => "unix.",
        (true, name) => name.unwrap_or_default(),
        (false, _) => request.spec.cluster_ip.as_deref().unwrap_or_default(),
    };
    let numbers = ports.iter().filter(|port| is_tcp(port)).flat_map(|port| u16::try_from(port.port));
    let config = serve::Config::forwarding(numbers.map(|port| (port, socket(host, port))), version);
    if !privilege.is_dropped() {
        // Ignoring the annotation would send the backend connections that it cannot read.
        let fix = format!(r#"only a proxy in userspace can send this; annotate {place} with `{UNPRIVILEGED}: "true"`"#);
        return if version.is_some() { Err(FieldError::annotation(PROXY_PROTOCOL, fix).into()) } else { Ok(config) };
    }
    let lacking = |field: &str, what: &str| {
        let field_error = privilege::lacking(field, what);
        FieldError { message: format!("{} on {place}", field_error.message), ..field_error }
    };
    let mut field_errors = Vec::new();
    if let Some((index, port)) = ports.iter().enumerate().find(|(_, port)| !is_tcp(port)) {
        let what = format!("forward {}", cut(port.protocol.as_deref().unwrap_or_default(), 20));
        field_errors.push(lacking(&format!("spec.ports[{index}].protocol"), &what));
    }
    if ports.is_empty() {
        field_errors.push(lacking("spec.ports", "forward ports that are not listed here"));
    } else if config::text(&config).len() > MOST_BYTES {
        field_errors.push(lacking("spec.ports", &format!("take more than {MOST_BYTES} bytes of forwards")));
    }
    NotReadyReason::unless_empty(field_errors).map(|()| config)
}
