//! Schemas for Rust types, in the form that the API server takes.

use crate::json::Json;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

/// The structural schema of a type, as the API server wants it.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    each_schema(&mut schema, &make_structural);
    schema
}

/// Visits a schema and those nested in it, but not a property that happens to be named like a keyword.
pub fn each_schema(schema: &mut Value, visit: &impl Fn(&mut serde_json::Map<String, Value>)) {
    let Value::Object(keywords) = schema else { return };
    visit(keywords);
    for (keyword, nested) in keywords {
        match (keyword.as_str(), nested) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(|field| each_schema(field, visit)),
            ("items" | "additionalProperties", nested) => each_schema(nested, visit),
            _ => {}
        }
    }
}

fn make_structural(schema: &mut serde_json::Map<String, Value>) {
    schema.remove("title");
    if let Some(Value::Array(choices)) = schema.remove("anyOf") {
        for (keyword, value) in
            choices.iter().filter(|choice| choice["type"] != "null").flat_map(|choice| choice.pairs(""))
        {
            schema.entry(keyword).or_insert_with(|| value.clone());
        }
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let single = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        schema.insert("type".into(), single);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if schema.get("format").is_some_and(|format| format.text("").starts_with("uint")) {
        schema.insert("format".into(), "int32".into());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
