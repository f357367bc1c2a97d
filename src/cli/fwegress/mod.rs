//! `tsk8s fwegress`.

mod forwarder;

use super::args::{ClusterArgs, parse_positive_duration, variable};
use super::{Outcome, output::print};
use crate::api::Kind;
use crate::fwegress::readiness::Readiness;
use crate::fwegress::{self, Comparison, Firewall, FirewallMode, Selection};
use crate::text::{counted, listed};
use clap::ValueEnum;
use forwarder::Forwarder;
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

fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

impl Args {
    fn pod_ips(&self) -> Result<Vec<IpAddr>, String> {
        let texts = self.pod_ip.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|text| !text.is_empty());
        let parse = |text: &str| {
            text.parse()
                .map(|it: IpAddr| it.to_canonical())
                .map_err(|_| format!("POD_IP: {text:?} is not an IP address"))
        };
        let addresses: BTreeSet<IpAddr> = texts.map(parse).collect::<Result<_, _>>()?;
        match addresses.iter().map(IpAddr::is_ipv4).collect::<BTreeSet<_>>().len() == addresses.len() {
            true => Ok(addresses.into_iter().collect()),
            false => {
                Err("POD_IP has two addresses of one family; give one IPv4 address, one IPv6 address, or one of each"
                    .into())
            }
        }
    }

    fn firewall(&self) -> Result<Firewall, String> {
        let from_env = variable("TS_DEBUG_FIREWALL_MODE").map(|text| {
            FirewallMode::from_str(&text, true)
                .map_err(|_| format!("TS_DEBUG_FIREWALL_MODE is {text:?}; use auto, nftables or iptables"))
        });
        Firewall::choose(self.firewall_mode.map(Ok).or(from_env).unwrap_or(Ok(FirewallMode::Auto))?)
    }
}

pub async fn run(command: Command) -> Outcome {
    if !cfg!(target_os = "linux") {
        return Err("fwegress programs netfilter, so it needs Linux".into());
    }
    match command {
        Command::Remove(args) => remove(args).await,
        Command::Apply { watch: true, check_every, args } => Forwarder::new(args).await?.watch(check_every).await,
        Command::Apply { args, .. } => {
            let mut forwarder = Forwarder::new(args).await?;
            let selection = forwarder.read().await;
            print(&forwarder.converge(selection).await?.unwrap_or_else(|| "No changes.\n".into())).map(|()| 0)
        }
        Command::Plan { detailed_exitcode, args } => {
            let forwarder = Forwarder::new(args).await?;
            let (selection, firewall) = (forwarder.read().await?, forwarder.args.firewall()?);
            report_unreachable(&selection);
            let held = firewall.compare(&selection.routes)?;
            print(&if held.is_equal {
                "No changes.\n".into()
            } else {
                describe("Plan", &firewall, &held, &selection.backends())
            })?;
            Ok(if detailed_exitcode && !held.is_equal { 2 } else { 0 })
        }
    }
}

fn describe(verb: &str, firewall: &Firewall, held: &Comparison, wanted: &BTreeSet<IpAddr>) -> String {
    let added = wanted.difference(&held.backends).map(|backend| format!("+ {backend}\n"));
    let lines: String = added.chain(held.backends.difference(wanted).map(|backend| format!("- {backend}\n"))).collect();
    let repair = if lines.is_empty() { "~ the rules differ from what they should be\n" } else { "" };
    format!("{lines}{repair}{verb}: {} with {}.\n", counted(wanted.len(), "backend"), firewall.name())
}

fn report_unreachable(selection: &Selection) {
    if !selection.unreachable.is_empty() {
        tracing::warn!(
            "not using {}: the Pod has no address of that family; a dual-stack Pod gives both in POD_IP",
            listed(&selection.unreachable)
        );
    }
}

async fn remove(args: Args) -> Outcome {
    let mut firewall = args.firewall()?;
    let held = firewall.apply(&[])?;
    print(&if held.is_equal {
        "No changes.\n".into()
    } else {
        describe("Applied", &firewall, &held, &BTreeSet::new())
    })?;
    let swept = if held.backends.is_empty() {
        Ok(())
    } else {
        fwegress::drop_stale_flows(&args.pod_ips()?, &[], &held.backends)
    };
    if let Some(name) = given(&args.pod_name).filter(|_| args.backend.is_empty() && given(&args.service).is_some()) {
        let cluster = args.cluster.target().connect().await?;
        Readiness::not("RoutesRemoved", "the rules were taken out")
            .report(&cluster, &Kind::Pod.key(&args.namespace, name))
            .await?;
    }
    swept.map(|()| 0)
}
