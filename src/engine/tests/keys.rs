//! The life of auth keys.

use super::fakes::proxy::{config_in, encoded};
use super::fakes::tailnet::KeyState;
use super::*;

fn pending_web() -> Lab {
    let lab = Lab::new();
    lab.memory.pods_are_pending.set(true);
    lab.add(exposed("web", json!({})));
    lab.settle();
    lab
}

fn held_key(lab: &Lab) -> Value {
    config_in(&lab.get(&lab.only(Kind::Secret)))["AuthKey"].take()
}

fn ask_for_a_key(lab: &Lab, failed: &str, is_connected: bool) {
    lab.edit(&lab.only(Kind::Secret), json!({"data": {"reissue_authkey": encoded(failed)}}));
    lab.tailnet().devices.values_mut().for_each(|device| device["connectedToControl"] = is_connected.into());
}

fn lose_identity(lab: &Lab) {
    lab.edit(&lab.only(Kind::Secret), json!({"data": {"_current-profile": null, "profile-a": null}}));
}

#[test]
fn a_key_is_described_by_its_owner_and_leaves_the_config_once_used() {
    let lab = pending_web();
    assert!(held_key(&lab).is_string());
    let mark = block_on(lab.observe()).key_mark().unwrap();
    assert_eq!(lab.tailnet().keys["k0CNTRL"].description, format!("tsk8s {mark} Service shop web"));
    lab.memory.pods_are_pending.set(false);
    lab.settle();
    assert_eq!((held_key(&lab), lab.tailnet().keys.len()), (Value::Null, 1));
}

#[test]
fn a_key_that_expired_unused_is_replaced() {
    let lab = pending_web();
    lab.tailnet().keys.get_mut("k0CNTRL").unwrap().state = KeyState::Expired;
    assert_says(&text_of(&lab.run()), "the auth key expired unused");
    assert_eq!(held_key(&lab), lab.tailnet().keys["k1CNTRL"].text);
}

#[test]
fn a_key_just_used_is_not_replaced_before_the_proxy_can_record_its_device() {
    let mut lab = pending_web();
    lab.tailnet().keys.get_mut("k0CNTRL").unwrap().state = KeyState::Used(jiff::Timestamp::now());
    assert_eq!(steps(&lab.plan()), [""; 0]);
    lab.later = Duration::from_secs(360);
    assert_says(&text_of(&lab.plan()), "the auth key is spent");
}

#[test]
fn a_key_is_revoked_if_its_secret_cannot_be_written() {
    let lab = Lab::new();
    lab.add(exposed("web", json!({})));
    lab.memory.faults.borrow_mut().push(("create Secret", 403, "quota exceeded"));
    assert_says(&lab.run().errors(false)[0], "quota exceeded");
    let tailnet = lab.tailnet();
    assert_eq!((tailnet.keys.len(), tailnet.usable_keys()), (1, 0));
}

#[test]
fn an_unused_key_is_revoked_when_its_tags_change_or_its_parent_goes() {
    let lab = pending_web();
    lab.annotate("Service/shop/web", json!({"tailscale.com/tags": "tag:new"}));
    lab.settle();
    assert_eq!(lab.tailnet().keys["k1CNTRL"].tags, json!(["tag:new"]));
    assert_eq!(lab.tailnet().usable_keys(), 1);
    lab.delete("Service/shop/web");
    lab.settle();
    assert_eq!(lab.tailnet().usable_keys(), 0);
}

#[test]
fn a_request_after_an_outage_gets_no_key_and_is_cleared_once_the_device_is_back() {
    let lab = Lab::with([exposed("web", json!({}))]);
    let (device, secret) = (lab.tailnet().devices["shop-web"]["nodeId"].clone(), lab.only(Kind::Secret));
    ask_for_a_key(&lab, "no-authkey", false);
    let done = lab.run();
    assert_eq!((steps(&done), done.awaits_outside), (vec![], true));
    assert_says(&lab.state("Service/shop/web").detail(), "it retries by itself");

    ask_for_a_key(&lab, "no-authkey", true);
    assert_eq!(steps(&lab.run()), [format!("update {}", key(&secret))]);
    assert_eq!(lab.get(&secret)["data"].get("reissue_authkey"), None);
    let tailnet = lab.tailnet();
    assert_eq!((&tailnet.devices["shop-web"]["nodeId"], tailnet.keys.len()), (&device, 1));
}

