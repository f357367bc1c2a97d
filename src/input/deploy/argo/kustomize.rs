//! A source's `kustomize` options.

use super::reading::Application;
use crate::input::build::Additions;
use crate::input::revision::View;
use crate::json::as_text;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::path::Path;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    namespace: String,
    name_prefix: String,
    name_suffix: String,
    common_labels: Map<String, Value>,
    label_without_selector: bool,
    label_include_templates: bool,
    common_annotations: Map<String, Value>,
    common_annotations_envsubst: bool,
    images: Vec<String>,
    replicas: Vec<Replicas>,
    patches: Vec<Value>,
    components: Vec<String>,
    ignore_missing_components: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Replicas {
    name: String,
    /// A number, or its text.
    count: Value,
}

/// `old=new:tag`, `name:tag` or `name@digest`, as an entry of a kustomization.
fn image(text: &str) -> Value {
    let (old, new) = text.split_once('=').unwrap_or(("", text));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((new, ""));
    let fields = [("name", crate::text::or_default(old, name)), ("newName", name), ("newTag", tag), ("digest", digest)];
    fields.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

impl Options {
    pub fn additions(&self, application: &Application, view: &View, folder: &Path) -> Additions {
        let texts = |entries: &Map<String, Value>, has_variables: bool| -> Map<String, Value> {
            let text =
                |value| if has_variables { application.with_environment(&as_text(value)) } else { as_text(value) };
            entries.iter().map(|(name, value)| (name.clone(), text(value).into())).collect()
        };
        let labels = json!({
            "pairs": texts(&self.common_labels, true),
            "includeSelectors": !self.label_without_selector,
            "includeTemplates": self.label_include_templates,
        });
        let replicas =
            |it: &Replicas| json!({"name": it.name, "count": as_text(&it.count).parse::<u32>().unwrap_or(1)});
        let is_wanted = |path: &&String| !self.ignore_missing_components || view.find(folder, path).is_ok();
        Additions {
            namespace: self.namespace.clone(),
            name_prefix: self.name_prefix.clone(),
            name_suffix: self.name_suffix.clone(),
            annotations: texts(&self.common_annotations, self.common_annotations_envsubst),
            labels: if self.common_labels.is_empty() { Vec::new() } else { vec![labels] },
            components: self.components.iter().filter(is_wanted).cloned().collect(),
            patches: self.patches.clone(),
            images: self.images.iter().map(|text| image(text)).collect(),
            replicas: self.replicas.iter().map(replicas).collect(),
        }
    }
}
