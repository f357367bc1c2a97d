//! Numbered names, and how a rebuilt cluster gets its old ones back.

use super::*;

fn leave_behind(lab: &Lab, name: &str, tags: Value) {
    lab.tailnet().add_device(name, tags);
    lab.edit_device(name, json!({"connectedToControl": false, "lastSeen": "2020-01-01T00:00:00Z"}));
}

#[test]
fn a_numbered_name_is_told_until_cleanup_renames_the_same_device() {
    let mut lab = Lab::new();
    leave_behind(&lab, "shop-web", json!(["tag:k8s"]));
    lab.add(exposed("web", json!({})));
    lab.settle();
    assert_says(&lab.warnings("Service/shop/web"), "its device is named shop-web-1, not shop-web; if the device");
    let id = lab.tailnet().devices["shop-web-1"]["nodeId"].clone();
    lab.clean_up(Cleanup { stale_devices: Some(Duration::from_secs(3600)), ..Cleanup::default() });
    lab.settle();
    assert_eq!((lab.devices(), lab.warnings("Service/shop/web")), (vec!["shop-web".into()], String::new()));
    assert_eq!(lab.tailnet().devices["shop-web"]["nodeId"], id);
    assert_eq!(
        lab.get("Service/shop/web").text("status.loadBalancer.ingress.0.hostname"),
        "shop-web.example-net.ts.net"
    );
}

#[test]
fn of_two_that_ask_for_a_freed_name_one_gets_it() {
    let mut lab = Lab::new();
    leave_behind(&lab, "web", json!(["tag:k8s"]));
    ["a", "b"].iter().for_each(|name| lab.add(exposed(name, json!({"tailscale.com/hostname": "web"}))));
    lab.settle();
    let done = lab.clean_up(Cleanup { stale_devices: Some(Duration::ZERO), ..Cleanup::default() });
    assert_eq!((done.errors(false), lab.devices().len(), lab.devices()[0].as_str()), (vec![], 2, "web"));
}

#[test]
fn a_rebuilt_cluster_comes_back_under_its_names_a_few_in_each_run() {
    let mut lab = Lab::new();
    lab.set("TSK8S_RECLAIM_TAG", "tag:here");
    lab.set("TSK8S_MAX_REMOVALS", "2");
    for name in ["a", "b", "c"] {
        leave_behind(&lab, &format!("shop-{name}"), json!(["tag:k8s", "tag:here"]));
        lab.add(exposed(name, json!({})));
    }
    let deletions = |plan: &Plan| steps(plan).iter().filter(|step| step.starts_with("delete Device")).count();
    assert_eq!([deletions(&lab.plan()), deletions(&lab.run())], [2, 2]);
    lab.memory.let_controllers_act();
    assert_eq!(lab.devices(), ["shop-a", "shop-b", "shop-c", "shop-c-1"]);
    lab.settle();
    assert_eq!(lab.devices(), ["shop-a", "shop-b", "shop-c"]);
    assert_eq!(lab.tailnet().keys.len(), 3);
}

#[test]
fn a_device_stays_that_lacks_the_tag_is_online_or_was_seen_since_the_ledger_was_made() {
    let mut lab = Lab::with([exposed("first", json!({}))]);
    lab.set("TSK8S_RECLAIM_TAG", "tag:here");
    lab.later = Duration::from_secs(86_400);
    leave_behind(&lab, "shop-a", json!(["tag:k8s"]));
    ["shop-b", "shop-c", "unwanted"].iter().for_each(|name| leave_behind(&lab, name, json!(["tag:here"])));
    lab.edit_device("shop-b", json!({"connectedToControl": true}));
    lab.edit_device("shop-c", json!({"lastSeen": jiff::Timestamp::now()}));
    ["a", "b", "c"].iter().for_each(|name| lab.add(exposed(name, json!({}))));
    lab.settle();
    assert_eq!(lab.devices().len(), 8);
}
