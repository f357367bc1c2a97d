//! When `watch` plans again though no event has come.

use crate::api::Key;
use crate::plan::{Plan, Resource};
use crate::reconcilers::for_kind;
use crate::world::{Query, ReadGapKind, World};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use tokio::time::Instant;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(300);
const FIRST_RECHECK: Duration = Duration::from_secs(3);

pub struct Schedule {
    resync: Duration,
    last_full_pass: Instant,
    facts_read: Instant,
    /// How old the answers may get while a resource waits for something outside the cluster.
    recheck: Option<Duration>,
    resources: BTreeMap<Key, Backoff>,
    /// Tailnets whose last answer was a failure. Each is asked again at its own pace.
    tailnets: BTreeMap<String, Backoff>,
}

struct Backoff {
    pause: Duration,
    /// `None` while a try is under way.
    due: Option<Instant>,
}

impl Backoff {
    fn first(pause: Duration) -> Backoff {
        Backoff { pause: pause / 2, due: None }
    }

    fn fail(&mut self, now: Instant, longest: Duration) {
        if self.due.is_none() {
            self.pause = (self.pause * 2).min(longest);
            self.due = Some(now + self.pause);
        }
    }

    fn begin_if_due(&mut self, now: Instant) -> bool {
        self.due.take_if(|due| *due <= now).is_some()
    }
}

#[derive(Default)]
pub struct Due {
    pub is_full_pass: bool,
    /// The queries to refresh. Their old answers stay in use until the new ones arrive.
    pub questions: Vec<Query>,
}

impl Schedule {
    pub fn new(resync: Duration) -> Schedule {
        let (now, (resources, tailnets)) = (Instant::now(), Default::default());
        Schedule { resync, last_full_pass: now, facts_read: now, recheck: None, resources, tailnets }
    }

    fn facts_expire(&self) -> Instant {
        let full_pass = self.last_full_pass + self.resync;
        self.recheck.map_or(full_pass, |recheck| full_pass.min(self.facts_read + recheck))
    }

    /// Lets failed resources retry, and returns whatever else is due.
    pub fn take_due(&mut self, world: &mut World) -> Due {
        let now = Instant::now();
        world.history.edit().forget_the_past(jiff::Timestamp::now());
        for (key, backoff) in &mut self.resources {
            if backoff.begin_if_due(now) {
                world.failures.edit().remove(key);
            }
        }
        let mut due = Due { is_full_pass: self.last_full_pass + self.resync <= now, ..Due::default() };
        let have_expired = self.facts_expire() <= now;
        let retried = self.tailnets.iter_mut().filter_map(|(name, it)| it.begin_if_due(now).then(|| name.clone()));
        let retried = BTreeSet::from_iter(retried);
        due.questions = world.facts.edit().begin_renewal(|query| match query.tailnet() {
            Some(name) if self.tailnets.contains_key(name) => retried.contains(name),
            _ => have_expired,
        });
        if have_expired {
            self.facts_read = now;
            self.recheck = self.recheck.map(|recheck| (recheck * 2).min(self.resync));
        }
        if due.is_full_pass {
            self.last_full_pass = now;
        }
        due
    }

    /// Resets the backoff of a resource that has nothing to write and no failure.
    pub fn forgive(&mut self, resource: &Key) {
        self.resources.remove(resource);
    }

    /// Schedules an early recheck, since the effects of a write often show only outside the cluster.
    pub fn note_write(&mut self) {
        self.recheck = self.recheck.map(|_| FIRST_RECHECK);
    }

    /// When something will next be due.
    pub fn next(&mut self, world: &World, plan: &Plan) -> Instant {
        let now = Instant::now();
        for key in world.failures().keys() {
            self.resources.entry(key.clone()).or_insert(Backoff::first(FIRST_RETRY)).fail(now, LONGEST_RETRY);
        }
        let failing = world.facts().gaps().filter(|(_, gap)| gap.kind == ReadGapKind::Failed);
        let failing = BTreeSet::from_iter(failing.filter_map(|(query, _)| query.tailnet()));
        self.tailnets.retain(|name, _| failing.contains(name.as_str()));
        for name in failing.into_iter().filter(|name| !world.facts().is_asking(name)) {
            let backoff = self.tailnets.entry(name.to_owned()).or_insert(Backoff::first(FIRST_RECHECK));
            backoff.fail(now, LONGEST_RETRY.min(self.resync));
        }
        let is_unsettled = plan.awaits_outside
            || plan.gaps.iter().any(|gap| gap.is_failure())
            || plan.resources.values().any(waits_outside);
        self.recheck = is_unsettled.then(|| self.recheck.unwrap_or(FIRST_RECHECK));
        let wake = plan.wake.map(|wake| {
            now + wake.duration_since(jiff::Timestamp::now()).try_into().unwrap_or(Duration::ZERO).min(self.resync)
        });
        let retries = self.resources.values().chain(self.tailnets.values()).filter_map(|backoff| backoff.due);
        retries.chain(wake).fold(self.facts_expire(), Instant::min)
    }
}

/// Whether the reason that a resource is not ready could change without a Kubernetes event.
fn waits_outside(resource: &Resource) -> bool {
    let may = for_kind(resource.key.kind).is_some_and(|reconciler| reconciler.waits_outside_the_cluster());
    resource.state.is_error() || (may && (resource.state.is_waiting() || !resource.warnings.is_empty()))
}
