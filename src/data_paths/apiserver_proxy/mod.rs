//! Serves the Kubernetes API to the tailnet, beside a tailscaled in userspace mode.
//!
//! That tailscaled hands the tailnet's port N to loopback port N, and remembers whose each connection is.

mod certificate;
mod forward;
mod health;
mod identity;
mod login;

pub use certificate::CertificateSource;
pub use health::{Health, Report};

use super::accept;
use crate::cluster::{Cluster, ConnectError};
use crate::settings::{ProxyMode, Settings};
use crate::tailscale::Credentials;
use crate::tailscale::local::LocalApi;
use crate::text::printable;
use forward::Forwarder;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum ProxyError {
    #[error(transparent)]
    Upstream(#[from] ConnectError),
    #[error("cannot listen on 127.0.0.1:{0}: {1}; allow the port, or pass --proxy-port")]
    Listen(u16, std::io::Error),
    #[error(transparent)]
    Login(#[from] login::LoginError),
    #[error(transparent)]
    Certificate(#[from] certificate::CertificateError),
    #[error("cannot set up TLS: {0}")]
    Tls(rustls::Error),
}

pub struct Proxy<'a> {
    pub mode: ProxyMode,
    pub settings: &'a Settings,
    pub cluster: &'a Cluster,
    pub credentials: Option<Credentials>,
    pub tailscaled: LocalApi,
    pub certificate: CertificateSource,
    pub port: u16,
    pub report: Report<'a>,
}

impl Proxy<'_> {
    /// Returns when it must be started anew, since the node has been renamed.
    pub async fn run(&self) -> Result<(), ProxyError> {
        let forwarder = Arc::new(Forwarder::new(self.mode, self.cluster, self.tailscaled.clone())?);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await;
        let listener = listener.map_err(|error| ProxyError::Listen(self.port, error))?;
        let mut node = login::Node {
            settings: self.settings,
            tailscaled: &self.tailscaled,
            credentials: self.credentials.as_ref(),
            deadline: self.cluster.deadline,
            report: self.report,
            told: String::new(),
        };
        let status = node.until_running().await?;
        let domain = status.cert_domains.first().cloned().unwrap_or_default();
        let certificates =
            Arc::new(certificate::Certificates::load(&self.certificate, &self.tailscaled, domain, self.report).await?);
        let acceptor = certificates.acceptor().map_err(ProxyError::Tls)?;
        (self.report)(Health::Serving);
        tracing::info!("serving the Kubernetes API on port {} of {}", self.port, printable(&status.node.dns_name));
        let serve = async {
            let mut connections = JoinSet::new();
            loop {
                let (stream, peer) = accept(&listener).await;
                while connections.try_join_next().is_some() {}
                let (acceptor, forwarder) = (acceptor.clone(), forwarder.clone());
                connections.spawn(async move {
                    let Ok(Ok(stream)) = tokio::time::timeout(HANDSHAKE_LIMIT, acceptor.accept(stream)).await else {
                        return;
                    };
                    let service = hyper::service::service_fn(|request| async {
                        Ok::<_, Infallible>(forwarder.handle(peer, request).await)
                    });
                    let mut server = hyper::server::conn::http1::Builder::new();
                    let _ = server
                        .timer(TokioTimer::new())
                        .serve_connection(TokioIo::new(stream), service)
                        .with_upgrades()
                        .await;
                });
            }
        };
        tokio::select! {
            never = serve => never,
            never = certificates.renew(&self.certificate, &self.tailscaled) => match never {},
            renamed = node.stay_logged_in(&status) => Ok(renamed?),
        }
    }
}
