//! The Pod condition that its readiness gate waits for.

use crate::api::{Key, Part, kept};
use crate::api_error::ApiError;
use crate::cluster::Cluster;
use k8s_openapi::api::core::v1::PodCondition;
use serde_json::json;

const CONDITION: &str = "TailscaleRoutesReady";

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("cannot read {0}: {1}")]
    Read(Key, ApiError),
    #[error("{0} does not exist; check POD_NAME and the namespace")]
    NoPod(Key),
    #[error("cannot set {CONDITION} on {0}: {1}")]
    Write(Key, ApiError),
}

#[derive(Clone, PartialEq)]
pub struct Readiness {
    pub is_ready: bool,
    pub reason: &'static str,
    pub message: String,
}

impl Readiness {
    pub fn ready() -> Readiness {
        Readiness {
            is_ready: true,
            reason: "RoutesProgrammed",
            message: "the kernel has rules for at least one backend".into(),
        }
    }

    pub fn not(reason: &'static str, message: &str) -> Readiness {
        Readiness { is_ready: false, reason, message: crate::text::cut(message, 1000).to_owned() }
    }

    /// Patches this one condition, and only if it differs.
    pub async fn report(&self, cluster: &Cluster, pod: &Key) -> Result<(), ReportError> {
        let live = cluster.get(pod).await.map_err(|error| ReportError::Read(pod.clone(), error))?;
        let live = live.ok_or_else(|| ReportError::NoPod(pod.clone()))?;
        let held = kept::Pod::of(&live).and_then(|live| live.condition(CONDITION).cloned()).unwrap_or_default();
        let mut fresh = PodCondition {
            type_: CONDITION.into(),
            status: if self.is_ready { "True" } else { "False" }.into(),
            reason: Some(self.reason.into()),
            message: Some(self.message.clone()),
            ..held.clone()
        };
        if fresh == held {
            return Ok(());
        }
        if fresh.status != held.status {
            fresh.last_transition_time = Some(crate::time::for_kubernetes(jiff::Timestamp::now()));
        }
        let patched = cluster.patch(pod, Part::Status, &json!({"status": {"conditions": [fresh]}})).await;
        patched.map(drop).map_err(|error| ReportError::Write(pod.clone(), error))
    }
}
