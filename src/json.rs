//! Reading and editing JSON whose shape nobody promises.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

pub trait Json {
    /// The value at a dotted path, or null.
    fn at(&self, path: &str) -> &Value;
    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }
    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }
    fn texts(&self, path: &str) -> impl Iterator<Item = &str> {
        self.items(path).iter().filter_map(Value::as_str)
    }
    fn pairs(&self, path: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.at(path).as_object().into_iter().flatten()
    }
    /// The place at a dotted path, making maps on the way over whatever else is there.
    fn place(&mut self, path: &str) -> &mut Value;
    fn put(&mut self, path: &str, value: impl Into<Value>) {
        *self.place(path) = value.into();
    }
}

impl Json for Value {
    fn at(&self, path: &str) -> &Value {
        path.split('.').filter(|step| !step.is_empty()).fold(self, |value, step| {
            if value.is_array()
                && let Ok(index) = step.parse::<usize>()
            {
                return &value[index];
            }
            &value[step]
        })
    }

    fn place(&mut self, path: &str) -> &mut Value {
        path.split('.').filter(|step| !step.is_empty()).fold(self, |value, step| {
            if !value.is_object() {
                *value = Value::Object(Map::new());
            }
            &mut value[step]
        })
    }
}

/// Null, or a value that Kubernetes stores as absence.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.values_mut().for_each(drop_nulls);
            // Most have none, and looking is much cheaper than `retain`.
            if fields.values().any(Value::is_null) {
                fields.retain(|_, field| !field.is_null());
            }
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// `None` in place of an empty list or map, so that its field is left out.
pub fn unless_empty<C>(collection: C) -> Option<C>
where
    for<'a> &'a C: IntoIterator,
{
    let is_empty = collection.into_iter().next().is_none();
    if is_empty { None } else { Some(collection) }
}

/// For `deserialize_with`: null, or a value of another type, reads as the default.
pub fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(T::deserialize(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// For `deserialize_with`: a number or a boolean reads as its text, as in `version: 1.2`.
pub fn lenient_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(as_text(&Value::deserialize(deserializer)?))
}

/// A text as it is, nothing for null, and anything else as JSON.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Without nulls. Its text has sorted keys, whatever the order of a struct's fields.
pub fn to_value(value: &impl Serialize) -> Value {
    let mut value = serde_json::to_value(value).unwrap_or_default();
    drop_nulls(&mut value);
    value
}

/// The RFC 7386 merge patch that turns `before` into `after`. `json_patch` applies such patches, but does not make them.
pub fn patch_between(before: &Value, after: &Value) -> Value {
    let (Value::Object(before), Value::Object(after)) = (before, after) else { return after.clone() };
    let removed = before.keys().filter(|name| !after.contains_key(*name)).map(|name| (name.clone(), Value::Null));
    let changed = after.iter().filter(|(name, value)| before.get(*name) != Some(value));
    let changed =
        changed.map(|(name, value)| (name.clone(), patch_between(before.get(name).unwrap_or(&Value::Null), value)));
    Value::Object(removed.chain(changed).collect())
}

/// Equality for proxies' config files, in which no list's order has a meaning.
pub fn same_unordered(left: &Value, right: &Value) -> bool {
    fn sorted(value: &Value) -> Value {
        match value {
            Value::Array(items) => {
                let mut items: Vec<_> = items.iter().map(sorted).collect();
                items.sort_by_cached_key(Value::to_string);
                Value::Array(items)
            }
            Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), sorted(field))).collect(),
            other => other.clone(),
        }
    }
    left == right || sorted(left) == sorted(right)
}
