//! A run that does not end, moved one step at a time: what waits for what, and what is planned again.

use super::gateways::route;
use super::properties::{history, history_of_gateways, play};
use super::*;
use crate::engine::run::Run;
use crate::plan::{InFlight, PlanCache, Round};
use crate::reconcilers::ExposureSet;
use futures::FutureExt;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::collections::BTreeMap;

struct Watch<'a> {
    lab: &'a Lab,
    world: World,
    run: Run<'a>,
    standing: Standing,
    /// Each time that a resource has been planned.
    planned: Vec<String>,
}

/// What the rounds so far have reported.
#[derive(Default)]
struct Standing {
    plan: Plan,
    served: BTreeMap<Key, Option<ExposureSet>>,
}

impl Standing {
    fn add(&mut self, mut round: Round) {
        self.served.extend(round.served_exposures.take().into_iter().flatten());
        self.plan.replace_with(round);
    }

    fn summary(&self) -> Vec<String> {
        let exposures = self.served.values().flatten().flat_map(|set| &set.exposures);
        summary(&self.plan).into_iter().chain(exposures.map(|exposure| format!("{exposure:?}"))).collect()
    }
}

fn watch<T>(lab: &Lab, test: impl FnOnce(&mut Watch) -> T) -> T {
    let (world, shutdown) = (block_on(lab.observe()), Shutdown::default());
    lab.memory.events.replace(Some(Vec::new()));
    let mut run = Run::new(&lab.memory, &shutdown, 4, &lab.options);
    run.plan_cache = PlanCache::with_exposures();
    let mut watch = Watch { lab, world, run, standing: Standing::default(), planned: Vec::new() };
    watch.rest();
    test(&mut watch)
}

impl Watch<'_> {
    fn plan(&mut self) {
        let round = self.run.plan(&mut self.world);
        self.planned.extend(round.resources.iter().map(|resource| resource.key.to_string()));
        self.standing.add(round);
    }

    /// Moves each request on a little. Returns whether one has ended.
    fn poll(&mut self) -> bool {
        let landing = self.run.next().now_or_never();
        landing.map(|landing| self.run.land(&mut self.world, landing)).is_some()
    }

    /// Each kind's events come in order, and the kinds' in any.
    fn hear(&mut self, is_heard: impl Fn(Kind) -> bool) -> bool {
        let mut pending = self.lab.memory.events.borrow_mut();
        let heard = Vec::from_iter(pending.as_mut().unwrap().extract_if(.., |(object, _)| is_heard(object.key.kind)));
        for (object, is_deleted) in &heard {
            let Some((source, _)) =
                self.world.listings().get(&crate::world::ListId::new(object.key.kind, &object.key.namespace))
            else {
                continue;
            };
            if !source.namespace.is_empty() && source.namespace != *object.key.namespace {
                continue;
            }
            match is_deleted {
                true => self.run.intake.deleted(&mut self.world, object),
                false => self.run.intake.changed(&mut self.world, object.clone()),
            };
        }
        !heard.is_empty()
    }

    fn renew_facts(&mut self) {
        let questions = self.world.facts.edit().begin_renewal(|_| true);
        self.run.ask(&mut self.world, questions);
    }

    /// Goes on until nothing moves, though requests may still hang.
    #[track_caller]
    fn rest(&mut self) {
        for _ in 0..200 {
            self.hear(|_| true);
            self.plan();
            let mut has_moved = false;
            while (0..200).any(|_| self.poll()) {
                has_moved = true;
            }
            if !has_moved && !self.hear(|_| true) {
                return;
            }
        }
        panic!("never came to rest; it wrote {:?}", self.lab.writes());
    }

    fn settle(&mut self) {
        self.rest();
        while self.lab.memory.let_controllers_act() {
            self.rest();
        }
    }

    fn state(&self, name: &str) -> String {
        let state = &self.standing.plan.resources[&key(name)].state;
        format!("{}: {}", state.word(), state.detail())
    }

    /// How everything stands by one round that remembers nothing.
    fn planned_afresh(&self) -> Standing {
        let mut standing = Standing::default();
        let (world, plan_cache) = (&mut self.world.clone(), &mut PlanCache::with_exposures());
        let round = crate::plan::round(world, &self.lab.options, plan_cache, &InFlight::new());
        assert!(!round.is_unfinished, "a restart is due");
        standing.add(round);
        standing
    }
}

fn summary(plan: &Plan) -> Vec<String> {
    let of_resources = plan.resources.values().filter(|it| it.state != ResourceState::Removed);
    let lines = of_resources.map(|it| format!("{} {:?} {:?} {:?}", it.key, it.state, it.warnings, it.endpoints));
    lines.chain(steps(plan)).chain(plan.errors(false)).chain([format!("{:?}", plan.pending_waves)]).collect()
}

