//! A Kubernetes object of any kind.

use super::names::{self, label};
use super::{Key, Kind};
use crate::json::Json;
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, OwnerReference};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// Labels, annotations or a selector, as a sorted list. A tree's first node alone takes half a kilobyte.
pub type Pairs = litemap::LiteMap<String, String>;

/// Every object has one, so fields that are seldom set are held behind a pointer.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    #[serde(skip_serializing)]
    name: Box<str>,
    #[serde(skip_serializing)]
    namespace: Box<str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub resource_version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<i64>,
    #[serde(rename = "creationTimestamp", skip_serializing_if = "Option::is_none")]
    pub created: Option<Timestamp>,
    #[serde(rename = "deletionTimestamp", skip_serializing_if = "Option::is_none")]
    pub deleted: Option<Timestamp>,
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    pub labels: Pairs,
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    pub annotations: Pairs,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finalizers: Vec<String>,
    #[serde(skip_serializing_if = "<[Value]>::is_empty")]
    pub owner_references: Box<[Value]>,
    /// The field manager that last set a Service's `externalName`.
    #[serde(skip)]
    pub external_name_setter: Option<Arc<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Managed {
    managed_fields: Vec<ManagedFieldsEntry>,
}

impl Managed {
    fn external_name_setter(self) -> Option<Arc<String>> {
        let has_it = |entry: &&ManagedFieldsEntry| {
            entry.fields_v1.as_ref().is_some_and(|fields| fields.0["f:spec"].get("f:externalName").is_some())
        };
        self.managed_fields.iter().filter(has_it).max_by_key(|entry| &entry.time)?.manager.clone().map(Arc::new)
    }
}

/// The body stays JSON text until it is read, at a tenth of the memory of a parsed tree.
/// `Debug` shows the key alone, since the body may be a Secret's.
#[derive(Clone, PartialEq)]
pub struct Object {
    pub key: Key,
    pub meta: Meta,
    body: Box<str>,
    pub(super) extent: Extent,
    has_others_metadata: bool,
}

/// How much of the body is left. See `world::trim`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    /// What its kind's type in `api::kept` has.
    Kept,
    Nothing,
}

impl Object {
    pub fn parse(kind: Kind, text: &str) -> Result<Object, serde_json::Error> {
        let mut meta = Meta::default();
        let mut body = String::from("{");
        for (name, value) in serde_json::from_str::<BTreeMap<String, &RawValue>>(text)? {
            match name.as_str() {
                "apiVersion" | "kind" => {}
                "metadata" => {
                    meta = serde_json::from_str(value.get())?;
                    if kind == Kind::Service && value.get().contains("f:externalName") {
                        meta.external_name_setter =
                            serde_json::from_str(value.get()).ok().and_then(Managed::external_name_setter);
                    }
                }
                _ => body.extend([if body.len() > 1 { "," } else { "" }, &json!(name).to_string(), ":", value.get()]),
            }
        }
        body.push('}');
        Ok(Object::assemble(kind, meta, body))
    }

    /// Metadata of the wrong type is dropped: check what users wrote before calling this.
    pub fn from_value(kind: Kind, value: Value) -> Object {
        Object::copied_from(kind, &value)
    }

    pub fn copied_from(kind: Kind, value: &Value) -> Object {
        let meta = &value["metadata"];
        let named =
            || Meta { name: meta.text("name").into(), namespace: meta.text("namespace").into(), ..Meta::default() };
        let body = value.pairs("").filter(|(name, _)| !matches!(name.as_str(), "apiVersion" | "kind" | "metadata"));
        let body = serde_json::to_string(&BTreeMap::from_iter(body)).unwrap_or_default();
        Object::assemble(kind, Meta::deserialize(meta).unwrap_or_else(|_| named()), body)
    }

    fn assemble(kind: Kind, mut meta: Meta, body: String) -> Object {
        // kubectl's copy of the whole object is large, and for a Secret it is secret.
        meta.annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        let key = kind.key(&std::mem::take(&mut meta.namespace), &std::mem::take(&mut meta.name));
        Object { key, meta, body: body.as_str().into(), extent: Extent::Whole, has_others_metadata: true }
    }

