//! `tsk8s apiserver-proxy`, which `watch` also runs when the settings ask for it.

use super::health;
use super::session::{Connection, Session};
use crate::data_paths::apiserver_proxy::{CertificateSource, Proxy};
use crate::engine::observe;
use crate::settings::{ProxyMode, Settings};
use crate::shutdown::Shutdown;
use crate::tailscale::local::LocalApi;
use crate::text::printable;
use anyhow::{Result, bail};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

const READ_SETTINGS_EVERY: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// Where and with which certificate the proxy serves.
#[derive(Clone)]
pub struct Serving {
    pub tailscaled: LocalApi,
    pub port: u16,
    pub certificate: CertificateSource,
}

/// `listen` is for health checks and metrics.
pub async fn run(connection: &Connection, serving: &Serving, listen: &str) -> Result<()> {
    let shutdown = Shutdown::on_signals();
    let is_ready = health::serve(listen, Some(serving.tailscaled.clone())).await?;
    let session = Session::reading(connection).await?;
    let settings = observe::settings(&session.live, &session.overrides).await?.settings;
    if settings.values["APISERVER_PROXY"].0 == "false" {
        bail!("APISERVER_PROXY is false; set it to true or noauth");
    }
    let mode = settings.apiserver_proxy.unwrap_or(ProxyMode::Auth);
    match shutdown.unless(serve(&session, connection, serving, settings, mode, &is_ready)).await {
        Ok(Err(why)) => Err(why),
        Err(_) => Ok(()),
    }
}

async fn serve(
    session: &Session,
    connection: &Connection,
    serving: &Serving,
    mut settings: Arc<Settings>,
    mode: ProxyMode,
    is_ready: &AtomicBool,
) -> Result<Infallible> {
    loop {
        let proxy = Proxy {
            mode,
            settings: &settings,
            cluster: &session.live.cluster,
            credentials: connection.credentials.clone(),
            tailscaled: serving.tailscaled.clone(),
            certificate: serving.certificate.clone(),
            port: serving.port,
            is_ready,
        };
        settings = tokio::select! {
            ended = proxy.run() => ended.map(|()| settings.clone())?,
            changed = with_another_hostname(session, &settings) => changed,
        };
    }
}

async fn with_another_hostname(session: &Session, known: &Settings) -> Arc<Settings> {
    loop {
        tokio::time::sleep(READ_SETTINGS_EVERY).await;
        if let Ok(world) = observe::settings(&session.live, &session.overrides).await
            && world.settings.operator_hostname != known.operator_hostname
        {
            return world.settings;
        }
    }
}

/// For `watch`, which goes on reconciling whatever is wrong with the proxy.
pub async fn keep_serving_if_asked_for(connection: &Connection, serving: &Serving) {
    let mut pause = FIRST_PAUSE;
    while let Err(why) = if_asked_for(connection, serving).await {
        let (why, wait) = (printable(&format!("{why:#}")), humantime::format_duration(pause));
        tracing::warn!("the API server proxy is down, and tries again in {wait}: {why}");
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

/// The mode is read once: turning the proxy on or off also changes the Pod, which restarts it.
async fn if_asked_for(connection: &Connection, serving: &Serving) -> Result<()> {
    let session = Session::reading(connection).await?;
    let settings: Arc<Settings> = loop {
        match observe::settings(&session.live, &session.overrides).await {
            Ok(world) => break world.settings,
            Err(_) => tokio::time::sleep(FIRST_PAUSE).await,
        }
    };
    match settings.apiserver_proxy {
        Some(mode) => serve(&session, connection, serving, settings, mode, &AtomicBool::default()).await.map(|_| ()),
        None => Ok(()),
    }
}
