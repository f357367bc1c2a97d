//! The flags of `tsk8s watch`.

use super::apiserver_proxy::ServingArgs;
use super::args::{Access, Listen, Writing, parse_positive_duration};
use super::exit;
use crate::commands::watch::{self, Watch};
use anyhow::Result;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// How often to read the tailnet anew and plan everything, to catch drift
    #[arg(long, env = "TSK8S_RESYNC", default_value = "5m", value_parser = parse_positive_duration, value_name = "DURATION")]
    resync: Duration,
    #[command(flatten)]
    health: Listen,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    proxy: ServingArgs,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args) -> Result<u8> {
    let command = Watch {
        connection: args.access.connection()?,
        resync: args.resync,
        listen: args.health.listen,
        force: args.writing.force.force,
        concurrency: args.writing.concurrency.into(),
        proxy: args.proxy.serving(),
    };
    watch::run(command).await.map(|()| exit::SUCCESS)
}
