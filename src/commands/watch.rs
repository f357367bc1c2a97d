//! `tsk8s watch`.

use super::apiserver_proxy::{self, Serving};
use super::session::{Connection, Session};
use super::{health, runtime};
use crate::engine::watch::Operator;
use crate::plan::Options;
use crate::settings::Settings;
use crate::shutdown::Shutdown;
use anyhow::Result;
use std::time::Duration;

pub struct Watch {
    pub connection: Connection,
    /// How often to read the tailnet anew and plan everything.
    pub resync: Duration,
    /// For health checks and metrics.
    pub listen: String,
    pub force: bool,
    pub concurrency: usize,
    pub proxy: Serving,
}

pub async fn run(Watch { connection, resync, listen, force, concurrency, proxy }: Watch) -> Result<()> {
    let session = Session::writing(&connection).await?;
    // A bad value in the flags is fatal. One in the ConfigMap is waited out, as it can be mended while we run.
    Settings::resolve(&session.overrides, None, None)?;
    let shutdown = Shutdown::on_signals();
    let is_ready = health::serve(&listen, Some(proxy.tailscaled.clone())).await?;
    // The proxy has a thread of its own, so that planning never stalls a user's kubectl.
    let runtime = runtime::for_another_thread()?;
    std::thread::spawn(move || runtime.block_on(apiserver_proxy::keep_serving_if_asked_for(&connection, &proxy)));

    let options = Options { force, ..Options::default() };
    let (live, overrides) = (&session.live, &session.overrides);
    Operator { live, overrides, options, shutdown: &shutdown, concurrency, resync, is_ready }.run().await;
    Ok(())
}
