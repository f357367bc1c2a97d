//! Several tailnets. The harness fails any test in which a key, or a call about a device, reaches the wrong one.

use super::*;

/// The names of the devices and Tailscale Services on a tailnet, and how many of its keys can still be used.
fn contents(lab: &Lab, tailnet: &str) -> (String, usize) {
    let tailnet = lab.memory.tailnet_named(tailnet);
    (crate::text::listed(tailnet.devices.keys().chain(tailnet.services.keys())), tailnet.usable_keys())
}

fn on_both_tailnets() -> Lab {
    let lab = Lab::new();
    lab.add_yaml(&example("tailnet"));
    for (name, tailnet) in [("ours", ""), ("theirs", "partner")] {
        let group = json!({"type": "ingress", "replicas": 1, "hostnamePrefix": "in", "tailnet": tailnet});
        lab.add(custom("ProxyGroup", name, group));
        lab.add(custom("Connector", name, json!({"exitNode": true, "hostname": "exit", "tailnet": tailnet})));
        lab.add(ingress(name, "site", on(name)));
    }
    lab
}

#[test]
fn one_name_is_served_on_each_tailnet_and_is_retagged_and_removed_on_its_own() {
    let lab = on_both_tailnets();
    assert_eq!(lab.settle().errors(false), [""; 0]);
    let everything = ("exit, in-0, svc:site".to_owned(), 0);
    assert_eq!((contents(&lab, ""), contents(&lab, "partner")), (everything.clone(), everything.clone()));
    assert_eq!(
        lab.get("Ingress/shop/theirs").text("status.loadBalancer.ingress.0.hostname"),
        "site.partner-net.ts.net"
    );

    lab.edit("Connector/theirs", json!({"spec": {"tags": ["tag:new"]}}));
    lab.settle();
    let tags = |tailnet| lab.memory.tailnet_named(tailnet).devices["exit"]["tags"].clone();
    assert_eq!((tags(""), tags("partner")), (json!(["tag:k8s"]), json!(["tag:new"])));

    ["ProxyGroup/theirs", "Connector/theirs", "Ingress/shop/theirs"].iter().for_each(|name| lab.delete(name));
    assert_eq!(lab.settle().errors(false), [""; 0]);
    assert_eq!((contents(&lab, ""), contents(&lab, "partner")), (everything, (String::new(), 0)));
}

#[test]
fn an_unused_key_is_revoked_on_the_tailnet_that_made_it() {
    let lab = on_both_tailnets();
    lab.memory.pods_are_pending.set(true);
    lab.settle();
    lab.delete("Connector/theirs");
    lab.settle();
    assert_eq!((contents(&lab, "").1, contents(&lab, "partner").1), (2, 1));
}

#[test]
fn an_orphans_device_is_removed_from_its_tailnet_even_without_the_ledger() {
    let mut lab = on_both_tailnets();
    lab.settle();
    lab.set("TSK8S_ORPHAN_GRACE", "0s");
    lab.force_delete("Connector/theirs");
    lab.delete("ConfigMap/tsk8s-state");
    lab.settle();
    assert_eq!(
        (contents(&lab, "").0, contents(&lab, "partner").0),
        ("exit, in-0, svc:site".into(), "in-0, svc:site".into())
    );
}

#[test]
#[should_panic(expected = "is of the tailnet \"partner\", and went to \"\"")]
fn the_harness_notices_a_delete_that_goes_to_the_wrong_tailnet() {
    use crate::engine::Remote;
    use crate::tailscale::Api;
    let lab = on_both_tailnets();
    lab.settle();
    let id = lab.memory.tailnet_named("partner").devices["exit"].text("nodeId").to_owned();
    let _ = block_on(lab.memory.tailnet("").unwrap().delete_device(&id));
}