fn with_egress() -> Lab {
    let others = (0..5).map(|number| exposed(&format!("web{number}"), json!({})));
    Lab::with(others.chain([group("out", "egress"), egress("db", on("out"), json!([{"port": 5432}]))]))
}

/// Edits the egress target, which takes no call to Tailscale, and says whether the group's config follows.
fn follows_an_edit(watch: &mut Watch) -> bool {
    watch.lab.annotate("Service/shop/db", json!({"tailscale.com/tailnet-fqdn": "other.example-net.ts.net"}));
    watch.rest();
    watch.lab.file("ConfigMap/out-egress-config", "egress-services").to_string().contains("other.")
}

#[test]
fn an_edit_has_only_those_planned_that_read_what_it_changes() {
    watch(&with_egress(), |watch| {
        watch.planned.clear();
        assert!(follows_an_edit(watch));
        assert!(
            watch.planned.iter().all(|key| key == "Service/shop/db" || key == "ProxyGroup/out"),
            "{:?}",
            watch.planned
        );

        // Nor does a device that joins, though the ledger and the list of devices change.
        watch.lab.add(exposed("new", json!({})));
        watch.settle();
        assert_eq!(watch.state("Service/shop/new"), "ready: ");
        assert!(!watch.planned.iter().any(|key| key.contains("web")), "{:?}", watch.planned);
    });
}

#[test]
fn a_route_that_comes_or_goes_has_no_other_route_planned() {
    watch(&Lab::with_edge([route("shop", "stays"), route("shop", "goes")]), |watch| {
        watch.planned.clear();
        watch.lab.add(route("shop", "new"));
        watch.lab.delete("HTTPRoute/shop/goes");
        watch.settle();
        assert_eq!(watch.state("HTTPRoute/shop/new"), "ready: ");
        assert_eq!(watch.lab.route_names(), ["HTTPRoute/shop/new", "HTTPRoute/shop/stays"]);
        assert!(!watch.planned.iter().any(|key| key.contains("stays")), "{:?}", watch.planned);
    });
}

#[test]
fn a_gateway_keeps_up_with_routes_that_come_and_go_without_a_pause() {
    watch(&Lab::with_edge([route("shop", "r0")]), |watch| {
        for number in 1..=60 {
            watch.lab.delete(&format!("HTTPRoute/shop/r{}", number - 1));
            watch.lab.add(route("shop", &format!("r{number}")));
            watch.hear(|_| true);
            watch.plan();
            while (0..200).any(|_| watch.poll()) {}
            assert_eq!(watch.lab.route_names(), [format!("HTTPRoute/shop/r{number}")]);
        }
    });
}

#[test]
fn more_hung_calls_than_run_at_once_hold_up_only_those_that_made_them() {
    watch(&with_egress(), |watch| {
        watch.lab.memory.hangs.replace(vec!["/tailnet/"]);
        (0..10).for_each(|number| watch.lab.add(exposed(&format!("new{number}"), json!({}))));
        watch.renew_facts();
        watch.rest();
        assert!(follows_an_edit(watch));
        assert_eq!(watch.lab.writes().iter().filter(|write| write.starts_with("POST")).count(), 4 + 6);

        watch.lab.memory.hangs.take();
        watch.settle();
        assert_eq!(watch.lab.devices().len(), 16);
        assert_eq!(watch.lab.tailnet().usable_keys(), 0);
    });
}

#[test]
fn a_group_that_waits_for_the_tailnet_still_takes_its_members_entries() {
    watch(&with_egress(), |watch| {
        watch.lab.memory.hangs.replace(vec!["/tailnet/"]);
        watch.world.facts.edit().forget_tailnet("");
        assert!(follows_an_edit(watch));
    });
}

#[test]
fn a_key_on_its_way_into_a_secret_is_not_taken_for_a_lost_one() {
    watch(&Lab::new(), |watch| {
        watch.lab.memory.hangs.replace(vec!["POST /tailnet/-/keys"]);
        watch.lab.add(exposed("web", json!({})));
        watch.rest();
        watch.renew_facts();
        watch.rest();
        assert_eq!(watch.lab.tailnet().usable_keys(), 1);
    });
}

#[test]
fn a_port_that_is_being_written_is_given_to_no_other() {
    let ports = |from: u32| (from..from + 300).map(|port| json!({"name": format!("p{port}"), "port": port})).collect();
    watch(&Lab::with([group("out", "egress")]), |watch| {
        watch.lab.memory.hangs.replace(vec!["update Service/shop/z"]);
        for (name, from) in [("z", 1), ("a", 1000)] {
            watch.lab.add(egress(name, on("out"), ports(from)));
            watch.rest();
        }
        watch.lab.memory.hangs.take();
        watch.settle();
        let config = watch.lab.file("ConfigMap/out-egress-config", "egress-services");
        let ports = config.pairs("").flat_map(|(_, entry)| entry.items("ports")).map(|it| it["matchPort"].to_string());
        assert_eq!(std::collections::BTreeSet::from_iter(ports).len(), 600);
    });
}

