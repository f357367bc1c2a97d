//! Namespace rules and unprivileged proxies, against the real admission and RBAC.

use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::json;

const RULES: &str = "  # Indented, as in a file.\n  - namespaces: [default]\n    hostnames: ['shop-*']\n";

#[test]
fn a_new_rule_flags_what_is_kept_until_cleanup_removes_it() {
    let lab = Lab::new();
    ["sso", "shop-web"].into_iter().for_each(|name| lab.apply(exposed(name)));
    lab.settle("");
    lab.ok("cleanup --forbidden --yes").says("has no rule");
    lab.set("TSK8S_NAMESPACE_RULES", RULES.split_once('\n').unwrap().1);
    lab.run("reconcile").exited(1).says("rule 1 of TSK8S_NAMESPACE_RULES forbids the name sso; it allows shop-*");
    lab.ok("status svc/sso").says("invalid").says("keeps sso until `tsk8s cleanup --forbidden`");
    lab.ok("access").says("FORBIDDEN by rule 1");
    let exposures = lab.ok("access -o json").json()["exposures"].take();
    assert_eq!([0, 1].map(|at| exposures[at]["forbiddenBy"].is_string()), [false, true]);

    lab.ok("cleanup --yes");
    lab.ok("cleanup --forbidden --dry-run").says("removes the device sso");
    assert_eq!(lab.devices().len(), 2);
    lab.ok("cleanup --forbidden --yes");
    lab.run("reconcile").exited(1);
    assert_eq!(lab.devices(), ["shop-web"]);
    lab.ok("access").lacks("FORBIDDEN");

    lab.set("TSK8S_NAMESPACE_RULES", "- {namespaces: [default], hostname: [sso]}");
    lab.run("reconcile").exited(1).says("did you mean hostnames?");
    assert_eq!(lab.devices(), ["shop-web"]);
}

#[test]
fn rules_among_the_files_are_enforced_offline() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, rules: &str, service: &str| {
        let metadata = json!({"name": "tsk8s", "namespace": "tailscale"});
        let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"TSK8S_NAMESPACE_RULES": rules}});
        let path = folder.path().join(name);
        std::fs::write(&path, format!("---\n{settings}\n---\n{}\n", exposed(service))).unwrap();
        path.display().to_string()
    };
    let (good, bad) = (write("good.yaml", RULES, "shop-web"), write("bad.yaml", RULES, "sso"));
    let broken = write("broken.yaml", "- namespaces: default", "shop-web");
    let plan = |arguments: String| Ran::of(&mut tsk8s(&format!("plan --offline {arguments}")));
    plan(format!("-f {good}")).succeeded().says("+ shop-web");
    plan(format!("--base {good} -f {bad}")).exited(1).says("bad.yaml:4").says("forbids the name sso").lacks("+ sso");
    plan(format!("--base {good} -f {broken}")).exited(1).says("broken.yaml:2").says("rule 1: namespaces");
    plan(format!("--base {broken} -f {good}")).succeeded();
}

#[test]
fn a_restricted_namespace_admits_unprivileged_proxies_whose_rights_end_at_their_own_secret() {
    let lab = Lab::new();
    let account = format!("--kubeconfig {}", lab.kubeconfig_of("operator"));
    lab.kubectl("label namespace tailscale pod-security.kubernetes.io/enforce=restricted");
    for example in ["proxyclass", "ingress", "connector", "recorder", "peerrelay", "proxygroup-ingress"] {
        lab.kubectl(&format!("apply -f examples/{example}.yaml"));
    }
    lab.apply(exposed("web"));
    lab.ok("plan").says("restricted Pod Security level").says("TSK8S_UNPRIVILEGED=true");
    lab.ok("doctor").says("will refuse privileged proxies").lacks("can read every Secret");

    lab.set("TSK8S_UNPRIVILEGED", "true");
    lab.ok("plan").lacks("Pod Security");
    lab.settle(&account);
    let wanted = lab.get(WORKLOADS)["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["spec"]["replicas"].as_u64().unwrap())
        .sum::<u64>();
    eventually("every Pod", || lab.devices().len() as u64 == wanted);
    lab.ok("doctor").says("proxies are unprivileged").lacks("can read");

    let web = lab.names(WORKLOADS).into_iter().find(|name| name.starts_with("ts-web")).unwrap();
    let may = |request: &str| {
        let question = format!("auth can-i -n tailscale --as system:serviceaccount:tailscale:{web} {request}");
        Ran::of(lab.cluster.kubectl().args(question.split(' '))).code == 0
    };
    let requests = [&format!("patch secret/{web}-0"), "get secret/operator-oauth", "list secrets", "create secrets"];
    assert_eq!(requests.map(may), [true, false, false, false]);
}
