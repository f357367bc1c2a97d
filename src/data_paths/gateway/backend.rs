//! Sends one request to one of a Service's endpoints.

use super::lean_client::LeanClient;
use super::pool::{Client, Endpoint, HyperSender, Sender};
use super::reply::{Download, Source};
use super::response_syntax::announced_length;
use super::state::Gateway;
use super::upload::Upload;
use crate::text::with_causes;
use crate::workloads::config::gateway::Target;
use http::header::{CONTENT_LENGTH, HOST, TRANSFER_ENCODING, UPGRADE};
use http::uri::{Authority, Scheme};
use http::{HeaderValue, Request, Response, StatusCode, Uri, Version};
use hyper::body::Body;
use std::net::SocketAddr;
use std::rc::Rc;

/// How many endpoints may refuse a connection before the request fails.
const MOST_FAILED_ENDPOINTS: usize = 3;

pub enum BackendError {
    /// Its certificates are missing, or the request cannot be expressed in HTTP/2.
    Unusable(&'static str),
    NoEndpoint,
    Failed(SocketAddr, String),
    TimedOut,
}

/// Of one attempt.
struct Failure {
    why: String,
    /// Whether the request is still whole, and may be sent again.
    may_repeat: bool,
}

/// `None` if the body can be sent only once.
pub fn copy_of(request: &Request<Upload>) -> Option<Request<Upload>> {
    Some(with_body(request, request.body().again()?))
}

pub fn with_body(request: &Request<Upload>, body: Upload) -> Request<Upload> {
    let mut copy = Request::new(body);
    *copy.method_mut() = request.method().clone();
    *copy.uri_mut() = request.uri().clone();
    *copy.headers_mut() = request.headers().clone();
    copy
}

/// HTTP/2 has the scheme and the host in the request's target.
fn make_http2(request: &mut Request<Upload>, has_tls: bool) -> Option<()> {
    let mut target = request.uri().clone().into_parts();
    target.scheme = Some(if has_tls { Scheme::HTTPS } else { Scheme::HTTP });
    target.authority = Some(Authority::try_from(request.headers_mut().remove(HOST)?.as_bytes()).ok()?);
    (*request.uri_mut(), *request.version_mut()) = (Uri::from_parts(target).ok()?, Version::HTTP_2);
    Some(())
}

/// Returns the response, and who sent it. The request is used up, and is borrowed only since it is large to move.
///
/// A request that no backend can have seen is tried elsewhere. So is one that may be repeated, if it met a connection
/// which the backend had just closed.
pub async fn send(
    gateway: &Rc<Gateway>,
    target: &Target,
    request: &mut Request<Upload>,
) -> Result<(Response<Download>, SocketAddr), BackendError> {
    let tls = match &target.tls {
        Some(tls) => {
            let client = gateway.tls.borrow().client(tls, gateway.table.borrow().head.has_client_certificate);
            Some(Box::new(client.ok_or(BackendError::Unusable("the certificates for the backend are missing"))?))
        }
        None => None,
    };
    let client = if target.is_http2 && !request.headers().contains_key(UPGRADE) {
        make_http2(request, tls.is_some()).ok_or(BackendError::Unusable("the host does not suit HTTP/2"))?;
        Client::Http2
    } else if LeanClient::can_send(request) {
        Client::Lean
    } else {
        if !request.body().is_end_stream() && !request.headers().contains_key(CONTENT_LENGTH) {
            // Left to itself, hyper would drop a body of unknown length from a GET.
            request.headers_mut().insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
        }
        Client::Http1
    };

    let (mut failed, mut last_error) = (Vec::new(), BackendError::NoEndpoint);
    while failed.len() < MOST_FAILED_ENDPOINTS {
        let Some(address) = gateway.endpoints.borrow().choose(target, &failed) else { break };
        let endpoint = Endpoint { address, tls: tls.as_ref().map(|tls| tls.id), client };
        let (sender, is_reused) = match gateway.pool.take(&endpoint) {
            Some(sender) => (sender, true),
            // Boxed, so that the usual request does not carry the room for a handshake.
            None => match Box::pin(gateway.pool.connect(endpoint, tls.as_deref())).await {
                Ok(sender) => (sender, false),
                Err(why) => {
                    failed.push(address);
                    last_error = BackendError::Failed(address, why);
                    continue;
                }
            },
        };
        let failure = match sender {
            Sender::Lean(mut lean) => match lean.send(request).await {
                Ok(()) => {
                    let head =
                        lean.read_head(request).await.map_err(|it| BackendError::Failed(address, with_causes(&it)))?;
                    return Ok((head.map(|()| Download::new(Source::Lean(lean), gateway, endpoint)), address));
                }
                Err(error) => Failure { why: with_causes(&error), may_repeat: is_reused },
            },
            // Boxed, so that the usual request does not carry the room for this.
            Sender::Hyper(sender) => match Box::pin(send_with_hyper(sender, request, is_reused)).await {
                Ok(response) => return Ok((response.map(|source| Download::new(source, gateway, endpoint)), address)),
                Err(failure) => failure,
            },
        };
        last_error = BackendError::Failed(address, failure.why);
        if !failure.may_repeat {
            break;
        }
        if is_reused { gateway.pool.forget(&endpoint) } else { failed.push(address) }
    }
    Err(last_error)
}

async fn send_with_hyper(
    mut sender: HyperSender,
    request: &mut Request<Upload>,
    is_reused: bool,
) -> Result<Response<Source>, Failure> {
    let spare = if is_reused && request.method().is_idempotent() { copy_of(request) } else { None };
    let sent = match &mut sender {
        HyperSender::Http1(sender) => sender.try_send_request(std::mem::take(request)).await,
        HyperSender::Http2(sender) => sender.try_send_request(std::mem::take(request)).await,
    };
    let mut response = match sent {
        Ok(response) => response,
        Err(mut error) => {
            let again = error.take_message().or(spare);
            let failure = Failure { why: with_causes(error.error()), may_repeat: again.is_some() };
            *request = again.unwrap_or_default();
            return Err(failure);
        }
    };
    announced_length(response.version(), response.headers_mut())
        .map_err(|error| Failure { why: error.to_string(), may_repeat: false })?;
    // An HTTP/2 connection never left the pool, and one that has been upgraded never returns.
    let returns = matches!(sender, HyperSender::Http1(_)) && response.status() != StatusCode::SWITCHING_PROTOCOLS;
    Ok(response.map(|incoming| Source::Hyper { incoming, has_ended: false, sender: returns.then_some(sender) }))
}
