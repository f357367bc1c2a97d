//! The readiness gate that holds back an egress Pod until every Service routes to it.
//! tsk8s never adds the gate, but opens it on Pods that have it.

use super::live::Group;
use crate::api::Key;
use crate::api::names::EGRESS_GATE;
use crate::api::specs::GroupType;
use crate::json::Json;
use crate::proxy::parts;
use crate::reconcilers::Context;
use crate::world::{Answer, Need};

/// Requests are spread over the replicas, so one probe is tried this often before giving up.
pub fn attempts(group: &Group) -> u32 {
    group.spec.replicas().saturating_mul(3)
}

/// The Pods whose gate can open, and what the others wait for.
pub fn routed_pods(cx: &Context, group: &Group) -> (Vec<Key>, Option<String>) {
    let (mut routed, mut awaited) = (Vec::new(), None);
    for backend in group.backends.iter().filter(|_| group.spec.group_type == GroupType::Egress) {
        let Some(pod) = backend.pod.as_ref().filter(|pod| !pod.is_deleting()) else { continue };
        let body = pod.body();
        let is_gated = body.items("spec.readinessGates").iter().any(|gate| gate["conditionType"] == EGRESS_GATE);
        if !is_gated || parts::condition(&body, EGRESS_GATE)["status"] == "True" {
            continue;
        }
        let health =
            group.egress.pairs("").filter_map(|(_, entry)| parts::unless_blank(entry.text("healthCheckEndpoint")));
        let urls: Vec<String> = health.map(str::to_owned).collect();
        let probe = |pod_ip: &String| {
            cx.ask(Need::Routes { pod_ip: pod_ip.clone(), urls: urls.clone(), attempts: attempts(group) }, 0)
        };
        match backend.addresses.first().filter(|_| !urls.is_empty()).map(probe) {
            None if urls.is_empty() => routed.push(pod.key.clone()),
            Some(Ok((Answer::Flag(true), _))) => routed.push(pod.key.clone()),
            Some(Err(_)) => {
                awaited = Some(format!("a run inside the cluster to open the readiness gate of {}", pod.key))
            }
            _ => awaited = Some(format!("every egress Service to route to {}", pod.key)),
        }
    }
    (routed, awaited)
}
