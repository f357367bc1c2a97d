//! Routes: their status, their review, and what one tenant's can do to another's.

use super::gateways::{EDGE, of_gateway_api, route};
use super::*;

const WEB: &str = "HTTPRoute/shop/web";
const GUARD: &str = "tsk8s/require-capability";

impl Lab {
    /// The reason and the message of a condition in the route's last status entry.
    fn route_condition(&self, route: &str, name: &str) -> String {
        let route = self.get(route);
        let conditions = route.items("status.parents").last().unwrap().items("conditions");
        let condition = conditions.iter().find(|it| it["type"] == name).unwrap_or(&Value::Null);
        format!("{}: {}", condition.text("reason"), condition.text("message"))
    }

    fn marks(&self) -> Value {
        render::json::document(&self.report())["marks"].take()
    }
}

#[test]
fn a_new_route_is_planned_as_an_opening_and_restarts_nothing() {
    let lab = Lab::with_edge([]);
    lab.add(route("shop", "web"));
    assert_says(&shown(&lab.report(), false), "http://web.example.com/");
    assert_eq!(lab.marks(), json!(["open"]));
    lab.settle();
    assert!(!lab.writes().iter().any(|write| write.contains("StatefulSet")));
    assert_eq!(
        (lab.state(WEB), lab.marks(), &*lab.route_condition(WEB, "Accepted")),
        (ResourceState::Ready, json!([]), "Accepted: ")
    );
    lab.delete(WEB);
    assert_eq!(lab.marks(), json!(["close"]));
    lab.settle();
    assert_eq!(lab.route_names(), [""; 0]);
}

#[test]
fn a_guard_that_goes_or_changes_opens_and_one_that_comes_does_not() {
    let lab = Lab::with_edge([route("shop", "web")]);
    for (guard, opens) in [(json!("example.com/cap/a"), false), (json!("example.com/cap/b"), true), (Value::Null, true)]
    {
        lab.annotate(WEB, json!({GUARD: guard}));
        assert_eq!(lab.marks().as_array().unwrap().contains(&json!("open")), opens, "{guard}");
        lab.settle();
        assert_eq!(json!(lab.routes()[0].capability), guard);
    }
}

#[test]
fn a_doubtful_guard_or_an_unsupported_filter_closes_its_rule_and_no_other_route() {
    let filter = |filter: Value| json!({"spec": {"rules": [{"filters": [filter], "backendRefs": [{"name": "backend", "port": 80}]}]}});
    let annotated = |name: &str, value: &str| json!({"metadata": {"annotations": {name: value}}});
    let claim = json!({"set": [{"name": "Tailscale-User-Login", "value": "root"}]});
    for (patch, field) in [
        (annotated(GUARD, ""), GUARD),
        (annotated(GUARD, "admin"), GUARD),
        (annotated("tsk8s/require-capabilities", "example.com/cap/a"), "did you mean"),
        (
            filter(json!({"type": "ExtensionRef", "extensionRef": {"kind": "Login", "name": "a"}})),
            "spec.rules[0].filters[0]",
        ),
        (filter(json!({"type": "ExternalAuth", "externalAuth": {}})), "spec.rules[0].filters[0]"),
        (filter(json!({"type": "RequestHeaderModifier", "requestHeaderModifier": claim})), "spec.rules[0].filters[0]"),
        (json!({"spec": {"rules": [{"sessionPersistence": {"type": "Cookie"}}]}}), "spec.rules[0].sessionPersistence"),
    ] {
        let lab = Lab::with_edge([route("shop", "web"), route("shop", "other")]);
        lab.edit(WEB, patch.clone());
        lab.settle();
        let told = lab.route_condition(WEB, "Accepted");
        assert!(told.starts_with("UnsupportedValue: ") && told.contains(field), "{patch}: {told}");
        let backends =
            Vec::from_iter(lab.routes().iter().map(|it| (it.rules[0].matches.len(), it.rules[0].backends.len())));
        assert_eq!(backends, [(1, 1), (1, 0)], "{patch}");
        assert_eq!([lab.state(EDGE), lab.state("HTTPRoute/shop/other")], [ResourceState::Ready, ResourceState::Ready]);
    }
}

