//! What holds for any cluster, tried on generated ones.

use super::fakes::tailnet::SECRET_MARK;
use super::gateways::{class, gateway, of_gateway_api, route};
use super::*;
use crate::access::Snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::collections::{BTreeMap, BTreeSet};

const NAMES: [&str; 3] = ["a", "b", "c"];

/// Few names, so that objects often clash, depend on one another and replace one another.
fn object() -> impl Strategy<Value = Value> {
    let name = || prop::sample::select(&NAMES[..]);
    let annotation = prop_oneof![
        name().prop_map(|it| ("tailscale.com/proxy-group", it)),
        name().prop_map(|it| ("tailscale.com/proxy-class", it)),
        name().prop_map(|it| ("tailscale.com/hostname", it)),
        prop::sample::select(
            &[
                ("tailscale.com/funnel", "true"),
                ("tailscale.com/http-redirect", "true"),
                ("tsk8s/unprivileged", "true"),
                ("tailscale.com/http-endpoint", "enabled")
            ][..]
        ),
        prop::sample::select(&["tag:x", "tag:y", "bad"][..]).prop_map(|it| ("tailscale.com/tags", it)),
    ];
    let annotations =
        || prop::collection::vec(annotation.clone(), 0..3).prop_map(|pairs| pairs.into_iter().collect::<Value>());
    let egress = |(name, annotations, port): (&str, Value, u16)| {
        let mut service = exposed(&format!("out-{name}"), annotations);
        service["metadata"]["annotations"]["tailscale.com/tailnet-ip"] = "100.64.0.1".into();
        service["spec"] = json!({"type": "ExternalName", "externalName": "x", "ports": [{"port": port}]});
        service
    };
    let group = |(name, replicas, is_unprivileged): (&str, u8, bool)| {
        let group_type = ["ingress", "egress", "kube-apiserver"][NAMES.iter().position(|it| *it == name).unwrap()];
        let spec = json!({"type": group_type, "replicas": replicas, "kubeAPIServer": {"mode": "noauth"}});
        let mut group = custom("ProxyGroup", name, spec);
        group["metadata"]["annotations"] = json!({"tsk8s/unprivileged": is_unprivileged.to_string()});
        group
    };
    prop_oneof![
        2 => (name(), annotations()).prop_map(|(name, annotations)| exposed(name, annotations)),
        2 => (name(), name(), annotations()).prop_map(|(name, host, annotations)| ingress(name, host, annotations)),
        2 => (name(), annotations(), 1..4u16).prop_map(egress),
        2 => (name(), name()).prop_map(|(name, host)| ingress(name, host, on("a"))),
        3 => (name(), 0..3u8, prop::bool::weighted(0.25)).prop_map(group),
        1 => (name(), any::<bool>()).prop_map(|(name, on)| custom("ProxyClass", name, json!({"metrics": {"enable": on, "serviceMonitor": {"enable": on}}}))),
        1 => (name(), any::<bool>()).prop_map(|(name, ui)| custom("Recorder", name, json!({"enableUI": ui}))),
        1 => (name(), 0..3u8).prop_map(|(name, replicas)| custom("PeerRelay", name, json!({"replicas": replicas}))),
        1 => (name(), 0..3u8).prop_map(|(name, replicas)| custom("Connector", name, json!({"exitNode": true, "replicas": replicas}))),
        1 => (name(), prop::sample::select(&["subnetRouter", "appConnector"][..]), 8..10u8).prop_map(|(name, role, bits)| {
            let (field, routes) = (if role == "subnetRouter" { "advertiseRoutes" } else { "routes" }, [format!("10.0.0.0/{bits}")]);
            custom("Connector", &format!("router-{name}"), json!({role: {field: routes}, "hostnamePrefix": format!("to-{name}")}))
        }),
        1 => name().prop_map(|name| custom("DNSConfig", name, json!({"nameserver": {}}))),
    ]
}