#[test]
fn a_request_waits_while_the_device_cannot_be_checked() {
    let lab = Lab::with([exposed("web", json!({}))]);
    ask_for_a_key(&lab, "no-authkey", false);
    lose_identity(&lab);
    lab.memory.faults.borrow_mut().push(("/devices", 500, "down"));
    assert_eq!(steps(&lab.run()), [""; 0]);

    lab.memory.faults.take();
    lab.tailnet().devices.get_mut("shop-web").unwrap()["connectedToControl"] = Value::Null;
    assert_eq!(steps(&lab.run()), [""; 0], "a field that is left out is not false");
}

#[test]
fn a_request_is_honoured_if_the_device_is_gone_or_expired_or_the_identity_is_lost() {
    let expire =
        |lab: &Lab| lab.tailnet().devices.get_mut("shop-web").unwrap()["expires"] = "2020-01-01T00:00:00Z".into();
    let losses: [&dyn Fn(&Lab); 3] = [&|lab| lab.tailnet().devices.clear(), &expire, &lose_identity];
    for lose in losses {
        let lab = Lab::with([exposed("web", json!({}))]);
        ask_for_a_key(&lab, "no-authkey", false);
        lose(&lab);
        lab.settle();
        assert_eq!((lab.devices(), lab.state("Service/shop/web")), (vec!["shop-web".to_owned()], ResourceState::Ready));
        assert_eq!(lab.tailnet().keys.len(), 2);
    }
}

#[test]
fn keys_whose_replies_were_lost_are_revoked_and_another_installations_are_not() {
    let lab = Lab::new();
    let create = json!({"reusable": false, "ephemeral": false, "preauthorized": true, "tags": ["tag:k8s"]});
    let theirs =
        json!({"capabilities": {"devices": {"create": create}}, "description": "tsk8s 00000000 Service shop web"});
    lab.tailnet().answer("POST", "/keys", &theirs);
    lab.add(exposed("web", json!({})));
    lab.memory.odd_replies.borrow_mut().push(("POST /tailnet/-/keys", 502, json!({"message": "bad gateway"})));
    assert_says(&lab.run().errors(false)[0], "cannot make its auth key");
    let tailnet = lab.tailnet();
    assert_eq!((tailnet.keys.len(), tailnet.usable_keys()), (4, 1));
    assert_eq!(tailnet.keys["k0CNTRL"].state, KeyState::Usable);
}

#[test]
fn a_secret_that_stays_refused_costs_one_key_in_all() {
    let lab = Lab::new();
    lab.add(exposed("web", json!({})));
    lab.memory.faults.borrow_mut().push(("create Secret", 403, "quota exceeded"));
    lab.run();
    lab.writes();
    assert_says(&lab.run().errors(false)[0], "quota exceeded");
    assert_eq!(lab.writes(), [""; 0]);
}

#[test]
fn a_request_is_honoured_once_with_the_old_device_deleted_first_and_then_throttled() {
    let mut lab = Lab::with([exposed("web", json!({}))]);
    ask_for_a_key(&lab, "no-authkey", false);
    lose_identity(&lab);
    lab.writes();
    lab.run();
    let writes = lab.writes();
    assert!(writes[0].starts_with("DELETE /device/") && writes[1] == "POST /tailnet/-/keys", "{writes:?}");
    lab.run();
    assert_eq!(lab.tailnet().keys.len(), 2, "the request names another key than the config holds");

    ask_for_a_key(&lab, held_key(&lab).text(""), false);
    assert_says(&lab.run().resources[&key("Service/shop/web")].state.detail(), "may have another auth key");
    lab.later = Duration::from_secs(90);
    lab.settle();
    assert_eq!((lab.devices(), held_key(&lab)), (vec!["shop-web".to_owned()], Value::Null));
    assert_eq!(lab.tailnet().keys.len(), 3);
}

#[test]
fn a_lost_state_secret_gives_a_new_device_the_old_name() {
    let lab = Lab::with([exposed("web", json!({}))]);
    let old = lab.tailnet().devices["shop-web"]["nodeId"].clone();
    lab.delete(&lab.only(Kind::Secret));
    lab.settle();
    assert_eq!(lab.devices(), ["shop-web"]);
    assert_ne!(lab.tailnet().devices["shop-web"]["nodeId"], old);
}
