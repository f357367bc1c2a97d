//! `tsk8s await-node`, the init container before the API server proxy's tailscaled.
//!
//! The operator's Secret holds one node's keys. Two programs that use it at once take each other off the tailnet.

use crate::api::names::label;
use crate::api::{Kind, Object, kept, official};
use crate::cluster::Target;
use crate::install::{NAME, PROXY_NAME, SIDECAR};
use crate::shutdown::Shutdown;
use crate::text::printable;
use crate::world::Source;
use anyhow::{Result, anyhow};
use std::time::Duration;

const POLL_EVERY: Duration = Duration::from_secs(2);

/// `own_pod` is the Pod that this runs in.
pub async fn run(target: &Target, namespace: &str, own_pod: &str) -> Result<()> {
    let cluster = target.connect().await?;
    let source = Source::within(Kind::Pod, namespace);
    let wait = async {
        let mut told = String::new();
        loop {
            let why = match cluster.list(&source, |pod| pod).await {
                // Its Role may be applied a moment after its Deployment.
                Err(error) => format!("waiting to be able to list Pods: {error}"),
                Ok(pods) => match user_of_the_node(&pods.map(|list| list.objects).unwrap_or_default(), own_pod) {
                    Some(user) => format!("waiting for {} to end, as it uses the operator's node", user.key),
                    None => return,
                },
            };
            if why != told {
                tracing::info!("{}", printable(&why));
            }
            told = why;
            tokio::time::sleep(POLL_EVERY).await;
        }
    };
    Shutdown::on_signals().unless(wait).await.map_err(|why| anyhow!("{why} while another Pod used the node"))
}

/// Of our own Pods that wait here, the oldest goes first.
fn user_of_the_node<'a>(pods: &'a [Object], own_name: &str) -> Option<&'a Object> {
    let own = pods.iter().find(|pod| pod.name() == own_name);
    let is_ahead = |pod: &Object| {
        let Some(state) = kept::Pod::of(pod) else { return false };
        let has_sidecar = matches!(pod.label(label::APP_NAME), Some(NAME | PROXY_NAME))
            && state.spec.containers.iter().any(|container| container.name == SIDECAR);
        match state.status.phase.as_str() {
            "Succeeded" | "Failed" => false,
            "Running" => has_sidecar,
            _ => has_sidecar && own.is_none_or(|own| pod.seniority() < own.seniority()),
        }
    };
    pods.iter().find(|pod| pod.name() != own_name && (official::runs_in(pod) || is_ahead(pod)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn pod(name: &str, second: u8, container: &str, phase: &str) -> Object {
        let (created, labels) = (format!("2026-01-01T00:00:0{second}Z"), json!({label::APP_NAME: NAME}));
        let metadata = json!({"name": name, "namespace": "tailscale", "creationTimestamp": created, "labels": labels});
        let spec = json!({"containers": [{"name": container, "image": container}]});
        Object::from_value(Kind::Pod, json!({"metadata": metadata, "spec": spec, "status": {"phase": phase}}))
    }

    #[test]
    fn it_waits_for_the_official_operator_and_for_a_sidecar_that_is_ahead() {
        for (second, container, phase, waits) in [
            (9, "k8s-operator", "Pending", true),
            (1, "k8s-operator", "Failed", false),
            (1, SIDECAR, "Pending", true),
            (9, SIDECAR, "Pending", false),
            (9, SIDECAR, "Running", true),
            (1, NAME, "Running", false),
        ] {
            let pods = [pod("own", 5, SIDECAR, "Pending"), pod("other", second, container, phase)];
            assert_eq!(user_of_the_node(&pods, "own").is_some(), waits, "{second} {container} {phase}");
        }
    }
}
