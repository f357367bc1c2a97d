//! Chooses between nftables and iptables, and programs the one chosen.

use super::tool::{self, FirewallError};
use super::{Comparison, Route, conntrack, iptables, nftables};
use std::collections::BTreeSet;
use std::net::IpAddr;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum FirewallMode {
    Auto,
    Nftables,
    Iptables,
}

pub struct Firewall {
    pub mode: FirewallMode,
    /// The other firewall has rules of ours, from a run in another mode.
    has_leftovers: bool,
}

fn compare(mode: FirewallMode, routes: &[Route]) -> Result<Comparison, FirewallError> {
    if mode == FirewallMode::Iptables { iptables::compare(routes) } else { nftables::compare(routes) }
}

fn other(mode: FirewallMode) -> FirewallMode {
    if mode == FirewallMode::Iptables { FirewallMode::Nftables } else { FirewallMode::Iptables }
}

impl Firewall {
    /// `Auto` stays with whichever firewall has our rules, and else prefers nftables.
    pub fn choose(mode: FirewallMode) -> Result<Firewall, FirewallError> {
        let has_rules = |mode| compare(mode, &[]).map(|held| held.is_present);
        if mode != FirewallMode::Auto {
            return Ok(Firewall { mode, has_leftovers: has_rules(other(mode)) == Ok(true) });
        }
        match (has_rules(FirewallMode::Nftables), has_rules(FirewallMode::Iptables)) {
            (Ok(false), Ok(true)) | (Err(_), Ok(_)) => {
                Ok(Firewall { mode: FirewallMode::Iptables, has_leftovers: false })
            }
            (Ok(_), iptables) => Ok(Firewall { mode: FirewallMode::Nftables, has_leftovers: iptables == Ok(true) }),
            (Err(nftables), Err(iptables)) if nftables == iptables => Err(nftables),
            (Err(nftables), Err(iptables)) => Err(FirewallError::Neither(Box::new([nftables, iptables]))),
        }
    }

    pub fn name(&self) -> &'static str {
        if self.mode == FirewallMode::Iptables { "iptables" } else { "nftables" }
    }

    pub fn compare(&self, routes: &[Route]) -> Result<Comparison, FirewallError> {
        compare(self.mode, routes).map(|held| Comparison { is_equal: held.is_equal && !self.has_leftovers, ..held })
    }

    /// Returns what the kernel held before.
    pub fn apply(&mut self, routes: &[Route]) -> Result<Comparison, FirewallError> {
        let held = self.compare(routes)?;
        routes.iter().try_for_each(|route| check_forwarding(route.pod))?;
        let leftovers = if self.has_leftovers { compare(other(self.mode), &[])?.commands } else { Vec::new() };
        for (program, arguments, input) in held.commands.iter().chain(&leftovers) {
            tool::run(program, arguments, input)?;
        }
        self.has_leftovers = false;
        Ok(held)
    }
}

/// UDP flows stick to their backend for as long as packets keep coming, so those to removed ones are dropped.
pub fn drop_stale_flows(pod_ips: &[IpAddr], routes: &[Route], removed: &BTreeSet<IpAddr>) -> Result<(), FirewallError> {
    if pod_ips.is_empty() {
        return removed.iter().try_for_each(|backend| conntrack::drop_flows_to(*backend));
    }
    let backends = |pod: &IpAddr| routes.iter().find(|route| route.pod == *pod).map(|route| &route.backends);
    pod_ips.iter().try_for_each(|pod| conntrack::sweep(*pod, backends(pod)))
}

pub fn check_forwarding(pod: IpAddr) -> Result<(), FirewallError> {
    let name = if pod.is_ipv4() { "net.ipv4.ip_forward" } else { "net.ipv6.conf.all.forwarding" };
    match std::fs::read_to_string(format!("/proc/sys/{}", name.replace('.', "/"))) {
        Ok(value) if value.trim() == "0" => Err(FirewallError::NoForwarding(name)),
        _ => Ok(()),
    }
}
