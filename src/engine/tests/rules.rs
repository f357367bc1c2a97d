//! `TSK8S_NAMESPACE_RULES`.

use super::*;
use crate::reconcilers::ExposureInventory;

const RULE: &str = "rule 1 of TSK8S_NAMESPACE_RULES";

impl Lab {
    /// Gives the namespace `shop` a rule with these fields.
    pub(super) fn limit(&mut self, fields: &str) {
        self.set(
            "TSK8S_NAMESPACE_RULES",
            &format!("[{{namespaces: [sh*], {fields}}}, {{namespaces: [shop], tags: []}}]"),
        );
    }

    fn remove_forbidden(&mut self) {
        let forbidden = ExposureInventory::of(&block_on(self.observe())).forbidden.into_keys().collect();
        assert_eq!(self.clean_up(Cleanup { forbidden, ..Cleanup::default() }).errors(false), [""; 0]);
    }

    fn invalid(&self) -> Vec<String> {
        let plan = self.plan();
        plan.resources.values().filter(|it| it.state.is_error()).map(|it| it.key.name.to_string()).collect()
    }
}

fn with_groups() -> Lab {
    Lab::with([group("in", "ingress"), group("out", "egress"), custom("ProxyClass", "big", json!({}))])
}

fn to_address(annotation: &str, mut annotations: Value) -> Value {
    annotations[annotation] = "100.64.1.2".into();
    let mut service = exposed("it", annotations);
    service["spec"] = json!({"type": "ExternalName", "externalName": "placeholder", "ports": [{"port": 80}]});
    service
}

/// A resource, a rule that it breaks, one that it keeps to, and the field at fault.
fn cases() -> Vec<(Value, &'static str, &'static str, &'static str)> {
    let none = || json!({});
    let mut labelled = exposed("it", none());
    labelled["metadata"]["labels"] = json!({"tailscale.com/proxy-class": "big"});
    let mut unnamed = ingress("it", "", none());
    unnamed["spec"]["tls"] = Value::Null;
    let tagged = json!({"tailscale.com/tags": "tag:k8s, tag:prod", "tailscale.com/proxy-group": "in"});
    let port = || json!([{"port": 80}]);
    vec![
        (exposed("it", none()), "tags: ['tag:shop']", "tags: ['tag:k*']", "tags]"),
        (exposed("it", tagged.clone()), "tags: ['tag:k8s']", "tags: ['*']", "tags]"),
        (ingress("it", "site", tagged), "tags: ['tag:k8s']", "tags: ['tag:k8s', 'tag:prod']", "tags]"),
        (egress("it", none(), port()), "tags: []", "tags: ['tag:k8s']", "tags]"),
        (exposed("it", none()), "hostnames: [it]", "hostnames: ['shop-*']", "hostname]"),
        (
            exposed("it", json!({"tailscale.com/hostname": "SSO"})),
            "hostnames: ['shop-*']",
            "hostnames: [sso]",
            "hostname]",
        ),
        (exposed("it", on("in")), "hostnames: []", "hostnames: [Shop-It]", "hostname]"),
        (ingress("it", "sso.shop-a.ts.net", none()), "hostnames: ['*shop*']", "hostnames: [sso]", "hosts[0]"),
        (ingress("it", "sso", on("in")), "hostnames: ['shop-*']", "hostnames: [sso], funnel: false", "hosts[0]"),
        (unnamed, "hostnames: [it]", "hostnames: [shop-it-ingress]", "hosts[0]"),
        (ingress("it", "site", json!({"tailscale.com/funnel": "true"})), "funnel: false", "funnel: true", "funnel]"),
        (egress("it", none(), port()), "egress: false", "egress: [nas.example-net.ts.net]", "tailnet-fqdn]"),
        (
            egress("it", on("out"), port()),
            "egress: [0.0.0.0/0]",
            "egress: true, tags: [], hostnames: []",
            "tailnet-fqdn]",
        ),
        (
            to_address("tailscale.com/tailnet-ip", on("out")),
            "egress: [100.64.1.3]",
            "egress: [100.64.1.2]",
            "tailnet-ip]",
        ),
        (
            to_address("tailscale.com/ts-tailnet-target-ip", none()),
            "egress: ['*']",
            "egress: [100.64.0.0/16]",
            "target-ip]",
        ),
        (labelled, "proxyClasses: [small]", "proxyClasses: [big], proxyGroups: []", "labels["),
        (exposed("it", on("in")), "proxyGroups: [other]", "proxyGroups: [in], proxyClasses: []", "proxy-group]"),
        (egress("it", on("out"), port()), "proxyGroups: [in]", "proxyGroups: [out]", "proxy-group]"),
        (exposed("it", none()), "maxResources: 0", "maxResources: 1", "metadata.namespace"),
        (ingress("it", "site", on("in")), "maxResources: 0", "maxResources: 1", "metadata.namespace"),
    ]
}

