//! `tsk8s apiserver-proxy`, which `watch` also runs when the settings ask for it.

use super::health;
use super::session::Session;
use crate::cli::args::{Access, parse_positive_duration};
use crate::data_paths::apiserver_proxy::{CertificateSource, Proxy};
use crate::engine::observe;
use crate::settings::{ProxyMode, Settings};
use crate::shutdown::Shutdown;
use crate::tailscale::local::LocalApi;
use crate::text::printable;
use anyhow::{Result, bail};
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

const READ_SETTINGS_EVERY: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
#[command(next_help_heading = "API server proxy")]
pub struct Serving {
    /// tailscaled's socket
    #[arg(
        long,
        env = "TSK8S_TAILSCALED_SOCKET",
        default_value = "/var/run/tailscale/tailscaled.sock",
        value_name = "PATH"
    )]
    socket: PathBuf,
    /// The port to serve, on the tailnet and on loopback
    #[arg(long, env = "TSK8S_PROXY_PORT", default_value_t = 443, value_name = "PORT")]
    proxy_port: u16,
    /// A PEM certificate chain, for control servers that issue none
    #[arg(long, env = "TSK8S_TLS_CERT", requires = "tls_key", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its PEM private key
    #[arg(long, env = "TSK8S_TLS_KEY", requires = "tls_cert", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// How often to fetch the certificate, or read its files, again
    #[arg(long, env = "TSK8S_TLS_RELOAD", default_value = "10m", value_parser = parse_positive_duration, value_name = "DURATION")]
    tls_reload: Duration,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    health: health::Args,
    #[command(flatten)]
    serving: Serving,
    #[command(flatten)]
    access: Access,
}

impl Serving {
    pub fn tailscaled(&self) -> LocalApi {
        LocalApi { socket: self.socket.clone() }
    }
}

pub async fn run(args: Args) -> Result<u8> {
    let shutdown = Shutdown::on_signals();
    let is_ready = health::serve(&args.health, Some(args.serving.tailscaled())).await?;
    let session = Session::reading(&args.access.connection()?).await?;
    let settings = observe::settings(&session.live, &session.overrides).await?.settings;
    if settings.values["APISERVER_PROXY"].0 == "false" {
        bail!("APISERVER_PROXY is false; set it to true or noauth");
    }
    let mode = settings.apiserver_proxy.unwrap_or(ProxyMode::Auth);
    match shutdown.unless(serve(&session, &args.access, &args.serving, settings, mode, &is_ready)).await {
        Ok(Err(why)) => Err(why),
        Err(_) => Ok(0),
    }
}

async fn serve(
    session: &Session,
    access: &Access,
    serving: &Serving,
    mut settings: Arc<Settings>,
    mode: ProxyMode,
    is_ready: &AtomicBool,
) -> Result<Infallible> {
    loop {
        let files = serving.tls_cert.clone().zip(serving.tls_key.clone());
        let proxy = Proxy {
            mode,
            settings: &settings,
            cluster: &session.live.cluster,
            credentials: access.credentials.credentials()?,
            tailscaled: serving.tailscaled(),
            certificate: CertificateSource { files, reload_every: serving.tls_reload },
            port: serving.proxy_port,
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
pub async fn keep_serving_if_asked_for(access: &Access, serving: &Serving) {
    let mut pause = FIRST_PAUSE;
    while let Err(why) = if_asked_for(access, serving).await {
        let (why, wait) = (printable(&format!("{why:#}")), humantime::format_duration(pause));
        tracing::warn!("the API server proxy is down, and tries again in {wait}: {why}");
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

/// The mode is read once: turning the proxy on or off also changes the Pod, which restarts it.
async fn if_asked_for(access: &Access, serving: &Serving) -> Result<()> {
    let session = Session::reading(&access.connection()?).await?;
    let settings: Arc<Settings> = loop {
        match observe::settings(&session.live, &session.overrides).await {
            Ok(world) => break world.settings,
            Err(_) => tokio::time::sleep(FIRST_PAUSE).await,
        }
    };
    match settings.apiserver_proxy {
        Some(mode) => serve(&session, access, serving, settings, mode, &AtomicBool::default()).await.map(|_| ()),
        None => Ok(()),
    }
}