    /// Everything but `apiVersion`, `kind` and `metadata`, for merging and patches. Trimming may have cut any of it.
    pub fn body(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| json!({}))
    }

    pub fn body_text(&self) -> &str {
        &self.body
    }

    pub fn set_body(&mut self, body: &impl Serialize) {
        self.body = serde_json::to_string(body).unwrap_or_default().as_str().into();
    }

    /// The body's fields, each still as text.
    fn sections(&self) -> BTreeMap<String, &RawValue> {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// Null if there is none. The spec, which can be large, is not parsed for this.
    pub fn status_value(&self) -> Value {
        self.sections().get("status").and_then(|text| serde_json::from_str(text.get()).ok()).unwrap_or_default()
    }

    pub fn with_status(&self, status: &Value) -> Object {
        let (status, mut sections) = (serde_json::value::to_raw_value(status).unwrap_or_default(), self.sections());
        sections.insert("status".into(), &status);
        let mut edited = self.clone();
        edited.set_body(&sections);
        edited
    }

    /// Cuts the body down to `part`.
    pub fn keep_only(&mut self, part: &impl Serialize) {
        self.set_body(part);
        self.extent = Extent::Kept;
    }

    pub fn drop_body(&mut self) {
        (self.body, self.extent) = ("{}".into(), Extent::Nothing);
    }

    /// Drops the labels, annotations and owners that say nothing to tsk8s. With `for_review`, those stay that show which
    /// controller it belongs to and which address it has.
    pub fn drop_others_metadata(&mut self, for_review: bool) {
        let is_kept = |name: &str| for_review && is_for_review(name);
        self.meta
            .annotations
            .retain(|name, _| names::speaks_to_us(name) || names::may_be_a_guard(name) || is_kept(name));
        self.meta.labels.retain(|name, _| keeps_label(self.key.kind, name) || is_kept(name));
        self.meta.owner_references = Box::default();
        self.has_others_metadata = false;
        for map in [&mut self.meta.annotations, &mut self.meta.labels] {
            // An emptied map keeps its room, which is much of a small object's size.
            if map.is_empty() {
                *map = Pairs::new();
            }
        }
    }

    pub fn to_value(&self) -> Value {
        let mut value = self.body();
        value.put("apiVersion", self.key.kind.api_version());
        value.put("kind", self.key.kind.name());
        value.put("metadata", json!(self.meta));
        value.put("metadata.name", self.name());
        if self.key.kind.is_namespaced() {
            value.put("metadata.namespace", &*self.key.namespace);
        }
        value
    }

    pub fn edited(&self, edit: impl FnOnce(&mut Value)) -> Object {
        let mut value = self.to_value();
        edit(&mut value);
        let edited = Object::from_value(self.key.kind, value);
        Object { extent: self.extent, has_others_metadata: self.has_others_metadata, ..edited }
    }

    pub fn name(&self) -> &str {
        &self.key.name
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        debug_assert!(self.has_others_metadata || keeps_label(self.key.kind, name), "{name} is trimmed from {self:?}");
        self.meta.labels.get(name).map(String::as_str)
    }

    /// An empty annotation counts as none.
    pub fn annotation(&self, name: &str) -> Option<&str> {
        debug_assert!(self.key.kind != Kind::Pod, "a Pod's annotations are trimmed");
        debug_assert!(self.has_others_metadata || names::speaks_to_us(name), "{name} is trimmed from {self:?}");
        self.meta.annotations.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn has_finalizer(&self, name: &str) -> bool {
        self.meta.finalizers.iter().any(|held| held == name)
    }

    pub fn has_our_finalizer(&self) -> bool {
        self.meta.finalizers.iter().any(|name| names::finalizer::is_ours(name))
    }

    /// Whether the object exists only in a file or a preview so far.
    pub fn is_unwritten(&self) -> bool {
        self.meta.uid.is_empty() || self.meta.uid == super::placeholder::unknown()
    }

    /// Sets an annotation of ours, which holds JSON.
    pub fn record(&mut self, name: &str, value: &impl Serialize) {
        // Most children have no other annotation, and a first insertion would make room for four.
        if self.meta.annotations.is_empty() {
            self.meta.annotations = Pairs::with_capacity(1);
        }
        // Cloning the string frees the spare capacity that serialising leaves.
        self.meta.annotations.insert(name.into(), serde_json::to_string(value).unwrap_or_default().as_str().into());
    }

    pub fn is_deleting(&self) -> bool {
        self.meta.deleted.is_some()
    }

    /// The API server's versions grow with every write.
    pub fn version(&self) -> u128 {
        self.meta.resource_version.parse().unwrap_or_default()
    }

    /// Whether the two differ in `resourceVersion` at most.
    pub fn is_same_as(&self, other: &Object) -> bool {
        let meta = Meta { resource_version: other.meta.resource_version.clone(), ..self.meta.clone() };
        self.body == other.body && meta == other.meta
    }

    /// A controller reference to this object.
    pub fn as_owner(&self) -> OwnerReference {
        OwnerReference {
            api_version: self.key.kind.api_version().into(),
            kind: self.key.kind.name().into(),
            name: self.name().into(),
            uid: self.meta.uid.clone(),
            controller: Some(true),
            block_owner_deletion: Some(true),
        }
    }

    /// Orders rival claims: the older object first, and one that is only in a file last.
    pub fn seniority(&self) -> (Timestamp, &Key) {
        (self.meta.created.unwrap_or(Timestamp::MAX), &self.key)
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.key.fmt(f)
    }
}

/// A ProxyClass can select Nodes by any label.
fn keeps_label(kind: Kind, name: &str) -> bool {
    let is_read = [label::APP, label::REVISION, label::SLICE_SERVICE, label::GATEWAY_NAMESPACE, label::GATEWAY_CLASS]
        .contains(&name);
    kind == Kind::Node || names::speaks_to_us(name) || is_read || label::GATEWAY.contains(&name)
}

fn is_for_review(name: &str) -> bool {
    use names::annotation::{INGRESS_CLASS, LOAD_BALANCER_ADDRESSES, TRAEFIK_ENTRY_POINTS};
    [label::APP_NAME, label::APP_INSTANCE, INGRESS_CLASS, TRAEFIK_ENTRY_POINTS].contains(&name)
        || LOAD_BALANCER_ADDRESSES.contains(&name)
}

pub fn encode_entry(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

pub fn decode_entry(encoded: &str) -> String {
    String::from_utf8_lossy(&BASE64_STANDARD.decode(encoded).unwrap_or_default()).into_owned()
}
