//! What a plan of the cluster itself says about access and disruption.

use super::*;
use crate::access::Mark;

const WEB: &str = "Service/shop/web";

pub(super) fn changes_of(lab: &Lab) -> Vec<String> {
    lab.report().review.changes.iter().map(ToString::to_string).collect()
}

fn disruptions(lab: &Lab) -> Vec<String> {
    lab.report().review.disruptions.iter().map(ToString::to_string).collect()
}

#[test]
fn an_ingress_on_a_new_group_shows_before_any_pod_starts() {
    let lab = Lab::new();
    [group("in", "ingress"), ingress("site", "www", on("in"))].into_iter().for_each(|it| lab.add(it));
    assert_eq!(changes_of(&lab), ["open https://www/: shop/backend:80, tag:k8s"]);
    lab.settle();
    assert_eq!(changes_of(&lab), [""; 0]);
}

#[test]
fn funnel_shows_as_public_and_its_config_only_in_the_diff() {
    let lab = Lab::with([ingress("site", "www", json!({}))]);
    lab.annotate("Ingress/shop/site", json!({"tailscale.com/funnel": "true"}));
    let report = lab.report();
    assert_eq!(Vec::from_iter(report.review.marks()), [Mark::Open, Mark::Public]);
    insta::assert_snapshot!(shown(&report, false), @r"
    Access
      ~ https://www.example-net.ts.net/   shop/backend:80   tag:k8s   now PUBLIC on the internet

    Plan: 1 to change. 1 object changes; --diff shows them.
    ");
    assert_says(&shown(&report, true), "AllowFunnel");
}

#[test]
fn a_restart_has_its_cause_and_a_removal_its_devices_name() {
    let connector = custom("Connector", "exit", json!({"exitNode": true, "hostnamePrefix": "exit", "replicas": 2}));
    let mut lab = Lab::with([exposed("web", json!({})), connector]);
    lab.set("PROXY_IMAGE", "tailscale/tailscale:v1.102.5");
    lab.edit("Connector/exit", json!({"spec": {"replicas": 1}}));
    assert_eq!(
        disruptions(&lab),
        [
            "Connector/exit removes the device exit-1.example-net.ts.net: it is no longer wanted",
            "Connector/exit restarts its proxy: the image changes from v1.102.3 to v1.102.5, the number of replicas changes from 2 to 1",
            "Service/shop/web restarts its proxy: the image changes from v1.102.3 to v1.102.5",
        ]
    );
}

#[test]
fn a_device_has_a_name_without_credentials_or_secrets() {
    let lab = Lab::with([exposed("web", json!({}))]);
    lab.delete(WEB);
    lab.memory.is_read_only.set(true);
    lab.memory.lacks_credentials.set(true);
    assert_says(&disruptions(&lab)[0], "removes the device shop-web.example-net.ts.net");
    lab.memory.faults.borrow_mut().push(("list secrets", 403, "forbidden"));
    assert_says(&disruptions(&lab)[0], "removes the device shop-web:");
    assert_eq!(changes_of(&lab), ["close shop-web tcp:80: shop/web:80, tag:k8s"]);
}

#[test]
fn a_settled_cluster_has_no_access_changes_whatever_may_be_read_or_was_adopted() {
    let lab = Lab::new();
    EXAMPLES.iter().for_each(|file| lab.add_yaml(&example(file)));
    lab.settle();
    assert_eq!((changes_of(&lab), lab.report().review.exposures.len()), (vec![], 10));
    lab.memory.is_read_only.set(true);
    lab.memory.faults.borrow_mut().push(("list secrets", 403, "forbidden"));
    assert_eq!(changes_of(&lab), [""; 0]);
    lab.memory.faults.take();
    lab.forget_tsk8s();
    assert_eq!(changes_of(&lab), [""; 0]);
}

#[test]
fn what_is_paused_or_invalid_is_listed_as_it_is_served() {
    for stop in [
        json!({"tsk8s/paused": "true"}),
        json!({"tailscale.com/tags": "no-tag"}),
        json!({"tailscale.com/proxy-class": "missing"}),
    ] {
        let lab = Lab::with([exposed("web", json!({}))]);
        lab.annotate(WEB, json!({"tailscale.com/hostname": "www"}));
        lab.annotate(WEB, stop.clone());
        let review = lab.report().review;
        assert_eq!((review.changes.len(), review.exposures[0].what().as_str()), (0, "shop-web tcp:80"), "{stop}");
    }
}

#[test]
fn deleting_a_group_closes_what_its_members_had() {
    let lab = Lab::with([group("out", "egress"), egress("db", on("out"), json!([{"port": 5432}]))]);
    lab.delete("ProxyGroup/out");
    assert_eq!(changes_of(&lab), ["close egress db.shop tcp:5432: nas.example-net.ts.net, tag:k8s"]);
}
