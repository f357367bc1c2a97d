//! `tsk8s fwegress`.

mod args;
mod forwarder;
mod report;

use super::output::print;
use crate::api::Kind;
use crate::cli::args::parse_positive_duration;
use crate::data_paths::fwegress;
use crate::data_paths::fwegress::readiness::Readiness;
use anyhow::{Result, bail};
use args::{Args, given};
use forwarder::Forwarder;
use report::{describe, report_unreachable};
use std::collections::BTreeSet;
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

pub async fn run(command: Command) -> Result<u8> {
    if !cfg!(target_os = "linux") {
        bail!("fwegress programs netfilter, so it needs Linux");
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

async fn remove(args: Args) -> Result<u8> {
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
    swept?;
    Ok(0)
}
