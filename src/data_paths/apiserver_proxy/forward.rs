//! Passes one request to the API server, as its caller.

use super::identity::Caller;
use crate::cluster::{Cluster, ConnectError};
use crate::settings::ProxyMode;
use crate::tailscale::local::LocalApi;
use crate::text::{printable, with_causes};
use http::header::{AUTHORIZATION, CONNECTION, HOST, ORIGIN, SEC_WEBSOCKET_PROTOCOL, UPGRADE};
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use kube::client::Body;
use std::net::SocketAddr;

/// Far more than the API server's own limit of 3 MiB, for uploads through a Service's proxy.
const MAX_REQUEST_BYTES: usize = 32 << 20;

pub struct Forwarder {
    mode: ProxyMode,
    upstream: kube::Client,
    tailscaled: LocalApi,
}

type Refusal = (StatusCode, String);

impl Forwarder {
    pub fn new(mode: ProxyMode, cluster: &Cluster, tailscaled: LocalApi) -> Result<Forwarder, ConnectError> {
        let mut config = cluster.config.clone();
        let auth = &mut config.auth_info;
        (auth.impersonate, auth.impersonate_groups, auth.impersonate_uid, auth.impersonate_user_extra) =
            (None, None, None, None);
        if mode == ProxyMode::NoAuth {
            config.auth_info = Default::default();
        }
        Ok(Forwarder { mode, upstream: Cluster::new(config, cluster.is_inside, cluster.deadline)?.client, tailscaled })
    }

    pub async fn handle(&self, peer: SocketAddr, request: Request<Incoming>) -> Response<Body> {
        self.forward(peer, request).await.unwrap_or_else(|(code, message)| {
            tracing::debug!("refused a request: {}", printable(&message));
            // In this form kubectl shows the message.
            let reason = code.canonical_reason().unwrap_or_default().replace(' ', "");
            let status = serde_json::json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code.as_u16(), "reason": reason, "message": message});
            let mut response = Response::new(Body::from(status.to_string().into_bytes()));
            *response.status_mut() = code;
            response.headers_mut().insert("content-type", HeaderValue::from_static("application/json"));
            response
        })
    }

    async fn forward(&self, peer: SocketAddr, mut request: Request<Incoming>) -> Result<Response<Body>, Refusal> {
        let forbidden = |why: &str| (StatusCode::FORBIDDEN, format!("tsk8s: {why}"));
        // Asked for each request, so that a withdrawn grant also ends a connection's access.
        let whois = self.tailscaled.whois(peer).await.map_err(|api_error| match api_error.is(404) {
            true => forbidden("this connection does not come from the tailnet"),
            false => (StatusCode::BAD_GATEWAY, format!("tsk8s: cannot identify you: {api_error}")),
        })?;
        let caller = Caller::from_whois(&whois).map_err(forbidden)?;
        if !caller.may_request(request.uri().path()) {
            return Err(forbidden(
                "your grant requires this to be recorded, and this proxy does not record; connect through a kube-apiserver ProxyGroup, which does",
            ));
        }
        if self.mode == ProxyMode::Auth && is_from_another_site(request.headers()) {
            return Err(forbidden("a web page of another site may not act as its visitor"));
        }

        let downstream = hyper::upgrade::on(&mut request);
        let (mut head, body) = request.into_parts();
        drop_hop_headers(&mut head.headers);
        for name in ["host", "expect", "content-length"] {
            head.headers.remove(name);
        }
        if self.mode == ProxyMode::Auth {
            impersonate(&mut head.headers, &caller)
                .map_err(|_| forbidden("your name or groups hold characters that a header cannot"))?;
        }
        // Only the path is the caller's to choose, never the host.
        let path = head.uri.path_and_query().filter(|path| path.as_str().starts_with('/')).cloned();
        head.uri = path.ok_or((StatusCode::BAD_REQUEST, "tsk8s: the request has no path".to_owned()))?.into();
        (head.version, head.extensions) = (http::Version::HTTP_11, http::Extensions::new());
        let body = Limited::new(body, MAX_REQUEST_BYTES)
            .collect()
            .await
            .map_err(|error| (StatusCode::PAYLOAD_TOO_LARGE, format!("tsk8s: {error}")))?;
        let sent = self.upstream.send(Request::from_parts(head, body.to_bytes().into())).await;
        let mut response = sent.map_err(|error| {
            (StatusCode::BAD_GATEWAY, format!("tsk8s: no reply from the API server: {}", with_causes(&error)))
        })?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            drop_hop_headers(response.headers_mut());
            return Ok(response);
        }
        let upstream = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            if let (Ok(client), Ok(server)) = tokio::join!(downstream, upstream) {
                let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await;
            }
        });
        Ok(response.map(|_| Body::empty()))
    }
}

/// The tailnet identifies the device, whichever page in its browser sends the request. Only browsers send these.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    let Some(origin) = headers.get(ORIGIN) else { return false };
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    let origin = origin.to_str().ok().and_then(|origin| Some(origin.split_once("://")?.1));
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    !origin.zip(host).is_some_and(|(origin, host)| origin.eq_ignore_ascii_case(host))
}

fn words(headers: &HeaderMap, name: impl http::header::AsHeaderName) -> Vec<String> {
    let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).map(|word| word.trim().to_owned()).collect()
}

/// Must come before our own headers are added: `Connection` can name any header for removal.
fn drop_hop_headers(headers: &mut HeaderMap) {
    let named = words(headers, CONNECTION);
    let upgrade =
        headers.get(UPGRADE).filter(|_| named.iter().any(|word| word.eq_ignore_ascii_case("upgrade"))).cloned();
    let standard = [
        "connection",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    ];
    for name in named.iter().map(String::as_str).chain(standard) {
        headers.remove(name);
    }
    if let Some(protocol) = upgrade {
        headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
        headers.insert(UPGRADE, protocol);
    }
}

fn impersonate(headers: &mut HeaderMap, caller: &Caller) -> Result<(), http::header::InvalidHeaderValue> {
    let is_identity = |name: &&http::HeaderName| {
        *name == AUTHORIZATION || name.as_str().starts_with("impersonate-") || name.as_str().starts_with("x-remote-")
    };
    for name in headers.keys().filter(is_identity).cloned().collect::<Vec<_>>() {
        headers.remove(name);
    }
    // A WebSocket client can send a token as a subprotocol.
    let protocols: Vec<_> =
        words(headers, SEC_WEBSOCKET_PROTOCOL).into_iter().filter(|it| !it.starts_with("base64url.bearer.")).collect();
    headers.remove(SEC_WEBSOCKET_PROTOCOL);
    if !protocols.is_empty() {
        headers.insert(SEC_WEBSOCKET_PROTOCOL, protocols.join(", ").parse()?);
    }
    headers.insert("impersonate-user", HeaderValue::from_bytes(caller.user.as_bytes())?);
    for group in &caller.groups {
        headers.append("impersonate-group", HeaderValue::from_bytes(group.as_bytes())?);
    }
    Ok(())
}
