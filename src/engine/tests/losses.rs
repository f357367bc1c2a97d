//! No outage, odd reply or old backup loses what is on a tailnet.

use super::*;

const WEB: &str = "Service/shop/web";

fn ledger(lab: &Lab) -> Value {
    lab.get("ConfigMap/tsk8s-state")["data"].take()
}

/// Makes the credentials reach another tailnet, and returns the first.
fn switch_tailnet(lab: &Lab, has_a_device: bool) -> Tailnet {
    let mut other = Tailnet::default();
    if has_a_device {
        other.add_device("laptop", json!([]))["name"] = "laptop.other-net.ts.net".into();
    }
    lab.memory.client.replace(Some("second".into()));
    std::mem::replace(&mut *lab.tailnet(), other)
}

fn with_first_client(objects: impl IntoIterator<Item = Value>) -> Lab {
    let lab = Lab::new();
    lab.memory.client.replace(Some("first".into()));
    objects.into_iter().for_each(|object| lab.add(object));
    lab.settle();
    lab.writes();
    lab
}

#[test]
fn an_empty_null_or_misshapen_list_forgets_nothing() {
    let lab = Lab::with([exposed("web", json!({})), group("in", "ingress"), ingress("site", "www", on("in"))]);
    let before = ledger(&lab);
    for list in [json!([]), Value::Null, json!([{}]), json!([null]), json!({}), json!("")] {
        let replies = [
            ("GET /tailnet/-/devices", 200, json!({"devices": list})),
            ("GET /tailnet/-/vip-services ", 200, json!({"vipServices": list})),
        ];
        lab.memory.odd_replies.replace(replies.into());
        lab.writes();
        lab.run();
        let writes = lab.writes();
        assert!(writes.iter().all(|write| write.ends_with("/status")), "{list}: {writes:?}");
        assert_eq!(ledger(&lab), before, "{list}");
    }
}

#[test]
fn beside_an_empty_list_a_teardown_still_removes_its_device_and_service() {
    let lab = Lab::with([exposed("web", json!({})), group("in", "ingress"), ingress("site", "www", on("in"))]);
    let replies =
        [("GET /tailnet/-/devices", 200, json!({"devices": []})), ("GET /tailnet/-/vip-services ", 200, json!({}))];
    lab.memory.odd_replies.replace(replies.into());
    [WEB, "Ingress/shop/site"].iter().for_each(|name| lab.delete(name));
    assert_eq!(lab.settle().errors(false), [""; 0]);
    assert_eq!((lab.devices(), lab.services()), (vec!["in-0".to_owned()], vec![]));
}

#[test]
fn beside_an_empty_list_a_plain_404_is_no_evidence() {
    let lab = Lab::with([exposed("web", json!({}))]);
    lab.memory.odd_replies.borrow_mut().push(("GET /tailnet/-/devices", 200, json!({"devices": []})));
    lab.memory.faults.borrow_mut().push(("/device/", 404, "not found"));
    lab.delete(WEB);
    assert!(!lab.settle().errors(false).is_empty());
    assert!(lab.has(WEB) && ledger(&lab).text("devices").contains("shop/web"));
}

#[test]
fn credentials_for_another_tailnet_write_nothing_there_until_the_change_is_accepted() {
    let mut lab = with_first_client([exposed("web", json!({})), group("in", "ingress")]);
    switch_tailnet(&lab, true);
    [exposed("new", json!({})), ingress("site", "www", on("in"))].into_iter().for_each(|it| lab.add(it));
    lab.delete(WEB);
    let errors = lab.settle().errors(false).concat();
    assert_says(&errors, "the credentials reach the tailnet other-net.ts.net, but the proxies joined example-net");
    assert_says(&errors, "reconcile --force");
    assert!(lab.tailnet().keys.is_empty() && lab.services().is_empty() && lab.has(WEB));

    lab.options.force = true;
    lab.run();
    lab.options.force = false;
    assert_says(ledger(&lab).text("domains"), "other-net.ts.net");
    assert!(!lab.has(WEB) && lab.tailnet().keys.len() == 1);
}

#[test]
fn a_new_client_that_sees_no_device_removes_and_forgets_nothing() {
    let lab = with_first_client([exposed("web", json!({}))]);
    let first = switch_tailnet(&lab, false);
    lab.delete(WEB);
    assert_says(&lab.settle().errors(false).concat(), "the client second is new and sees no device");

    *lab.tailnet() = first;
    assert_eq!((lab.settle().errors(false), lab.devices(), lab.has(WEB)), (vec![], vec![], false));
}

