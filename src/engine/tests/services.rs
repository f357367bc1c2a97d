//! The engine's rules, shown on Services.

use super::*;
use crate::plan::{Action, Impact};

const WEB: &str = "Service/shop/web";

fn web() -> Lab {
    Lab::with([exposed("web", json!({}))])
}

#[test]
fn a_new_service_is_planned_field_by_field_and_then_nothing_is_left() {
    let lab = Lab::new();
    lab.add(exposed("web", json!({})));
    insta::assert_snapshot!(shown(&lab.report(), true));
    lab.settle();
    assert_eq!(text_of(&lab.plan()), "Plan: no changes; 3 objects unchanged.\n");
    assert_eq!(lab.get(WEB).text("status.loadBalancer.ingress.0.hostname"), "shop-web.example-net.ts.net");
}

#[test]
fn a_restart_a_retag_and_a_removal_are_marked() {
    let mut lab = Lab::with([exposed("web", json!({})), exposed("old", json!({}))]);
    lab.set("PROXY_IMAGE", "tailscale/tailscale:v1.104.0");
    lab.annotate(WEB, json!({"tailscale.com/tags": "tag:web", "tailscale.com/hostname": "www"}));
    lab.delete("Service/shop/old");
    insta::assert_snapshot!(shown(&lab.report(), true));
}

#[test]
fn the_reads_of_an_idle_run_do_not_grow_with_the_objects() {
    let reads = |count: usize| {
        let lab = Lab::with((0..count).map(|index| exposed(&format!("web{index}"), json!({}))));
        lab.memory.reads.take();
        lab.writes();
        lab.run();
        assert_eq!(lab.writes(), [""; 0]);
        lab.memory.reads.take()
    };
    assert_eq!(reads(1), reads(12));
}

#[test]
fn a_deleted_or_edited_child_is_put_back_under_its_old_name() {
    let lab = web();
    let (workload, headless) = (lab.only(Kind::StatefulSet), lab.only(Kind::Service));
    lab.delete(&headless);
    lab.edit(
        &workload,
        json!({"metadata": {"labels": null, "annotations": {"theirs": "kept"}}, "spec": {"replicas": 3}}),
    );
    lab.settle();
    let restored = lab.get(&workload);
    assert_eq!((restored.at("spec.replicas"), restored.text("metadata.annotations.theirs")), (&json!(1), "kept"));
    assert_eq!(restored["metadata"]["labels"]["tailscale.com/managed"], "true");
    assert_eq!((lab.only(Kind::Service), lab.tailnet().keys.len()), (headless, 1));
}

#[test]
fn what_a_webhook_adds_is_no_change_and_survives_an_unrelated_one() {
    let lab =
        Lab::with([custom("ProxyClass", "c", json!({})), exposed("web", json!({"tailscale.com/proxy-class": "c"}))]);
    let workload = lab.only(Kind::StatefulSet);
    let mut template = lab.get(&workload)["spec"]["template"].take();
    template["spec"]["containers"][0]["env"].as_array_mut().unwrap().push(json!({"name": "INJECTED", "value": "1"}));
    template["spec"]["containers"].as_array_mut().unwrap().push(json!({"name": "sidecar", "image": "x"}));
    template["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"] = "now".into();
    lab.edit(&workload, json!({"spec": {"template": template}}));
    assert_eq!(steps(&lab.plan()), [""; 0]);

    lab.edit("ProxyClass/c", json!({"spec": {"statefulSet": {"labels": {"team": "net"}}}}));
    assert!(!lab.plan().changes().any(|change| change.marks().contains(&Impact::RestartsPods)));
    lab.settle();
    lab.edit("ProxyClass/c", json!({"spec": {"statefulSet": null}}));
    lab.settle();
    assert_eq!(lab.get(&workload)["spec"]["template"], template);
    assert!(lab.get(&workload)["metadata"]["labels"].get("team").is_none(), "a label that is no longer wanted goes");
}

#[test]
fn adoption_adds_our_annotation_and_nothing_else() {
    let lab = Lab::new();
    EXAMPLES.iter().for_each(|file| lab.add_yaml(&example(file)));
    lab.settle();
    lab.forget_tsk8s();
    let plan = lab.plan();
    let others: Vec<_> = plan
        .changes()
        .filter(|change| change.action() != Action::Adopt)
        .map(|change| change.target().to_string())
        .collect();
    assert_eq!(others, ["ConfigMap/tailscale/tsk8s-owner", "ConfigMap/tailscale/tsk8s-state"]);
    assert!(
        plan.changes().filter(|change| change.is_adoption).all(|change| crate::plan::diff::fields(change).is_empty())
    );
    assert!(plan.count(Action::Adopt) > 50);
}

