//! Taking over from an official release that is newer than this version knows.

use super::*;

const WEB: &str = "Service/shop/web";

impl Lab {
    fn edit_pod(&self, workload: &str, edit: impl FnOnce(&mut Value)) {
        let mut pod = self.get(workload).at("spec.template.spec").clone();
        edit(&mut pod);
        self.edit(workload, json!({"spec": {"template": {"spec": pod}}}));
    }

    /// Another child of the workload's resource.
    fn add_beside(&self, workload: &str, kind: &str, suffix: &str) {
        let held = &self.get(workload)["metadata"];
        let name = format!("{}{suffix}", held.text("name"));
        self.add(json!({"kind": kind, "metadata": {"name": name, "namespace": "tailscale", "labels": held["labels"]}}));
    }

    /// Leaves each proxy with a ServiceAccount of its own, as the official operator does from v1.106 on.
    fn pass_to_a_newer_operator(&self) -> Vec<String> {
        let workloads = Vec::from_iter(self.names(Kind::StatefulSet).iter().map(|name| format!("StatefulSet/{name}")));
        self.forget_tsk8s();
        for workload in &workloads {
            self.annotate(workload, json!({"tsk8s/rollout": null}));
            ["ServiceAccount", "Role", "RoleBinding"].iter().for_each(|kind| self.add_beside(workload, kind, ""));
            let name = self.get(workload).at("metadata.name").clone();
            self.edit_pod(workload, |pod| pod["serviceAccountName"] = name);
        }
        while self.memory.let_controllers_act() {}
        workloads
    }

    fn on_the_shared_account(&self, workloads: &[String]) -> usize {
        workloads.iter().filter(|it| self.get(it).text("spec.template.spec.serviceAccountName") == "proxies").count()
    }
}

#[test]
fn what_we_would_not_make_stays_until_the_setting_replaces_it_in_stages() {
    let mut lab = Lab::with(["web", "db", "api"].map(|name| exposed(name, json!({}))));
    let workloads = lab.pass_to_a_newer_operator();
    let before = Vec::from_iter(workloads.iter().map(|workload| lab.get(workload)));
    let devices = lab.devices();
    lab.settle();
    assert_eq!(Vec::from_iter(workloads.iter().map(|workload| lab.get(workload))), before);
    assert!(!lab.plan().has_changes() && lab.state(WEB) == ResourceState::Ready);
    for part in ["lose ServiceAccount ts-web-", "RoleBinding/tailscale/ts-web-", "TSK8S_REPLACE_UNKNOWN=true"] {
        assert_says(&lab.warnings(WEB), part);
    }

    lab.set("TSK8S_REPLACE_UNKNOWN", "true");
    lab.run();
    // The Pod that is being replaced still needs its account.
    assert_eq!((lab.on_the_shared_account(&workloads), lab.names(Kind::ServiceAccount).len()), (1, 3));
    lab.settle();
    assert_eq!((lab.on_the_shared_account(&workloads), lab.names(Kind::ServiceAccount).len()), (3, 0));
    assert_eq!((lab.devices(), lab.warnings(WEB)), (devices, String::new()));
}

