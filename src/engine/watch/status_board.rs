//! Reports the state of the resources in the log, the metrics and Events, without delaying the loop.

use crate::access::Follower;
use crate::engine::events::{self, Reporter};
use crate::engine::{Remote, measure};
use crate::plan::{Batch, Plan, Round};
use crate::text::{listed, printable};
use crate::world::World;
use k8s_openapi::api::core::v1::Event;
use std::collections::BTreeSet;
use std::time::Duration;
use tokio::sync::watch::{Receiver, Sender};

/// The Events that should exist, and the number of full passes so far. Events are listed again after each full pass.
type Wanted = (Vec<Event>, u64);

#[derive(Default)]
pub struct StatusBoard {
    /// The state of each resource, without its changes.
    pub plan: Plan,
    access: Follower,
    /// The errors, warnings and notes that have been logged, and still hold.
    told: BTreeSet<String>,
    events: Sender<Wanted>,
    full_passes: u64,
}

impl StatusBoard {
    pub fn add_round(&mut self, world: &World, mut round: Round) {
        round.served_exposures.take().into_iter().for_each(|served_exposures| self.access.add(world, served_exposures));
        self.plan.replace_with(round);
    }

    pub fn note_full_pass(&mut self) {
        self.full_passes += 1;
    }

    /// For the end of a pass that took this long.
    pub fn publish(&mut self, world: &World, took: Duration) {
        let plan = &self.plan;
        let mut lines = BTreeSet::from_iter(plan.errors(false).into_iter().chain(plan.notes.iter().cloned()));
        lines.extend(world.notes().into_iter().chain(plan.pending_waves.note()));
        lines.extend(plan.degraded().map(|it| format!("{} is degraded: {}", it.key, it.state.detail())));
        for resource in plan.resources.values() {
            lines.extend(resource.warnings.iter().map(|warning| format!("{}: {}", resource.key, warning.field_error)));
        }
        lines.difference(&self.told).for_each(|line| tracing::warn!("{}", printable(line)));
        self.told = lines;
        for change in self.access.take_changes(world) {
            let resource = printable(&change.entry.exposure.resource.to_string());
            let marks = listed(change.marks.iter().map(|mark| mark.word()));
            tracing::info!(%resource, %marks, "access: {}", printable(&change.to_string()));
        }
        measure::update_metrics(plan, took);
        self.events.send_replace((events::wanted(world, plan), self.full_passes));
    }

    /// Writes the latest Events for as long as it is polled.
    pub fn event_writer<'a, R: Remote>(&self, remote: &'a R) -> impl Future<Output = ()> + use<'a, R> {
        write_events(remote, self.events.subscribe())
    }
}

async fn write_events(remote: &impl Remote, mut wanted: Receiver<Wanted>) {
    let (mut reporter, mut listed_in) = (Reporter::default(), 0);
    while wanted.changed().await.is_ok() {
        let (events, full_passes) = wanted.borrow_and_update().clone();
        if std::mem::replace(&mut listed_in, full_passes) != full_passes {
            reporter = Reporter::default();
        }
        reporter.write(remote, events).await;
    }
}

pub fn tell_of(Batch { key, changes, .. }: &Batch) {
    for change in changes {
        let line = format!("{} {}: {}", change.action().word(), change.target(), change.reason());
        tracing::info!(resource = %printable(&key.to_string()), "{}", printable(&line));
    }
    measure::count_changes(changes.iter());
}
