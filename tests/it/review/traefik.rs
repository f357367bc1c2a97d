//! The real Traefik as the judge: what `access` lists answers, and nothing else does.

use super::behind::*;
use super::*;
use crate::harness::network::{ip, isolated};
use crate::harness::process::Process;
use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

const POD: &str = "10.244.0.9";
/// The exposed Service leads to this entry point. The other, `lan`, is on the next port.
const TAILNET_PORT: u16 = 8000;
const PATHS: [&str; 3] = ["/", "/api/users", "/admin"];

/// Traefik and its exposed Service, and a Service `web` with an endpoint in each namespace.
fn cluster(flags: &[String]) -> Vec<Value> {
    let container = json!({"image": "traefik:v3", "args": flags});
    let ports = json!([{"port": 80, "targetPort": TAILNET_PORT}]);
    let mut objects = Vec::new();
    for (namespace, team) in [("net", "platform"), ("shop", "sales"), ("data", "sales"), ("lab", "research")] {
        let slice = json!({
            "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
            "metadata": {"name": "web", "namespace": namespace, "labels": {"kubernetes.io/service-name": "web"}},
            "ports": [{"name": "", "port": 8080}], "endpoints": [{"addresses": [POD], "conditions": {"ready": true, "serving": true}}],
        });
        objects.push(
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": {"team": team}}}),
        );
        objects.extend([backend(namespace, "web"), slice]);
    }
    objects.push(deployment("net", "proxy", json!({"app": "proxy"}), container));
    objects.push(on_the_tailnet(with(backend("net", "proxy"), json!({"spec": {"ports": ports}})), "edge"));
    objects
}

fn answers(port: u16, host: &str, path: &str) -> bool {
    let Ok(mut stream) = TcpStream::connect(("127.0.0.1", port)) else { return false };
    let mut reply = String::new();
    write!(stream, "GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
    stream.read_to_string(&mut reply).is_ok() && reply.ends_with("from the backend")
}

fn covers(exposure: &Value, host: &str, path: &str) -> bool {
    let (Some(name), Some(prefix)) = (exposure["name"].as_str(), exposure["path"].as_str()) else { return false };
    let has_host = name.strip_prefix('*').map_or(name == host, |suffix| host.ends_with(suffix));
    let is_exact = exposure["conditions"] == json!(["the exact path"]);
    has_host && if is_exact { path == prefix } else { path.starts_with(prefix) }
}

/// Asks for each of `hosts` under `example.com`, of which `open_hosts` are meant to answer on some path.
fn compare(flags: &[&str], routing: &[Value], hosts: &str, open_hosts: usize) {
    let lab = Lab::new();
    lab.define(&[crds::gateway_api(), crds::traefik()].concat());
    let entry_points = [("tailnet", TAILNET_PORT), ("lan", TAILNET_PORT + 1)];
    let mut all_flags = Vec::from(entry_points.map(|(name, port)| format!("--entryPoints.{name}.address=:{port}")));
    all_flags.extend(flags.iter().map(ToString::to_string));
    let objects = together(&and(&cluster(&all_flags), routing.iter().cloned()));
    lab.apply(&objects);

    ip(&format!("address add {POD}/32 dev lo"));
    let listener = TcpListener::bind((POD, 8080)).unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            http::Request::read(&mut stream).map(|_| stream.write_all(http::reply(200, "from the backend").as_bytes()));
        }
    });
    let mut traefik = tools::command("traefik");
    traefik.env_clear().env("KUBECONFIG", lab.path("admin")).args(&all_flags).arg("--global.checkNewVersion=false");
    let _traefik = Process::start(&mut traefik);
    // Traefik reads all objects before it builds any route, so one route shows that all are there.
    eventually("Traefik's routes", || answers(TAILNET_PORT + 1, "lan.example.com", "/"));

    let hosts = Vec::from_iter(hosts.split_whitespace().map(|host| format!("{host}.example.com")));
    let requests = || hosts.iter().flat_map(|host| PATHS.map(|path| (host.as_str(), path)));
    let answered = BTreeSet::from_iter(requests().filter(|(host, path)| answers(TAILNET_PORT, host, path)));
    assert_eq!(BTreeSet::from_iter(answered.iter().map(|(host, _)| host)).len(), open_hosts, "{answered:?}");
    let offline = format!("access --offline -f {} -o json", lab.write("all.yaml", &objects));
    for command in [offline.as_str(), "access -o json"] {
        let exposures = lab.ok(command).json()["exposures"].take();
        let is_listed =
            |(host, path): &(&str, &str)| exposures.as_array().unwrap().iter().any(|it| covers(it, host, path));
        assert_eq!(BTreeSet::from_iter(requests().filter(is_listed)), answered, "{command}");
    }
}

