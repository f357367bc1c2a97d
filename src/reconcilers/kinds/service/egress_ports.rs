//! The ports of an egress ProxyGroup's Pods, which its Services share.

use super::request::Request;
use crate::api::names::label;
use crate::api::{Kind, Object};
use crate::reconcilers::{Budget, Context, Limits};
use crate::text::{or_default, stable_number};
use crate::workloads::NotReadyReason;
use crate::workloads::parts::{int32, service_port};
use crate::workloads::pod::LOCAL_PORT;
use k8s_openapi::api::core::v1::{ServicePort, ServiceSpec};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use std::sync::Arc;

const HEALTH_PORT: &str = "tailscale-health-check";
const FIRST_PORT: i32 = 10_000;
const PORT_COUNT: u32 = 1000;
const LIMITS: Limits = Limits {
    unit: "ports",
    resource: 500,
    namespace: 750,
    total: PORT_COUNT as usize,
    fix: "list fewer, or use another ProxyGroup",
};

pub fn ports_of(front: &Object) -> Vec<ServicePort> {
    front.spec::<ServiceSpec>().ok().and_then(|spec| spec.ports).unwrap_or_default()
}

pub fn is_health_port(port: &ServicePort) -> bool {
    port.name.as_deref() == Some(HEALTH_PORT)
}

pub fn protocol(port: &ServicePort) -> &str {
    or_default(port.protocol.as_deref().unwrap_or_default(), "TCP")
}

/// The port on the group's Pods.
pub fn proxy_port(port: &ServicePort) -> Option<i32> {
    match port.target_port {
        Some(IntOrString::Int(number)) => Some(number),
        _ => None,
    }
}

pub fn is_front_of(service: &Object, group_label: &str) -> bool {
    service.label(label::PROXY_GROUP) == Some(group_label) && service.label(label::SERVICE_TYPE).is_some()
}

/// Each of the user's ports keeps the proxy port that it has. A new one gets the first free port after a starting point
/// derived from the Service.
pub fn ports(
    cx: &Context,
    request: &Request,
    group: &str,
    live: Option<&Arc<Object>>,
) -> Result<Vec<ServicePort>, NotReadyReason> {
    let held = live.map(|front| ports_of(front)).unwrap_or_default();
    let in_use = || fronts(cx, group).flat_map(|front| ports_of(front)).filter_map(|port| proxy_port(&port)).collect();
    let place = |asked: &ServicePort| {
        held.iter()
            .position(|port| port.port == asked.port && protocol(port) == protocol(asked) && !is_health_port(port))
    };
    let asked = request.spec.ports.as_deref().unwrap_or_default();
    let new = asked.iter().filter(|asked| place(asked).is_none()).count();
    if new > 0 {
        let take = |budget: &mut Budget| budget.take(&request.service.key, "spec.ports", asked.len(), new);
        cx.allocator.with_budget(&Kind::ProxyGroup.key("", group), || in_use_by_namespace(cx, group), take)?;
    }
    let mut ports = Vec::new();
    for asked in asked {
        let place = place(asked);
        let start = stable_number(&format!("{}/{}/{}", request.service.key, asked.port, protocol(asked)), PORT_COUNT);
        let candidates = (0..PORT_COUNT).map(|step| FIRST_PORT + int32((start + step) % PORT_COUNT));
        let kept = place.and_then(|place| proxy_port(&held[place]));
        let Some(target) = kept.or_else(|| cx.allocator.reserve_port(group, in_use, candidates)) else {
            let message = format!("ProxyGroup/{group} already forwards {PORT_COUNT} ports; use another group");
            return Err(NotReadyReason::invalid("spec.ports", message));
        };
        let name = or_default(asked.name.as_deref().unwrap_or_default(), "tailscale-unnamed");
        ports.push((place.unwrap_or(usize::MAX), service_port(name, protocol(asked), asked.port, target)));
    }
    // The live order is kept, so that adoption changes nothing.
    ports.sort_by_key(|(place, _)| *place);
    let mut ports: Vec<ServicePort> = ports.into_iter().map(|(_, port)| port).collect();
    let mut health = LOCAL_PORT;
    while ports.iter().any(|port| port.port == health) {
        health += 1;
    }
    ports.push(service_port(HEALTH_PORT, "TCP", health, LOCAL_PORT));
    Ok(ports)
}

/// Only the operator's namespace is searched, since a user can put the same labels on a Service of their own.
fn fronts<'a>(cx: &'a Context, group: &'a str) -> impl Iterator<Item = &'a Arc<Object>> {
    cx.world.all_within(Kind::Service, &cx.world.settings.namespace).filter(move |it| is_front_of(it, group))
}

fn in_use_by_namespace(cx: &Context, group: &str) -> Budget {
    let mut budget = Budget::new(format!("ProxyGroup/{group}"), &LIMITS);
    for front in fronts(cx, group) {
        let count = ports_of(front).iter().filter(|port| !is_health_port(port)).count();
        budget.add(front.label(label::PARENT_NAMESPACE).unwrap_or_default(), count);
    }
    budget
}
