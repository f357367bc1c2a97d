//! What a newer official operator made, and tsk8s would not. It stays until `TSK8S_REPLACE_UNKNOWN` gives it up.
//!
//! Only objects without `tsk8s/applied` are concerned. A workload that is left alone does not get that annotation.

use super::diff::edit::{PodDifference, immutable_fields};
use super::health::pods::Pods;
use super::planner::Planner;
use super::removal::Unwanted;
use crate::api::names::label;
use crate::api::{Key, Object, kept};
use crate::json::Json;
use crate::text::some_of;
use crate::workloads::standalone::Job;
use crate::workloads::{Child, NotReadyReason, Wanted, Warning};
use crate::world::{Applied, Role};
use std::sync::Arc;

/// What becomes of the Pod template of a resource's workload.
#[derive(Clone, Copy, PartialEq)]
pub enum Template {
    /// There is nothing in it to lose.
    Ours,
    Left,
    Replaced,
}

/// Whether the resource has been edited in a way that its workload does not reflect yet.
fn is_edited(live: &Object, wanted: &Child) -> bool {
    let (body, ours) = (live.body(), Object::copied_from(wanted.key.kind, &wanted.value));
    let target = |workload: &Object| Job::forwarding(&kept::Workload::of(workload)?.containers().next()?.env);
    let differs = |field: &&str| !wanted.value.at(field).is_null() && body.at(field) != wanted.value.at(field);
    immutable_fields(live.key.kind).iter().chain(&["spec.replicas"]).any(differs)
        || target(live).zip(target(&ours)).is_some_and(|(theirs, ours)| theirs != ours)
}

fn effect(difference: &PodDifference) -> String {
    let lose = (!difference.lost.is_empty()).then(|| format!("lose {}", some_of(&difference.lost, 12)));
    let change = (!difference.changed.is_empty()).then(|| format!("change {}", some_of(&difference.changed, 12)));
    Vec::from_iter(lose.into_iter().chain(change)).join(", and ")
}

/// Whether a child is of a kind that tsk8s also makes, and is merely unneeded at the resource's present size.
fn is_understood(child: &Object, wanted: &Wanted, parent: &Key) -> bool {
    let stem = wanted.workload().map_or(&*parent.name, |workload| &*workload.key.name);
    let after_stem = child.name().strip_prefix(stem).and_then(|rest| rest.split('-').nth(1));
    let is_of_a_former_replica = after_stem.and_then(|it| it.parse::<usize>().ok()) >= Some(wanted.replicas.len());
    is_of_a_former_replica || child.label(label::METRICS_TARGET).or(child.label(label::SERVICE_TYPE)).is_some()
}

impl Planner<'_, '_> {
    /// An edit that would lose something makes the resource invalid, so that nobody assumes that it was applied.
    pub fn judge_template(&self, parent: &Key, wanted: &Wanted) -> Result<Template, NotReadyReason> {
        let Some(workload) = wanted.workload() else { return Ok(Template::Ours) };
        let is_theirs = |live: &&Arc<Object>| Applied::of(live).is_none() && !live.is_deleting();
        let Some(live) = self.cx.world.get(&workload.key).filter(is_theirs) else { return Ok(Template::Ours) };
        let difference = PodDifference::of(live, workload);
        if difference.is_empty() {
            return Ok(Template::Ours);
        }
        if self.cx.world.settings.replace_unknown {
            return Ok(Template::Replaced);
        }
        let (key, effect) = (&live.key, effect(&difference));
        if !is_edited(live, workload) {
            let message = format!(
                "{key} is left as the official operator made it, since our Pod template would {effect}; \
                 TSK8S_REPLACE_UNKNOWN=true accepts that, and restarts it in its turn"
            );
            self.cx.warn(parent, Warning::new(Warning::LEFT_AS_IT_IS, "status", message));
            Ok(Template::Left)
        } else if difference.lost.is_empty() {
            Ok(Template::Ours)
        } else {
            let message = format!(
                "its change needs {key} rewritten, which would {effect}; set TSK8S_REPLACE_UNKNOWN=true, or undo the change"
            );
            Err(NotReadyReason::invalid("spec", message))
        }
    }

    /// Keeps unknown children that the resource's Pods may depend on.
    pub fn spare_unknown_children(&self, parent: &Key, wanted: &Wanted, unwanted: &mut Unwanted) {
        let is_unknown = |(child, role): &(&Arc<Object>, Role)| {
            *role == Role::Other && Applied::of(child).is_none() && !is_understood(child, wanted, parent)
        };
        // If the workload itself is being removed, its unknown children go with it.
        if !unwanted.objects.iter().any(is_unknown) || unwanted.objects.iter().any(|(it, _)| it.key.kind.is_workload())
        {
            return;
        }
        let cx = &self.cx;
        if !cx.world.settings.replace_unknown {
            let keys = Vec::from_iter(unwanted.objects.iter().filter(|it| is_unknown(it)).map(|(child, _)| &child.key));
            let message = format!(
                "tsk8s does not know what the official operator needs {} for, and deletes nothing that it does not \
                 know until TSK8S_REPLACE_UNKNOWN=true",
                some_of(&keys, 12)
            );
            cx.warn(parent, Warning::new(Warning::LEFT_AS_IT_IS, "status", message));
        } else if Pods::of(cx.view, parent)
            .is_none_or(|pods| Applied::of(pods.workload).is_some() && pods.awaited().is_none())
        {
            return;
        }
        unwanted.objects.retain(|it| !is_unknown(it));
    }
}
