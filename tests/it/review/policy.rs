//! What a change to the tailnet policy opens.

use super::behind::*;
use super::*;

fn web() -> Value {
    on_the_tailnet(backend("shop", "web"), "web")
}

fn owned(policy: Value) -> Value {
    with(json!({"tagOwners": {"tag:k8s": ["tag:k8s-operator"]}}), policy)
}

fn grant(source: &str, target: &str, ports: &str) -> Value {
    json!({"src": [source], "dst": [target], "ip": [ports]})
}

fn access(objects: &[Value], policy: Value, flags: &str) -> Ran {
    let repo = Repo::new([("all.yaml", &together(objects)), ("policy.hujson", &owned(policy))]);
    repo.access(&format!("--policy policy.hujson {flags}"))
}

/// The plan of a pull request that changes only the policy.
fn policy_change(objects: &[Value], before: Value, after: Value, flags: &str) -> Ran {
    let repo = Repo::committed(&[("all.yaml", &together(objects)), ("policy.hujson", &owned(before))]);
    repo.write("policy.hujson", owned(after));
    repo.plan(&format!("{AGAINST_HEAD} --policy policy.hujson {flags}"))
}

#[track_caller]
fn marks(objects: &[Value], before: Value, after: Value) -> Value {
    policy_change(objects, before, after, "-o json").succeeded().json()["marks"].take()
}

fn kube_api() -> Value {
    let spec = json!({"type": "kube-apiserver", "kubeAPIServer": {"mode": "auth"}});
    cluster_wide("tailscale.com/v1alpha1", "ProxyGroup", "kube", spec)
}

fn acting_as(rule: Value) -> Value {
    let capability = json!({"src": ["group:eng"], "dst": ["tag:k8s"], "app": {"tailscale.com/cap/kubernetes": [rule]}});
    json!({"groups": {"group:eng": ["dev@example.com"]}, "grants": [grant("group:eng", "tag:k8s", "443"), capability]})
}

#[test]
fn a_policy_without_rules_allows_everything_and_one_with_an_empty_list_nothing() {
    access(&[web()], json!({}), "--from tag:any --fail-on policy")
        .exited(1)
        .says("tag:any: yes")
        .says("neither acls nor grants");
    access(&[web()], json!({"grants": []}), "").says("nobody").lacks("neither");
    assert_eq!(marks(&[web()], json!({"acls": []}), json!({})), json!(["open", "policy"]));
}

#[test]
fn a_source_that_gains_addresses_or_ports_within_a_route_opens_it() {
    let lan = [router(&["10.0.0.0/16"])];
    let only = |target: &str, ports: &str| json!({"grants": [grant("tag:ci", target, ports)]});
    policy_change(&lan, only("10.0.1.0/24", "443"), only("10.0.0.0/20", "443"), "--fail-on open")
        .exited(1)
        .says("gained by tag:ci");
    for (after, right) in [
        (only("10.0.1.0/24", "*"), json!(["open"])),
        (only("10.0.1.0/25", "443"), json!([])),
        (
            json!({"grants": [grant("tag:ci", "10.0.1.0/25", "443"), grant("tag:ci", "10.0.1.128/25", "443")]}),
            json!([]),
        ),
        (json!({"grants": [grant("tag:ci", "10.0.1.0/24", "443"), grant("tag:ci", "10.1.0.0/16", "*")]}), json!([])),
    ] {
        assert_eq!(marks(&lan, only("10.0.1.0/24", "443"), after.clone()), right, "{after}");
    }
}