fn on_the_tailnet(lab: &Lab) -> String {
    let egress = lab.file("ConfigMap/out-egress-config", "egress-services");
    let has_egress = egress.to_string().contains("shop-it");
    format!("{:?} {:?} {:?} {has_egress} {}", lab.devices(), lab.services(), lab.served(), lab.tailnet().usable_keys())
}

#[test]
fn what_breaks_a_rule_gets_nothing_keeps_what_it_has_is_flagged_and_can_be_removed() {
    for (object, strict, lenient, field) in cases() {
        let (mut lab, name) = (with_groups(), format!("{}/shop/it", object.text("kind")));
        let empty = on_the_tailnet(&lab);
        lab.limit(strict);
        lab.add(object);
        lab.settle();
        let detail = lab.state(&name).detail();
        assert!(lab.invalid() == ["it"] && detail.contains(RULE) && detail.contains(field), "{strict}: {detail}");
        assert_eq!(on_the_tailnet(&lab), empty, "{strict}");
        assert!(!lab.warnings(&name).contains("keeps"));

        lab.limit(lenient);
        assert_eq!(lab.settle().errors(false), [""; 0], "{lenient}");
        let served = on_the_tailnet(&lab);
        assert_ne!(served, empty);
        lab.remove_forbidden();
        assert_eq!(on_the_tailnet(&lab), served, "{lenient}");

        lab.limit(strict);
        lab.settle();
        assert_eq!(on_the_tailnet(&lab), served, "{strict}");
        let report = lab.report();
        assert_says(&render::status::table(&render::status::rows(&report.plan)), "cleanup --forbidden");
        let flags = Vec::from_iter(report.review.exposures.iter().map(|entry| entry.forbidden_by.as_deref()));
        assert_eq!(flags, [Some(RULE)], "{strict}");

        lab.remove_forbidden();
        assert_eq!(on_the_tailnet(&lab), empty, "{strict}");
        lab.settle();
        assert_eq!((on_the_tailnet(&lab), lab.invalid()), (empty, vec!["it".to_owned()]), "{strict}");
    }
}

#[test]
fn defaults_from_the_settings_are_judged_and_other_namespaces_and_the_cluster_are_free() {
    let mut lab = with_groups();
    lab.set("PROXY_DEFAULT_CLASS", "big");
    lab.set("TSK8S_NAMESPACE_RULES", "[{namespaces: [free]}, {namespaces: ['*'], proxyClasses: [small]}]");
    lab.add(exposed("limited", json!({})));
    lab.add(within("free", exposed("free", json!({}))));
    lab.settle();
    assert_eq!(lab.invalid(), ["limited"]);
    assert_says(&lab.state("Service/shop/limited").detail(), "PROXY_DEFAULT_CLASS: rule 2");
}

#[test]
fn an_edit_against_the_rule_changes_nothing_and_opens_nothing_in_the_review() {
    let mut lab = Lab::with([exposed("web", json!({})), ingress("site", "site", json!({}))]);
    lab.limit("tags: ['tag:k8s'], funnel: false");
    lab.annotate("Service/shop/web", json!({"tailscale.com/tags": "tag:prod"}));
    lab.annotate("Ingress/shop/site", json!({"tailscale.com/funnel": "true"}));
    assert!(lab.report().review.changes.is_empty());
    lab.writes();
    lab.settle();
    assert!(lab.writes().iter().all(|write| write.contains("Service/shop/web")));
    assert_eq!(lab.tailnet().devices["shop-web"]["tags"], json!(["tag:k8s"]));
}

#[test]
fn no_pause_mistake_or_harmless_looking_edit_hides_what_is_kept() {
    for disguise in [
        json!({"tsk8s/paused": "true"}),
        json!({"tailscale.com/tags": "not a tag"}),
        json!({"tailscale.com/tags": null, "tailscale.com/proxy-class": "absent"}),
        json!({"tailscale.com/tags": null, "tsk8s/paused": "true"}),
    ] {
        let mut lab = Lab::with([exposed("web", json!({"tailscale.com/tags": "tag:prod"})), exposed("ok", json!({}))]);
        lab.limit("tags: ['tag:k8s']");
        lab.annotate("Service/shop/web", disguise.clone());
        lab.settle();
        assert_says(&lab.warnings("Service/shop/web"), "keeps shop-web");
        lab.remove_forbidden();
        assert_eq!(lab.devices(), ["shop-ok"], "{disguise}");
    }
}

