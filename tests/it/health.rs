//! What `status`, `describe`, `--wait`, Events and metrics say of things that do not work.

use crate::harness::faults::Fault;
use crate::harness::*;
use serde_json::{Value, json};

fn take_offline(lab: &Lab, name: &str) {
    let mut tailnet = lab.tailscale.tailnet();
    let device = tailnet.devices.get_mut(name).unwrap();
    (device["connectedToControl"], device["lastSeen"]) = (json!(false), json!("2020-01-02T03:04:05Z"));
}

fn add_an_ingress_on_a_group(lab: &Lab) {
    lab.kubectl("apply -f examples/proxygroup-ingress.yaml");
    // The example's Service is exposed too, and would wait for an endpoint.
    lab.kubectl("delete service store");
    lab.apply(service("store", json!({})));
}

#[test]
fn every_command_has_the_same_verdict_on_an_offline_device() {
    let lab = Lab::new();
    lab.kubectl("create namespace shop");
    lab.apply(exposed("web").to_string().replace("default", "shop"));
    lab.apply(exposed("db"));
    lab.ok("reconcile --wait --timeout 90s");
    lab.ok("status --check");
    take_offline(&lab, "web");

    let cause = "the device web is offline (since 2020-01-02T03:04:05Z)";
    lab.ok("status").says("degraded").says(cause);
    lab.ok("plan --detailed-exitcode").says(cause);
    lab.run("status --check").exited(1).says("Service/shop/web is degraded");
    lab.ok("status --check -n default").says("db.").lacks("web");
    lab.run("status --check svc web -n shop").exited(1).lacks("db.");
    lab.run("status svc/web").exited(1).says("did you mean Service/shop/web?");
    lab.run("reconcile --wait --timeout 4s").exited(1).says(cause);
    let metrics = lab.write("metrics", "");
    lab.ok(&format!("reconcile --metrics-file {metrics}"));
    let metrics = std::fs::read_to_string(metrics).unwrap();
    let web = r#"kind="Service",resource_namespace="shop",resource_name="web""#;
    for line in [format!(r#"state{{{web},state="degraded"}} 1"#), format!(r#"online{{{web},device="web"}} 0"#)] {
        assert!(metrics.contains(&line), "no {line} in {metrics}");
    }
    assert_eq!(lab.kubectl("get events -n shop --field-selector reason=DeviceOffline -o name").lines().count(), 1);

    let page = lab.ok("describe svc/web -n shop").says("Service/shop/web is degraded").says(cause);
    let page = page.says("tcp:80").says("1/1 ready").says("DeviceOffline").says("Next\n  check its Pod's log");
    assert!(page.out.lines().count() <= 24, "{}", page.out);
}

#[test]
fn the_alerts_use_metrics_that_exist() {
    let lab = Lab::new();
    lab.kubectl("apply -f examples/ingress.yaml -f examples/proxyclass.yaml");
    lab.ok("reconcile --wait --timeout 90s");
    let (name, mut device) = lab.tailscale.tailnet().devices.pop_first().unwrap();
    device["expires"] = "2090-01-01T00:00:00Z".into();
    let domain = device["name"].as_str().unwrap().to_owned();
    lab.tailscale.tailnet().devices.insert(name, device);
    let chain = rcgen::generate_simple_self_signed([domain.clone()]).unwrap().cert.pem();
    let patch = lab.write("patch", json!({"stringData": {format!("{domain}.crt"): chain}}));
    lab.kubectl(&format!("patch -n tailscale secret {} --patch-file {patch}", lab.names(PODS)[0]));

    let metrics = lab.write("metrics", "");
    lab.ok(&format!("reconcile --metrics-file {metrics}"));
    let metrics = std::fs::read_to_string(metrics).unwrap();
    let rules = include_str!("../../examples/prometheus/alerts.yaml");
    for name in regex::Regex::new(r"tsk8s_\w+").unwrap().find_iter(rules) {
        assert!(metrics.contains(&format!("\n{}", name.as_str())), "no {} in {metrics}", name.as_str());
    }
}

#[test]
fn a_write_that_failed_is_failed_in_status_until_it_goes_through() {
    let lab = Lab::new();
    lab.apply(service("web", json!({"tailscale.com/expose": "true", "tailscale.com/tags": "tag:forbidden"})));
    lab.run("reconcile").exited(1);
    lab.ok("status").says("failed").says("tagOwners").lacks("waiting for Pod");
    lab.ok("plan").says("the last run failed").says("tagOwners");
    lab.apply(service("web", json!({"tailscale.com/expose": "true"})));
    lab.ok("reconcile --wait --timeout 90s");
    lab.ok("status --check");
}

#[test]
fn the_shipped_job_finishes_an_ingress_on_a_new_group_and_then_looks_only_once() {
    let lab = Lab::new();
    lab.install("--mode cronjob");
    let job = lab.get("/apis/batch/v1/namespaces/tailscale/cronjobs/tsk8s");
    let arguments = &job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]["args"];
    let job = Vec::from_iter(arguments.as_array().unwrap().iter().filter_map(Value::as_str)).join(" ");
    add_an_ingress_on_a_group(&lab);
    lab.ok(&job);
    lab.ok("status --check");

    // One waits for a person, the other for a Pod that does not come.
    lab.kubelet.pause(true);
    lab.apply(exposed("slow"));
    lab.ok("reconcile --settle 3s").says("to join the tailnet");
    lab.apply(service("lost", json!({"tailscale.com/expose": "true", "tailscale.com/proxy-class": "absent"})));
    for _ in ["something is new", "nothing is"] {
        lab.kubernetes.reset();
        lab.ok(&job);
        assert_eq!(lab.kubernetes.count("GET /ingresses"), 1);
    }
}