/// Batches of objects to apply, or to delete.
fn batches_of(object: impl Strategy<Value = Value>) -> impl Strategy<Value = Vec<Vec<(Value, bool)>>> {
    prop::collection::vec(prop::collection::vec((object, prop::bool::weighted(0.25)), 1..8), 1..5)
}

pub fn history() -> impl Strategy<Value = Vec<Vec<(Value, bool)>>> {
    batches_of(object())
}

/// Two Gateways, and all that their routes depend on.
fn object_of_gateways() -> impl Strategy<Value = Value> {
    fn patched(object: Value, patches: Vec<Value>) -> impl Strategy<Value = Value> {
        prop::sample::subsequence(patches, 0..3).prop_map(move |patches| {
            let mut object = object.clone();
            patches.iter().for_each(|patch| json_patch::merge(&mut object, patch));
            object
        })
    }
    let annotated = |name: &str, value: &str| json!({"metadata": {"annotations": {name: value}}});
    let listener = |port: u16, protocol: &str, from: &str| {
        let allowed = json!({"namespaces": {"from": from}});
        json!({"name": format!("p{port}"), "port": port, "protocol": protocol, "allowedRoutes": allowed})
    };
    let of_a_gateway = vec![
        json!({"spec": {"listeners": [listener(80, "HTTP", "Same")]}}),
        json!({"spec": {"listeners": [listener(80, "HTTP", "All"), listener(443, "HTTPS", "All")]}}),
        json!({"spec": {"allowedListeners": {"namespaces": {"from": "All"}}}}),
        json!({"spec": {"gatewayClassName": "theirs"}}),
        annotated("tailscale.com/proxy-class", "missing"),
        annotated("tsk8s/paused", "true"),
    ];
    let parent = |kind: &str, name: &str| json!({"kind": kind, "namespace": "net", "name": name});
    let of_a_route = vec![
        json!({"spec": {"parentRefs": [parent("Gateway", "other"), parent("Gateway", "edge")]}}),
        json!({"spec": {"parentRefs": [parent("ListenerSet", "more")]}}),
        json!({"spec": {"hostnames": ["c.example.com"]}}),
        json!({"spec": {"rules": [{"backendRefs": [{"name": "backend", "namespace": "shop", "port": 80}]}]}}),
        annotated("tsk8s/require-capability", "example.com/cap/a"),
        annotated("tsk8s/paused", "true"),
    ];
    let select = |names: &'static [&'static str]| prop::sample::select(names);
    let set = json!({"parentRef": {"name": "edge"}, "listeners": [listener(8080, "HTTP", "All")]});
    let from = json!([{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "team"}]);
    let grant = json!({"from": from, "to": [{"group": "", "kind": "Service"}]});
    let validation = json!({"hostname": "backend.example.com", "wellKnownCACertificates": "System"});
    let policy = json!({"targetRefs": [{"group": "", "kind": "Service", "name": "backend"}], "validation": validation});
    prop_oneof![
        3 => select(&["Gateway/net/edge", "Gateway/net/other"]).prop_flat_map(move |key| patched(gateway(key, "ours"), of_a_gateway.clone())),
        6 => (select(&["shop", "team"]), select(&NAMES)).prop_flat_map(move |(namespace, name)| patched(route(namespace, name), of_a_route.clone())),
        1 => select(&["shop", "team"]).prop_map(backend),
        1 => Just(class("theirs", "example.com/other")),
        1 => Just(of_gateway_api("ListenerSet/net/more", set)),
        1 => Just(of_gateway_api("ReferenceGrant/shop/team", grant)),
        1 => Just(of_gateway_api("BackendTLSPolicy/shop/backend", policy)),
    ]
}

pub fn history_of_gateways() -> impl Strategy<Value = Vec<Vec<(Value, bool)>>> {
    batches_of(object_of_gateways())
}

