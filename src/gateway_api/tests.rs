use super::*;
use crate::api::{Kind, Object};
use serde_json::{Value, json};

fn topology(objects: &[(Kind, &str, Value)]) -> Topology {
    let mut topology = Topology::default();
    for (kind, title, body) in objects {
        let (namespace, name) = title.split_once('/').unwrap_or(("", title));
        let metadata = json!({"name": name, "namespace": namespace, "labels": body["labels"].as_object().cloned().unwrap_or_default()});
        topology.add(&Object::from_value(*kind, json!({"metadata": metadata, "spec": body}))).unwrap();
    }
    topology
}

/// Each listener with its hosts, and a question mark if it is uncertain.
fn attached(topology: &Topology, kind: Kind, namespace: &str, spec: Value) -> Result<String, Refusal> {
    let spec: RouteSpec = serde_json::from_value(spec).unwrap();
    let attachments = topology.attach(&kind.key(namespace, "route"), &spec, &spec.parent_refs[0])?;
    let words = attachments
        .iter()
        .map(|it| format!("{}[{}]{}", it.listener.name, it.hostnames.join(" "), if it.is_certain { "" } else { "?" }));
    Ok(crate::text::listed(words))
}

fn listener(name: &str, protocol: &str, port: i32, namespaces: Value) -> Value {
    json!({"name": name, "protocol": protocol, "port": port, "allowedRoutes": {"namespaces": namespaces}})
}

fn parent(mut more: Value) -> Value {
    (more["name"], more["namespace"]) = ("edge".into(), "net".into());
    json!({"parentRefs": [more]})
}

#[test]
fn a_parent_is_chosen_by_section_port_and_protocol() {
    let all = || json!({"from": "All"});
    let mut passthrough = listener("sni", "TLS", 444, all());
    passthrough["tls"] = json!({"mode": "Passthrough"});
    let mut grpc = listener("grpc", "HTTPS", 445, all());
    grpc["allowedRoutes"]["kinds"] = json!([{"kind": "GRPCRoute"}]);
    let (http, https) = (listener("http", "HTTP", 80, all()), listener("https", "HTTPS", 443, all()));
    let (ssh, dns) = (listener("ssh", "TCP", 22, all()), listener("dns", "UDP", 53, all()));
    let topology =
        topology(&[(Kind::Gateway, "net/edge", json!({"listeners": [http, https, passthrough, grpc, ssh, dns]}))]);
    for (kind, reference, right) in [
        (Kind::HttpRoute, json!({}), Ok("http[], https[]")),
        (Kind::GrpcRoute, json!({}), Ok("http[], https[], grpc[]")),
        (Kind::TlsRoute, json!({}), Ok("sni[]")),
        (Kind::TcpRoute, json!({}), Ok("ssh[]")),
        (Kind::UdpRoute, json!({}), Ok("dns[]")),
        (Kind::HttpRoute, json!({"sectionName": "https"}), Ok("https[]")),
        (Kind::HttpRoute, json!({"port": 80}), Ok("http[]")),
        (Kind::HttpRoute, json!({"sectionName": "https", "port": 80}), Err(Refusal::NoMatchingParent)),
        (Kind::HttpRoute, json!({"sectionName": "ssh"}), Err(Refusal::NotAllowedByListeners)),
        (Kind::HttpRoute, json!({"kind": "Service", "group": ""}), Err(Refusal::NotAGateway)),
    ] {
        assert_eq!(
            attached(&topology, kind, "shop", parent(reference.clone())),
            right.map(String::from),
            "{reference}"
        );
    }
}

