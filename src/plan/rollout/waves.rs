//! Decides whose turn it is to restart for a shared change: first one healthy proxy, then a wave at a time.
//!
//! The settings and each ProxyClass have separate rollouts, and a resource that is in several waits for all of them.
//! Everything here is derived from the cluster, so a new process continues where the last one stopped.

use crate::api::Key;
use crate::settings::Portion;
use crate::text::{counted, some_of};
use std::collections::{BTreeMap, HashMap};

/// A resource's progress in the rollouts.
#[derive(Clone, Debug)]
pub struct RolloutState {
    pub restarted_for: Vec<String>,
    pub is_awaited: bool,
    pub pending: Option<Pending>,
}

/// A restart that the resource has yet to make.
#[derive(Clone, Debug)]
pub struct Pending {
    pub inputs: Vec<String>,
    pub condition: Condition,
    /// The resource's plan is incomplete, so `condition` is not certain.
    pub is_tentative: bool,
}

/// The health of a resource that waits to restart. Resources get their turns in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    /// The proxy has not come back from a staged restart, so this change may be the fix.
    BrokenByAChange,
    Healthy,
    BrokenBefore,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RestartTurn {
    /// The next wave waits until this proxy is back.
    Watched,
    Unwatched,
}

/// The restarts that are not yet due.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PendingWaves {
    /// The wave of each resource. The wave in progress is number 1.
    pub waves: BTreeMap<Key, usize>,
    /// The resources that they wait for.
    pub awaited: Vec<Key>,
}

impl PendingWaves {
    pub fn note(&self) -> Option<String> {
        let (count, awaited) = (counted(self.waves.len(), "later restart"), some_of(&self.awaited, 5));
        (!self.awaited.is_empty()).then(|| format!("{count}: waiting for {awaited} to come back, ready and connected"))
    }
}

#[derive(Default)]
pub struct Waves {
    rollout_states: BTreeMap<Key, RolloutState>,
    /// Each turn, with the inputs that it was given for. A turn lasts until the restart has been written.
    turns: HashMap<Key, (RestartTurn, Vec<String>)>,
}

/// One input's rollout.
#[derive(Default)]
struct Rollout<'a> {
    size: usize,
    /// At least one proxy has restarted with this input and come back.
    is_proven: bool,
    /// The resources that are restarting, or about to.
    awaited: Vec<&'a Key>,
    has_healthy_takers: bool,
    is_closed: bool,
    /// Turns given in this round, and places in later waves.
    given: usize,
    queued: usize,
}

impl Rollout<'_> {
    fn admits(&self, condition: Condition, most: Portion) -> bool {
        let is_open = !self.is_closed && self.awaited.is_empty();
        match condition {
            Condition::BrokenByAChange => true,
            Condition::Healthy => is_open && self.given < if self.is_proven { most.of(self.size) } else { 1 },
            // If there is no healthy proxy to try the change on, it may be the fix that the broken ones need.
            Condition::BrokenBefore => is_open && (self.is_proven || !self.has_healthy_takers),
        }
    }
}

impl Waves {
    pub fn turn_of(&self, key: &Key, inputs: &[String]) -> Option<RestartTurn> {
        self.turns.get(key).filter(|(_, given_for)| given_for == inputs).map(|(turn, _)| *turn)
    }

    pub fn set(&mut self, key: &Key, rollout_state: Option<RolloutState>) {
        let inputs = rollout_state
            .as_ref()
            .and_then(|rollout_state| rollout_state.pending.as_ref())
            .map(|pending| &pending.inputs);
        if self.turns.get(key).is_some_and(|(_, given_for)| Some(given_for) != inputs) {
            self.turns.remove(key);
        }
        _ = if let Some(rollout_state) = rollout_state {
            self.rollout_states.insert(key.clone(), rollout_state)
        } else {
            self.rollout_states.remove(key)
        };
    }

    /// Gives out turns. Returns the resources that got one, and the waves that remain.
    pub fn advance(&mut self, most: Portion) -> (Vec<Key>, PendingWaves) {
        let pending =
            self.rollout_states.iter().filter_map(|(key, rollout_state)| Some((key, rollout_state.pending.as_ref()?)));
        let mut queue = Vec::from_iter(pending.filter(|(key, _)| !self.turns.contains_key(key)));
        if queue.is_empty() {
            return Default::default();
        }
        // Cluster-scoped resources come last. A ProxyGroup carries the most traffic, so it is the worst place to try a
        // change.
        queue.sort_by_key(|(key, pending)| (pending.condition, !key.kind.is_namespaced()));
        let mut rollouts = rollouts(&self.rollout_states, &self.turns);
        let (mut admitted, mut pending_waves) = (Vec::new(), PendingWaves::default());
        for (key, Pending { inputs, condition, is_tentative }) in queue {
            let is_admitted = !is_tentative && inputs.iter().all(|input| rollouts[input].admits(*condition, most));
            let is_alone = inputs.iter().all(|input| rollouts[input].size == 1);
            let mut wave = 2;
            for input in inputs {
                let Some(rollout) = rollouts.get_mut(input) else { continue };
                if !is_admitted {
                    wave = wave.max(2 + rollout.queued / most.of(rollout.size));
                    rollout.queued += usize::from(*condition == Condition::Healthy);
                    pending_waves
                        .awaited
                        .extend(rollout.awaited.iter().filter(|_| rollout.queued <= 1).copied().cloned());
                } else if *condition == Condition::BrokenByAChange {
                    rollout.awaited.push(key);
                } else {
                    rollout.given += usize::from(*condition == Condition::Healthy);
                }
            }
            if is_admitted {
                let turn = if is_alone || *condition == Condition::BrokenBefore {
                    RestartTurn::Unwatched
                } else {
                    RestartTurn::Watched
                };
                self.turns.insert(key.clone(), (turn, inputs.clone()));
                admitted.push(key.clone());
            } else {
                pending_waves.waves.insert(key.clone(), wave);
            }
        }
        pending_waves.awaited.sort();
        pending_waves.awaited.dedup();
        (admitted, pending_waves)
    }
}

fn rollouts<'a>(
    rollout_states: &'a BTreeMap<Key, RolloutState>,
    turns: &HashMap<Key, (RestartTurn, Vec<String>)>,
) -> HashMap<&'a String, Rollout<'a>> {
    let mut rollouts: HashMap<&String, Rollout> = HashMap::new();
    for (key, rollout_state) in rollout_states {
        for input in &rollout_state.restarted_for {
            let rollout = rollouts.entry(input).or_default();
            rollout.size += 1;
            rollout.is_proven |= !rollout_state.is_awaited;
            rollout.awaited.extend(rollout_state.is_awaited.then_some(key));
        }
        let Some(pending) = &rollout_state.pending else { continue };
        for input in &pending.inputs {
            let rollout = rollouts.entry(input).or_default();
            rollout.size += 1;
            rollout.is_closed |= pending.is_tentative;
            rollout.has_healthy_takers |= pending.condition == Condition::Healthy;
            rollout.awaited.extend(turns.get(key).filter(|(turn, _)| *turn == RestartTurn::Watched).map(|_| key));
        }
    }
    rollouts
}
