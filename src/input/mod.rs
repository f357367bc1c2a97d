//! Manifests from files: read as kubectl reads them, checked, and laid over the cluster.

mod files;
mod mistake;
mod overlay;
mod scalar;
mod schema;
pub mod tree;

pub use files::read_text;
pub use mistake::{Mistake, Place};
pub use overlay::{delete, lay};

use crate::api::description::Listed;
use crate::api::validate::{is_dns_label, is_object_name};
use crate::api::{Key, Kind, Object, Problem, names};
use crate::json::{Json, drop_nulls};
use files::File;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use tree::{Document, Node};

pub struct Manifest {
    pub key: Key,
    value: Value,
    file: Rc<File>,
    node: Option<Rc<Node>>,
}

#[derive(Default)]
pub struct Manifests {
    pub objects: BTreeMap<Key, Manifest>,
    /// Objects of other kinds, and files that hold no object.
    pub skipped: usize,
    pub mistakes: Vec<Mistake>,
}

pub struct Namespaces<'a> {
    /// For objects that name none.
    pub default: &'a str,
    pub operator: &'a str,
}

impl Manifest {
    pub fn status(&self) -> &Value {
        &self.value["status"]
    }

    /// Points at the deepest part of the field that the file has.
    pub fn mistake(&self, problem: &Problem, is_error: bool) -> Mistake {
        let position = self.node.as_ref().map(|node| node.locate(&problem.field));
        Mistake {
            object: Some(self.key.clone()),
            field: problem.field.clone(),
            is_error,
            ..self.file.mistake(position, &problem.message)
        }
    }
}

impl Manifests {
    pub fn read(paths: &[PathBuf], namespaces: &Namespaces) -> Manifests {
        let mut manifests = Manifests::default();
        for file in files::read(paths) {
            match file {
                Ok(file) => manifests.add_file(&Rc::new(file), namespaces),
                Err(mistake) => manifests.mistakes.push(*mistake),
            }
        }
        manifests
    }

    #[cfg(test)]
    pub fn from_text(text: &str, namespaces: &Namespaces) -> Manifests {
        let mut manifests = Manifests::default();
        manifests.add_file(&Rc::new(File::new("test.yaml".into(), text, true)), namespaces);
        manifests
    }

    fn add_file(&mut self, file: &Rc<File>, namespaces: &Namespaces) {
        let (documents, error) = tree::parse(&file.text);
        match error {
            // A folder may hold anything, such as a template; only what claims to be a manifest must parse.
            Some(_) if !file.is_named && !file.text.contains("apiVersion") => return self.skipped += 1,
            Some((position, message)) => self.mistakes.push(file.mistake(Some(position), &message)),
            None if file.is_named && documents.iter().all(|document| document.value.is_null()) => {
                let message = "this holds no object; did the command that wrote it fail?";
                self.mistakes.push(Mistake { is_error: false, ..file.mistake(None, message) });
            }
            None => {}
        }
        documents.into_iter().for_each(|document| self.add(file, document, namespaces));
    }

