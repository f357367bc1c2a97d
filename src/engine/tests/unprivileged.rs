//! Proxies without privileges, and with rights to their own Secrets alone.

use super::fakes::proxy::encoded;
use super::*;
use crate::workloads::pod_security::Level;

fn dropped() -> Value {
    json!({"tsk8s/unprivileged": "true"})
}

fn class(container: Value) -> Value {
    custom("ProxyClass", "it", json!({"statefulSet": {"pod": {"tailscaleContainer": container}}}))
}

impl Lab {
    fn unprivileged(objects: impl IntoIterator<Item = Value>) -> Lab {
        let mut lab = Lab::new();
        lab.set("TSK8S_UNPRIVILEGED", "true");
        objects.into_iter().for_each(|object| lab.add(object));
        lab.settle();
        lab
    }

    fn pod(&self) -> Value {
        self.get(&self.only(Kind::StatefulSet)).at("spec.template.spec").clone()
    }

    fn variable(&self, name: &str) -> Option<String> {
        Some(self.pod().items("containers.0.env").iter().rfind(|it| it["name"] == name)?.text("value").to_owned())
    }

    fn forwards(&self) -> Value {
        self.file(&self.only(Kind::Secret), "serve-config")
    }

    fn add_endpoint(&self, service: &str) {
        let meta = json!({"name": service, "namespace": "shop", "labels": {"kubernetes.io/service-name": service}});
        self.memory.insert(Kind::EndpointSlice, json!({"metadata": meta, "endpoints": [{"addresses": ["10.1.0.1"]}]}));
    }
}

#[test]
fn every_kind_that_can_fits_the_restricted_level_and_shares_no_account() {
    for name in [
        "ingress",
        "connector",
        "recorder",
        "peerrelay",
        "dnsconfig",
        "proxygroup-ingress",
        "proxygroup-kube-apiserver",
    ] {
        let lab = Lab::unprivileged([exposed("web", json!({}))]);
        lab.add_yaml(&example("proxyclass"));
        lab.add_yaml(&example(name));
        assert_eq!(lab.settle().errors(false), [""; 0], "{name}");
        let objects = lab.memory.objects.borrow();
        let workloads = Vec::from_iter(objects.iter().filter(|(key, _)| key.kind.is_workload()).map(|it| it.1));
        assert_eq!(workloads.len(), 2);
        for workload in workloads {
            let pod = workload.at("spec.template.spec");
            assert_eq!(Level::Restricted.objection_to(workload), None, "{name}");
            assert!(pod["initContainers"].is_null() && pod["serviceAccountName"] != "proxies", "{name}");
            assert_eq!(*pod.at("securityContext.runAsUser"), 65532);
            assert!(!pod.to_string().contains("TS_DEST_IP") && !pod.to_string().contains("TS_INGRESS_PROXIES"));
        }
    }
}

#[test]
fn a_port_or_the_proxy_protocol_changes_the_config_and_restarts_nothing() {
    let lab = Lab::with([exposed("web", dropped())]);
    let (pod, address) = (lab.pod(), lab.get("Service/shop/web").text("spec.clusterIP").to_owned());
    assert_eq!(lab.forwards(), json!({"TCP": {"80": {"TCPForward": format!("{address}:80")}}}));
    lab.edit("Service/shop/web", json!({"spec": {"ports": [{"port": 443, "targetPort": 8443}]}}));
    lab.annotate("Service/shop/web", json!({"tsk8s/proxy-protocol": "2"}));
    assert_eq!(access::changes_of(&lab).len(), 2);
    lab.settle();
    assert_eq!(lab.forwards(), json!({"TCP": {"443": {"TCPForward": format!("{address}:443"), "ProxyProtocol": 2}}}));
    assert_eq!((lab.pod(), access::changes_of(&lab).len()), (pod, 0));

    let external = json!({"type": "ExternalName", "externalName": "unix", "clusterIP": null, "clusterIPs": null});
    lab.annotate("Service/shop/web", json!({"tailscale.com/expose": "true"}));
    lab.edit("Service/shop/web", json!({"spec": external}));
    lab.settle();
    assert_eq!(lab.forwards()["TCP"]["443"]["TCPForward"], "unix.:443");
    assert_eq!(access::changes_of(&lab), [""; 0]);
}