#[test]
fn a_further_template_field_is_not_lost_to_a_later_change() {
    let mut lab = Lab::with([group("out", "egress")]);
    lab.forget_tsk8s();
    lab.edit_pod("StatefulSet/out", |pod| {
        pod["readinessGates"] = json!([{"conditionType": "tailscale.com/egress-services"}]);
        let env = pod["containers"][0]["env"].as_array_mut().unwrap();
        env.push(json!({"name": "TS_ACME_ACCOUNT_SECRET_NAME", "value": "shared"}));
    });
    lab.edit("Role/out", json!({"rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]}));
    let before = lab.get("StatefulSet/out")["spec"].clone();
    lab.set("PROXY_IMAGE", "next");
    lab.settle();
    assert_eq!(lab.get("StatefulSet/out")["spec"], before);
    let own_secrets = ["out-0-config", "out-0"];
    let narrowed =
        json!([{"apiGroups": [""], "resources": ["secrets"], "resourceNames": own_secrets, "verbs": ["get"]}]);
    assert_eq!(lab.get("Role/out")["rules"], narrowed);
    for part in ["readinessGates", "variable TS_ACME_ACCOUNT_SECRET_NAME", "change image"] {
        assert_says(&lab.warnings("ProxyGroup/out"), part);
    }

    lab.edit("ProxyGroup/out", json!({"spec": {"replicas": 2}}));
    assert!(lab.state("ProxyGroup/out").is_error());
    assert_says(&lab.state("ProxyGroup/out").detail(), "TSK8S_REPLACE_UNKNOWN=true, or undo");
    lab.set("TSK8S_REPLACE_UNKNOWN", "true");
    lab.settle();
    assert!(lab.get("StatefulSet/out").at("spec.template.spec.readinessGates").is_null());
    assert_eq!(lab.devices().len(), 2);
}

#[test]
fn an_edit_that_loses_nothing_goes_ahead() {
    let lab = Lab::with([group("out", "egress")]);
    lab.edit("ProxyGroup/out", json!({"spec": {"replicas": 3}}));
    lab.settle();
    lab.forget_tsk8s();
    lab.edit("ProxyGroup/out", json!({"spec": {"replicas": 2}}));
    lab.settle();
    assert_eq!((lab.devices().len(), lab.warnings("ProxyGroup/out")), (2, String::new()));
}

#[test]
fn a_connector_keeps_its_static_endpoints() {
    let mut lab = Lab::with([custom("Connector", "lan", json!({"exitNode": true}))]);
    lab.forget_tsk8s();
    let workload = lab.only(Kind::StatefulSet);
    let secret = format!("{}-0", workload.replace("StatefulSet", "Secret"));
    lab.add_beside(&workload, "Service", "-0-nodeport");
    let mut config = lab.file(&secret, "cap-107.hujson");
    config["StaticEndpoints"] = json!(["203.0.113.7:30001"]);
    lab.edit(&secret, json!({"data": {"cap-107.hujson": fakes::proxy::encoded(&config.to_string())}}));
    lab.settle();
    assert_eq!(lab.file(&secret, "cap-107.hujson")["StaticEndpoints"], config["StaticEndpoints"]);
    assert_eq!(lab.names(Kind::Service).len(), 2);
    assert_says(&lab.warnings("Connector/lan"), "203.0.113.7:30001");

    lab.set("TSK8S_REPLACE_UNKNOWN", "true");
    lab.settle();
    assert!(lab.file(&secret, "cap-107.hujson")["StaticEndpoints"].is_null());
    assert_eq!(lab.names(Kind::Service).len(), 1);
}

#[test]
fn a_deleted_resource_takes_everything_with_it() {
    let lab = Lab::with([exposed("web", json!({}))]);
    lab.pass_to_a_newer_operator();
    lab.delete(WEB);
    lab.settle();
    assert_eq!([lab.names(Kind::ServiceAccount), lab.devices()].concat(), [""; 0]);
    assert_eq!(lab.names(Kind::Role), ["tsk8s-proxies"]);
}

#[test]
fn forwarding_cluster_traffic_opens_all_interfaces_unless_the_image_is_known_to_be_older() {
    let forwards = json!({"tailscale.com/experimental-forward-cluster-traffic-via-ingress": "true"});
    for (image, is_needed) in [
        ("tailscale/tailscale:v1.102.3", false),
        ("registry:5000/tailscale:v1.98@sha256:00", false),
        ("tailscale/tailscale:v1.106.0", true),
        ("tailscale/tailscale:unstable-v1.105.20", true),
        ("tailscale/tailscale:v2.0", true),
        ("tailscale/tailscale:stable", true),
        ("registry:5000/tailscale", true),
    ] {
        let mut lab = Lab::new();
        lab.set("PROXY_IMAGE", image);
        lab.add(ingress("site", "site", forwards.clone()));
        lab.add(ingress("plain", "plain", json!({})));
        lab.settle();
        let has_it =
            |name: &&String| lab.get(&format!("StatefulSet/{name}")).to_string().contains("ALLOW_ALL_INTERFACES");
        assert_eq!(lab.names(Kind::StatefulSet).iter().filter(has_it).count(), usize::from(is_needed), "{image}");
    }
}

#[test]
fn a_groups_account_can_pull_what_proxies_can() {
    let metadata = json!({"name": "proxies", "namespace": "tailscale"});
    let shared = json!({"kind": "ServiceAccount", "metadata": metadata, "imagePullSecrets": [{"name": "mirror"}]});
    let lab = Lab::with([shared.clone(), group("in", "ingress")]);
    assert_eq!(lab.get("ServiceAccount/in")["imagePullSecrets"], shared["imagePullSecrets"]);
}

#[test]
fn the_official_deployment_is_found_under_any_name_and_its_settings_are_not_dropped_in_silence() {
    let lab = Lab::new();
    let in_namespace = |name: &str| json!({"name": name, "namespace": "tailscale"});
    let add = |name: &str, container: Value| {
        let spec = json!({"template": {"spec": {"containers": [container]}}});
        lab.add(json!({"kind": "Deployment", "metadata": in_namespace(name), "spec": spec}));
    };
    let env =
        json!([{"name": "OPERATOR_INITIAL_TAGS", "value": "tag:op"}, {"name": "PROXY_TAGS", "value": "tag:theirs"}]);
    add("another", json!({"name": "operator", "image": "example/k8s-operator:1"}));
    add("net-tailscale", json!({"name": "operator", "image": "mirror/ts:1", "env": env}));
    let tags = || block_on(lab.observe()).settings.proxy_tags.clone();
    assert_eq!(tags(), ["tag:theirs"]);

    lab.add(json!({"kind": "ConfigMap", "metadata": in_namespace("tsk8s"), "data": {"TSK8S_NO_PRUNE": "true"}}));
    assert_eq!(tags(), ["tag:theirs"]);
    assert_says(&text_of(&lab.plan()), "PROXY_TAGS, which the official operator's Deployment gives");

    lab.edit("ConfigMap/tsk8s", json!({"data": {"PROXY_IMAGE": "a", "K8S_PROXY_IMAGE": "b"}}));
    assert_eq!(tags(), ["tag:k8s"]);
    assert_says(&text_of(&lab.plan()), "PROXY_TAGS, and ConfigMap tsk8s does not");

    let spec = json!({"containers": [{"name": "operator", "image": "mirror/ts:1", "env": env}]});
    lab.add(json!({"kind": "Pod", "metadata": in_namespace("net-tailscale-1"), "spec": spec}));
    assert!(block_on(lab.observe()).official_operator().is_some());
}
