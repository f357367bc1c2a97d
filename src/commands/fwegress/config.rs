//! What `tsk8s fwegress` forwards, and for which Pod.

use crate::cluster::Target;
use crate::data_paths::fwegress::FirewallMode;
use std::net::IpAddr;

pub struct Config {
    pub target: Target,
    /// The value of the label `tailscale.com/fwegress` on the EndpointSlices.
    pub service: Option<String>,
    /// At most one of each family.
    pub pod_ips: Vec<IpAddr>,
    pub pod_uid: Option<String>,
    pub pod_name: Option<String>,
    pub namespace: String,
    /// Also use endpoints that have no hostname.
    pub shared_endpoints: bool,
    /// If any are given, no cluster is read.
    pub backends: Vec<IpAddr>,
    pub firewall_mode: FirewallMode,
}