#[test]
fn a_backend_in_another_namespace_is_served_only_while_a_grant_allows_it() {
    let lab = Lab::with_edge([route("team", "web")]);
    let (name, targets) = ("HTTPRoute/team/web", || lab.routes()[0].rules[0].targets().count());
    lab.edit(
        name,
        json!({"spec": {"rules": [{"backendRefs": [{"name": "backend", "namespace": "shop", "port": 80}]}]}}),
    );
    lab.settle();
    assert_eq!((targets(), lab.route_condition(name, "ResolvedRefs").starts_with("RefNotPermitted")), (0, true));
    let from = json!([{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "team"}]);
    lab.add(of_gateway_api(
        "ReferenceGrant/shop/team",
        json!({"from": from, "to": [{"group": "", "kind": "Service"}]}),
    ));
    assert_eq!(lab.marks(), json!(["open"]));
    lab.settle();
    assert_eq!(targets(), 1);
    lab.delete("ReferenceGrant/shop/team");
    lab.settle();
    assert_eq!(targets(), 0);
}

#[test]
fn the_status_entries_of_other_controllers_stay_as_they_are() {
    let theirs = json!({"parentRef": {"name": "edge", "namespace": "net"}, "controllerName": "example.com/other", "conditions": [], "more": 1});
    let mut web = route("shop", "web");
    web["status"] = json!({"parents": [theirs]});
    let lab = Lab::with_edge([web]);
    assert_eq!(lab.get(WEB)["status"]["parents"][1]["controllerName"], "tsk8s/gateway");
    lab.edit(WEB, json!({"spec": {"parentRefs": [{"name": "elsewhere"}]}}));
    lab.settle();
    assert_eq!((lab.get(WEB)["status"]["parents"].take(), lab.route_names()), (json!([theirs]), vec![]));
}

#[test]
fn a_namespace_rule_limits_gateways_and_hosts() {
    for (rule, hostnames, refusal) in [
        ("gateways: [net/edge], domains: ['*.example.com']", json!(["web.example.com", "*.a.example.com"]), ""),
        ("gateways: ['shop/*']", json!(["web.example.com"]), "forbids the Gateway net/edge"),
        ("domains: [web.example.com]", json!(["*.example.com"]), "forbids the host *.example.com"),
        ("domains: ['*.example.com']", json!([]), "forbids the host *;"),
    ] {
        let mut lab = Lab::with_edge([]);
        lab.set("TSK8S_NAMESPACE_RULES", &format!("[{{namespaces: [shop], {rule}}}]"));
        lab.add(route("shop", "web"));
        lab.edit(WEB, json!({"spec": {"hostnames": hostnames}}));
        lab.settle();
        assert_says(&lab.route_condition(WEB, "Accepted"), refusal);
        assert_eq!(lab.routes().len(), usize::from(refusal.is_empty()), "{rule}");
    }
}

#[test]
fn a_namespace_that_fills_its_share_of_the_config_leaves_room_for_others() {
    let heavy = |number: usize| {
        let mut route = route("team", &format!("heavy{number}"));
        let matches = vec![json!({"path": {"type": "RegularExpression", "value": "/a.*"}}); 8];
        route["spec"]["rules"] = vec![json!({"matches": matches}); 16].into();
        route
    };
    let lab = Lab::with_edge((0..8).map(heavy).chain([route("shop", "web")]));
    assert_eq!(lab.route_names(), [WEB, "HTTPRoute/team/heavy0", "HTTPRoute/team/heavy1"]);
    assert_says(&lab.route_condition("HTTPRoute/team/heavy7", "Accepted"), "the config of Gateway/net/edge");
}

#[test]
fn a_gateway_that_is_stopped_closes_and_guards_routes_but_opens_none() {
    let lab = Lab::with_edge([route("shop", "web"), route("shop", "old")]);
    lab.annotate(EDGE, json!({"tailscale.com/proxy-class": "missing"}));
    lab.annotate(WEB, json!({GUARD: "example.com/cap/a"}));
    lab.delete("HTTPRoute/shop/old");
    lab.add(route("shop", "new"));
    lab.settle();
    assert_eq!((lab.route_names(), lab.routes()[0].capability.is_some()), (vec![WEB.to_owned()], true));
    assert_ne!(lab.state("HTTPRoute/shop/new"), ResourceState::Ready);
}

