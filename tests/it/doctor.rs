//! `doctor` on the installation itself.

use crate::harness::*;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

fn set_status(lab: &Lab, name: &str, status: Value) {
    let patch = lab.write("patch", json!({"status": status}));
    lab.kubectl(&format!("patch -n tailscale {name} --subresource status --type merge --patch-file {patch}"));
}

#[test]
fn each_way_in_which_an_installation_stands_still_is_named() {
    let lab = Lab::new();
    let ago = |minutes| format!("{:.0}", Timestamp::now() - SignedDuration::from_mins(minutes));
    lab.ok("doctor").says("has not succeeded yet").says("operator-oauth has client_id, client_secret");
    set_status(&lab, "cronjob/tsk8s", json!({"lastSuccessfulTime": ago(3), "lastScheduleTime": ago(1)}));
    lab.ok("doctor").says("ok    last run: CronJob tsk8s last succeeded 3m ago");
    set_status(&lab, "cronjob/tsk8s", json!({"lastSuccessfulTime": ago(180)}));
    lab.run("doctor").exited(1).says("last succeeded 3h ago, and later jobs have failed");
    set_status(&lab, "cronjob/tsk8s", json!({"lastScheduleTime": ago(181)}));
    lab.ok("doctor").says("warn  last run");

    lab.kubectl(r#"patch -n tailscale cronjob/tsk8s -p {"spec":{"suspend":true}}"#);
    lab.run("doctor").exited(1).says("CronJob tsk8s is suspended");
    lab.kubectl(r#"patch -n tailscale cronjob/tsk8s -p {"spec":{"suspend":false}}"#);
    lab.install("--offline --no-crds --mode operator --proxy-tags tag:k8s");
    lab.run("doctor").exited(1).says("both run");
    lab.run("manifests --from-cluster").exited(1).says("--mode");
    lab.kubectl("delete -n tailscale cronjob/tsk8s");

    let refusal = json!({"type": "ReplicaFailure", "status": "True", "message": "exceeded quota"});
    set_status(&lab, "deployment/tsk8s", json!({"observedGeneration": 1, "conditions": [refusal]}));
    lab.run("doctor").exited(1).says("0 of 2 replicas available, so it is unavailable; exceeded quota");
    set_status(&lab, "deployment/tsk8s", json!({"replicas": 2, "readyReplicas": 2, "availableReplicas": 2}));
    lab.ok("doctor").says("2 of 2").says("nothing holds the Lease").says("operator mode");
    let watch = lab.start("watch --listen=");
    eventually("the Lease", || lab.ok("doctor").out.contains("is at work"));
    drop(watch);

    lab.set("APISERVER_PROXY", "noauth");
    lab.run("doctor").exited(1).says("tailscaled sidecar").says("--from-cluster");
    lab.install("--from-cluster");
    lab.ok("doctor");
    lab.kubectl(r#"patch -n tailscale secret/operator-oauth -p {"data":{"client_secret":null}}"#);
    lab.run("doctor").exited(1).says("operator-oauth lacks client_secret");
    lab.kubectl("delete -n tailscale secret/operator-oauth");
    lab.run("doctor").exited(1).says("operator-oauth does not exist");
}

#[test]
fn json_has_each_line_of_the_text() {
    let lab = Lab::new();
    lab.kubectl(r#"patch -n tailscale cronjob/tsk8s -p {"spec":{"suspend":true}}"#);
    let (text, document) = (lab.run("doctor").exited(1).out, lab.run("doctor -o json").exited(1).json());
    let checks = document["checks"].as_array().unwrap();
    assert_eq!((&document["passed"], checks.len()), (&json!(false), text.lines().count()));
    let failed = Vec::from_iter(checks.iter().filter(|check| check["result"] == "fail"));
    assert_eq!((failed.len(), &failed[0]["topic"]), (1, &json!("install")));
    assert!(text.contains(failed[0]["message"].as_str().unwrap()));
}
