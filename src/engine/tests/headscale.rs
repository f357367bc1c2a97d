//! A tailnet whose control server is Headscale.

use super::*;

const WEB: &str = "Service/shop/web";

fn on_headscale() -> Lab {
    let lab = Lab::new();
    lab.tailnet().is_headscale = true;
    lab
}

fn with_web() -> Lab {
    let lab = on_headscale();
    lab.add(exposed("web", json!({})));
    lab.settle();
    lab
}

#[test]
fn an_unused_key_is_kept_until_its_resource_goes() {
    let lab = on_headscale();
    lab.memory.pods_are_pending.set(true);
    lab.add(exposed("web", json!({})));
    lab.settle();
    assert_eq!(lab.tailnet().keys.len(), 1);
    assert_eq!(lab.tailnet().usable_keys(), 1);
    lab.delete(WEB);
    lab.settle();
    assert_eq!(lab.tailnet().usable_keys(), 0);
}

#[test]
fn a_device_is_offline_while_it_has_a_last_seen() {
    let lab = with_web();
    assert_eq!(lab.state_and_detail(WEB), "ready: ");
    lab.edit_device("shop-web", json!({"connectedToControl": false, "lastSeen": "2020-01-01T00:00:00Z"}));
    assert_says(&lab.state_and_detail(WEB), "degraded: the device shop-web is offline");
}

#[test]
fn a_proxy_that_asked_for_a_key_and_recovered_is_ready() {
    let lab = with_web();
    lab.edit(&lab.only(Kind::Secret), json!({"data": {"reissue_authkey": fakes::proxy::encoded("no-authkey")}}));
    lab.settle();
    assert_eq!(lab.state_and_detail(WEB), "ready: ");
}

#[test]
fn only_what_needs_a_tailscale_service_fails_for_the_lack_of_them() {
    let mut lab = with_web();
    lab.add(group("in", "ingress"));
    lab.add(exposed("shared", on("in")));
    lab.settle();
    assert_says(&lab.state_and_detail("Service/shop/shared"), "does not offer Tailscale Services");
    assert_eq!(lab.state_and_detail(WEB), "ready: ");

    let done = lab.clean_up(Cleanup { all: true, ..Cleanup::default() });
    assert_eq!((done.errors(false), lab.devices()), (vec![], vec![]));
}

#[test]
fn another_server_with_the_same_device_id_loses_no_device() {
    let lab = with_web();
    let id = lab.tailnet().devices["shop-web"]["nodeId"].clone();
    lab.tailnet().devices.clear();
    lab.tailnet().add_device("laptop", json!([]))["nodeId"] = id;
    lab.delete(WEB);
    let errors = lab.settle().errors(false).join("\n");
    assert_says(&errors, "has none of the proxies that joined mesh.example.org");
    assert_eq!(lab.devices(), ["laptop"]);
}

#[test]
fn an_egress_target_may_be_on_the_servers_own_domain() {
    let mut lab = on_headscale();
    lab.set("OPERATOR_LOGIN_SERVER", "https://headscale.example.org");
    lab.tailnet().add_device("nas", json!([]));
    lab.add(egress("nas", json!({}), json!([])));
    for (name, expected) in [("nas.mesh.example.org", "ready: "), ("nas.example.org", "not a full MagicDNS name")] {
        lab.annotate("Service/shop/nas", json!({"tailscale.com/tailnet-fqdn": name}));
        lab.settle();
        assert_says(&lab.state_and_detail("Service/shop/nas"), expected);
    }
}

#[test]
fn a_run_that_only_reads_gives_the_same_reason_for_a_member() {
    let lab = on_headscale();
    lab.add(group("in", "ingress"));
    lab.add(exposed("shared", on("in")));
    let of_the_writer = lab.settle().resources[&key("Service/shop/shared")].state.clone();
    lab.memory.is_read_only.set(true);
    assert_eq!(lab.state("Service/shop/shared"), of_the_writer);
    assert_says(&of_the_writer.detail(), "does not offer Tailscale Services");
}

#[test]
fn two_servers_with_the_same_ids_lose_only_the_device_that_is_meant() {
    for loses_its_secret in [false, true] {
        let lab = on_headscale();
        lab.memory.tailnet_named("partner").is_headscale = true;
        lab.add_yaml(&example("tailnet"));
        for (name, tailnet) in [("ours", ""), ("theirs", "partner")] {
            lab.add(custom("Connector", name, json!({"exitNode": true, "hostname": name, "tailnet": tailnet})));
        }
        lab.settle();
        assert_eq!(lab.tailnet().devices["ours"]["nodeId"], "1");
        assert_eq!(lab.memory.tailnet_named("partner").devices["theirs"]["nodeId"], "1");

        if loses_its_secret {
            let secret = lab.names(Kind::Secret).into_iter().find(|name| name.starts_with("ts-theirs")).unwrap();
            lab.delete(&format!("Secret/{secret}"));
        }
        lab.delete("Connector/theirs");
        lab.run();
        lab.memory.finish_deletions();
        assert_eq!(lab.run().resources[&key("Connector/ours")].state, ResourceState::Ready);
        lab.settle();
        assert_eq!(lab.devices(), ["ours"]);
        assert!(lab.memory.tailnet_named("partner").devices.is_empty(), "{loses_its_secret}");
    }
}

#[test]
fn a_nameserver_that_cannot_answer_for_the_domain_is_degraded() {
    let lab = with_web();
    lab.add(custom("DNSConfig", "names", json!({"nameserver": {}})));
    lab.settle();
    assert_says(
        &lab.state_and_detail("DNSConfig/names"),
        "degraded: Tailscale's nameserver answers only for ts.net, and the tailnet's domain is mesh.example.org",
    );
}

#[test]
fn an_ingress_is_not_told_to_enable_what_the_server_lacks() {
    let lab = on_headscale();
    lab.add(ingress("site", "site", json!({})));
    lab.settle();
    lab.edit(&lab.only(Kind::Secret), json!({"data": {"https_endpoint": fakes::proxy::encoded("no-https")}}));
    assert_eq!(
        lab.state_and_detail("Ingress/shop/site"),
        "degraded: the tailnet issues no certificates; its control server has no such feature, so expose the Service instead"
    );
}
