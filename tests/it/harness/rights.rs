//! Asks the API server what proxies may do with Secrets.

use super::{Lab, PODS, http};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

fn may(port: u16, account: &str, verb: &str, secret: &str) -> bool {
    let attributes = json!({"namespace": "tailscale", "verb": verb, "resource": "secrets", "name": secret});
    let spec = json!({"user": format!("system:serviceaccount:tailscale:{account}"), "resourceAttributes": attributes});
    let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec});
    let answer = http::json(port, "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review);
    answer["status"]["allowed"].as_bool().unwrap_or_else(|| panic!("{answer}"))
}

/// The name and the account of each proxy's Pod that is not being deleted.
fn proxies(port: u16) -> Vec<(String, String)> {
    let pods = http::json(port, "GET", PODS, &Value::Null);
    let is_a_proxy = |pod: &&Value| {
        pod["metadata"]["ownerReferences"][0]["kind"] == "StatefulSet" && pod["metadata"]["deletionTimestamp"].is_null()
    };
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let all = pods["items"].as_array().unwrap().iter().filter(is_a_proxy);
    all.map(|pod| (text(&pod["metadata"]["name"]), text(&pod["spec"]["serviceAccountName"]))).collect()
}

fn assert_all_have_their_state(port: u16) -> usize {
    let proxies = proxies(port);
    for (pod, account) in &proxies {
        for verb in ["get", "patch", "update"] {
            assert!(may(port, account, verb, pod), "{account} may not {verb} the Secret {pod}");
        }
    }
    proxies.len()
}

impl Lab {
    /// Fails unless they do. Returns how many there are.
    pub fn proxies_have_their_state(&self) -> usize {
        assert_all_have_their_state(self.cluster.plain_port)
    }

    /// Those of proxies that may read the OAuth client, or make a Secret.
    pub fn accounts_with_the_credentials(&self) -> Vec<String> {
        let port = self.cluster.plain_port;
        let accounts =
            BTreeSet::from_iter(proxies(port).into_iter().map(|(_, account)| account).chain(["proxies".to_owned()]));
        let requests =
            [("get", "operator-oauth"), ("update", "operator-oauth"), ("list", ""), ("watch", ""), ("create", "")];
        accounts
            .into_iter()
            .filter(|account| requests.iter().any(|(verb, name)| may(port, account, verb, name)))
            .collect()
    }

    /// Fails if a proxy lacks the rights to its state at any time that they are asked for during `work`.
    pub fn with_proxies_watched(&self, work: impl FnOnce()) {
        let (port, is_over) = (self.cluster.plain_port, AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(SeqCst) {
                    assert!(assert_all_have_their_state(port) > 0);
                }
            });
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            is_over.store(true, SeqCst);
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        });
        self.proxies_have_their_state();
    }
}
