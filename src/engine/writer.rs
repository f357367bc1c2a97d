//! A run that ends: applies rounds until nothing is left, and waits a while for Pods to go.

use super::Remote;
use super::debounce::Debounce;
use super::intake::Intake;
use super::run::Run;
use crate::api::{Key, Kind, Object};
use crate::cluster::List;
use crate::plan::{Impact, Options, Plan};
use crate::shutdown::Shutdown;
use crate::time::later;
use crate::world::{ReadGap, Source, Tick, World};
use futures::FutureExt;
use futures::future::{Fuse, FusedFuture};
use jiff::Timestamp;
use std::pin::pin;
use std::time::Duration;
use tokio::time::{Instant, sleep};

pub struct Writer<'a, R> {
    pub remote: &'a R,
    pub shutdown: &'a Shutdown,
    pub concurrency: usize,
    /// How long to wait for Pods to terminate. Whatever remains is left to the next run.
    pub patience: Duration,
}

/// A fresh read of the objects that are being deleted.
struct Look {
    objects: Vec<(Object, Option<Object>)>,
    lists: Vec<(Source, Option<List>)>,
    begun: Tick,
}

impl<R: Remote> Writer<'_, R> {
    /// Returns what was done.
    pub async fn apply(&self, world: &mut World, options: &Options) -> Plan {
        self.rounds(world, options, false).await.0
    }

    /// For changes that have been reviewed. It stops before it would act on a later edit, and also returns whether it did.
    pub async fn apply_until_an_edit(&self, world: &mut World, options: &Options) -> (Plan, bool) {
        self.rounds(world, options, true).await
    }

    async fn rounds(&self, world: &mut World, options: &Options, stops_at_an_edit: bool) -> (Plan, bool) {
        world.facts.edit().forget_late();
        let (mut run, mut plan) = (Run::new(self.remote, self.shutdown, self.concurrency, options), Plan::default());
        let mut look = pin!(Fuse::terminated());
        let (mut waiting_since, mut may_look) = (None, true);
        while self.shutdown.reason().is_none() && !(stops_at_an_edit && run.has_seen_an_edit) {
            plan.add_round(run.plan(world));
            if may_look && look.is_terminated() && run.is_done_with_the_cluster() {
                let waited = waiting_since.map_or(Duration::ZERO, |since: Instant| since.elapsed());
                if waited < self.patience && self.is_deletion_under_way(world, &plan) {
                    waiting_since.get_or_insert_with(Instant::now);
                    let pause = (waited / 4).clamp(Duration::from_millis(100), Duration::from_secs(2));
                    let namespace = world.settings.namespace.clone();
                    look.set(self.look(pause, lingering(world, &plan), namespace, world.next_tick()).fuse());
                }
            }
            if run.is_idle() && look.is_terminated() {
                break;
            }
            let mut debounce = Debounce::default();
            while !debounce.has_events() || !run.is_idle() {
                tokio::select! {
                    biased;
                    _ = self.shutdown.requested() => break,
                    landing = run.next() => {
                        if let Some(batch) = run.land(world, landing) {
                            // The wait starts again for each teardown, however late it begins.
                            if batch.changes.iter().any(|change| change.disruption() == Some(Impact::StopsPods)) {
                                waiting_since = None;
                            }
                            plan.add_batch(batch);
                        }
                    }
                    seen = &mut look, if !look.is_terminated() => match seen {
                        Ok(seen) => take_in(&mut run.intake, world, seen),
                        Err(gap) => {
                            plan.gaps.insert(gap);
                            may_look = false;
                        }
                    },
                    () = debounce.until_due() => break,
                }
                debounce.note_event(run.rest());
            }
        }
        let has_stopped_at_an_edit = stops_at_an_edit && run.has_seen_an_edit;
        run.wind_down(world, |batch| plan.add_batch(batch)).await;
        plan.conclude(world, options);
        (plan, has_stopped_at_an_edit)
    }

    /// Only recent deletions count. One that has been stuck since an earlier run would delay every run.
    fn is_deletion_under_way(&self, world: &World, plan: &Plan) -> bool {
        let is_recent = |time: Timestamp| later(time, self.patience) > world.now;
        plan.resources.values().filter(|resource| resource.awaits_deletion).any(|resource| {
            !resource.changes.is_empty()
                || world.children(&resource.key).any(|(child, _)| child.meta.deleted.is_some_and(is_recent))
        })
    }

    /// Secrets are read last, so that they hold whatever a Pod wrote before it went.
    async fn look(
        &self,
        pause: Duration,
        lingering: Vec<Object>,
        namespace: String,
        begun: Tick,
    ) -> Result<Look, ReadGap> {
        sleep(pause).await;
        let failed = |what: &dyn std::fmt::Display, error| ReadGap::failed(format!("cannot read {what}: {error}"));
        let mut look = Look { objects: Vec::new(), lists: Vec::new(), begun };
        for held in lingering {
            let found = self.remote.get(&held.key).await.map_err(|error| failed(&held.key, error))?;
            look.objects.push((held, found));
        }
        for kind in [Kind::StatefulSet, Kind::Pod, Kind::Secret] {
            let source = Source::within(kind, &namespace);
            let list = self.remote.list(&source).await.map_err(|error| failed(&kind.plural(), error))?;
            look.lists.push((source, list));
        }
        Ok(look)
    }
}

/// Children that are being deleted, of the kinds that `look` does not list.
fn lingering(world: &World, plan: &Plan) -> Vec<Object> {
    let awaiting: Vec<Key> = plan.awaiting_deletion();
    let children = awaiting.iter().flat_map(|key| world.children(key)).map(|(child, _)| child);
    let lingering = children.filter(|it| it.is_deleting() && !matches!(it.key.kind, Kind::Pod | Kind::StatefulSet));
    lingering.map(|child| Object::clone(child)).collect()
}

fn take_in(intake: &mut Intake, world: &mut World, look: Look) {
    for (held, found) in look.objects {
        match found {
            Some(object) => intake.reply(world, object, look.begun),
            None => _ = intake.deleted(world, &held),
        }
    }
    look.lists.into_iter().for_each(|(source, list)| intake.list(world, source, Ok(list)));
}