#[test]
fn places_stay_with_those_that_have_them_and_a_lower_limit_flags_the_youngest() {
    let mut lab = with_groups();
    lab.limit("maxResources: 2, tags: ['tag:k8s']");
    lab.add(exposed("invalid", json!({"tailscale.com/tags": "tag:prod"})));
    lab.add(exposed("old", json!({})));
    lab.settle();
    ["b", "a", "c"].iter().for_each(|name| lab.add(ingress(name, name, json!({}))));
    lab.settle();
    assert_eq!(lab.devices(), ["a", "in-0", "out-0", "shop-old"]);

    // Neither age nor a finalizer of its own making lets one push in.
    lab.annotate("Service/shop/invalid", json!({"tailscale.com/tags": null}));
    lab.edit("Service/shop/invalid", json!({"metadata": {"finalizers": ["tailscale.com/service-pg-finalizer"]}}));
    assert_eq!(lab.invalid(), ["b", "c", "invalid"]);
    ["Service/shop/invalid", "Ingress/shop/a", "Ingress/shop/c"].iter().for_each(|name| lab.delete(name));
    lab.settle();
    assert_eq!(lab.devices(), ["b", "in-0", "out-0", "shop-old"]);

    lab.edit("Service/shop/old", json!({"metadata": {"creationTimestamp": "2020-01-01T00:00:00Z"}}));
    lab.limit("maxResources: 1");
    assert_eq!(lab.invalid(), ["b"]);
}

#[test]
fn an_orphan_fills_a_place_until_it_is_torn_down() {
    let mut lab = Lab::with([exposed("gone", json!({}))]);
    lab.limit("maxResources: 1");
    lab.set("TSK8S_NO_PRUNE", "true");
    lab.force_delete("Service/shop/gone");
    lab.add(exposed("new", json!({})));
    assert_eq!(lab.invalid(), ["new"]);
}

#[test]
fn a_forbidden_name_neither_frees_a_device_nor_holds_up_another_namespace() {
    let mut lab = Lab::new();
    lab.limit("hostnames: ['shop-*']");
    lab.set("TSK8S_RECLAIM_TAG", "tag:k8s");
    lab.tailnet().add_device("sso", json!(["tag:k8s"]));
    lab.edit_device("sso", json!({"connectedToControl": false, "lastSeen": "2020-01-01T00:00:00Z"}));
    lab.add(exposed("a", json!({"tailscale.com/hostname": "sso"})));
    lab.add(exposed("b", json!({"tailscale.com/hostname": "wiki"})));
    lab.settle();
    lab.clean_up(Cleanup { stale_devices: Some(Duration::ZERO), ..Cleanup::default() });
    lab.add(within("team", exposed("wiki", json!({"tailscale.com/hostname": "wiki"}))));
    lab.settle();
    assert_eq!((lab.devices(), lab.warnings("Service/team/wiki")), (vec!["sso".into(), "wiki".into()], String::new()));
}

#[test]
fn an_external_name_may_leave_its_namespace_only_for_what_the_rule_lists() {
    let pointing = |name: &str, target: &str, is_exposed: bool| {
        let mut service = exposed(name, json!({"tailscale.com/expose": is_exposed.to_string()}));
        service["spec"] = json!({"type": "ExternalName", "externalName": target, "ports": [{"port": 80}]});
        service
    };
    for (target, outside) in [
        ("backend.shop.svc.cluster.local.", None),
        ("Backend.shop", None),
        ("db.example.com", Some("db.example.com")),
        ("db.data.svc.cluster.local", Some("db.data.svc.cluster.local")),
        ("hop.shop.svc", Some("kubernetes.default.svc")),
        ("backend.shop.svc.example.com", Some("backend.shop.svc.example.com")),
        ("nothing.shop", Some("nothing.shop")),
        ("backend", Some("backend")),
    ] {
        for is_unprivileged in ["false", "true"] {
            let mut lab = Lab::new();
            lab.set("TSK8S_UNPRIVILEGED", is_unprivileged);
            [pointing("hop", "kubernetes.default.svc", false), pointing("web", target, true)]
                .into_iter()
                .for_each(|it| lab.add(it));
            assert_eq!(lab.report().review.exposures[0].exposure.to.outside.as_deref(), outside, "{target}");
            lab.limit("externalNames: ['*.example.com']");
            let is_allowed = outside.is_none_or(|name| name.ends_with(".example.com"));
            assert_eq!(lab.invalid().is_empty(), is_allowed, "{target}");
            lab.limit("externalNames: false");
            assert_eq!(lab.invalid().is_empty(), outside.is_none(), "{target}");
        }
    }
}
