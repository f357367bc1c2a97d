//! Staged restarts.

use super::*;

fn class(name: &str, image: &str) -> Value {
    custom("ProxyClass", name, json!({"statefulSet": {"pod": {"tailscaleContainer": {"image": image}}}}))
}

fn fleet(count: usize) -> Lab {
    Lab::with((0..count).map(|number| exposed(&format!("s{number}"), json!({}))))
}

impl Lab {
    /// The names of the Services whose proxies are to have this image.
    fn having(&self, image: &str) -> String {
        let workloads = self.names(Kind::StatefulSet).into_iter().map(|name| self.get(&format!("StatefulSet/{name}")));
        let those = workloads.filter(|it| it.text("spec.template.spec.containers.0.image") == image);
        crate::text::listed(
            those.map(|it| it["metadata"]["labels"]["tailscale.com/parent-resource"].text("").to_owned()),
        )
    }

    /// Who has the image after each run, until that stops changing.
    fn waves(&self, image: &str) -> Vec<String> {
        let mut waves = Vec::new();
        for _ in 0..12 {
            self.run();
            waves.push(self.having(image));
            self.memory.let_controllers_act();
        }
        waves.dedup();
        waves
    }
}

#[test]
fn one_goes_first_and_then_a_share_at_a_time() {
    for (most, expected) in [
        ("25%", &["s0", "s0, s1, s2", "s0, s1, s2, s3, s4"][..]),
        ("3", &["s0", "s0, s1, s2, s3", "s0, s1, s2, s3, s4"]),
        ("100%", &["s0, s1, s2, s3, s4"]),
    ] {
        let mut lab = fleet(5);
        lab.set("TSK8S_MAX_RESTARTS", most);
        lab.set("PROXY_IMAGE", "next");
        assert_eq!(lab.waves("next"), expected);
        assert!(lab.plan().resources.values().all(|it| it.state == ResourceState::Ready && it.changes.is_empty()));
    }
}

#[test]
fn a_bad_change_halts_says_where_and_its_victim_gets_the_correction_first() {
    let mut lab = fleet(4);
    lab.edit_device("shop-s0", json!({"connectedToControl": false}));
    lab.set("PROXY_IMAGE", "typo");
    assert_eq!(lab.waves("typo"), ["s1"]);
    let report = lab.report();
    assert!(!report.plan.has_changes());
    insta::assert_snapshot!(regex::Regex::new(r"since [^)]*").unwrap().replace(&shown(&report, false), "since …"));

    lab.edit_device("shop-s0", json!({"connectedToControl": true}));
    lab.set("PROXY_IMAGE", "good");
    assert_eq!(lab.waves("good"), ["s1", "s0, s1", "s0, s1, s2", "s0, s1, s2, s3"]);
}

#[test]
fn going_back_restarts_only_the_one_that_broke() {
    let mut lab = fleet(3);
    lab.set("PROXY_IMAGE", "typo");
    lab.settle();
    lab.overrides.values.clear();
    lab.writes();
    lab.settle();
    assert!(lab.writes().iter().all(|write| write.contains("ts-s0-")));
    assert_eq!(lab.state("Service/shop/s0"), ResourceState::Ready);
}

#[test]
fn a_ready_pod_is_not_back_until_its_device_is_connected_even_if_it_is_paused() {
    let mut lab = fleet(3);
    lab.set("PROXY_IMAGE", "next");
    lab.run();
    lab.edit_device("shop-s0", json!({"connectedToControl": false}));
    assert_eq!(lab.waves("next"), ["s0"]);
    lab.annotate("Service/shop/s0", json!({"tsk8s/paused": "true"}));
    assert_eq!(lab.waves("next"), ["s0"]);
    lab.edit_device("shop-s0", json!({"connectedToControl": true}));
    assert_eq!(lab.waves("next"), ["s0, s1", "s0, s1, s2"]);
}

#[test]
fn one_that_was_broken_before_holds_nothing_up_though_it_once_went_first() {
    let mut lab = fleet(3);
    lab.set("PROXY_IMAGE", "second");
    lab.waves("second");
    lab.edit_device("shop-s0", json!({"authorized": false}));
    lab.set("PROXY_IMAGE", "third");
    assert_eq!(lab.waves("third"), ["s1", "s0, s1, s2"]);
}

#[test]
fn with_no_healthy_proxy_all_get_the_change() {
    let mut lab = Lab::new();
    lab.set("PROXY_IMAGE", "typo");
    ["a", "b", "c"].iter().for_each(|name| lab.add(exposed(name, json!({}))));
    lab.settle();
    lab.set("PROXY_IMAGE", "good");
    assert_eq!(lab.waves("good"), ["a, b, c"]);
    assert_eq!(lab.devices().len(), 3);
}

#[test]
fn a_halted_class_holds_up_neither_another_class_nor_an_own_edit() {
    let of = |name: &str| exposed(name, json!({"tailscale.com/proxy-class": &name[..1]}));
    let classes = [class("a", "old"), class("b", "old"), class("c", "chosen")];
    let lab = Lab::with(classes.into_iter().chain(["a0", "a1", "a2", "a3", "b0", "b1"].map(of)));
    lab.edit("ProxyClass/a", json!({"spec": class("", "typo")["spec"]}));
    lab.edit("ProxyClass/b", json!({"spec": class("", "next")["spec"]}));
    assert_eq!((lab.waves("next"), lab.having("typo")), (vec!["b0".into(), "b0, b1".into()], "a0".into()));
    ["a2", "a3"]
        .iter()
        .for_each(|it| lab.annotate(&format!("Service/shop/{it}"), json!({"tailscale.com/proxy-class": "c"})));
    assert_eq!((lab.waves("chosen"), lab.having("typo")), (vec!["a2, a3".into()], "a0".into()));
}

