//! Staged restarts: a change that many proxies share reaches one healthy proxy first, and then a wave at a time.
//!
//! This file decides what happens to one workload. `waves.rs` decides whose turn it is.

pub mod own_edits;
mod proof;
pub mod waves;

use super::change::{Change, Impact, Op};
use super::health::pods::Pods;
use super::planner::Planner;
use super::report::Resource;
use crate::api::names::annotation;
use crate::api::{Key, Object, kept};
use crate::workloads::standalone::Job;
use crate::workloads::{Child, TemplateHashes};
use crate::world::Applied;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use waves::{Condition, Pending, RestartTurn, RolloutState};

/// The annotation `tsk8s/rollout` on a workload. It is added to other writes, so that an upgrade causes none for it.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    #[serde(rename = "basis")]
    hashes: TemplateHashes,
    /// The hashes of the settings and the ProxyClass for which the workload was restarted in its turn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    restarted_for: Vec<String>,
    /// Its Pods have not been seen ready and connected since that restart.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_awaited: bool,
}

impl Record {
    fn of(workload: &Object) -> Option<Record> {
        serde_json::from_str(workload.annotation(annotation::ROLLOUT)?).ok()
    }

    fn added_to(&self, mut change: Change) -> Change {
        if let Op::Create(after) | Op::Update { after, .. } = &mut change.op {
            Arc::make_mut(after).record(annotation::ROLLOUT, self);
        }
        change
    }

    fn rollout_state(&self, pending: Option<Pending>) -> Option<Box<RolloutState>> {
        if pending.is_none() && self.restarted_for.is_empty() {
            return None;
        }
        Some(Box::new(RolloutState { restarted_for: self.restarted_for.clone(), is_awaited: self.is_awaited, pending }))
    }
}

/// The hashes of the settings and the ProxyClass that the workload's present template was not made from.
fn new_inputs(stored: Option<&Record>, wanted: &TemplateHashes) -> Vec<String> {
    let is_new = |input: &&String| stored.is_none_or(|stored| !stored.hashes.shared.contains(input));
    wanted.shared.iter().filter(is_new).cloned().collect()
}

/// Where a workload that exists is, with respect to the rollouts.
enum Stage {
    /// Its spec is as wanted. At most its record changes.
    UpToDate,
    /// The change restarts nothing, comes from the resource itself, or staging is off.
    ApplyNow(Change),
    /// The resource was scaled or given another target while a shared change has yet to reach it. Only that edit is
    /// applied, since the shared change may still be on trial elsewhere, or may have broken a proxy.
    ApplyOwnEdit(Object),
    /// The change is shared, and restarts the Pods once it is this workload's turn.
    SharedRestart(Change),
}

/// Whether the restart comes from a setting, a ProxyClass or an upgrade.
fn is_shared(before: &Object, after: &Object, held: Option<&Record>, hashes: &TemplateHashes) -> bool {
    let (Some(old), Some(new)) = (kept::Workload::of(before), kept::Workload::of(after)) else { return false };
    let is_drift = Applied::of(before).zip(Applied::of(after)).is_some_and(|(old, new)| old.hash == new.hash);
    if is_drift || old.spec.replicas != new.spec.replicas || new.spec.replicas == Some(0) {
        return false;
    }
    let target = |workload: kept::Workload| Job::forwarding(&workload.containers().next()?.env);
    // A proxy in userspace has its target in its config.
    let has_same_target = || target(old).zip(target(new)).is_none_or(|(old, new)| old == new);
    held.map_or_else(has_same_target, |held| held.hashes.own == hashes.own)
}

/// For a workload that needs no other write. Most differences in the record can wait for the next one.
fn update_of_record(live: &Arc<Object>, stored: &Record, record: &Record) -> Option<Change> {
    let must_be_recorded = stored.hashes.own != record.hashes.own || (stored.is_awaited && stored != record);
    if !must_be_recorded || live.is_deleting() {
        return None;
    }
    let mut after = Object::clone(live);
    after.record(annotation::ROLLOUT, record);
    let is_back = stored.is_awaited && !record.is_awaited;
    let reason =
        if is_back { "to record that it is back from its restart" } else { "to record what its Pods are made from" };
    Some(Change::update(live, after, reason))
}

impl Planner<'_, '_> {
    /// Returns the write to make now, given the `change` that would bring the resource's workload fully up to date.
    pub fn stage(
        &self,
        workload: &Child,
        hashes: &TemplateHashes,
        change: Option<Change>,
        resource: &mut Resource,
    ) -> Option<Change> {
        let Some(live) = self.cx.world.get(&workload.key) else {
            let first = Record { hashes: hashes.clone(), ..Record::default() };
            return change.map(|change| first.added_to(change));
        };
        let stored = Record::of(live);
        let record = self.current_record(&resource.key, stored.as_ref(), hashes);
        resource.rollout = record.rollout_state(None);

        match self.stage_of(&resource.key, live, stored.as_ref(), hashes, change) {
            Stage::UpToDate => update_of_record(live, &stored?, &record),
            Stage::ApplyNow(change) => Some(record.added_to(change)),
            Stage::ApplyOwnEdit(edited) => {
                let mut record = stored.unwrap_or_default();
                record.hashes.own.clone_from(&hashes.own);
                Some(record.added_to(Change::update(live, edited, "its own resource changed")))
            }
            Stage::SharedRestart(change) => {
                let mut inputs = new_inputs(stored.as_ref(), hashes);
                if inputs.is_empty() {
                    inputs.clone_from(&hashes.shared);
                }
                self.restart_in_turn(change, inputs, record, resource)
            }
        }
    }

