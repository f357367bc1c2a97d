//! `tsk8s watch`.

use super::session::Session;
use super::{apiserver_proxy, health};
use crate::cli::args::{Access, Writing, parse_positive_duration};
use crate::engine::watch::Operator;
use crate::plan::Options;
use crate::shutdown::Shutdown;
use anyhow::Result;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// How often to read the tailnet anew and plan everything, to catch drift
    #[arg(long, env = "TSK8S_RESYNC", default_value = "5m", value_parser = parse_positive_duration, value_name = "DURATION")]
    resync: Duration,
    #[command(flatten)]
    health: health::Args,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    proxy: apiserver_proxy::Serving,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args) -> Result<u8> {
    let session = Session::writing(&args.access.connection()?).await?;
    // A bad value in the flags is fatal. One in the ConfigMap is waited out, as it can be mended while we run.
    crate::settings::Settings::resolve(&session.overrides, None, None)?;
    let shutdown = Shutdown::on_signals();
    let is_ready = health::serve(&args.health, Some(args.proxy.tailscaled())).await?;
    // The proxy has a thread of its own, so that planning never stalls a user's kubectl.
    let (access, serving, force) = (args.access.clone(), args.proxy, args.writing.force.force);
    let runtime = crate::commands::runtime::new()?;
    std::thread::spawn(move || runtime.block_on(apiserver_proxy::keep_serving_if_asked_for(&access, &serving)));

    let options = Options { force, ..Options::default() };
    let (live, overrides, concurrency) = (&session.live, &session.overrides, args.writing.concurrency.into());
    let operator =
        Operator { live, overrides, options, shutdown: &shutdown, concurrency, resync: args.resync, is_ready };
    operator.run().await;
    Ok(0)
}