#[test]
fn funnels_attribute_and_each_automatic_approval_open() {
    let all = json!({"grants": [grant("*", "*", "*")]});
    let exit_node = with(router(&[]), json!({"spec": {"subnetRouter": null, "exitNode": true}}));
    let group = cluster_wide("tailscale.com/v1alpha1", "ProxyGroup", "in", json!({"type": "ingress"}));
    let member = with(web(), json!({"metadata": {"annotations": {"tailscale.com/proxy-group": "in"}}}));
    let approving = |approvers: Value| json!({"autoApprovers": approvers});
    for (objects, added, right) in [
        (
            vec![site("site", true)],
            json!({"nodeAttrs": [{"target": ["tag:k8s"], "attr": ["funnel"]}]}),
            json!(["open", "public"]),
        ),
        (
            vec![router(&["10.0.0.0/16"])],
            approving(json!({"routes": {"10.0.0.0/8": ["tag:k8s"]}})),
            json!(["open", "route"]),
        ),
        (vec![router(&["10.0.0.0/16"])], approving(json!({"routes": {"10.1.0.0/16": ["tag:k8s"]}})), json!([])),
        (vec![exit_node], approving(json!({"exitNode": ["tag:k8s"]})), json!(["open", "exit-node"])),
        (vec![group, member], approving(json!({"services": {"svc:web": ["tag:k8s"]}})), json!(["open"])),
    ] {
        assert_eq!(marks(&objects, all.clone(), with(all.clone(), added.clone())), right, "{added}");
    }
}

#[test]
fn a_gained_kubernetes_group_opens_the_api_server() {
    let groups = |groups: &[&str]| acting_as(json!({"impersonate": {"groups": groups}}));
    let acts_as = access(&[kube_api()], groups(&["viewers"]), "-o json").json()["exposures"][0]["actsAs"].take();
    assert_eq!([&acts_as[0]["source"], &acts_as[0]["groups"]], [&json!("group:eng"), &json!(["viewers"])]);
    policy_change(&[kube_api()], groups(&["viewers"]), groups(&["system:masters"]), "--fail-on open")
        .exited(1)
        .says("gained by group:eng (dev@example.com) as system:masters");
    policy_change(&[kube_api()], groups(&["viewers", "editors"]), groups(&["viewers"]), "--fail-on open")
        .succeeded()
        .says("lost by group:eng (dev@example.com) as editors");
}

#[test]
fn enforced_recording_is_a_finding_only_beside_the_built_in_proxy() {
    let policy = acting_as(json!({"recorder": ["tag:recorder"], "enforceRecorder": true}));
    let settings = json!({"APISERVER_PROXY": "true", "OPERATOR_INITIAL_TAGS": "tag:k8s"});
    access(&[config_map("tailscale", "tsk8s", settings)], policy.clone(), "").says("a grant has enforceRecorder");
    access(&[kube_api()], policy, "").lacks("enforceRecorder");
}

#[test]
fn the_policys_own_tests_are_run_against_what_is_planned() {
    let tagged = |tags: &str| with(web(), json!({"metadata": {"annotations": {"tailscale.com/tags": tags}}}));
    let policy = json!({
        "tagOwners": {"tag:db": ["tag:k8s-operator"]},
        "grants": [grant("tag:ci", "tag:k8s", "80"), grant("autogroup:admin", "tag:db", "80")],
        "tests": [{"src": "tag:ci", "deny": ["tag:db:80"]}, {"src": "dev@example.com", "deny": ["tag:db:80"]}],
    });
    access(&[tagged("tag:db")], policy.clone(), "--fail-on policy")
        .succeeded()
        .says("dev@example.com")
        .says("depends on a role");
    access(&[tagged("tag:db,tag:k8s")], policy, "--fail-on policy").exited(1).says("tag:ci").says("fails");
}

#[test]
fn a_rule_for_a_role_admits_that_role_for_certain() {
    let policy =
        json!({"groups": {"group:eng": ["dev@example.com"]}, "grants": [grant("autogroup:admin", "tag:k8s", "80")]});
    access(&[web()], policy.clone(), "").says("autogroup:admin (policy").lacks("maybe");
    let from = access(&[web()], policy, "--from autogroup:admin --from group:eng --from tag:ci -o json").json();
    assert_eq!(from["exposures"][0]["from"], json!({"autogroup:admin": "yes", "group:eng": "unknown", "tag:ci": "no"}));
}

#[test]
fn a_device_that_does_not_exist_yet_is_no_named_host() {
    let policy = owned(
        json!({"hosts": {"nas": "100.64.0.7"}, "grants": [grant("tag:backup", "nas", "*"), grant("tag:ci", "tag:k8s", "*")]}),
    );
    let repo = Repo::committed(&[("policy.hujson", &policy), ("other.yaml", &backend("shop", "other"))]);
    repo.write("web.yaml", web());
    repo.plan(&format!("{AGAINST_HEAD} --policy policy.hujson")).says("tag:ci").lacks("tag:backup");
}
