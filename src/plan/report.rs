//! The `Plan`: every round of a run, told as one.

use super::{Action, Change, Op};
use crate::api::{Key, Part};
use crate::json::{apply_patch, patch_between};
use crate::proxy::{Obstacle, Warning};
use crate::reconcilers::{Endpoint, Verdict};
use crate::world::{Gap, Need};
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Resource {
    pub key: Key,
    pub verdict: Verdict,
    pub changes: Vec<Change>,
    pub warnings: Vec<Warning>,
    pub endpoints: Vec<Endpoint>,
    /// Objects that are as they should be.
    pub unchanged: usize,
    /// Pods or other children are on their way out, and the rest follows once they are gone.
    pub awaits_deletion: bool,
    /// An obstacle leaves it with what it has. Some errors concern only a part of it, and do not.
    pub is_stopped: bool,
    /// Its teardown counts towards `--max-removals`.
    pub is_counted_removal: bool,
    /// False for the ledger, for leftovers, and for a bystander that only draws a warning.
    pub is_ours: bool,
}

impl Resource {
    pub fn new(key: &Key, verdict: Verdict) -> Resource {
        let (changes, warnings, endpoints) = Default::default();
        Resource {
            key: key.clone(),
            verdict,
            changes,
            warnings,
            endpoints,
            unchanged: 0,
            awaits_deletion: false,
            is_stopped: false,
            is_counted_removal: false,
            is_ours: true,
        }
    }

    pub fn count(&self, action: Action) -> usize {
        self.changes.iter().filter(|change| change.action() == action).count()
    }

    /// Folds a write into an earlier one of the same object, as a reader thinks of them.
    fn add(&mut self, change: Change) {
        let target = change.target();
        let earlier = self.changes.iter_mut().rfind(|earlier| earlier.target() == target);
        let (Some(earlier), Op::Update { before, after, .. }) = (earlier, &change.op) else {
            return self.changes.push(change);
        };
        let (Op::Create(last) | Op::Update { after: last, .. }) = &mut earlier.op else {
            return self.changes.push(change);
        };
        *last =
            Arc::new(last.edited(|value| apply_patch(value, &patch_between(&before.to_value(), &after.to_value()))));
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

/// What can be done now. What follows from it is the next round's.
#[derive(Default)]
pub struct Round {
    /// Written before anything else.
    pub ledger: Option<Resource>,
    pub resources: Vec<Resource>,
    /// While any are open the round is void: they must be answered, and the round planned again.
    pub needs: BTreeSet<Need>,
    pub gaps: BTreeSet<Gap>,
    pub notes: Vec<String>,
    pub wake: Option<Timestamp>,
    pub awaits_tailnet: bool,
}

impl Round {
    pub fn has_changes(&self) -> bool {
        self.ledger.iter().chain(&self.resources).any(|resource| !resource.changes.is_empty())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub resources: BTreeMap<Key, Resource>,
    /// What could not be read: a failure, or merely beyond this run's rights.
    pub gaps: BTreeSet<Gap>,
    pub notes: Vec<String>,
    pub is_paused: bool,
    /// When time alone will give more to do.
    pub wake: Option<Timestamp>,
    /// Something waits for a change on a tailnet, of which no event will tell.
    pub awaits_tailnet: bool,
}

impl Plan {
    /// Verdicts are the latest round's; changes and warnings add up.
    pub fn add_round(&mut self, round: Round) {
        for gone in self.resources.values_mut().filter(|resource| resource.is_ours) {
            gone.verdict = Verdict::Removed;
        }
        for mut latest in round.ledger.into_iter().chain(round.resources) {
            let Some(held) = self.resources.get_mut(&latest.key) else {
                let changes = std::mem::take(&mut latest.changes);
                changes.into_iter().for_each(|change| latest.add(change));
                self.resources.insert(latest.key.clone(), latest);
                continue;
            };
            latest.changes.into_iter().for_each(|change| held.add(change));
            let known = HashSet::<&Warning>::from_iter(&held.warnings);
            latest.warnings.retain(|warning| !known.contains(warning));
            held.warnings.append(&mut latest.warnings);
            if latest.is_ours || !held.is_ours {
                held.is_stopped = latest.is_stopped;
                (held.verdict, held.endpoints, held.awaits_deletion) =
                    (latest.verdict, latest.endpoints, latest.awaits_deletion);
            }
            held.unchanged = held.unchanged.min(latest.unchanged);
        }
        self.gaps.extend(round.gaps);
        (self.wake, self.awaits_tailnet) = (round.wake, round.awaits_tailnet);
        round.notes.into_iter().for_each(|note| self.note(note));
    }

    /// Adds a later pass of the same run.
    pub fn add_plan(&mut self, later: Plan) {
        self.add_round(Round {
            resources: later.resources.into_values().collect(),
            gaps: later.gaps,
            notes: later.notes,
            wake: later.wake,
            awaits_tailnet: later.awaits_tailnet,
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

    pub fn waiting(&self) -> impl Iterator<Item = &Resource> {
        self.resources.values().filter(|resource| resource.verdict.is_waiting())
    }

    /// Each thing that makes the run fail, opening with the name of the object at fault.
    pub fn errors(&self, ignore_invalid: bool) -> Vec<String> {
        let is_error = |resource: &&Resource| match resource.verdict.obstacle() {
            Some(Obstacle::Invalid(_)) => !ignore_invalid,
            Some(Obstacle::Failed(_)) => true,
            _ => false,
        };
        let of_resources =
            self.resources.values().filter(is_error).map(|it| format!("{}: {}", it.key, it.verdict.detail()));
        self.gaps.iter().filter(|gap| gap.is_failure()).map(|gap| gap.why.clone()).chain(of_resources).collect()
    }
}
