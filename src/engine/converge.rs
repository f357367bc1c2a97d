//! The one loop: plan a round, find out what it lacks, make its changes, and go round again.

use crate::api::Key;
use crate::plan::{self, Options, Plan, Round};
use crate::reconcilers::Verdict;
use crate::world::{Need, World};
use std::collections::BTreeSet;

/// Where a round's changes go: into memory, or out to the real thing.
pub trait Stage {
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

pub async fn converge(world: &mut World, options: &Options, stage: &mut impl Stage) -> Plan {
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
            world.history.removals.entry(resource.key.clone()).or_insert(world.now);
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
    for (key, failure) in &world.failures {
        plan.resources.entry(key.clone()).and_modify(|it| it.verdict = Verdict::failed(&failure.message));
    }
    plan.is_paused = world.is_paused() && !options.ignores_global_pause();
    world.settings.notes.iter().for_each(|note| plan.note(note.to_string()));
    plan
}