pub fn play(lab: &Lab, batch: &[(Value, bool)]) {
    for (object, is_deletion) in batch {
        let name = Kind::named(object.text("kind"))
            .unwrap()
            .key(object.text("metadata.namespace"), object.text("metadata.name"))
            .to_string();
        match (lab.has(&name), is_deletion) {
            (_, true) => lab.delete(&name),
            (false, _) => lab.add(object.clone()),
            (true, _) => {
                lab.edit(&name, json!({"metadata": {"annotations": null}}));
                lab.edit(
                    &name,
                    json!({"metadata": {"annotations": object["metadata"]["annotations"]}, "spec": object["spec"]}),
                );
            }
        }
    }
}

/// Tells `world` of each difference, one object at a time and in any order, as the watches of several kinds do.
fn send_events(world: &mut World, before: &BTreeMap<Key, Value>, now: &BTreeMap<Key, Value>, rng: &mut fastrand::Rng) {
    let keys: BTreeSet<&Key> = before.keys().chain(now.keys()).collect();
    let mut changed: Vec<&Key> = keys.into_iter().filter(|key| before.get(key) != now.get(key)).collect();
    rng.shuffle(&mut changed);
    for key in changed {
        match now.get(key) {
            Some(object) => world.absorb(crate::api::Object::from_value(key.kind, object.clone())),
            None => world.remove(key),
        }
    }
    world.facts = Default::default();
}

