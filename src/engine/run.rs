//! Plans rounds while the queries and writes of earlier ones are in flight. Each resource has at most one batch in
//! flight, and a slow one delays only that resource.

use super::Remote;
use super::apply::WriteError;
use super::batch::{self, Sent};
use super::intake::Intake;
use super::lanes::{Lane, Lanes};
use super::learn::{self, Reply};
use super::streaks::{MOST_BATCHES, Streaks};
use crate::api::{Key, Kind, names};
use crate::plan::{self, Batch, InFlight, Options, PlanCache, Round};
use crate::shutdown::Shutdown;
use crate::world::{Query, Tick, World};
use jiff::Timestamp;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;
use tokio::time::Instant;

const MOST_CONFLICTS: u32 = 6;
const QUESTIONS_AT_ONCE: usize = 32;
/// Events are gathered for a few times as long as the last round took, so that planning never crowds out the writes.
const SHORTEST_REST: Duration = Duration::from_millis(10);
const LONGEST_REST: Duration = Duration::from_millis(150);

pub struct Run<'a> {
    options: &'a Options,
    pub plan_cache: PlanCache,
    pub intake: Intake,
    /// Each job carries the tick at which it was started.
    batches: Lanes<'a, (Batch, Tick), (Sent, Tick)>,
    questions: Lanes<'a, (Query, Tick), (Reply, Tick)>,
    in_flight: InFlight,
    pub streaks: Streaks,
    /// A batch that was started before this tick is cancelled after its current write.
    cancelled_before: Rc<Cell<Tick>>,
    /// Another round is due although no request has finished, for example to report a failure.
    has_news: bool,
    rest: Duration,
    /// A reply has shown that somebody edited a resource.
    pub has_seen_an_edit: bool,
}

