//! The results of planning: a `Round`, and the `Plan` that sums up all rounds of a run.

use super::health::metrics::HealthMetrics;
use super::rollout::waves::{PendingWaves, RolloutState};
use super::{Action, Change, Op, Options};
use crate::api::{Key, Part};
use crate::json::patch_between;
use crate::reconcilers::{Endpoint, ExposureSet, ResourceState};
use crate::workloads::{NotReadyReason, Warning};
use crate::world::{Query, ReadGap, World};
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Resource {
    pub key: Key,
    /// Set only when the files describe several clusters.
    pub cluster: Option<Arc<str>>,
    pub state: ResourceState,
    pub changes: Vec<Change>,
    pub warnings: Vec<Warning>,
    pub endpoints: Vec<Endpoint>,
    pub health_metrics: HealthMetrics,
    /// A restart that waits for a later wave.
    pub later: Option<Box<Change>>,
    /// Taken out by the round as soon as the resource has been planned.
    pub(super) rollout: Option<Box<RolloutState>>,
    /// Objects that are as they should be.
    pub unchanged: usize,
    /// Pods or other children are on their way out, and the rest follows once they are gone.
    pub awaits_deletion: bool,
    /// Its workload is held back until its Pods have their rights.
    pub awaits_rights: bool,
    /// The resource is invalid or waiting as a whole, so it keeps what it has and gets nothing new. Some errors affect
    /// only a part of a resource, and do not stop it.
    pub is_stopped: bool,
    /// Its teardown counts towards `--max-removals`.
    pub is_counted_removal: bool,
    /// False for the ledger, for leftovers, and for another controller's object that only gets a warning.
    pub is_ours: bool,
    /// Its changes wait until the ledger has been written.
    pub edits_ledger: bool,
}

impl Resource {
    pub fn new(key: &Key, state: ResourceState) -> Resource {
        let (changes, warnings, endpoints, health_metrics, later, rollout) = Default::default();
        Resource {
            key: key.clone(),
            cluster: None,
            state,
            changes,
            warnings,
            endpoints,
            health_metrics,
            later,
            rollout,
            unchanged: 0,
            awaits_deletion: false,
            awaits_rights: false,
            is_stopped: false,
            is_counted_removal: false,
            is_ours: true,
            edits_ledger: false,
        }
    }

    pub fn title(&self) -> String {
        self.cluster.as_ref().map_or_else(|| self.key.to_string(), |cluster| format!("{} ({cluster})", self.key))
    }

    pub fn count(&self, action: Action) -> usize {
        self.changes.iter().filter(|change| change.action() == action).count()
    }

    /// Adds a write. Several writes to one object are merged, since a reader thinks of them as one change.
    fn add(&mut self, change: Change) {
        let target = change.target();
        let earlier = self.changes.iter_mut().rfind(|earlier| earlier.target() == target);
        let (Some(earlier), Op::Update { before, after, .. }) = (earlier, &change.op) else {
            return self.changes.push(change);
        };
        let (Op::Create(last) | Op::Update { after: last, .. }) = &mut earlier.op else {
            return self.changes.push(change);
        };
        *last = Arc::new(
            last.edited(|value| json_patch::merge(value, &patch_between(&before.to_value(), &after.to_value()))),
        );
        match earlier.op {
            Op::Update { part: Part::Status, .. } => earlier.reasons = change.reasons,
            _ if earlier.is_adoption => earlier.reasons = change.reasons,
            Op::Update { .. } => {
                for reason in change.reasons {
                    if !earlier.reasons.contains(&reason) {
                        earlier.reasons.push(reason);
                    }
                }
            }
            _ => {}
        }
        earlier.is_adoption &= change.is_adoption;
        earlier.new_key = earlier.new_key.take().or(change.new_key);
    }
}

