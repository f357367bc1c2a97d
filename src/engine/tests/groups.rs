//! ProxyGroups, and the Ingresses and Services that share them.

use super::fakes::proxy::{config_in, entry, json_entry};
use super::*;

const SITE: &str = "Ingress/shop/site";
const CERTIFICATE: &str = "Secret/site.example-net.ts.net";

fn advertised(lab: &Lab, group: &str) -> Value {
    config_in(&lab.get(&format!("Secret/{group}-0-config")))["AdvertiseServices"].take()
}

#[test]
fn a_name_is_advertised_only_once_its_certificate_exists() {
    let lab = Lab::with([group("in", "ingress")]);
    lab.add(ingress("site", "site", on("in")));
    lab.run();
    assert_eq!((advertised(&lab, "in"), lab.services()), (Value::Null, vec!["svc:site".to_owned()]));
    lab.settle();
    assert_eq!(advertised(&lab, "in"), json!(["svc:site"]));
    assert_eq!(lab.get(SITE).text("status.loadBalancer.ingress.0.hostname"), "site.example-net.ts.net");
}

#[test]
fn shared_config_is_written_once_however_many_members_arrive() {
    let lab = Lab::with([group("in", "ingress")]);
    (0..20).for_each(|index| lab.add(ingress(&format!("site{index}"), &format!("site{index}"), on("in"))));
    lab.writes();
    lab.run();
    assert_eq!(lab.writes().iter().filter(|write| write.contains("in-ingress-config")).count(), 1);
}

#[test]
fn an_invalid_or_paused_member_keeps_its_entries_while_others_change() {
    for annotations in [
        json!({"tailscale.com/tags": "prod"}),
        json!({"tsk8s/paused": "true"}),
        json!({"tailscale.com/proxy-group": "absent"}),
    ] {
        let lab = Lab::with([group("in", "ingress"), ingress("site", "site", on("in"))]);
        lab.annotate(SITE, annotations.clone());
        lab.edit(SITE, json!({"spec": {"tls": [{"hosts": ["renamed"]}]}}));
        lab.add(ingress("other", "other", on("in")));
        lab.settle();
        assert_eq!(advertised(&lab, "in"), json!(["svc:other", "svc:site"]), "{annotations}");
        assert!(
            json_entry(&lab.get("ConfigMap/in-ingress-config"), "serve-config.json")["Services"]["svc:site"]
                .is_object()
        );
    }
}

#[test]
fn a_move_between_groups_keeps_the_certificate_and_the_service() {
    let lab = Lab::with([group("a", "ingress"), group("b", "ingress"), ingress("site", "site", on("a"))]);
    lab.annotate(SITE, on("b"));
    lab.writes();
    lab.settle();
    assert_eq!((advertised(&lab, "a"), advertised(&lab, "b")), (Value::Null, json!(["svc:site"])));
    assert_eq!(entry(&lab.get(CERTIFICATE), "tls.crt").unwrap(), "issued through a");
    assert_eq!(lab.get("RoleBinding/site.example-net.ts.net").text("subjects.0.name"), "b");
    assert!(!lab.writes().iter().any(|write| write.contains("vip-services")));
}

#[test]
fn services_move_between_their_own_proxy_and_groups_in_every_direction() {
    let ports = json!([{"port": 445}]);
    for (service, group_type) in [(exposed("db", json!({})), "ingress"), (egress("db", json!({}), ports), "egress")] {
        let lab = Lab::with([group("a", group_type), group("b", group_type), service]);
        for to in [json!("a"), json!("b"), Value::Null] {
            lab.annotate("Service/shop/db", json!({"tailscale.com/proxy-group": to}));
            assert_eq!(lab.settle().errors(false), [""; 0]);
            assert_eq!(lab.devices().contains(&"shop-db".to_owned()), to.is_null(), "{group_type} {to}");
            assert_eq!(lab.services().len(), usize::from(group_type == "ingress" && !to.is_null()));
            assert_eq!(lab.get("Service/shop/db").items("metadata.finalizers").len(), 1);
            for name in ["a", "b"] {
                let config = lab.get(&format!("ConfigMap/{name}-{group_type}-config"));
                let files = [json_entry(&config, "egress-services"), json_entry(&config, "ingress-config.json")];
                assert_eq!(
                    files.iter().any(|file| file.to_string().contains("shop-db")),
                    to == name,
                    "{group_type} {to} {name}"
                );
            }
        }
        assert_eq!(lab.get("Service/shop/db").items("status.conditions").len(), 1, "the group's conditions are gone");
    }
}

#[test]
fn deletion_finishes_after_the_group_or_the_annotation_is_gone() {
    let lab = Lab::with([group("in", "ingress"), ingress("site", "site", on("in")), exposed("db", on("in"))]);
    lab.delete("ProxyGroup/in");
    lab.settle();
    lab.annotate(SITE, json!({"tailscale.com/proxy-group": null}));
    [SITE, "Service/shop/db"].iter().for_each(|name| lab.delete(name));
    lab.settle();
    assert!(
        lab.services().is_empty()
            && lab.names(Kind::Secret).is_empty()
            && !lab.has(SITE)
            && !lab.has("Service/shop/db")
    );
}