    fn stage_of(
        &self,
        key: &Key,
        live: &Object,
        stored: Option<&Record>,
        hashes: &TemplateHashes,
        change: Option<Change>,
    ) -> Stage {
        let Some(change) = change else { return Stage::UpToDate };
        let can_be_staged = !self.cx.world.settings.max_restarts.is_everything()
            && change.disruption() == Some(Impact::RestartsPods)
            && Pods::of(self.cx.view, key).is_some();
        let (Op::Update { after, .. }, true) = (&change.op, can_be_staged) else { return Stage::ApplyNow(change) };
        if is_shared(live, after, stored, hashes) {
            return Stage::SharedRestart(change);
        }
        let is_running = kept::Workload::of(live).is_some_and(|workload| workload.spec.replicas != Some(0));
        if is_running
            && !new_inputs(stored, hashes).is_empty()
            && let Some(edited) = own_edits::alone(live, after)
        {
            return Stage::ApplyOwnEdit(edited);
        }
        Stage::ApplyNow(change)
    }

    /// The stored record, with the wanted hashes and with what is now known of the last restart.
    fn current_record(&self, key: &Key, stored: Option<&Record>, hashes: &TemplateHashes) -> Record {
        let mut record = Record { hashes: hashes.clone(), ..Record::default() };
        let Some(stored) = stored else { return record };
        record.is_awaited = stored.is_awaited && !self.is_back(key);
        // A proxy that a restart has broken also halts the rollout of every later change, until one of them mends it.
        let halted = if record.is_awaited { new_inputs(Some(stored), hashes) } else { Vec::new() };
        let counts = |input: &&String| stored.restarted_for.contains(input) || halted.contains(input);
        record.restarted_for = hashes.shared.iter().filter(counts).cloned().collect();
        record
    }

    /// Returns `change` if it is the resource's turn to restart for `inputs`, and otherwise keeps it for a later wave.
    fn restart_in_turn(
        &self,
        change: Change,
        inputs: Vec<String>,
        mut record: Record,
        resource: &mut Resource,
    ) -> Option<Change> {
        record.restarted_for.retain(|input| !inputs.contains(input));
        let condition = if record.is_awaited {
            Condition::BrokenByAChange
        } else if self.seems_to_work(&resource.key) {
            Condition::Healthy
        } else {
            Condition::BrokenBefore
        };
        let pending = Pending { inputs: inputs.clone(), condition, is_tentative: false };
        resource.rollout = record.rollout_state(Some(pending));
        match self.waves.turn_of(&resource.key, &inputs) {
            None => {
                resource.later = Some(Box::new(change));
                return None;
            }
            Some(RestartTurn::Unwatched) => record.is_awaited &= !record.restarted_for.is_empty(),
            Some(RestartTurn::Watched) => {
                record.restarted_for.extend(inputs);
                record.restarted_for.sort_by_key(|input| record.hashes.shared.iter().position(|it| it == input));
                record.is_awaited = true;
            }
        }
        Some(record.added_to(change))
    }

    /// For a resource that is paused or stopped. It does not restart, but the others still wait for its last restart.
    pub fn rollout_state_of_idle(&self, key: &Key) -> Option<Box<RolloutState>> {
        let (workload, _) = self.cx.world.children(key).find(|(child, _)| child.key.kind.is_workload())?;
        let record = Record::of(workload)?;
        Record { is_awaited: record.is_awaited && !self.is_back(key), ..record }.rollout_state(None)
    }

    /// Deletes one Pod at a time. All Pods before it must be ready, or the StatefulSet would not recreate it.
    pub fn restart_for_certificates(&self, key: &Key, wanted: &crate::workloads::Wanted) -> Option<Change> {
        let first = wanted.outdated_pods.first()?;
        for pod in Pods::of(self.cx.view, key)?.pods {
            let pod = pod.filter(|pod| !pod.object.is_deleting())?;
            if pod.object.key == *first {
                return Some(Change::delete(
                    pod.object,
                    "it holds a certificate that has been renewed, and will soon run out",
                ));
            }
            if !pod.is_ready() {
                break;
            }
        }
        None
    }

    /// For a resource whose workload is as wanted.
    pub fn replace_stuck_pods(&self, key: &Key) -> Vec<Change> {
        let stuck = Pods::of(self.cx.view, key).map(|pods| pods.stuck()).unwrap_or_default();
        let reason = "it is not ready, and Kubernetes would never move it off its outdated template";
        stuck.into_iter().map(|pod| Change::delete(pod, reason)).collect()
    }
}