/// The changes that can be made now. Whatever depends on them is left for the next round.
#[derive(Default)]
pub struct Round {
    pub ledger: Option<Resource>,
    /// The resources that were planned. For the others, the result of an earlier round still holds.
    pub resources: Vec<Resource>,
    /// The resources that no longer need reporting.
    pub gone: Vec<Key>,
    /// The resources that cannot be planned until one of `queries` is answered.
    pub awaited: Vec<(Key, ResourceState)>,
    /// Writes that go ahead although their resource awaits an answer: closings, and a group's entries for its members.
    pub for_others: Vec<Resource>,
    /// What the proxies serve, for resources where that may have changed. See `PlanCache::with_exposures`.
    pub served_exposures: Option<Vec<(Key, Option<ExposureSet>)>>,
    /// This field and those below cover all resources, and not only those that were planned.
    pub queries: BTreeSet<Query>,
    pub gaps: BTreeSet<ReadGap>,
    pub notes: Vec<String>,
    pub wake: Option<Timestamp>,
    pub awaits_outside: bool,
    pub pending_waves: PendingWaves,
    /// Some resources have just got their turn to restart, so the next round has more to do.
    pub is_unfinished: bool,
}

impl Round {
    /// Counts the teardowns and reclaims that this round begins towards `--max-removals`.
    pub fn note_removals(&self, world: &mut World) {
        for resource in self.resources.iter().filter(|resource| resource.is_counted_removal) {
            world.history.edit().removals.entry(resource.key.clone()).or_insert(world.now);
        }
        for change in self.resources.iter().flat_map(|resource| &resource.changes).filter(|change| change.is_reclaim) {
            if let Op::DeleteDevice { device, .. } = &change.op {
                world.history.edit().reclaimed.entry(device.node_id.clone()).or_insert(world.now);
            }
        }
    }

    /// Takes out each resource's changes, the ledger's first.
    pub fn take_batches(&mut self) -> Vec<Batch> {
        let resources = self.ledger.iter_mut().chain(&mut self.resources).chain(&mut self.for_others);
        let batch = |resource: &mut Resource| Batch {
            key: resource.key.clone(),
            changes: std::mem::take(&mut resource.changes),
            awaits_ledger: resource.edits_ledger,
        };
        resources.filter(|resource| !resource.changes.is_empty()).map(batch).collect()
    }
}

/// One resource's changes of one round, which are made in order.
pub struct Batch {
    pub key: Key,
    pub changes: Vec<Change>,
    pub awaits_ledger: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub resources: BTreeMap<Key, Resource>,
    /// What could not be read: a failure, or merely beyond this run's rights.
    pub gaps: BTreeSet<ReadGap>,
    pub notes: Vec<String>,
    pub is_paused: bool,
    /// A preview gave up, since each round led to another.
    pub did_not_converge: bool,
    /// When time alone will give more to do.
    pub wake: Option<Timestamp>,
    /// Something waits for a change that no Kubernetes watch will report, such as one on a tailnet.
    pub awaits_outside: bool,
    pub pending_waves: PendingWaves,
    /// The states of resources that still lack an answer, in case the run ends before it comes.
    awaited: BTreeMap<Key, ResourceState>,
}

impl Plan {
    /// Each resource takes the state of the latest round. Changes and warnings accumulate.
    pub fn add_round(&mut self, round: Round) {
        round.gone.iter().for_each(|key| self.retire(key));
        self.awaited.extend(round.awaited);
        round.ledger.into_iter().chain(round.resources).for_each(|resource| self.add_resource(resource));
        self.gaps.extend(round.gaps);
        (self.wake, self.awaits_outside, self.pending_waves) = (round.wake, round.awaits_outside, round.pending_waves);
        round.notes.into_iter().for_each(|note| self.note(note));
    }

    fn retire(&mut self, key: &Key) {
        self.awaited.remove(key);
        if let Some(held) = self.resources.get_mut(key).filter(|held| held.is_ours) {
            (held.state, held.awaits_deletion) = (ResourceState::Removed, false);
        }
    }

    fn add_resource(&mut self, mut latest: Resource) {
        self.awaited.remove(&latest.key);
        if !latest.is_ours {
            self.retire(&latest.key);
        }
        let changes = std::mem::take(&mut latest.changes);
        let held = self.resources.entry(latest.key.clone()).or_insert_with(|| latest.clone());
        changes.into_iter().for_each(|change| held.add(change));
        let known = HashSet::<&Warning>::from_iter(&held.warnings);
        latest.warnings.retain(|warning| !known.contains(warning));
        held.warnings.append(&mut latest.warnings);
        if latest.is_ours || !held.is_ours {
            (held.is_stopped, held.health_metrics, held.later) =
                (latest.is_stopped, latest.health_metrics, latest.later);
            (held.state, held.endpoints, held.awaits_deletion) =
                (latest.state, latest.endpoints, latest.awaits_deletion);
        }
        held.unchanged = held.unchanged.min(latest.unchanged);
    }

