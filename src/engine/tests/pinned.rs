//! Every object that tsk8s wants, byte for byte.
//!
//! A difference in a Pod template restarts proxies on upgrade, and one in `tsk8s/applied` rewrites the child. So a
//! change to these snapshots needs a reason that users would accept.

use super::fakes::proxy::entry;
use super::*;
use crate::api::Object;
use crate::workloads::config::gateway;
use crate::world::Applied;

/// A child with the entries that we write in it decoded, and those that its proxy writes left out.
fn child(mut object: Value, applied: &Applied) -> Value {
    for section in ["data", "binaryData"] {
        let recorded = applied.keys.get(section).map_or("", String::as_str).split_whitespace();
        let held = object[section].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        let ours = recorded.chain(held.filter(|name| gateway::is_entry(name)));
        let decoded = |name: &str| entry(&object, name).map_or_else(|| object[section][name].clone(), Value::from);
        let entries: Value = ours.map(|name| (name, decoded(name))).collect();
        object[section] = if entries == json!({}) { Value::Null } else { entries };
    }
    object["status"] = Value::Null;
    object
}

/// What we write on a user's object.
fn parent(object: &Value) -> Value {
    let mut status = object["status"].clone();
    for path in ["/conditions", "/listeners/0/conditions"] {
        for condition in status.pointer_mut(path).and_then(Value::as_array_mut).into_iter().flatten() {
            condition["lastTransitionTime"] = Value::Null;
        }
    }
    let is_egress = object.text("spec.externalName").contains(".svc.");
    json!({"metadata": {"finalizers": object.at("metadata.finalizers")}, "spec": is_egress.then(|| &object["spec"]), "status": status})
}

fn everything_written(lab: &Lab) -> String {
    let mut text = String::new();
    let mut add = |title: &dyn std::fmt::Display, mut value: Value| {
        crate::json::drop_nulls(&mut value);
        text += &format!("# {title}\n{}\n", crate::yaml::stream(&[value]));
    };
    for (key, object) in lab.memory.objects.borrow().iter() {
        if let Some(applied) = Applied::of(&Object::from_value(key.kind, object.clone())) {
            let mut object = child(object.clone(), &applied);
            let assigned = json!({"uid": null, "resourceVersion": null, "creationTimestamp": null, "generation": null});
            json_patch::merge(&mut object["metadata"], &assigned);
            add(key, object);
        } else if !object.at("metadata.finalizers").is_null() {
            add(key, parent(object));
        } else if &*key.name == "tsk8s-proxies" {
            add(key, json!({"rules": object["rules"], "roleRef": object["roleRef"], "subjects": object["subjects"]}));
        } else if key.name.starts_with("tsk8s") {
            add(key, object["data"].clone());
        }
    }
    for (name, service) in &lab.tailnet().services {
        add(name, service.clone());
    }
    text
}

fn pin(name: &str, lab: &Lab, manifests: &str) {
    lab.add_yaml(manifests);
    assert_eq!(lab.settle().errors(false), [""; 0], "{name}");
    insta::with_settings!({omit_expression => true, prepend_module_to_snapshot => false, snapshot_path => "pinned"}, {
        insta::assert_snapshot!(name, everything_written(lab));
    });
}

pub(super) fn case(name: &str) -> String {
    std::fs::read_to_string(format!("{}/src/engine/tests/cases/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn each_example() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap().flatten();
    assert_eq!(files.filter(|entry| entry.path().is_file()).count(), EXAMPLES.len(), "add it to EXAMPLES");
    for name in EXAMPLES {
        let lab = Lab::new();
        if name == "ingress" {
            lab.add_yaml(&example("proxyclass"));
        }
        pin(name, &lab, &example(name));
    }
}

#[test]
fn what_no_example_uses() {
    let cases = [
        "funnel",
        "plain-http",
        "https-backends",
        "connectors",
        "elastic-ips",
        "targets",
        "full-class",
        "full-recorder",
    ];
    for name in cases {
        pin(name, &Lab::new(), &case(name));
    }
}

#[test]
fn a_gateway() {
    let lab = Lab::for_gateways();
    lab.memory.start_at("2026-01-01T00:00:00Z");
    lab.add(gateways::gateway(gateways::EDGE, "ours"));
    pin("gateway", &lab, &[example("gateway/routes"), case("every-filter")].join("---\n"));
}

#[test]
fn without_privileges() {
    let mut lab = Lab::new();
    lab.set("TSK8S_UNPRIVILEGED", "true");
    lab.add(exposed("web", json!({"tsk8s/proxy-protocol": "2"})));
    pin("unprivileged", &lab, &example("proxygroup-ingress"));
}

#[test]
fn the_defaults_that_settings_give() {
    let mut lab = Lab::new();
    lab.set("PROXY_DEFAULT_CLASS", "usual");
    lab.set("OPERATOR_DEFAULT_LOAD_BALANCER", "true");
    lab.set("PROXY_PRIORITY_CLASS_NAME", "proxies");
    lab.set("PROXY_FIREWALL_MODE", "none");
    lab.set("PROXY_TAGS", "tag:a,tag:b");
    lab.set("OPERATOR_LOGIN_SERVER", "https://control.example.com/");
    pin("defaults", &lab, &case("defaults"));
}
