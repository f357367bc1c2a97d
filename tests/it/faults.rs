//! Whatever goes wrong, the run ends and names the cause, and the next one converges.

use crate::harness::faults::Fault::{self, *};
use crate::harness::*;

#[track_caller]
fn converges_on(lab: &Lab, devices: &[&str], after: &str) {
    lab.kubernetes.reset();
    lab.tailscale.faults.reset();
    lab.settle("");
    let children = [lab.names(WORKLOADS), lab.secrets(), lab.names("/api/v1/namespaces/tailscale/services")];
    assert_eq!(children.map(|names| names.len()), [devices.len(); 3], "after {after}");
    assert_eq!(lab.devices(), devices, "after {after}");
}

fn create(lab: &Lab, is_wanted: bool) -> &'static [&'static str] {
    if is_wanted {
        lab.apply(exposed("web"));
        return &["web"];
    }
    lab.kubectl("delete --wait=false service web");
    &[]
}

/// Cases take turns to spoil a creation and a deletion.
fn survives(cases: &[(&str, Fault, &str)], is_tailscale: bool) {
    let lab = Lab::new();
    for (index, (pattern, fault, cause)) in cases.iter().enumerate() {
        let devices = create(&lab, index % 2 == 0);
        let faults = if is_tailscale { &lab.tailscale.faults } else { &lab.kubernetes };
        faults.inject(pattern, *fault, usize::MAX);
        let run = lab.run("reconcile --request-timeout 1s --timeout 30s");
        assert!(faults.count(pattern) > 0, "{pattern} was never asked");
        // Without a cause, a second try may find that the first one worked.
        if !cause.is_empty() {
            // The token has every scope, so none is to blame.
            run.exited(1).says(cause).lacks("need the scope");
        }
        converges_on(&lab, devices, &format!("{fault:?} on {pattern}"));
    }
}

#[test]
fn faults_of_the_kubernetes_api() {
    let cases = [
        ("PATCH /services/web", Status(409), "conflict"),
        ("DELETE /statefulsets", Status(500), "injected 500"),
        ("POST /secrets", Status(429), "injected 429"),
        ("GET /secrets", Status(403), "injected 403"),
        ("POST /statefulsets", Hang, "1s"),
        ("DELETE /secrets", LoseReply, ""),
        ("POST /secrets", LoseReply, ""),
        ("GET /statefulsets", Truncate, "cut short"),
        ("GET /services", Status(401), "injected 401"),
    ];
    survives(&cases, false);
}

#[test]
fn faults_of_the_tailscale_api() {
    let cases = [
        ("POST /keys", Status(429), "injected 429"),
        ("DELETE /device", Status(500), "injected 500"),
        ("POST /keys", LoseReply, "key"),
        ("DELETE /device", LoseReply, ""),
        ("POST /keys", Hang, "1s"),
        ("GET /devices", Truncate, "JSON"),
        ("POST /keys", Status(409), "injected 409"),
        ("GET /devices", Status(403), "injected 403"),
        ("POST /keys", Status(401), "injected 401"),
    ];
    survives(&cases, true);
}

#[test]
fn a_scope_that_the_token_lacks_is_named() {
    let lab = Lab::new();
    lab.apply(exposed("web"));
    for (call, scope) in [("POST /keys", "auth_keys"), ("GET /devices", "devices:core")] {
        *lab.tailscale.withheld_scope.lock().unwrap() = Some(scope);
        lab.tailscale.faults.reset();
        lab.tailscale.faults.inject(call, Status(404), usize::MAX);
        lab.run("reconcile --timeout 30s").exited(1).says(&format!("need the scope {scope}"));
    }
}

#[test]
fn sigkill_just_after_a_write() {
    let lab = Lab::new();
    let points = [
        "POST /secrets",
        "DELETE /statefulsets",
        "POST /keys",
        "DELETE /device/",
        "POST /statefulsets",
        "DELETE /secrets",
    ];
    for (index, point) in points.into_iter().enumerate() {
        let devices = create(&lab, index % 2 == 0);
        let faults =
            if point.contains("/keys") || point.contains("/device") { &lab.tailscale.faults } else { &lab.kubernetes };
        faults.inject(point, WithholdReply, 1);
        let run = lab.start("reconcile");
        eventually(point, || faults.are_spent());
        drop(run);
        // Spares the wait for the dead holder's Lease to run out, which the tests of `watch` cover.
        lab.kubectl("delete lease -n tailscale tsk8s");
        converges_on(&lab, devices, point);
    }
}
