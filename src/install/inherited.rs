//! The official operator's Pod, made into ours.

use super::CredentialMount;
use super::default_pod::default_pod;
use super::names::USER;
use super::present::{Unfit, chosen_metadata, typed};
use crate::api::names::label;
use crate::api::{Object, official};
use crate::json::{to_value, unless_empty};
use crate::settings::DEFINITIONS;
use crate::workloads::Labels;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Container, EnvVar, PodSpec, PodTemplateSpec};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Inherited {
    pub template: PodTemplateSpec,
    /// The Deployment's own.
    pub annotations: Option<Labels>,
    pub account: String,
    /// What is not carried over, each with the reason.
    pub left: Vec<String>,
}

/// Field by field, the official operator's value where it has one, and otherwise ours.
fn overlaid<T: Serialize + DeserializeOwned + Clone>(ours: &Option<T>, theirs: &Option<T>) -> Option<T> {
    let Some(theirs) = theirs else { return ours.clone() };
    let mut merged = to_value(ours);
    json_patch::merge(&mut merged, &to_value(theirs));
    Some(serde_json::from_value(merged).unwrap_or_else(|_| theirs.clone()))
}

/// A setting goes into ConfigMap `tsk8s`, unless only the kubelet can work out its value.
fn stays_in_the_pod(variable: &EnvVar) -> bool {
    if ["OPERATOR_NAMESPACE", "POD_NAME", "POD_UID"].contains(&variable.name.as_str()) {
        return false;
    }
    let is_from_an_object = variable.value_from.as_ref().is_some_and(|source| source.field_ref.is_none());
    is_from_an_object || DEFINITIONS.iter().all(|setting| setting.name != variable.name)
}

impl Inherited {
    /// `None` if the Deployment is not the official operator's.
    pub fn of(deployment: &Object) -> Result<Option<Inherited>, Unfit> {
        let Some(name) = official::container(deployment).map(|container| container.name) else { return Ok(None) };
        let Deployment { metadata, spec, .. } = typed(deployment)?;
        let spec = spec.unwrap_or_default();
        let mut pod = spec.template.spec.unwrap_or_default();
        let Some(index) = pod.containers.iter().position(|container| container.name == name) else { return Ok(None) };
        let theirs = pod.containers.remove(index);
        let mut left = left_of(&theirs);

        let mut pod_metadata = chosen_metadata(&spec.template.metadata.unwrap_or_default());
        for (name, value) in spec.selector.match_labels.iter().flatten() {
            pod_metadata.labels.iter_mut().for_each(|labels| drop(labels.remove(name)));
            let selects = format!("select {}=tsk8s in any NetworkPolicy that used it", label::APP_NAME);
            left.push(format!(
                "the Pod label {name}={value}, by which the official Deployment knows its Pods; {selects}"
            ));
        }
        let account = pod.service_account_name.clone().filter(|name| !name.is_empty()).unwrap_or("default".into());
        Ok(Some(Inherited {
            template: PodTemplateSpec { metadata: Some(pod_metadata), spec: Some(ours(pod, theirs, deployment)) },
            annotations: chosen_metadata(&metadata).annotations,
            account,
            left,
        }))
    }
}

/// `pod` has all their containers but `theirs`.
fn ours(mut pod: PodSpec, theirs: Container, deployment: &Object) -> PodSpec {
    let mut usual = default_pod(&deployment.key.namespace);
    let usual_main = usual.containers.remove(0);
    let credentials = CredentialMount::of(&pod, &theirs);
    let namespace = usual_main.env.iter().flatten().filter(|variable| variable.name == "OPERATOR_NAMESPACE").cloned();
    let has_resources = |container: &Container| container.resources.clone().filter(|it| *it != Default::default());
    let main = Container {
        env: Some(namespace.chain(theirs.env.iter().flatten().filter(|it| stays_in_the_pod(it)).cloned()).collect()),
        env_from: theirs.env_from.clone().and_then(unless_empty),
        volume_mounts: theirs.volume_mounts.clone(),
        resources: has_resources(&theirs).or(has_resources(&usual_main)),
        security_context: overlaid(&usual_main.security_context, &theirs.security_context),
        ..usual_main
    };
    let mut security = overlaid(&usual.security_context, &pod.security_context).unwrap_or_default();
    if main.security_context.as_ref().and_then(|it| it.run_as_user).or(security.run_as_user) == Some(0) {
        security.run_as_non_root = None;
    }
    if credentials.is_custom() {
        security.fs_group.get_or_insert(USER);
    }
    pod.security_context = Some(security);
    pod.containers.insert(0, main);
    pod
}

/// What belongs to the official program, and would not fit ours.
fn left_of(theirs: &Container) -> Vec<String> {
    const CARRIED: [&str; 6] = ["env", "envFrom", "volumeMounts", "resources", "securityContext", "name"];
    const OF_NO_ACCOUNT: [&str; 4] = ["image", "imagePullPolicy", "terminationMessagePath", "terminationMessagePolicy"];
    let value = to_value(theirs);
    let fields = value.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    let fields = fields.filter(|name| !CARRIED.contains(name) && !OF_NO_ACCOUNT.contains(name));
    let mut left = Vec::from_iter(fields.map(|name| format!("the container's {name}, made for the official program")));
    let is_officials_alone = |name: &str| {
        let has_prefix = ["OPERATOR_", "PROXY_", "TS_ACME_"].iter().any(|prefix| name.starts_with(prefix));
        has_prefix && name != "OPERATOR_NAMESPACE" && DEFINITIONS.iter().all(|setting| setting.name != name)
    };
    let unknown = theirs.env.iter().flatten().filter(|variable| is_officials_alone(&variable.name));
    left.extend(unknown.map(|variable| format!("the effect of {}, which tsk8s does not read", variable.name)));
    left
}
