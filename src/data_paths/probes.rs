//! The answers to `/healthz`, `/readyz` and `/metrics`.

use bytes::Bytes;
use http_body_util::Full;

pub fn reply(
    path: &str,
    is_ready: bool,
    metrics: impl FnOnce() -> String,
) -> http::Result<http::Response<Full<Bytes>>> {
    let (status, content_type, body) = match path {
        "/metrics" => (200, "application/openmetrics-text; version=1.0.0; charset=utf-8", metrics()),
        "/readyz" if !is_ready => (503, "text/plain", "not ready\n".to_owned()),
        "/healthz" | "/readyz" => (200, "text/plain", "ok\n".to_owned()),
        _ => (404, "text/plain", "try /healthz, /readyz or /metrics\n".to_owned()),
    };
    http::Response::builder().status(status).header("content-type", content_type).body(body.into())
}
