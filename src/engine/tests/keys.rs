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

#[test]
fn a_key_is_described_by_its_owner_and_leaves_the_config_once_used() {
    let lab = pending_web();
    assert!(held_key(&lab).is_string());
    assert_eq!(lab.tailnet().keys["k0CNTRL"].description, "tsk8s Service shop web");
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
fn a_request_for_a_key_is_ignored_while_the_device_is_connected_or_cannot_be_checked() {
    let lab = Lab::with([exposed("web", json!({}))]);
    ask_for_a_key(&lab, "no-authkey", true);
    assert_eq!(steps(&lab.run()), [""; 0]);
    ask_for_a_key(&lab, "no-authkey", false);
    lab.memory.faults.borrow_mut().push(("/devices", 500, "down"));
    assert_eq!(steps(&lab.run()), [""; 0]);
}

#[test]
fn a_request_is_honoured_once_with_the_old_device_deleted_first_and_then_throttled() {
    let mut lab = Lab::with([exposed("web", json!({}))]);
    ask_for_a_key(&lab, "no-authkey", false);
    lab.writes();
    lab.run();
    let writes = lab.writes();
    assert!(writes[0].starts_with("DELETE /device/") && writes[1] == "POST /tailnet/-/keys", "{writes:?}");
    lab.run();
    assert_eq!(lab.tailnet().keys.len(), 2, "the request names another key than the config holds");

    ask_for_a_key(&lab, held_key(&lab).text(""), false);
    assert_says(&lab.run().resources[&key("Service/shop/web")].verdict.detail(), "may have another auth key");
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
