//! Flux's Kustomizations and HelmReleases.

pub mod artifact;
pub mod kustomization;
pub mod release;
mod source;
mod source_ignore;
mod source_ref;
pub mod substitution;
pub mod variables;

pub use source_ref::{BOOTSTRAP_NAME, SourceRef};

use super::unit::{Idle, Unit};
use crate::input::document::item::Item;
use crate::json::Json;
use serde::Deserialize;
use serde_json::{Map, Value};

const SUSPENDED: &str = "is suspended, so nothing is pruned";

/// Labels and annotations for every object that a pointer applies.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CommonMetadata {
    labels: Map<String, Value>,
    annotations: Map<String, Value>,
}

impl CommonMetadata {
    fn add_to(&self, unit: &mut Unit) {
        if self.labels.is_empty() && self.annotations.is_empty() {
            return;
        }
        for object in &mut unit.objects {
            let mut value = object.item.value();
            for (field, entries) in [("metadata.labels", &self.labels), ("metadata.annotations", &self.annotations)] {
                let mut all = value.at(field).as_object().cloned().unwrap_or_default();
                all.extend(entries.clone());
                if !all.is_empty() {
                    value.put(field, all);
                }
            }
            object.item = Item::whole(&value);
        }
    }
}

/// Has a pointer apply its objects to another cluster.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct KubeConfig {
    secret_ref: Option<Named>,
    config_map_ref: Option<Named>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
}

fn place(unit: &mut Unit, kube_config: &KubeConfig, is_suspended: bool) {
    if let Some(Named { name }) = kube_config.secret_ref.as_ref().or(kube_config.config_map_ref.as_ref()) {
        unit.send_to(name);
    }
    if is_suspended {
        unit.placement.idle.get_or_insert(Idle::Suspended);
    }
}