#[test]
fn what_userspace_cannot_do_is_invalid_until_the_way_out_is_taken() {
    let with_spec = |spec: Value| {
        let mut service = exposed("it", json!({"tailscale.com/expose": "true"}));
        service["spec"] = spec;
        service
    };
    let forwarding = json!({"tailscale.com/experimental-forward-cluster-traffic-via-ingress": "true"});
    let of_class = || exposed("it", json!({"tailscale.com/proxy-class": "it"}));
    let variable = |name, value| json!({"env": [{"name": name, "value": value}]});
    for (object, container, why) in [
        (
            with_spec(json!({"ports": [{"port": 53}, {"port": 53, "protocol": "UDP"}]})),
            json!({}),
            "spec.ports[1].protocol",
        ),
        (with_spec(json!({"type": "ExternalName", "externalName": "db.example.com"})), json!({}), "not listed"),
        (egress("it", json!({}), json!([])), json!({}), "egress"),
        (group("it", "egress"), json!({}), "egress"),
        (ingress("it", "it", forwarding), json!({}), "cluster traffic"),
        (of_class(), json!({"securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}), "added capabilities"),
        (of_class(), json!({"securityContext": {"runAsUser": 0}}), "root"),
        (of_class(), variable("TS_USERSPACE", "false"), "TS_USERSPACE"),
        (of_class(), variable("TS_LOCAL_ADDR_PORT", "[::]:9002"), "peers would reach it"),
        (of_class(), variable("TS_SOCKS5_SERVER", "localhost:1055"), "TS_SOCKS5_SERVER"),
        (of_class(), variable("TS_TAILSCALED_EXTRA_ARGS", "--verbose=1 -debug :9001"), "EXTRA_ARGS"),
    ] {
        let name = Kind::named(object.text("kind")).unwrap().key(object.text("metadata.namespace"), "it").to_string();
        let lab = Lab::unprivileged([object, class(container)]);
        let state = lab.state(&name);
        assert_eq!((state.word(), lab.devices().len()), ("invalid", 0), "{why}");
        assert_says(&state.detail(), why);
        assert_says(&state.detail(), r#"`tsk8s/unprivileged: "false"`"#);
        lab.annotate(&name, json!({"tsk8s/unprivileged": "false"}));
        assert_eq!((lab.settle().errors(false).len(), lab.devices().len()), (0, 1), "{why}");
    }
}

#[test]
fn an_annotation_that_cannot_be_honoured_is_invalid_and_an_idle_one_a_warning() {
    for (annotations, fix) in [
        (json!({"tsk8s/unprivileged": "yes"}), "neither"),
        (json!({"tsk8s/unprivileged": "true", "tsk8s/proxy-protocol": "v2"}), r#"write "1" or "2""#),
        (json!({"tsk8s/proxy-protocol": "1"}), "annotate the Service with"),
        (json!({"tsk8s/proxy-protocol": "1", "tailscale.com/proxy-group": "in"}), "annotate ProxyGroup/in with"),
    ] {
        let lab = Lab::with([group("in", "ingress"), exposed("web", annotations)]);
        assert_says(&lab.plan().errors(false)[0], fix);
    }
    let annotations =
        json!({"tsk8s/proxy-protocol": "1", "tsk8s/unprivileged": "false", "tailscale.com/proxy-group": "in"});
    let warnings = Lab::with([ingress("site", "site", annotations)]).warnings("Ingress/shop/site");
    assert_says(&warnings, "put it on an exposed Service");
    assert_says(&warnings, "put it on the group");
}

#[test]
fn a_class_chooses_for_its_users_and_keeps_its_own_user_as_does_openshift() {
    let mut class = class(json!({"securityContext": {"readOnlyRootFilesystem": true}}));
    class["metadata"]["annotations"] = dropped();
    class["spec"]["metrics"] = json!({"enable": true});
    let lab = Lab::with([class, exposed("web", json!({"tailscale.com/proxy-class": "it"}))]);
    let expected =
        json!({"readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
    assert_eq!(*lab.pod().at("containers.0.securityContext"), expected);
    assert_eq!(lab.variable("TS_LOCAL_ADDR_PORT").unwrap(), "$(POD_IP):9002");

    lab.annotate("Namespace/tailscale", json!({"openshift.io/sa.scc.uid-range": "1000650000/10000"}));
    lab.settle();
    assert_eq!(
        lab.pod()["securityContext"],
        json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}})
    );
    lab.edit("ProxyClass/it", json!({"spec": {"statefulSet": {"pod": {"securityContext": {"runAsUser": 7}}}}}));
    lab.settle();
    assert_eq!(*lab.pod().at("securityContext.runAsUser"), 7);
}

#[test]
fn a_switch_either_way_keeps_the_device_and_leaves_no_forward_behind() {
    for has_stored_its_forwards in [false, true] {
        let lab = Lab::with([exposed("web", json!({}))]);
        let (device, pod) = (lab.tailnet().devices.clone(), lab.pod());
        lab.annotate("Service/shop/web", dropped());
        assert_eq!(access::changes_of(&lab), [""; 0]);
        lab.settle();
        if has_stored_its_forwards {
            lab.edit(&lab.only(Kind::Secret), json!({"data": {"_serve_a1": encoded(&lab.forwards().to_string())}}));
        }
        lab.annotate("Service/shop/web", json!({"tsk8s/unprivileged": null}));
        lab.settle();
        assert_eq!((&lab.tailnet().devices, lab.names(Kind::Role)), (&device, vec!["tsk8s-proxies".to_owned()]));
        if has_stored_its_forwards {
            assert!(lab.variable("TS_SERVE_CONFIG").is_some() && lab.variable("TS_DEST_IP").is_some());
            assert_eq!(lab.forwards(), json!({}));
        } else {
            assert_eq!((lab.pod(), lab.forwards()), (pod, Value::Null));
        }
    }
}

#[test]
fn the_setting_is_staged_and_a_proxy_keeps_its_forwards_and_account_until_its_turn() {
    let mut lab = Lab::with(["a", "b", "c"].map(|name| exposed(name, json!({}))));
    let count = |lab: &Lab, kind: Kind, holds: fn(&Value) -> bool| {
        lab.names(kind).iter().filter(|name| holds(&lab.get(&format!("{kind}/{name}")))).count()
    };
    let in_userspace = |workload: &Value| workload.at("spec.template.spec.initContainers").is_null();
    for name in lab.names(Kind::StatefulSet) {
        lab.annotate(&format!("StatefulSet/{name}"), json!({"tsk8s/rollout": null}));
    }
    lab.set("TSK8S_UNPRIVILEGED", "true");
    lab.run();
    assert_eq!(count(&lab, Kind::StatefulSet, in_userspace), 1);
    lab.settle();

    lab.set("TSK8S_UNPRIVILEGED", "false");
    lab.run();
    assert_eq!(count(&lab, Kind::StatefulSet, in_userspace), 2);
    assert_eq!(count(&lab, Kind::Secret, |secret| secret["data"].get("serve-config").is_some()), 3);
    assert_eq!(lab.names(Kind::ServiceAccount).len(), 3);
    lab.settle();
    assert_eq!((count(&lab, Kind::StatefulSet, in_userspace), lab.names(Kind::ServiceAccount).len()), (0, 0));
}

#[test]
fn a_privileged_proxy_can_have_an_account_of_its_own_with_the_shared_ones_pull_secrets() {
    let mut lab = Lab::new();
    let secrets = json!([{"name": "registry"}]);
    lab.add(json!({"kind": "ServiceAccount", "metadata": {"name": "proxies", "namespace": "tailscale"}, "imagePullSecrets": secrets}));
    lab.set("TSK8S_ACCOUNT_PER_PROXY", "true");
    lab.add(custom("Connector", "lan", json!({"exitNode": true, "replicas": 2, "hostnamePrefix": "lan"})));
    lab.settle();
    assert_eq!(
        lab.get(&format!("ServiceAccount/{}", lab.pod().text("serviceAccountName")))["imagePullSecrets"],
        secrets
    );
    assert_eq!(*lab.get(&lab.only(Kind::Role)).at("rules.0.resourceNames"), json!(lab.names(Kind::Secret)));
    assert_eq!(*lab.pod().at("containers.0.securityContext.privileged"), true);
}

fn forms(lab: &Lab) -> (bool, bool) {
    (
        lab.file("ConfigMap/in-ingress-config", "ingress-config.json").get("svc:shop-db").is_some(),
        !lab.served().is_empty(),
    )
}

#[test]
fn a_group_has_both_forms_of_a_service_while_it_switches_and_advertises_throughout() {
    let lab = Lab::with([group("in", "ingress"), exposed("db", on("in"))]);
    lab.add_endpoint("db");
    lab.settle();
    let advertised = || lab.file("Secret/in-0-config", "cap-106.hujson")["AdvertiseServices"].clone();
    for (value, afterwards) in [("true", (false, true)), ("false", (true, false))] {
        lab.annotate("ProxyGroup/in", json!({"tsk8s/unprivileged": value}));
        lab.run();
        assert_eq!(
            (forms(&lab), advertised(), access::changes_of(&lab).len()),
            ((true, true), json!(["svc:shop-db"]), 0)
        );
        lab.settle();
        assert_eq!(
            (forms(&lab), advertised(), access::changes_of(&lab).len()),
            (afterwards, json!(["svc:shop-db"]), 0)
        );
    }
}

#[test]
fn a_group_stays_in_the_kernel_for_a_member_that_cannot_follow() {
    let mut dns = exposed("db", on("in"));
    dns["spec"]["ports"][0]["protocol"] = "UDP".into();
    let lab = Lab::with([group("in", "ingress"), dns]);
    lab.annotate("ProxyGroup/in", dropped());
    let errors = lab.settle().errors(false).join("\n");
    assert_says(&errors, "take over svc:shop-db");
    assert_says(&errors, r#""false"` on ProxyGroup/in"#);
    assert!(lab.variable("TS_INGRESS_PROXIES_CONFIG_PATH").is_some() && forms(&lab) == (true, false));
}

#[test]
fn a_port_changes_from_a_site_to_a_forward_only_once_the_pods_have_dropped_it() {
    let lab = Lab::unprivileged([group("in", "ingress"), ingress("site", "shop-db", on("in"))]);
    let take_config = || {
        let config = lab.file("ConfigMap/in-ingress-config", "serve-config.json").to_string();
        lab.edit("Secret/in-0", json!({"data": {"_serve_a1": encoded(&config)}}));
    };
    take_config();
    lab.delete("Ingress/shop/site");
    let mut service = exposed("db", on("in"));
    service["spec"]["ports"][0]["port"] = 443.into();
    lab.add(service);
    lab.settle();
    assert_eq!(forms(&lab), (false, false));
    take_config();
    lab.settle();
    assert_eq!(forms(&lab), (false, true));
}

#[test]
fn a_level_that_will_refuse_a_proxy_is_a_warning() {
    for (level, refused) in [("privileged", &[][..]), ("baseline", &["web"]), ("restricted", &["site", "web"])] {
        let lab = Lab::new();
        lab.edit("Namespace/tailscale", json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": level}}}));
        [exposed("web", json!({})), exposed("tame", dropped()), ingress("site", "site", json!({}))]
            .into_iter()
            .for_each(|it| lab.add(it));
        let plan = lab.plan();
        let warned = plan.resources.values().filter(|it| it.warnings.iter().any(|it| it.reason == "PodSecurity"));
        assert_eq!(Vec::from_iter(warned.map(|it| &*it.key.name)), refused);
    }
}
