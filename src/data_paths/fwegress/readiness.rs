//! The Pod condition that its readiness gate waits for.

use crate::api::Key;
use crate::cluster::Cluster;
use crate::cluster::pod_condition::{Condition, ReportError};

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
        Readiness { is_ready: false, reason, message: message.to_owned() }
    }

    pub async fn report(&self, cluster: &Cluster, pod: &Key) -> Result<(), ReportError> {
        let condition = Condition {
            name: "TailscaleRoutesReady",
            is_true: self.is_ready,
            reason: self.reason,
            message: &self.message,
        };
        condition.report(cluster, pod).await
    }
}
