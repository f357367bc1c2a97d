//! What a build gives, in the form that the cache holds.

use super::process::BuildError;
use crate::input::document::item::Item;
use crate::input::document::tree;
use crate::json::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const ORIGIN: &str = "config.kubernetes.io/origin";

#[derive(Default, Serialize, Deserialize)]
pub struct Output {
    /// Each with the path of its file, from the staged folder that was built. Empty if kustomize does not say.
    pub objects: Vec<(Item, String)>,
    /// Objects that are not kept.
    pub skipped: usize,
    /// See [`super::helm::Rendered`].
    pub unseen_variables: Vec<(String, String)>,
}

impl Output {
    pub fn parse(text: &str, unseen_variables: Vec<(String, String)>) -> Result<Output, BuildError> {
        let mut output = Output { unseen_variables, ..Output::default() };
        let read = tree::each_object(text, &mut |tree::Document { mut value, .. }| {
            if value.is_null() {
                return;
            }
            let path = take_origin(&mut value);
            match Item::trimmed(value) {
                Some(item) => output.objects.push((item, path)),
                None => output.skipped += 1,
            }
        });
        read.map_err(|(_, why)| BuildError::Unreadable(why))?;
        Ok(output)
    }
}

fn take_origin(object: &mut Value) -> String {
    let Some(Value::Object(metadata)) = object.get_mut("metadata") else { return String::new() };
    let Some(Value::Object(annotations)) = metadata.get_mut("annotations") else { return String::new() };
    let Some(origin) = annotations.remove(ORIGIN) else { return String::new() };
    if annotations.is_empty() {
        metadata.remove("annotations");
    }
    let mut lines = origin.text("").lines();
    lines
        .find_map(|line| line.strip_prefix("path: ").or(line.strip_prefix("configuredIn: ")))
        .unwrap_or_default()
        .to_owned()
}
