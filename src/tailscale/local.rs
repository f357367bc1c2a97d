//! tailscaled's LocalAPI, over its Unix socket.

use crate::api_error::{ApiError, escaped};
use crate::json::lenient;
use crate::text::{cut, with_causes, without_secrets};
use bytes::Bytes;
use futures::TryFutureExt;
use futures::future::BoxFuture;
use http::Method;
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::net::UnixStream;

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
    pub display_name: String,
    #[serde(rename = "ProfilePicURL")]
    pub picture: String,
}

#[derive(Clone)]
pub struct LocalApi {
    pub socket: PathBuf,
    client: Client<Connector, Full<Bytes>>,
}

#[derive(Clone)]
struct Connector(PathBuf);

impl tower::Service<http::Uri> for Connector {
    type Response = TokioIo<UnixStream>;
    type Error = std::io::Error;
    type Future = BoxFuture<'static, std::io::Result<TokioIo<UnixStream>>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: http::Uri) -> Self::Future {
        Box::pin(UnixStream::connect(self.0.clone()).map_ok(TokioIo::new))
    }
}

/// Those of a node's preferences that decide which connections it gets.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "PascalCase")]
pub struct Preferences {
    #[serde(deserialize_with = "lenient")]
    pub advertise_services: Vec<String>,
    /// New connections get no answer, and no caller has any grant.
    pub shields_up: bool,
}

fn parsed<T: DeserializeOwned>(reply: &[u8]) -> Result<T, ApiError> {
    serde_json::from_slice(reply).map_err(|_| ApiError::unanswered("tailscaled's reply is not the expected JSON"))
}

impl LocalApi {
    pub fn new(socket: PathBuf) -> LocalApi {
        let client = Client::builder(TokioExecutor::new()).pool_max_idle_per_host(16).build(Connector(socket.clone()));
        LocalApi { socket, client }
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
        seconds: u64,
    ) -> Result<http::Response<Bytes>, ApiError> {
        let failed = |error: &dyn std::error::Error| {
            ApiError::unanswered(format!(
                "no reply from tailscaled at {}: {}",
                self.socket.display(),
                with_causes(error)
            ))
        };
        let exchange = async {
            let request =
                http::Request::builder().method(method).uri(format!("http://local-tailscaled.sock/localapi/v0/{path}"));
            let request = request.body(Full::new(Bytes::from(body.map(|body| body.to_string()).unwrap_or_default())));
            let reply = self.client.request(request.map_err(|error| failed(&error))?).await;
            let (head, body) = reply.map_err(|error| failed(&error))?.into_parts();
            let body = body.collect().await.map_err(|error| failed(&error))?.to_bytes();
            if head.status.is_success() {
                return Ok(http::Response::from_parts(head, body));
            }
            let mut api_error = ApiError::from_reply(head.status, &head.headers, &body);
            api_error.message = without_secrets(cut(String::from_utf8_lossy(&body).trim(), 300));
            Err(api_error)
        };
        let deadline = Duration::from_secs(seconds);
        tokio::time::timeout(deadline, exchange).await.map_err(|_| ApiError::timeout(deadline))?
    }

    async fn call(&self, method: Method, path: &str, body: Option<Value>, seconds: u64) -> Result<Bytes, ApiError> {
        self.exchange(method, path, body, seconds).await.map(http::Response::into_body)
    }

    async fn read<T: DeserializeOwned>(&self, path: &str) -> Result<T, ApiError> {
        parsed(&self.call(Method::GET, path, None, 10).await?)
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

    /// Whose a tailnet address is, with the grants that it has at a Tailscale Service, or else at this node.
    pub async fn whois_address(&self, address: IpAddr, service: Option<&str>) -> Result<Whois, ApiError> {
        let path =
            format!("whois?addr={}&svc_name={}", escaped(&address.to_string()), escaped(service.unwrap_or_default()));
        let reply = self.exchange(Method::GET, &path, None, 5).await?;
        let mut whois: Whois = parsed(reply.body())?;
        let version = reply.headers().get("tailscale-version").and_then(|it| it.to_str().ok()).unwrap_or_default();
        // An older tailscaled ignores the Service's name, and answers with the grants at the node.
        if service.is_some() && !is_v1_102_or_later(version) {
            whois.cap_map = None;
        }
        Ok(whois)
    }

    pub async fn serve_config(&self) -> Result<Value, ApiError> {
        self.read("serve-config").await
    }

    pub async fn set_serve_config(&self, config: Value) -> Result<(), ApiError> {
        self.call(Method::POST, "serve-config", Some(config), 10).await.map(drop)
    }

    pub async fn preferences(&self) -> Result<Preferences, ApiError> {
        self.read("prefs").await
    }

    pub async fn set_preferences(&self, wanted: &Preferences) -> Result<(), ApiError> {
        let edit = json!({
            "AdvertiseServices": wanted.advertise_services, "AdvertiseServicesSet": true,
            "ShieldsUp": wanted.shields_up, "ShieldsUpSet": true,
        });
        self.call(Method::PATCH, "prefs", Some(edit), 10).await.map(drop)
    }

    /// The key and the chain, as PEM. tailscaled renews the certificate when it is due, which can take a while.
    pub async fn certificate(&self, domain: &str) -> Result<Bytes, ApiError> {
        self.call(Method::GET, &format!("cert/{}?type=pair", escaped(domain)), None, 180).await
    }
}

fn is_v1_102_or_later(version: &str) -> bool {
    let mut numbers = version.split(['.', '-']).map(|number| number.parse::<u32>().unwrap_or_default());
    (numbers.next(), numbers.next()) >= (Some(1), Some(102))
}
