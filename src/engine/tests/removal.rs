//! Teardown, orphans, the brakes and `cleanup`.

use super::*;

const WEB: &str = "Service/shop/web";

fn position(writes: &[String], part: &str) -> usize {
    writes.iter().position(|write| write.contains(part)).unwrap_or_else(|| panic!("no {part} in {writes:#?}"))
}

#[test]
fn the_pod_goes_before_the_device_the_device_before_the_secret_and_the_finalizer_last() {
    let lab = Lab::with([exposed("web", json!({}))]);
    lab.delete(WEB);
    lab.writes();
    assert_says(&lab.run().resources[&key(WEB)].state.detail(), "waiting for Pod/tailscale/ts-web-");
    assert_eq!(lab.devices(), ["shop-web"]);
    lab.settle();
    let writes = lab.writes();
    assert!(
        ["delete StatefulSet", "DELETE /device", "delete Secret", "update Service/shop/web"]
            .map(|part| position(&writes, part))
            .is_sorted()
    );
    assert!(!lab.has(WEB) && lab.devices().is_empty());
}

#[test]
fn on_scale_down_the_replicas_pod_stops_first() {
    let lab = Lab::with([custom("ProxyGroup", "in", json!({"type": "ingress"}))]);
    lab.edit("ProxyGroup/in", json!({"spec": {"replicas": 1}}));
    lab.run();
    assert_eq!((lab.devices().len(), lab.names(Kind::Secret).len()), (2, 4));
    lab.settle();
    assert_eq!(
        (lab.devices(), lab.names(Kind::Secret)),
        (vec!["in-0".to_owned()], vec!["in-0".to_owned(), "in-0-config".to_owned()])
    );
}

#[test]
fn a_failing_api_a_missing_scope_or_the_wrong_tailnet_never_loses_a_device() {
    for error in [("DELETE /device", 500, "down"), ("/device", 404, "not found"), ("DELETE /device", 404, "not found")]
    {
        let lab = Lab::with([exposed("web", json!({}))]);
        lab.delete(WEB);
        lab.memory.faults.borrow_mut().push(error);
        assert!(
            !lab.settle().errors(false).is_empty() && lab.has(WEB) && lab.names(Kind::Secret).len() == 1,
            "{error:?}"
        );
        lab.memory.faults.take();
        lab.settle();
        assert!(!lab.has(WEB) && lab.devices().is_empty(), "{error:?}");
    }
    let lab = Lab::with([exposed("web", json!({}))]);
    let right = std::mem::take(&mut *lab.tailnet());
    lab.tailnet().add_device("laptop", Value::Null)["name"] = "laptop.other-net.ts.net".into();
    lab.delete(WEB);
    assert_says(&lab.settle().errors(false)[0], "the credentials reach the tailnet other-net.ts.net");
    *lab.tailnet() = right;
    lab.settle();
    assert!(!lab.has(WEB) && lab.devices().is_empty());
}

#[test]
fn orphans_go_only_after_the_grace_and_a_fresh_read_and_never_with_no_prune() {
    let mut lab = Lab::with([exposed("web", json!({}))]);
    lab.force_delete(WEB);
    assert_says(&text_of(&lab.settle()), "--orphan-grace");
    lab.later = Duration::from_secs(601);
    lab.set("TSK8S_NO_PRUNE", "true");
    assert_says(&text_of(&lab.settle()), "--no-prune");
    lab.set("TSK8S_NO_PRUNE", "false");
    lab.memory.faults.borrow_mut().push(("get Service/shop/web", 500, "down"));
    assert_says(&lab.settle().errors(false)[0], "cannot confirm that Service/shop/web is gone");
    assert_eq!(lab.names(Kind::StatefulSet).len(), 1);
    lab.memory.faults.take();
    lab.settle();
    assert!(lab.devices().is_empty() && lab.names(Kind::Secret).is_empty());
}