impl<'a> Run<'a> {
    pub fn new(remote: &'a impl Remote, shutdown: &'a Shutdown, concurrency: usize, options: &'a Options) -> Run<'a> {
        let cancelled_before = Rc::new(Cell::new(0));
        let since = cancelled_before.clone();
        let batches = Lanes::new(concurrency, move |(batch, tick): (Batch, Tick)| {
            let since = since.clone();
            let goes_on = move || shutdown.reason().is_none() && since.get() < tick;
            Box::pin(async move { (batch::send(remote, batch, goes_on).await, tick) })
        });
        let questions = Lanes::new(QUESTIONS_AT_ONCE, move |(query, tick)| {
            Box::pin(async move { (learn::ask(remote, query).await, tick) })
        });
        let (plan_cache, intake, in_flight, streaks) = Default::default();
        Run {
            options,
            plan_cache,
            intake,
            batches,
            questions,
            in_flight,
            streaks,
            cancelled_before,
            has_news: false,
            rest: SHORTEST_REST,
            has_seen_an_edit: false,
        }
    }

    /// Plans a round, starts its queries and batches, and returns the rest of it.
    pub fn plan(&mut self, world: &mut World) -> Round {
        let started = Instant::now();
        world.now = world.now.max(Timestamp::now());
        self.withdraw(|batch| world.has_news_of(&batch.key));
        if self.is_idle() {
            self.intake.forget_before(world.next_tick());
        }
        if self.intake.take_edits() {
            self.streaks.note_edit();
        }
        let mut round = plan::round(world, self.options, &mut self.plan_cache, &self.in_flight);
        round.note_removals(world);
        let settled = round.resources.iter().filter(|it| it.changes.is_empty()).map(|it| &it.key).chain(&round.gone);
        for key in settled.filter(|key| !self.in_flight.contains_key(key)) {
            self.streaks.end(key);
            world.history.edit().forget_replies(key);
        }
        self.ask(world, std::mem::take(&mut round.queries));
        self.has_news = round.is_unfinished;
        for batch in round.take_batches() {
            if self.streaks.is_stopped(&batch.key) {
                round.notes.push(format!("{}: there was still more to do after {MOST_BATCHES} rounds", batch.key));
            } else {
                self.hand_out(world, batch);
            }
        }
        tracing::debug!("planned {} resources in {:.1?}", round.resources.len(), started.elapsed());
        self.rest = (started.elapsed() * 3).clamp(SHORTEST_REST, LONGEST_REST);
        round
    }

    pub fn ask(&mut self, world: &mut World, queries: impl IntoIterator<Item = Query>) {
        let tick = world.next_tick();
        for query in queries.into_iter().filter(|query| world.facts.edit().put_question(query, tick)) {
            let lane = match (&query, query.tailnet()) {
                (Query::Hosts(id), _) => Lane::Hosts(id.tailnet.clone()),
                (_, Some(tailnet)) => Lane::Tailnet(tailnet.to_owned()),
                (Query::Addresses { .. } | Query::Routes { .. }, _) => Lane::Network,
                _ => Lane::Cluster,
            };
            self.questions.push(lane, (query, tick));
        }
    }

    fn hand_out(&mut self, world: &mut World, batch: Batch) {
        // A batch that is held back is planned again once the write that it waits for has completed.
        if self.in_flight.contains_key(&batch.key) || (batch.awaits_ledger && self.batches.is_busy(&Lane::Ledger)) {
            return;
        }
        if batch::is_backed_off(world, &batch) {
            self.has_news = true;
            return;
        }
        let lane = match batch.changes.iter().find_map(|change| change.tailnet()) {
            Some(tailnet) => Lane::Tailnet(tailnet.to_owned()),
            None if batch.key == world.local_key(Kind::ConfigMap, names::LEDGER) => Lane::Ledger,
            None => Lane::Cluster,
        };
        self.in_flight.insert(batch.key.clone(), batch.changes.iter().any(|change| change.new_key.is_some()));
        self.batches.push(lane, (batch, world.next_tick()));
    }

    /// Cancels batches that have not begun.
    fn withdraw(&mut self, is_meant: impl Fn(&Batch) -> bool) {
        self.batches.retain_waiting(|(batch, _)| !is_meant(batch) || self.in_flight.remove(&batch.key).is_none());
    }

    /// Cancels every batch, since the settings or credentials behind their plans have changed. Writes in flight are
    /// finished.
    pub fn cancel_batches(&mut self, world: &mut World) {
        self.cancelled_before.set(world.next_tick());
        self.withdraw(|_| true);
    }

    pub fn is_idle(&self) -> bool {
        !self.has_news && self.batches.is_empty() && self.questions.is_empty()
    }

    /// Whether everything in flight is waiting on something outside the cluster.
    pub fn is_done_with_the_cluster(&self) -> bool {
        [Lane::Ledger, Lane::Cluster].iter().all(|lane| !self.batches.is_busy(lane) && !self.questions.is_busy(lane))
    }

    pub fn is_in_flight(&self, key: &Key) -> bool {
        self.in_flight.contains_key(key)
    }

    /// How long to gather events before the next round.
    pub fn rest(&self) -> Duration {
        if self.is_idle() { SHORTEST_REST } else { self.rest }
    }

    /// Waits for a query or a batch to finish, and for ever if there is none. It is safe to cancel.
    pub async fn next(&mut self) -> Landing {
        if std::mem::take(&mut self.has_news) {
            return Landing::Nothing;
        }
        tokio::select! {
            biased;
            (reply, tick) = self.questions.next() => Landing::Reply(reply, tick),
            (sent, tick) = self.batches.next() => Landing::Batch(Box::new(sent), tick),
        }
    }

    /// Stores a result in the `World`. For a batch, returns the changes that were made.
    pub fn land(&mut self, world: &mut World, landing: Landing) -> Option<Batch> {
        match landing {
            Landing::Batch(sent, tick) => return Some(self.land_batch(world, *sent, tick)),
            Landing::Reply(Reply::List(source, list), tick) => {
                world.facts.edit().close_question(&Query::List(source.clone()), tick);
                self.intake.list(world, source, list);
            }
            Landing::Reply(Reply::Answer(query, answer, found), tick) => {
                if world.facts.edit().close_question(&query, tick) {
                    self.has_seen_an_edit |= found.iter().any(|object| object.key.kind.is_parent());
                    found.into_iter().for_each(|object| self.intake.reply(world, *object, tick));
                    world.facts.edit().learn(query, answer, tick);
                }
            }
            Landing::Nothing => {}
        }
        None
    }

    fn land_batch(&mut self, world: &mut World, sent: Sent, tick: Tick) -> Batch {
        world.now = world.now.max(Timestamp::now());
        batch::remember_replies(world, &sent);
        let Sent { mut batch, effects, error, has_seen_an_edit } = sent;
        self.has_seen_an_edit |= has_seen_an_edit;
        self.in_flight.remove(&batch.key);
        effects.into_iter().for_each(|effect| self.intake.effect(world, effect, tick));
        batch::remember(world, &mut batch.changes);
        // The ledger has no limit, since it is written as often as resources need it.
        if batch.key.kind.is_parent() {
            self.streaks.note_batch(&batch.key);
        }
        if let Some((change, error)) = error {
            let is_stale = matches!(error, WriteError::Stale);
            if !is_stale || self.streaks.note_conflict(&batch.key) >= MOST_CONFLICTS {
                let verb = if is_stale { "write" } else { change.action().word() };
                batch::fail(world, &batch.key, &change, format!("cannot {verb} {}: {error}", change.target()));
            }
        }
        batch
    }

    /// Lets the writes in flight end, and starts no other.
    pub async fn wind_down(mut self, world: &mut World, mut made: impl FnMut(Batch)) {
        self.cancel_batches(world);
        world.facts.edit().drop_questions();
        while !self.batches.is_empty() {
            let (sent, tick) = self.batches.next().await;
            made(self.land_batch(world, sent, tick));
        }
    }
}

pub enum Landing {
    Batch(Box<Sent>, Tick),
    Reply(Reply, Tick),
    Nothing,
}
