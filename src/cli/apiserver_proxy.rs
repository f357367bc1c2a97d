//! `tsk8s apiserver-proxy`, which `watch` also runs when the settings ask for it.

use super::args::{Access, parse_positive_duration};
use super::{health, session::Session};
use crate::apiserver_proxy::{CertificateSource, Proxy};
use crate::engine::observe;
use crate::settings::{ProxyMode, Settings};
use crate::shutdown::Shutdown;
use crate::tailscale::local::LocalApi;
use anyhow::{Result, bail};
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

const RETRY_SETTINGS_AFTER: Duration = Duration::from_secs(2);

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

pub async fn run(args: Args) -> Result<u8> {
    let (shutdown, is_ready) = (Shutdown::on_signals(), health::serve(&args.health).await?);
    let session = Session::reading(&args.access).await?;
    let settings = observe::settings(&session.live, &session.overrides).await?.settings;
    if settings.values["APISERVER_PROXY"].0 == "false" {
        bail!("APISERVER_PROXY is false; set it to true or noauth");
    }
    match shutdown
        .unless(serve(
            &session,
            &args.access,
            &args.serving,
            &settings,
            settings.apiserver_proxy.unwrap_or(ProxyMode::Auth),
            &is_ready,
        ))
        .await
    {
        Ok(Err(why)) => Err(why),
        Err(_) => Ok(0),
    }
}

async fn serve(
    session: &Session,
    access: &Access,
    serving: &Serving,
    settings: &Settings,
    mode: ProxyMode,
    is_ready: &AtomicBool,
) -> Result<Infallible> {
    let certificate = CertificateSource {
        files: serving.tls_cert.clone().zip(serving.tls_key.clone()),
        reload_every: serving.tls_reload,
    };
    let (credentials, tailscaled) = (access.credentials.credentials()?, LocalApi { socket: serving.socket.clone() });
    Proxy {
        mode,
        settings,
        cluster: &session.live.cluster,
        credentials,
        tailscaled,
        certificate,
        port: serving.proxy_port,
        is_ready,
    }
    .run()
    .await
    .map_err(Into::into)
}

/// For `watch`. The mode is read once: turning the proxy on or off also changes the Pod, which restarts it.
pub async fn if_asked_for(access: &Access, serving: &Serving) -> Result<()> {
    let session = Session::reading(access).await?;
    let settings: Arc<Settings> = loop {
        match observe::settings(&session.live, &session.overrides).await {
            Ok(world) => break world.settings,
            Err(_) => tokio::time::sleep(RETRY_SETTINGS_AFTER).await,
        }
    };
    match settings.apiserver_proxy {
        Some(mode) => serve(&session, access, serving, &settings, mode, &AtomicBool::default()).await.map(|_| ()),
        None => Ok(()),
    }
}
