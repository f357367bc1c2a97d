//! A kustomization file, and all that it refers to.

use super::files::{self, LoadError};
use super::tree;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// A file of objects, or a folder with a kustomization.
    Resource,
    Patch,
    /// The settings of a generator or transformer, which can refer to more.
    Plugin,
    Data,
}

#[derive(Debug, thiserror::Error)]
pub enum BadKustomization {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("is not valid at line {}: {}", .0.0.line, .0.1)]
    Syntax(tree::SyntaxError),
    #[error("is not a map")]
    Shape,
    #[error("is empty, which kustomize refuses; for no resources, write `resources: []`")]
    Empty,
}

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// kustomize takes its fields in any letter case, so their names are put in lower case at the levels that we read.
pub fn read(file: &Path) -> Result<Value, BadKustomization> {
    let (documents, error) = tree::parse(&files::read_text(file)?);
    if let Some(error) = error {
        return Err(BadKustomization::Syntax(error));
    }
    match documents.into_iter().map(|document| document.value).find(|value| !value.is_null()) {
        Some(Value::Object(fields)) if fields.keys().all(|name| name == "apiVersion" || name == "kind") => {
            Err(BadKustomization::Empty)
        }
        Some(value @ Value::Object(_)) => Ok(with_lowercase_fields(value)),
        None => Err(BadKustomization::Empty),
        Some(_) => Err(BadKustomization::Shape),
    }
}

/// The lists whose items can have a path, and the field of an item that does.
const PATH_FIELDS: [(&str, &str, Use); 11] = [
    ("patches", "path", Use::Patch),
    ("patchesjson6902", "path", Use::Patch),
    ("replacements", "path", Use::Data),
    ("openapi", "path", Use::Data),
    ("configmapgenerator", "files", Use::Data),
    ("configmapgenerator", "envs", Use::Data),
    ("configmapgenerator", "env", Use::Data),
    ("secretgenerator", "files", Use::Data),
    ("secretgenerator", "envs", Use::Data),
    ("secretgenerator", "env", Use::Data),
    ("patches", "", Use::Patch),
];
const PATH_LISTS: [(&str, Use); 9] = [
    ("resources", Use::Resource),
    ("bases", Use::Resource),
    ("components", Use::Resource),
    ("patchesstrategicmerge", Use::Patch),
    ("crds", Use::Data),
    ("configurations", Use::Data),
    ("generators", Use::Plugin),
    ("transformers", Use::Plugin),
    ("validators", Use::Plugin),
];

/// As Go's JSON reader folds them, for which `ſ` is `s` and the Kelvin sign is `k`.
pub fn folded(name: &str) -> String {
    name.to_uppercase().to_lowercase()
}

fn with_lowercase_fields(value: Value) -> Value {
    let lowered = |value: Value| match value {
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (folded(&name), field)).collect(),
        other => other,
    };
    let mut value = lowered(value);
    for (list, ..) in PATH_FIELDS {
        for item in value.get_mut(list).into_iter().flat_map(each_of) {
            *item = lowered(item.take());
        }
    }
    value
}

/// A list's items, or the one value.
fn each_of(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(items) => items,
        one => std::slice::from_mut(one),
    }
}

/// Calls `visit` with each reference, which it may rewrite. One for which it returns false is taken out.
pub fn each_reference(kustomization: &mut Value, visit: &mut dyn FnMut(&mut String, Use) -> bool) {
    let mut keeps = |value: &mut Value, usage| match value {
        // These may be written in place.
        Value::String(text) if usage == Use::Patch && (text.contains('\n') || text.starts_with('{')) => true,
        Value::String(text) if !text.is_empty() => visit(text, usage),
        _ => true,
    };
    for (list, usage) in PATH_LISTS {
        if let Some(Value::Array(items)) = kustomization.get_mut(list) {
            items.retain_mut(|item| keeps(item, usage));
        }
    }
    for (list, field, usage) in PATH_FIELDS {
        let mut keeps_item = |item: &mut Value| match if field.is_empty() { Some(item) } else { item.get_mut(field) } {
            Some(paths) => each_of(paths).iter_mut().all(|path| keeps(path, usage)),
            None => true,
        };
        match kustomization.get_mut(list) {
            Some(Value::Array(items)) => items.retain_mut(keeps_item),
            Some(one) => *one = if keeps_item(one) { one.take() } else { Value::Null },
            None => {}
        }
    }
}

/// The files and folders that a folder's kustomization includes, of those that exist.
pub fn included_by(folder: &Path) -> Vec<PathBuf> {
    let mut included = Vec::new();
    if let Some(mut kustomization) = file_in(folder).and_then(|file| read(&file).ok()) {
        each_reference(&mut kustomization, &mut |path, _| {
            included.extend(folder.join(path).canonicalize());
            true
        });
    }
    included
}

pub fn is_component(folder: &Path) -> bool {
    file_in(folder).and_then(|file| read(&file).ok()).is_some_and(|value| value["kind"] == "Component")
}

pub fn has_kustomization(folder: &Path) -> bool {
    file_in(folder).is_some()
}
