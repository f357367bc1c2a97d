//! What `manifests` prints is enough to run on.

use crate::harness::process::Ran;
use crate::harness::*;

fn lives_through_every_example(mode: &str) {
    let lab = Lab::bare();
    lab.kubectl(&format!("apply --server-side -k examples/deploy/{mode}"));
    lab.install(&format!("--mode {mode} --allow-impersonation"));
    let account = format!("--kubeconfig {}", lab.kubeconfig_of("operator"));
    lab.ok(&format!("doctor --mode {mode} {account}")).lacks("FAIL");
    // The example's Tailnet would call Tailscale's own API.
    let tailnet = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tailnet.yaml")).unwrap();
    lab.apply(format!("{}\n  loginUrl: {}\n", tailnet.trim_end(), lab.tailscale.url()));
    lab.kubectl("apply -f examples/");
    let watch = (mode == "operator").then(|| lab.start(&format!("watch --listen= {account}")));
    let settle = || match &watch {
        None => lab.settle(&account),
        Some(_) => eventually("an empty plan", || {
            lab.kubelet.catch_up();
            lab.run(&format!("plan --detailed-exitcode {account}")).code == 0
        }),
    };
    settle();
    assert_eq!(lab.tailscale.tailnet().services.len(), 3);
    let devices = lab.devices().len();

    lab.kubectl("annotate --overwrite service/web ingress/docs service/store tailscale.com/tags=tag:new");
    for resource in ["proxygroup/inbound", "proxygroup/outbound", "proxygroup/kube"] {
        lab.kubectl(&format!(r#"patch {resource} --type merge -p {{"spec":{{"replicas":1}}}}"#));
    }
    for resource in lab.kubectl("get connectors,recorders,peerrelays -o name").lines() {
        lab.kubectl(&format!(r#"patch {resource} --type merge -p {{"spec":{{"tags":["tag:new"]}}}}"#));
    }
    lab.kubectl(r#"patch dnsconfig/ts-dns --type merge -p {"spec":{"nameserver":{"replicas":2}}}"#);
    lab.kubectl(r#"patch -n tailscale secret/partner-credentials -p {"stringData":{"audience":"another"}}"#);
    lab.kubectl(r#"patch proxyclass/production --type merge -p {"spec":{"metrics":null}}"#);
    lab.kubectl(r#"patch proxygrouppolicy/groups --type merge -p {"spec":{"ingress":["inbound","more"]}}"#);
    settle();
    assert!(lab.devices().len() < devices);

    lab.kubectl("delete --wait=false -f examples/");
    settle();
    assert_eq!([lab.devices(), lab.names(WORKLOADS), lab.secrets()].concat(), [""; 0]);
    assert!(lab.tailscale.tailnet().services.is_empty());
    assert_eq!(lab.kubectl("get proxygroups,tailnets,ingresses,validatingadmissionpolicies -A -o name"), "");
    assert!(watch.is_none_or(|watch| !watch.log().contains("forbidden")));
}

#[test]
fn the_cronjob_account_suffices() {
    lives_through_every_example("cronjob");
}

#[test]
fn the_operator_account_suffices() {
    lives_through_every_example("operator");
}

#[test]
fn the_ci_account_plans_but_reads_no_secret_and_writes_nothing() {
    let lab = Lab::new();
    lab.kubectl("apply -k examples/deploy/ci");
    lab.apply(exposed("db"));
    lab.settle("");
    let account = format!("--kubeconfig {}", lab.kubeconfig_of("tsk8s-ci"));
    Ran::of(lab.cluster.kubectl().args(account.split(' ')).args(["get", "secrets", "-n", "tailscale"]))
        .says("Forbidden");
    let plan = lab.ok(&format!("plan -o json --detailed-exitcode {account}")).json();
    assert!(plan["unchecked"].to_string().contains("Secret"), "{plan}");
    lab.run(&format!("plan --detailed-exitcode -f examples/service.yaml {account}")).exited(2).says("+ web tcp:80");
    lab.run(&format!("reconcile {account}")).exited(1).says("forbidden");
    lab.run("doctor --service-account tsk8s-ci --mode cronjob").exited(1).says("FAIL");
    lab.ok("doctor --service-account tsk8s-ci --mode ci");
}

#[test]
fn the_proxy_and_fwegress_manifests_are_valid_and_the_proxy_is_alone() {
    let lab = Lab::bare();
    for (mode, deployment) in [("cronjob", "tsk8s-apiserver-proxy"), ("operator", "tsk8s")] {
        lab.install(&format!("--mode {mode} --apiserver-proxy true --client-id abc --audience x"));
        let spec = &lab.get(&format!("/apis/apps/v1/namespaces/tailscale/deployments/{deployment}"))["spec"];
        assert!(spec["replicas"] == 1 && spec["strategy"]["type"] == "Recreate", "{spec}");
        assert_eq!(spec["template"]["spec"]["containers"][1]["name"], "tailscaled");
    }
    lab.kubectl("apply -f examples/fwegress");
}