/// An object of the usual sort in the namespace `evil`, with something added that is meant to do harm.
fn hostile() -> impl Strategy<Value = Value> {
    let kind = prop::sample::select(vec![
        json!({}),
        json!({"metadata": {"finalizers": ["tailscale.com/ingress-pg-finalizer", "a.tailscale.com/service-pg-finalizer"]}}),
        json!({"metadata": {"labels": {"tailscale.com/managed": "true", "tailscale.com/parent-resource": "a",
            "tailscale.com/parent-resource-ns": "shop", "tailscale.com/parent-resource-type": "svc",
            "tailscale.com/proxy-group": "b", "tailscale.com/svc-type": "egress"}}}),
        json!({"metadata": {"annotations": {"tsk8s/applied": r#"{"parent":"Service/shop/a"}"#}}}),
        json!({"metadata": {"annotations": {"tailscale.com/tags": "tag:forbidden"}}}),
        json!({"metadata": {"annotations": {"tailscale.com/tags": format!("tag:{}", "x".repeat(2000))}}}),
        json!({"metadata": {"annotations": {"tsk8s/paused": "true"}}}),
        json!({"status": {"loadBalancer": {"ingress": [{"hostname": "a.example-net.ts.net"}]}}}),
        json!({"spec": {"externalName": "ts-out-a.tailscale.svc.evil.example"}}),
        json!({"spec": {"ports": [{"port": 1, "protocol": "SCTP"}]}}),
        json!({"spec": {"ports": (1..=1000).map(|port| json!({"name": format!("p{port}"), "port": port})).collect::<Value>()}}),
        json!({"spec": with_paths(ingress("", "e", json!({})), ["/(known after apply)\u{f8f0}k".into()])["spec"]}),
        json!({"spec": with_paths(ingress("", "e", json!({})), [format!("/{}", "x".repeat(140_000))])["spec"]}),
    ]);
    let namespaced = object().prop_filter("in a namespace", |it| !it.at("metadata.namespace").is_null());
    (namespaced, kind).prop_map(|(mut object, kind)| {
        json_patch::merge(&mut object, &kind);
        // Contested names are another matter: the first to ask gets one.
        let name = format!("evil-{}", object.text("metadata.name"));
        if let Some(hostname) = object.pointer_mut("/metadata/annotations/tailscale.com~1hostname") {
            *hostname = name.as_str().into();
        }
        if let Some(host) = object.pointer_mut("/spec/tls/0/hosts/0") {
            *host = name.as_str().into();
        }
        within("evil", object)
    })
}

/// All that exists for others than the namespace `evil`, without what depends on the order of writes.
fn without_evil(lab: &Lab) -> BTreeMap<String, Value> {
    fn scrub(value: &mut Value) {
        let is_theirs = |text: &str| text.contains("evil-");
        match value {
            Value::Object(fields) => fields.retain(|name, field| {
                scrub(field);
                !is_theirs(name)
                    && !crate::json::is_blank(field)
                    && ![
                        "resourceVersion",
                        "creationTimestamp",
                        "lastTransitionTime",
                        "AuthKey",
                        "authkey",
                        "tsk8s/applied",
                        "profile-a",
                    ]
                    .contains(&name.as_str())
            }),
            Value::Array(items) => {
                items.retain(|item| !item.as_str().is_some_and(is_theirs));
                items.iter_mut().for_each(scrub);
            }
            _ => {}
        }
    }
    let mut state = BTreeMap::new();
    for (key, mut object) in lab.memory.objects.borrow().clone() {
        let is_theirs = &*key.namespace == "evil" || object["metadata"].to_string().contains("evil");
        if is_theirs || key.name.starts_with("tsk8s") {
            continue;
        }
        let whole = object.clone();
        for section in ["data", "binaryData"] {
            for (name, entry) in object.get_mut(section).and_then(Value::as_object_mut).into_iter().flatten() {
                let text = fakes::proxy::entry(&whole, name).unwrap_or_else(|| entry.text("").to_owned());
                *entry = serde_json::from_str(&text).unwrap_or(text.into());
                // A proxy's report on its group's config exists as soon as any member does.
                if entry.get("podIPv4").is_some() {
                    json_patch::merge(entry, &json!({"podIPv4": null, "podIPv6": null}));
                }
            }
        }
        scrub(&mut object);
        if key.name.as_ref() == "dnsrecords" {
            json_patch::merge(&mut object, &json!({"data": {"records.json": {"version": null}}}));
            scrub(&mut object);
        }
        state.insert(key.to_string(), object);
    }
    let tailnet = lab.tailnet();
    state.extend(tailnet.devices.iter().map(|(name, it)| (name.clone(), json!([it["nodeId"], it["tags"]]))));
    state.extend(tailnet.services.clone());
    state.retain(|name, _| !name.contains("evil-"));
    state
}

fn every_format(report: &Report) -> String {
    let (json, markdown) = (render::json::document(report), render::markdown::page(report, usize::MAX / 2, true));
    format!("{}{json}{markdown}{:?}", shown(report, true), report.plan)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1102), failure_persistence: None, cases: std::env::var("PROPTEST_CASES").map_or(64, |it| it.parse().unwrap()), ..Config::default() })]

    #[test]
    fn what_is_written_is_what_was_planned_and_then_nothing_is_left(history in history()) {
        let lab = Lab::new();
        for batch in &history {
            play(&lab, batch);
            let planned = lab.plan();
            // Pods go when told to, as the plan assumes, but none starts in the meantime.
            lab.memory.pods_are_pending.set(true);
            let mut written = Plan::default();
            loop {
                let done = lab.run();
                let awaits = done.resources.values().any(|resource| resource.awaits_deletion);
                written.add_plan(done);
                if !awaits || !lab.memory.finish_deletions() {
                    break;
                }
            }
            prop_assert_eq!(steps(&written).into_iter().collect::<BTreeSet<_>>(), steps(&planned).into_iter().collect::<BTreeSet<_>>());
            prop_assert_eq!(steps(&lab.plan()), [""; 0]);
            lab.memory.pods_are_pending.set(false);
            lab.settle();
            prop_assert_eq!(steps(&lab.plan()), [""; 0]);
        }
    }

    #[test]
    fn a_world_kept_by_events_in_any_order_plans_as_a_listed_one(history in history(), seed in any::<u64>()) {
        let (lab, mut rng) = (Lab::new(), fastrand::Rng::with_seed(seed));
        let (mut watched, mut seen) = (block_on(lab.observe()), lab.memory.objects.borrow().clone());
        // Whose a certificate's Role is depends on another object, which few generated clusters would have.
        lab.add(custom("ProxyGroup", "a", json!({"type": "ingress", "replicas": 1})));
        NAMES.iter().for_each(|name| lab.add(ingress(name, name, on("a"))));
        for batch in &history {
            play(&lab, batch);
            lab.settle();
            if rng.bool() {
                lab.forget_tsk8s();
            }
            // What a deletion removes shows whose the children are taken to be.
            lab.delete(&format!("Ingress/shop/{}", NAMES[rng.usize(..NAMES.len())]));
            let now = lab.memory.objects.borrow().clone();
            send_events(&mut watched, &seen, &now, &mut rng);
            seen = now;
            let plan = block_on(preview(&mut watched.clone(), &lab.options, Some(&lab.memory)));
            prop_assert_eq!(text_of(&plan), text_of(&lab.plan()));
        }
    }

    #[test]
    fn one_namespace_changes_nothing_of_the_others(
        history in history(),
        attacks in prop::collection::vec(prop::collection::vec((hostile(), prop::bool::weighted(0.2)), 1..5), 4),
    ) {
        let shared = || [group("a", "ingress"), group("b", "egress"), backend("evil")];
        let (alone, together) = (Lab::with(shared()), Lab::with(shared()));
        for (batch, attack) in history.iter().zip(&attacks) {
            play(&together, attack);
            for lab in [&alone, &together] {
                play(lab, batch);
                lab.settle();
            }
            let (expected, found) = (without_evil(&alone), without_evil(&together));
            for name in expected.keys().chain(found.keys()) {
                prop_assert_eq!(found.get(name), expected.get(name), "{}", name);
            }
        }
    }

    #[test]
    fn the_exposures_are_what_the_converged_proxies_serve(history in history()) {
        let lab = Lab::new();

        for batch in &history {
            play(&lab, batch);
            let asked = Snapshot::of(&block_on(lab.observe()));
            let as_requested = asked.as_requested(&lab.settle(), &asked.served());
            let served = Snapshot::of(&block_on(lab.observe())).served();
            let [as_requested, served] = [as_requested, served].map(|side| BTreeSet::from_iter(side.exposures().map(|it| format!("{it:?}"))));
            prop_assert_eq!(as_requested, served);
            prop_assert_eq!(access::changes_of(&lab), [""; 0]);
        }
    }

    #[test]
    fn no_format_holds_a_secret(history in history()) {
        let lab = Lab::new();
        for batch in &history {
            play(&lab, batch);
            for _ in 0..2 {
                let planned = every_format(&lab.report());
                let shown = planned + &every_format(&Report { plan: lab.run(), ..Report::default() });
                // The mark in each of the three alignments that base64 can give it.
                prop_assert!([SECRET_MARK, "czNjcjN0", "MzY3Iz", "zM2NyM3"].iter().all(|mark| !shown.contains(mark)), "{}", shown);
                lab.memory.let_controllers_act();
            }
        }
    }

    #[test]
    fn uninstalling_leaves_nothing_of_ours(history in history()) {
        let mut lab = Lab::new();
        for batch in &history {
            play(&lab, batch);
            lab.settle();
        }
        lab.clean_up(Cleanup { all: true, ..Cleanup::default() });
        prop_assert_eq!((lab.devices(), lab.services()), (vec![], vec![]));
        prop_assert_eq!(lab.tailnet().usable_keys(), 0);
        for (key, object) in lab.memory.objects.borrow().iter() {
            prop_assert!(&*key.namespace != "tailscale" && object.items("metadata.finalizers").is_empty(), "{}", key);
            prop_assert!(object.items("status.conditions").is_empty() && object.items("status.loadBalancer.ingress").is_empty(), "{}", key);
        }
    }
}
