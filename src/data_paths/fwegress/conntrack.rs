//! Drops UDP connection-tracking entries that lead to no current backend.

use super::tool::{self, FirewallError};
use std::collections::BTreeSet;
use std::net::IpAddr;

fn conntrack(action: &str, family_of: IpAddr, filter: &[&str]) -> Result<String, FirewallError> {
    let family = if family_of.is_ipv4() { "ipv4" } else { "ipv6" };
    match tool::run("conntrack", &[&[action, "-f", family, "-p", "udp"], filter].concat(), "") {
        Err(FirewallError::Failed { complaint, .. }) if complaint.contains(" 0 flow entries") => Ok(String::new()),
        output => output,
    }
}

/// Goes by the kernel's table, so it also finishes what a run that was killed left undone.
pub fn sweep(pod: IpAddr, backends: Option<&BTreeSet<IpAddr>>) -> Result<(), FirewallError> {
    let address = pod.to_string();
    let flows = conntrack("-L", pod, &["--orig-dst", &address])?;
    let answerer =
        |line: &str| line.split(' ').filter_map(|word| word.strip_prefix("src=")).nth(1)?.parse::<IpAddr>().ok();
    // A flow that began before there were rules ends at the Pod itself, and would stay there.
    let is_stale = |answerer: &IpAddr| backends.map_or(*answerer != pod, |backends| !backends.contains(answerer));
    let stale: BTreeSet<IpAddr> = flows.lines().filter_map(answerer).filter(is_stale).collect();
    stale.iter().try_for_each(|backend| {
        conntrack("-D", pod, &["--orig-dst", &address, "--reply-src", &backend.to_string()]).map(drop)
    })
}

pub fn drop_flows_to(backend: IpAddr) -> Result<(), FirewallError> {
    conntrack("-D", backend, &["--dst-nat", "--reply-src", &backend.to_string()]).map(drop)
}
