//! The Lease that makes one writer at a time.
//!
//! Expiry is judged by how long the record has been seen unchanged, so clocks need not agree. A record that is old by
//! our clock too is watched only for as long as a live holder would take to renew it.

use super::Cluster;
use crate::api::{Key, Kind, Object, Part, names};
use crate::api_error::ApiError;
use crate::metrics::METRICS;
use crate::shutdown::{Interruption, Shutdown};
use k8s_openapi::api::coordination::v1::LeaseSpec;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout_at};

const DURATION: Duration = Duration::from_secs(15);
/// A holder that has failed to renew for this long stops writing, which leaves time for its last write to complete.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const WATCH_AN_OLD_RECORD_FOR: Duration = Duration::from_secs(5);
const POLL_EVERY: Duration = Duration::from_millis(500);

/// One process's attempts to get the Lease.
pub struct Contender {
    cluster: Cluster,
    key: Key,
    identity: String,
    seen: Option<(String, Instant)>,
    /// The record has not changed since we first saw it, and says that it lapsed.
    looks_abandoned: bool,
}

pub enum Attempt {
    Won(Box<Lease>),
    HeldBy(String),
}

#[derive(Debug, thiserror::Error)]
pub enum LeaseError {
    #[error("cannot take {0}: {1}")]
    Request(Key, ApiError),
    #[error("{0} is held by {1}; let that finish, or raise --lock-timeout")]
    Held(Key, String),
}

/// What a writer checks before and during each write.
#[derive(Clone)]
pub struct Tenure {
    pub ended: Shutdown,
    key: Key,
    valid_until: Arc<Mutex<Instant>>,
}

pub struct Lease {
    pub tenure: Tenure,
    cluster: Cluster,
    key: Key,
    identity: String,
    renewal: tokio::task::JoinHandle<()>,
}

fn now() -> String {
    format!("{:.6}", jiff::Timestamp::now())
}

fn holder_of(lease: &Object) -> String {
    lease.spec::<LeaseSpec>().ok().and_then(|spec| spec.holder_identity).unwrap_or_default()
}

/// By our own clock.
fn has_lapsed(lease: &Object) -> bool {
    let renewed = lease.spec::<LeaseSpec>().ok().and_then(|spec| spec.renew_time);
    renewed.is_some_and(|time| jiff::Timestamp::now().as_second() - time.0.as_second() > DURATION.as_secs() as i64)
}

fn guarded(lease: &Object, spec: Value) -> Value {
    json!({"metadata": {"resourceVersion": lease.meta.resource_version}, "spec": spec})
}

impl Contender {
    pub fn new(cluster: &Cluster, namespace: &str, command: &str) -> Contender {
        let host = super::connect::host_name();
        let identity = format!(
            "tsk8s {command} on {} ({:08x})",
            crate::text::or_default(&host, "an unnamed host"),
            fastrand::u32(..)
        );
        Contender {
            cluster: cluster.clone(),
            key: Kind::Lease.key(namespace, names::LEASE),
            identity,
            seen: None,
            looks_abandoned: false,
        }
    }

    pub async fn attempt(&mut self) -> Result<Attempt, ApiError> {
        let live = self.cluster.get(&self.key).await?;
        let spec = json!({"holderIdentity": self.identity, "leaseDurationSeconds": DURATION.as_secs(), "acquireTime": now(), "renewTime": now()});
        let started = Instant::now();
        let written = match live {
            None => {
                let lease = Object::from_value(
                    Kind::Lease,
                    json!({"metadata": {"name": &*self.key.name, "namespace": &*self.key.namespace}, "spec": spec}),
                );
                self.cluster.create(Kind::Lease, &lease.to_value()).await
            }
            Some(live) => {
                let holder = holder_of(&live);
                let is_renewed = self.seen.as_ref().is_some_and(|(version, _)| *version != live.meta.resource_version);
                self.looks_abandoned =
                    (self.seen.is_none() || self.looks_abandoned) && !is_renewed && has_lapsed(&live);
                let limit = if self.looks_abandoned { WATCH_AN_OLD_RECORD_FOR } else { DURATION };
                let seen = self.seen.take().filter(|(version, _)| *version == live.meta.resource_version);
                let (_, since) = self.seen.insert(seen.unwrap_or((live.meta.resource_version.clone(), started)));
                if !holder.is_empty() && holder != self.identity && since.elapsed() < limit {
                    return Ok(Attempt::HeldBy(holder));
                }
                self.cluster.patch(&self.key, Part::Object, &guarded(&live, spec)).await
            }
        };
        match written {
            Ok(lease) => Ok(Attempt::Won(Box::new(self.hold(lease, started)))),
            Err(error) if error.is(409) => Ok(Attempt::HeldBy("a run that has just started".into())),
            Err(error) => Err(error),
        }
    }

