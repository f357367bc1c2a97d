//! Names a staged kustomization by its content, and gives each reference that is left out a digest of all that affects
//! it.

use super::Draft;
use crate::input::build::kustomization::Use;
use crate::input::build::staged::{LeftOut, Part, Staged};
use crate::json::Json;
use crate::text::digest;
use serde_json::{Value, json};
use std::collections::HashSet;

const MOST_LEFT_OUT: usize = 1000;

impl Draft<'_> {
    pub(super) fn finish(mut self, mut kustomization: Value) -> Staged {
        let plain_namespace = self.plain_namespace(&kustomization);
        let (mut everything, mut transforming) = (String::new(), String::new());
        for part in &self.parts {
            let (digest, usage) = match part {
                Part::Copy { file, usage, .. } => (file.content.digest().to_owned(), *usage),
                Part::Chart { release, .. } => (release.digest(), Use::Resource),
                Part::Folder { staged, usage } => {
                    self.fetches |= staged.fetches;
                    self.left_out.extend(staged.left_out.iter().map(|inner| LeftOut {
                        alters_others: inner.alters_others || *usage == Use::Component,
                        ..inner.clone()
                    }));
                    (staged.name.clone(), *usage)
                }
            };
            everything += &digest;
            if usage != Use::Resource {
                transforming += &digest;
            }
        }
        let effect = effect_on_resources(&kustomization, &transforming, &everything);
        kustomization["buildmetadata"] = json!(["originAnnotations"]);
        let text = kustomization.to_string();
        let name = digest(format!("{} {text} {everything}", self.folder.display()), 24);
        // Folders that include one another many times over must not multiply their lists.
        let mut seen = HashSet::new();
        self.left_out.retain(|it| seen.insert((it.folder.clone(), it.digest.clone())));
        if self.left_out.len() > MOST_LEFT_OUT {
            let rest = self.left_out.split_off(MOST_LEFT_OUT);
            let inputs = String::from_iter(rest.iter().map(|it| it.digest.as_str()));
            self.leave_out("more", "is left out than can be listed", &inputs, Use::Patch);
        }
        for left_out in &mut self.left_out {
            let whole = if left_out.alters_others { &name } else { "" };
            left_out.digest = digest(format!("{} {effect} {whole}", left_out.digest), 32);
        }
        let Draft { file, parts, left_out, other_inputs, fetches, .. } = self;
        Staged { name, text, file, parts, plain_namespace, fetches, left_out, other_inputs }
    }

    fn plain_namespace(&self, kustomization: &Value) -> Option<String> {
        let is_plain = |(name, value): (&String, &Value)| match name.as_str() {
            "apiversion" => value == "kustomize.config.k8s.io/v1beta1",
            "kind" => value == "Kustomization",
            "namespace" => value.is_string(),
            "resources" => value.as_array().is_some_and(|items| items.iter().all(|it| !it.text("").is_empty())),
            _ => false,
        };
        (!self.fetches && kustomization.pairs("").all(is_plain)).then(|| kustomization.text("namespace").to_owned())
    }
}

/// A digest of what a kustomization does to each of its resources. It leaves out the other resources, so that a
/// change to a local file beside a remote base is judged by its own output.
fn effect_on_resources(kustomization: &Value, transforming: &str, everything: &str) -> String {
    let is_effect = |name: &str| !matches!(name, "resources" | "bases" | "images" | "apiversion" | "kind");
    let fields = Vec::from_iter(kustomization.pairs("").filter(|(name, _)| is_effect(name)));
    // These can copy a field from one resource into another.
    let copies =
        ["replacements", "vars", "components", "transformers"].iter().any(|name| !kustomization.items(name).is_empty());
    digest(format!("{} {}", json!(fields), if copies { everything } else { transforming }), 32)
}
