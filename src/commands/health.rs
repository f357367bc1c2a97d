//! `/healthz`, `/readyz` and `/metrics`.

use crate::data_paths::{accept, probes};
use crate::metrics::METRICS;
use crate::tailscale::local::LocalApi;
use anyhow::{Result, anyhow};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use tokio::net::TcpListener;

/// Returns the flag behind `/readyz`. A `tailscaled` beside us offers every loopback port to the tailnet, and what
/// comes that way is refused.
pub async fn serve(listen: &str, tailscaled: Option<LocalApi>) -> Result<Arc<AtomicBool>> {
    let is_ready = Arc::new(AtomicBool::new(false));
    let bound = match listen.strip_prefix(':') {
        _ if listen.is_empty() => return Ok(is_ready),
        Some(port) => match TcpListener::bind(format!("[::]:{port}")).await {
            Err(_) => TcpListener::bind(format!("0.0.0.0:{port}")).await,
            both_families => both_families,
        },
        None => TcpListener::bind(listen).await,
    };
    let listener =
        bound.map_err(|error| anyhow!("cannot listen on {listen}: {error}; choose another address with --listen"))?;
    let flag = is_ready.clone();
    tokio::spawn(async move {
        loop {
            let (stream, peer) = accept(&listener).await;
            let (flag, tailscaled) = (flag.clone(), tailscaled.clone());
            // tailscaled knows a connection for certain only once it has passed a request on.
            let answer = move |request: http::Request<_>| {
                let (flag, tailscaled) = (flag.clone(), tailscaled.clone());
                async move {
                    if let Some(tailscaled) = tailscaled
                        && tailscaled.may_have_forwarded(peer).await
                    {
                        return http::Response::builder().status(403).body("not served to the tailnet\n".into());
                    }
                    probes::reply(request.uri().path(), flag.load(Ordering::Relaxed), || METRICS.text())
                }
            };
            let mut server = hyper::server::conn::http1::Builder::new();
            tokio::spawn(
                server
                    .timer(TokioTimer::new())
                    .serve_connection(TokioIo::new(stream), hyper::service::service_fn(answer)),
            );
        }
    });
    Ok(is_ready)
}
