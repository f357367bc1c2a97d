//! One wanted object.

use super::keys::NewKey;
use crate::api::{Key, Object};
use crate::json::to_value;
use k8s_openapi::api::core::v1::Secret;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Also annotations and selectors.
pub type Labels = BTreeMap<String, String>;

pub fn with(labels: &Labels, more: &[(&str, &str)]) -> Labels {
    labels.clone().into_iter().chain(more.iter().map(|(name, value)| (name.to_string(), value.to_string()))).collect()
}

/// Adds a user's entries to ours, which they cannot override.
pub fn add_missing(ours: &mut Labels, theirs: &Labels) {
    for (name, value) in theirs {
        ours.entry(name.clone()).or_insert_with(|| value.clone());
    }
}

/// Not `Debug`: it may be a Secret.
pub struct Child {
    pub key: Key,
    /// Without `apiVersion`, `kind`, name and namespace. `tsk8s/applied` holds a hash of exactly this.
    pub value: Value,
    /// Fields that are set at creation and never compared.
    pub initial: Option<Box<Secret>>,
    /// The auth key to make, for the placeholder in this Secret.
    pub new_key: Option<NewKey>,
    /// The live ConfigMap is known to have the wanted entries, so `value` leaves them out.
    pub keeps_entries: bool,
}

impl Child {
    /// The metadata of `object` is not used.
    pub fn new(key: Key, labels: &Labels, object: &impl Serialize) -> Child {
        let mut value = to_value(object);
        if let Value::Object(fields) = &mut value {
            fields.retain(|name, _| name != "apiVersion" && name != "kind");
        }
        value["metadata"] = if labels.is_empty() { Value::Null } else { json!({"labels": labels}) };
        Child { key, value, initial: None, new_key: None, keeps_entries: false }
    }

    pub fn annotated(mut self, annotations: &Labels) -> Child {
        if !annotations.is_empty() {
            self.value["metadata"]["annotations"] = json!(annotations);
        }
        self
    }

    pub fn owned_by(mut self, owner: &Object) -> Child {
        self.value["metadata"]["ownerReferences"] = json!([owner.as_owner()]);
        self
    }
}
