//! What is particular to each of the other kinds.

use super::fakes::proxy::config_in;
use super::*;

fn container(lab: &Lab, workload: &str) -> Value {
    lab.get(workload).at("spec.template.spec.containers.0").clone()
}

#[test]
fn an_adopted_recorder_keeps_its_tag() {
    let lab = Lab::with([custom("Recorder", "audit", json!({"enableUI": true}))]);
    let mut old = container(&lab, "StatefulSet/audit");
    old["image"] = "tailscale/tsrecorder:v1.90.0".into();
    lab.edit("StatefulSet/audit", json!({"spec": {"template": {"spec": {"containers": [old]}}}}));
    lab.forget_tsk8s();
    lab.settle();
    assert_eq!(container(&lab, "StatefulSet/audit")["image"], "tailscale/tsrecorder:v1.90.0");
    assert_eq!(lab.get("Recorder/audit").text("status.devices.0.url"), "https://audit-0.example-net.ts.net");
}

#[test]
fn a_recorder_is_ready_as_officially_while_our_verdict_waits() {
    let lab = Lab::new();
    lab.add(custom("Recorder", "audit", json!({"enableUI": true})));
    assert!(lab.run().resources[&key("Recorder/audit")].state.is_waiting());
    assert_eq!(lab.condition("Recorder/audit", "RecorderReady"), ("True".into(), "RecorderCreated".into()));
}

#[test]
fn every_kind_reports_a_failed_write_and_an_invalid_spec() {
    let cases = [
        ("Recorder", json!({"enableUI": true}), json!({"enableUI": false})),
        ("PeerRelay", json!({}), json!({"tags": ["prod"]})),
        ("ProxyGroup", json!({"type": "egress"}), json!({"replicas": 2_000_000_000})),
        ("Connector", json!({"exitNode": true}), json!({"subnetRouter": {"advertiseRoutes": ["10.0.0.1/8"]}})),
    ];
    for (kind, spec, diagnostic) in cases {
        let (lab, name, ready) = (Lab::new(), format!("{kind}/x"), format!("{kind}Ready"));
        lab.memory.faults.borrow_mut().push(("create StatefulSet", 403, "denied by a webhook"));
        lab.add(custom(kind, "x", spec));
        assert_says(&lab.settle().errors(false)[0], "denied by a webhook");
        assert_eq!(lab.condition(&name, &ready), ("False".into(), format!("{kind}CreationFailed")));
        lab.edit(&name, json!({"spec": diagnostic}));
        assert_says(&lab.settle().errors(false)[0], &format!("{name}: spec."));
        assert_eq!(lab.condition(&name, &ready).1, format!("{kind}Invalid"));
    }
}

#[test]
fn no_replicas_never_means_a_right_to_every_secret() {
    let lab = Lab::with([
        custom("Recorder", "audit", json!({"enableUI": true, "replicas": 0})),
        custom("ProxyGroup", "in", json!({"type": "ingress", "replicas": 0})),
    ]);
    for role in ["Role/audit", "Role/in"] {
        assert!(
            !lab.get(role)
                .items("rules")
                .iter()
                .any(|rule| rule["resources"][0] == "secrets" && rule.texts("verbs").any(|verb| verb == "patch"))
        );
    }
}

#[test]
fn a_relay_resolves_its_load_balancer_and_keeps_the_last_answer() {
    let lab = Lab::with([custom("PeerRelay", "edge", json!({}))]);
    lab.memory.hosts.borrow_mut().insert("lb.example".into(), vec![[192, 0, 2, 9].into(), [192, 0, 2, 1].into()]);
    lab.edit(
        "Service/peerrelay-edge-0",
        json!({"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example"}]}}}),
    );
    lab.settle();
    lab.memory.hosts.take();
    assert_says(
        &text_of(&lab.settle()),
        "lb.example, the name of Service/tailscale/peerrelay-edge-0, does not resolve",
    );
    let config = config_in(&lab.get("Secret/peerrelay-edge-0-config"));
    assert_eq!(config["RelayServerStaticEndpoints"], json!(["192.0.2.1:41641", "192.0.2.9:41641"]));
    assert_eq!((config.text("ServerURL"), &config["AuthKey"]), ("https://controlplane.tailscale.com", &Value::Null));
}