#[test]
fn advertising_stops_before_the_service_goes() {
    let lab = Lab::with([group("in", "ingress"), ingress("site", "site", on("in"))]);
    lab.delete(SITE);
    lab.writes();
    lab.run();
    let writes = lab.writes();
    let position = |part| writes.iter().position(|write| write.contains(part)).unwrap();
    assert!(position("in-0-config") < position("DELETE /tailnet/-/vip-services/svc:site"), "{writes:#?}");
}

#[test]
fn a_shared_name_is_warned_of_keeps_the_others_fields_and_outlives_us() {
    let lab = Lab::with([group("in", "ingress")]);
    lab.tailnet().add_service("svc:site", Some(json!([{"operatorID": "east", "extra": 1}])));
    let theirs = lab.tailnet().services["svc:site"].clone();
    lab.add(ingress("site", "site", on("in")));
    assert_says(&text_of(&lab.plan()), "svc:site will be shared with the cluster with owner ID east");
    lab.settle();
    assert_eq!(lab.tailnet().owners("svc:site").len(), 2);
    lab.delete(SITE);
    lab.settle();
    assert_eq!(lab.tailnet().services["svc:site"], theirs);
}

#[test]
fn an_api_server_group_never_touches_a_service_that_is_anothers() {
    let us = block_on(Lab::new().observe()).owner_id();
    let other_group = json!([{"operatorID": us, "resource": {"kind": "ProxyGroup", "name": "other", "uid": "1"}}]);
    let cases = [
        (None, "was not made by an operator"),
        (Some(json!([{"operatorID": us}])), "belongs to an Ingress"),
        (Some(other_group), "belongs to ProxyGroup/other"),
        (Some(json!([{"operatorID": "east"}])), "--release-owner"),
    ];
    for (owners, told) in cases {
        let lab = Lab::new();
        lab.tailnet().add_service("svc:kube", owners);
        let theirs = lab.tailnet().services.clone();
        lab.add(group("kube", "kube-apiserver"));
        assert_says(&lab.settle().errors(false)[0], told);
        assert_eq!(lab.condition("ProxyGroup/kube", "KubeAPIServerProxyValid").1, "KubeAPIServerProxyInvalid");
        lab.delete("ProxyGroup/kube");
        lab.settle();
        assert_eq!((lab.tailnet().services.clone(), lab.has("ProxyGroup/kube")), (theirs, false));
    }
}

#[test]
fn an_unreadable_owner_on_an_unrelated_service_is_only_a_note() {
    let lab = Lab::new();
    lab.tailnet().add_service("svc:odd", Some(json!("not a list")));
    lab.add(group("kube", "kube-apiserver"));
    let done = lab.settle();
    assert_says(&text_of(&done), "svc:odd has an unreadable owner annotation");
    assert_eq!(
        (done.errors(false), lab.get("ProxyGroup/kube").text("status.url")),
        (vec![], "https://kube.example-net.ts.net")
    );
}

#[test]
fn a_tailnet_without_services_gives_a_condition_and_holds_up_nothing_else() {
    let lab = Lab::new();
    lab.memory.faults.borrow_mut().push(("vip-services", 403, "feature unavailable for tailnet"));
    [group("kube", "kube-apiserver"), exposed("web", json!({}))].into_iter().for_each(|it| lab.add(it));
    assert_says(
        &lab.settle().errors(false)[0],
        "ProxyGroup/kube: cannot list the Tailscale Services: feature unavailable",
    );
    assert_eq!(lab.condition("ProxyGroup/kube", "KubeAPIServerProxyValid").1, "TailscaleServicesUnavailable");
    assert_eq!((lab.devices().len(), config_in(&lab.get("Secret/kube-0-config"))["AuthKey"].take()), (2, Value::Null));
    lab.delete("ProxyGroup/kube");
    lab.settle();
    assert!(!lab.has("ProxyGroup/kube"));
}

#[test]
fn a_kept_certificate_is_reused_is_no_orphan_and_is_purged() {
    for annotations in [on("in"), json!({})] {
        let mut lab = Lab::with([group("in", "ingress"), ingress("site", "site", annotations.clone())]);
        lab.set("TSK8S_KEEP_CERTIFICATES", "7d");
        lab.set("TSK8S_ORPHAN_GRACE", "0s");
        lab.delete(SITE);
        lab.settle();
        let kept = entry(&lab.get(CERTIFICATE), "tls.crt").unwrap();
        lab.add(ingress("again", "site", annotations.clone()));
        lab.settle();
        let own = lab.names(Kind::Secret).into_iter().find(|name| name.starts_with("ts-again"));
        let in_use = own.map_or_else(
            || entry(&lab.get(CERTIFICATE), "tls.crt"),
            |name| entry(&lab.get(&format!("Secret/{name}")), "site.example-net.ts.net.crt"),
        );
        assert_eq!(in_use, Some(kept));

        lab.delete("Ingress/shop/again");
        lab.settle();
        lab.later = Duration::from_secs(8 * 86_400);
        assert_eq!(steps(&lab.plan()), ["delete Secret/tailscale/site.example-net.ts.net"]);
        lab.later = Duration::ZERO;
        lab.clean_up(Cleanup::default());
        assert!(!lab.has(CERTIFICATE));
    }
}