    /// Adds changes that were made.
    pub fn add_batch(&mut self, Batch { key, changes, .. }: Batch) {
        let held = self.resources.entry(key.clone()).or_insert_with(|| Resource::new(&key, ResourceState::Ready));
        held.changes.reserve_exact(changes.len());
        changes.into_iter().for_each(|change| held.add(change));
    }

    /// Keeps only the current state of each resource, for `watch`, whose plan would otherwise grow for ever.
    pub fn replace_with(&mut self, round: Round) {
        round.gone.iter().for_each(|key| drop(self.resources.remove(key)));
        for (key, state) in round.awaited {
            self.resources.entry(key.clone()).or_insert_with(|| Resource::new(&key, state));
        }
        self.resources.extend(round.ledger.into_iter().chain(round.resources).map(|it| (it.key.clone(), it)));
        (self.gaps, self.notes) = (round.gaps, round.notes);
        (self.wake, self.awaits_outside, self.pending_waves) = (round.wake, round.awaits_outside, round.pending_waves);
    }

    /// Adds what is true of the run as a whole, once it has ended.
    pub fn conclude(&mut self, world: &World, options: &Options) {
        for (key, state) in std::mem::take(&mut self.awaited) {
            self.resources.entry(key.clone()).or_insert_with(|| Resource::new(&key, ResourceState::Ready)).state =
                state;
        }
        // A failure can outlast its resource, as when a finalizer was removed but the reply was lost.
        for (key, failure) in world.failures() {
            self.resources.entry(key.clone()).and_modify(|it| it.state = ResourceState::failed(&failure.message));
        }
        self.is_paused = world.is_paused() && !options.ignores_global_pause();
        world.notes().into_iter().for_each(|note| self.note(note));
    }

    /// For a preview of a live cluster.
    pub fn add_what_the_cluster_shows(&mut self, world: &World) {
        self.notes.extend(world.official_operator().map(|running| running.to_string()));
        if world.secrets_unreadable() {
            // If Secrets cannot be read, one that is missing from the `World` may still exist.
            for resource in self.resources.values_mut() {
                if world.get(&resource.key).is_none_or(|it| it.has_our_finalizer()) {
                    resource.changes.retain(|change| !change.is_unchecked);
                }
            }
        }
    }

    /// Adds a later pass of the same run.
    pub fn add_plan(&mut self, later: Plan) {
        self.add_round(Round {
            gone: self.resources.keys().cloned().collect(),
            resources: later.resources.into_values().collect(),
            gaps: later.gaps,
            notes: later.notes,
            wake: later.wake,
            awaits_outside: later.awaits_outside,
            pending_waves: later.pending_waves,
            ..Round::default()
        });
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.resources.values().flat_map(|resource| &resource.changes)
    }

    pub fn has_changes(&self) -> bool {
        self.changes().next().is_some()
    }

    pub fn count(&self, action: Action) -> usize {
        self.resources.values().map(|resource| resource.count(action)).sum()
    }

    pub fn unchanged(&self) -> usize {
        self.resources.values().map(|resource| resource.unchanged).sum()
    }

    pub fn awaiting_deletion(&self) -> Vec<Key> {
        self.resources.values().filter(|resource| resource.awaits_deletion).map(|it| it.key.clone()).collect()
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Resource> {
        self.resources.values().filter(|resource| resource.state.is_waiting())
    }

    pub fn degraded(&self) -> impl Iterator<Item = &Resource> {
        self.resources.values().filter(|resource| !resource.state.health_issues().is_empty())
    }

    /// Each thing that makes the run fail, opening with the name of the object at fault.
    pub fn errors(&self, ignore_invalid: bool) -> Vec<String> {
        let is_error = |resource: &&Resource| match resource.state.not_ready_reason() {
            Some(NotReadyReason::Invalid(_)) => !ignore_invalid,
            Some(NotReadyReason::Failed(_)) => true,
            _ => false,
        };
        let of_resources =
            self.resources.values().filter(is_error).map(|it| format!("{}: {}", it.title(), it.state.detail()));
        self.gaps.iter().filter(|gap| gap.is_failure()).map(|gap| gap.why.clone()).chain(of_resources).collect()
    }
}
