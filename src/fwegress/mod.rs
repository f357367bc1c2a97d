//! A Pod's netfilter load balancer. The kernel is the only state.

mod backends;
mod conntrack;
mod iptables;
mod nftables;
pub mod readiness;
mod tool;

pub use backends::{Pod, Selection, from_slices};

use std::collections::BTreeSet;
use std::net::IpAddr;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum FirewallMode {
    Auto,
    Nftables,
    Iptables,
}

/// Traffic to `pod` is spread over `backends`, which are of its family and never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub pod: IpAddr,
    pub backends: BTreeSet<IpAddr>,
}

/// Our rules as the kernel holds them, beside the wanted ones.
#[derive(Default)]
pub struct Comparison {
    /// Whether any table or chain of ours exists.
    pub is_present: bool,
    pub is_equal: bool,
    pub backends: BTreeSet<IpAddr>,
    /// The transactions that make the kernel right: a program, its arguments and its input.
    commands: Vec<(&'static str, &'static [&'static str], String)>,
}

pub struct Firewall {
    pub mode: FirewallMode,
    /// The other firewall has rules of ours, from a run in another mode.
    has_leftovers: bool,
}

fn compare(mode: FirewallMode, routes: &[Route]) -> Result<Comparison, String> {
    if mode == FirewallMode::Iptables { iptables::compare(routes) } else { nftables::compare(routes) }
}

fn other(mode: FirewallMode) -> FirewallMode {
    if mode == FirewallMode::Iptables { FirewallMode::Nftables } else { FirewallMode::Iptables }
}

impl Firewall {
    /// `Auto` stays with whichever firewall has our rules, and else prefers nftables.
    pub fn choose(mode: FirewallMode) -> Result<Firewall, String> {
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
            (Err(nftables), Err(iptables)) => Err(format!("neither firewall can be used: {nftables}; {iptables}")),
        }
    }

    pub fn name(&self) -> &'static str {
        if self.mode == FirewallMode::Iptables { "iptables" } else { "nftables" }
    }

    pub fn compare(&self, routes: &[Route]) -> Result<Comparison, String> {
        compare(self.mode, routes).map(|held| Comparison { is_equal: held.is_equal && !self.has_leftovers, ..held })
    }

    /// Returns what the kernel held before.
    pub fn apply(&mut self, routes: &[Route]) -> Result<Comparison, String> {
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
pub fn drop_stale_flows(pod_ips: &[IpAddr], routes: &[Route], removed: &BTreeSet<IpAddr>) -> Result<(), String> {
    if pod_ips.is_empty() {
        return removed.iter().try_for_each(|backend| conntrack::drop_flows_to(*backend));
    }
    let backends = |pod: &IpAddr| routes.iter().find(|route| route.pod == *pod).map(|route| &route.backends);
    pod_ips.iter().try_for_each(|pod| conntrack::sweep(*pod, backends(pod)))
}

pub fn check_forwarding(pod: IpAddr) -> Result<(), String> {
    let name = if pod.is_ipv4() { "net.ipv4.ip_forward" } else { "net.ipv6.conf.all.forwarding" };
    match std::fs::read_to_string(format!("/proc/sys/{}", name.replace('.', "/"))) {
        Ok(value) if value.trim() == "0" => {
            Err(format!("IP forwarding is off; run `sysctl -w {name}=1` in a privileged init container"))
        }
        _ => Ok(()),
    }
}
