//! What users write in their namespaces proves nothing.

use super::*;
use crate::api::placeholder;
use fakes::tailnet::SECRET_MARK;

fn out(name: &str) -> Value {
    egress(name, on("out"), json!([{"port": 80}]))
}

fn external_name(lab: &Lab, service: &str) -> String {
    lab.get(service).text("spec.externalName").to_owned()
}

#[test]
fn an_edited_external_name_sets_nobody_elses_domain() {
    let lab = Lab::with([group("out", "egress"), out("db"), within("other", out("db"))]);
    let theirs = external_name(&lab, "Service/other/db").replace("cluster.local", "evil.example");
    lab.edit("Service/other/db", json!({"spec": {"externalName": theirs}}));
    lab.add(out("new"));
    lab.settle();
    for service in ["Service/shop/db", "Service/shop/new"] {
        assert!(external_name(&lab, service).ends_with(".svc.cluster.local"), "{service}");
    }
    assert_eq!(external_name(&lab, "Service/other/db"), theirs, "while the domain is unknown it keeps its own");
    assert!(!lab.file("ConfigMap/out-egress-config", "egress-services").to_string().contains("evil"));
}

#[test]
fn the_domain_comes_from_the_setting_else_the_resolver_and_is_recorded_for_a_laptop() {
    let mut lab = Lab::new();
    let resolver = "nameserver 10.96.0.10\nsearch tailscale.svc.k8s.internal svc.k8s.internal k8s.internal\n";
    lab.memory.resolver_config.replace(Some(resolver.into()));
    [group("out", "egress"), out("db")].into_iter().for_each(|it| lab.add(it));
    lab.settle();
    lab.memory.resolver_config.take();
    assert_eq!(steps(&lab.plan()), [""; 0]);
    lab.add(out("new"));
    lab.settle();
    assert!(external_name(&lab, "Service/shop/new").ends_with(".svc.k8s.internal"));

    lab.memory.resolver_config.replace(Some(resolver.into()));
    lab.set("TSK8S_CLUSTER_DOMAIN", "chosen.test");
    lab.settle();
    assert!(external_name(&lab, "Service/shop/db").ends_with(".svc.chosen.test"));
}

#[test]
fn a_nodes_own_search_list_is_no_cluster_domain() {
    let lab = Lab::new();
    lab.memory.resolver_config.replace(Some("search corp.example svc.example\n".into()));
    assert_eq!(block_on(lab.observe()).cluster_domain(), None);
}

#[test]
fn no_text_passes_for_a_placeholder() {
    let lookalikes = ["(known after apply)", "\u{f8f0}", "\u{f8f0}k", "\u{f8f0}auth-key", "\u{f8f0}0000000000000000k"];
    let paths = || lookalikes.map(|text| format!("/{text}"));
    let lab = Lab::with([
        group("in", "ingress"),
        with_paths(ingress("shared", "shared", on("in")), paths()),
        with_paths(ingress("own", "own", json!({})), paths()),
        ingress("plain", "plain", on("in")),
    ]);
    assert_eq!((lab.plan().errors(false), lab.served()), (vec![], vec!["svc:plain".to_owned(), "svc:shared".into()]));
    let secret = lab.names(Kind::Secret).into_iter().find(|name| name.starts_with("ts-own")).unwrap();
    let served = lab.file(&format!("Secret/{secret}"), "serve-config").to_string();
    assert!(!served.contains(SECRET_MARK) && !placeholder::is_in(&served) && served.contains("auth-key"), "{served}");
}

#[test]
fn a_finalizer_that_a_user_wrote_displaces_no_holder_and_removes_nothing_of_theirs() {
    let lab = Lab::with([group("in", "ingress"), ingress("site", "www", on("in")), backend("aaa")]);
    let before = (lab.get("ConfigMap/in-ingress-config"), lab.tailnet().services.clone());
    let mut forged = within("aaa", ingress("site", "www", on("in")));
    forged.put("metadata.finalizers", json!(["tailscale.com/ingress-pg-finalizer"]));
    lab.add(forged);
    lab.edit("Ingress/aaa/site", json!({"metadata": {"creationTimestamp": "2001-01-01T00:00:00Z"}}));
    lab.settle();
    assert_says(&lab.state("Ingress/aaa/site").detail(), "Ingress/shop/site already claims the name www");
    lab.delete("Ingress/aaa/site");
    lab.settle();
    assert!(!lab.has("Ingress/aaa/site"));
    assert_eq!((lab.get("ConfigMap/in-ingress-config"), lab.tailnet().services.clone()), before);
}

