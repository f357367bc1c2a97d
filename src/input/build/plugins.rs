//! Tells kustomize's own generators, transformers and validators from plugins, which are never run.

use super::kustomization::folded;
use crate::json::Json;
use serde_json::Value;

const PATH_FIELDS: [&str; 6] = ["path", "paths", "files", "envs", "env", "targetfilepath"];

pub fn is_builtin(settings: &Value) -> bool {
    settings["apiVersion"] == "builtin" && !settings["metadata"].to_string().contains("/function")
}

/// kustomize would run Helm for it, with the user's settings.
pub fn is_chart(settings: &Value) -> bool {
    settings.text("kind").starts_with("Helm")
}

/// The files that a builtin's settings have it read.
pub fn paths_in(settings: &Value) -> Vec<&str> {
    let replacements = settings.pairs("").filter(|(name, _)| folded(name) == "replacements");
    let mut paths = Vec::new();
    for holder in replacements.flat_map(|(_, list)| list.items("")).chain([settings]) {
        for (_, field) in holder.pairs("").filter(|(name, _)| PATH_FIELDS.contains(&folded(name).as_str())) {
            paths.extend(field.texts("").chain(field.as_str()));
        }
    }
    // A patch can be written in place of its path.
    paths.retain(|path| !path.is_empty() && !path.contains('\n'));
    paths
}

/// Every text in a plugin's settings, since any of them may name a file that it reads.
pub fn texts_in(settings: &Value) -> Vec<&str> {
    match settings {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}
