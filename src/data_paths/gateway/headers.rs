//! What is checked in a request's head, taken out of it and added to it.

use super::identity::{Caller, Peer};
use crate::gateway_api::headers::{is_hop_by_hop, tells_of_the_caller};
use http::header::{CONNECTION, CONTENT_LENGTH, COOKIE, HOST, TE, TRANSFER_ENCODING, UPGRADE};
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Version};
use std::borrow::Cow;

const LOGIN: HeaderName = HeaderName::from_static("tailscale-user-login");
const NAME: HeaderName = HeaderName::from_static("tailscale-user-name");
const PICTURE: HeaderName = HeaderName::from_static("tailscale-user-profile-pic");
const INFO: HeaderName = HeaderName::from_static("tailscale-headers-info");
pub const CAPABILITIES: HeaderName = HeaderName::from_static("tailscale-app-capabilities");
const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");

/// An answer of the Gateway's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refusal(pub StatusCode, pub &'static str);

/// The host that a request is for, with its port. Requests that name two are refused.
pub fn authority(request: &Parts) -> Result<HeaderValue, Refusal> {
    let mut headers = request.headers.get_all(HOST).iter();
    let (header, is_repeated) = (headers.next(), headers.next().is_some());
    let in_target = request.uri.authority().map(|authority| authority.as_str());
    match (header, in_target) {
        (Some(header), Some(in_target)) if !header.as_bytes().eq_ignore_ascii_case(in_target.as_bytes()) => None,
        _ if is_repeated => None,
        (Some(header), _) => Some(header.clone()),
        (None, in_target) => in_target.and_then(|authority| authority.parse().ok()),
    }
    .ok_or(Refusal(StatusCode::BAD_REQUEST, "the request must name one host"))
}

/// The host in lower case, without its port or a dot at its end.
pub fn host_in(authority: &HeaderValue) -> Result<Cow<'_, str>, Refusal> {
    let text = authority.to_str().unwrap_or_default();
    let is_plain = text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
    if is_plain && (1..=253).contains(&text.len()) && !text.ends_with('.') {
        return Ok(text.into());
    }
    let with_port = text.rsplit_once(':').filter(|_| !text.ends_with(']'));
    let (host, port) = with_port.unwrap_or((text, ""));
    let host = host.strip_suffix('.').unwrap_or(host);
    let is_valid = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => host.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_')),
    };
    if !is_valid || !(1..=253).contains(&host.len()) || !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Refusal(StatusCode::BAD_REQUEST, "the host is malformed"));
    }
    let has_capitals = host.bytes().any(|byte| byte.is_ascii_uppercase());
    Ok(if has_capitals { host.to_ascii_lowercase().into() } else { host.into() })
}

fn words(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).map(str::trim)
}

pub fn has_word(headers: &HeaderMap, name: HeaderName, word: &str) -> bool {
    words(headers, name).any(|found| found.eq_ignore_ascii_case(word))
}

pub fn remove_where(headers: &mut HeaderMap, is_unwanted: impl Fn(&str) -> bool) {
    for name in Vec::from_iter(headers.keys().filter(|name| is_unwanted(name.as_str())).cloned()) {
        headers.remove(name);
    }
}

/// `Connection` can name any header for removal, so this must come before any header of ours is added.
pub fn drop_hop_headers(headers: &mut HeaderMap) {
    while let Some(name) = headers.keys().find(|name| is_hop_by_hop(name.as_str())).cloned() {
        if name == CONNECTION {
            let values = headers.get_all(CONNECTION).iter().filter(|value| *value != "keep-alive");
            let words = values.flat_map(|value| value.as_bytes().split(|byte| *byte == b','));
            for named in Vec::from_iter(words.filter_map(|word| HeaderName::from_bytes(word.trim_ascii()).ok())) {
                headers.remove(named);
            }
        }
        headers.remove(name);
    }
}

/// A caller of HTTP/1.0 does not count, since it may wait for the connection's end even if it knows the response's length.
pub fn promises_to_close(request: &Parts) -> bool {
    request.version == Version::HTTP_11 && has_word(&request.headers, CONNECTION, "close")
}

/// Takes out what a caller may not pass on. Returns whether the request asks for a WebSocket.
///
/// No other upgrade is passed on: after one to HTTP/2, the caller could send the backend requests that no route has seen.
pub fn clean(request: &mut Parts) -> Result<bool, Refusal> {
    let headers = &mut request.headers;
    remove_where(headers, tells_of_the_caller);
    if request.version == Version::HTTP_2 {
        join_cookies(headers);
    }
    if !headers.keys().any(|name| is_hop_by_hop(name.as_str())) {
        return Ok(false);
    }
    if headers.contains_key(TRANSFER_ENCODING) {
        let codings = Vec::from_iter(words(headers, TRANSFER_ENCODING));
        if !matches!(codings[..], [only] if only.eq_ignore_ascii_case("chunked")) {
            return Err(Refusal(StatusCode::NOT_IMPLEMENTED, "the only transfer coding is chunked"));
        }
        headers.remove(CONTENT_LENGTH);
    }
    let is_websocket = request.method == Method::GET
        && request.version == Version::HTTP_11
        && has_word(headers, CONNECTION, "upgrade")
        && has_word(headers, UPGRADE, "websocket");
    let takes_trailers = has_word(headers, TE, "trailers");
    drop_hop_headers(headers);
    if takes_trailers {
        headers.insert(TE, HeaderValue::from_static("trailers"));
    }
    Ok(is_websocket)
}

/// HTTP/2 may split the cookies over several headers, which HTTP/1.1 does not allow.
fn join_cookies(headers: &mut HeaderMap) {
    let cookies = Vec::from_iter(headers.get_all(COOKIE).iter().map(HeaderValue::as_bytes));
    if cookies.len() > 1
        && let Ok(joined) = HeaderValue::from_bytes(&cookies.join(&b"; "[..]))
    {
        headers.insert(COOKIE, joined);
    }
}

pub fn mark_as_websocket(headers: &mut HeaderMap) {
    headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
}

pub fn add_origin(headers: &mut HeaderMap, peer: &Peer, authority: &HeaderValue, has_tls: bool) {
    headers.reserve(9);
    headers.insert(HOST, authority.clone());
    headers.insert(FORWARDED_FOR, peer.address_header.clone());
    headers.insert(FORWARDED_HOST, authority.clone());
    let scheme =
        if has_tls { const { HeaderValue::from_static("https") } } else { const { HeaderValue::from_static("http") } };
    headers.insert(FORWARDED_PROTO, scheme);
}

/// The headers that `tailscale serve` sends.
pub fn add_identity(headers: &mut HeaderMap, caller: &Caller) {
    let Some(user) = &caller.user else { return };
    headers.insert(LOGIN, user.login_header.clone());
    headers.insert(NAME, user.name_header.clone());
    headers.insert(PICTURE, user.picture_header.clone());
    headers.insert(INFO, const { HeaderValue::from_static("https://tailscale.com/s/serve-headers") });
}

pub fn remove_identity(headers: &mut HeaderMap) {
    for name in [LOGIN, NAME, PICTURE, INFO] {
        headers.remove(name);
    }
}
