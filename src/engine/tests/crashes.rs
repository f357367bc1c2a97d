//! Kill at every write: before and after each one, for the creation, change and deletion of each kind.

use super::*;
use std::collections::BTreeMap;

/// All that exists, without what depends on when and how often it was written.
fn end_state(lab: &Lab) -> BTreeMap<String, Value> {
    let mut state = BTreeMap::new();
    for (key, mut object) in lab.memory.objects.borrow().clone() {
        json_patch::merge(&mut object, &json!({"metadata": {"resourceVersion": null, "creationTimestamp": null}}));
        for path in ["/status/conditions", "/status/listeners/0/conditions", "/status/parents/0/conditions"] {
            let Some(conditions) = object.pointer_mut(path).and_then(Value::as_array_mut) else { continue };
            conditions.sort_by_key(|condition| condition["type"].to_string());
            conditions.iter_mut().for_each(|condition| condition["lastTransitionTime"] = Value::Null);
        }
        for path in ["/data/authkey", "/data/tsk8s.HTTPRoute.shop.web"] {
            // A route's entry has the time of its creation.
            object.pointer_mut(path).into_iter().for_each(|entry| *entry = Value::Null);
        }
        state.insert(key.to_string(), object);
    }
    for tailnet in ["", "partner"] {
        let tailnet = lab.memory.tailnet_named(tailnet);
        let devices = tailnet.devices.values();
        state.extend(devices.map(|device| (device["name"].to_string(), json!([device["nodeId"], device["tags"]]))));
        state.extend(tailnet.services.iter().map(|(name, it)| (format!("{name} {}", tailnet.name), it.clone())));
    }
    state
}

/// `steps` are played in turn; each is then played again with a kill at every point.
fn survives_any_kill(steps: &[&dyn Fn(&Lab)]) {
    survives_any_kill_in(Lab::new, steps);
}

fn survives_any_kill_in(new_lab: fn() -> Lab, steps: &[&dyn Fn(&Lab)]) {
    let up_to = |last: usize, fuse: Option<usize>| {
        let lab = new_lab();
        for (index, step) in steps[..=last].iter().enumerate() {
            step(&lab);
            lab.writes();
            lab.memory.fuse.set(fuse.filter(|_| index == last));
            assert_eq!(lab.settle().errors(false), [""; 0], "step {index}, fuse {fuse:?}");
        }
        lab
    };
    for last in 0..steps.len() {
        let undisturbed = up_to(last, None);
        let (expected, writes) = (end_state(&undisturbed), undisturbed.writes());
        assert!(!writes.is_empty(), "step {last} does nothing");
        for fuse in 0..writes.len() * 2 {
            let lab = up_to(last, Some(fuse));
            let (found, point) = (
                end_state(&lab),
                format!("step {last}, killed {} `{}`", ["before", "after"][fuse % 2], writes[fuse / 2]),
            );
            assert_eq!(lab.memory.fuse.get(), None, "{point}: never killed");
            assert_eq!(found.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>(), "{point}");
            found.iter().for_each(|(name, value)| assert_eq!(*value, expected[name], "{point}: {name}"));
        }
    }
}

fn lifecycle(file: &str, name: &str, patch: Value) {
    survives_any_kill(&[&|lab| lab.add_yaml(&example(file)), &|lab| lab.edit(name, patch.clone()), &|lab| {
        lab.delete(name)
    }]);
}

#[test]
fn a_service() {
    lifecycle(
        "service",
        "Service/default/web",
        json!({"metadata": {"annotations": {"tailscale.com/tags": "tag:new", "tailscale.com/hostname": "www"}}}),
    );
}

#[test]
fn an_ingress_and_its_class() {
    let add = |lab: &Lab| ["proxyclass", "ingress"].iter().for_each(|file| lab.add_yaml(&example(file)));
    let monitor = |lab: &Lab| {
        lab.edit("ProxyClass/production", json!({"spec": {"metrics": {"serviceMonitor": {"enable": true}}}}))
    };
    survives_any_kill(&[&add, &monitor, &|lab| {
        ["Ingress/default/docs", "ProxyClass/production"].iter().for_each(|name| lab.delete(name))
    }]);
}

#[test]
fn a_connector() {
    let spec = json!({"exitNode": true, "replicas": 2, "hostnamePrefix": "exit"});
    let shrink = |lab: &Lab| lab.edit("Connector/exit", json!({"spec": {"replicas": 1}}));
    survives_any_kill(&[&|lab| lab.add(custom("Connector", "exit", spec.clone())), &shrink, &|lab| {
        lab.delete("Connector/exit")
    }]);
}

#[test]
fn a_gateway_and_its_route() {
    let add = |lab: &Lab| {
        [gateways::gateway(gateways::EDGE, "ours"), gateways::route("shop", "web")]
            .into_iter()
            .for_each(|it| lab.add(it))
    };
    let rename = |lab: &Lab| {
        lab.annotate(gateways::EDGE, json!({"tailscale.com/hostname": "edge", "tailscale.com/tags": "tag:new"}))
    };
    survives_any_kill_in(Lab::for_gateways, &[&add, &rename, &|lab| lab.delete(gateways::EDGE)]);
}

