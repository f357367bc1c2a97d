//! The proxy's TLS certificate, kept fresh.

use super::health::{Health, Report};
use crate::api_error::ApiError;
use crate::tailscale::local::LocalApi;
use crate::text::{NotText, printable};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

const RETRY_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct CertificateSource {
    /// The chain and the key. Without them, the node's own certificate is used.
    pub files: Option<(PathBuf, PathBuf)>,
    pub reload_every: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum CertificateError {
    #[error(
        "the tailnet issues no certificates; enable HTTPS in its DNS settings if it has that, or pass --tls-cert and --tls-key"
    )]
    HttpsOff,
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, std::io::Error),
    #[error("{0} {1}")]
    NotText(PathBuf, NotText),
    #[error("cannot get a certificate for {0}: {1}")]
    NotIssued(String, ApiError),
    #[error("{origin} must hold a PEM certificate and its own private key")]
    Malformed { origin: String },
}

impl CertificateError {
    /// How long the issuer asks to be left alone.
    fn pause(&self) -> Option<Duration> {
        if let CertificateError::NotIssued(_, api_error) = self { api_error.retry_after } else { None }
    }
}

#[derive(Debug)]
pub struct Certificates {
    domain: String,
    current: RwLock<Arc<CertifiedKey>>,
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.current.read().unwrap_or_else(PoisonError::into_inner).clone())
    }
}

impl Certificates {
    pub async fn load(
        source: &CertificateSource,
        tailscaled: &LocalApi,
        domain: String,
        report: Report<'_>,
    ) -> Result<Certificates, CertificateError> {
        if domain.is_empty() && source.files.is_none() {
            return Err(CertificateError::HttpsOff);
        }
        report(Health::Starting("getting a certificate".into()));
        loop {
            match fetch(source, tailscaled, &domain).await {
                Ok(certificate) => return Ok(Certificates { domain, current: RwLock::new(certificate) }),
                Err(why) if source.files.is_some() => return Err(why),
                // Restarting would only ask the issuer again, and sooner.
                Err(why) => {
                    tracing::warn!("{}", printable(&why.to_string()));
                    report(Health::Failed(why.to_string()));
                    tokio::time::sleep(why.pause().unwrap_or(RETRY_AFTER.min(source.reload_every))).await;
                }
            }
        }
    }

    pub fn acceptor(self: &Arc<Self>) -> Result<tokio_rustls::TlsAcceptor, rustls::Error> {
        let builder = rustls::ServerConfig::builder_with_provider(crate::tls::provider().into());
        let mut config =
            builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_cert_resolver(self.clone());
        // Upgrades to SPDY and WebSocket exist only in HTTP/1.1.
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Arc::new(config).into())
    }

    /// A failed renewal leaves the certificate in use.
    pub async fn renew(&self, source: &CertificateSource, tailscaled: &LocalApi) -> Infallible {
        loop {
            tokio::time::sleep(source.reload_every).await;
            match fetch(source, tailscaled, &self.domain).await {
                Ok(certificate) => *self.current.write().unwrap_or_else(PoisonError::into_inner) = certificate,
                Err(why) => {
                    tracing::warn!("keeping the certificate in use: {}", printable(&why.to_string()));
                    tokio::time::sleep(why.pause().unwrap_or_default()).await;
                }
            }
        }
    }
}

async fn fetch(
    source: &CertificateSource,
    tailscaled: &LocalApi,
    domain: &str,
) -> Result<Arc<CertifiedKey>, CertificateError> {
    let read = |file: &PathBuf| {
        let bytes = std::fs::read(file).map_err(|error| CertificateError::Unreadable(file.clone(), error))?;
        crate::text::decode(&bytes).map_err(|why| CertificateError::NotText(file.clone(), why))
    };
    let (pem, origin) = match &source.files {
        Some((chain, key)) => (
            format!("{}\n{}", read(chain)?, read(key)?).into_bytes(),
            format!("{} and {}", chain.display(), key.display()),
        ),
        None => {
            let pair = tailscaled
                .certificate(domain)
                .await
                .map_err(|api_error| CertificateError::NotIssued(domain.into(), api_error))?;
            (pair.to_vec(), "tailscaled's reply".to_owned())
        }
    };
    let certified = || {
        let chain = CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().ok()?;
        CertifiedKey::from_der(chain, PrivateKeyDer::from_pem_slice(&pem).ok()?, &crate::tls::provider()).ok()
    };
    certified().map(Arc::new).ok_or(CertificateError::Malformed { origin })
}
