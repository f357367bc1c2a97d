//! A resource's own edit to its workload, apart from a shared change that has yet to reach it.

use crate::api::Object;
use crate::api::names::annotation;
use crate::json::Json;
use crate::workloads::standalone::Job;
use serde_json::Value;

const TARGET_ANNOTATIONS: [&str; 4] = [
    annotation::LAST_CLUSTER_IP,
    annotation::LAST_CLUSTER_NAME,
    annotation::LAST_TAILNET_IP,
    annotation::LAST_TAILNET_FQDN,
];

fn main_container(workload: &mut Value) -> Option<&mut Value> {
    let containers = workload.pointer_mut("/spec/template/spec/containers")?.as_array_mut()?;
    containers.first_mut()
}

fn target_variable(workload: &mut Value) -> Option<&mut Value> {
    let variables = main_container(workload)?.get_mut("env")?.as_array_mut()?;
    variables.iter_mut().find(|variable| Job::is_target_variable(variable.text("name")))
}

/// `live` with only the replicas and the target taken from `wanted`. It keeps its image and everything else.
///
/// `None` if that would change nothing, or would be the whole change.
pub fn alone(live: &Object, wanted: &Object) -> Option<Object> {
    let (held, mut wanted) = (live.to_value(), wanted.to_value());
    let mut edited = held.clone();
    if held.at("spec.replicas") != wanted.at("spec.replicas") {
        // Each replica has volumes of its own.
        for field in ["spec.replicas", "spec.template.spec.volumes"] {
            edited.put(field, wanted.at(field).clone());
        }
        main_container(&mut edited)?["volumeMounts"] = main_container(&mut wanted)?["volumeMounts"].clone();
    }
    if let Some(new) = target_variable(&mut wanted).map(|variable| variable.clone())
        && let Some(old) = target_variable(&mut edited).filter(|old| **old != new)
    {
        *old = new;
        let annotations = edited.place("spec.template.metadata.annotations");
        for name in TARGET_ANNOTATIONS {
            annotations[name] = wanted.at("spec.template.metadata.annotations")[name].clone();
        }
        crate::json::drop_nulls(annotations);
    }
    (edited != held && edited["spec"] != wanted["spec"]).then(|| live.edited(|value| *value = edited))
}
