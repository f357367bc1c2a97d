//! Names that several resources ask for, and names that pass from one to another.

use super::*;

fn named(name: &str, hostname: &str) -> Value {
    exposed(name, json!({"tailscale.com/hostname": hostname}))
}

pub(super) fn rename(lab: &Lab, ingress: &str, host: &str) {
    lab.edit(&format!("Ingress/shop/{ingress}"), json!({"spec": {"tls": [{"hosts": [host]}]}}));
}

#[test]
fn two_devices_share_a_name_and_the_second_has_a_lasting_warning() {
    let lab = Lab::with([named("web", "www")]);
    lab.add(named("aaa", "www"));
    assert_eq!(lab.settle().errors(false), [""; 0]);
    assert_eq!(lab.devices(), ["www", "www-1"]);
    assert_says(&lab.warnings("Service/shop/aaa"), "Service/shop/web also uses the name www");
    assert_eq!(lab.warnings("Service/shop/web"), "");
}

#[test]
fn a_tailscale_service_stays_with_its_holder_however_old_the_other() {
    let lab = Lab::with([group("in", "ingress"), ingress("aaa", "aaa", on("in")), ingress("web", "www", on("in"))]);
    rename(&lab, "aaa", "WWW");
    lab.settle();
    assert_says(&lab.state("Ingress/shop/aaa").detail(), "Ingress/shop/web already claims the name");
    assert_eq!((lab.state("Ingress/shop/web"), lab.served().len()), (ResourceState::Ready, 2));
}

#[test]
fn a_users_device_stops_no_group_that_needs_its_name() {
    let lab = Lab::with([named("web", "in-0")]);
    lab.add(group("in", "ingress"));
    assert_eq!(lab.settle().errors(false), [""; 0]);
    assert_eq!(lab.state("ProxyGroup/in"), ResourceState::Ready);
}

#[test]
fn ingresses_trade_names_in_a_ring_without_a_service_being_made_anew() {
    let names = ["a", "b", "c"];
    let lab = Lab::with(
        names
            .map(|name| with_paths(ingress(name, name, on("in")), [format!("/{name}")]))
            .into_iter()
            .chain([group("in", "ingress")]),
    );
    lab.writes();
    (0..3).for_each(|index| rename(&lab, names[index], names[(index + 1) % 3]));
    assert_eq!(lab.settle().errors(false), [""; 0]);
    let served = lab.file("ConfigMap/in-ingress-config", "serve-config.json");
    assert_says(&served["Services"]["svc:b"].to_string(), "\"/a\"");
    assert!(lab.writes().iter().all(|write| !write.starts_with("DELETE") && !write.starts_with("delete Secret")));
    assert!(names.iter().all(|name| lab.state(&format!("Ingress/shop/{name}")) == ResourceState::Ready));
}

#[test]
fn a_trade_with_an_invalid_partner_changes_nothing() {
    let lab = Lab::with([group("in", "ingress"), ingress("a", "a", on("in")), ingress("b", "b", on("in"))]);
    let before = lab.get("ConfigMap/in-ingress-config");
    rename(&lab, "a", "b");
    rename(&lab, "b", "a");
    lab.annotate("Ingress/shop/b", json!({"tailscale.com/tags": "no-tag"}));
    lab.settle();
    assert_eq!((lab.get("ConfigMap/in-ingress-config"), lab.services().len()), (before, 2));
}

#[test]
fn a_proxy_whose_name_a_refused_member_tries_for_has_its_status_written_once() {
    let refused = |more: Value| {
        let mut annotations = json!({"tailscale.com/tags": "tag:forbidden"});
        json_patch::merge(&mut annotations, &more);
        annotations
    };
    let rivals = [ingress("site", "shop-web", refused(on("in"))), exposed("web", refused(json!({})))];
    let lab = Lab::with([group("in", "ingress")]);
    rivals.into_iter().for_each(|rival| lab.add(rival));
    lab.settle();
    lab.writes();
    lab.run();
    assert_eq!(lab.writes(), [""; 0]);
}
