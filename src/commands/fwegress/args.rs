//! The flags of `tsk8s fwegress`.

use crate::cli::args::{ClusterArgs, variable};
use crate::data_paths::fwegress::{Firewall, FirewallMode};
use anyhow::{Result, anyhow};
use clap::ValueEnum;
use std::collections::BTreeSet;
use std::net::IpAddr;

#[derive(clap::Args)]
pub struct Args {
    /// The value of the label tailscale.com/fwegress on the EndpointSlices
    #[arg(long, env = "TS_EGRESS_SVC", visible_alias = "egress-svc")]
    pub service: Option<String>,
    /// The Pod's address; a dual-stack Pod gives both, separated by a comma
    #[arg(long, env = "POD_IP", value_name = "IP")]
    pod_ip: Vec<String>,
    /// The Pod's UID, which its endpoints have as their hostname
    #[arg(long, env = "POD_UID", value_name = "UID")]
    pub pod_uid: Option<String>,
    /// The Pod on which to set the condition TailscaleRoutesReady
    #[arg(long, env = "POD_NAME", value_name = "NAME")]
    pub pod_name: Option<String>,
    /// The namespace of the Pod and the EndpointSlices
    #[arg(short, long, env = "POD_NAMESPACE", default_value = "tailscale")]
    pub namespace: String,
    /// Also use endpoints that have no hostname
    #[arg(long)]
    pub shared_endpoints: bool,
    /// Use this backend, and no cluster (repeatable)
    #[arg(long, value_name = "IP")]
    pub backend: Vec<IpAddr>,
    /// The firewall to program [env: TS_DEBUG_FIREWALL_MODE] [default: auto]
    #[arg(long, value_enum)]
    firewall_mode: Option<FirewallMode>,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

pub fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

impl Args {
    pub fn pod_ips(&self) -> Result<Vec<IpAddr>> {
        let texts = self.pod_ip.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|text| !text.is_empty());
        let parse = |text: &str| {
            text.parse()
                .map(|it: IpAddr| it.to_canonical())
                .map_err(|_| anyhow!("POD_IP: {text:?} is not an IP address"))
        };
        let addresses: BTreeSet<IpAddr> = texts.map(parse).collect::<Result<_, _>>()?;
        match addresses.iter().map(IpAddr::is_ipv4).collect::<BTreeSet<_>>().len() == addresses.len() {
            true => Ok(addresses.into_iter().collect()),
            false => Err(anyhow!(
                "POD_IP has two addresses of one family; give one IPv4 address, one IPv6 address, or one of each"
            )),
        }
    }

    pub fn firewall(&self) -> Result<Firewall> {
        let mode = match (self.firewall_mode, variable("TS_DEBUG_FIREWALL_MODE")) {
            (Some(mode), _) => mode,
            (None, Some(text)) => FirewallMode::from_str(&text, true)
                .map_err(|_| anyhow!("TS_DEBUG_FIREWALL_MODE is {text:?}; use auto, nftables or iptables"))?,
            (None, None) => FirewallMode::Auto,
        };
        Ok(Firewall::choose(mode)?)
    }
}
