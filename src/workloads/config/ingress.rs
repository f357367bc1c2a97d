//! The Tailscale Services that an ingress ProxyGroup forwards to cluster IPs, and what each replica reports back.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// In the group's ConfigMap, and in each replica's state Secret.
pub const FILE: &str = "ingress-config.json";

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Entry {
    #[serde(rename = "IPv4Mapping")]
    pub ipv4: Option<Mapping>,
    #[serde(rename = "IPv6Mapping")]
    pub ipv6: Option<Mapping>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Mapping {
    #[serde(rename = "TailscaleServiceIP")]
    pub service_ip: String,
    #[serde(rename = "ClusterIP")]
    pub cluster_ip: String,
}

impl Entry {
    pub fn family(&mut self, ipv6: bool) -> &mut Option<Mapping> {
        if ipv6 { &mut self.ipv6 } else { &mut self.ipv4 }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Report {
    #[serde(rename = "podIPv4")]
    pub pod_ipv4: String,
    #[serde(rename = "podIPv6")]
    pub pod_ipv6: String,
    /// By Tailscale Service.
    pub configs: BTreeMap<String, Entry>,
}
