//! Runs jobs concurrently. Each server has a lane of its own, so one that hangs does not delay the others.

use futures::StreamExt;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use std::collections::{BTreeMap, VecDeque};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Other writes wait for the ledger, so it must never queue behind them.
    Ledger,
    Cluster,
    Tailnet(String),
    /// There can be one query for every Tailscale Service, and no plan waits for these.
    Hosts(String),
    /// DNS and probes.
    Network,
}

type Start<'a, J, T> = Box<dyn Fn(J) -> LocalBoxFuture<'a, T> + 'a>;

pub struct Lanes<'a, J, T> {
    width: usize,
    start: Start<'a, J, T>,
    queues: BTreeMap<Lane, Queue<J>>,
    running: FuturesUnordered<LocalBoxFuture<'a, (Lane, T)>>,
}

struct Queue<J> {
    waiting: VecDeque<J>,
    running: usize,
}

impl<'a, J, T: 'a> Lanes<'a, J, T> {
    pub fn new(width: usize, start: impl Fn(J) -> LocalBoxFuture<'a, T> + 'a) -> Self {
        Lanes { width, start: Box::new(start), queues: BTreeMap::new(), running: FuturesUnordered::new() }
    }

    pub fn push(&mut self, lane: Lane, job: J) {
        self.queues
            .entry(lane)
            .or_insert_with(|| Queue { waiting: VecDeque::new(), running: 0 })
            .waiting
            .push_back(job);
    }

    /// Keeps only some of the jobs that have not begun.
    pub fn retain_waiting(&mut self, mut keep: impl FnMut(&J) -> bool) {
        self.queues.values_mut().for_each(|queue| queue.waiting.retain(&mut keep));
    }

    pub fn is_busy(&self, lane: &Lane) -> bool {
        self.queues.get(lane).is_some_and(|queue| queue.running + queue.waiting.len() > 0)
    }

    pub fn is_empty(&self) -> bool {
        !self.queues.keys().any(|lane| self.is_busy(lane))
    }

    /// The next job to finish. With no jobs, this never returns. Jobs make progress only while it is awaited, and it is
    /// safe to cancel.
    pub async fn next(&mut self) -> T {
        for (lane, queue) in &mut self.queues {
            while queue.running < self.width
                && let Some(job) = queue.waiting.pop_front()
            {
                queue.running += 1;
                let (lane, work) = (lane.clone(), (self.start)(job));
                self.running.push(Box::pin(async { (lane, work.await) }));
            }
        }
        let Some((lane, result)) = self.running.next().await else { return std::future::pending().await };
        self.queues.entry(lane).and_modify(|queue| queue.running -= 1);
        result
    }
}