#[test]
fn the_fields_of_v1_106_reach_the_children() {
    let service = json!({"port": 5000, "ipFamilyPolicy": "RequireDualStack", "ipFamilies": ["IPv4", "IPv6"]});
    let probes = json!({"image": "tailscale:v1.106.0", "livenessProbe": {}, "readinessProbe": {"periodSeconds": 3}});
    let lab = Lab::with([
        custom("PeerRelay", "edge", json!({"service": service, "staticEndpoints": ["[2001:db8::1]:9"]})),
        custom("ProxyClass", "probed", json!({"statefulSet": {"pod": {"tailscaleContainer": probes}}})),
        custom("ProxyGroup", "in", json!({"type": "ingress", "proxyClass": "probed"})),
        custom("DNSConfig", "dns", json!({"nameserver": {"pod": {"imagePullSecrets": [{"name": "pull"}]}}})),
    ]);
    let balancer = lab.get("Service/peerrelay-edge-0");
    assert_eq!((balancer.at("spec.ports.0.targetPort"), balancer.text("spec.ipFamilies.1")), (&json!(5000), "IPv6"));
    assert_eq!(
        lab.get("PeerRelay/edge")["status"]["endpoints"],
        json!([{"replica": 0, "address": "2001:db8::1", "port": 9}])
    );
    assert_eq!(config_in(&lab.get("Secret/peerrelay-edge-0-config"))["RelayServerPort"], 5000);
    let proxy = container(&lab, "StatefulSet/in");
    assert_eq!(
        proxy["livenessProbe"],
        json!({"httpGet": {"path": "/livez", "port": 9002}, "periodSeconds": 10, "timeoutSeconds": 5, "failureThreshold": 3})
    );
    assert_eq!(
        (proxy.at("readinessProbe.periodSeconds"), &proxy.items("env").last().unwrap()["name"]),
        (&json!(3), &json!("TS_ENABLE_HEALTH_CHECK"))
    );
    assert_eq!(lab.get("Deployment/nameserver").text("spec.template.spec.imagePullSecrets.0.name"), "pull");
}

#[test]
fn an_unknown_field_or_annotation_is_a_warning_and_is_kept() {
    let lab = Lab::with([
        custom("Connector", "exit", json!({"exitNode": true, "future": {"a": 1}})),
        exposed("web", json!({"tailscale.com/novel": "x"})),
    ]);
    let text = text_of(&lab.plan());
    assert_says(&text, "Connector/exit: spec.future: this version of tsk8s does not know the field");
    assert_says(&text, "Service/shop/web: metadata.annotations[tailscale.com/novel]");
    assert_eq!((lab.get("Connector/exit").at("spec.future.a"), lab.devices().len()), (&json!(1), 2));
}

#[test]
fn a_kind_whose_crd_is_missing_has_no_resources_and_a_monitor_needs_its_crd() {
    let lab = Lab::new();
    lab.memory.faults.borrow_mut().extend([("list recorders", 404, ""), ("list servicemonitors", 404, "")]);
    assert_eq!(lab.plan().errors(false), [""; 0]);
    lab.add(custom("ProxyClass", "c", json!({"metrics": {"enable": true, "serviceMonitor": {"enable": true}}})));
    assert_says(
        &lab.plan().errors(false)[0],
        "spec.metrics.serviceMonitor.enable: the cluster has no ServiceMonitor CRD",
    );
}

#[test]
fn a_tailnet_in_use_is_not_released_and_one_without_scopes_is_invalid() {
    let lab = Lab::new();
    lab.add_yaml(&example("tailnet"));
    lab.add(custom("Recorder", "audit", json!({"enableUI": true, "tailnet": "partner"})));
    lab.memory.faults.borrow_mut().push(("/keys", 403, "no"));
    lab.settle();
    assert_eq!(
        (lab.condition("Tailnet/partner", "TailnetReady").1, lab.condition("Recorder/audit", "RecorderReady").1),
        ("InvalidOAuth".into(), "RecorderTailnetUnavailable".into())
    );
    lab.memory.faults.take();
    lab.settle();
    lab.delete("Tailnet/partner");
    assert_says(&text_of(&lab.settle()), "Tailnet/partner: waiting for Recorder/audit, which uses it, to go");
    lab.delete("Recorder/audit");
    lab.settle();
    assert!(!lab.has("Tailnet/partner") && lab.memory.tailnet_named("partner").devices.is_empty());
}