    pub async fn pause(&self) {
        sleep(POLL_EVERY).await;
    }

    pub async fn acquire(mut self, patience: Duration) -> Result<Lease, LeaseError> {
        let (started, mut has_told) = (Instant::now(), false);
        loop {
            match self.attempt().await.map_err(|error| LeaseError::Request(self.key.clone(), error))? {
                Attempt::Won(lease) => return Ok(*lease),
                Attempt::HeldBy(holder) if started.elapsed() >= patience && !self.looks_abandoned => {
                    return Err(LeaseError::Held(self.key, holder));
                }
                Attempt::HeldBy(holder) if !std::mem::replace(&mut has_told, true) => {
                    tracing::info!("waiting for {}, which is held by {}", self.key, crate::text::printable(&holder));
                }
                Attempt::HeldBy(_) => {}
            }
            self.pause().await;
        }
    }

    fn hold(&self, mut lease: Object, started: Instant) -> Lease {
        let tenure = Tenure {
            ended: Shutdown::default(),
            key: self.key.clone(),
            valid_until: Arc::new(Mutex::new(started + GIVE_UP_AFTER)),
        };
        let (cluster, identity, kept) = (self.cluster.clone(), self.identity.clone(), tenure.clone());
        METRICS.leader.set(1);
        let renewal = tokio::spawn(async move {
            let why = loop {
                let renewal = async {
                    sleep(RENEW_EVERY).await;
                    (Instant::now(), renew(&cluster, &lease, &identity).await)
                };
                match timeout_at(kept.deadline(), renewal).await {
                    Ok((started, Ok(Some(renewed)))) => {
                        lease = renewed;
                        *kept.valid_until.lock().unwrap_or_else(PoisonError::into_inner) = started + GIVE_UP_AFTER;
                    }
                    Ok((_, Ok(None))) => break Interruption::LeaseTaken(lease.key),
                    Ok((_, Err(_))) => {}
                    Err(_) => break Interruption::LeaseLapsed(lease.key),
                }
            };
            METRICS.leader.set(0);
            kept.ended.request(why);
        });
        Lease { tenure, cluster: self.cluster.clone(), key: self.key.clone(), identity: self.identity.clone(), renewal }
    }
}

async fn if_held(cluster: &Cluster, key: &Key, identity: &str) -> Result<Option<Object>, ApiError> {
    Ok(cluster.get(key).await?.filter(|lease| holder_of(lease) == identity))
}

async fn renew(cluster: &Cluster, lease: &Object, identity: &str) -> Result<Option<Object>, ApiError> {
    match cluster.patch(&lease.key, Part::Object, &guarded(lease, json!({"renewTime": now()}))).await {
        // The conflict may be with our own renewal, whose reply was lost.
        Err(error) if error.is(409) || error.is(404) => match if_held(cluster, &lease.key, identity).await? {
            Some(fresh) => {
                cluster.patch(&lease.key, Part::Object, &guarded(&fresh, json!({"renewTime": now()}))).await.map(Some)
            }
            None => Ok(None),
        },
        renewed => renewed.map(Some),
    }
}

impl Tenure {
    fn deadline(&self) -> Instant {
        *self.valid_until.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a write while the Lease is certainly held. The clock is checked first, as the process may have been frozen.
    pub async fn guard<T>(&self, write: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
        let mut write = std::pin::pin!(write);
        let checked = std::future::poll_fn(|context| {
            if Instant::now() >= self.deadline() {
                self.ended.request(Interruption::LeaseLapsed(self.key.clone()));
                return std::task::Poll::Ready(Err(ApiError::local("lost the Lease")));
            }
            write.as_mut().poll(context)
        });
        self.ended.unless(checked).await.map_err(|why| ApiError::local(why.to_string()))?
    }
}

impl Lease {
    pub async fn release(self) {
        self.renewal.abort();
        self.tenure.ended.request(Interruption::LeaseReleased);
        METRICS.leader.set(0);
        let release = async {
            // Twice, in case a renewal was still on its way.
            for _ in 0..2 {
                let Some(lease) = if_held(&self.cluster, &self.key, &self.identity).await? else { break };
                match self
                    .cluster
                    .patch(&self.key, Part::Object, &guarded(&lease, json!({"holderIdentity": null})))
                    .await
                {
                    Err(error) if error.is(409) => {}
                    released => return released.map(drop),
                }
            }
            Ok::<(), ApiError>(())
        };
        if !matches!(tokio::time::timeout(Duration::from_secs(3), release).await, Ok(Ok(()))) {
            tracing::warn!("could not release {}; it lapses in {} s", self.key, DURATION.as_secs());
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.renewal.abort();
    }
}
