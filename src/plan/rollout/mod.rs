//! One resource's part in a staged restart. `waves.rs` decides whose turn it is.

pub mod own_edits;
pub mod waves;

use super::change::{Change, Impact, Op};
use super::health::outage_of;
use super::health::pods::Pods;
use super::planner::Planner;
use super::report::Resource;
use crate::api::names::annotation;
use crate::api::{Key, Object, kept};
use crate::workloads::standalone::Job;
use crate::workloads::{Child, TemplateHashes};
use crate::world::{Applied, Presence};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use waves::{Condition, Pending, RestartTurn, RolloutState};

/// The annotation `tsk8s/rollout` on a workload. It comes with other writes, so an upgrade rewrites nothing for it.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    #[serde(rename = "basis")]
    hashes: TemplateHashes,
    /// The shared inputs that it took in its turn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    restarted_for: Vec<String>,
    /// It has not been seen back since.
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
        let rollout_state = || {
            Box::new(RolloutState { restarted_for: self.restarted_for.clone(), is_awaited: self.is_awaited, pending })
        };
        Some(rollout_state())
            .filter(|rollout_state| rollout_state.pending.is_some() || !rollout_state.restarted_for.is_empty())
    }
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

impl Planner<'_, '_> {
    /// What becomes of `change`, which would bring the resource's workload up to date.
    pub fn stage(
        &self,
        workload: &Child,
        hashes: &TemplateHashes,
        change: Option<Change>,
        resource: &mut Resource,
    ) -> Option<Change> {
        let mut record = Record { hashes: hashes.clone(), ..Record::default() };
        let Some(live) = self.cx.get(&workload.key) else { return change.map(|change| record.added_to(change)) };
        let held = Record::of(live);
        let is_new = |input: &&String| held.as_ref().is_none_or(|held| !held.hashes.shared.contains(input));
        if let Some(held) = &held {
            record.is_awaited = held.is_awaited && !self.is_back(&resource.key);
            // One that is not back stands for every further change too, as none has mended it.
            let has_taken =
                |input: &&String| held.restarted_for.contains(input) || (record.is_awaited && is_new(input));
            record.restarted_for = hashes.shared.iter().filter(has_taken).cloned().collect();
        }
        resource.rollout = record.rollout_state(None);
        let Some(change) = change else {
            let held = held.filter(|held| held.hashes.own != hashes.own || (held.is_awaited && *held != record))?;
            let mut after = Object::clone(live);
            after.record(annotation::ROLLOUT, &record);
            let is_back = held.is_awaited && !record.is_awaited;
            let reason = if is_back {
                "to record that it is back from its restart"
            } else {
                "to record what its Pods are made from"
            };
            return (!live.is_deleting()).then(|| Change::update(live, after, reason));
        };
        let can_be_staged = !self.cx.settings.max_restarts.is_everything()
            && change.disruption() == Some(Impact::RestartsPods)
            && Pods::of(&self.cx, &resource.key).is_some();
        let (Op::Update { after, .. }, true) = (&change.op, can_be_staged) else {
            return Some(record.added_to(change));
        };
        if !is_shared(live, after, held.as_ref(), hashes) {
            // Scaling must not bring in a shared change that is still being tried on another proxy, or that broke one.
            let has_new_inputs = hashes.shared.iter().any(|input| is_new(&input));
            let is_running = kept::Workload::of(live).is_some_and(|workload| workload.spec.replicas != Some(0));
            if has_new_inputs
                && is_running
                && let Some(edited) = own_edits::alone(live, after)
            {
                let held = held.unwrap_or_default();
                let record = Record { hashes: TemplateHashes { own: hashes.own.clone(), ..held.hashes }, ..held };
                return Some(record.added_to(Change::update(live, edited, "its own resource changed")));
            }
            return Some(record.added_to(change));
        }

        let mut inputs = Vec::from_iter(hashes.shared.iter().filter(is_new).cloned());
        if inputs.is_empty() {
            inputs.clone_from(&hashes.shared);
        }
        record.restarted_for.retain(|input| !inputs.contains(input));
        let condition = match record.is_awaited {
            true => Condition::BrokenByAChange,
            false if self.works(&resource.key, 0) => Condition::Healthy,
            false => Condition::BrokenBefore,
        };
        let turn = self.waves.turn_of(&resource.key, &inputs);
        resource.rollout =
            record.rollout_state(Some(Pending { inputs: inputs.clone(), condition, is_tentative: false }));
        match turn {
            None => {
                resource.later = Some(Box::new(change));
                return None;
            }
            Some(RestartTurn::Unwatched) => record.is_awaited &= !record.restarted_for.is_empty(),
            Some(RestartTurn::Watched) => {
                record.restarted_for.extend(inputs);
                record.restarted_for.sort_by_key(|input| hashes.shared.iter().position(|it| it == input));
                record.is_awaited = true;
            }
        }
        Some(record.added_to(change))
    }

    /// For a resource that is paused or stopped. It takes no turn, and the others still wait for it.
    pub fn rollout_state_of_idle(&self, key: &Key) -> Option<Box<RolloutState>> {
        let (workload, _) = self.cx.children(key).find(|(child, _)| child.key.kind.is_workload())?;
        let record = Record::of(workload)?;
        Record { is_awaited: record.is_awaited && !self.is_back(key), ..record }.rollout_state(None)
    }

    /// Going by a device list that is newer than its Pods.
    fn is_back(&self, key: &Key) -> bool {
        let cx = &self.cx;
        let Some(pods) = Pods::of(cx, key).filter(|pods| pods.awaited().is_none()) else { return false };
        let started = pods.pods.iter().flatten().map(|pod| cx.tick_of(&pod.object.key)).max().unwrap_or_default();
        let is_back = self.works(key, started);
        if !is_back {
            cx.await_outside();
        }
        is_back
    }

    /// Whether every Pod is ready on the present template, with its device connected. With `since` 0, a tailnet that
    /// cannot be read leaves it to the Pods.
    fn works(&self, key: &Key, since: u64) -> bool {
        let cx = &self.cx;
        let Some(pods) = Pods::of(cx, key).filter(|pods| pods.awaited().is_none()) else { return false };
        let tailnet_records = self.ledger_entry.borrow().tailnet_records.clone().unwrap_or_default();
        let is_connected = |(id, record)| match self.presence(key, id, record) {
            _ if since > 0 && cx.devices(&record.tailnet, since).is_none() => false,
            Presence::Present(device) => device.connected_to_control != Some(false) && outage_of(cx, device).is_none(),
            Presence::Gone => false,
            Presence::Unknown => since == 0,
        };
        (0..).zip(pods.pods.iter().flatten()).all(|(ordinal, pod)| {
            let mut devices = tailnet_records.devices.iter().filter(|(_, record)| record.ordinal == ordinal);
            pod.health_issue(cx).is_none() && devices.any(|(id, record)| is_connected((id.as_str(), record)))
        })
    }

    /// One Pod at a time: all before it must be ready, or the StatefulSet would not make it again.
    pub fn restart_for_certificates(&self, key: &Key, wanted: &crate::workloads::Wanted) -> Option<Change> {
        let first = wanted.outdated_pods.first()?;
        for pod in Pods::of(&self.cx, key)?.pods {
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
        let stuck = Pods::of(&self.cx, key).map(|pods| pods.stuck()).unwrap_or_default();
        let reason = "it is not ready, and Kubernetes would never move it off its outdated template";
        stuck.into_iter().map(|pod| Change::delete(pod, reason)).collect()
    }
}
