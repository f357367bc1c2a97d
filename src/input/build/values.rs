//! A chart's values, put together as Helm does it.

use crate::input::document::content::Content;
use serde_json::{Map, Value};

/// As in Helm.
const HIGHEST_INDEX: usize = 65_536;
const DEEPEST: usize = 30;

/// Maps are merged, and anything else is replaced. A null stays, since it removes one of the chart's defaults.
pub fn merge(values: &mut Value, later: &Value) {
    match (values.as_object_mut(), later.as_object()) {
        (Some(held), Some(later)) => {
            for (name, value) in later {
                merge(held.entry(name).or_insert(Value::Null), value);
            }
        }
        _ => *values = later.clone(),
    }
}

pub fn empty() -> Value {
    Map::new().into()
}

/// The error is worded to follow the file's name.
pub fn parse(content: &Content) -> Result<Value, String> {
    let documents = content.documents().map_err(|(at, why)| format!("is not valid at line {}: {why}", at.line))?;
    let mut values = empty();
    for document in documents {
        if !document.is_object() {
            return Err("is not a map of values".into());
        }
        merge(&mut values, document);
    }
    Ok(values)
}

/// What `--set` makes of a value.
pub fn typed(text: &str) -> Value {
    if let Some(items) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        return items.split(',').filter(|item| !item.is_empty()).map(typed).collect();
    }
    match text.to_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        "0" => 0.into(),
        _ if text.starts_with('0') => text.into(),
        _ => text.parse::<i64>().map_or_else(|_| text.into(), Value::from),
    }
}

enum Step {
    Key(String),
    Index(usize),
}

fn steps_of(path: &str) -> Option<Vec<Step>> {
    let (mut steps, mut key, mut characters) = (Vec::new(), String::new(), path.chars());
    while let Some(character) = characters.next() {
        if matches!(character, '.' | '[') && !key.is_empty() {
            steps.push(Step::Key(std::mem::take(&mut key)));
        }
        match character {
            '\\' => key.push(characters.next()?),
            '.' => {}
            '[' => {
                let digits = String::from_iter(characters.by_ref().take_while(|it| *it != ']'));
                steps.push(Step::Index(digits.parse().ok().filter(|index| *index <= HIGHEST_INDEX)?));
            }
            other => key.push(other),
        }
    }
    if !key.is_empty() {
        steps.push(Step::Key(key));
    }
    (matches!(steps.first(), Some(Step::Key(_))) && steps.len() <= DEEPEST).then_some(steps)
}

/// Sets the value at a path such as `ingress.annotations.tailscale\.com/funnel` or `hosts[0].name`.
pub fn set(values: &mut Value, path: &str, value: Value) -> Result<(), String> {
    let mut place = values;
    for step in steps_of(path).ok_or_else(|| format!("{:?} is not a path in values", crate::text::cut(path, 200)))? {
        place = match step {
            Step::Key(key) => {
                if !place.is_object() {
                    *place = empty();
                }
                &mut place[key]
            }
            Step::Index(index) => {
                let mut items = place.as_array_mut().map(std::mem::take).unwrap_or_default();
                items.resize(items.len().max(index + 1), Value::Null);
                *place = items.into();
                &mut place[index]
            }
        };
    }
    *place = value;
    Ok(())
}

/// Each value that is one variable and nothing else, with its path.
pub fn lone_variables(values: &Value) -> Vec<(String, &str)> {
    fn collect<'a>(value: &'a Value, path: &str, found: &mut Vec<(String, &'a str)>) {
        match value {
            Value::String(text) if text.starts_with("${") && text.ends_with('}') => found.push((path.into(), text)),
            Value::Array(items) => items.iter().for_each(|item| collect(item, path, found)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    collect(field, &if path.is_empty() { name.clone() } else { format!("{path}.{name}") }, found);
                }
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    collect(values, "", &mut found);
    found
}

#[cfg(test)]
#[test]
fn paths_and_values_are_read_as_by_helms_set() {
    let mut values = serde_json::json!({"hosts": [{"name": "a"}], "kept": 1});
    for (path, text) in [(r"annotations.tailscale\.com/funnel", "True"), ("hosts[1].port", "80"), ("tags", "{a,007}")] {
        set(&mut values, path, typed(text)).unwrap();
    }
    let right = serde_json::json!({
        "annotations": {"tailscale.com/funnel": true}, "hosts": [{"name": "a"}, {"port": 80}], "kept": 1, "tags": ["a", "007"],
    });
    assert_eq!(values, right);
    assert!(set(&mut values, "a[99999999]", Value::Null).is_err() && set(&mut values, "", Value::Null).is_err());
}