#[test]
fn a_listener_takes_its_own_namespace_unless_it_says_otherwise() {
    let selecting = |selector: Value| json!({"from": "Selector", "selector": selector});
    let not_bank = json!([{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["bank"]}]);
    let listeners = [
        listener("own", "HTTP", 80, json!({})),
        listener("labelled", "HTTP", 81, selecting(json!({"matchLabels": {"edge": "yes"}}))),
        listener("named", "HTTP", 82, selecting(json!({"matchExpressions": not_bank}))),
    ];
    let topology = topology(&[
        (Kind::Gateway, "net/edge", json!({"listeners": listeners})),
        (Kind::Namespace, "net", json!({})),
        (Kind::Namespace, "bank", json!({})),
        (Kind::Namespace, "shop", json!({"labels": {"edge": "yes"}})),
    ]);
    let from = |namespace| attached(&topology, Kind::HttpRoute, namespace, parent(json!({})));
    assert_eq!(from("net").unwrap(), "own[], named[]");
    assert_eq!(from("shop").unwrap(), "labelled[], named[]");
    assert_eq!(from("unseen").unwrap(), "labelled[]?, named[]");
    assert_eq!(from("bank"), Err(Refusal::NotAllowedByListeners));
}

#[test]
fn the_narrower_of_two_hosts_that_overlap_answers() {
    for (listener, route, right) in [
        ("", "a.example.com", "a.example.com"),
        ("*.example.com", "a.b.example.com example.com a.example.org", "a.b.example.com"),
        ("a.example.com", "*.example.com", "a.example.com"),
        ("*.example.com", "*.b.example.com *.com", "*.b.example.com *.example.com"),
        ("*.example.com", "", "*.example.com"),
        ("*.${DOMAIN}", "a.${DOMAIN} ${DOMAIN} a.example.com", "a.${DOMAIN} a.example.com"),
        ("*.example.com", "a.${DOMAIN} ${APP}.example.org", "a.${DOMAIN}"),
    ] {
        let route = Vec::from_iter(route.split_whitespace().map(String::from));
        assert_eq!(hostname::intersection(listener, &route).join(" "), right);
    }
}

#[test]
fn a_listener_set_counts_only_if_its_gateway_takes_it() {
    let set = json!({"parentRef": {"name": "edge", "namespace": "net"}, "listeners": [listener("more", "HTTP", 8080, json!({}))]});
    let route = json!({"parentRefs": [{"kind": "ListenerSet", "name": "set"}]});
    for (from, right) in
        [("", Err(Refusal::NoMatchingParent)), ("Same", Err(Refusal::NoMatchingParent)), ("All", Ok("more[]"))]
    {
        let gateway = json!({"allowedListeners": {"namespaces": {"from": from}}});
        let topology = topology(&[(Kind::Gateway, "net/edge", gateway), (Kind::ListenerSet, "shop/set", set.clone())]);
        assert_eq!(topology.listeners(&Kind::Gateway.key("net", "edge")).len(), usize::from(right.is_ok()));
        assert_eq!(attached(&topology, Kind::HttpRoute, "shop", route.clone()), right.map(String::from));
        assert_eq!(attached(&topology, Kind::HttpRoute, "shop", parent(json!({}))), Err(Refusal::NoMatchingParent));
    }
}

#[test]
fn a_backend_in_another_namespace_needs_a_grant_for_that_kind_and_name() {
    let from = json!([{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "shop"}]);
    let grant = json!({"from": from, "to": [{"group": "", "kind": "Service", "name": "api"}]});
    let topology = topology(&[(Kind::ReferenceGrant, "bank/grant", grant)]);
    for (kind, namespace, name, right) in [
        (Kind::HttpRoute, "shop", "api", true),
        (Kind::HttpRoute, "shop", "vault", false),
        (Kind::HttpRoute, "blog", "api", false),
        (Kind::TcpRoute, "shop", "api", false),
        (Kind::TcpRoute, "bank", "vault", true),
    ] {
        let backend = BackendRef { name: name.into(), namespace: "bank".into(), ..BackendRef::default() };
        assert_eq!(
            topology.allows_backend(&kind.key(namespace, "route"), &backend),
            right,
            "{kind} {namespace} {name}"
        );
    }
}
