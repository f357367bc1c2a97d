//! The readiness gate that holds back an egress Pod until every Service routes to it.
//! tsk8s never adds the gate, but opens it on Pods that have it.

use crate::api::names::EGRESS_GATE;
use crate::api::specs::GroupType;
use crate::api::{Key, Object, kept};
use crate::reconcilers::Context;
use crate::reconcilers::live_group::Group;
use crate::workloads::config::egress;
use crate::world::{Answer, Query};
use serde::Deserialize;

/// Requests are spread over the replicas, so one probe is tried this often before giving up.
pub fn attempts(group: &Group) -> u32 {
    group.spec.replicas().saturating_mul(3)
}

fn is_held_back(pod: &Object) -> bool {
    let Some(kept) = kept::Pod::of(pod) else { return false };
    let is_gated = kept.spec.readiness_gates.iter().any(|gate| gate.condition_type == EGRESS_GATE);
    is_gated && !kept.has_condition(EGRESS_GATE) && !pod.is_deleting()
}

fn health_urls(group: &Group) -> Vec<String> {
    let entries = group.egress.values().filter_map(|entry| egress::Entry::deserialize(entry).ok());
    entries.map(|entry| entry.health_check_endpoint).filter(|url| !url.is_empty()).collect()
}

/// The Pods whose gate can open, and what the others wait for.
pub fn routed_pods(cx: &Context, group: &Group) -> (Vec<Key>, Option<String>) {
    let (mut routed, mut awaited) = (Vec::new(), None);
    if group.spec.group_type != GroupType::Egress {
        return (routed, awaited);
    }
    for backend in &group.backends {
        let Some(pod) = backend.pod.as_ref().filter(|pod| is_held_back(pod)) else { continue };
        let urls = health_urls(group);
        if urls.is_empty() {
            routed.push(pod.key.clone());
            continue;
        }
        let probe =
            |pod_ip: &String| cx.view.ask(Query::Routes { pod_ip: pod_ip.clone(), urls, attempts: attempts(group) }, 0);
        match backend.addresses.first().map(probe) {
            Some(Ok((Answer::Flag(true), _))) => routed.push(pod.key.clone()),
            Some(Err(_)) => {
                awaited = Some(format!("a run inside the cluster to open the readiness gate of {}", pod.key))
            }
            _ => awaited = Some(format!("every egress Service to route to {}", pod.key)),
        }
    }
    (routed, awaited)
}
