//! When `watch` plans again though no event has come.

use crate::api::Key;
use crate::plan::{Plan, Resource};
use crate::reconcilers::for_kind;
use crate::world::{Facts, Listing, World};
use std::collections::BTreeMap;
use std::time::Duration;
use tokio::time::Instant;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(300);
const FIRST_RECHECK: Duration = Duration::from_secs(3);

pub struct Schedule {
    resync: Duration,
    facts_read: Instant,
    /// How old the facts may grow while something waits on the world outside the cluster.
    recheck: Option<Duration>,
    /// Each failing resource's last pause, and the time of its next try if that is still to come.
    retries: BTreeMap<Key, (Duration, Option<Instant>)>,
}

impl Schedule {
    pub fn new(resync: Duration) -> Schedule {
        Schedule { resync, facts_read: Instant::now(), recheck: None, retries: BTreeMap::new() }
    }

    fn facts_expire(&self) -> Instant {
        self.facts_read + self.recheck.map_or(self.resync, |recheck| recheck.min(self.resync))
    }

    /// Drops what has expired. Returns whether this is a full pass, which reads the tailnet anew.
    pub fn begin_pass(&mut self, world: &mut World) -> bool {
        let (now, today) = (Instant::now(), jiff::Timestamp::now());
        world.history.forget_the_past(today);
        for (key, (_, due)) in self.retries.iter_mut().filter(|(_, (_, due))| due.is_some_and(|due| due <= now)) {
            world.failures.remove(key);
            *due = None;
        }
        let is_full = self.facts_expire() <= now;
        if is_full {
            world.facts = Facts::default();
            // A list that was forbidden is not watched, and the right may have been granted since.
            world.listings.retain(|_, (_, listing)| !matches!(listing, Listing::Missing(gap) if !gap.is_failure()));
            self.facts_read = now;
            self.recheck = self.recheck.map(|recheck| (recheck * 2).min(self.resync));
        }
        is_full && self.recheck.is_none_or(|recheck| recheck >= self.resync)
    }

    /// Returns when the next pass is due.
    pub fn end_pass(&mut self, world: &World, plan: &Plan) -> Instant {
        let now = Instant::now();
        self.retries.retain(|key, _| world.failures.contains_key(key));
        for key in world.failures.keys() {
            let (pause, due) = self.retries.entry(key.clone()).or_insert((FIRST_RETRY / 2, None));
            if due.is_none() {
                *pause = (*pause * 2).min(LONGEST_RETRY);
                *due = Some(now + *pause);
            }
        }
        let is_unsettled = plan.awaits_tailnet
            || plan.gaps.iter().any(|gap| gap.is_failure())
            || plan.resources.values().any(waits_outside);
        self.recheck = is_unsettled.then(|| self.recheck.filter(|_| !plan.has_changes()).unwrap_or(FIRST_RECHECK));
        let wake = plan.wake.map(|wake| {
            now + wake.duration_since(jiff::Timestamp::now()).try_into().unwrap_or(Duration::ZERO).min(self.resync)
        });
        self.retries.values().filter_map(|(_, due)| *due).chain(wake).fold(self.facts_expire(), Instant::min)
    }
}

/// Whether what holds a resource up could change without any event.
fn waits_outside(resource: &Resource) -> bool {
    let may = for_kind(resource.key.kind).is_some_and(|reconciler| reconciler.waits_outside_the_cluster());
    resource.verdict.is_error() || (may && (resource.verdict.is_waiting() || !resource.warnings.is_empty()))
}