#[test]
fn what_an_earlier_release_made_is_not_rewritten_and_is_staged() {
    let mut lab = fleet(3);
    for name in lab.names(Kind::StatefulSet) {
        lab.annotate(&format!("StatefulSet/{name}"), json!({"tsk8s/rollout": null}));
    }
    assert_eq!(steps(&lab.plan()), [""; 0]);
    lab.set("PROXY_IMAGE", "next");
    assert_eq!(lab.waves("next"), ["s0", "s0, s1", "s0, s1, s2"]);
}

#[test]
fn no_kill_lets_a_bad_change_past_the_first_or_stops_a_good_one() {
    for (image, expected) in [("typo", "s0"), ("good", "s0, s1, s2")] {
        for fuse in 0..12 {
            let mut lab = fleet(3);
            lab.set("PROXY_IMAGE", image);
            lab.memory.fuse.set(Some(fuse));
            lab.settle();
            assert_eq!(lab.having(image), expected, "fuse {fuse}");
        }
    }
}

#[test]
fn a_pod_on_the_old_template_is_left_while_the_new_one_fails() {
    let mut lab = Lab::with([custom("ProxyGroup", "in", json!({"type": "ingress"}))]);
    let old = lab.get("Pod/in-0")["metadata"]["labels"].clone();
    lab.set("PROXY_IMAGE", "typo");
    lab.settle();
    lab.edit("Pod/in-0", json!({"metadata": {"labels": old}}));
    assert_eq!(steps(&lab.plan()), [""; 0]);
    lab.edit("Pod/in-1", json!({"metadata": {"labels": old}}));
    assert_eq!(steps(&lab.plan()), ["delete Pod/tailscale/in-0", "delete Pod/tailscale/in-1"]);
}

#[test]
fn scaling_or_a_new_target_during_a_halted_rollout_keeps_the_image_that_works() {
    let nas = egress("nas", json!({}), json!([]));
    let mut lab = Lab::with([exposed("a-first", json!({})), nas, group("in", "ingress")]);
    lab.set("PROXY_IMAGE", "typo");
    lab.settle();
    lab.edit("ProxyGroup/in", json!({"spec": {"replicas": 3}}));
    lab.annotate("Service/shop/nas", json!({"tailscale.com/tailnet-fqdn": "other.example-net.ts.net"}));
    lab.settle();
    assert_eq!(lab.having("typo"), "a-first");
    assert_eq!(lab.devices(), ["in-0", "in-1", "in-2", "shop-a-first", "shop-nas"]);
    let workloads = lab
        .names(Kind::StatefulSet)
        .into_iter()
        .map(|name| lab.get(&format!("StatefulSet/{name}"))["spec"].to_string());
    assert_eq!(String::from_iter(workloads).matches("other.example-net.ts.net").count(), 2);

    lab.set("PROXY_IMAGE", "good");
    lab.settle();
    assert_eq!((lab.having("good").as_str(), steps(&lab.plan())), ("in, a-first, nas", vec![]));
}

/// Two Services, of which the first has restarted. Its device is then as `device` says.
fn after_the_first_restart(device: Value) -> Lab {
    let mut lab = fleet(2);
    lab.set("PROXY_IMAGE", "next");
    lab.run();
    lab.memory.let_controllers_act();
    lab.edit_device("shop-s0", device);
    lab
}

fn first_pod(lab: &Lab) -> Value {
    lab.get(&format!("Pod/{}", lab.names(Kind::Pod)[0]))
}

#[test]
fn a_proxy_is_back_once_the_control_server_has_its_new_pods_address() {
    let lab = after_the_first_restart(json!({"clientConnectivity": {"endpoints": ["10.9.9.9:41641"]}}));
    assert_eq!(lab.waves("next"), ["s0"]);
    let endpoint = format!("{}:41641", first_pod(&lab).text("status.podIP"));
    lab.edit_device("shop-s0", json!({"clientConnectivity": {"endpoints": [endpoint]}}));
    assert_eq!(lab.waves("next"), ["s0, s1"]);
}

#[test]
fn a_proxy_whose_state_is_from_its_predecessor_is_not_back() {
    let lab = after_the_first_restart(json!({}));
    let secret = format!("Secret/{}", first_pod(&lab).text("metadata.name"));
    lab.edit(&secret, json!({"data": {"pod_uid": fakes::proxy::encoded("earlier")}}));
    lab.run();
    assert_eq!(lab.having("next"), "s0");
}

#[test]
fn where_the_server_does_not_say_a_proxy_is_back_once_it_has_outlived_its_boot() {
    let mut lab = after_the_first_restart(json!({"connectedToControl": null}));
    assert_eq!(lab.waves("next"), ["s0"]);
    lab.later = Duration::from_secs(80);
    assert_eq!(lab.waves("next"), ["s0, s1"]);
}
