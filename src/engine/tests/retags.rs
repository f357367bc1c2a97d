//! Tags whose call was slow or unanswered, and tags that someone else has set.

use super::*;
use crate::reconcilers::ExposureInventory;

const WEB: &str = "Service/shop/web";

fn tags_of_the_device(lab: &Lab) -> Value {
    lab.tailnet().devices["shop-web"]["tags"].clone()
}

fn ask_for(lab: &Lab, tags: Option<&str>) {
    lab.annotate(WEB, json!({"tailscale.com/tags": tags}));
}

#[test]
fn a_reverted_tag_comes_off_wherever_the_run_that_set_it_was_killed() {
    for fuse in 0..8 {
        let lab = Lab::with([exposed("web", json!({}))]);
        ask_for(&lab, Some("tag:admin"));
        lab.memory.fuse.set(Some(fuse));
        lab.run();
        lab.memory.fuse.set(None);
        ask_for(&lab, None);
        lab.settle();
        assert_eq!(tags_of_the_device(&lab), json!(["tag:k8s"]), "at step {fuse}");
    }
}

#[test]
fn a_call_that_lands_long_after_the_revert_is_undone_and_an_admins_tag_is_not() {
    let lab = Lab::with([exposed("web", json!({}))]);
    ask_for(&lab, Some("tag:admin"));
    lab.memory.faults.borrow_mut().push(("/tags", 504, "slow"));
    lab.run();
    lab.memory.faults.take();
    ask_for(&lab, None);
    lab.settle();
    for (set_later, right) in [("tag:admin", "tag:k8s"), ("tag:admin", "tag:admin")] {
        lab.edit_device("shop-web", json!({"tags": [set_later]}));
        lab.settle();
        assert_eq!(tags_of_the_device(&lab), json!([right]));
    }
}

#[test]
fn no_call_is_made_while_the_ledger_cannot_record_it() {
    let lab = Lab::with([exposed("web", json!({}))]);
    ask_for(&lab, Some("tag:admin"));
    lab.memory.faults.borrow_mut().push(("update ConfigMap/tailscale/tsk8s-state", 500, "down"));
    assert_says(&lab.run().errors(false).concat(), "tsk8s-state");
    assert_eq!(tags_of_the_device(&lab), json!(["tag:k8s"]));
}

#[test]
fn a_review_goes_by_the_tags_that_the_device_has() {
    let lab = Lab::with([exposed("web", json!({}))]);
    lab.edit_device("shop-web", json!({"tags": ["tag:admin"]}));
    let review = lab.report().review;
    assert_eq!((review.changes.len(), &review.exposures[0].exposure.tags[..]), (0, &["tag:admin".to_owned()][..]));
    ask_for(&lab, Some("tag:web"));
    assert_says(&shown(&lab.report(), false), "tag:admin → tag:web");
}

#[test]
fn a_namespace_cannot_take_the_operators_tag_unless_a_default_or_its_rule_spells_it_out() {
    let state = |setting: &str, value: &str| {
        let mut lab = Lab::new();
        lab.set(setting, value);
        lab.add(exposed("web", json!({"tailscale.com/tags": "tag:k8s,tag:K8s-Operator"})));
        lab.state(WEB)
    };
    let rule = |tags: &str| format!("[{{namespaces: [shop], tags: [tag:k8s, {tags}]}}]");
    assert_says(&state("TSK8S_RETAG", "false").detail(), "tag:K8s-Operator is the operator's own tag");
    assert!(state("TSK8S_NAMESPACE_RULES", &rule("'*'")).is_error());
    assert!(!state("TSK8S_NAMESPACE_RULES", &rule("tag:K8s-Operator")).is_error());
    assert!(!state("PROXY_TAGS", "tag:k8s-operator").is_error());
    assert!(!state("OPERATOR_INITIAL_TAGS", "tag:other").is_error());
    let of_the_cluster =
        Lab::with([custom("Connector", "exit", json!({"exitNode": true, "tags": ["tag:k8s-operator"]}))]);
    assert_eq!(of_the_cluster.devices().len(), 1);
}

#[test]
fn one_that_has_the_operators_tag_already_is_forbidden_and_loses_it_once_it_stops_asking() {
    let mut lab = Lab::new();
    lab.set("OPERATOR_INITIAL_TAGS", "tag:other");
    lab.add(exposed("web", json!({"tailscale.com/tags": "tag:k8s-operator"})));
    lab.settle();
    lab.set("OPERATOR_INITIAL_TAGS", "tag:k8s-operator");
    lab.forget_tsk8s();
    lab.settle();
    assert_says(&lab.warnings(WEB), "until `tsk8s cleanup --forbidden` is run");
    assert_eq!(Vec::from_iter(ExposureInventory::of(&block_on(lab.observe())).forbidden.into_keys()), [key(WEB)]);
    ask_for(&lab, None);
    lab.settle();
    assert_eq!(tags_of_the_device(&lab), json!(["tag:k8s"]));
}
