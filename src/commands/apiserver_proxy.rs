//! `tsk8s apiserver-proxy`, which `watch` also runs when the settings ask for it.

use super::health;
use super::session::{Connection, Session};
use crate::api::Kind;
use crate::api::names::proxy_condition;
use crate::cluster::pod_condition::Condition;
use crate::cluster::{Cluster, host_name};
use crate::data_paths::apiserver_proxy::{CertificateSource, Health, Proxy, Report};
use crate::engine::observe;
use crate::metrics::METRICS;
use crate::settings::{ProxyMode, Settings};
use crate::shutdown::Shutdown;
use crate::tailscale::local::LocalApi;
use crate::text::printable;
use anyhow::{Result, bail};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use tokio::sync::watch;

const READ_SETTINGS_EVERY: Duration = Duration::from_secs(10);
const REPORT_AGAIN_AFTER: Duration = Duration::from_secs(60);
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
    let report = |health: Health| {
        METRICS.proxy_down.set((health != Health::Serving).into());
        is_ready.store(health == Health::Serving, Ordering::Relaxed);
    };
    match shutdown.unless(serve(&session, connection, serving, settings, mode, &report)).await {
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
    report: Report<'_>,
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
            report,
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

/// For `watch`, which goes on reconciling whatever is wrong with the proxy. Its Pod therefore stays Ready, and has a
/// condition for the proxy.
///
/// The mode is read once: turning the proxy on or off also changes the Pod, which restarts it.
pub async fn keep_serving_if_asked_for(connection: &Connection, serving: &Serving) {
    let (session, settings) = until_settings_are_read(connection).await;
    let Some(mode) = settings.apiserver_proxy else { return };
    let (latest, changes) = watch::channel(Health::Starting("starting".into()));
    let report = |health: Health| {
        METRICS.proxy_down.set((health != Health::Serving).into());
        if *latest.borrow() != health {
            latest.send_replace(health);
        }
    };
    let keep_serving = async {
        let mut pause = FIRST_PAUSE;
        loop {
            let current = observe::settings(&session.live, &session.overrides).await;
            let settings = current.map_or(settings.clone(), |world| world.settings);
            let Err(why) = serve(&session, connection, serving, settings, mode, &report).await;
            let (why, wait) = (printable(&format!("{why:#}")), humantime::format_duration(pause));
            tracing::warn!("the API server proxy is down, and tries again in {wait}: {why}");
            report(Health::Failed(why));
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    };
    tokio::join!(keep_serving, show_on_own_pod(&session.live.cluster, &session.overrides.namespace, changes));
}

async fn until_settings_are_read(connection: &Connection) -> (Session, Arc<Settings>) {
    loop {
        if let Ok(session) = Session::reading(connection).await
            && let Ok(world) = observe::settings(&session.live, &session.overrides).await
        {
            return (session, world.settings);
        }
        tokio::time::sleep(FIRST_PAUSE).await;
    }
}

async fn show_on_own_pod(cluster: &Cluster, namespace: &str, mut changes: watch::Receiver<Health>) {
    if !cluster.is_inside {
        return;
    }
    let pod = Kind::Pod.key(namespace, &host_name());
    loop {
        let health = changes.borrow_and_update().clone();
        let (reason, message) = match &health {
            Health::Starting(what) => (proxy_condition::STARTING, what.as_str()),
            Health::Failed(why) => (proxy_condition::FAILED, why.as_str()),
            Health::Serving => (proxy_condition::SERVING, "it serves the Kubernetes API"),
        };
        let condition = Condition { name: proxy_condition::NAME, is_true: health == Health::Serving, reason, message };
        if let Err(why) = condition.report(cluster, &pod).await {
            tracing::warn!("{}", printable(&why.to_string()));
            tokio::time::sleep(REPORT_AGAIN_AFTER).await;
        } else if changes.changed().await.is_err() {
            return;
        }
    }
}