#[test]
fn a_restored_parent_with_a_new_uid_keeps_its_secret_and_device() {
    let lab = web();
    let (device, secret) = (lab.tailnet().devices["shop-web"].clone(), lab.only(Kind::Secret));
    lab.force_delete(WEB);
    lab.add(exposed("web", json!({})));
    lab.settle();
    assert_eq!(
        lab.get(&lab.only(Kind::StatefulSet)).at("spec.selector.matchLabels.app"),
        lab.get(WEB).at("metadata.uid")
    );
    assert_eq!((lab.tailnet().devices["shop-web"].clone(), lab.only(Kind::Secret)), (device, secret));
}

#[test]
fn changed_tags_are_applied_but_an_admins_edit_only_warns() {
    let mut lab = web();
    lab.annotate(WEB, json!({"tailscale.com/tags": "tag:a, tag:b"}));
    lab.settle();
    assert_eq!(lab.tailnet().devices["shop-web"]["tags"], json!(["tag:a", "tag:b"]));

    lab.tailnet().devices.get_mut("shop-web").unwrap()["tags"] = json!(["tag:admin"]);
    assert_says(&text_of(&lab.settle()), "has the tags [tag:admin], not [tag:a, tag:b]; pass --retag");
    lab.forget_tsk8s();
    lab.settle();
    assert_eq!(lab.tailnet().devices["shop-web"]["tags"], json!(["tag:admin"]), "nor does adoption retag");
    lab.set("TSK8S_RETAG", "true");
    lab.settle();
    assert_eq!(lab.tailnet().devices["shop-web"]["tags"], json!(["tag:a", "tag:b"]));
}

#[test]
fn tags_changed_between_the_join_and_the_next_run_are_applied() {
    let lab = Lab::new();
    lab.add(exposed("web", json!({})));
    lab.run();
    lab.memory.let_controllers_act();
    lab.annotate(WEB, json!({"tailscale.com/tags": "tag:new"}));
    lab.settle();
    assert_eq!(lab.tailnet().devices["shop-web"]["tags"], json!(["tag:new"]));
}

#[test]
fn an_invalid_service_keeps_its_proxy_and_holds_up_no_other() {
    let lab = web();
    lab.annotate(WEB, json!({"tailscale.com/tags": "prod", "tailscale.com/hostname": "under_score"}));
    lab.add(exposed("other", json!({})));
    let errors = lab.settle().errors(false);
    assert_says(&errors[0], "Service/shop/web: metadata.annotations[tailscale.com/tags]: \"prod\" is not a tag");
    assert_says(&errors[0], "metadata.annotations[tailscale.com/hostname]");
    assert_eq!(lab.devices(), ["shop-other", "shop-web"]);
    assert_eq!(lab.condition(WEB, "TailscaleProxyReady"), ("False".into(), "ProxyInvalid".into()));
    assert_eq!(lab.plan().errors(true), [""; 0]);
}

#[test]
fn a_wanted_name_held_by_a_strangers_object_makes_the_parent_invalid() {
    let lab = Lab::new();
    lab.add(json!({"kind": "Role", "metadata": {"name": "in", "namespace": "tailscale"}, "rules": []}));
    lab.add(custom("ProxyGroup", "in", json!({"type": "ingress"})));
    assert_says(&lab.settle().errors(false)[0], "Role/tailscale/in, which exists and was not made for it");
    lab.delete("ProxyGroup/in");
    lab.settle();
    assert_eq!((lab.get("Role/in")["rules"].clone(), lab.tailnet().keys.len()), (json!([]), 0));
}

#[test]
fn a_corrupt_state_secret_marks_its_own_resource_and_is_never_overwritten() {
    let lab = web();
    let secret = lab.only(Kind::Secret);
    lab.edit(&secret, json!({"data": {"profile-a": fakes::proxy::encoded("{s3cr3t")}}));
    lab.annotate(WEB, json!({"tailscale.com/hostname": "www"}));
    lab.add(exposed("other", json!({})));
    let before = lab.get(&secret);
    let text = text_of(&lab.run());
    assert_says(&text, "holds an unreadable `profile`");
    assert!(!text.contains("s3cr3t"));
    assert_eq!((lab.get(&secret), lab.names(Kind::StatefulSet).len()), (before, 2));
}