#[test]
fn a_new_domain_that_lists_our_devices_is_a_rename() {
    let lab = with_first_client([exposed("web", json!({}))]);
    lab.tailnet().devices.get_mut("shop-web").unwrap()["name"] = "shop-web.renamed.ts.net".into();
    lab.add(exposed("new", json!({})));
    assert_eq!(lab.run().errors(false), [""; 0]);
    assert_says(ledger(&lab).text("domains"), "renamed.ts.net");
    assert_eq!(lab.tailnet().keys.len(), 2);
}

#[test]
fn a_move_under_a_new_name_keeps_the_old_way_until_the_tailnet_accepts_the_new() {
    let refused = |group: Value| json!({"tailscale.com/proxy-group": group, "tailscale.com/hostname": "new", "tailscale.com/tags": "tag:forbidden"});
    for (from, to) in [(json!({}), json!("in")), (on("in"), Value::Null), (on("in"), json!("in"))] {
        let lab = Lab::with([group("in", "ingress"), exposed("web", from.clone())]);
        let working =
            |lab: &Lab| (lab.devices(), lab.services(), lab.file("ConfigMap/in-ingress-config", "ingress-config.json"));
        let before = working(&lab);
        lab.annotate(WEB, refused(to.clone()));
        assert_says(&lab.settle().errors(false)[0], "not permitted");
        assert_eq!(working(&lab), before, "{from} to {to}");

        lab.annotate(WEB, json!({"tailscale.com/tags": null}));
        assert_eq!(lab.settle().errors(false), [""; 0]);
        assert!(![lab.devices(), lab.services()].concat().concat().contains("shop-web"), "{from} to {to}");
    }
}

#[test]
fn a_ledger_from_an_old_backup_yields_to_what_exists() {
    let lab = Lab::with([group("in", "ingress"), ingress("old", "www", on("in")), exposed("web", json!({}))]);
    let backup = ledger(&lab);
    lab.edit("Ingress/shop/old", json!({"spec": {"tls": [{"hosts": ["archive"]}]}}));
    lab.delete(&format!("Secret/{}", lab.names(Kind::Secret).iter().find(|it| it.starts_with("ts-web")).unwrap()));
    lab.settle();
    lab.add(ingress("new", "www", on("in")));
    lab.settle();
    let before = (lab.devices(), lab.services(), ledger(&lab));

    lab.edit("ConfigMap/tsk8s-state", json!({"data": backup}));
    lab.writes();
    assert_eq!(lab.settle().errors(false), [""; 0]);
    let mut written = lab.writes();
    written.dedup();
    assert_eq!(written, ["update ConfigMap/tailscale/tsk8s-state"]);
    assert_eq!((lab.devices(), lab.services(), ledger(&lab)), before);
}

#[test]
fn a_rebuilt_ledger_keeps_the_owner_id() {
    let mut lab = Lab::with([group("in", "ingress"), ingress("site", "www", on("in"))]);
    lab.clean_up(Cleanup { transfer_owner: Some("nHeirCNTRL".into()), ..Cleanup::default() });
    lab.delete("ConfigMap/tsk8s-state");
    lab.settle();
    assert_eq!(
        (ledger(&lab)["ownerID"].take(), lab.tailnet().owners("svc:www")),
        (json!("nHeirCNTRL"), vec!["nHeirCNTRL".to_owned()])
    );
}

#[test]
fn a_ledger_without_its_copy_gets_one() {
    let lab = Lab::with([exposed("web", json!({}))]);
    lab.delete("ConfigMap/tsk8s-owner");
    lab.edit("ConfigMap/tsk8s-state", json!({"data": {"ownerID": "nEarlierCNTRL"}}));
    assert_eq!(steps(&lab.run()), ["create ConfigMap/tailscale/tsk8s-owner"]);
    assert_eq!(lab.get("ConfigMap/tsk8s-owner").text("data.ownerID"), "nEarlierCNTRL");
}

#[test]
fn an_api_server_group_keeps_the_service_that_records_its_uid_under_a_new_owner_id() {
    let mut lab = Lab::with([group("kube", "kube-apiserver")]);
    lab.set("TSK8S_OPERATOR_ID", "nNewCNTRL");
    assert_eq!(lab.settle().errors(false), [""; 0]);
    assert_eq!(lab.tailnet().owners("svc:kube"), ["nNewCNTRL"]);
}
