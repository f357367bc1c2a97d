//! Starts the Pods in the operator's namespace, and plays their containers. The image `typo` cannot be pulled.

use super::{PODS, SECRETS, WORKLOADS, eventually, http, tailscale};
use crate::fakes::proxy::{self, Objects};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

pub fn by_name(list: &Value) -> Objects {
    let named = |item: &Value| (item["metadata"]["name"].as_str().unwrap().to_owned(), item.clone());
    list["items"].as_array().into_iter().flatten().map(named).collect()
}

#[derive(Default)]
struct State {
    is_paused: AtomicBool,
    idle_rounds: AtomicUsize,
}

pub struct Kubelet(Arc<State>);

impl Kubelet {
    pub fn start(port: u16, tailscale: Arc<tailscale::Api>) -> Kubelet {
        let state = Arc::new(State::default());
        let shared = Arc::downgrade(&state);
        std::thread::spawn(move || {
            while let Some(state) = shared.upgrade() {
                if state.is_paused.load(SeqCst) || !round(port, &tailscale) {
                    state.idle_rounds.fetch_add(1, SeqCst);
                } else {
                    state.idle_rounds.store(0, SeqCst);
                }
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
        });
        Kubelet(state)
    }

    pub fn pause(&self, is_paused: bool) {
        self.0.is_paused.store(is_paused, SeqCst);
    }

    pub fn catch_up(&self) {
        self.0.idle_rounds.store(0, SeqCst);
        eventually("the Pods to settle", || self.0.idle_rounds.load(SeqCst) > 1);
    }
}

/// Returns whether anything is still moving.
fn round(port: u16, tailscale: &tailscale::Api) -> bool {
    let list = |path: &str| by_name(&http::json(port, "GET", path, &Value::Null));
    let (pods, secrets, config_maps) = (list(PODS), list(SECRETS), list("/api/v1/namespaces/tailscale/configmaps"));
    let mut patches = Vec::new();
    for (name, pod) in pods.iter().filter(|(_, pod)| pod["metadata"]["ownerReferences"][0]["kind"] == "StatefulSet") {
        if pod["spec"]["containers"][0]["image"] == "typo" {
            if pod["status"]["containerStatuses"].is_null() {
                let waiting = json!({"name": "tailscale", "state": {"waiting": {"reason": "ImagePullBackOff"}}});
                patches.push((format!("{PODS}/{name}/status"), json!({"status": {"containerStatuses": [waiting]}})));
            }
            continue;
        }
        if pod["status"]["phase"] != "Running" {
            patches.push((format!("{PODS}/{name}/status"), json!({"status": proxy::running_status(pod)})));
        }
        let written = proxy::run(pod, &secrets, &config_maps, &mut tailscale.tailnet());
        patches.extend(written.into_iter().map(|(name, data)| (format!("{SECRETS}/{name}"), json!({"data": data}))));
    }
    patches.iter().for_each(|(path, patch)| drop(http::call(port, "PATCH", path, patch)));
    let is_behind = |it: &Value| {
        it["status"]["observedGeneration"] != it["metadata"]["generation"]
            || it["status"]["updatedReplicas"].as_u64().unwrap_or(0) != it["spec"]["replicas"]
    };
    !patches.is_empty() || list(WORKLOADS).values().any(is_behind)
}