#[test]
fn a_pause_stops_writes_and_only_works_through_the_global_one() {
    let mut lab = Lab::with([exposed("web", json!({})), exposed("other", json!({}))]);
    lab.annotate(WEB, json!({"tsk8s/paused": "true", "tailscale.com/hostname": "www"}));
    lab.writes();
    assert_says(&text_of(&lab.run()), "Paused\n  Service/shop/web");
    lab.annotate(WEB, json!({"tsk8s/paused": null}));
    lab.delete("Service/shop/other");
    lab.add(json!({"kind": "ConfigMap", "metadata": {"name": "tsk8s", "namespace": "tailscale", "annotations": {"tsk8s/paused": "true"}}}));
    assert_says(&text_of(&lab.run()), "Paused\n  everything");
    assert_eq!(lab.writes(), [""; 0]);

    lab.options.only = vec![key(WEB)];
    assert_eq!(steps(&lab.run()), [format!("update Secret/tailscale/{}", lab.names(Kind::Secret)[1])]);
}

#[test]
fn settings_lie_in_layers_and_the_plan_says_which_differ() {
    let mut lab = Lab::new();
    let env = json!([{"name": "PROXY_TAGS", "value": "tag:official"}, {"name": "PROXY_IMAGE", "value": "mirror/tailscale:1"}]);
    let pod = json!({"containers": [{"name": "operator", "image": "tailscale/k8s-operator:v1.102.3", "env": env}]});
    lab.add(json!({"kind": "Deployment", "metadata": {"name": "operator", "namespace": "tailscale"}, "spec": {"template": {"spec": pod}}}));
    let settings = block_on(lab.observe()).settings;
    assert_eq!((&settings.proxy_tags[..], &settings.firewall_mode), (&["tag:official".to_owned()][..], &None));

    lab.add(json!({"kind": "ConfigMap", "metadata": {"name": "tsk8s", "namespace": "tailscale"}, "data": {"PROXY_TAGS": "tag:stored\n", "PROXY_IMAG": "x"}}));
    assert_eq!(block_on(lab.observe()).settings.proxy_image, "mirror/tailscale:1");
    lab.set("PROXY_TAGS", "tag:flag");
    let text = text_of(&lab.plan());
    assert_says(&text, "PROXY_TAGS is \"tag:flag\" from a flag, not \"tag:stored\" from ConfigMap tsk8s");
    assert_says(&text, "did you mean PROXY_IMAGE?");

    lab.set("AUTH_PROXY", "true");
    lab.set("APISERVER_PROXY", "noauth");
    assert_says(&block_on(observe::settings(&lab.memory, &lab.overrides)).err().unwrap().to_string(), "both set");
}

#[test]
fn a_reset_external_name_is_the_only_thing_repaired_and_the_cluster_domain_is_kept() {
    let mut lab = Lab::new();
    lab.set("TSK8S_CLUSTER_DOMAIN", "corp.internal");
    lab.add_yaml(&(example("service") + "---\n" + &example("proxygroup-egress")));
    lab.settle();
    lab.overrides.values.clear();
    lab.edit("Service/default/warehouse", json!({"spec": {"externalName": "placeholder"}}));
    lab.writes();
    lab.settle();
    assert_eq!(lab.writes(), ["update Service/default/warehouse"]);
    assert!(lab.get("Service/default/warehouse").text("spec.externalName").ends_with(".tailscale.svc.corp.internal"));
}

#[test]
fn a_failure_is_told_in_the_condition_and_in_one_event() {
    let lab = Lab::with([exposed("web", json!({"tailscale.com/tags": "tag:forbidden"})), exposed("other", json!({}))]);
    assert_eq!(lab.condition(WEB, "TailscaleProxyReady"), ("False".into(), "ProxyFailed".into()));
    assert_eq!(lab.devices(), ["shop-other"]);
    lab.writes();
    for _ in 0..2 {
        let done = lab.run();
        block_on(async {
            crate::engine::events::Reporter::default().report(&lab.memory, &lab.observe().await, &done).await
        });
    }
    let [event] = &lab.writes()[..] else { panic!("not one write") };
    assert_says(lab.get(event.trim_start_matches("create ")).text("message"), "tag:forbidden");
}
