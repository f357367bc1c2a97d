//! What the tests of Gateways, ingress controllers and backends share.

use super::*;

pub const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";

/// With a JSON merge patch applied.
pub fn with(mut object: Value, patch: Value) -> Value {
    let Value::Object(fields) = patch else { return patch };
    if !object.is_object() {
        object = json!({});
    }
    for (name, field) in fields {
        let held = object.as_object_mut().unwrap().remove(&name).unwrap_or_default();
        if !field.is_null() {
            object[name] = with(held, field);
        }
    }
    object
}

/// Selects the Pods with the label `app: NAME`.
pub fn backend(namespace: &str, name: &str) -> Value {
    object("v1", "Service", namespace, name, json!({"selector": {"app": name}, "ports": [{"port": 80}]}))
}

pub fn on_the_tailnet(service: Value, hostname: &str) -> Value {
    let spec = json!({"type": "LoadBalancer", "loadBalancerClass": "tailscale"});
    with(service, json!({"metadata": {"annotations": {"tailscale.com/hostname": hostname}}, "spec": spec}))
}

pub fn deployment(namespace: &str, name: &str, labels: Value, container: Value) -> Value {
    let container = with(json!({"name": "main", "image": "example/app:1"}), container);
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    object("apps/v1", "Deployment", namespace, name, json!({"selector": {"matchLabels": labels}, "template": template}))
}

pub fn cluster_wide(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn router(routes: &[&str]) -> Value {
    cluster_wide("tailscale.com/v1alpha1", "Connector", "lan", json!({"subnetRouter": {"advertiseRoutes": routes}}))
}

/// An Ingress in `shop` that leads `NAME.example.com` to the Service `web`.
pub fn ingress_of_class(class: Option<&str>, name: &str) -> Value {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let paths = json!([{"path": "/", "pathType": "Prefix", "backend": backend}]);
    let rules = json!([{"host": format!("{name}.example.com"), "http": {"paths": paths}}]);
    object(
        "networking.k8s.io/v1",
        "Ingress",
        "shop",
        name,
        with(json!({"rules": rules}), json!({"ingressClassName": class})),
    )
}

/// A Gateway in `net` that takes HTTPS routes from every namespace.
pub fn gateway(name: &str, class: &str) -> Value {
    let listener =
        json!({"name": "https", "port": 443, "protocol": "HTTPS", "allowedRoutes": {"namespaces": {"from": "All"}}});
    object(GATEWAY_API, "Gateway", "net", name, json!({"gatewayClassName": class, "listeners": [listener]}))
}

/// An HTTPRoute in `shop` that leads `NAME.example.com` to the Service `web`.
pub fn http_route(name: &str, gateway: &str) -> Value {
    let spec = json!({
        "parentRefs": [{"name": gateway, "namespace": "net"}], "hostnames": [format!("{name}.example.com")],
        "rules": [{"backendRefs": [{"name": "web", "port": 80}]}],
    });
    object(GATEWAY_API, "HTTPRoute", "shop", name, spec)
}

pub fn envoy_class(parameters: Option<&str>) -> Value {
    let reference = parameters
        .map(|name| json!({"group": "gateway.envoyproxy.io", "kind": "EnvoyProxy", "name": name, "namespace": "net"}));
    let spec = json!({"controllerName": "gateway.envoyproxy.io/gatewayclass-controller"});
    cluster_wide(GATEWAY_API, "GatewayClass", "envoy", with(spec, json!({"parametersRef": reference})))
}

pub fn envoy_proxy(name: &str, service: Value) -> Value {
    let spec = json!({"provider": {"type": "Kubernetes", "kubernetes": {"envoyService": service}}});
    object("gateway.envoyproxy.io/v1alpha1", "EnvoyProxy", "net", name, spec)
}

/// The Gateway `net/edge`, which is on the tailnet as `edge`.
pub fn exposed_gateway() -> Vec<Value> {
    let service = json!({"loadBalancerClass": "tailscale", "annotations": {"tailscale.com/hostname": "edge"}});
    vec![envoy_class(Some("tailnet")), envoy_proxy("tailnet", service), gateway("edge", "envoy")]
}

pub fn and(objects: &[Value], more: impl IntoIterator<Item = Value>) -> Vec<Value> {
    objects.iter().cloned().chain(more).collect()
}

/// Each exposure behind another: its host, port and path, and its way in.
pub fn routes_in(access: &Value) -> Vec<String> {
    let line = |exposure: &Value| {
        let [name, port, path, through] = ["name", "port", "path", "through"].map(|it| exposure[it].as_str());
        let public = if exposure["public"] == true { ", public" } else { "" };
        Some(format!("{} {}{} by {}{public}", name?, port?, path.unwrap_or_default(), through?))
    };
    access["exposures"].as_array().unwrap().iter().filter_map(line).collect()
}

#[track_caller]
pub fn routes(objects: &[Value]) -> Vec<String> {
    routes_in(&Repo::new([("all.yaml", &together(objects))]).access("-o json").succeeded().json())
}

/// The plan of a change from one set of objects to another.
pub fn change(before: &[Value], after: &[Value], flags: &str) -> Ran {
    let repo = Repo::new([("before.yaml", &together(before)), ("after.yaml", &together(after))]);
    repo.plan(&format!("--base before.yaml -f after.yaml {flags}"))
}

#[track_caller]
pub fn summary(before: &[Value], after: &[Value]) -> String {
    summary_of(&change(before, after, "-o json").succeeded().json())
}
