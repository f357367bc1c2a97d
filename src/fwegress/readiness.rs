//! The Pod condition that its readiness gate waits for.

use crate::api::Key;
use crate::cluster::Cluster;
use crate::proxy::parts::condition;
use serde_json::json;

const CONDITION: &str = "TailscaleRoutesReady";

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
    pub async fn report(&self, cluster: &Cluster, pod: &Key) -> Result<(), String> {
        let live = cluster.get(pod).await.map_err(|fault| format!("cannot read {pod}: {fault}"))?;
        let body = live.ok_or_else(|| format!("{pod} does not exist; check POD_NAME and the namespace"))?.body();
        let (held, status) = (condition(&body, CONDITION), if self.is_ready { "True" } else { "False" });
        if held["status"] == status && held["reason"] == self.reason && held["message"] == self.message {
            return Ok(());
        }
        let since = if held["status"] == status {
            held["lastTransitionTime"].clone()
        } else {
            format!("{:.0}", jiff::Timestamp::now()).into()
        };
        let fresh = json!({"type": CONDITION, "status": status, "reason": self.reason, "message": self.message, "lastTransitionTime": since});
        let patched = cluster.patch(pod, "/status", &json!({"status": {"conditions": [fresh]}})).await;
        patched.map(drop).map_err(|fault| format!("cannot set {CONDITION} on {pod}: {fault}"))
    }
}
