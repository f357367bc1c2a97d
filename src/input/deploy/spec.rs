//! Reads a pointer's spec into a type.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// Reads a pointer's spec, or a part of one. The error is worded to follow the pointer's title.
pub fn typed<T: DeserializeOwned>(spec: &Value) -> Result<T, String> {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                // In a chart's values a null removes a default.
                let others = fields.iter_mut().filter(|(name, _)| !matches!(name.as_str(), "values" | "valuesObject"));
                others.for_each(|(_, field)| drop_nulls(field));
            }
            _ => {}
        }
    }
    let mut spec = if spec.is_null() { Value::Object(Default::default()) } else { spec.clone() };
    drop_nulls(&mut spec);
    // serde's own message would quote the value.
    serde_path_to_error::deserialize(spec).map_err(|error| format!("has a value of the wrong type at {}", error.path()))
}
