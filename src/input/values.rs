//! The ConfigMaps and Secrets from which Flux takes the values of variables.

use super::pointer::Pointer;
use super::unit::Unit;
use super::variables::Variables;
use crate::api::{Key, Kind};
use crate::json::Json;
use crate::text::or_default;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
pub struct Values {
    /// `--set`, which lies over all else.
    pub set: Variables,
    /// By the root that has each.
    in_files: HashMap<Key, BTreeMap<usize, Variables>>,
    /// `None` for one that the cluster lacks, or would not show.
    pub in_cluster: HashMap<Key, Option<Variables>>,
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned).replace('\n', "")
}

/// A Secret's values would be printed with the plan, so they are never used.
pub fn entries_of(object: &Value) -> Variables {
    let is_secret = object["kind"] == "Secret";
    let entry = |(name, value): (&String, &Value)| {
        (name.clone(), Some(text_of(value)).filter(|text| !is_secret && !text.starts_with("ENC[")))
    };
    object.pairs("data").chain(object.pairs("stringData")).map(entry).collect()
}

/// In the order in which they lie over one another.
pub fn sources_of(pointer: &Pointer) -> impl Iterator<Item = Key> {
    let key = |source: &Value| Some(Kind::named(source.text("kind"))?.key(&pointer.namespace, source.text("name")));
    pointer.post_build.items("substituteFrom").iter().filter_map(key)
}

impl Values {
    pub fn take_from(&mut self, unit: &Unit, default_namespace: &str) {
        let variables = self.for_unit(unit);
        for item in unit.items.iter().filter(|item| item.is_source_of_variables) {
            let (object, _) = item.value(&variables);
            let kind = if object["kind"] == "Secret" { Kind::Secret } else { Kind::ConfigMap };
            let namespace = or_default(object.text("metadata.namespace"), unit.default_namespace(default_namespace));
            let key = kind.key(namespace, object.text("metadata.name"));
            self.in_files.entry(key).or_default().insert(unit.root, entries_of(&object));
        }
    }

    pub fn is_in_files(&self, key: &Key) -> bool {
        self.in_files.contains_key(key)
    }

    pub fn for_unit(&self, unit: &Unit) -> Variables {
        let mut variables = Variables::new();
        if let Some(pointer) = &unit.pointer {
            for key in sources_of(pointer) {
                variables.extend(self.source(&key, unit.root));
            }
            variables.extend(
                pointer.post_build.pairs("substitute").map(|(name, value)| (name.clone(), Some(text_of(value)))),
            );
        }
        variables.extend(self.set.clone());
        variables
    }

    /// A root's own comes first. Of other roots', which may be other clusters', only what they agree on is known.
    fn source(&self, key: &Key, root: usize) -> Variables {
        let Some(by_root) = self.in_files.get(key) else {
            return self.in_cluster.get(key).cloned().flatten().unwrap_or_default();
        };
        if let Some(own) = by_root.get(&root) {
            return own.clone();
        }
        let mut agreed = Variables::new();
        for (name, value) in by_root.values().flatten() {
            let is_agreed = by_root.values().all(|other| other.get(name) == Some(value));
            agreed.insert(name.clone(), value.clone().filter(|_| is_agreed));
        }
        agreed
    }
}
