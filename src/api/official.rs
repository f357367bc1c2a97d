//! Recognises the official operator.

use super::names::label;
use super::{Key, Object, kept, validate};

/// By its image, or by the names that its chart gives.
fn is_official(name: &str, image: &str, has_chart_label: bool) -> bool {
    validate::image_name(image).ends_with("k8s-operator") || (has_chart_label && name == "operator")
}

/// The official operator's container in a Deployment, if it has one.
pub fn container(deployment: &Object) -> Option<kept::Container> {
    let workload = kept::Workload::of(deployment)?;
    let selected = workload.spec.selector.match_labels.as_ref().and_then(|labels| labels.get(label::APP));
    let has_chart_label =
        deployment.label(label::APP) == Some("operator") || selected.is_some_and(|it| it == "operator");
    workload.containers().find(|container| is_official(&container.name, &container.image, has_chart_label))
}

/// A reason not to write: two writers would fight.
#[derive(Debug, thiserror::Error)]
#[error("the official operator is running in {0}; scale it to zero first, or pass --force")]
pub struct Running(Key);

pub fn running<'a>(pods: impl IntoIterator<Item = &'a Object>) -> Option<Running> {
    pods.into_iter().find(|pod| runs_in(pod)).map(|pod| Running(pod.key.clone()))
}

fn runs_in(object: &Object) -> bool {
    // Nearly every Pod is a proxy, and is ruled out unparsed.
    if object.label(label::MANAGED).is_some() || !object.body_text().contains("operator") {
        return false;
    }
    let Some(pod) = kept::Pod::of(object) else { return false };
    let has_chart_label = object.label(label::APP) == Some("operator");
    let has_ended = matches!(pod.status.phase.as_str(), "Succeeded" | "Failed");
    !has_ended && pod.spec.containers.iter().any(|it| is_official(&it.name, &it.image, has_chart_label))
}
