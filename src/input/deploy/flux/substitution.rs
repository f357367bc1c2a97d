//! A Kustomization's `postBuild`: where its variables get their values, and what they do to its objects.

use super::variables::{Expander, Variables};
use crate::input::deploy::catalog::Catalog;
use crate::input::deploy::unit::Unit;
use crate::input::document::item::Item;
use crate::input::document::tree;
use crate::json::{Json, as_text};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::sync::Arc;

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PostBuild {
    substitute: Map<String, Value>,
    substitute_from: Vec<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    kind: String,
    name: String,
}

/// Whether an entry of a ConfigMap or a Secret can be used. A Secret's cannot, since it would be printed in the plan.
pub fn is_readable(kind: &str, text: &str) -> bool {
    kind == "ConfigMap" && !text.starts_with("ENC[")
}

impl PostBuild {
    pub fn is_empty(&self) -> bool {
        self.substitute.is_empty() && self.substitute_from.is_empty()
    }

    /// Also records in `unit` a fingerprint of each value that is unknown.
    pub fn variables(&self, catalog: &Catalog, pointer: (&Unit, &Item), unit: &mut Unit) -> Variables {
        let mut variables = Variables::default();
        let mut fingerprints = BTreeMap::new();
        for Reference { kind, name } in &self.substitute_from {
            let Some(source) = catalog.get(pointer, kind, "", name) else {
                variables.may_have_more = true;
                fingerprints.entry(String::new()).or_insert_with(String::new).push_str(&format!("{kind}/{name} "));
                continue;
            };
            let object = source.object.item.value();
            for (name, value) in object.pairs("data").chain(object.pairs("stringData")) {
                let text = as_text(value).replace('\n', "");
                if is_readable(kind, &text) {
                    variables.values.insert(name.clone(), Some(text));
                } else {
                    variables.values.insert(name.clone(), None);
                    fingerprints.insert(name.clone(), text);
                }
            }
        }
        for (name, value) in &self.substitute {
            variables.values.insert(name.clone(), Some(as_text(value).replace('\n', "")));
        }
        if !fingerprints.is_empty() {
            Arc::make_mut(&mut unit.fingerprints).extend(fingerprints);
        }
        variables
    }
}

/// Only in the objects that `is_meant` chooses.
pub fn substitute(unit: &mut Unit, variables: &Variables, is_meant: impl Fn(&Item) -> bool) {
    let has_variables = |item: &Item| item.text().contains("${") || item.namespace.contains("${");
    for object in unit.objects.iter_mut().filter(|it| has_variables(&it.item) && is_meant(&it.item)) {
        let mut value = object.item.value();
        if ["labels", "annotations"].iter().all(|map| value["metadata"][map][SWITCH] != "disabled") {
            substitute_in(&mut value, &mut Expander::new(variables), false);
            object.item = Item::whole(&value);
        }
    }
}

/// Flux substitutes in the text of an object and then parses it, so a value can become a number, a list or a map.
fn substitute_in(value: &mut Value, expander: &mut Expander, stays_text: bool) {
    match value {
        Value::String(text) if text.contains("${") => {
            let needs_quotes = text.contains(['\n', '#'])
                || text.contains(": ")
                || !text.starts_with(|c: char| c == '$' || c.is_alphanumeric());
            let expanded = expander.expand(text);
            *value = match tree::plain_value(&expanded) {
                _ if needs_quotes => expanded.into(),
                // An empty text is the one that a default such as `${A:=""}` is meant to give.
                unquoted @ Value::String(_) => unquoted,
                _ if stays_text => expanded.into(),
                typed => typed,
            };
        }
        Value::Array(items) => items.iter_mut().for_each(|item| substitute_in(item, expander, false)),
        Value::Object(fields) => {
            for (name, mut field) in std::mem::take(fields) {
                let holds_texts =
                    matches!(name.as_str(), "annotations" | "labels" | "data" | "substitute") && field.is_object();
                substitute_in(&mut field, expander, holds_texts || stays_text);
                fields.insert(if name.contains("${") { expander.expand(&name) } else { name }, field);
            }
        }
        _ => {}
    }
}
