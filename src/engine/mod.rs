//! Observe, apply, and the one loop that joins them to the planner.

mod apply;
pub mod events;
mod learn;
mod live;
pub mod observe;
mod preview;
pub mod watch;
mod writer;

#[cfg(test)]
mod tests;

pub use live::Live;
pub use preview::{OFFLINE, preview};
pub use writer::Writer;

use crate::api::{Key, Kind, Object};
use crate::cluster::List;
use crate::fault::Fault;
use crate::metrics::METRICS;
use crate::plan::{self, Options, Plan, Round};
use crate::reconcilers::Verdict;
use crate::tailscale::Transport;
use crate::world::{Gap, Need, Source, World};
use serde_json::Value;
use std::collections::BTreeSet;
use std::net::Ipv4Addr;

/// Everything outside the process: one cluster and its tailnets.
pub trait Remote {
    /// Takes the tailnets' addresses and credentials from `world`. Returns the names of those that changed.
    fn configure(&self, world: &World) -> Vec<String>;
    fn tailnet(&self, name: &str) -> Result<impl Transport, Gap>;
    /// What may not be read is then unchecked, and not a failure.
    fn is_read_only(&self) -> bool;

    /// Trimmed objects, or `None` if the kind is not installed.
    async fn list(&self, source: &Source) -> Result<Option<List>, Fault>;
    async fn get(&self, key: &Key) -> Result<Option<Object>, Fault>;
    async fn create(&self, kind: Kind, object: &Value) -> Result<Object, Fault>;
    async fn patch(&self, key: &Key, subresource: &str, patch: &Value) -> Result<Object, Fault>;
    async fn delete(&self, key: &Key, preconditions: Value) -> Result<Option<Object>, Fault>;

    async fn resolve(&self, host: &str) -> Option<Vec<Ipv4Addr>>;
    /// Whether a request to `url` reaches a healthy Pod at `pod_ip`. `None` from outside the cluster.
    async fn probe(&self, url: &str, pod_ip: &str, attempts: u32) -> Option<bool>;
}

/// Where a round's changes go: into memory, or out to the real thing.
trait Stage {
    /// Takes in what has happened elsewhere. False ends the loop.
    fn catch_up(&mut self, world: &mut World) -> bool;
    async fn learn(&mut self, world: &mut World, needs: BTreeSet<Need>);
    /// Leaves in `round` only the changes that were made.
    async fn perform(&mut self, world: &mut World, round: &mut Round);
    /// Returns whether it is worth planning again.
    async fn await_deletions(&mut self, world: &mut World, resources: &[Key]) -> bool;
}

/// Far more than any chain of dependencies takes. It bounds a run on a cluster that never holds still.
const MAX_BUSY_ROUNDS: usize = 50;

async fn converge(world: &mut World, options: &Options, stage: &mut impl Stage) -> Plan {
    let mut plan = Plan::default();
    let mut busy_rounds = 0;
    while stage.catch_up(world) {
        let started = std::time::Instant::now();
        let mut round = plan::round(world, options);
        tracing::debug!("planned a round in {:.0?}", started.elapsed());
        if !round.needs.is_empty() {
            let needs = std::mem::take(&mut round.needs);
            drop(round);
            stage.learn(world, needs).await;
            continue;
        }
        let is_busy = round.has_changes();
        let awaiting: Vec<Key> =
            round.resources.iter().filter(|it| it.awaits_deletion).map(|it| it.key.clone()).collect();
        for resource in round.resources.iter().filter(|it| it.is_counted_removal) {
            world.removals.entry(resource.key.clone()).or_insert(world.now);
        }
        if is_busy {
            stage.perform(world, &mut round).await;
            busy_rounds += 1;
        }
        plan.add_round(round);
        if busy_rounds == MAX_BUSY_ROUNDS {
            plan.wake = Some(world.now);
            plan.note(format!("there was still more to do after {MAX_BUSY_ROUNDS} rounds"));
            break;
        }
        if !is_busy && (awaiting.is_empty() || !stage.await_deletions(world, &awaiting).await) {
            break;
        }
    }
    // A failure can outlast its resource, as when the release of a finalizer went through unseen.
    for (key, why) in &world.failures {
        plan.resources.entry(key.clone()).and_modify(|it| it.verdict = Verdict::Failed(why.clone()));
    }
    plan.is_paused = world.is_paused() && !options.ignores_global_pause();
    world.settings.notes.iter().for_each(|note| plan.note(note.clone()));
    plan
}

/// Puts a finished pass into the metrics.
pub fn record(plan: &Plan, took: std::time::Duration) {
    METRICS.resources.clear();
    for resource in plan.resources.values().filter(|it| it.is_ours && it.verdict != Verdict::Removed) {
        METRICS
            .resources
            .get_or_create(&[("kind", resource.key.kind.name()), ("state", resource.verdict.word())])
            .inc();
    }
    for action in plan::Action::ALL {
        METRICS.changes.get_or_create(&[("action", action.word())]).inc_by(plan.count(action) as u64);
    }
    METRICS.errors.inc_by(plan.errors(true).len() as u64);
    METRICS.pass_seconds.observe(took.as_secs_f64());
    METRICS.last_pass.set(jiff::Timestamp::now().as_second());
}