#[test]
fn hosts_are_asked_about_by_status_and_by_watchs_full_pass_alone() {
    let lab = Lab::new();
    add_an_ingress_on_a_group(&lab);
    lab.ok("reconcile --wait --timeout 90s");
    lab.tailscale.tailnet().has_unapproved_hosts = true;
    lab.tailscale.faults.reset();
    lab.ok("reconcile");
    assert_eq!(lab.tailscale.faults.count("GET /services/"), 0);
    lab.ok("status ing/store").says("degraded").says("autoApprovers.services");

    lab.tailscale.faults.inject("GET /services/", Fault::Status(403), usize::MAX);
    lab.run("status --check ing/store").exited(1).says("Ingress/default/store is unchecked");
    lab.tailscale.faults.reset();

    let port = http::free_port();
    let _watch = lab.start(&format!("watch --listen 127.0.0.1:{port} --resync 2s"));
    let is = |state: &str| {
        let line = format!(r#"kind="Ingress",resource_namespace="default",resource_name="store",state="{state}"#);
        http::call(port, "GET", "/metrics", &Value::Null).1.contains(&line)
    };
    eventually("the verdict", || is("degraded"));
    lab.tailscale.tailnet().has_unapproved_hosts = false;
    eventually("the approval", || is("ready"));
}

#[test]
fn a_tailnet_without_services_is_not_taken_for_a_missing_scope() {
    let lab = Lab::new();
    lab.tailscale.faults.inject("/vip-services", Fault::Status(404), usize::MAX);
    add_an_ingress_on_a_group(&lab);
    lab.run("reconcile --wait --timeout 90s").exited(1).says("does not offer Tailscale Services").lacks("scope");
}

#[test]
fn a_reset_external_name_names_who_reset_it() {
    let lab = Lab::new();
    let mut egress = service("db", json!({"tailscale.com/tailnet-ip": "100.64.0.9"}));
    egress["spec"] = json!({"type": "ExternalName", "externalName": "placeholder"});
    lab.apply(&egress);
    lab.ok("reconcile --wait --timeout 90s");
    lab.ok("plan").lacks("field manager");
    let file = lab.write("egress", egress);
    lab.kubectl(&format!("apply --server-side --force-conflicts --field-manager kustomize-controller -f {file}"));
    lab.ok("plan").says("field manager").says("kustomize-controller");
}
