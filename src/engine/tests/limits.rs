//! What the namespaces share has a budget, and the resource that does not fit takes nothing.

use super::super::events::Reporter;
use super::*;

/// An Ingress on the group `in` whose entry takes about this many kilobytes.
fn large(namespace: &str, name: &str, kilobytes: usize) -> Value {
    let paths = (0..kilobytes / 10).map(|index| format!("/{index}{}", "x".repeat(4980)));
    within(namespace, with_paths(ingress(name, &format!("{namespace}-{name}"), on("in")), paths))
}

fn with_ports(namespace: &str, name: &str, count: u16) -> Value {
    let ports = (1..=count).map(|port| json!({"name": format!("p{port}"), "port": port})).collect();
    within(namespace, egress(name, on("out"), ports))
}

#[test]
fn a_member_that_is_too_large_takes_nothing_and_one_that_grows_too_large_keeps_what_it_has() {
    let lab = Lab::with([group("in", "ingress"), ingress("grows", "grows", on("in")), large("shop", "huge", 300)]);
    assert_says(&lab.state("Ingress/shop/huge").detail(), "the limit for one resource is 262144");
    lab.edit("Ingress/shop/grows", json!({"spec": {"rules": large("shop", "grows", 300)["spec"]["rules"]}}));
    lab.add(ingress("small", "small", on("in")));
    assert_eq!(lab.settle().errors(false).len(), 2);
    assert_eq!([lab.served(), lab.services()], [["svc:grows", "svc:small"]; 2]);
}

#[test]
fn one_namespace_cannot_fill_a_groups_config() {
    let lab = Lab::with(
        ["a", "b", "c", "d"].map(|name| large("shop", name, 240)).into_iter().chain([group("in", "ingress")]),
    );
    assert_says(&lab.state("Ingress/shop/d").detail(), "its namespace would pass its limit of 750000 bytes");
    [backend("other"), large("other", "a", 200), large("other", "b", 200)].into_iter().for_each(|it| lab.add(it));
    lab.settle();
    assert_eq!(lab.state("Ingress/other/a"), ResourceState::Ready);
    assert_says(&lab.state("Ingress/other/b").detail(), "config would pass its limit of 1000000 bytes");
}

#[test]
fn one_service_or_namespace_cannot_take_all_egress_ports() {
    let tenants = [with_ports("shop", "a", 501), with_ports("shop", "b", 500), with_ports("shop", "c", 251)];
    let lab = Lab::with(tenants.into_iter().chain([group("out", "egress"), with_ports("zone", "a", 2)]));
    assert_says(&lab.state("Service/shop/a").detail(), "the limit for one resource is 500");
    assert_says(&lab.state("Service/shop/c").detail(), "its namespace would pass its limit of 750 ports");
    let entries = lab.file("ConfigMap/out-egress-config", "egress-services");
    assert_eq!(Vec::from_iter(entries.pairs("").map(|it| it.0.as_str())), ["shop-b", "zone-a"]);
}

#[test]
fn what_would_stop_an_egress_group_for_all_is_invalid() {
    let lab = Lab::with([
        group("out", "egress"),
        egress("sctp", on("out"), json!([{"port": 1, "protocol": "SCTP"}])),
        egress("health", on("out"), json!([{"port": 1, "name": "tailscale-health-check"}])),
        with_ports("a-b", "c", 1),
    ]);
    lab.add(with_ports("a", "b-c", 2));
    assert_eq!(lab.settle().errors(false).len(), 3);
    assert_says(&lab.state("Service/a/b-c").detail(), "cannot tell this from Service/a-b/c");
    assert_eq!(lab.file("ConfigMap/out-egress-config", "egress-services").items("a-b-c.ports").len(), 1);
}

#[test]
fn tags_that_would_fill_the_ledger_are_invalid() {
    let long = json!({"tailscale.com/tags": format!("tag:{}", "x".repeat(2000))});
    let many = json!({"tailscale.com/tags": crate::text::listed((0..51).map(|index| format!("tag:t{index}")))});
    let lab = Lab::with([exposed("long", long), exposed("many", many), exposed("web", json!({}))]);
    let errors = lab.plan().errors(false);
    assert!(
        errors.len() == 2 && errors.iter().all(|it| it.contains("the limit is 50 tags, of 1024 bytes")),
        "{errors:?}"
    );
    assert_eq!(lab.devices(), ["shop-web"]);
}

#[test]
fn a_namespace_that_has_filled_its_part_of_the_ledger_shuts_out_no_other() {
    let lab = Lab::new();
    for index in 0..900 {
        let tags = json!({"tailscale.com/tags": format!("tag:t{index}{}", "x".repeat(1000))});
        lab.add(exposed(&format!("web{index}"), tags));
    }
    lab.add(within("zone", exposed("web", json!({}))));
    let round =
        crate::plan::round(&mut block_on(lab.observe()), &lab.options, &mut Default::default(), &Default::default());
    let refused = Vec::from_iter(round.resources.iter().filter(|it| it.state.is_error()));
    assert!((1..100).contains(&refused.len()), "{}", refused.len());
    for resource in refused {
        assert_says(&resource.state.detail(), "its namespace would pass its limit of 900000 bytes of the ledger");
        assert_eq!(&*resource.key.namespace, "shop");
    }
}

#[test]
fn four_hundred_warnings_give_nine_events() {
    let typos: Value = (0..400).map(|index| (format!("tailscale.com/typo{index}"), "x")).collect();
    let lab = Lab::with([exposed("web", typos)]);
    block_on(Reporter::default().report(&lab.memory, &block_on(lab.observe()), &lab.plan()));
    assert_eq!(lab.writes().iter().filter(|write| write.starts_with("create Event")).count(), 9);
}

#[test]
fn a_groups_own_trouble_stops_no_members_entry_from_coming_or_going() {
    let invalid = |lab: &Lab| lab.edit("ProxyGroup/in", json!({"spec": {"proxyClass": "missing"}}));
    let refused = |lab: &Lab| {
        lab.edit("ProxyGroup/in", json!({"spec": {"replicas": 2, "tags": ["tag:forbidden"]}}));
    };
    let troubles: [&dyn Fn(&Lab); 2] = [&invalid, &refused];
    for trouble in troubles {
        let lab = Lab::with([group("in", "ingress"), ingress("old", "old", on("in"))]);
        trouble(&lab);
        lab.delete("Ingress/shop/old");
        lab.add(ingress("new", "new", on("in")));
        lab.settle();
        assert_eq!([lab.served(), lab.services()], [["svc:new"]; 2]);
        assert!(!lab.has("Ingress/shop/old"));
    }
}

#[test]
fn a_namespace_over_the_brakes_limit_is_held_alone_and_the_others_share_it() {
    let services = [("shop", "a"), ("shop", "b"), ("shop", "c"), ("x", "a"), ("y", "a"), ("y", "b")];
    for (disowned, left) in [(4, 5), (6, 6)] {
        let mut lab = Lab::with(services.map(|(namespace, name)| within(namespace, exposed(name, json!({})))));
        lab.set("TSK8S_MAX_REMOVALS", "2");
        for (namespace, name) in &services[..disowned] {
            lab.edit(&format!("Service/{namespace}/{name}"), json!({"spec": {"loadBalancerClass": "other"}}));
        }
        assert_says(&lab.settle().errors(false).concat(), "3 teardowns in the namespace shop");
        assert_eq!(lab.devices().len(), left, "{disowned} disowned");
    }
}
