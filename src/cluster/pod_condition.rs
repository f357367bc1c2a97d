//! A condition that a program sets on its own Pod.

use super::Cluster;
use crate::api::{Key, Part, kept};
use crate::api_error::ApiError;
use k8s_openapi::api::core::v1::PodCondition;
use serde_json::json;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("cannot read {0}: {1}")]
    Read(Key, ApiError),
    #[error("{0} does not exist; check POD_NAME and the namespace")]
    NoPod(Key),
    #[error("cannot set {1} on {0}: {2}")]
    Write(Key, &'static str, ApiError),
}

pub struct Condition<'a> {
    pub name: &'static str,
    pub is_true: bool,
    pub reason: &'static str,
    pub message: &'a str,
}

impl Condition<'_> {
    /// Patches this one condition, and only if it differs.
    pub async fn report(&self, cluster: &Cluster, pod: &Key) -> Result<(), ReportError> {
        let live = cluster.get(pod).await.map_err(|error| ReportError::Read(pod.clone(), error))?;
        let live = live.ok_or_else(|| ReportError::NoPod(pod.clone()))?;
        let held = kept::Pod::of(&live).and_then(|live| live.condition(self.name).cloned()).unwrap_or_default();
        let mut fresh = PodCondition {
            type_: self.name.into(),
            status: if self.is_true { "True" } else { "False" }.into(),
            reason: Some(self.reason.into()),
            message: Some(crate::text::cut(self.message, 1000).into()),
            ..held.clone()
        };
        if fresh == held {
            return Ok(());
        }
        if fresh.status != held.status {
            fresh.last_transition_time = Some(crate::time::for_kubernetes(jiff::Timestamp::now()));
        }
        let patched = cluster.patch(pod, Part::Status, &json!({"status": {"conditions": [fresh]}})).await;
        patched.map(drop).map_err(|error| ReportError::Write(pod.clone(), self.name, error))
    }
}