#[test]
fn the_ledger_finds_the_devices_whose_secrets_were_collected() {
    let mut lab = Lab::with([custom("ProxyGroup", "in", json!({"type": "ingress"}))]);
    lab.force_delete("ProxyGroup/in");
    lab.memory.let_controllers_act();
    assert_eq!((lab.names(Kind::Secret).len(), lab.devices().len()), (0, 2));
    lab.set("TSK8S_ORPHAN_GRACE", "0s");
    lab.settle();
    assert_eq!(lab.devices(), [""; 0]);
}

#[test]
fn a_list_that_fails_is_not_an_empty_list() {
    let mut lab = Lab::with([custom("Connector", "exit", json!({"exitNode": true}))]);
    lab.set("TSK8S_ORPHAN_GRACE", "0s");
    lab.memory.faults.borrow_mut().push(("list connectors", 403, "forbidden"));
    lab.add(exposed("web", json!({})));
    assert_eq!(
        lab.settle().errors(false),
        ["cannot list connectors: forbidden (HTTP 403); `tsk8s doctor` says which rights are missing"]
    );
    assert_eq!(lab.devices(), ["exit-connector", "shop-web"]);
}

#[test]
fn one_wrong_edit_to_many_resources_cannot_empty_a_tailnet() {
    let group = custom("ProxyGroup", "in", json!({"type": "ingress", "replicas": 1}));
    let mut lab =
        Lab::with([group, ingress("a", "a", json!({})), ingress("b", "b", json!({})), ingress("c", "c", on("in"))]);
    for name in ["a", "b", "c"] {
        lab.edit(&format!("Ingress/shop/{name}"), json!({"spec": {"ingressClassName": "typo"}}));
    }
    lab.set("TSK8S_MAX_REMOVALS", "2");
    lab.writes();
    let done = lab.settle();
    assert_says(
        &done.errors(false)[0],
        "held back 3 teardowns in the namespace shop, more than --max-removals 2 allows (3 no longer ours)",
    );
    assert_eq!(lab.writes(), [""; 0], "not even the group's config loses an entry");
    lab.set("TSK8S_MAX_REMOVALS", "3");
    lab.settle();
    assert_eq!((lab.devices(), lab.services()), (vec!["in-0".to_owned()], vec![]));
    assert_eq!(lab.get("Ingress/shop/a").at("status.loadBalancer.ingress"), &Value::Null);
}

#[test]
fn removals_that_a_watch_has_already_made_count_towards_the_limit() {
    let mut lab = Lab::with([ingress("a", "a", json!({}))]);
    lab.set("TSK8S_MAX_REMOVALS", "1");
    lab.edit("Ingress/shop/a", json!({"spec": {"ingressClassName": "nginx"}}));
    let mut world = block_on(lab.observe());
    world.history.edit().removals.insert(key("Ingress/shop/earlier"), world.now);
    assert_says(&block_on(preview(&mut world, &lab.options, Some(&lab.memory))).errors(false)[0], "1 already begun");
}

#[test]
fn no_teardown_starts_while_the_crd_is_being_deleted_unless_forced() {
    let mut lab = Lab::with([custom("Connector", "exit", json!({"exitNode": true}))]);
    lab.add(json!({"kind": "CustomResourceDefinition", "metadata": {"name": "connectors.tailscale.com", "finalizers": ["cleanup"]}}));
    lab.delete("CustomResourceDefinition/connectors.tailscale.com");
    lab.delete("Connector/exit");
    assert_says(&lab.settle().errors(false)[0], "connectors.tailscale.com is being deleted");
    assert_eq!(lab.devices().len(), 1);
    lab.options.force = true;
    lab.settle();
    assert_eq!(lab.devices().len(), 0);
}

