//! How the Pods of an egress group stop.

use super::*;

fn seconds_to_drain(lab: &Lab) -> Option<u64> {
    lab.get("StatefulSet/out").at("spec.template.spec.terminationGracePeriodSeconds").as_u64()
}

fn pings(lab: &Lab) -> Value {
    lab.file("ConfigMap/out-egress-config", "hep-pings")
}

fn with_replicas(replicas: u32) -> Lab {
    let group = custom("ProxyGroup", "out", json!({"type": "egress", "replicas": replicas}));
    Lab::with([group, egress("db", on("out"), json!([{"port": 5432}]))])
}

/// The conditions of each endpoint.
fn endpoints(lab: &Lab) -> Vec<Value> {
    let slice = lab.get(&format!("EndpointSlice/{}", lab.names(Kind::EndpointSlice)[0]));
    slice.items("endpoints").iter().map(|endpoint| endpoint["conditions"].clone()).collect()
}

#[test]
fn a_draining_pod_is_a_terminating_endpoint_until_it_has_gone() {
    let lab = with_replicas(2);
    let ready = json!({"ready": true, "serving": true, "terminating": false});
    lab.edit("Pod/out-1", json!({"metadata": {"finalizers": ["example.com/draining"]}}));
    lab.delete("Pod/out-1");
    lab.run();
    assert_eq!(endpoints(&lab), [ready.clone(), json!({"ready": false, "serving": true, "terminating": true})]);
    lab.force_delete("Pod/out-1");
    lab.run();
    assert_eq!(endpoints(&lab), [ready]);
}

#[test]
fn only_a_pod_that_another_can_take_over_from_gets_six_minutes() {
    let lab = with_replicas(2);
    assert_eq!((seconds_to_drain(&lab), pings(&lab)), (Some(360), json!(30)));
    lab.edit("ProxyGroup/out", json!({"spec": {"replicas": 1}}));
    lab.settle();
    assert_eq!((seconds_to_drain(&lab), pings(&lab)), (None, json!(3)));
}

#[test]
fn an_adopted_group_gets_the_time_only_when_it_restarts_anyway() {
    for is_scaled in [false, true] {
        let mut lab = with_replicas(2);
        lab.edit("StatefulSet/out", json!({"spec": {"template": {"spec": {"terminationGracePeriodSeconds": 30}}}}));
        lab.forget_tsk8s();
        lab.settle();
        assert_eq!((seconds_to_drain(&lab), pings(&lab)), (Some(30), json!(6)));
        if is_scaled {
            lab.edit("ProxyGroup/out", json!({"spec": {"replicas": 3}}));
        } else {
            lab.set("PROXY_IMAGE", "tailscale/tailscale:v1.102.5");
        }
        lab.settle();
        assert_eq!((seconds_to_drain(&lab), steps(&lab.plan())), (Some(360), vec![]));
    }
}

#[test]
fn the_pods_of_a_deleted_group_do_not_wait_for_another_to_take_over() {
    let lab = with_replicas(2);
    lab.delete("ProxyGroup/out");
    let plan = lab.plan();
    let first = plan.resources[&key("ProxyGroup/out")].changes.iter().take(3);
    assert_eq!(
        Vec::from_iter(first.map(|change| format!("{} {:?}", change.target(), change.grace_seconds))),
        ["Pod/tailscale/out-0 Some(10)", "Pod/tailscale/out-1 Some(10)", "StatefulSet/tailscale/out None"]
    );
}