fn in_namespace(object: Value, namespace: &str) -> Value {
    with(object, json!({"metadata": {"namespace": namespace}}))
}

#[test]
#[ignore = "needs Traefik; .ci/run runs it"]
fn with_ingresses() {
    let class = |name: &str, controller: &str| {
        cluster_wide("networking.k8s.io/v1", "IngressClass", name, json!({"controller": controller}))
    };
    let annotated = |name: &str, annotation: &str, value: &str| {
        with(ingress_of_class(None, name), json!({"metadata": {"annotations": {annotation: value}}}))
    };
    let with_path = |name: &str, path: &str, kind: &str| {
        let mut ingress = ingress_of_class(Some("inner"), name);
        let held = &mut ingress["spec"]["rules"][0]["http"]["paths"][0];
        *held = with(held.take(), json!({"path": path, "pathType": kind}));
        ingress
    };
    let mut wildcard = ingress_of_class(Some("inner"), "wildcard");
    wildcard["spec"]["rules"][0]["host"] = "*.apps.example.com".into();
    let routing = [
        class("inner", "traefik.io/ingress-controller"),
        class("nginx", "k8s.io/ingress-nginx"),
        ingress_of_class(Some("inner"), "class"),
        ingress_of_class(None, "bare"),
        annotated("annotation", "kubernetes.io/ingress.class", "traefik"),
        with_path("prefix", "/api", "Prefix"),
        with_path("exact", "/admin", "Exact"),
        wildcard,
        ingress_of_class(Some("nginx"), "other-class"),
        annotated("other-annotation", "kubernetes.io/ingress.class", "nginx"),
        annotated("lan", "traefik.ingress.kubernetes.io/router.entrypoints", "lan"),
        in_namespace(ingress_of_class(Some("inner"), "unwatched"), "lab"),
    ];
    let hosts = "class bare annotation prefix exact one.apps other-class other-annotation lan unwatched none";
    isolated(|| compare(&["--providers.kubernetesIngress.namespaces=net,shop"], &routing, hosts, 6));
}

