//! The flags of `tsk8s fwegress`.

use super::args::{ClusterArgs, parse_positive_duration, variable};
use super::exit;
use crate::commands::fwegress::{self, Config};
use crate::data_paths::fwegress::FirewallMode;
use anyhow::{Result, anyhow, bail};
use clap::ValueEnum;
use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::Duration;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Program the rules
    Apply {
        /// Keep them current
        #[arg(long)]
        watch: bool,
        /// With --watch, how often to check that the kernel still has them
        #[arg(long, default_value = "2s", value_parser = parse_positive_duration, value_name = "DURATION")]
        check_every: Duration,
        #[command(flatten)]
        args: Args,
    },
    /// Show the difference from what the kernel holds
    Plan {
        /// Exit 2 if there is one
        #[arg(long)]
        detailed_exitcode: bool,
        #[command(flatten)]
        args: Args,
    },
    /// Take the rules out
    Remove(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The value of the label tailscale.com/fwegress on the EndpointSlices
    #[arg(long, env = "TS_EGRESS_SVC", visible_alias = "egress-svc")]
    service: Option<String>,
    /// The Pod's address; a dual-stack Pod gives both, separated by a comma
    #[arg(long, env = "POD_IP", value_name = "IP")]
    pod_ip: Vec<String>,
    /// The Pod's UID, which its endpoints have as their hostname
    #[arg(long, env = "POD_UID", value_name = "UID")]
    pod_uid: Option<String>,
    /// The Pod on which to set the condition TailscaleRoutesReady
    #[arg(long, env = "POD_NAME", value_name = "NAME")]
    pod_name: Option<String>,
    /// The namespace of the Pod and the EndpointSlices
    #[arg(short, long, env = "POD_NAMESPACE", default_value = "tailscale")]
    namespace: String,
    /// Also use endpoints that have no hostname
    #[arg(long)]
    shared_endpoints: bool,
    /// Use this backend, and no cluster (repeatable)
    #[arg(long, value_name = "IP")]
    backend: Vec<IpAddr>,
    /// The firewall to program [env: TS_DEBUG_FIREWALL_MODE] [default: auto]
    #[arg(long, value_enum)]
    firewall_mode: Option<FirewallMode>,
    #[command(flatten)]
    cluster: ClusterArgs,
}

fn given(value: &Option<String>) -> Option<String> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned)
}

impl Args {
    fn pod_ips(&self) -> Result<Vec<IpAddr>> {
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

    fn firewall_mode(&self) -> Result<FirewallMode> {
        match (self.firewall_mode, variable("TS_DEBUG_FIREWALL_MODE")) {
            (Some(mode), _) => Ok(mode),
            (None, Some(text)) => FirewallMode::from_str(&text, true)
                .map_err(|_| anyhow!("TS_DEBUG_FIREWALL_MODE is {text:?}; use auto, nftables or iptables")),
            (None, None) => Ok(FirewallMode::Auto),
        }
    }

    fn config(self) -> Result<Config> {
        Ok(Config {
            target: self.cluster.target(),
            service: given(&self.service),
            pod_ips: self.pod_ips()?,
            pod_uid: given(&self.pod_uid),
            pod_name: given(&self.pod_name),
            firewall_mode: self.firewall_mode()?,
            namespace: self.namespace,
            shared_endpoints: self.shared_endpoints,
            backends: self.backend,
        })
    }
}

pub async fn run(command: Command) -> Result<u8> {
    if !cfg!(target_os = "linux") {
        bail!("fwegress programs netfilter, so it needs Linux");
    }
    match command {
        Command::Apply { watch: true, check_every, args } => fwegress::watch(args.config()?, check_every).await?,
        Command::Apply { args, .. } => fwegress::apply(args.config()?).await?,
        Command::Remove(args) => fwegress::remove(args.config()?).await?,
        Command::Plan { detailed_exitcode, args } => {
            if fwegress::plan(args.config()?).await? && detailed_exitcode {
                return Ok(exit::CHANGES);
            }
        }
    }
    Ok(exit::SUCCESS)
}
