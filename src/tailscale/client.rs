//! HTTP to the Tailscale API: access tokens, deadlines and retries.

use super::throttle::Throttle;
use super::{Credentials, Transport};
use crate::api_error::{ApiError, Repeat, with_retries, within};
use crate::json::Json;
use crate::metrics::METRICS;
use crate::settings::DEFAULT_LOGIN_SERVER;
use crate::text::with_causes;
use bytes::Bytes;
use http::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use std::time::{Duration, Instant};
use tokio::sync::Mutex;

/// A failed token request is cached for this long, so that concurrent calls do not each repeat it.
const FAILURE_STANDS: Duration = Duration::from_secs(1);

#[derive(Clone)]
struct Token {
    bearer: SecretString,
    scopes: Option<String>,
}

struct Grant {
    token: Result<Token, ApiError>,
    good_until: Instant,
    fingerprint: String,
}

pub struct Client {
    http: reqwest::Client,
    base: String,
    credentials: Credentials,
    deadline: Duration,
    grant: Mutex<Option<Grant>>,
    throttle: Throttle,
}

impl Client {
    pub fn new(login_server: &str, credentials: Credentials, deadline: Duration) -> Result<Client, ApiError> {
        let is_tailscale = [DEFAULT_LOGIN_SERVER, "https://login.tailscale.com"].contains(&login_server);
        let base = format!("{}/api/v2", if is_tailscale { "https://api.tailscale.com" } else { login_server });
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("tsk8s/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none());
        if base.starts_with("http://") {
            builder = builder.tls_certs_only([]);
        } else {
            builder = builder.tls_certs_merge(crate::tls::hidden_system_roots());
        }
        let http = builder
            .build()
            .map_err(|error| ApiError::local(format!("cannot set up HTTPS: {}", with_causes(&error))))?;
        Ok(Client { http, base, credentials, deadline, grant: Mutex::new(None), throttle: Throttle::default() })
    }

    pub fn id(&self) -> Option<String> {
        self.credentials.id()
    }

    /// The scopes of an OAuth or federated token. An API token has its owner's rights.
    pub async fn scopes(&self) -> Result<Option<String>, ApiError> {
        Ok(self.token(None).await?.scopes)
    }

    /// A token other than `rejected`.
    async fn token(&self, rejected: Option<&Token>) -> Result<Token, ApiError> {
        let (path, id, proof, field) = match &self.credentials {
            Credentials::Token(token) => return Ok(Token { bearer: token.clone(), scopes: None }),
            Credentials::OAuth { id, secret } => ("token", id, secret, "client_secret"),
            Credentials::Federated { id, token } => ("token-exchange", id, token, "jwt"),
        };
        let mut grant = self.grant.lock().await;
        let fingerprint = self.credentials.fingerprint()?;
        let is_rejected =
            |token: &Token| rejected.is_some_and(|it| it.bearer.expose_secret() == token.bearer.expose_secret());
        if let Some(held) = grant.as_ref().filter(|it| {
            it.good_until > Instant::now() && it.fingerprint == fingerprint && !it.token.as_ref().is_ok_and(is_rejected)
        }) {
            return held.token.clone();
        }
        let (id, proof) = (id.read().await?, proof.read().await?);
        let mut form = vec![("client_id", id.expose_secret()), (field, proof.expose_secret())];
        form.extend((field == "client_secret").then_some(("grant_type", "client_credentials")));
        let reply = self
            .send(&Method::POST, Repeat::Freely, true, || {
                self.http.post(format!("{}/oauth/{path}", self.base)).form(&form)
            })
            .await;
        let reply =
            reply.map(|body| serde_json::from_slice::<Value>(&body).unwrap_or_default()).map_err(|mut error| {
                error.message =
                    format!("cannot get an access token: {}", error.message.replace(proof.expose_secret(), "(hidden)"));
                // Callers read 404 as absence, which this is not.
                error.status = error.status.map(|status| if status == 404 { 401 } else { status });
                error
            });
        let lifetime = reply.as_ref().map_or(FAILURE_STANDS, |it| {
            Duration::from_secs(it["expires_in"].as_u64().unwrap_or(3600).min(86_400) * 9 / 10)
        });
        let token = reply.and_then(|reply| match reply.text("access_token") {
            "" => Err(ApiError::local("cannot get an access token: the reply holds none")),
            bearer => Ok(Token { bearer: bearer.into(), scopes: reply["scope"].as_str().map(str::to_owned) }),
        });
        *grant = Some(Grant {
            token: token.clone(),
            good_until: Instant::now() + if token.is_ok() { lifetime } else { FAILURE_STANDS },
            fingerprint,
        });
        token
    }

    async fn send(
        &self,
        method: &Method,
        repeat: Repeat,
        is_json: bool,
        request: impl Fn() -> reqwest::RequestBuilder,
    ) -> Result<Bytes, ApiError> {
        let exchange = || async {
            let unanswered = |error: reqwest::Error| {
                ApiError::unanswered(format!("no reply from {}: {}", self.base, with_causes(&error.without_url())))
            };
            let reply = request().send().await;
            let status = reply.as_ref().map_or("none".to_owned(), |reply| reply.status().as_u16().to_string());
            METRICS.tailscale_calls.get_or_create(&[("method", method.to_string()), ("status", status)]).inc();
            let reply = reply.map_err(unanswered)?;
            let (status, headers) = (reply.status(), reply.headers().clone());
            tracing::debug!("{method} {}: {status}", reply.url());
            let body = reply.bytes().await.map_err(unanswered)?;
            if !status.is_success() {
                return Err(ApiError::from_reply(status, &headers, &body));
            }
            match !is_json
                || body.trim_ascii().is_empty()
                || serde_json::from_slice::<serde::de::IgnoredAny>(&body).is_ok()
            {
                true => Ok(body),
                false => Err(ApiError::unanswered("the reply was cut short, or is not JSON")),
            }
        };
        // The time spent waiting for the throttle does not count towards the deadline.
        with_retries(repeat, || async {
            let permit = self.throttle.permit().await;
            let reply = within(self.deadline, exchange()).await;
            permit.end(&reply);
            reply
        })
        .await
    }
}

impl Transport for Client {
    async fn has_scope(&self, scope: &str, or_to_read: bool) -> bool {
        let grant = self.grant.lock().await;
        let held = grant.as_ref().and_then(|grant| grant.token.as_ref().ok()?.scopes.as_deref()).unwrap_or_default();
        let mut held = held.split(' ').map(|it| if or_to_read { it.trim_end_matches(":read") } else { it });
        held.any(|it| it == scope || it == "all")
    }

    async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Bytes, ApiError> {
        let repeat =
            if method == Method::POST && path == super::api::KEYS { Repeat::IfRefused } else { Repeat::Freely };
        let send = async |token: &Token| {
            let request = || {
                let request = self
                    .http
                    .request(method.clone(), format!("{}{path}", self.base))
                    .bearer_auth(token.bearer.expose_secret());
                if let Some(body) = body { request.json(body) } else { request }
            };
            self.send(&method, repeat, path != super::api::POLICY, request).await
        };
        let token = self.token(None).await?;
        match send(&token).await {
            Err(error) if error.is(401) && !matches!(self.credentials, Credentials::Token(_)) => {
                send(&self.token(Some(&token)).await?).await
            }
            reply => reply,
        }
    }
}
