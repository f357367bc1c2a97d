//! `--fail-on` against a cluster that changes while a run goes on.

use crate::harness::faults::Fault;
use crate::harness::*;
use serde_json::{Value, json};

fn site(name: &str, annotations: Value) -> Value {
    let backend = json!({"service": {"name": "backend", "port": {"number": 80}}});
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
        "metadata": {"name": name, "namespace": "default", "annotations": annotations},
        "spec": {"ingressClassName": "tailscale", "tls": [{"hosts": [name]}], "defaultBackend": backend},
    })
}

fn funnel() -> Value {
    json!({"tailscale.com/funnel": "true"})
}

fn is_anything_public(lab: &Lab) -> bool {
    let secrets = lab.get(SECRETS)["items"].take();
    let configs = secrets.as_array().unwrap().iter().filter_map(|it| crate::fakes::proxy::entry(it, "serve-config"));
    configs.into_iter().any(|config| config.contains("AllowFunnel"))
}

#[test]
fn what_comes_while_a_run_stays_is_put_to_the_gate_and_printed() {
    let lab = Lab::new();
    lab.apply(service("backend", json!({})));
    lab.kubelet.pause(true);
    for (round, stay) in ["--settle 3m", "--wait"].into_iter().enumerate() {
        lab.apply(exposed(&format!("first{round}")));
        let run = lab.start(&format!("reconcile --fail-on public {stay}"));
        eventually("the first plan", || run.log().contains(&format!("+ first{round} tcp:80")));
        lab.apply(site(&format!("private{round}"), json!({})));
        eventually("the later plan", || run.log().contains(&format!("+ https://private{round}")));
        lab.apply(site("public", funnel()));
        let ran = run.finish().exited(1).says("refused by the gate").says("--fail-on public: https://public");
        assert_eq!(ran.all.matches(&format!("+ first{round} tcp:80")).count(), 1, "{}", ran.all);
        assert!(!is_anything_public(&lab));
        lab.kubectl("delete ingress public");
    }

    lab.apply(exposed("last"));
    let run = lab.start("reconcile --wait -o json --logging info");
    eventually("its proxy", || lab.secrets().iter().any(|name| name.starts_with("ts-last")));
    lab.apply(site("public", funnel()));
    eventually("the Funnel", || is_anything_public(&lab));
    lab.kubelet.pause(false);
    run.finish().succeeded().says(r#""name": "last""#).says(r#""public": true"#);
}

#[test]
fn an_edit_that_a_conflict_brings_in_is_put_to_the_gate_too() {
    let lab = Lab::new();
    lab.apply(service("backend", json!({})));
    lab.apply(site("site", json!({})));
    // Its status is written after this call, against the version that was planned.
    lab.tailscale.faults.inject("POST /keys", Fault::Delay, 1);
    lab.kubernetes.inject("PATCH /ingresses/site", Fault::Status(503), 2);
    let run = lab.start("reconcile --fail-on public");
    eventually("the plan", || run.log().contains("+ https://site/"));
    lab.apply(site("site", funnel()));
    run.finish().exited(1).says("the run stopped before a later change, because of --fail-on public");
    assert!(!is_anything_public(&lab));
}

#[test]
fn an_approval_holds_for_all_passes_of_its_run() {
    let lab = Lab::new();
    lab.kubectl("apply -f examples/proxygroup-ingress.yaml");
    let plan = lab.run("plan --fail-on open -o json").exited(1).json();
    lab.ok(&format!("reconcile --settle 1m --fail-on open --approved {}", plan["gate"]["digest"].as_str().unwrap()));
    assert!(lab.tailscale.tailnet().services.contains_key("svc:store"));
}

#[test]
fn a_funnel_fails_the_gate_whatever_it_waits_for() {
    let lab = Lab::new();
    let plan = |object: &Value| {
        lab.run(&format!("plan -f {} --fail-on public --ignore-invalid", lab.write("pr.json", object)))
    };
    let refused = |object: &Value| plan(object).exited(1).says("--fail-on public: https://site");
    refused(&site("site", funnel()));

    lab.apply(service("backend", json!({})));
    let mut with_a_class = site("site", funnel());
    with_a_class["metadata"]["annotations"]["tailscale.com/proxy-class"] = "missing".into();
    refused(&with_a_class);

    lab.apply(site("site", funnel()));
    lab.settle("");
    let mut with_a_path = site("site", funnel());
    let backend = json!({"service": {"name": "later", "port": {"name": "http"}}});
    with_a_path["spec"]["rules"] =
        json!([{"http": {"paths": [{"path": "/admin", "pathType": "Prefix", "backend": backend}]}}]);
    refused(&with_a_path).says("/admin");
    let mut rival = site("site", funnel());
    rival["metadata"]["name"] = "rival".into();
    refused(&rival);

    // What the cluster asks for already is not the files' doing.
    lab.apply(&with_a_path);
    plan(&with_a_path).succeeded();
}

#[test]
fn no_gate_passes_on_a_policy_that_was_not_read() {
    process::Ran::of(&mut tsk8s("reconcile --fail-on policy")).exited(1).says("run `tsk8s plan --fail-on policy`");
    for command in ["plan", "access"] {
        process::Ran::of(&mut tsk8s(&format!("{command} --offline -f examples --fail-on policy")))
            .exited(1)
            .says("--policy FILE");
    }
}
