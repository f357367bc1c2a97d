//! Joins a caller and a backend once they have agreed on a WebSocket.

use super::record::Record;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// A WebSocket has no next request at which a revoked grant could stop it.
const CHECK_GRANT_EVERY: Duration = Duration::from_secs(5);

pub async fn join(caller: OnUpgrade, backend: OnUpgrade, mut record: Box<Record>) {
    let (Ok(caller), Ok(backend)) = tokio::join!(caller, backend) else { return };
    let (mut caller, mut backend) = (TokioIo::new(caller), TokioIo::new(backend));
    tokio::select! {
        copied = tokio::io::copy_bidirectional(&mut caller, &mut backend) => {
            record.bytes = copied.map_or(0, |(_, to_the_caller)| to_the_caller);
        }
        () = until_revoked(&record) => record.error = "the caller no longer has the route's capability".into(),
    }
}

async fn until_revoked(record: &Record) {
    let Some(capability) = record.route.as_ref().and_then(|route| route.capability.as_ref()) else {
        return std::future::pending().await;
    };
    let (peer, gateway) = (&record.connection.peer, &record.connection.gateway);
    loop {
        sleep(CHECK_GRANT_EVERY).await;
        let caller = peer.caller(&gateway.tailscaled, gateway.table().head.service.as_deref(), Instant::now()).await;
        if !caller.is_ok_and(|caller| caller.grants_of(capability).is_some()) {
            return;
        }
    }
}
