//! A kustomization file, and all that it refers to.

use crate::input::document::content::Content;
use crate::input::document::tree::SyntaxError;
use crate::input::revision::{Found, View};
use crate::json::Json;
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// A file of objects, or a folder with a kustomization.
    Resource,
    Component,
    Patch,
    /// The settings of a generator, which can refer to more.
    Generator,
    /// Those of a transformer or a validator.
    Transformer,
    Data,
    /// Data for a Secret.
    Secret,
}

#[derive(Debug, thiserror::Error)]
pub enum BadKustomization {
    #[error("is not valid at line {}: {}", .0.0.line, .0.1)]
    Syntax(SyntaxError),
    #[error("is not a map")]
    Shape,
    #[error("is empty, which kustomize refuses; for no resources, write `resources: []`")]
    Empty,
}

pub fn file_in(view: &View, folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().find_map(|name| view.file_in(folder, name))
}

/// kustomize takes its fields in any letter case, so their names are put in lower case at the levels that we read.
pub fn parse(content: &Content) -> Result<Value, BadKustomization> {
    match content.documents().map_err(|error| BadKustomization::Syntax(error.clone()))?.first() {
        Some(Value::Object(fields)) if fields.keys().all(|name| name == "apiVersion" || name == "kind") => {
            Err(BadKustomization::Empty)
        }
        Some(value @ Value::Object(_)) => Ok(with_lowercase_fields(value.clone())),
        None => Err(BadKustomization::Empty),
        Some(_) => Err(BadKustomization::Shape),
    }
}

/// Null if the folder has none that can be read.
pub fn in_folder(view: &View, folder: &Path) -> Value {
    let file = file_in(view, folder).and_then(|path| view.tree.read(&path).ok());
    file.and_then(|file| parse(&file.content).ok()).unwrap_or_default()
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
    ("secretgenerator", "files", Use::Secret),
    ("secretgenerator", "envs", Use::Secret),
    ("secretgenerator", "env", Use::Secret),
    ("patches", "", Use::Patch),
];
const PATH_LISTS: [(&str, Use); 9] = [
    ("resources", Use::Resource),
    ("bases", Use::Resource),
    ("components", Use::Component),
    ("patchesstrategicmerge", Use::Patch),
    ("crds", Use::Data),
    ("configurations", Use::Data),
    ("generators", Use::Generator),
    ("transformers", Use::Transformer),
    ("validators", Use::Transformer),
];

/// As Go's JSON reader folds them, for which `ſ` is `s` and the Kelvin sign is `k`.
pub fn folded(name: &str) -> String {
    name.to_uppercase().to_lowercase()
}

pub fn lowered(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (folded(&name), field)).collect(),
        other => other,
    }
}

fn with_lowercase_fields(value: Value) -> Value {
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

/// Calls `visit` with each reference, which it may rewrite. A reference for which it returns false is removed.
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

/// The files and folders that a kustomization refers to, of those that exist.
pub fn included_by(view: &View, folder: &Path, mut kustomization: Value) -> Vec<Found> {
    let mut included = Vec::new();
    each_reference(&mut kustomization, &mut |reference, usage| {
        included.extend(view.find(folder, split_key(reference, usage).1));
        true
    });
    included
}

/// A generator's file can be given a key, as in `values.yaml=./prod.yaml`. The first part keeps its `=`.
pub fn split_key(reference: &str, usage: Use) -> (&str, &str) {
    match reference.find('=') {
        Some(at) if matches!(usage, Use::Data | Use::Secret) && !reference[..at].contains('/') => {
            reference.split_at(at + 1)
        }
        _ => ("", reference),
    }
}

/// What Flux or Argo CD writes into a kustomization before it builds it.
#[derive(Clone, Default, PartialEq)]
pub struct Additions {
    pub namespace: String,
    pub name_prefix: String,
    pub name_suffix: String,
    pub annotations: Map<String, Value>,
    pub components: Vec<String>,
    /// The items of these four are as kustomize spells them.
    pub labels: Vec<Value>,
    pub patches: Vec<Value>,
    pub images: Vec<Value>,
    pub replicas: Vec<Value>,
}

impl Additions {
    pub fn add_to(&self, kustomization: &mut Value) {
        let texts =
            [("namespace", &self.namespace), ("nameprefix", &self.name_prefix), ("namesuffix", &self.name_suffix)];
        for (field, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
            kustomization[field] = text.as_str().into();
        }
        for (name, value) in &self.annotations {
            if !kustomization["commonannotations"].is_object() {
                kustomization["commonannotations"] = Map::new().into();
            }
            kustomization["commonannotations"][name] = value.clone();
        }
        let components = Vec::from_iter(self.components.iter().map(|path| Value::from(path.as_str())));
        // In lower case, a path in a patch is checked as any other reference is.
        let patches = Vec::from_iter(self.patches.iter().map(|patch| lowered(patch.clone())));
        let lists = [
            ("components", &components),
            ("labels", &self.labels),
            ("patches", &patches),
            ("images", &self.images),
            ("replicas", &self.replicas),
        ];
        for (field, more) in lists.into_iter().filter(|(_, more)| !more.is_empty()) {
            kustomization[field] = [kustomization.items(field), more].concat().into();
        }
    }
}
