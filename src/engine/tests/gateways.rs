//! Gateways, their classes and their certificates.

use super::fakes::proxy::{encoded, entry};
use super::*;
use crate::workloads::config::gateway::{self as config, Part};

pub const EDGE: &str = "Gateway/net/edge";

pub fn of_gateway_api(key: &str, spec: Value) -> Value {
    let key = super::key(key);
    let metadata = json!({"name": &*key.name, "namespace": Some(&*key.namespace).filter(|it| !it.is_empty())});
    json!({"apiVersion": key.kind.api_version(), "kind": key.kind.name(), "metadata": metadata, "spec": spec})
}

pub fn class(name: &str, controller: &str) -> Value {
    of_gateway_api(&format!("GatewayClass/{name}"), json!({"controllerName": controller}))
}

pub fn gateway(key: &str, class: &str) -> Value {
    let listener =
        json!({"name": "http", "port": 80, "protocol": "HTTP", "allowedRoutes": {"namespaces": {"from": "All"}}});
    of_gateway_api(key, json!({"gatewayClassName": class, "listeners": [listener]}))
}

/// It leads `NAME.example.com` to the Service `backend`.
pub fn route(namespace: &str, name: &str) -> Value {
    let spec = json!({
        "parentRefs": [{"name": "edge", "namespace": "net"}], "hostnames": [format!("{name}.example.com")],
        "rules": [{"backendRefs": [{"name": "backend", "port": 80}]}],
    });
    of_gateway_api(&format!("HTTPRoute/{namespace}/{name}"), spec)
}

