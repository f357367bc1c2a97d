//! The flags of `tsk8s cleanup`.

use super::args::{Access, Limits, Writing};
use super::exit;
use super::output::OutputArgs;
use crate::commands::cleanup::{self, Cleanup};
use crate::commands::output::Terminal;
use crate::plan;
use crate::settings::parse_duration;
use anyhow::Result;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// Uninstall: pause the cluster, then remove every proxy, device, Tailscale Service, finalizer and status of ours
    #[arg(long, conflicts_with = "transfer_owner")]
    all: bool,
    /// Also remove what resources keep against TSK8S_NAMESPACE_RULES, or under the operator's own tag
    #[arg(long)]
    forbidden: bool,
    /// Also remove what resources have that a changed setting, such as the ingress class, has made no longer ours
    #[arg(long)]
    disowned: bool,
    /// Also remove Tailscale Services that bear our owner ID but that nothing claims
    #[arg(long)]
    unclaimed_services: bool,
    /// Also remove offline devices that an earlier cluster left under names that we want
    #[arg(long)]
    stale_devices: bool,
    /// How long a stale device must have been offline
    #[arg(long, default_value = "1h", value_parser = parse_duration, value_name = "DURATION")]
    offline_for: Duration,
    /// Drop this dead cluster's claim on Tailscale Services
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    release_owner: Option<String>,
    /// Hand our Tailscale Services to this owner ID, and use it from now on
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    transfer_owner: Option<String>,
    /// Print the plan and stop
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args, terminal: Terminal) -> Result<u8> {
    let removes = plan::Cleanup {
        all: args.all,
        disowned: args.disowned,
        unclaimed_services: args.unclaimed_services,
        stale_devices: args.stale_devices.then_some(args.offline_for),
        release_owner: args.release_owner,
        transfer_owner: args.transfer_owner,
        ..plan::Cleanup::default()
    };
    let command = Cleanup {
        connection: args.access.connection()?,
        removes,
        removes_forbidden: args.forbidden,
        dry_run: args.dry_run,
        yes: args.yes,
        limits: args.limits.with(&args.writing),
        output: args.output.on(terminal),
    };
    cleanup::run(command).await.map(exit::with_errors)
}
