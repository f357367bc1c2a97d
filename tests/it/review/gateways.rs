//! The routes behind a Gateway, and how that gets on the tailnet.

use super::behind::*;
use super::*;

const APP: &str = "app.example.com tcp:443/ by Gateway/net/edge";

fn app() -> Value {
    http_route("app", "edge")
}

fn tailnet_service() -> Value {
    json!({"loadBalancerClass": "tailscale", "annotations": {"tailscale.com/hostname": "edge"}})
}

fn with_infrastructure(infrastructure: Value) -> Value {
    with(gateway("edge", "envoy"), json!({"spec": {"infrastructure": infrastructure}}))
}

#[test]
fn each_way_to_put_a_gateway_on_the_tailnet_shows_its_routes_and_no_others() {
    let own = json!({"parametersRef": {"group": "gateway.envoyproxy.io", "kind": "EnvoyProxy", "name": "own"}});
    let annotated = json!({"annotations": {"tailscale.com/expose": "true", "tailscale.com/hostname": "edge"}});
    let patched = json!({"patch": {"value": {"spec": {"loadBalancerClass": "tailscale"}}}});
    let reference =
        json!({"group": "cilium.io", "kind": "CiliumGatewayClassConfig", "name": "own", "namespace": "net"});
    let cilium_spec = json!({"controllerName": "io.cilium/gateway-controller", "parametersRef": reference});
    let cilium = vec![
        cluster_wide(GATEWAY_API, "GatewayClass", "cilium", cilium_spec),
        object("cilium.io/v2alpha1", "CiliumGatewayClassConfig", "net", "own", json!({"service": tailnet_service()})),
        gateway("edge", "cilium"),
    ];
    let other_class = with(envoy_class(None), json!({"metadata": {"name": "plain"}}));
    let others = [other_class, gateway("inner", "plain"), http_route("hidden", "inner"), app()];
    for way in [
        exposed_gateway(),
        vec![envoy_class(None), envoy_proxy("own", tailnet_service()), with_infrastructure(own)],
        vec![envoy_class(None), with_infrastructure(annotated)],
        vec![envoy_class(Some("own")), envoy_proxy("own", patched), gateway("edge", "envoy")],
        cilium,
    ] {
        assert_eq!(routes(&and(&way, others.clone())), [APP], "{}", together(&way));
    }
}

#[test]
fn a_service_that_selects_a_gateways_pods_leads_to_the_listener_of_its_target_port() {
    let selector = json!({
        "app": null,
        "gateway.envoyproxy.io/owning-gateway-name": "edge", "gateway.envoyproxy.io/owning-gateway-namespace": "net",
    });
    let ports = json!([{"name": "a", "port": 8443, "targetPort": 10443}, {"name": "b", "port": 19001}]);
    let front = with(backend("envoy", "front"), json!({"spec": {"selector": selector, "ports": ports}}));
    let objects = [envoy_class(None), gateway("edge", "envoy"), on_the_tailnet(front, "edge"), app()];
    assert_eq!(routes(&objects), ["app.example.com tcp:8443/ by Service/envoy/front"]);
}

#[test]
fn merged_gateways_share_what_one_of_them_asks_for() {
    let annotated = json!({"annotations": {"tailscale.com/expose": "true", "tailscale.com/hostname": "edge"}});
    let apart = envoy_proxy("own", json!({}));
    let merged = with(apart.clone(), json!({"spec": {"mergeGateways": true}}));
    let rest = [
        envoy_class(Some("own")),
        with_infrastructure(annotated),
        gateway("inner", "envoy"),
        http_route("app", "inner"),
    ];
    assert_eq!(routes(&and(&rest, [apart])), [""; 0]);
    assert_eq!(routes(&and(&rest, [merged])), ["app.example.com tcp:443/ by Gateway/net/inner"]);
}

#[test]
fn a_new_route_opens_and_so_does_each_route_of_a_gateway_that_joins_the_tailnet() {
    let exposed = exposed_gateway();
    assert_eq!(summary(&exposed, &and(&exposed, [app()])), "open HTTPRoute/shop/app app.example.com; [open]");
    let private = [envoy_class(None), gateway("edge", "envoy"), app()];
    assert_eq!(summary(&private[..2], &private), "[]");
    assert_eq!(
        summary(&private, &and(&exposed, [app()])),
        "open HTTPRoute/shop/app app.example.com; open Gateway/net/edge edge; [open]"
    );
}

