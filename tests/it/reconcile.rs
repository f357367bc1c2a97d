//! `plan` and `reconcile`: the main job, credentials, the Lease and signals.

use crate::harness::faults::Fault;
use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::json;

#[test]
fn a_service_is_planned_exposed_repaired_and_torn_down() {
    let lab = Lab::new();
    lab.kubectl("apply -f examples/service.yaml");
    lab.run("plan --detailed-exitcode --diff")
        .exited(2)
        .says("create StatefulSet")
        .lacks(concat!("tsk8s ", env!("CARGO_PKG_VERSION")));
    assert_eq!((lab.kubernetes.writes(), lab.tailscale.faults.writes()), (vec![], vec![]));

    lab.ok(&format!("reconcile --wait --metrics-file {}", lab.path("metrics").display()));
    assert_eq!(lab.devices(), ["default-nas", "web"]);
    let address = lab.kubectl("get service web -o jsonpath={.status.loadBalancer.ingress[0].hostname}");
    assert_eq!(address, "web.example-net.ts.net");
    let metrics = std::fs::read_to_string(lab.path("metrics")).unwrap();
    assert!(metrics.contains(r#"tsk8s_resources{kind="Service",state="ready"} 2"#), "{metrics}");
    lab.ok("status").says("web.example-net.ts.net");
    lab.settle("");
    lab.kubernetes.reset();
    lab.ok("reconcile");
    assert_eq!(lab.kubernetes.writes(), [""; 0]);

    let workloads = lab.names(WORKLOADS);
    lab.kubectl("delete statefulsets -n tailscale --all");
    lab.settle("");
    assert_eq!((lab.names(WORKLOADS), lab.devices().len()), (workloads, 2));

    lab.kubectl("delete --wait=false -f examples/service.yaml");
    lab.ok("reconcile").says("removes the device web");
    assert_eq!([lab.devices(), lab.names(WORKLOADS), lab.secrets()].concat(), [""; 0]);
    assert_eq!(lab.names("/api/v1/namespaces/default/services"), ["kubernetes"]);

    lab.apply(service("bad", json!({"tailscale.com/expose": "true", "tailscale.com/hostname": "no_good"})));
    lab.run("reconcile").exited(1).says("Service/default/bad").says("tailscale.com/hostname");
    lab.ok("reconcile --ignore-invalid");
    assert!(lab.kubectl("get events --field-selector type=Warning").contains("service/bad"));
}

#[test]
fn a_name_that_spells_part_of_an_api_path_is_like_any_other() {
    let lab = Lab::new();
    lab.kubectl("create namespace pods");
    let mut service = exposed("secrets");
    service["metadata"]["namespace"] = "pods".into();
    lab.apply(service);
    let (version, spec) = ("tailscale.com/v1alpha1", json!({"exitNode": true}));
    lab.apply(json!({"apiVersion": version, "kind": "Connector", "metadata": {"name": "pods"}, "spec": spec}));
    lab.ok("reconcile --wait");
    assert_eq!(lab.devices(), ["pods-connector", "secrets"]);

    // A strategic merge patch would add to the finalizers, and never remove one.
    lab.kubectl("delete --wait=false -n pods service/secrets connector/pods");
    lab.ok("reconcile");
    assert_eq!(lab.kubectl("get -n pods services,connectors -o name"), "");
}

#[test]
fn each_kind_of_credential_works_and_none_means_no_write() {
    let lab = Lab::new();
    let with = |arguments: &str, variables: &[(&str, &str)]| {
        let mut command = lab.command(arguments);
        Ran::of(command.env_remove("CLIENT_ID_FILE").env_remove("CLIENT_SECRET_FILE").envs(variables.iter().copied()))
    };
    lab.apply(exposed("a"));
    with("reconcile", &[]).exited(1).says("credentials");

    with("plan --diff", &[]).succeeded().says("create StatefulSet").says("credentials");
    assert_eq!(lab.kubernetes.writes(), [""; 0]);

    with("reconcile", &[("CLIENT_ID", "client"), ("TSK8S_CLIENT_SECRET", "wrong")]).exited(1).says("401");
    let secret = lab.tailscale.secret.lock().unwrap().clone();
    with("reconcile --wait", &[("CLIENT_ID", "client"), ("TSK8S_CLIENT_SECRET", &secret)]).succeeded();
    lab.apply(exposed("b"));
    let token = lab.write("identity", format!("\u{feff}{secret}\r\n"));
    with(&format!("reconcile --wait --identity-token-file {token}"), &[("CLIENT_ID", "client")]).succeeded();
    assert_eq!(lab.tailscale.faults.count("token-exchange"), 1);
    lab.apply(exposed("c"));
    lab.tailscale.tokens.lock().unwrap().push("tskey-api-mine".into());
    with("reconcile --wait", &[("TSK8S_API_TOKEN", "tskey-api-mine")]).succeeded();
    assert_eq!(lab.devices(), ["a", "b", "c"]);

    lab.tailscale.faults.reset();
    lab.tailscale.faults.inject("GET /devices", Fault::Status(429), 1);
    lab.ok("reconcile");
    let times = lab.tailscale.faults.times_of("GET /devices");
    assert!((times[1] - times[0]).as_secs() >= 1, "Retry-After was not honoured");
}

#[test]
fn sigterm_finishes_the_write_and_releases_the_lease_that_others_wait_for() {
    let lab = Lab::new();
    lab.kubelet.pause(true);
    lab.apply(exposed("web"));
    lab.tailscale.faults.inject("POST /keys", Fault::Delay, 1);
    let run = lab.start("reconcile");
    eventually("the key request", || lab.tailscale.faults.are_spent());
    run.signal(libc::SIGTERM);
    run.finish();
    assert_eq!(lab.get(LEASE)["spec"]["holderIdentity"].as_str().unwrap_or_default(), "");
    assert_eq!(lab.tailscale.tailnet().usable_keys(), lab.secrets().len(), "a key is not in its Secret");

    lab.run("reconcile --wait --timeout 2s").exited(1).says("Service/default/web");
    let _holder = lab.start("watch --listen=");
    eventually("a leader", || lab.get(LEASE)["spec"]["holderIdentity"].as_str().is_some_and(|it| !it.is_empty()));
    lab.apply(exposed("more"));
    lab.run("reconcile --lock-timeout 1s").exited(1).says("Lease");
}

#[test]
fn overlapping_writers_give_one_set_of_children() {
    let lab = Lab::new();
    for (names, other) in [(["a", "b", "c"], "reconcile"), (["d", "e", "f"], "watch --listen=")] {
        names.iter().for_each(|name| lab.apply(exposed(name)));
        let (first, second) = (lab.start("reconcile --lock-timeout 3s"), lab.start(other));
        first.finish();
        eventually("the devices", || names.iter().all(|name| lab.devices().contains(&name.to_string())));
        second.signal(libc::SIGTERM);
        second.finish();
    }
    lab.settle("");
    assert_eq!([lab.devices().len(), lab.names(WORKLOADS).len(), lab.tailscale.tailnet().keys.len()], [6; 3]);
}

#[test]
fn a_short_lock_timeout_takes_a_dead_holders_lease() {
    let lab = Lab::new();
    let spec =
        json!({"holderIdentity": "dead", "leaseDurationSeconds": 15, "renewTime": "2020-01-01T00:00:00.000000Z"});
    let metadata = json!({"name": "tsk8s", "namespace": "tailscale"});
    lab.apply(json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}));
    lab.apply(exposed("web"));
    lab.ok("reconcile --lock-timeout 0s");
    assert_eq!(lab.names(WORKLOADS).len(), 1);
}

