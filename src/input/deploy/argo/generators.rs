//! The generators of an ApplicationSet.
//!
//! One that needs a live system gives a single set of parameters whose values are unknown variables. The
//! Applications are then still planned as far as they do not depend on those.

use super::git_generator;
use super::parameters::{Parameters, Style, flattened};
use crate::input::build::values;
use crate::input::deploy::context::Context;
use crate::input::deploy::unit::Unit;
use crate::input::document::content::Content;
use crate::json::{Json, as_text};
use serde_json::{Value, json};
use std::collections::HashMap;

const MOST_APPLICATIONS: usize = 10_000;

/// Each live generator, the word for what it finds, and the parameters that it gives.
const LIVE: [(&str, &str, &[&str]); 4] = [
    (
        "clusters",
        "cluster",
        &["name", "nameNormalized", "server", "project", "metadata.labels", "metadata.annotations"],
    ),
    ("clusterDecisionResource", "cluster", &["name", "server", "clusterName"]),
    (
        "pullRequest",
        "pullRequest",
        &[
            "number",
            "title",
            "branch",
            "branch_slug",
            "target_branch",
            "target_branch_slug",
            "head_sha",
            "head_short_sha",
            "head_short_sha_7",
            "labels",
            "author",
        ],
    ),
    (
        "scmProvider",
        "repository",
        &[
            "organization",
            "repository",
            "url",
            "branch",
            "branchNormalized",
            "sha",
            "short_sha",
            "short_sha_7",
            "labels",
        ],
    ),
];

pub struct Generators<'a, 'r> {
    pub cx: &'a Context<'a, 'r>,
    pub unit: &'a mut Unit,
    pub style: Style,
    /// The live generators that were met, each with its options.
    pub live: Vec<(&'static str, String)>,
}

/// The generator's name and its options. A `selector` can stand beside it.
pub fn kind_of(generator: &Value) -> (&str, &Value) {
    let found = generator.pairs("").find(|(name, _)| *name != "selector");
    found.map_or(("", &Value::Null), |(name, options)| (name.as_str(), options))
}

impl Generators<'_, '_> {
    /// The error is worded to follow the set's title.
    pub fn run(&mut self, generator: &Value) -> Result<Vec<Parameters>, String> {
        let (kind, options) = kind_of(generator);
        let mut sets = match kind {
            "list" => self.list(options)?,
            "git" => git_generator::run(self.cx, self.unit, options, self.style)?,
            "matrix" => self.matrix(options)?,
            "merge" => self.merge(options)?,
            _ => vec![self.live(kind, options)?],
        };
        if sets.len() > MOST_APPLICATIONS {
            return Err(format!("generates more than {MOST_APPLICATIONS} Applications"));
        }
        if !matches!(kind, "list" | "matrix" | "merge") {
            sets.iter_mut().try_for_each(|parameters| self.add_values(parameters, &options["values"]))?;
        }
        sets.retain(|parameters| is_selected(&generator["selector"], parameters));
        Ok(sets)
    }

    fn list(&self, options: &Value) -> Result<Vec<Parameters>, String> {
        let mut elements = options.items("elements").to_vec();
        let written = Content::new(options.text("elementsYaml"));
        let documents = written.documents().map_err(|(_, why)| format!("has an unusable elementsYaml: {why}"))?;
        elements.extend(documents.iter().flat_map(|list| list.items("")).cloned());
        Ok(elements.iter().map(|element| self.style.parameters(element)).collect())
    }

    fn live(&mut self, kind: &str, options: &Value) -> Result<Parameters, String> {
        let Some((kind, found, names)) = LIVE.iter().find(|(name, ..)| *name == kind) else {
            return Err(format!(
                "has a {} generator, which needs a live system; use --render",
                crate::text::cut(kind, 50)
            ));
        };
        self.live.push((kind, options.to_string()));
        let mut parameters = json!({});
        for name in *names {
            parameters.put(name, format!("${{{found}.{name}}}"));
        }
        Ok(self.style.parameters(&parameters))
    }

    fn add_values(&self, parameters: &mut Parameters, written: &Value) -> Result<(), String> {
        if written.is_object() {
            let rendered = self.style.render(written, parameters).map_err(|why| why.to_string())?;
            parameters.extend(self.style.parameters(&json!({"values": rendered})));
        }
        Ok(())
    }

    /// The second generator can use the parameters of the first, which also override its own.
    fn matrix(&mut self, options: &Value) -> Result<Vec<Parameters>, String> {
        let [first, second] = options.items("generators") else {
            return Err("has a matrix that has not two generators".into());
        };
        let (kind, written) = kind_of(second);
        let mut sets = Vec::new();
        for outer in self.run(first)? {
            let mut generator = second.clone();
            // A generator's `values` are rendered later, with its own parameters.
            for (name, option) in written.pairs("").filter(|(name, _)| !matches!(name.as_str(), "values" | "template"))
            {
                generator[kind][name] = self.style.render(option, &outer).map_err(|why| why.to_string())?;
            }
            for inner in self.run(&generator)? {
                sets.push(merged(inner, &outer));
            }
            if sets.len() > MOST_APPLICATIONS {
                break;
            }
        }
        Ok(sets)
    }

    /// Later generators override the sets of the first that have the same values for the merge keys.
    fn merge(&mut self, options: &Value) -> Result<Vec<Parameters>, String> {
        let key_of = |parameters: &Parameters| {
            let flat = flattened(&Value::Object(parameters.clone()));
            Value::from_iter(options.texts("mergeKeys").map(|name| flat.get(name).cloned())).to_string()
        };
        let mut generators = options.items("generators").iter();
        let mut sets = self.run(generators.next().unwrap_or(&Value::Null))?;
        for generator in generators {
            let later = HashMap::<_, _>::from_iter(self.run(generator)?.into_iter().map(|it| (key_of(&it), it)));
            if later.keys().any(|key| key.contains("${")) || sets.iter().any(|it| key_of(it).contains("${")) {
                return Err("merges by a key that only a live system knows; use --render".into());
            }
            for parameters in &mut sets {
                if let Some(more) = later.get(&key_of(parameters)) {
                    *parameters = merged(std::mem::take(parameters), more);
                }
            }
        }
        Ok(sets)
    }
}

fn merged(beneath: Parameters, above: &Parameters) -> Parameters {
    let mut all = Value::Object(beneath);
    values::merge(&mut all, &Value::Object(above.clone()));
    if let Value::Object(all) = all { all } else { Parameters::new() }
}

/// A parameter that is not known may have any value.
fn is_selected(selector: &Value, parameters: &Parameters) -> bool {
    if selector.is_null() {
        return true;
    }
    let flat = flattened(&Value::Object(parameters.clone()));
    let is_unknown =
        |name: &str| flat.iter().any(|(held, value)| name.starts_with(held) && value.text("").contains("${"));
    let has_label = |(name, value): (&String, &Value)| {
        is_unknown(name) || flat.get(name).is_some_and(|held| *held == as_text(value))
    };
    let holds = |expression: &Value| {
        let held = flat.get(expression.text("key"));
        let is_in = held.is_some_and(|held| expression.items("values").iter().any(|value| *held == as_text(value)));
        match expression.text("operator") {
            _ if is_unknown(expression.text("key")) => true,
            "In" => is_in,
            "NotIn" => !is_in,
            "DoesNotExist" => held.is_none(),
            _ => held.is_some(),
        }
    };
    selector.pairs("matchLabels").all(has_label) && selector.items("matchExpressions").iter().all(holds)
}
