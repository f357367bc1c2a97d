//! The PodDisruptionBudget that keeps a drain from taking several of a resource's replicas at once.

use super::{Child, Wanted};
use crate::api::{Kind, Object};
use crate::world::View;
use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

/// Adds one if the setting asks for it, and the resource has several replicas.
pub fn add(view: &View, parent: &Object, wanted: &mut Wanted) {
    let Some(workload) = wanted.workload().filter(|_| view.world.settings.disruption_budgets) else { return };
    if workload.value["spec"]["replicas"].as_u64() < Some(2) {
        return;
    }
    let spec = PodDisruptionBudgetSpec {
        max_unavailable: Some(IntOrString::Int(1)),
        selector: serde_json::from_value(workload.value["spec"]["selector"].clone()).ok(),
        // A proxy that is broken must not hold up a drain.
        unhealthy_pod_eviction_policy: Some("AlwaysAllow".into()),
        ..Default::default()
    };
    let budget = PodDisruptionBudget { spec: Some(spec), ..Default::default() };
    let child = Child::new(workload.key.twin(Kind::DisruptionBudget), &view.world.labels_for(&parent.key), &budget);
    let is_owned = parent.key.kind.as_parent().is_some_and(|it| it.owns_children);
    wanted.children.push(if is_owned { child.owned_by(parent) } else { child });
}
