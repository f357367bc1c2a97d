use super::*;
use crate::api::encode_entry;
use serde_json::{Value, json};

fn child(kind: Kind, value: Value) -> (Child, Applied) {
    let child = Child { key: kind.key("tailscale", "it"), value, initial: None, new_key: None, keeps_entries: false };
    let applied = applied(&child, &Kind::Service.key("shop", "web"), "");
    (child, applied)
}

/// Creates `first`, lets others `patch` it, and then wants `second`. `None` if nothing is written.
fn update(kind: Kind, first: Value, patch: Value, second: Value) -> Option<Value> {
    let (first, applied) = child(kind, first);
    let live = created(&first, &applied).edited(|value| {
        value["metadata"]["uid"] = "stored".into();
        json_patch::merge(value, &patch);
    });
    let (second, applied) = child(kind, second);
    match compare(&live, &second, applied, false) {
        Edit::Unchanged => None,
        Edit::Update(after, _) | Edit::Adopt(after) => Some(after.to_value()),
        Edit::Replace(field) => Some(field.into()),
    }
}

fn workload(containers: Value) -> Value {
    json!({"spec": {"template": {"spec": {"containers": containers}}}})
}

#[test]
fn a_key_that_is_no_longer_wanted_goes_and_anothers_stays() {
    let ours = json!({"metadata": {"labels": {"a": "1"}}, "data": {"old": ""}});
    let theirs = json!({"metadata": {"labels": {"b": "2"}}, "data": {"state": ""}});
    assert_eq!(update(Kind::Secret, ours.clone(), theirs.clone(), ours.clone()), None);
    let after = update(Kind::Secret, ours, theirs, json!({"metadata": null})).unwrap();
    assert_eq!((after.at("metadata.labels"), &after["data"]), (&json!({"b": "2"}), &json!({"state": ""})));
}

#[test]
fn a_proxy_that_is_called_tsk8s_keeps_its_certificate() {
    let ours = json!({"data": {"config": ""}});
    let certificate = json!({"data": {"tsk8s.example.ts.net.crt": encode_entry("pem")}});
    assert_eq!(update(Kind::Secret, ours.clone(), certificate, ours), None);
}

#[test]
fn a_config_file_in_another_order_is_the_same() {
    let secret = |text| json!({"data": {"config": encode_entry(text)}});
    let ours = secret(r#"{"a":[1,2],"b":0}"#);
    assert_eq!(update(Kind::Secret, ours.clone(), secret(r#"{"b":0,"a":[2,1]}"#), ours.clone()), None);
    assert_eq!(
        update(Kind::Secret, ours.clone(), secret(r#"{"a":[1],"b":0}"#), ours.clone()).unwrap()["data"],
        ours["data"]
    );
}

#[test]
fn defaults_respelled_amounts_and_a_sidecar_are_no_change() {
    let ours = workload(json!([{"name": "a", "resources": {"limits": {"cpu": "0.5"}}}]));
    let stored =
        json!([{"name": "sidecar"}, {"name": "a", "resources": {"limits": {"cpu": "500m"}}, "workingDir": "/"}]);
    assert_eq!(update(Kind::StatefulSet, ours.clone(), workload(stored), ours), None);
}

#[test]
fn a_field_that_leaves_the_pod_goes_and_the_servers_defaults_stay() {
    let first = workload(json!([{"name": "a", "workingDir": "/"}]));
    let stored = workload(json!([{"name": "a", "workingDir": "/", "terminationMessagePolicy": "File"}]));
    let after = update(Kind::StatefulSet, first, stored, workload(json!([{"name": "a"}]))).unwrap();
    assert_eq!(*after.at("spec.template.spec.containers"), json!([{"name": "a", "terminationMessagePolicy": "File"}]));
}

#[test]
fn a_change_outside_the_pod_leaves_what_was_added_to_the_pod() {
    let (first, stored) = (workload(json!([{"name": "a"}])), workload(json!([{"name": "a"}, {"name": "sidecar"}])));
    let mut second = first.clone();
    second["spec"]["replicas"] = 2.into();
    let after = update(Kind::StatefulSet, first, stored.clone(), second).unwrap();
    assert_eq!((after.at("spec.replicas"), after.at("spec.template")), (&json!(2), stored.at("spec.template")));
}

#[test]
fn a_services_selector_takes_no_additions_and_a_workloads_cannot_change() {
    let selecting = |labels: Value| json!({"spec": {"selector": labels}});
    let (ours, added) = (selecting(json!({"a": "1"})), selecting(json!({"b": "2"})));
    assert_eq!(update(Kind::Service, ours.clone(), added.clone(), ours.clone()).unwrap()["spec"], ours["spec"]);
    assert_eq!(update(Kind::StatefulSet, ours, json!({}), added).unwrap(), "spec.selector");
}

#[test]
fn a_restored_owner_replaces_its_old_self_and_no_other() {
    let owner = |name: &str, uid: &str| json!({"kind": "Owner", "name": name, "uid": uid});
    let owned = |owners: Value| json!({"metadata": {"ownerReferences": owners}});
    let stored = owned(json!([owner("ours", "1"), owner("theirs", "2")]));
    let after = update(Kind::Role, owned(json!([owner("ours", "1")])), stored, owned(json!([owner("ours", "3")])));
    assert_eq!(*after.unwrap().at("metadata.ownerReferences"), json!([owner("theirs", "2"), owner("ours", "3")]));
}