fn certificate(namespace: &str, name: &str) -> Value {
    let made = rcgen::generate_simple_self_signed(["*.example.com".to_owned()]).unwrap();
    let data = json!({"tls.crt": encoded(&made.cert.pem()), "tls.key": encoded(&made.signing_key.serialize_pem())});
    json!({"kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "type": "kubernetes.io/tls", "data": data})
}

fn with_certificate(reference: Value) -> Value {
    json!({"spec": {"listeners": [{"name": "https", "port": 443, "protocol": "HTTPS", "tls": {"certificateRefs": [reference]}}]}})
}

impl Lab {
    /// With a class of ours that is called `ours`, and no Gateway.
    pub(super) fn for_gateways() -> Lab {
        let mut lab = Lab::new();
        lab.set("TSK8S_GATEWAY", "true");
        lab.set("TSK8S_GATEWAY_IMAGE", "example.com/tsk8s:1");
        lab.set("TSK8S_GATEWAY_CERTIFICATE_NAMESPACES", "net,vault");
        lab.add(class("ours", "tsk8s/gateway"));
        lab
    }

    /// Settled, with `EDGE` and these objects.
    pub(super) fn with_edge(objects: impl IntoIterator<Item = Value>) -> Lab {
        let lab = Lab::for_gateways();
        objects.into_iter().chain([gateway(EDGE, "ours")]).for_each(|object| lab.add(object));
        lab.settle();
        lab.writes();
        lab
    }

    /// The routes that the Gateways' Pods are given.
    pub(super) fn routes(&self) -> Vec<config::Route> {
        let parts = self.names(Kind::ConfigMap).into_iter().filter(|name| name.contains("-routes"));
        let entries =
            parts.map(|name| serde_json::from_value(self.get(&format!("ConfigMap/{name}"))["data"].take()).unwrap());
        entries.flat_map(|entries| Part::read(&entries).unwrap().routes).collect()
    }

    pub(super) fn route_names(&self) -> Vec<String> {
        self.routes().into_iter().map(|route| route.name).collect()
    }

    /// Whether the Pod of the only Gateway is given the key in this Secret.
    fn has_key_of(&self, secret: &Value) -> bool {
        let own = self.names(Kind::Secret).into_iter().find(|name| name.ends_with("-tls")).unwrap();
        let line = entry(secret, "tls.key").unwrap().lines().nth(1).unwrap().to_owned();
        entry(&self.get(&format!("Secret/{own}")), "tsk8s.tls").unwrap().contains(&line)
    }
}

#[test]
fn the_controllers_name_chooses_and_never_the_class_name() {
    let lab = Lab::with_edge([class("tsk8s", "example.com/other"), gateway("Gateway/net/theirs", "tsk8s")]);
    assert_eq!(lab.devices(), ["net-edge-gateway"]);
    assert_eq!(lab.condition(EDGE, "Programmed"), ("True".into(), "Programmed".into()));
    assert_eq!(
        lab.get(EDGE)["status"]["addresses"][0]["value"],
        lab.tailnet().devices["net-edge-gateway"]["addresses"][0]
    );
    for theirs in ["GatewayClass/tsk8s", "Gateway/net/theirs"] {
        assert_eq!([&lab.get(theirs)["status"], lab.get(theirs).at("metadata.finalizers")], [&Value::Null; 2]);
    }
}

#[test]
fn nothing_of_the_gateway_api_is_read_until_it_is_turned_on() {
    let lab = Lab::with([class("ours", "tsk8s/gateway"), gateway(EDGE, "ours"), route("shop", "web")]);
    assert!(lab.devices().is_empty());
    assert!(!lab.memory.reads.borrow().iter().any(|read| read.contains("gateway") || read.contains("routes")));
}

#[test]
fn a_cluster_without_the_crds_works_as_before() {
    let lab = Lab::for_gateways();
    for list in ["list gateway", "routes", "listenersets", "referencegrants", "backendtlspolicies"] {
        lab.memory.faults.borrow_mut().push((list, 404, "not found"));
    }
    lab.add(exposed("web", json!({})));
    assert_eq!((lab.settle().errors(false), lab.devices()), (vec![], vec!["shop-web".to_owned()]));
}

#[test]
fn losing_the_class_or_the_setting_takes_nothing_down() {
    let mut lab = Lab::with_edge([route("shop", "web")]);
    lab.delete("GatewayClass/ours");
    lab.settle();
    assert_says(&format!("{:?}", lab.state(EDGE)), "GatewayClass/ours");
    lab.set("TSK8S_GATEWAY", "false");
    lab.settle();
    assert_eq!((lab.devices().len(), lab.route_names()), (1, vec!["HTTPRoute/shop/web".to_owned()]));
}

#[test]
fn a_list_that_fails_removes_no_route() {
    for list in ["list httproutes", "list gateways", "list referencegrants", "list namespaces"] {
        let lab = Lab::with_edge([route("shop", "web")]);
        lab.memory.faults.borrow_mut().push((list, 500, "away"));
        assert_ne!(lab.settle().errors(false), [""; 0], "{list}");
        assert_eq!(lab.route_names(), ["HTTPRoute/shop/web"], "{list}");
    }
}

#[test]
fn a_gateway_that_is_deleted_given_away_or_cleaned_up_leaves_nothing() {
    let ends: [fn(&mut Lab); 3] = [
        |lab| lab.delete(EDGE),
        |lab| lab.edit(EDGE, json!({"spec": {"gatewayClassName": "other"}})),
        |lab| drop(lab.clean_up(Cleanup { all: true, ..Cleanup::default() })),
    ];
    for (number, end) in ends.into_iter().enumerate() {
        let mut lab = Lab::with_edge([route("shop", "web"), class("other", "example.com/other")]);
        end(&mut lab);
        if number < 2 {
            lab.settle();
        }
        assert_eq!((lab.devices(), lab.route_names(), lab.names(Kind::Secret)), (vec![], vec![], vec![]), "{number}");
        assert_eq!(lab.get("HTTPRoute/shop/web").items("status.parents"), [Value::Null; 0], "{number}");
    }
}

#[test]
fn a_pod_gets_the_certificates_that_its_gateway_may_use_and_no_others() {
    let secrets = [("net", "own"), ("net", "unused"), ("vault", "shared"), ("shop", "unlisted")]
        .map(|(it, name)| certificate(it, name));
    let lab = Lab::with_edge(secrets.clone());
    let given = |reference: Value| {
        lab.edit(EDGE, with_certificate(reference));
        lab.settle();
        secrets.each_ref().map(|secret| lab.has_key_of(secret))
    };
    let allow = |namespace: &str| {
        let from = json!([{"group": "gateway.networking.k8s.io", "kind": "Gateway", "namespace": "net"}]);
        lab.add(of_gateway_api(
            &format!("ReferenceGrant/{namespace}/net"),
            json!({"from": from, "to": [{"group": "", "kind": "Secret"}]}),
        ));
    };
    let shared = json!({"name": "shared", "namespace": "vault"});
    assert_eq!(given(json!({"name": "own"})), [true, false, false, false]);
    assert_eq!(given(shared.clone()), [false; 4]);
    ["vault", "shop"].into_iter().for_each(allow);
    assert_eq!(given(shared.clone()), [false, false, true, false]);
    lab.delete("ReferenceGrant/vault/net");
    assert_eq!(given(shared), [false; 4]);
    assert_eq!(given(json!({"name": "unlisted", "namespace": "shop"})), [false; 4]);
    assert_says(&format!("{:?}", lab.state(EDGE)), "add shop to the chart's gateway.certificateNamespaces");
}

#[test]
fn a_certificate_serves_until_it_is_issued_anew_and_no_plan_shows_a_key() {
    let (old, new) = (certificate("net", "own"), certificate("net", "own"));
    let lab = Lab::with_edge([old.clone()]);
    lab.edit(EDGE, with_certificate(json!({"name": "own"})));
    lab.settle();
    lab.delete("Secret/net/own");
    lab.settle();
    assert!(lab.has_key_of(&old) && matches!(lab.state(EDGE), ResourceState::Degraded(_)));
    lab.add(new.clone());
    let plan = shown(&lab.report(), true);
    assert!(plan.contains("tsk8s.tls") && !plan.contains("PRIVATE") && !plan.contains("restart"), "{plan}");
    lab.settle();
    assert_eq!((lab.has_key_of(&old), lab.has_key_of(&new), lab.state(EDGE)), (false, true, ResourceState::Ready));
}

#[test]
fn a_class_that_would_open_the_pods_loopback_is_refused() {
    let env = json!([{"name": "TS_SOCKS5_SERVER", "value": ":1080"}]);
    let lab = Lab::with_edge([custom(
        "ProxyClass",
        "socks",
        json!({"statefulSet": {"pod": {"tailscaleContainer": {"env": env}}}}),
    )]);
    lab.annotate(EDGE, json!({"tailscale.com/proxy-class": "socks"}));
    assert_says(&lab.settle().errors(false).join("\n"), "pose as any caller");
    assert!(!lab.get(&lab.only(Kind::StatefulSet)).to_string().contains("SOCKS"));
}