#[test]
fn facts_that_could_not_be_renewed_are_reported_and_remove_nothing() {
    let lab = Lab::with([exposed("stays", json!({})), exposed("goes", json!({}))]);
    watch(&lab, |watch| {
        lab.memory.faults.replace(vec![("GET /tailnet/-/devices", 500, "down")]);
        watch.renew_facts();
        watch.rest();
        lab.delete("Service/shop/goes");
        watch.settle();
        assert_eq!(watch.state("Service/shop/stays"), "ready: ");
        assert_says(&watch.state("Service/shop/goes"), "what is known is out of date: cannot list the devices");
        assert_eq!(lab.devices().len(), 2);

        lab.memory.faults.take();
        watch.renew_facts();
        watch.settle();
        assert_eq!((lab.devices().len(), lab.has("Service/shop/goes")), (1, false));
    });
}

#[test]
fn a_late_reply_does_not_bring_back_what_a_watch_saw_deleted() {
    watch(&Lab::new(), |watch| {
        watch.lab.memory.hangs.replace(vec!["create Service/tailscale"]);
        watch.lab.add(exposed("web", json!({})));
        watch.rest();
        let headless = watch.lab.only(Kind::Service);
        watch.lab.delete(&headless);
        watch.rest();
        watch.lab.memory.hangs.take();
        watch.rest();
        assert!(watch.lab.has(&headless));
    });
}

const FAULTS: [(&str, u16, &str); 6] = [
    ("GET /tailnet", 500, "down"),
    ("POST /tailnet", 400, "refused"),
    ("PUT ", 400, "refused"),
    ("update ConfigMap", 403, "refused"),
    ("create StatefulSet", 403, "refused"),
    ("delete Secret", 403, "refused"),
];

/// Plays each batch among faults and delays, and compares where the watch comes to rest with plans that cache nothing.
fn check_against_full_plans(
    lab: &Lab,
    history: &[Vec<(Value, bool)>],
    mut rng: fastrand::Rng,
) -> Result<(), TestCaseError> {
    lab.memory.delays.replace(Some(rng.fork()));
    watch(lab, |watch| {
        for batch in history {
            for edit in batch.chunks(1) {
                play(lab, edit);
                for _ in 0..rng.usize(..60) {
                    match rng.u8(..40) {
                        0 => drop(lab.memory.faults.replace(Vec::from_iter(FAULTS.get(rng.usize(..9)).copied()))),
                        1 => watch.renew_facts(),
                        2 => watch.world.failures.edit().clear(),
                        3 | 4 => drop(lab.memory.let_controllers_act()),
                        5..=12 => {
                            let kinds = rng.u64(..);
                            watch.hear(|kind| kinds & (1 << kind as u64) != 0);
                        }
                        13..=19 => watch.plan(),
                        _ => drop((watch.poll(), watch.poll(), watch.poll())),
                    }
                }
            }
            watch.rest();
            prop_assert_eq!(watch.standing.summary(), watch.planned_afresh().summary());

            lab.memory.faults.take();
            for _ in 0..2 {
                watch.world.failures.edit().clear();
                watch.world.history = Default::default();
                watch.renew_facts();
                watch.settle();
            }
            prop_assert_eq!(watch.standing.summary(), watch.planned_afresh().summary());
            prop_assert_eq!(summary(&watch.standing.plan), summary(&lab.plan()));
        }
        Ok(())
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1102), failure_persistence: None, max_shrink_iters: 50, cases: std::env::var("PROPTEST_CASES").map_or(64, |it| it.parse().unwrap()), ..Config::default() })]

    #[test]
    fn after_any_edits_faults_and_delays_the_result_is_a_full_plans(history in history(), seed in any::<u64>()) {
        let (mut lab, mut rng) = (Lab::with([group("a", "ingress"), group("b", "egress")]), fastrand::Rng::with_seed(seed));
        if rng.u8(..3) == 0 {
            lab.limit("maxResources: 2, tags: ['tag:k8s', 'tag:x'], funnel: false");
        }
        check_against_full_plans(&lab, &history, rng)?;
    }

    #[test]
    fn the_same_holds_for_gateways_and_their_routes(history in history_of_gateways(), seed in any::<u64>()) {
        let (mut lab, mut rng) = (Lab::with_edge([route("shop", "a"), route("team", "b")]), fastrand::Rng::with_seed(seed));
        if rng.u8(..3) == 0 {
            lab.limit("domains: [a.example.com, b.example.com]");
        }
        check_against_full_plans(&lab, &history, rng)?;
    }
}