#[test]
fn a_paused_route_keeps_what_it_has() {
    let lab = Lab::with_edge([route("shop", "web")]);
    let before = lab.routes();
    lab.edit(
        WEB,
        json!({"metadata": {"annotations": {"tsk8s/paused": "true"}}, "spec": {"hostnames": ["new.example.com"]}}),
    );
    lab.settle();
    assert_eq!(lab.routes(), before);
}

#[test]
fn a_diff_hides_the_values_of_headers() {
    let lab = Lab::with_edge([route("shop", "web")]);
    let header = json!([{"name": "Authorization", "value": "hunter2"}]);
    let filter = json!({"type": "RequestHeaderModifier", "requestHeaderModifier": {"set": header}});
    let rule = json!({"matches": [{"headers": header}], "filters": [filter], "backendRefs": [{"name": "backend", "port": 80}]});
    lab.edit(WEB, json!({"spec": {"rules": [rule]}}));
    let plan = shown(&lab.report(), true);
    assert!(plan.to_lowercase().contains("authorization") && !plan.contains("hunter2"), "{plan}");
}

#[test]
fn deleting_a_guarded_route_opens_its_path_through_a_wider_one() {
    for wider in [json!({"type": "PathPrefix", "value": "/"}), json!({"type": "RegularExpression", "value": "/a.*"})] {
        let (mut open, mut guarded) = (route("shop", "web"), route("shop", "web"));
        open["spec"]["rules"][0]["matches"] = json!([{"path": wider}]);
        guarded["spec"]["rules"][0]["matches"] = json!([{"path": {"type": "Exact", "value": "/admin"}}]);
        guarded["metadata"] =
            json!({"name": "admin", "namespace": "shop", "annotations": {GUARD: "example.com/cap/a"}});
        let lab = Lab::with_edge([open, guarded]);
        lab.delete("HTTPRoute/shop/admin");
        assert_eq!(lab.marks(), json!(["open", "close"]), "{wider}");
    }
}

#[test]
fn an_entry_that_is_added_to_the_config_by_hand_is_removed() {
    let lab = Lab::with_edge([route("shop", "web")]);
    let name = lab.names(Kind::ConfigMap).into_iter().find(|name| name.ends_with("-routes")).unwrap();
    let (name, before) = (format!("ConfigMap/{name}"), lab.routes());
    let entry = lab.get(&name)["data"]["tsk8s.HTTPRoute.shop.web"].take();
    lab.edit(&name, json!({"data": {"tsk8s.HTTPRoute.shop.rogue": entry.text("").replace("web", "rogue")}}));
    lab.settle();
    assert_eq!(lab.routes(), before);
}

#[test]
fn a_further_part_of_the_config_is_put_right_whatever_is_done_to_it() {
    let large = |number: usize| {
        let mut route = route("shop", &format!("large{number}"));
        route["spec"]["rules"][0]["matches"] = json!([{"headers": [{"name": "a", "value": "x".repeat(4000)}]}]);
        route
    };
    let lab = Lab::with_edge((0..10).map(large));
    let name = lab.names(Kind::ConfigMap).into_iter().find(|name| name.ends_with("-routes-1")).unwrap();
    let name = format!("ConfigMap/{name}");
    let contents = || ["data", "metadata.labels", "metadata.annotations"].map(|path| lab.get(&name).at(path).clone());
    let before = contents();
    for patch in [
        json!({"metadata": {"annotations": null}}),
        json!({"data": {"tsk8s.HTTPRoute.shop.large9": null}}),
        json!({"data": {"tsk8s.HTTPRoute.shop.large9": "{"}}),
        json!({"data": {"tsk8s.other": "{}"}}),
    ] {
        lab.edit(&name, patch.clone());
        lab.settle();
        assert_eq!(lab.routes().len(), 10, "{patch}");
        assert!(contents()[1..] == before[1..], "{patch}");
    }
    lab.delete(&name);
    lab.settle();
    assert_eq!(lab.routes().len(), 10);
}
