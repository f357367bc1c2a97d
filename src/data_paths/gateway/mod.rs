//! A Gateway's data plane: an HTTP proxy beside a tailscaled in userspace mode.
//!
//! `loader` turns what a reconcile wrote into a `table`. `tailnet` has tailscaled send it the callers' connections, and
//! `request` has the steps that each request then takes.

mod access_log;
mod admin;
mod backend;
mod connection;
mod cors;
mod edits;
mod endpoints;
mod forward;
mod headers;
mod hosts;
mod identity;
mod lean_client;
mod loader;
mod log_line;
mod metrics;
mod pool;
mod record;
mod reply;
mod request;
mod response_syntax;
mod router;
mod rule;
mod sources;
mod state;
mod stream;
mod table;
mod tailnet;
#[cfg(test)]
mod tests;
mod tls;
mod upload;
mod verifiers;
mod watchdog;
mod websocket;

use crate::api::Kind;
use crate::cluster::Cluster;
use crate::shutdown::Shutdown;
use crate::tailscale::local::LocalApi;
use crate::workloads::config::gateway::tls_secret_name;
use loader::Loader;
use sources::Sources;
use state::{Gateway, Intake};
use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;
use tailnet::Forwarding;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep};

const FLUSH_LOG_EVERY: Duration = Duration::from_millis(250);
/// A backend's connection is closed once it has been idle for between one and two of these.
const SWEEP_EVERY: Duration = Duration::from_secs(25);
/// The whole drain fits into the 30 seconds that Kubernetes gives a Pod.
const DRAIN_LIMIT: Duration = Duration::from_secs(25);
/// How long the last connections of a replica may keep new ones waiting.
const HOLD_LIMIT: Duration = Duration::from_millis(800);
/// Time for tailscaled to hold new connections, and to pass on those that it has already accepted.
const HOLD_DELAY: Duration = Duration::from_millis(300);
/// How long peers may take to learn that a replica no longer hosts its Tailscale Service.
const WITHDRAWAL: Duration = Duration::from_secs(10);

pub struct DataPlane {
    pub cluster: Cluster,
    pub namespace: String,
    /// The name of the Gateway's StatefulSet.
    pub name: String,
    pub tailscaled: LocalApi,
    /// Those of this Pod.
    pub addresses: Vec<IpAddr>,
    /// For probes and metrics.
    pub admin: TcpListener,
}

impl DataPlane {
    /// Returns after a drain, once it has been told to stop.
    pub async fn run(self, shutdown: &Shutdown) {
        let gateway = Rc::new(Gateway::new(self.tailscaled, self.addresses, std::io::stdout()));
        let (forwarding, is_drained) = (Rc::new(Forwarding::new(&gateway)), watch::Sender::new(false));
        let secret = Kind::Secret.key(&self.namespace, &tls_secret_name(&self.name));
        let mut sources = Sources::new(&gateway, &self.cluster, &secret);
        let mut loader = Loader::new(&gateway, self.cluster, &self.namespace, &self.name);
        spawn_local(admin::serve(self.admin, gateway.clone(), forwarding.clone(), is_drained.clone()));
        spawn_local(keep_house(gateway.clone()));
        spawn_local(async move {
            sources.load().await;
            spawn_local(async move { sources.follow().await });
            loader.load().await;
            spawn_local(async move { loader.follow().await });
            forwarding.keep_in_place().await;
        });
        tracing::info!("{}; draining", shutdown.requested().await);
        drain(&gateway).await;
        is_drained.send_replace(true);
        // The kubelet's request for `/drained` may still be on its way.
        sleep(Duration::from_secs(1)).await;
    }
}

async fn keep_house(gateway: Rc<Gateway>) {
    let mut swept = Instant::now();
    loop {
        sleep(FLUSH_LOG_EVERY).await;
        gateway.log.flush();
        if swept.elapsed() >= SWEEP_EVERY {
            swept = Instant::now();
            gateway.pool.sweep();
            gateway.peers.forget_departed();
        }
    }
}

/// Connections end after their present request, and new ones are still served.
///
/// A connection does not survive its peer's move to another replica. So a Tailscale Service is withdrawn only once the
/// open ones have had time to end, and no further one is accepted.
async fn drain(gateway: &Gateway) {
    let deadline = Instant::now() + DRAIN_LIMIT;
    let until_quiet = async |limit: Instant| {
        while gateway.metrics.connections.get() > 0 && Instant::now() < limit {
            sleep(Duration::from_millis(20)).await;
        }
    };
    let set_intake = |intake| {
        gateway.intake.set(intake);
        // This wakes `Forwarding`.
        gateway.table.send_modify(|_| ());
    };
    gateway.is_draining.send_replace(true);
    if gateway.table().head.service.is_some() {
        until_quiet(deadline - WITHDRAWAL).await;
        set_intake(Intake::Held);
        sleep(HOLD_DELAY).await;
        until_quiet(Instant::now() + HOLD_LIMIT).await;
        set_intake(Intake::Withdrawn);
        sleep(WITHDRAWAL).await;
    }
    until_quiet(deadline).await;
}