/// The kind is a row in `api/kind.rs`, a module and a line in `reconcilers/registry.rs`, and nothing else.
#[test]
fn a_kind_that_only_the_tests_have() {
    let add = |lab: &Lab| {
        lab.add(custom("ProxyClass", "watched", json!({"metrics": {"enable": true}})));
        let spec = json!({"replicas": 2, "proxyClass": "watched"});
        lab.add(json!({"kind": "Beacon", "metadata": {"name": "light", "namespace": "shop"}, "spec": spec}));
    };
    let shrink = |lab: &Lab| {
        assert_eq!(lab.devices(), ["light-0", "light-1"]);
        assert_eq!(lab.get("Beacon/shop/light").text("status.names.1"), "light-1.example-net.ts.net");
        lab.edit("Beacon/shop/light", json!({"spec": {"replicas": 1, "tags": ["tag:new"]}}));
    };
    survives_any_kill(&[&add, &shrink, &|lab| lab.delete("Beacon/shop/light")]);
}

#[test]
fn what_the_official_operator_left_of_a_certificate() {
    let add = |lab: &Lab| {
        lab.add(custom("ProxyGroup", "in", json!({"type": "ingress", "replicas": 1})));
        lab.add(ingress("site", "site", on("in")));
    };
    let delete_unadopted = |lab: &Lab| {
        lab.forget_tsk8s();
        lab.delete("Ingress/shop/site");
    };
    survives_any_kill(&[&add, &delete_unadopted]);
}

#[test]
fn a_recorder() {
    lifecycle(
        "recorder",
        "Recorder/sessions",
        json!({"spec": {"statefulSet": {"pod": {"labels": {"a": "b"}, "serviceAccount": {"name": "other"}}}}}),
    );
}

#[test]
fn a_peer_relay() {
    lifecycle("peerrelay", "PeerRelay/relay", json!({"spec": {"replicas": 0}}));
}

#[test]
fn a_dns_config() {
    lifecycle(
        "dnsconfig",
        "DNSConfig/ts-dns",
        json!({"spec": {"nameserver": {"service": {"clusterIP": "10.96.0.53"}}}}),
    );
}

#[test]
fn a_policy() {
    lifecycle("proxygrouppolicy", "ProxyGroupPolicy/default/groups", json!({"spec": {"egress": []}}));
}

#[test]
fn a_tailnet_and_its_user() {
    let user = |lab: &Lab| lab.add(custom("Connector", "exit", json!({"exitNode": true, "tailnet": "partner"})));
    survives_any_kill(&[&|lab| lab.add_yaml(&example("tailnet")), &user, &|lab| {
        ["Tailnet/partner", "Connector/exit"].iter().for_each(|name| lab.delete(name))
    }]);
}

#[test]
fn an_api_server_group() {
    lifecycle("proxygroup-kube-apiserver", "ProxyGroup/kube", json!({"spec": {"kubeAPIServer": {"hostname": "prod"}}}));
}

#[test]
fn a_service_on_an_egress_group() {
    lifecycle(
        "proxygroup-egress",
        "Service/default/warehouse",
        json!({"spec": {"ports": [{"name": "other", "port": 5433}]}}),
    );
}

#[test]
fn a_service_on_an_ingress_group() {
    let add = |lab: &Lab| {
        [custom("ProxyGroup", "in", json!({"type": "ingress", "replicas": 1})), exposed("db", on("in"))]
            .into_iter()
            .for_each(|it| lab.add(it))
    };
    let rename = |lab: &Lab| lab.annotate("Service/shop/db", json!({"tailscale.com/hostname": "orders"}));
    survives_any_kill(&[&add, &rename, &|lab| {
        ["ProxyGroup/in", "Service/shop/db"].iter().for_each(|name| lab.delete(name))
    }]);
}

#[test]
fn an_ingress_that_moves_to_a_group_and_back() {
    let add = |lab: &Lab| {
        [custom("ProxyGroup", "in", json!({"type": "ingress", "replicas": 1})), ingress("site", "site", json!({}))]
            .into_iter()
            .for_each(|it| lab.add(it))
    };
    let to =
        |group: Value| move |lab: &Lab| lab.annotate("Ingress/shop/site", json!({"tailscale.com/proxy-group": group}));
    survives_any_kill(&[&add, &to(json!("in")), &to(Value::Null)]);
}

#[test]
fn two_ingresses_that_trade_names() {
    let add = |lab: &Lab| {
        lab.add(group("in", "ingress"));
        ["a", "b"].iter().for_each(|name| lab.add(with_paths(ingress(name, name, on("in")), [format!("/{name}")])));
    };
    let trade = |lab: &Lab| [("a", "b"), ("b", "a")].iter().for_each(|(name, host)| names::rename(lab, name, host));
    survives_any_kill(&[&add, &trade]);
}