#[test]
fn a_pod_that_is_stuck_is_waited_for_by_one_run_only() {
    let lab = Lab::new();
    lab.apply(exposed("web"));
    lab.settle("");
    let pod = lab.kubectl("get -n tailscale pods -o name");
    lab.kubectl(&format!(r#"patch -n tailscale {pod} -p {{"metadata":{{"finalizers":["example.test/stuck"]}}}}"#));
    lab.kubectl("delete --wait=false service web");
    let lists_of_pods = || {
        lab.kubernetes.reset();
        lab.ok("reconcile --teardown-wait 3s").says("1 resource waiting");
        lab.kubernetes.count("GET /pods?")
    };
    assert!(lists_of_pods() > 1);
    eventually("a run that does not poll", || lists_of_pods() == 1);
    assert_eq!(lab.devices(), ["web"]);
}

#[test]
fn a_missing_right_fails_the_run_and_doctor_names_it() {
    let lab = Lab::new();
    let roles = lab.ok("manifests --no-crds").out.replace("- ingressclasses", "- none");
    lab.apply(roles);
    lab.kubectl("apply -f examples/ingress.yaml -f examples/proxyclass.yaml");
    let account = format!("--kubeconfig {}", lab.kubeconfig_of("operator"));
    lab.run(&format!("reconcile {account}")).exited(1).says("cannot list ingressclasses");
    lab.run(&format!("doctor {account}"))
        .exited(1)
        .says("cannot get ingressclasses, list ingressclasses")
        // This account cannot see the installation, which the advice must not undo.
        .says("apply `tsk8s manifests --from-cluster`");
}
