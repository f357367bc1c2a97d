//! Whose a live object is. What cannot be classified here is never changed or deleted.

use crate::api::names::{self, annotation, label, label_value};
use crate::api::{Key, Kind, Object};
use crate::json::Json;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A replica's node state, and for a standalone proxy its config too.
    State(u32),
    Config(u32),
    Certificate,
    /// Ours to wait for, never to write.
    Pod(u32),
    Other,
}

#[derive(Debug, PartialEq)]
pub enum Ownership {
    Child(Key, Role),
    /// Made by an operator but naming no parent, so whoever wants its name may have it.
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
    /// Of all that is wanted, except the values of data entries.
    pub hash: String,
    /// Of the wanted Pod spec alone, so that other changes restart nothing.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pod: String,
    /// Our keys in each map that others may add to, joined by spaces.
    pub keys: BTreeMap<String, String>,
}

impl Applied {
    pub fn of(object: &Object) -> Option<Applied> {
        serde_json::from_str(object.annotation(annotation::APPLIED)?).ok()
    }
}

const PARENT_TYPES: [(&str, Kind); 6] = [
    ("svc", Kind::Service),
    ("ingress", Kind::Ingress),
    ("connector", Kind::Connector),
    ("proxygroup", Kind::ProxyGroup),
    ("peerrelay", Kind::PeerRelay),
    ("nameserver", Kind::DnsConfig),
];

/// The labels by which [`classify`] knows a child of `parent`.
pub fn parent_labels(parent: &Key, operator_namespace: &str) -> BTreeMap<String, String> {
    let name = label_value(&parent.name);
    let labels = match PARENT_TYPES.iter().find(|(_, kind)| *kind == parent.kind) {
        None => vec![
            (label::APP_NAME, "recorder"),
            (label::APP_INSTANCE, &name),
            (label::APP_MANAGER, "tailscale-operator"),
        ],
        Some((parent_type, kind)) => {
            let namespace = if *kind == Kind::DnsConfig { operator_namespace } else { &parent.namespace };
            vec![
                (label::MANAGED, "true"),
                (label::PARENT_TYPE, parent_type),
                (label::PARENT, &name),
                (label::PARENT_NAMESPACE, namespace),
            ]
        }
    };
    // A Connector's children have the namespace label, though it is empty.
    labels
        .into_iter()
        .filter(|(_, value)| !value.is_empty() || parent.kind == Kind::Connector)
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

pub fn classify(object: &Object, operator_namespace: &str) -> Ownership {
    let kind = object.key.kind;
    let is_policy = matches!(kind, Kind::AdmissionPolicy | Kind::AdmissionBinding);
    if !is_policy
        && (*object.key.namespace != *operator_namespace
            || matches!(kind, Kind::BackendSlice | Kind::Ingress)
            || kind.is_custom())
    {
        return Ownership::Foreign;
    }
    if object.annotation(annotation::KEEP_UNTIL).is_some() && kind == Kind::Secret {
        return Ownership::Spare;
    }
    let recorded = || Applied::of(object)?.parent.parse::<Key>().ok();
    let parent = match labelled_parent(object) {
        // A label cannot hold a long name, so there the annotation completes it.
        Some(parent) if parent.name.len() == 63 => {
            recorded().filter(|whole| label_value(&whole.name) == *parent.name).or(Some(parent))
        }
        Some(parent) => Some(parent),
        None => recorded(),
    };
    match parent.zip(role(object)) {
        Some((parent, role)) => Ownership::Child(parent, role),
        None if is_spare(object) => Ownership::Spare,
        None => Ownership::Foreign,
    }
}

fn labelled_parent(object: &Object) -> Option<Key> {
    if object.label(label::APP_NAME) == Some("recorder")
        && object.label(label::APP_MANAGER) == Some("tailscale-operator")
    {
        return parent_key(Kind::Recorder, None, object.label(label::APP_INSTANCE));
    }
    if object.label(label::MANAGED) != Some("true") {
        return None;
    }
    if object.label(label::METRICS_TARGET).is_some() {
        let kind = match object.label(label::METRICS_TYPE)? {
            "ingress_service" => Kind::Service,
            "ingress_resource" => Kind::Ingress,
            "connector" => Kind::Connector,
            "proxygroup" => Kind::ProxyGroup,
            _ => return None,
        };
        return parent_key(kind, object.label(label::METRICS_NAMESPACE), object.label(label::METRICS_PARENT));
    }
    let (_, kind) = PARENT_TYPES.iter().find(|(name, _)| Some(*name) == object.label(label::PARENT_TYPE))?;
    parent_key(*kind, object.label(label::PARENT_NAMESPACE), object.label(label::PARENT))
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
        Kind::Secret => match (name.strip_suffix("-config"), object.label(label::APP_INSTANCE)) {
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
        Kind::AdmissionBinding => official_policy && object.body().text("spec.policyName") == object.name(),
        _ => false,
    }
}
