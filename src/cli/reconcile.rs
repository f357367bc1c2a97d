//! The flags of `tsk8s reconcile`.

use super::args::{Access, GateArgs, Limits, Scope, Writing};
use super::exit;
use super::output::OutputArgs;
use crate::commands::output::Terminal;
use crate::commands::reconcile::{self, Reconcile};
use crate::settings::parse_duration;
use anyhow::Result;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// Stay until every resource is ready, or --timeout runs out
    #[arg(long)]
    wait: bool,
    /// Stay for up to this long while what the run has changed is coming up. Running out is no failure
    #[arg(long, env = "TSK8S_SETTLE", default_value = "0s", value_parser = parse_duration, value_name = "DURATION")]
    settle: Duration,
    /// The namespace of resources that --only names without one
    #[arg(short, long)]
    namespace: Option<String>,
    /// Write Prometheus metrics to this file at the end
    #[arg(long, env = "TSK8S_METRICS_FILE", value_name = "FILE")]
    metrics_file: Option<PathBuf>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    scope: Scope,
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
    let work = async {
        let command = Reconcile {
            connection: args.access.connection()?,
            only: args.scope.only,
            namespace: args.namespace,
            wait: args.wait,
            settle: args.settle,
            gate: args.gate.gate(),
            limits: args.limits.with(&args.writing),
            output: args.output.on(terminal),
        };
        reconcile::run(&command).await
    };
    reconcile::measured(args.metrics_file.as_deref(), args.scope.ignore_invalid, work).await.map(exit::with_errors)
}