#[test]
fn what_the_official_operator_left_is_torn_down_without_being_adopted_first() {
    let group = custom("ProxyGroup", "in", json!({"type": "ingress", "replicas": 1}));
    let lab = Lab::with([group, ingress("site", "site", on("in")), exposed("db", on("in")), exposed("web", json!({}))]);
    lab.forget_tsk8s();
    lab.edit(&lab.only(Kind::Service), json!({"metadata": {"finalizers": ["tailscale.com/dns-records-reconciler"]}}));
    ["Ingress/shop/site", "Service/shop/db", WEB].iter().for_each(|name| lab.delete(name));
    lab.settle();
    assert_eq!((lab.services(), lab.devices()), (vec![], vec!["in-0".to_owned()]));
    assert_eq!([lab.names(Kind::Role), lab.names(Kind::RoleBinding)], [["in", "tsk8s-proxies"]; 2]);
    assert_eq!(lab.names(Kind::Service), [""; 0]);
}

#[test]
fn cleanup_finishes_deletions_sets_nothing_up_and_only_lists_an_unclaimed_service() {
    let mut lab = Lab::with([exposed("web", json!({}))]);
    let us = json!([{"operatorID": block_on(lab.observe()).owner_id()}]);
    lab.tailnet().add_service("svc:lost", Some(us));
    lab.delete(WEB);
    lab.add(exposed("new", json!({})));
    assert_says(&text_of(&lab.clean_up(Cleanup::default())), "svc:lost bears our owner ID but is not in the ledger");
    assert_eq!((lab.devices().len(), lab.services().len(), lab.has(WEB)), (0, 1, false));
    lab.clean_up(Cleanup { unclaimed_services: true, ..Cleanup::default() });
    assert_eq!(lab.services().len(), 0);
}

#[test]
fn stale_devices_are_those_with_our_name_and_tags_that_are_long_offline() {
    let mut lab = Lab::new();
    let cases = [
        ("stale", "tag:k8s", false, 2),
        ("online", "tag:k8s", true, 2),
        ("recent", "tag:k8s", false, 0),
        ("theirs", "tag:db", false, 2),
        ("unwanted", "tag:k8s", false, 2),
    ];
    for (name, tag, is_connected, hours) in cases {
        let seen = jiff::Timestamp::now() - Duration::from_secs(3600 * hours);
        json_patch::merge(
            lab.tailnet().add_device(&format!("shop-{name}"), json!([tag])),
            &json!({"connectedToControl": is_connected, "lastSeen": seen}),
        );
        if name != "unwanted" {
            lab.add(exposed(name, json!({})));
        }
    }
    assert_says(&text_of(&lab.plan()), "tsk8s cleanup --stale-devices");
    lab.clean_up(Cleanup::default());
    assert_eq!(lab.devices().len(), 5);
    lab.clean_up(Cleanup { stale_devices: Some(Duration::from_secs(3600)), ..Cleanup::default() });
    assert_eq!(lab.devices(), ["shop-online", "shop-recent", "shop-theirs", "shop-unwanted"]);
}

#[test]
fn a_dead_clusters_claim_is_released_and_ours_is_handed_over() {
    let mut lab = Lab::new();
    lab.tailnet().add_service("svc:site", Some(json!([{"operatorID": "dead"}])));
    lab.tailnet().add_service("svc:only-dead", Some(json!([{"operatorID": "dead"}])));
    [custom("ProxyGroup", "in", json!({"type": "ingress"})), ingress("site", "site", on("in"))]
        .into_iter()
        .for_each(|it| lab.add(it));
    lab.settle();
    lab.clean_up(Cleanup { release_owner: Some("dead".into()), ..Cleanup::default() });
    assert_eq!((lab.services(), lab.tailnet().owners("svc:site").len()), (vec!["svc:site".to_owned()], 1));
    lab.clean_up(Cleanup { transfer_owner: Some("nOfficial".into()), ..Cleanup::default() });
    assert_eq!(lab.tailnet().owners("svc:site"), ["nOfficial"]);
    assert_eq!(steps(&lab.plan()), [""; 0], "the new ID is ours from now on");
}
