//! Bare definitions of other projects' kinds. They validate nothing, and fill in only the defaults that controllers
//! rely on.

use serde_json::{Value, json};

const GATEWAY_API: &str = "gateway.networking.k8s.io";

fn fields(properties: Value) -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": properties})
}

fn list_of(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn text(default: &str) -> Value {
    json!({"type": "string", "default": default})
}

fn or(mut schema: Value, default: Value) -> Value {
    schema["default"] = default;
    schema
}

/// The first version is the stored one.
fn definition(group: &str, kind: &str, versions: &[&str], spec: Value) -> Value {
    let plural =
        format!("{}s", kind.to_lowercase()).replace("sss", "sses").replace("cys", "cies").replace("xys", "xies");
    let version = |name: &&str| {
        let schema = json!({"openAPIV3Schema": fields(json!({"spec": spec}))});
        json!({"name": name, "served": true, "storage": *name == versions[0], "schema": schema, "subresources": {"status": {}}})
    };
    let annotations = json!({"api-approved.kubernetes.io": "unapproved, for a test"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}"), "annotations": annotations},
        "spec": {
            "group": group, "scope": if kind == "GatewayClass" { "Cluster" } else { "Namespaced" },
            "names": {"kind": kind, "plural": plural}, "versions": Value::from_iter(versions.iter().map(version)),
        },
    })
}

pub fn gateway_api() -> Vec<Value> {
    let namespaces = or(fields(json!({"from": text("Same")})), json!({}));
    let listener = fields(json!({"allowedRoutes": or(fields(json!({"namespaces": namespaces})), json!({}))}));
    let parent = fields(json!({"group": text(GATEWAY_API), "kind": text("Gateway")}));
    let backend =
        fields(json!({"group": text(""), "kind": text("Service"), "weight": {"type": "integer", "default": 1}}));
    let path = or(fields(json!({"type": text("PathPrefix"), "value": text("/")})), json!({}));
    let rule = fields(
        json!({"backendRefs": list_of(backend), "matches": or(list_of(fields(json!({"path": path}))), json!([{}]))}),
    );
    let mut all = vec![
        definition(GATEWAY_API, "Gateway", &["v1"], fields(json!({"listeners": list_of(listener)}))),
        definition(
            GATEWAY_API,
            "HTTPRoute",
            &["v1"],
            fields(json!({"parentRefs": list_of(parent), "rules": list_of(rule)})),
        ),
        definition(GATEWAY_API, "ReferenceGrant", &["v1beta1", "v1"], fields(json!({}))),
    ];
    let plain = ["GatewayClass", "GRPCRoute", "TLSRoute", "BackendTLSPolicy"];
    all.extend(plain.map(|kind| definition(GATEWAY_API, kind, &["v1"], fields(json!({})))));
    all
}

pub fn envoy() -> Vec<Value> {
    vec![definition("gateway.envoyproxy.io", "EnvoyProxy", &["v1alpha1"], fields(json!({})))]
}

pub fn traefik() -> Vec<Value> {
    let kinds = "IngressRoute IngressRouteTCP IngressRouteUDP Middleware MiddlewareTCP ServersTransport \
                 ServersTransportTCP TLSOption TLSStore TraefikService";
    kinds.split_whitespace().map(|kind| definition("traefik.io", kind, &["v1alpha1"], fields(json!({})))).collect()
}
