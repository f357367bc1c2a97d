//! Annotations that are spelt right, and do nothing where they are.

use crate::api::names::annotation::*;
use crate::api::validate::annotation_field;
use crate::api::{Kind, Object};
use crate::workloads::Warning;

const TARGETS: [&str; 3] = [TAILNET_IP, OLD_TAILNET_IP, TAILNET_FQDN];

/// `is_served` is false for a Service or Ingress that asks nothing of tsk8s.
pub fn annotations(parent: &Object, is_served: bool) -> Vec<Warning> {
    // Another controller may pass a Gateway's annotations on to a Service.
    if parent.key.kind.is_served_gateway_api() && !is_served && parent.annotation(CAPABILITY).is_none() {
        return Vec::new();
    }
    let present = KNOWN
        .into_iter()
        .chain([UNPRIVILEGED, PROXY_PROTOCOL, REPLICAS, CAPABILITY])
        .filter(|name| parent.annotation(name).is_some_and(|value| !is_off(name, value)));
    let warning = |name| {
        let message = format!("this does nothing {}", why(parent, name, is_served)?);
        // Whoever wrote a guard takes the resource to be guarded.
        Some(Warning {
            fails_review: name == CAPABILITY,
            ..Warning::new("IdleAnnotation", annotation_field(name), message)
        })
    };
    present.filter_map(warning).collect()
}

/// `tsk8s/unprivileged: "false"` asks for something too.
fn is_off(name: &str, value: &str) -> bool {
    name != UNPRIVILEGED && ["false", "disabled"].contains(&value)
}

fn why(parent: &Object, name: &str, is_served: bool) -> Option<String> {
    let (kind, is_on_group) = (parent.key.kind, parent.annotation(PROXY_GROUP).is_some());
    let is_egress = TARGETS.iter().any(|target| parent.annotation(target).is_some());
    let why = match (kind, name) {
        (_, CAPABILITY) if is_served && (kind.is_served_route() || kind == Kind::Gateway) => return None,
        (_, CAPABILITY) => "here; only a route on one of tsk8s's own Gateways can be guarded",
        (Kind::Gateway, HOSTNAME | TAGS | PROXY_CLASS | REPLICAS) => return None,
        (Kind::Gateway, UNPRIVILEGED) if parent.annotation(name) == Some("true") => return None,
        (Kind::Gateway, _) => "on a Gateway, which takes only a hostname, tags, a ProxyClass and tsk8s/replicas",
        (_, REPLICAS) => "here; it is for a Gateway",
        _ if kind.is_served_gateway_api() => "here; put it on the Gateway",
        (Kind::Service, PROXY_PROTOCOL) if is_egress && (is_on_group || parent.annotation(EXPOSE).is_none()) => {
            "for egress; put it on an exposed Service"
        }
        (_, PROXY_PROTOCOL) if kind != Kind::Service => "here; put it on an exposed Service",
        (Kind::Service | Kind::Ingress, UNPRIVILEGED) if is_on_group => "on a ProxyGroup's member; put it on the group",
        (Kind::Tailnet | Kind::ProxyGroupPolicy, UNPRIVILEGED) => "on a kind that has no Pods",
        (_, UNPRIVILEGED) if !kind.can_join_groups() => return None,
        (Kind::Ingress, HOSTNAME) => "on an Ingress; put the name in spec.tls[0].hosts[0]",
        (Kind::Ingress, EXPOSE) => "on an Ingress; `spec.ingressClassName: tailscale` is what exposes one",
        (Kind::Ingress, _) if TARGETS.contains(&name) => "on an Ingress; put it on an ExternalName Service",
        (Kind::Ingress, _) if !is_served => "on an Ingress of another class; set `spec.ingressClassName: tailscale`",
        (Kind::Ingress, HTTP_ENDPOINT) if !is_on_group => {
            "without a ProxyGroup; name one, or use tailscale.com/http-redirect"
        }
        (Kind::Ingress, FORWARD_CLUSTER_TRAFFIC) if is_on_group => "on a ProxyGroup; give the Ingress its own proxy",
        (Kind::Service, FUNNEL | HTTP_REDIRECT | HTTP_ENDPOINT | FORWARD_CLUSTER_TRAFFIC) => {
            "on a Service; put it on an Ingress"
        }
        // A misspelt value has its own warning, and `false` shows that the other annotations are unused on purpose.
        (Kind::Service, _) if !is_served && parent.annotation(EXPOSE).is_some() => return None,
        (Kind::Service, _) if !is_served => "while the Service is not exposed; add `tailscale.com/expose: \"true\"`",
        (Kind::Service, TAGS | HOSTNAME) if is_on_group && is_egress => {
            "for egress through a ProxyGroup; set it in the group's spec"
        }
        (Kind::Service | Kind::Ingress, PROXY_CLASS) if is_on_group => {
            "on a ProxyGroup; set the group's spec.proxyClass"
        }
        (Kind::Service | Kind::Ingress, _) => return None,
        _ => return Some(format!("on a {kind}; use the field for it in the spec")),
    };
    Some(why.to_owned())
}
