//! The loop as an operator: stand by, lead while the Lease lasts, stand by again.

mod cache;
mod schedule;

use super::events::Reporter;
use super::{Live, Remote, Writer, observe};
use crate::api::{Key, Kind};
use crate::cluster::lease::{Attempt, Contender, Lease};
use crate::plan::{Options, Plan};
use crate::settings::Overrides;
use crate::shutdown::Shutdown;
use crate::text::printable;
use crate::world::{Source, World, official_operator};
use cache::Cache;
use schedule::Schedule;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const DEBOUNCE: Duration = Duration::from_millis(15);
/// With more, a pass of their own saves little.
const MOST_NEWCOMERS: usize = 50;
const LOOK_AGAIN: Duration = Duration::from_secs(2);

pub struct Operator<'a> {
    pub live: &'a Live,
    pub overrides: &'a Overrides,
    pub options: Options,
    pub shutdown: &'a Shutdown,
    pub concurrency: usize,
    pub resync: Duration,
    /// Whether it is leading with a full cache, or could take over.
    pub is_ready: Arc<AtomicBool>,
}

impl Operator<'_> {
    pub async fn run(&self) {
        let mut contender = Contender::new(&self.live.cluster, &self.overrides.namespace, "watch");
        // Kept from one term to the next, so that losing the Lease does not reset the brake.
        let mut removals = Default::default();
        while let Ok((mut world, lease)) = self.shutdown.unless(self.stand_by(&mut contender)).await {
            tracing::info!("leading");
            self.live.write_during(&lease.tenure);
            world.removals = removals;
            // A signal ends the term but not the tenure, so the write in flight is finished.
            let term = Shutdown::default();
            let end_term = async {
                term.request(self.shutdown.unless(lease.tenure.ended.requested()).await.unwrap_or_else(|why| why));
                std::future::pending().await
            };
            let ended = tokio::select! {
                Err(why) = self.lead(&mut world, &term) => why,
                why = end_term => why,
            };
            tracing::info!("no longer leading: {}", printable(&ended));
            removals = std::mem::take(&mut world.removals);
            lease.release().await;
            let _ = self.shutdown.unless(tokio::time::sleep(LOOK_AGAIN)).await;
        }
    }

    async fn stand_by(&self, contender: &mut Contender) -> (World, Lease) {
        let mut told = String::new();
        let mut cleared: Option<(World, Instant)> = None;
        loop {
            let step = async {
                let (world, since) = match cleared.take().filter(|(_, since)| since.elapsed() < LOOK_AGAIN * 3) {
                    Some(cleared) => cleared,
                    None => match self.clearance().await? {
                        Ok(world) => (world, Instant::now()),
                        Err(why) => return Ok(Err((why, LOOK_AGAIN))),
                    },
                };
                Ok::<_, String>(
                    match contender.attempt().await.map_err(|fault| format!("cannot read the Lease: {fault}"))? {
                        Attempt::Won(lease) => Ok((world, *lease)),
                        Attempt::HeldBy(holder) => {
                            cleared = Some((world, since));
                            Err((format!("the Lease is held by {holder}"), Duration::ZERO))
                        }
                    },
                )
            };
            let step = step.await;
            self.is_ready.store(matches!(step, Ok(Err(_))), Ordering::Relaxed);
            let (why, pause) = match step {
                Ok(Ok(won)) => return won,
                Ok(Err(reason)) => reason,
                Err(fault) => (fault, LOOK_AGAIN),
            };
            if why != told {
                tracing::info!("standing by: {}", printable(&why));
                told = why;
            }
            tokio::join!(tokio::time::sleep(pause), contender.pause());
        }
    }

    /// The settings, or the reason not to lead now.
    async fn clearance(&self) -> Result<Result<World, String>, String> {
        let world = observe::settings(self.live, self.overrides).await?;
        if world.is_paused() {
            return Ok(Err(PAUSED.into()));
        }
        // The full check comes with the first list. This one spares taking the Lease only to give it back.
        let source = Source {
            namespace: self.overrides.namespace.clone(),
            selector: "!tailscale.com/managed".into(),
            ..Source::all(Kind::Pod)
        };
        let pods = self.live.list(&source).await.map_err(|fault| format!("cannot list pods: {fault}"))?;
        Ok(official_operator(pods.iter().flat_map(|list| &list.objects))
            .filter(|_| !self.options.force)
            .map_or(Ok(world), Err))
    }

    /// Fails with the reason why it stopped leading.
    async fn lead(&self, world: &mut World, term: &Shutdown) -> Result<std::convert::Infallible, String> {
        let ((), versions) = term.unless(observe::fill(self.live, self.overrides, world, async { Ok(()) })).await??;
        let mut cache = Cache::new(&self.live.cluster, versions);
        let writer =
            Writer { remote: self.live, shutdown: term, concurrency: self.concurrency, patience: Duration::ZERO };
        let (mut schedule, mut reporter, mut told) = (Schedule::new(self.resync), Reporter::default(), BTreeSet::new());
        self.is_ready.store(true, Ordering::Relaxed);
        loop {
            let (started, mut objection) = (Instant::now(), None);
            if schedule.begin_pass(world) {
                reporter = Reporter::default();
            }
            let newcomers = std::mem::take(&mut cache.newcomers);
            let only: Vec<Key> = newcomers.into_iter().filter(|key| world.is_newcomer(key)).collect();
            let mut feed = |world: &mut World, buried: &mut Vec<(Key, String)>| {
                cache.catch_up(world, buried);
                objection = self.objection(world);
                observe::reconfigure(self.live, world);
                objection.is_none()
            };
            // Planning everything takes a while in a large cluster, so what is new goes first.
            let mut plan = Plan::default();
            if (1..=MOST_NEWCOMERS).contains(&only.len()) {
                plan = writer.apply_fed(world, &Options { only, ..self.options.clone() }, Some(&mut feed)).await;
            }
            plan.add_plan(writer.apply_fed(world, &self.options, Some(&mut feed)).await);
            log(&plan, &mut told);
            super::record(&plan, started.elapsed());
            if let Some(why) = objection.or(term.reason()) {
                return Err(why);
            }
            term.unless(reporter.report(self.live, world, &plan)).await?;
            let due = schedule.end_pass(world, &plan);
            drop(plan);
            let news = async {
                if tokio::time::timeout_at(due, cache.news(world)).await.is_ok() {
                    tokio::time::sleep(DEBOUNCE).await;
                }
            };
            term.unless(news).await?;
        }
    }

    fn objection(&self, world: &mut World) -> Option<String> {
        let unusable = world.refresh_settings(self.overrides).err();
        crate::logging::set_debug(world.settings.debug);
        let paused = || world.is_paused().then(|| PAUSED.to_owned());
        unusable
            .or_else(paused)
            .or_else(|| official_operator(world.all(Kind::Pod).map(Arc::as_ref)).filter(|_| !self.options.force))
    }
}

const PAUSED: &str = "ConfigMap tsk8s has the annotation tsk8s/paused";

/// Logs each change, and each trouble once for as long as it lasts.
fn log(plan: &Plan, told: &mut BTreeSet<String>) {
    let mut troubles: BTreeSet<String> = plan.errors(false).into_iter().chain(plan.notes.iter().cloned()).collect();
    for resource in plan.resources.values() {
        for change in &resource.changes {
            let (action, object) = (change.action().word(), printable(&change.target()));
            tracing::info!(resource = %printable(&resource.key.to_string()), "{action} {object}: {}", printable(&change.reason));
        }
        troubles.extend(resource.warnings.iter().map(|warning| format!("{}: {}", resource.key, warning.problem)));
    }
    troubles.difference(told).for_each(|trouble| tracing::warn!("{}", printable(trouble)));
    *told = troubles;
}
