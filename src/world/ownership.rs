//! Decides which resource a live object belongs to. An object that cannot be classified here is never changed or
//! deleted.

use crate::api::description::{LabelScheme, NamespaceLabel};
use crate::api::names::{self, annotation, label, label_value};
use crate::api::{Key, Kind, Object};
use k8s_openapi::api::admissionregistration::v1::ValidatingAdmissionPolicyBindingSpec;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A replica's node state, and for a standalone proxy its config too.
    State(u32),
    Config(u32),
    Certificate,
    /// tsk8s waits for a Pod, but does not write it.
    Pod(u32),
    Other,
}

#[derive(Debug, PartialEq)]
pub enum Ownership {
    Child(Key, Role),
    /// Made by an operator but with no parent label, so any resource that needs its name may adopt it.
    Spare,
    Foreign,
}

/// The annotation that tsk8s leaves on each child.
#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Applied {
    pub parent: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tailnet: String,
    /// A hash of everything that is wanted, except the values of data entries.
    pub hash: String,
    /// A hash of the wanted Pod spec alone, so that other changes restart nothing.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pod: String,
    /// Our keys in each map that others may add to, joined by spaces.
    pub keys: BTreeMap<String, String>,
    /// A digest for each field that an admission webhook rewrites. It covers both the wanted value and the rewritten
    /// one.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub accepted: BTreeSet<String>,
}

impl Applied {
    pub fn of(object: &Object) -> Option<Applied> {
        // Pods are not ours to write.
        if object.key.kind == Kind::Pod {
            return None;
        }
        serde_json::from_str(object.annotation(annotation::APPLIED)?).ok()
    }
}

const APP_MANAGER: &str = "tailscale-operator";

/// The labels by which [`classify`] knows a child of `parent`.
pub fn parent_labels(parent: &Key, operator_namespace: &str) -> BTreeMap<String, String> {
    let name = label_value(&parent.name);
    let labels = match parent.kind.as_parent().map(|it| it.labels) {
        None | Some(LabelScheme::Unlabelled) => Vec::new(),
        Some(LabelScheme::App(app)) => {
            vec![(label::APP_NAME, app), (label::APP_INSTANCE, &name), (label::APP_MANAGER, APP_MANAGER)]
        }
        Some(LabelScheme::Tailscale(parent_type, namespace)) => {
            let mut labels = vec![(label::MANAGED, "true"), (label::PARENT_TYPE, parent_type), (label::PARENT, &name)];
            match namespace {
                NamespaceLabel::Parents => labels.push((label::PARENT_NAMESPACE, &parent.namespace)),
                NamespaceLabel::Operators => labels.push((label::PARENT_NAMESPACE, operator_namespace)),
                NamespaceLabel::Omitted => {}
            }
            labels
        }
    };
    labels.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

pub fn classify(object: &Object, operator_namespace: &str) -> Ownership {
    let kind = object.key.kind;
    let is_elsewhere = kind.is_namespaced() && *object.key.namespace != *operator_namespace;
    if is_elsewhere || !(kind.is_child() || kind == Kind::Pod) {
        return Ownership::Foreign;
    }
    if kind == Kind::Secret && object.annotation(annotation::KEEP_UNTIL).is_some() {
        return Ownership::Spare;
    }
    let recorded = || Applied::of(object)?.parent.parse::<Key>().ok();
    let parent = match labelled_parent(object) {
        // A label holds at most 63 characters, so a longer name is completed from the annotation.
        Some(parent) if parent.name.len() == 63 => {
            recorded().filter(|whole| label_value(&whole.name) == *parent.name).or(Some(parent))
        }
        Some(parent) => Some(parent),
        None => recorded(),
    };
    match parent.map(|parent| (parent, role(object))) {
        Some((parent, Some(role))) => Ownership::Child(parent, role),
        _ if is_spare(object) => Ownership::Spare,
        _ => Ownership::Foreign,
    }
}

/// Unlike `Object::label`, this may ask for a label that trimming drops. That is safe, since only foreign objects lose
/// labels, and they stay foreign.
fn label_of<'a>(object: &'a Object, name: &str) -> Option<&'a str> {
    object.meta.labels.get(name).map(String::as_str)
}

fn labelled_parent(object: &Object) -> Option<Key> {
    let label = |name| label_of(object, name);
    if label(label::APP_MANAGER) == Some(APP_MANAGER)
        && let Some(app) = label(label::APP_NAME)
        && let Some((kind, _)) =
            Kind::parents().find(|(_, it)| matches!(it.labels, LabelScheme::App(ours) if ours == app))
    {
        return parent_key(kind, None, label(label::APP_INSTANCE));
    }
    if label(label::MANAGED) != Some("true") {
        return None;
    }
    if label(label::METRICS_TARGET).is_some() {
        let metrics_type = label(label::METRICS_TYPE)?;
        let (kind, _) = Kind::parents().find(|(_, it)| it.metrics_type == Some(metrics_type))?;
        return parent_key(kind, label(label::METRICS_NAMESPACE), label(label::METRICS_PARENT));
    }
    let parent_type = label(label::PARENT_TYPE)?;
    let (kind, _) =
        Kind::parents().find(|(_, it)| matches!(it.labels, LabelScheme::Tailscale(ours, _) if ours == parent_type))?;
    parent_key(kind, label(label::PARENT_NAMESPACE), label(label::PARENT))
}

fn parent_key(kind: Kind, namespace: Option<&str>, name: Option<&str>) -> Option<Key> {
    let key = kind.key(namespace.unwrap_or_default(), name.filter(|name| !name.is_empty())?);
    (kind.is_namespaced() != key.namespace.is_empty()).then_some(key)
}

/// A Secret whose name fits no role, such as someone's backup copy, is not ours.
fn role(object: &Object) -> Option<Role> {
    let name = object.name();
    match object.key.kind {
        Kind::Pod => names::ordinal(name).map(Role::Pod),
        Kind::Secret if object.label(label::SECRET_TYPE) == Some("certs") => Some(Role::Certificate),
        Kind::Secret if object.label(label::SECRET_TYPE) == Some(names::GATEWAY_TLS) => Some(Role::Other),
        Kind::Secret => match (name.strip_suffix("-config"), label_of(object, label::APP_INSTANCE)) {
            (Some(replica), _) => names::ordinal(replica).map(Role::Config),
            (None, Some(recorder)) if name.starts_with(&format!("{recorder}-auth-")) => {
                names::ordinal(name).map(Role::Config)
            }
            _ => names::ordinal(name).map(Role::State),
        },
        Kind::Role | Kind::RoleBinding if object.label(label::DOMAIN).is_some() => Some(Role::Certificate),
        _ => Some(Role::Other),
    }
}

fn is_spare(object: &Object) -> bool {
    let official_policy = object.name().starts_with("ts-ingress-") || object.name().starts_with("ts-egress-");
    match object.key.kind {
        Kind::Secret | Kind::Role | Kind::RoleBinding => {
            object.label(label::MANAGED) == Some("true") && object.label(label::DOMAIN).is_some()
        }
        Kind::AdmissionPolicy => official_policy && object.body_text().contains(annotation::PROXY_GROUP),
        Kind::AdmissionBinding => {
            let spec = object.spec::<ValidatingAdmissionPolicyBindingSpec>();
            official_policy && spec.is_ok_and(|spec| spec.policy_name.as_deref() == Some(object.name()))
        }
        _ => false,
    }
}
