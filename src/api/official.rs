//! Recognises the official operator.

use super::names::{OFFICIAL_VARIABLE, label};
use super::{Key, Object, kept, validate};

const USUAL_NAME: &str = "operator";

/// By its image, or by what its chart gives it.
fn is_official(name: &str, image: &str, is_from_the_chart: bool) -> bool {
    validate::image_name(image).ends_with("k8s-operator") || (is_from_the_chart && name == "operator")
}

/// The official operator's container in a Deployment, if it has one.
pub fn container(deployment: &Object) -> Option<kept::Container> {
    if !deployment.body_text().contains("operator") {
        return None;
    }
    let workload = kept::Workload::of(deployment)?;
    let selected = workload.spec.selector.match_labels.as_ref().and_then(|labels| labels.get(label::APP));
    let has_chart_label =
        deployment.label(label::APP) == Some("operator") || selected.is_some_and(|it| it == "operator");
    workload.containers().find(|container| {
        let has_variable = container.env.iter().any(|variable| variable.name == OFFICIAL_VARIABLE);
        // In a shared namespace, another project's operator may have an image whose name ends the same way.
        let is_configured = container.env.iter().any(|it| it.name == "PROXY_IMAGE" || it.name == "OPERATOR_SECRET");
        (deployment.name() == USUAL_NAME || has_variable || is_configured)
            && is_official(&container.name, &container.image, has_chart_label || has_variable)
    })
}

/// Among a namespace's Deployments. One that is running counts before one that was left at zero.
pub fn deployment<'a>(deployments: impl IntoIterator<Item = &'a Object>) -> Option<&'a Object> {
    let is_stopped = |it: &Object| kept::Workload::of(it).is_some_and(|it| it.spec.replicas == Some(0));
    let found = deployments.into_iter().filter(|it| container(it).is_some());
    found.min_by_key(|it| (is_stopped(it), it.name() != USUAL_NAME, it.name()))
}

/// A reason not to write: two writers would fight.
#[derive(Debug, thiserror::Error)]
#[error("the official operator is running in {0}; scale it to zero first, or pass --force")]
pub struct Running(Key);

pub fn running<'a>(pods: impl IntoIterator<Item = &'a Object>) -> Option<Running> {
    pods.into_iter().find(|pod| runs_in(pod)).map(|pod| Running(pod.key.clone()))
}

pub fn runs_in(object: &Object) -> bool {
    // Nearly every Pod is a proxy, and is ruled out unparsed.
    if object.label(label::MANAGED).is_some() || !object.body_text().contains("operator") {
        return false;
    }
    let Some(pod) = kept::Pod::of(object) else { return false };
    let has_chart_label = object.label(label::APP) == Some("operator");
    let has_ended = matches!(pod.status.phase.as_str(), "Succeeded" | "Failed");
    let is_it =
        |it: &kept::PodContainer| is_official(&it.name, &it.image, has_chart_label || !it.official_env.is_empty());
    !has_ended && pod.spec.containers.iter().any(is_it)
}