#[test]
#[ignore = "needs Traefik; .ci/run runs it"]
fn with_the_gateway_api() {
    let listener = |name: &str, port: u16, namespaces: Value| json!({"name": name, "port": port, "protocol": "HTTP", "allowedRoutes": {"namespaces": namespaces}});
    let with_listeners = |name: &str, class: &str, listeners: Value| {
        with(gateway(name, class), json!({"spec": {"listeners": listeners}}))
    };
    let all = json!({"from": "All"});
    let sales = json!({"from": "Selector", "selector": {"matchLabels": {"team": "sales"}}});
    let apps = with(listener("apps", TAILNET_PORT, all.clone()), json!({"hostname": "*.apps.example.com"}));
    let both = json!([listener("tailnet", TAILNET_PORT, all.clone()), listener("lan", TAILNET_PORT + 1, all.clone())]);
    let by_parent = |name: &str, more: Value| {
        with(
            http_route(name, "edge"),
            json!({"spec": {"parentRefs": [with(json!({"name": "edge", "namespace": "net"}), more)]}}),
        )
    };
    let with_rule = |name: &str, more: Value| {
        let rule = with(json!({"backendRefs": [{"name": "web", "port": 80}]}), more);
        with(http_route(name, "edge"), json!({"spec": {"rules": [rule]}}))
    };
    let leading_to = |name, namespace: &str| {
        with_rule(name, json!({"backendRefs": [{"name": "web", "namespace": namespace, "port": 80}]}))
    };
    let from = json!([{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "shop"}]);
    let grant = json!({"from": from, "to": [{"group": "", "kind": "Service"}]});
    let class = |name: &str, controller: &str| {
        cluster_wide(GATEWAY_API, "GatewayClass", name, json!({"controllerName": controller}))
    };
    let routing = [
        class("traefik", "traefik.io/gateway-controller"),
        class("other", "example.com/other"),
        with_listeners("edge", "traefik", both),
        with_listeners("own", "traefik", json!([listener("own", TAILNET_PORT, json!({"from": "Same"}))])),
        with_listeners("sales", "traefik", json!([listener("sales", TAILNET_PORT, sales)])),
        with_listeners("apps", "traefik", json!([apps])),
        with_listeners("foreign", "other", json!([listener("all", TAILNET_PORT, all)])),
        object("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", "data", "shop", grant),
        http_route("plain", "edge"),
        by_parent("section", json!({"sectionName": "tailnet"})),
        by_parent("port", json!({"port": TAILNET_PORT})),
        in_namespace(http_route("same", "own"), "net"),
        http_route("selected", "sales"),
        http_route("one.apps", "apps"),
        with_rule("prefix", json!({"matches": [{"path": {"value": "/api"}}]})),
        with_rule("exact", json!({"matches": [{"path": {"type": "Exact", "value": "/admin"}}]})),
        leading_to("granted", "data"),
        by_parent("lan", json!({"sectionName": "lan"})),
        by_parent("lan-port", json!({"port": TAILNET_PORT + 1})),
        by_parent("no-section", json!({"sectionName": "none"})),
        http_route("not-same", "own"),
        in_namespace(http_route("unselected", "sales"), "lab"),
        http_route("outside", "apps"),
        http_route("foreign", "foreign"),
        http_route("orphan", "none"),
        leading_to("ungranted", "lab"),
        with_rule("weightless", json!({"backendRefs": [{"name": "web", "port": 80, "weight": 0}]})),
    ];
    let hosts = "plain section port same selected one.apps prefix exact granted \
                 lan lan-port no-section not-same unselected outside two.apps foreign orphan ungranted weightless";
    isolated(|| compare(&["--providers.kubernetesGateway=true"], &routing, hosts, 9));
}

#[test]
#[ignore = "needs Traefik; .ci/run runs it"]
fn with_its_own_routes() {
    let route = |name: &str, entry_points: &[&str], rule: &str| {
        let rule = rule.replace("HOST", &format!("Host(`{name}.example.com`)"));
        let routes = json!([{"kind": "Rule", "match": rule, "services": [{"name": "web", "port": 80}]}]);
        object(
            "traefik.io/v1alpha1",
            "IngressRoute",
            "shop",
            name,
            json!({"entryPoints": entry_points, "routes": routes}),
        )
    };
    let of_another_class = json!({"metadata": {"annotations": {"kubernetes.io/ingress.class": "other"}}});
    let routing = [
        route("any", &[], "HOST"),
        route("named", &["tailnet"], "HOST && (PathPrefix(`/api`) || Path(`/admin`))"),
        route("either", &[], "HOST && PathPrefix(`/api`) || Host(`or.example.com`)"),
        route("lan", &["lan"], "HOST"),
        with(route("other-class", &[], "HOST"), of_another_class),
    ];
    isolated(|| compare(&["--providers.kubernetesCRD=true"], &routing, "any named either or lan other-class none", 4));
}
