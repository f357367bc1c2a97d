//! tailscaled's LocalAPI, over its Unix socket.

use crate::api_error::{ApiError, escaped};
use crate::json::lenient;
use crate::text::{cut, with_causes, without_secrets};
use bytes::Bytes;
use http::Method;
use http_body_util::{BodyExt, Full};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Status {
    pub backend_state: String,
    #[serde(deserialize_with = "lenient")]
    pub cert_domains: Vec<String>,
    #[serde(rename = "Self", deserialize_with = "lenient")]
    pub node: OwnNode,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OwnNode {
    #[serde(rename = "DNSName")]
    pub dns_name: String,
    #[serde(rename = "HostName")]
    pub hostname: String,
}

/// Whose a connection is.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Whois {
    pub node: PeerNode,
    pub user_profile: UserProfile,
    /// The grants for each capability.
    pub cap_map: Option<BTreeMap<String, Option<Vec<Value>>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct PeerNode {
    pub name: String,
    pub tags: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct UserProfile {
    pub login_name: String,
}

#[derive(Clone)]
pub struct LocalApi {
    pub socket: PathBuf,
}

impl LocalApi {
    async fn call(&self, method: Method, path: &str, body: Option<Value>, seconds: u64) -> Result<Bytes, ApiError> {
        let failed = |error: &dyn std::error::Error| {
            ApiError::unanswered(format!(
                "no reply from tailscaled at {}: {}",
                self.socket.display(),
                with_causes(error)
            ))
        };
        let exchange = async {
            let stream = tokio::net::UnixStream::connect(&self.socket).await.map_err(|error| failed(&error))?;
            let (mut sender, connection) = hyper::client::conn::http1::handshake(hyper_util::rt::TokioIo::new(stream))
                .await
                .map_err(|error| failed(&error))?;
            tokio::spawn(connection);
            let request = http::Request::builder()
                .method(method)
                .uri(format!("/localapi/v0/{path}"))
                .header("host", "local-tailscaled.sock");
            let request = request.body(Full::new(Bytes::from(body.map(|body| body.to_string()).unwrap_or_default())));
            let (head, body) = sender
                .send_request(request.map_err(|error| failed(&error))?)
                .await
                .map_err(|error| failed(&error))?
                .into_parts();
            let body = body.collect().await.map_err(|error| failed(&error))?.to_bytes();
            if head.status.is_success() {
                return Ok(body);
            }
            let mut api_error = ApiError::from_reply(head.status, &head.headers, &body);
            api_error.message = without_secrets(cut(String::from_utf8_lossy(&body).trim(), 300));
            Err(api_error)
        };
        let deadline = Duration::from_secs(seconds);
        tokio::time::timeout(deadline, exchange).await.map_err(|_| ApiError::timeout(deadline))?
    }

    async fn read<T: DeserializeOwned>(&self, path: &str) -> Result<T, ApiError> {
        serde_json::from_slice(&self.call(Method::GET, path, None, 10).await?)
            .map_err(|_| ApiError::unanswered("tailscaled's reply is not the expected JSON"))
    }

    pub async fn status(&self) -> Result<Status, ApiError> {
        self.read("status?peers=false").await
    }

    pub async fn log_in(&self, key: &SecretString, login_server: &str, hostname: &str) -> Result<(), ApiError> {
        // A login by key does not set `WantRunning` by itself.
        let preferences = json!({"ControlURL": login_server, "Hostname": hostname, "WantRunning": true});
        self.call(Method::POST, "start", Some(json!({"AuthKey": key.expose_secret(), "UpdatePrefs": preferences})), 30)
            .await?;
        self.call(Method::POST, "login-interactive", None, 30).await.map(drop)
    }

    pub async fn resume(&self) -> Result<(), ApiError> {
        self.call(Method::PATCH, "prefs", Some(json!({"WantRunning": true, "WantRunningSet": true})), 10)
            .await
            .map(drop)
    }

    pub async fn rename(&self, hostname: &str) -> Result<(), ApiError> {
        self.call(Method::PATCH, "prefs", Some(json!({"Hostname": hostname, "HostnameSet": true})), 10).await.map(drop)
    }

    /// Whether a connection may be one that tailscaled has passed on from the tailnet to loopback.
    pub async fn may_have_forwarded(&self, peer: SocketAddr) -> bool {
        let peer = SocketAddr::new(peer.ip().to_canonical(), peer.port());
        peer.ip().is_loopback()
            && self.socket.exists()
            && !self.whois(peer).await.is_err_and(|api_error| api_error.is(404))
    }

    pub async fn whois(&self, peer: SocketAddr) -> Result<Whois, ApiError> {
        self.read(&format!("whois?proto=tcp&addr={}", escaped(&peer.to_string()))).await
    }

    /// The key and the chain, as PEM. tailscaled renews the certificate when it is due, which can take a while.
    pub async fn certificate(&self, domain: &str) -> Result<Bytes, ApiError> {
        self.call(Method::GET, &format!("cert/{}?type=pair", escaped(domain)), None, 180).await
    }
}