#[test]
fn names_longer_than_a_label_work_and_stay_apart() {
    let (first, second) = (format!("{}a", "x.".repeat(60)), format!("{}b", "x.".repeat(60)));
    let lab = Lab::with([ingress(&first, "first", json!({})), ingress(&second, "second", json!({}))]);
    assert!(
        lab.names(Kind::StatefulSet).iter().all(|name| name.len() <= 52 && crate::api::validate::is_dns_label(name))
    );
    lab.delete(&format!("Ingress/shop/{first}"));
    lab.settle();
    assert_eq!(lab.devices(), ["second"]);
}

#[test]
fn a_rule_without_http_is_a_warning_on_that_ingress_alone() {
    let mut site = ingress("site", "site", json!({}));
    site["spec"]["rules"] = json!([{"host": "site"}]);
    let lab = Lab::with([site]);
    assert_says(&text_of(&lab.plan()), "Ingress/shop/site: spec.rules[0]: the rule has no `http`");
    assert_eq!(lab.state("Ingress/shop/site"), ResourceState::Ready);
}

#[test]
fn a_dns_record_outlasts_its_pod_and_a_second_dns_config_is_refused() {
    let lab = Lab::new();
    lab.add_yaml(&(example("dnsconfig") + "---\n" + &example("service")));
    lab.settle();
    let record = || {
        serde_json::from_str::<Value>(lab.get("ConfigMap/dnsrecords")["data"]["records.json"].text("")).unwrap()["ip4"]
            ["nas.example-net.ts.net"]
            .take()
    };
    let pod = lab.names(Kind::Pod).into_iter().find(|name| name.starts_with("ts-nas")).unwrap();
    let address = json!([lab.get(&format!("Pod/{pod}")).at("status.podIP")]);
    lab.delete(&format!("Pod/{pod}"));
    lab.add(custom("DNSConfig", "a-second", json!({"nameserver": {}})));
    lab.run();
    assert_eq!(
        (record(), lab.condition("DNSConfig/a-second", "NameserverReady").1),
        (address, "MultipleDNSConfigsPresent".into())
    );
}

#[test]
fn the_policies_of_a_namespace_add_up_and_hand_over() {
    let policy = |name: &str| json!({"kind": "ProxyGroupPolicy", "metadata": {"name": name, "namespace": "shop"}, "spec": {"ingress": [name]}});
    let lab = Lab::with([policy("a"), policy("b")]);
    let rule = || lab.get("ValidatingAdmissionPolicy/ts-ingress-shop").text("spec.validations.0.expression").to_owned();
    assert!(rule().ends_with("in [\"a\",\"b\"]"));
    lab.delete("ProxyGroupPolicy/shop/a");
    lab.writes();
    lab.settle();
    assert!(rule().ends_with("in [\"b\"]") && !lab.writes().iter().any(|write| write.starts_with("delete")));
    lab.delete("ProxyGroupPolicy/shop/b");
    lab.settle();
    assert!(!lab.has("ValidatingAdmissionPolicyBinding/ts-egress-shop"));
}

#[test]
fn a_health_probe_passes_only_when_this_pod_answers() {
    use std::io::{Read, Write};
    let _ = crate::tls::provider().install_default();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/healthz", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (mut stream, pod) in listener.incoming().flatten().zip(["10.0.0.1", "10.0.0.2"].iter().cycle()) {
            let _ = stream.read(&mut [0; 1024]);
            let _ = write!(stream, "HTTP/1.1 200 OK\r\nPod-IPv4: {pod}\r\nContent-Length: 0\r\n\r\n");
        }
    });
    assert!(block_on(crate::engine::live::reaches(&url, "10.0.0.2", 3)));
    assert!(!block_on(crate::engine::live::reaches(&url, "10.0.0.3", 3)));
}

#[test]
fn the_core_names_no_parent_kind_but_tailnet_and_service() {
    let others = Kind::parents().map(|(kind, _)| kind).filter(|kind| !matches!(kind, Kind::Tailnet | Kind::Service));
    let names =
        regex::Regex::new(&format!(r"Kind::({})\b", Vec::from_iter(others.map(|kind| format!("{kind:?}"))).join("|")))
            .unwrap();
    for folder in ["plan", "world", "engine", "cluster"] {
        let files = walkdir::WalkDir::new(format!("{}/src/{folder}", env!("CARGO_MANIFEST_DIR"))).into_iter();
        for file in files.filter_entry(|entry| entry.file_name() != "tests").flatten().filter(|it| it.path().is_file())
        {
            let text = std::fs::read_to_string(file.path()).unwrap();
            let code = text.split("mod tests {").next().unwrap();
            assert!(!names.is_match(code), "{file:?}: use the kind's description, or a method of its reconciler");
        }
    }
}