#[test]
fn every_kind_of_route_is_listed_on_the_listeners_that_take_it() {
    let listener = |(protocol, port): (&str, u16)| {
        let allowed = json!({"namespaces": {"from": "All"}});
        json!({"name": protocol.to_lowercase(), "port": port, "protocol": protocol, "allowedRoutes": allowed})
    };
    let listeners = [("HTTPS", 443), ("TLS", 8443), ("TCP", 22), ("UDP", 53)].map(listener);
    let mut objects = exposed_gateway();
    objects[2]["spec"]["listeners"] = json!(listeners);
    objects[2]["spec"]["listeners"][1]["tls"] = json!({"mode": "Passthrough"});
    for (kind, version) in
        [("GRPCRoute", "v1"), ("TLSRoute", "v1alpha3"), ("TCPRoute", "v1alpha2"), ("UDPRoute", "v1alpha2")]
    {
        let header = json!({"apiVersion": format!("gateway.networking.k8s.io/{version}"), "kind": kind});
        let route = with(http_route(&kind[..3].to_lowercase(), "edge"), header);
        objects.push(if kind.contains("PRoute") { with(route, json!({"spec": {"hostnames": null}})) } else { route });
    }
    let mut listed = routes(&objects);
    listed.sort();
    let right = ["edge tcp:22", "edge udp:53", "grp.example.com tcp:443/", "tls.example.com tcp:8443"];
    assert_eq!(listed, right.map(|it| format!("{it} by Gateway/net/edge")));
}

#[test]
fn a_grant_a_namespaces_label_or_a_listener_set_opens_what_it_lets_in() {
    const OPENS: &str = "open HTTPRoute/shop/app app.example.com; [open]";
    let foreign = json!({"spec": {"rules": [{"backendRefs": [{"name": "db", "namespace": "data", "port": 80}]}]}});
    let from = json!([{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "shop"}]);
    let spec = json!({"from": from, "to": [{"group": "", "kind": "Service"}]});
    let grant = object("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", "data", "shop", spec);
    let before = and(&exposed_gateway(), [with(app(), foreign)]);
    assert_eq!(summary(&before, &and(&before, [grant])), OPENS);

    let mut choosy = and(&exposed_gateway(), [app()]);
    choosy[2]["spec"]["listeners"][0]["allowedRoutes"]["namespaces"] =
        json!({"from": "Selector", "selector": {"matchLabels": {"tailnet": "yes"}}});
    let namespace = |value: &str| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"tailnet": value}}});
    assert_eq!(summary(&and(&choosy, [namespace("no")]), &and(&choosy, [namespace("yes")])), OPENS);
    change(&choosy[..3], &choosy, "--fail-on open").exited(1).says("depending on the labels of namespace shop");

    let spec = json!({
        "parentRef": {"name": "edge", "namespace": "net"},
        "listeners": [{"name": "own", "port": 443, "protocol": "HTTPS", "hostname": "*.example.com"}],
    });
    let parents = json!({"spec": {"parentRefs": [{"kind": "ListenerSet", "name": "own"}]}});
    let before =
        and(&exposed_gateway(), [object(GATEWAY_API, "ListenerSet", "shop", "own", spec), with(app(), parents)]);
    let mut after = before.clone();
    after[2]["spec"]["allowedListeners"] = json!({"namespaces": {"from": "All"}});
    assert_eq!(summary(&before, &after), OPENS);
}

#[test]
fn a_route_that_drops_a_condition_opens_and_a_headers_value_is_not_printed() {
    let matches = json!([{"headers": [{"name": "X-Key", "value": "hunter2"}]}]);
    let rules = json!([{"matches": matches, "backendRefs": [{"name": "web", "port": 80}]}]);
    let guarded = and(&exposed_gateway(), [with(app(), json!({"spec": {"rules": rules}}))]);
    let open = and(&exposed_gateway(), [app()]);
    change(&guarded, &open, "--fail-on open").exited(1).says("no longer needs the header X-Key").lacks("hunter2");
    change(&open, &guarded, "--fail-on open -o json").succeeded().says("X-Key").lacks("hunter2");
}

#[test]
fn a_subnet_route_is_a_way_in_to_each_address_that_it_covers() {
    let at = |address: &str| with(gateway("edge", "envoy"), json!({"spec": {"addresses": [{"value": address}]}}));
    let annotated = with_infrastructure(json!({"annotations": {"lbipam.cilium.io/ips": "10.1.0.9"}}));
    let balanced = with(backend("data", "db"), json!({"spec": {"type": "LoadBalancer", "loadBalancerIP": "10.1.0.5"}}));
    let lan = [envoy_class(None), router(&["10.1.0.0/24"]), app()];
    const ROUTED: &str = "app.example.com tcp:443/ by Connector/lan";
    assert_eq!(routes(&and(&lan, [at("10.1.0.9")])), [ROUTED]);
    assert_eq!(routes(&and(&lan, [annotated])), [ROUTED]);
    assert_eq!(routes(&and(&lan, [at("10.2.0.9"), balanced])), ["10.1.0.5 tcp:80 by Connector/lan"]);

    let policy = json!({"grants": [
        {"src": ["tag:web"], "dst": ["10.1.0.9"], "ip": ["443"]}, {"src": ["tag:ssh"], "dst": ["10.1.0.0/24"], "ip": ["22"]},
    ]});
    let repo = Repo::new([("all.yaml", &together(&and(&lan, [at("10.1.0.9")]))), ("policy.hujson", &policy)]);
    let access = repo.access("--policy policy.hujson --from tag:web --from tag:ssh -o json").succeeded().json();
    let route = access["exposures"].as_array().unwrap().iter().find(|it| it["type"] == "web").unwrap();
    assert_eq!(
        [&route["from"], &route["addresses"]],
        [&json!({"tag:web": "yes", "tag:ssh": "no"}), &json!(["10.1.0.9"])]
    );

    let from_a_pool = and(&lan[..2], [gateway("edge", "envoy")]);
    change(&from_a_pool, &and(&from_a_pool, [app()]), "--fail-on open").exited(1).says("may lie in a subnet route");
}

