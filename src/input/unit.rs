//! Objects that are applied together: a loose file, a kustomization's output, or what a pointer has applied.

use super::document::file::File;
use super::mistake::Mistake;
use super::pointer::{self, Pointer};
use super::tree::{Document, Node, Position, SyntaxError};
use super::variables::{Expander, Variables};
use crate::json::Json;
use serde_json::Value;
use std::collections::BTreeSet;
use std::sync::Arc;

pub const ORIGIN: &str = "config.kubernetes.io/origin";
const SUBSTITUTE: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// Where an object was written.
#[derive(Clone)]
pub enum Origin {
    /// Its place among the file's objects.
    Loose(Arc<File>, usize),
    /// kustomize took it from this file, and may have laid these patches over it.
    Built(Arc<File>, Arc<[Arc<File>]>),
}

impl Origin {
    /// Points at the deepest part of `field` that the file has.
    pub fn mistake(&self, (kind, name): (&str, &str), field: &str, message: &str) -> Mistake {
        let located = |node: Option<&Arc<Node>>| node.map(|node| node.locate(field));
        let (file, position): (&Arc<File>, Option<Position>) = match self {
            Origin::Loose(file, index) => (file, located(file.object(*index)).map(|(position, _)| position)),
            Origin::Built(source, patches) => {
                let whole = |file: &File| located(file.object_named(kind, name)).filter(|(_, is_whole)| *is_whole);
                let patched = patches
                    .iter()
                    .filter(|_| !field.starts_with("metadata.name"))
                    .find_map(|file| Some((file, Some(whole(file)?.0))));
                patched
                    .unwrap_or_else(|| (source, located(source.object_named(kind, name)).map(|(position, _)| position)))
            }
        };
        Mistake::new(file, position, message)
    }

    pub fn file(&self) -> &Arc<File> {
        let (Origin::Loose(file, _) | Origin::Built(file, _)) = self;
        file
    }
}

/// One object, as text: a tree takes ten times the memory.
pub struct Item {
    pub text: Box<str>,
    /// Only if it has variables, whose values get their type from how they are written.
    node: Option<Arc<Node>>,
    pub origin: Origin,
    pub is_pointer: bool,
    pub is_source_of_variables: bool,
}

impl Item {
    /// Also returns the variables that have no value.
    pub fn value(&self, variables: &Variables) -> (Value, BTreeSet<String>) {
        let mut value: Value = serde_json::from_str(&self.text).unwrap_or_default();
        let is_disabled = ["labels", "annotations"].iter().any(|map| value["metadata"][map][SUBSTITUTE] == "disabled");
        let mut expander = Expander::new(variables);
        if let Some(node) = self.node.as_ref().filter(|_| !is_disabled) {
            let substituted = node.substituted(&mut |text| expander.expand(text));
            // An item of the API server's own lists has got these since it was parsed.
            let (kind, version) = (value.get("kind").cloned(), value.get("apiVersion").cloned());
            value = substituted;
            for (field, held) in [("kind", kind), ("apiVersion", version)] {
                held.into_iter().for_each(|held| value.put(field, held));
            }
        }
        if let Some(annotations) = value.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
            annotations.remove(ORIGIN);
        }
        (value, expander.missing)
    }
}

#[derive(Default)]
pub struct Unit {
    pub name: String,
    /// The unit from which pointers led here. Each cluster of a repository has its own.
    pub root: usize,
    pub pointer: Option<Pointer>,
    pub is_built: bool,
    /// Named on the command line, and not just found in a folder.
    pub is_named: bool,
    pub items: Vec<Item>,
    /// Objects of kinds that cannot matter.
    pub skipped: usize,
}

impl Unit {
    /// Keeps what comes before a syntax error.
    pub fn read(&mut self, text: &str, origin: &mut dyn FnMut(usize, &Value) -> Origin) -> Result<(), SyntaxError> {
        let mut index = 0;
        super::tree::each_object(text, &mut |Document { value, node, .. }| {
            index += 1;
            let (kind, version) = (value.text("kind"), value.text("apiVersion"));
            if kind == "CustomResourceDefinition" {
                self.skipped += 1;
            } else if !value.is_null() {
                let text = value.to_string();
                self.items.push(Item {
                    origin: origin(index - 1, &value),
                    node: node.filter(|_| text.contains("${")),
                    text: text.into(),
                    is_pointer: version.starts_with(pointer::FLUX) || version.starts_with(pointer::ARGO),
                    is_source_of_variables: matches!(kind, "ConfigMap" | "Secret"),
                });
            }
        })
    }

    pub fn default_namespace<'a>(&'a self, usual: &'a str) -> &'a str {
        crate::text::or_default(self.pointer.as_ref().map_or("", |pointer| &pointer.default_namespace), usual)
    }
}
