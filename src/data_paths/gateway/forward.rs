//! Carries out a rule for a request that it has accepted: mirrors, timeouts and retries.

use super::backend::{self, BackendError, copy_of, with_body};
use super::headers::Refusal;
use super::record::Record;
use super::reply::{Content, Download, Reply};
use super::rule::Rule;
use super::state::Gateway;
use super::upload::Upload;
use crate::workloads::config::gateway::{Retry, Target};
use http::{Request, Response, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Body;
use std::rc::Rc;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout, timeout_at};

/// A longer body is not kept in memory, so its request is not retried.
const MOST_BYTES_TO_RETRY: u64 = 64 << 10;
const MOST_MIRRORS_UNDER_WAY: usize = 512;
const MIRROR_LIMIT: Duration = Duration::from_secs(30);

const TIMED_OUT: Refusal = Refusal(StatusCode::GATEWAY_TIMEOUT, "the backend did not answer in time");

/// Sends copies of the request, whose responses nobody waits for.
pub fn start_mirrors(gateway: &Rc<Gateway>, rule: &Rule, request: &mut Request<Upload>) {
    for mirror in &rule.mirrors {
        let is_chosen = fastrand::u32(..mirror.out_of.max(1)) < mirror.share;
        if !is_chosen || mirror.target.is_unusable || gateway.mirrors_under_way.get() >= MOST_MIRRORS_UNDER_WAY {
            continue;
        }
        let Some(body) = request.body_mut().for_a_mirror() else { continue };
        let (mut copy, gateway, target) = (with_body(request, body), gateway.clone(), mirror.target.clone());
        gateway.mirrors_under_way.update(|count| count + 1);
        tokio::task::spawn_local(async move {
            let exchange = async {
                let Ok((response, _)) = backend::send(&gateway, &target, &mut copy).await else { return };
                // Only a response that has been read leaves its connection usable.
                let mut body = Reply { content: Content::Backend(response.into_body()), record: None };
                while let Some(Ok(_)) = body.frame().await {}
            };
            let _ = timeout(MIRROR_LIMIT, exchange).await;
            gateway.mirrors_under_way.update(|count| count - 1);
        });
    }
}

pub async fn forward(
    record: &mut Record,
    rule: &Rule,
    target: &Target,
    request: &mut Request<Upload>,
) -> Result<Response<Download>, Refusal> {
    if rule.timeout.is_none() && rule.backend_timeout.is_none() && rule.retry.is_none() {
        let sent = backend::send(&record.connection.gateway, target, request).await;
        return conclude(record, sent);
    }
    // Boxed, so that the usual request does not carry the room for timers.
    let deadline = rule.timeout.map(|limit| record.began + limit);
    let attempts = Box::pin(with_retries(record, rule, target, request, deadline));
    match deadline {
        Some(deadline) => timeout_at(deadline, attempts).await.unwrap_or(Err(TIMED_OUT)),
        None => attempts.await,
    }
}

async fn with_retries(
    record: &mut Record,
    rule: &Rule,
    target: &Target,
    request: &mut Request<Upload>,
    deadline: Option<Instant>,
) -> Result<Response<Download>, Refusal> {
    let no_retry = Retry::default();
    let retry = rule.retry.as_deref().unwrap_or(&no_retry);
    if retry.attempts > 0 && request.body().size_hint().exact().is_some_and(|size| size <= MOST_BYTES_TO_RETRY) {
        let whole = request.body_mut().collect().await;
        let whole = whole.map_err(|_| Refusal(StatusCode::BAD_REQUEST, "the request's body was cut short"))?;
        *request.body_mut() = Upload::Whole(whole.to_bytes());
    }
    let mut retries_left = retry.attempts;
    loop {
        let spare = if retries_left > 0 { copy_of(request) } else { None };
        let own_deadline = rule.backend_timeout.map(|limit| Instant::now() + limit);
        let attempt = backend::send(&record.connection.gateway, target, request);
        let sent = match own_deadline {
            Some(deadline) => timeout_at(deadline, attempt).await.unwrap_or(Err(BackendError::TimedOut)),
            None => attempt.await,
        };
        let has_failed = match &sent {
            Ok((response, _)) => retry.codes.contains(&response.status().as_u16()),
            Err(error) => !matches!(error, BackendError::Unusable(_)),
        };
        let Some(again) = spare.filter(|_| has_failed) else {
            let mut response = conclude(record, sent)?;
            response.body_mut().end_by(deadline.into_iter().chain(own_deadline).min());
            return Ok(response);
        };
        drop(sent);
        (*request, retries_left) = (again, retries_left - 1);
        sleep(Duration::from_millis(retry.backoff_ms)).await;
    }
}

/// The cause of a failure goes into the log. The caller learns nothing of the cluster's addresses.
fn conclude(
    record: &mut Record,
    sent: Result<(Response<Download>, std::net::SocketAddr), BackendError>,
) -> Result<Response<Download>, Refusal> {
    match sent {
        Ok((response, address)) => {
            record.backend = Some(address);
            Ok(response)
        }
        Err(BackendError::Failed(address, why)) => {
            (record.backend, record.error) = (Some(address), why.into());
            Err(Refusal(StatusCode::BAD_GATEWAY, "the backend did not answer"))
        }
        Err(BackendError::Unusable(why)) => Err(Refusal(StatusCode::INTERNAL_SERVER_ERROR, why)),
        Err(BackendError::NoEndpoint) => {
            Err(Refusal(StatusCode::SERVICE_UNAVAILABLE, "the backend has no ready endpoint"))
        }
        Err(BackendError::TimedOut) => Err(TIMED_OUT),
    }
}
