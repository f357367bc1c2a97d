//! What holds for any cluster, tried on generated ones.

use super::fakes::tailnet::SECRET_MARK;
use super::*;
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
    let group = |(name, replicas): (&str, u8)| {
        let group_type = ["ingress", "egress", "kube-apiserver"][NAMES.iter().position(|it| *it == name).unwrap()];
        custom(
            "ProxyGroup",
            name,
            json!({"type": group_type, "replicas": replicas, "kubeAPIServer": {"mode": "noauth"}}),
        )
    };
    prop_oneof![
        2 => (name(), annotations()).prop_map(|(name, annotations)| exposed(name, annotations)),
        2 => (name(), name(), annotations()).prop_map(|(name, host, annotations)| ingress(name, host, annotations)),
        2 => (name(), annotations(), 1..4u16).prop_map(egress),
        2 => (name(), name()).prop_map(|(name, host)| ingress(name, host, on("a"))),
        3 => (name(), 0..3u8).prop_map(group),
        1 => (name(), any::<bool>()).prop_map(|(name, on)| custom("ProxyClass", name, json!({"metrics": {"enable": on, "serviceMonitor": {"enable": on}}}))),
        1 => (name(), any::<bool>()).prop_map(|(name, ui)| custom("Recorder", name, json!({"enableUI": ui}))),
        1 => (name(), 0..3u8).prop_map(|(name, replicas)| custom("PeerRelay", name, json!({"replicas": replicas}))),
        1 => (name(), 0..3u8).prop_map(|(name, replicas)| custom("Connector", name, json!({"exitNode": true, "replicas": replicas}))),
        1 => name().prop_map(|name| custom("DNSConfig", name, json!({"nameserver": {}}))),
    ]
}

/// Batches of objects to apply, or to delete.
fn history() -> impl Strategy<Value = Vec<Vec<(Value, bool)>>> {
    prop::collection::vec(prop::collection::vec((object(), prop::bool::weighted(0.25)), 1..8), 1..5)
}

fn play(lab: &Lab, batch: &[(Value, bool)]) {
    for (object, is_deletion) in batch {
        let name = Kind::named(object.text("kind")).unwrap().key("shop", object.text("metadata.name")).to_string();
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

fn every_format(plan: &Plan) -> String {
    let report = Report::of(plan.clone());
    format!(
        "{}{}{}{plan:?}",
        text_of(plan),
        render::json::document(&report),
        render::markdown::page(&report, usize::MAX / 2, true)
    )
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
    fn no_format_holds_a_secret(history in history()) {
        let lab = Lab::new();
        for batch in &history {
            play(&lab, batch);
            for _ in 0..2 {
                let plan = lab.plan();
                let shown = every_format(&plan) + &every_format(&lab.run());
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
