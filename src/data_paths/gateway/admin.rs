//! What the kubelet and Prometheus ask. It listens on the Pod's own address, which peers on the tailnet cannot reach.

use super::state::Gateway;
use super::tailnet::Forwarding;
use crate::data_paths::{accept, probes};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::rc::Rc;
use tokio::net::TcpListener;
use tokio::sync::watch;

/// Never returns. `/drained` answers once `is_drained` holds: tailscaled's container waits for it before it stops.
pub async fn serve(
    listener: TcpListener,
    gateway: Rc<Gateway>,
    forwarding: Rc<Forwarding>,
    is_drained: watch::Sender<bool>,
) {
    loop {
        let (stream, _) = accept(&listener).await;
        let (gateway, forwarding, is_drained) = (gateway.clone(), forwarding.clone(), is_drained.clone());
        tokio::task::spawn_local(async move {
            let answer = async |request: http::Request<hyper::body::Incoming>| {
                let mut path = request.uri().path();
                if path == crate::workloads::config::gateway::DRAINED_PATH {
                    let _ = is_drained.subscribe().wait_for(|is_drained| *is_drained).await;
                    path = "/healthz";
                }
                probes::reply(path, forwarding.is_in_place.get(), || gateway.metrics.text())
            };
            let mut server = hyper::server::conn::http1::Builder::new();
            let service = hyper::service::service_fn(&answer);
            let _ = server.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await;
        });
    }
}