#[test]
fn a_funnel_in_front_of_a_gateway_makes_public_the_routes_under_its_path() {
    let paths = json!([{"path": "/hooks", "pathType": "Prefix", "backend": {"service": {"name": "front", "port": {"number": 443}}}}]);
    let funnel = with(
        site("hooks", true),
        json!({"metadata": {"namespace": "net"}, "spec": {"defaultBackend": null, "rules": [{"http": {"paths": paths}}]}}),
    );
    let selector = json!({"app": null, "gateway.networking.k8s.io/gateway-name": "edge"});
    let front = with(backend("net", "front"), json!({"spec": {"selector": selector, "ports": [{"port": 443}]}}));
    let under = |name: &str, path: &str| {
        let rules = json!([{"matches": [{"path": {"value": path}}], "backendRefs": [{"name": "web", "port": 80}]}]);
        with(http_route(name, "edge"), json!({"spec": {"rules": rules}}))
    };
    let before = [envoy_class(None), gateway("edge", "envoy"), front, funnel];
    let after = and(&before, [under("all", "/"), under("git", "/hooks/git"), under("admin", "/admin")]);
    assert_eq!(
        routes(&after),
        [
            "all.example.com tcp:443/ by Ingress/net/hooks, public",
            "git.example.com tcp:443/hooks/git by Ingress/net/hooks, public"
        ]
    );
    change(&before, &after, "--fail-on public").exited(1).says("--fail-on public: https://all.example.com/");
}

#[test]
fn sixty_routes_are_nested_under_their_gateway() {
    let objects = and(&exposed_gateway(), (10..70).map(|n| http_route(&format!("app{n}"), "edge")));
    let repo = Repo::new([("all.yaml", &together(&objects))]);
    let text = repo.access("").succeeded().out;
    let lines =
        Vec::from_iter(text.lines().map(|line| line.split("   ").find(|cell| !cell.is_empty()).unwrap_or_default()));
    assert_eq!(
        lines[..4],
        ["Access", "  edge tcp:443", "  through Gateway/net/edge", " https://app10.example.com/"],
        "{text}"
    );
    assert_eq!((text.matches("tag:k8s").count(), text.matches("\n    https://app").count()), (2, 60), "{text}");
    assert_eq!(repo.access("-o markdown").out.matches("| ↳ web |").count(), 60);
}

#[test]
fn a_route_that_cannot_be_placed_is_unread_only_where_it_may_be_on_the_tailnet() {
    let exposed = exposed_gateway();
    let with_a_variable = with(app(), json!({"spec": {"parentRefs": [{"name": "${GATEWAY}", "namespace": "net"}]}}));
    let malformed = with(app(), json!({"spec": {"rules": "all"}}));
    for route in [with_a_variable, malformed] {
        assert_eq!(summary(&exposed, &and(&exposed, [route.clone()])), "[unread]");
        assert_eq!(
            summary(&and(&exposed, [route.clone()]), &and(&exposed, [route.clone(), backend("shop", "web")])),
            "[]"
        );
        assert_eq!(summary(&[backend("shop", "web")], &[backend("shop", "web"), route]), "[]");
    }
    // The name of an exposed Gateway is a marker.
    let repo = Repo::committed(&[("gateway.yaml", &together(&exposed))]);
    assert_eq!(repo.review(&[("routes.jsonnet", &"{parentRefs: [{name: 'edge'}]}")]), "[unread]");
    assert_eq!(repo.review(&[("routes.jsonnet", &"{parentRefs: [{name: 'inner'}]}")]), "[]");
}

#[test]
fn a_route_that_nothing_applies_is_judged_beside_the_clusters_gateway() {
    let repo = Repo::committed(&[
        ("clusters/prod/apps.yaml", &flux("apps", json!({"path": "./apps"}))),
        ("apps/gateway.yaml", &together(&exposed_gateway())),
    ]);
    assert_eq!(repo.review(&[("drafts/app.yaml", &app())]), "open HTTPRoute/shop/app app.example.com (idle); [open]");
}