#[test]
fn an_invalid_or_refused_resource_that_never_had_anything_holds_no_name() {
    for tags in ["no-tag", "tag:forbidden"] {
        let mut annotations = on("in");
        annotations["tailscale.com/tags"] = tags.into();
        let lab =
            Lab::with([group("in", "ingress"), backend("aaa"), within("aaa", ingress("site", "www", annotations))]);
        lab.add(ingress("site", "www", on("in")));
        lab.settle();
        assert_eq!(lab.state("Ingress/shop/site"), ResourceState::Ready, "{tags}");
    }
}

#[test]
fn a_name_in_an_ingresss_status_reaches_no_dns_record() {
    let lab = Lab::with([custom("DNSConfig", "dns", json!({"nameserver": {}})), ingress("site", "www", json!({}))]);
    let forged = json!({"loadBalancer": {"ingress": [{"hostname": "bank.example-net.ts.net"}]}});
    lab.edit("Ingress/shop/site", json!({"status": forged, "metadata": {"annotations": {"tsk8s/paused": "true"}}}));
    lab.settle();
    let records = lab.get("ConfigMap/dnsrecords").to_string();
    assert!(records.contains("www.example-net") && !records.contains("bank"), "{records}");
}

#[test]
fn stale_devices_cannot_be_aimed_at_a_device_whose_tags_are_not_ours_to_grant() {
    let mut lab = Lab::new();
    for (name, tag) in [("vault", "tag:forbidden"), ("old", "tag:ours")] {
        let mut tailnet = lab.tailnet();
        let device = tailnet.add_device(name, json!([tag]));
        json_patch::merge(device, &json!({"connectedToControl": false, "lastSeen": "2020-01-01T00:00:00Z"}));
        drop(tailnet);
        lab.add(exposed(name, json!({"tailscale.com/hostname": name, "tailscale.com/tags": tag})));
    }
    let cleanup = Cleanup { stale_devices: Some(Duration::from_secs(3600)), ..Cleanup::default() };
    lab.options.cleanup = Some(cleanup.clone());
    assert_says(&text_of(&lab.plan()), "Service/shop/old wants its name");
    assert_says(&lab.clean_up(cleanup).errors(false)[0], "not known to be ours to grant");
    assert_eq!(lab.devices(), ["vault"]);
    assert_eq!(lab.tailnet().usable_keys(), 0);
}

#[test]
fn a_class_of_another_controller_starts_nothing_and_stops_nothing() {
    let lab = Lab::with([ingress("old", "old", json!({}))]);
    lab.add(
        json!({"kind": "IngressClass", "metadata": {"name": "tailscale"}, "spec": {"controller": "example.com/other"}}),
    );
    lab.add(ingress("new", "new", json!({})));
    assert_eq!((lab.settle().errors(false), lab.devices()), (vec![], vec!["old".to_owned()]));
    for name in ["Ingress/shop/old", "Ingress/shop/new"] {
        assert_says(&lab.warnings(name), "example.com/other");
    }
}

#[test]
fn a_run_without_the_right_to_list_classes_fails_and_says_where_to_look() {
    let lab = Lab::new();
    lab.memory.faults.borrow_mut().push(("list ingressclasses", 403, "forbidden"));
    lab.add(ingress("site", "www", json!({})));
    let errors = lab.settle().errors(false).join("\n");
    assert_says(&errors, "cannot list ingressclasses");
    assert_says(&errors, "`tsk8s doctor` says which rights are missing");
}

#[test]
fn a_password_in_a_url_is_in_no_plan() {
    let variables = json!([
        {"name": "HTTPS_PROXY", "value": "http://user:s3cr3t@proxy:3128"},
        {"name": "all_proxy", "value": "user:s3cr3t@proxy:1080"},
        {"name": "TS_TAILSCALED_EXTRA_ARGS", "value": "--upstream=https://user:s3cr3t@control"},
    ]);
    let pod = json!({"tailscaleContainer": {"env": variables}, "annotations": {"url": "amqp://user:s3cr3t@queue"}});
    let lab = Lab::new();
    lab.add(custom("ProxyClass", "proxied", json!({"statefulSet": {"pod": pod}})));
    lab.add(exposed("web", json!({"tailscale.com/proxy-class": "proxied"})));
    let shown = render::json::document(&lab.report()).to_string();
    assert!(shown.contains("HTTPS_PROXY") && !shown.contains("s3cr3t"), "{shown}");
}
