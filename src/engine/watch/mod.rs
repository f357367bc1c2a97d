//! The loop as an operator: stand by, lead while the Lease lasts, stand by again.

mod cache;
mod schedule;
mod status_board;

use super::debounce::Debounce;
use super::observe::{self, ObserveError};
use super::run::{Landing, Run};
use super::{Live, Remote};
use crate::api::names::label;
use crate::api::{Kind, Part, official};
use crate::api_error::ApiError;
use crate::cluster::lease::{Attempt, Contender, Lease};
use crate::plan::{Op, Options, PlanCache};
use crate::settings::Overrides;
use crate::shutdown::{Interruption, Shutdown};
use crate::text::printable;
use crate::world::{Query, Source, World};
use cache::Cache;
use futures::FutureExt;
use schedule::Schedule;
use status_board::StatusBoard;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// A pass ends when nothing is left to do, or after this long, so that a call that hangs does not delay reporting.
const LONGEST_PASS: Duration = Duration::from_secs(1);
const LOOK_AGAIN: Duration = Duration::from_secs(2);

/// Why this process does not lead.
#[derive(Debug, thiserror::Error)]
enum Reason {
    #[error("ConfigMap tsk8s has the annotation tsk8s/paused")]
    Paused,
    #[error(transparent)]
    OfficialOperator(official::Running),
    #[error("TSK8S_GATEWAY has changed, so everything is listed anew")]
    OtherKinds,
    #[error("the Lease is held by {0}")]
    LeaseHeld(String),
    #[error(transparent)]
    Unreadable(#[from] ObserveError),
    #[error("cannot {0}: {1}")]
    Request(&'static str, ApiError),
    #[error(transparent)]
    Interrupted(#[from] Interruption),
}

impl Reason {
    /// Whether the process is fit to take over, as soon as the reason goes.
    fn is_healthy(&self) -> bool {
        matches!(self, Reason::Paused | Reason::OfficialOperator(_) | Reason::LeaseHeld(_))
    }
}

/// The result of a check that only the Lease keeps this process from leading: a `World` with just the settings, and the
/// time of the check.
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
        // Kept from one term to the next, so that losing the Lease does not reset the count for `--max-removals`.
        let mut history = Default::default();
        while let Ok((mut world, lease)) = self.shutdown.unless(self.stand_by(&mut contender)).await {
            tracing::info!("leading");
            self.live.write_during(&lease.tenure);
            world.history = history;
            // A signal ends the term, but the Lease is held until the write in flight has finished.
            let term = Shutdown::default();
            let end_term = async {
                term.request(self.shutdown.unless(lease.tenure.ended.requested()).await.unwrap_or_else(|why| why));
                std::future::pending().await
            };
            let ended = tokio::select! {
                why = self.lead(&mut world, &term) => why,
                why = end_term => why,
            };
            tracing::info!("no longer leading: {}", printable(&ended.to_string()));
            super::measure::forget_resources();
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

    /// The Lease is polled often, so one clearance is `kept` and reused for a few attempts.
    async fn try_to_lead(
        &self,
        contender: &mut Contender,
        kept: &mut Option<Clearance>,
    ) -> Result<(World, Lease), Reason> {
        let clearance = match kept.take() {
            Some(clearance) if clearance.given.elapsed() < LOOK_AGAIN * 3 => clearance,
            _ => self.clearance().await?,
        };
        match contender.attempt().await.map_err(|error| Reason::Request("read the Lease", error))? {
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
        // The full check follows the first list. This cheaper one avoids taking the Lease only to release it again.
        let source =
            Source { selector: format!("!{}", label::MANAGED), ..Source::within(Kind::Pod, &self.overrides.namespace) };
        let pods = self.live.list(&source).await.map_err(|error| Reason::Request("list pods", error))?;
        match official::running(pods.iter().flat_map(|list| &list.objects)) {
            Some(running) if !self.options.force => Err(Reason::OfficialOperator(running)),
            _ => Ok(Clearance { world, given: Instant::now() }),
        }
    }

    /// Returns why it stopped leading.
    async fn lead(&self, world: &mut World, term: &Shutdown) -> Reason {
        let fill = observe::fill_once_permitted(self.live, self.overrides, world, true, async { Ok(()) });
        if let Err(why) = term.unless(fill).await.unwrap_or_else(|why| Err(why.into())) {
            return why;
        }
        world.facts.edit().forget_late();
        let (mut run, mut status_board) =
            (Run::new(self.live, term, self.concurrency, &self.options), StatusBoard::default());
        run.plan_cache = PlanCache::with_exposures();
        let events = status_board.event_writer(self.live).then(|()| std::future::pending());
        let why = tokio::select! {
            why = self.follow(world, &mut run, &mut status_board, term) => why,
            why = events => why,
        };
        run.wind_down(world, |batch| status_board::tell_of(&batch)).await;
        why
    }

    async fn follow(
        &self,
        world: &mut World,
        run: &mut Run<'_>,
        status_board: &mut StatusBoard,
        term: &Shutdown,
    ) -> Reason {
        let (mut cache, mut schedule) = (Cache::new(&self.live.cluster), Schedule::new(self.resync));
        let mut pass_began = None;
        loop {
            let began = *pass_began.get_or_insert_with(Instant::now);
            let settings = world.settings.clone();
            if let Some(why) = self.objection(world) {
                return why;
            }
            if !observe::reconfigure(self.live, world).is_empty() || settings != world.settings {
                run.cancel_batches(world);
            }
            cache.watch_all_that_is_listed(world);
            let round = run.plan(world);
            let planned = round.ledger.iter().chain(&round.resources).map(|it| &it.key).chain(&round.gone);
            for key in planned.filter(|key| !run.is_in_flight(key) && world.failure(key).is_none()) {
                schedule.forgive(key);
            }
            status_board.add_round(world, round);

            let (due, mut debounce) = (schedule.next(world, &status_board.plan), Debounce::default());
            let pass_ends = if run.is_idle() { began } else { began + LONGEST_PASS };
            loop {
                self.is_ready.store(cache.is_current(), Ordering::Relaxed);
                let now = Instant::now();
                if let Some(began) = pass_began.take_if(|_| pass_ends <= now) {
                    status_board.publish(world, now - began);
                }
                if due <= now {
                    self.start_scheduled_work(world, run, &mut schedule, status_board);
                    break;
                }
                if debounce.is_due() {
                    break;
                }
                let alarm = if pass_began.is_some() { due.min(pass_ends) } else { due };
                let has_news = tokio::select! {
                    why = term.requested() => return why.into(),
                    Some(event) = cache.next() => cache.take(world, &mut run.intake, event),
                    landing = run.next() => {
                        take_result(world, run, &mut schedule, landing);
                        true
                    }
                    () = debounce.until_due() => false,
                    () = sleep_until(alarm) => false,
                };
                if has_news {
                    debounce.note_event(run.rest());
                }
            }
        }
    }

    /// Retries and queries that are due, and the full pass of each `--resync`.
    fn start_scheduled_work(
        &self,
        world: &mut World,
        run: &mut Run,
        schedule: &mut Schedule,
        status_board: &mut StatusBoard,
    ) {
        let due = schedule.take_due(world);
        if due.is_full_pass {
            run.plan_cache.invalidate_all();
            run.streaks.begin_full_pass();
            status_board.note_full_pass();
            run.ask(world, world.host_questions(world.resources()));
            // No watch covers the namespace, whose Pod Security level may have changed.
            run.ask(world, [Query::Absence(Kind::Namespace.key("", &self.overrides.namespace))]);
        }
        run.ask(world, due.questions);
    }

    fn objection(&self, world: &mut World) -> Option<Reason> {
        if let Err(error) = world.refresh_settings(self.overrides) {
            return Some(Reason::Unreadable(error.into()));
        }
        crate::logging::set_debug(world.settings.debug);
        if world.is_paused() {
            return Some(Reason::Paused);
        }
        if world.settings.gateway != world.lists_gateways() {
            return Some(Reason::OtherKinds);
        }
        if self.options.force { None } else { world.official_operator().map(Reason::OfficialOperator) }
    }
}

/// Takes in the answer to a query, or the result of a batch of writes.
fn take_result(world: &mut World, run: &mut Run, schedule: &mut Schedule, landing: Landing) {
    let Some(batch) = run.land(world, landing) else { return };
    status_board::tell_of(&batch);
    schedule.note_write();
    // A status changes when a Tailscale Service begins to be advertised, which is when its hosts may need approval.
    if batch.changes.iter().any(|change| matches!(change.op, Op::Update { part: Part::Status, .. })) {
        run.ask(world, world.host_questions([&batch.key]));
    }
}