#[test]
fn a_service_is_advertised_only_with_a_ready_endpoint_and_other_slices_are_not_read() {
    let lab = Lab::with([group("in", "ingress")]);
    assert!(!lab.memory.reads.take().iter().any(|read| read.contains("service-name")));
    lab.add(exposed("db", on("in")));
    lab.settle();
    assert_eq!(advertised(&lab, "in"), Value::Null);
    let meta = json!({"name": "db", "namespace": "shop", "labels": {"kubernetes.io/service-name": "db"}});
    lab.add(json!({"kind": "EndpointSlice", "metadata": meta, "endpoints": [{"addresses": ["10.1.0.1"], "conditions": {"ready": true}}]}));
    lab.settle();
    assert_eq!(advertised(&lab, "in"), json!(["svc:shop-db"]));
    assert!(lab.memory.reads.take().contains(&"list endpointslices kubernetes.io/service-name in (db)".to_owned()));
}

#[test]
fn egress_ports_never_clash_or_move_and_a_change_keeps_the_endpoints() {
    let many: Value = (1..=300).map(|port| json!({"name": format!("p{port}"), "port": port})).collect();
    let lab = Lab::with([group("out", "egress"), egress("a", on("out"), many.clone()), egress("b", on("out"), many)]);
    let ports =
        |name: &str| json_entry(&lab.get("ConfigMap/out-egress-config"), "egress-services")[name]["ports"].take();
    let (a, b) = (ports("shop-a"), ports("shop-b"));
    let used: std::collections::BTreeSet<_> =
        a.items("").iter().chain(b.items("")).map(|port| port["matchPort"].as_u64().unwrap()).collect();
    assert!(used.len() == 600 && used.iter().all(|port| (10_000..11_000).contains(port)));

    lab.edit("Service/shop/a", json!({"spec": {"ports": [{"name": "new", "port": 999}, {"name": "p2", "port": 2}]}}));
    lab.run();
    assert_eq!((ports("shop-a")[0].clone(), ports("shop-b")), (a[1].clone(), b));
    assert!(
        lab.names(Kind::EndpointSlice).iter().all(|name| lab
            .get(&format!("EndpointSlice/{name}"))
            .items("endpoints")
            .len()
            == 1)
    );
}

#[test]
fn the_egress_readiness_gate_opens_after_its_probe_and_only_in_the_cluster() {
    let lab = Lab::with([group("out", "egress"), egress("a", on("out"), json!([{"port": 445}]))]);
    assert!(!lab.get("StatefulSet/out").to_string().contains("readinessGates"));
    lab.edit("Pod/out-0", json!({"spec": {"readinessGates": [{"conditionType": "tailscale.com/egress-services"}]}}));
    assert_says(
        &text_of(&lab.run()),
        "waiting for a run inside the cluster to open the readiness gate of Pod/tailscale/out-0",
    );
    for passes in [false, true] {
        lab.memory.probes_pass.set(Some(passes));
        lab.run();
        assert_eq!(lab.condition("Pod/out-0", "tailscale.com/egress-services").0 == "True", passes);
    }
}

#[test]
fn only_a_member_also_writes_its_groups_shared_config_and_nothing_else() {
    let mut lab =
        Lab::with([group("in", "ingress"), ingress("site", "site", on("in")), ingress("other", "other", on("in"))]);
    lab.set("PROXY_IMAGE", "tailscale/tailscale:next");
    [SITE, "Ingress/shop/other"].iter().for_each(|name| lab.delete(name));
    lab.options.only = vec![key(SITE)];
    lab.settle();
    assert_eq!((advertised(&lab, "in"), lab.services()), (json!(["svc:other"]), vec!["svc:other".to_owned()]));
    assert!(!lab.get("StatefulSet/in").to_string().contains(":next"));
}

#[test]
fn static_endpoints_stay_where_they_are_when_a_node_joins() {
    let node = |name: &str, ip: &str| json!({"kind": "Node", "metadata": {"name": name}, "status": {"addresses": [{"type": "ExternalIP", "address": ip}]}});
    let class = custom(
        "ProxyClass",
        "direct",
        json!({"staticEndpoints": {"nodePort": {"ports": [{"port": 31000, "endPort": 31001}]}}}),
    );
    let lab = Lab::with([
        node("b", "192.0.2.2"),
        node("c", "192.0.2.3"),
        class,
        custom("ProxyGroup", "in", json!({"type": "ingress", "proxyClass": "direct"})),
    ]);
    lab.add(node("a", "192.0.2.1"));
    assert_eq!(steps(&lab.plan()), [""; 0]);
    assert_eq!(
        config_in(&lab.get("Secret/in-1-config"))["StaticEndpoints"],
        json!(["192.0.2.2:31001", "192.0.2.3:31001"])
    );
    lab.edit("ProxyGroup/in", json!({"spec": {"replicas": 3}}));
    assert_says(&lab.settle().errors(false)[0], "too few free ports");
}
