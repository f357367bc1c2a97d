//! What an egress ProxyGroup forwards to the tailnet, and what each replica reports back.

use crate::api::Key;
use crate::json::lenient;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// In the group's ConfigMap, and in each replica's state Secret.
pub const FILE: &str = "egress-services";

/// A Service's key in both files.
pub fn key_for(service: &Key) -> String {
    format!("{}-{}", service.namespace, service.name)
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    pub health_check_endpoint: String,
    pub tailnet_target: Target,
    #[serde(deserialize_with = "lenient")]
    pub ports: Vec<PortMap>,
}

/// One of the two is empty.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Target {
    pub ip: String,
    pub fqdn: String,
}

/// Traffic to the Pod's `match_port` goes to the target's `target_port`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PortMap {
    pub protocol: String,
    pub match_port: i32,
    pub target_port: i32,
}

impl Entry {
    /// A proxy reports the ports in any order.
    pub fn routes_like(&self, other: &Entry) -> bool {
        let sorted = |entry: &Entry| {
            let mut ports = entry.ports.clone();
            ports.sort();
            ports
        };
        self.tailnet_target == other.tailnet_target && sorted(self) == sorted(other)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Report {
    #[serde(rename = "podIPv4")]
    pub pod_ipv4: String,
    #[serde(rename = "podIPv6")]
    pub pod_ipv6: String,
    pub services: BTreeMap<String, Entry>,
}
