//! Which parts of a child are shared with other writers, and so how each is merged.

use crate::api::Kind;
use crate::workloads::config::gateway;
use serde_json::Value;
use std::collections::BTreeMap;

pub enum Shape {
    /// A struct, merged field by field. A field that is not listed is `Ours`.
    Fields {
        recorded_as: Option<&'static str>,
        fields: &'static [(&'static str, Shape)],
    },
    /// Labels or annotations, to which others add their own.
    Texts {
        recorded_as: &'static str,
    },
    /// A Secret's or ConfigMap's entries, to which proxies add their state. Those of a Gateway's config are known
    /// by their names, and so are not recorded.
    Entries {
        section: &'static str,
    },
    Owners,
    /// As `Ours`, but with a separate hash, so that no other change restarts Pods.
    Pod,
    /// As `Ours`, but additions are removed, since a Service with an extra selector label would match no Pod.
    Selector,
    /// Wholly ours, though the server and webhooks may add defaults.
    Ours,
}

const fn fields(fields: &'static [(&'static str, Shape)]) -> Shape {
    Shape::Fields { recorded_as: None, fields }
}

const METADATA: Shape = fields(&[
    ("labels", Shape::Texts { recorded_as: "labels" }),
    ("annotations", Shape::Texts { recorded_as: "annotations" }),
    ("ownerReferences", Shape::Owners),
]);

const POD_METADATA: Shape = fields(&[
    ("labels", Shape::Texts { recorded_as: "podLabels" }),
    ("annotations", Shape::Texts { recorded_as: "podAnnotations" }),
]);

const SPEC: Shape = Shape::Fields {
    recorded_as: Some("spec"),
    fields: &[("selector", Shape::Selector), ("template", fields(&[("metadata", POD_METADATA), ("spec", Shape::Pod)]))],
};

pub const OBJECT: Shape = fields(&[
    ("metadata", METADATA),
    ("data", Shape::Entries { section: "data" }),
    ("binaryData", Shape::Entries { section: "binaryData" }),
    ("spec", SPEC),
]);

impl Shape {
    /// The name under which `tsk8s/applied` lists the keys that are ours here.
    pub fn recorded_as(&self) -> Option<&'static str> {
        match self {
            Shape::Fields { recorded_as, .. } => *recorded_as,
            Shape::Texts { recorded_as: name } | Shape::Entries { section: name } => Some(name),
            Shape::Owners | Shape::Pod | Shape::Selector | Shape::Ours => None,
        }
    }

    pub fn fields(&self) -> &'static [(&'static str, Shape)] {
        if let Shape::Fields { fields, .. } = self { fields } else { &[] }
    }

    /// Adds our keys in each shared map of `wanted`, joined by spaces.
    pub fn collect_keys(&self, kind: Kind, wanted: &Value, keys: &mut BTreeMap<String, String>) {
        let Some(map) = wanted.as_object().filter(|map| !map.is_empty()) else { return };
        if let Some(name) = self.recorded_as() {
            let mut ours = Vec::from_iter(map.keys().map(String::as_str));
            if let Shape::Entries { .. } = self {
                ours.retain(|key| !gateway::is_config_entry(kind, key));
            }
            if !ours.is_empty() {
                keys.insert(name.to_owned(), ours.join(" "));
            }
        }
        for (name, shape) in self.fields() {
            shape.collect_keys(kind, &wanted[name], keys);
        }
    }
}