    fn add(&mut self, file: &Rc<File>, Document { mut value, node }: Document, namespaces: &Namespaces) {
        let at = |field: &str, message: &str| file.mistake(node.as_ref().map(|node| node.locate(field)), message);
        let (kind, api_version) = (value.text("kind").to_owned(), value.text("apiVersion").to_owned());
        if kind.ends_with("List") && value.get("items").is_some() {
            for (index, mut item) in value.items("items").iter().cloned().enumerate() {
                // The API server's own lists leave these out of their items.
                if item.is_object() && item.get("kind").is_none() && kind != "List" {
                    item.put("kind", kind.trim_end_matches("List"));
                    item.put("apiVersion", api_version.as_str());
                }
                let node = node.as_ref().and_then(|node| node.child("items")?.child(&index.to_string()));
                self.add(file, Document { value: item, node }, namespaces);
            }
            return;
        }
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        let is_for_review = |it: &Kind| it.description().listed == Listed::ForReview && it.group() == group;
        if let Some(kind) = Kind::named(&kind).filter(is_for_review) {
            let key = kind.key(
                crate::text::or_default(value.text("metadata.namespace"), namespaces.default),
                value.text("metadata.name"),
            );
            drop_nulls(&mut value);
            self.objects.insert(key.clone(), Manifest { key, value, file: file.clone(), node });
            return;
        }
        let known = Kind::named(&kind)
            .filter(|kind| kind.is_parent() || matches!(kind, Kind::ConfigMap | Kind::Secret | Kind::ServiceAccount));
        let is_tailscale = api_version.starts_with("tailscale.com/");
        let kind = match known.filter(|kind| kind.group() == group || api_version.is_empty()) {
            _ if value.is_null() => return,
            Some(known) if known.name() == kind && known.api_version() == api_version => known,
            Some(known) if value.get("metadata").is_some() => {
                let field = if known.name() == kind { "apiVersion" } else { "kind" };
                return self
                    .mistakes
                    .push(at(field, &format!("write `apiVersion: {}` and `kind: {known}`", known.api_version())));
            }
            _ if is_tailscale => {
                let near = crate::text::nearest(&kind, Kind::custom().map(Kind::name))
                    .map(|meant| format!("; did you mean {meant}?"));
                let message = format!(
                    "{kind:?} is not a kind that tsk8s knows{}",
                    near.as_deref().unwrap_or(", so it is skipped")
                );
                return self
                    .mistakes
                    .push(Mistake { is_error: near.is_some() || kind.is_empty(), ..at("kind", &message) });
            }
            _ if kind.is_empty() && (file.is_named || (!api_version.is_empty() && value.get("metadata").is_some())) => {
                return self
                    .mistakes
                    .push(at("kind", "this is not a Kubernetes object; it needs `apiVersion` and `kind`"));
            }
            _ => return self.skipped += 1,
        };
        drop_nulls(&mut value);
        let name = value.text("metadata.name").to_owned();
        if name.is_empty() && value.at("metadata.generateName").is_null() {
            return self
                .mistakes
                .push(at("metadata.name", &format!("this {kind} needs a `metadata.name` that is text")));
        }
        let key = kind.key(crate::text::or_default(value.text("metadata.namespace"), namespaces.default), &name);
        let is_read = kind.is_parent()
            || (*key.namespace == *namespaces.operator && (kind != Kind::ConfigMap || name == names::SETTINGS));
        if name.is_empty() || !is_read || is_a_child(&key, &value, namespaces.operator) {
            return self.skipped += 1;
        }
        let manifest = Manifest { key: key.clone(), value, file: file.clone(), node };
        let names = [
            ("metadata.name", is_object_name(&key.name)),
            ("metadata.namespace", !kind.is_namespaced() || is_dns_label(&key.namespace)),
        ];
        if let Some((field, _)) = names.into_iter().find(|(_, is_valid)| !is_valid) {
            let fix = "Kubernetes would refuse this name; use lowercase letters, digits and `-`";
            return self.mistakes.push(manifest.mistake(&Problem::new(field, fix), true));
        }
        if let Some(earlier) = self.objects.get(&key).filter(|earlier| earlier.value != manifest.value) {
            let message = format!("also defined, differently, in {}; this later one counts", earlier.file.name);
            self.mistakes.push(manifest.mistake(&Problem::new("metadata.name", message), false));
        }
        self.objects.insert(key, manifest);
    }
}

/// The output of `kubectl get` also holds what an operator made.
fn is_a_child(key: &Key, value: &Value, operator_namespace: &str) -> bool {
    let mut object = Object::from_value(key.kind, serde_json::json!({"metadata": value["metadata"]}));
    object.key = key.clone();
    crate::world::classify(&object, operator_namespace) != crate::world::Ownership::Foreign
}
