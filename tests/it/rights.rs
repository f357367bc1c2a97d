//! What proxies may read, by the real API server's word.

use crate::harness::*;
use serde_json::json;

/// As `manifests` of 0.2.0 printed them.
fn former_rights() -> String {
    let metadata = json!({"name": "proxies", "namespace": "tailscale"});
    let rules = json!([{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch", "create", "patch", "update"]}]);
    let group = "rbac.authorization.k8s.io";
    let role = json!({"apiVersion": format!("{group}/v1"), "kind": "Role", "metadata": metadata, "rules": rules});
    let binding = json!({
        "apiVersion": format!("{group}/v1"), "kind": "RoleBinding", "metadata": metadata,
        "roleRef": {"apiGroup": group, "kind": "Role", "name": "proxies"},
        "subjects": [{"kind": "ServiceAccount", "name": "proxies", "namespace": "tailscale"}],
    });
    format!("---\n{role}\n---\n{binding}")
}

#[test]
fn each_proxy_of_the_examples_has_its_state_and_none_has_the_credentials() {
    let lab = Lab::new();
    lab.kubectl("apply -f examples/service.yaml -f examples/ingress.yaml -f examples/connector.yaml");
    lab.kubectl("apply -f examples/proxygroup-ingress.yaml -f examples/proxygroup-kube-apiserver.yaml -f examples/recorder.yaml");
    let account = format!("--kubeconfig {}", lab.kubeconfig_of("operator"));
    lab.settle(&account);
    assert_eq!(lab.proxies_have_their_state(), lab.devices().len());
    assert_eq!(lab.accounts_with_the_credentials(), [""; 0]);
    lab.ok("doctor").says("gets the state Secrets of its proxies, and no other").lacks("every Secret");

    lab.ok(&format!("cleanup --all --yes {account}"));
    assert_eq!(lab.kubectl("get -n tailscale roles,rolebindings -o name").matches("proxies").count(), 0);
}

#[test]
fn an_upgrade_by_manifests_takes_the_credentials_away_with_no_gap_in_either_mode() {
    for mode in ["cronjob", "operator"] {
        let lab = Lab::bare();
        lab.install(&format!("--mode {mode}"));
        lab.apply(exposed("web"));
        lab.settle("");
        lab.kubectl("delete -n tailscale role,rolebinding tsk8s-proxies");
        lab.apply(former_rights());
        eventually("the former rights", || lab.accounts_with_the_credentials() == ["proxies"]);
        lab.ok("doctor").says("can read every Secret in the namespace");

        let account = format!("--kubeconfig {}", lab.kubeconfig_of("operator"));
        lab.with_proxies_watched(|| {
            lab.apply(lab.ok("manifests --from-cluster --image example.test/tsk8s:next").out);
            let watch = (mode == "operator").then(|| lab.start(&format!("watch --listen= {account}")));
            if watch.is_none() {
                lab.ok(&format!("reconcile {account}")).lacks("restarts");
            }
            eventually("the narrow rights", || lab.accounts_with_the_credentials().is_empty());
        });
    }
}
