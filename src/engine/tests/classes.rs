//! Pod templates that a real kubelet and Tailscale's container can run, whatever their ProxyClass says.

use super::*;

fn class(container: Value) -> Value {
    custom("ProxyClass", "it", json!({"statefulSet": {"pod": {"tailscaleContainer": container}}}))
}

fn pod_spec(lab: &Lab) -> Value {
    lab.get(&lab.only(Kind::StatefulSet)).at("spec.template.spec").clone()
}

#[test]
fn probes_ask_the_default_image_only_for_what_it_serves() {
    let lab = Lab::with([
        class(json!({"livenessProbe": {}, "readinessProbe": {}})),
        custom("ProxyGroup", "in", json!({"type": "ingress", "proxyClass": "it"})),
    ]);
    let container = &pod_spec(&lab)["containers"][0];
    assert_eq!(container.at("livenessProbe.tcpSocket.port"), 9002);
    assert_eq!(container.text("readinessProbe.httpGet.path"), "/healthz");
}

fn web() -> Value {
    exposed("web", json!({"tailscale.com/proxy-class": "it"}))
}

#[test]
fn a_read_only_root_leaves_the_folders_that_the_proxy_writes_to() {
    for (is_read_only, expected) in [(true, &["/tmp", "/run"][..]), (false, &[])] {
        let lab = Lab::with([class(json!({"securityContext": {"readOnlyRootFilesystem": is_read_only}})), web()]);
        let spec = pod_spec(&lab);
        let writable = spec.items("containers.0.volumeMounts").iter().filter(|mount| mount["readOnly"] != true);
        assert_eq!(Vec::from_iter(writable.map(|mount| mount.text("mountPath"))), expected);
    }
}

#[test]
fn the_addresses_of_metrics_suit_the_clusters_first_family() {
    for (address, expected) in [("10.96.0.1", "$(POD_IP):9001"), ("fd00:96::1", "[$(POD_IP)]:9001")] {
        let lab = Lab::new();
        lab.add(json!({"kind": "Service", "metadata": {"name": "kubernetes", "namespace": "default"}}));
        lab.edit("Service/default/kubernetes", json!({"spec": {"clusterIP": address, "clusterIPs": [address]}}));
        lab.add(custom("ProxyClass", "it", json!({"metrics": {"enable": true}})));
        lab.add(web());
        lab.settle();
        let spec = pod_spec(&lab);
        let variable = |name: &str| spec.items("containers.0.env").iter().find(|it| it["name"] == name);
        assert_eq!(variable("TS_DEBUG_ADDR_PORT").unwrap()["value"], expected);
        assert_eq!(variable("POD_IPS").is_some(), address.contains(':'));
    }
}

#[test]
fn a_working_proxy_is_not_restarted_onto_variables_that_it_cannot_start_with() {
    for (name, value) in [("TS_EXTRA_ARGS", "--ssh"), ("TS_ROUTES", ""), ("TS_ACCEPT_DNS", "0"), ("TS_USERSPACE", "1")]
    {
        let lab = Lab::with([class(json!({})), web()]);
        let before = pod_spec(&lab);
        lab.edit("ProxyClass/it", json!({"spec": class(json!({"env": [{"name": name, "value": value}]}))["spec"]}));
        lab.settle();
        assert_eq!(pod_spec(&lab), before);
        let said = lab.state_and_detail("Service/shop/web");
        for part in ["invalid: ", "the proxy cannot start", name] {
            assert_says(&said, part);
        }
    }
}

#[test]
fn a_new_proxy_that_cannot_start_is_made_with_a_warning_on_it_and_on_its_class() {
    let lab = Lab::with([class(json!({"env": [{"name": "TS_EXTRA_ARGS", "value": "--ssh"}]})), web()]);
    assert_says(&pod_spec(&lab).to_string(), "--ssh");
    assert_says(&lab.warnings("Service/shop/web"), "the proxy cannot start with this ProxyClass");
    assert_says(&lab.warnings("ProxyClass/it"), "a proxy cannot start with this class");
}

#[test]
fn an_unprivileged_api_server_group_may_listen_on_port_80() {
    let mut lab = Lab::new();
    lab.set("TSK8S_UNPRIVILEGED", "true");
    lab.add(group("kube", "kube-apiserver"));
    lab.settle();
    let expected = json!([{"name": "net.ipv4.ip_unprivileged_port_start", "value": "80"}]);
    assert_eq!(pod_spec(&lab)["securityContext"]["sysctls"], expected);
}
