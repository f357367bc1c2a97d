//! The loop as an operator: stand by, lead while the Lease lasts, stand by again.

mod cache;
mod schedule;

use super::events::Reporter;
use super::observe::{self, ObserveError};
use super::{Live, Remote, Writer, update_metrics};
use crate::access::{self, Entry};
use crate::api::names::label;
use crate::api::{Key, Kind, official};
use crate::cluster::lease::{Attempt, Contender, Lease};
use crate::fault::Fault;
use crate::plan::{Options, Plan};
use crate::settings::Overrides;
use crate::shutdown::{Interruption, Shutdown};
use crate::text::{listed, printable};
use crate::world::{Source, World};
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

/// Why this process does not lead.
#[derive(Debug, thiserror::Error)]
enum Reason {
    #[error("ConfigMap tsk8s has the annotation tsk8s/paused")]
    Paused,
    #[error(transparent)]
    OfficialOperator(official::Running),
    #[error("the Lease is held by {0}")]
    LeaseHeld(String),
    #[error(transparent)]
    Unreadable(#[from] ObserveError),
    #[error("cannot {0}: {1}")]
    Request(&'static str, Fault),
    #[error(transparent)]
    Interrupted(#[from] Interruption),
}

impl Reason {
    /// Whether the process is fit to take over, as soon as the reason goes.
    fn is_healthy(&self) -> bool {
        matches!(self, Reason::Paused | Reason::OfficialOperator(_) | Reason::LeaseHeld(_))
    }
}

/// A `World` with only the settings, and when it was found that nothing but the Lease stands in the way.
struct Clearance {
    world: World,
    given: Instant,
}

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
        let mut history = Default::default();
        while let Ok((mut world, lease)) = self.shutdown.unless(self.stand_by(&mut contender)).await {
            tracing::info!("leading");
            self.live.write_during(&lease.tenure);
            world.history = history;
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
            tracing::info!("no longer leading: {}", printable(&ended.to_string()));
            history = std::mem::take(&mut world.history);
            lease.release().await;
            let _ = self.shutdown.unless(tokio::time::sleep(LOOK_AGAIN)).await;
        }
    }

    async fn stand_by(&self, contender: &mut Contender) -> (World, Lease) {
        let (mut told, mut clearance) = (String::new(), None);
        loop {
            let reason = match self.try_to_lead(contender, &mut clearance).await {
                Ok(won) => {
                    self.is_ready.store(false, Ordering::Relaxed);
                    return won;
                }
                Err(reason) => reason,
            };
            self.is_ready.store(reason.is_healthy(), Ordering::Relaxed);
            if reason.to_string() != told {
                told = reason.to_string();
                tracing::info!("standing by: {}", printable(&told));
            }
            let pause = if let Reason::LeaseHeld(_) = reason { Duration::ZERO } else { LOOK_AGAIN };
            tokio::join!(tokio::time::sleep(pause), contender.pause());
        }
    }

    /// The Lease is polled often, so a clearance is `kept` for a few attempts.
    async fn try_to_lead(
        &self,
        contender: &mut Contender,
        kept: &mut Option<Clearance>,
    ) -> Result<(World, Lease), Reason> {
        let clearance = match kept.take() {
            Some(clearance) if clearance.given.elapsed() < LOOK_AGAIN * 3 => clearance,
            _ => self.clearance().await?,
        };
        match contender.attempt().await.map_err(|fault| Reason::Request("read the Lease", fault))? {
            Attempt::Won(lease) => Ok((clearance.world, *lease)),
            Attempt::HeldBy(holder) => {
                *kept = Some(clearance);
                Err(Reason::LeaseHeld(holder))
            }
        }
    }

    async fn clearance(&self) -> Result<Clearance, Reason> {
        let world = observe::settings(self.live, self.overrides).await?;
        if world.is_paused() {
            return Err(Reason::Paused);
        }
        // The full check comes with the first list. This one spares taking the Lease only to give it back.
        let source =
            Source { selector: format!("!{}", label::MANAGED), ..Source::within(Kind::Pod, &self.overrides.namespace) };
        let pods = self.live.list(&source).await.map_err(|fault| Reason::Request("list pods", fault))?;
        match official::running(pods.iter().flat_map(|list| &list.objects)) {
            Some(running) if !self.options.force => Err(Reason::OfficialOperator(running)),
            _ => Ok(Clearance { world, given: Instant::now() }),
        }
    }

    /// Fails with the reason why it stopped leading.
    async fn lead(&self, world: &mut World, term: &Shutdown) -> Result<std::convert::Infallible, Reason> {
        let versions = term.unless(observe::fill(self.live, self.overrides, world)).await??;
        let mut cache = Cache::new(&self.live.cluster, versions);
        let writer =
            Writer { remote: self.live, shutdown: term, concurrency: self.concurrency, patience: Duration::ZERO };
        let (mut schedule, mut reporter, mut told) = (Schedule::new(self.resync), Reporter::default(), BTreeSet::new());
        let mut open = access::served(world);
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
            log_access(&mut open, access::served(world));
            update_metrics(&plan, started.elapsed());
            if let Some(why) = objection.or(term.reason().map(Reason::Interrupted)) {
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

    fn objection(&self, world: &mut World) -> Option<Reason> {
        if let Err(error) = world.refresh_settings(self.overrides) {
            return Some(Reason::Unreadable(error.into()));
        }
        crate::logging::set_debug(world.settings.debug);
        if world.is_paused() {
            return Some(Reason::Paused);
        }
        if self.options.force { None } else { world.official_operator().map(Reason::OfficialOperator) }
    }
}

fn log_access(open: &mut Vec<Entry>, now: Vec<Entry>) {
    for change in access::changes(open, &now) {
        let resource = printable(&change.entry.exposure.resource.to_string());
        tracing::info!(%resource, marks = %listed(change.marks.iter().map(|mark| mark.word())), "access: {}", printable(&change.to_string()));
    }
    *open = now;
}

/// Logs each change, and each error, warning and note once for as long as it lasts.
fn log(plan: &Plan, told: &mut BTreeSet<String>) {
    let mut lines: BTreeSet<String> = plan.errors(false).into_iter().chain(plan.notes.iter().cloned()).collect();
    for resource in plan.resources.values() {
        for change in &resource.changes {
            let line = format!("{} {}: {}", change.action().word(), change.target(), change.reason());
            tracing::info!(resource = %printable(&resource.key.to_string()), "{}", printable(&line));
        }
        lines.extend(resource.warnings.iter().map(|warning| format!("{}: {}", resource.key, warning.problem)));
    }
    lines.difference(told).for_each(|line| tracing::warn!("{}", printable(line)));
    *told = lines;
}
