//! Takes random values out of a chart's output, so that it does not look changed each time that it is rendered.

use super::output::Output;
use super::process::BuildError;
use crate::api::names::{annotation, speaks_to_us};
use crate::input::document::item::Item;
use serde_json::Value;

const STAND_IN: &str = "random";

/// Whether a random value could reach an exposure. It is checked first, since rendering twice doubles the cost.
pub fn could_matter(output: &Output) -> bool {
    let matters = |item: &Item| {
        let is_builtin = !item.group().contains('.');
        !is_builtin || item.text().contains("tailscale") || item.text().contains("LoadBalancer")
    };
    output.objects.iter().any(|(item, _)| matters(item))
}

/// `first`, with a fixed word wherever `second` has another.
pub fn masked(mut first: Output, second: &Output) -> Result<Output, BuildError> {
    if first.objects.len() != second.objects.len() {
        return Err(BuildError::Unstable);
    }
    for ((item, _), (other, _)) in first.objects.iter_mut().zip(&second.objects) {
        if item.kind != other.kind {
            return Err(BuildError::Unstable);
        }
        if item != other {
            let mut value = item.value();
            mask(&mut value, &other.value())?;
            *item = Item::whole(&value);
        }
    }
    Ok(first)
}

fn mask(value: &mut Value, other: &Value) -> Result<(), BuildError> {
    match (value, other) {
        (value, other) if value == other => {}
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            items.iter_mut().zip(others).try_for_each(|(item, other)| mask(item, other))?;
        }
        (Value::Object(fields), Value::Object(others)) if fields.keys().eq(others.keys()) => {
            for (name, field) in fields {
                if *field != others[name] && speaks_to_us(name) && name != annotation::HOSTNAME {
                    return Err(BuildError::Unstable);
                }
                mask(field, &others[name])?;
            }
        }
        (Value::String(text), Value::String(other)) => *text = masked_text(text, other),
        (value @ Value::Number(_), Value::Number(_) | Value::String(_))
        | (value @ Value::String(_), Value::Number(_)) => {
            *value = STAND_IN.into();
        }
        _ => return Err(BuildError::Unstable),
    }
    Ok(())
}

/// In a name only the random part goes, so that `web-x7f2` and `db-x7f2` stay two names.
fn masked_text(text: &str, other: &str) -> String {
    let is_name = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    let (parts, others) = (Vec::from_iter(text.split('-')), Vec::from_iter(other.split('-')));
    if !is_name(text) || !is_name(other) || parts.len() != others.len() {
        return STAND_IN.into();
    }
    Vec::from_iter(parts.into_iter().zip(others).map(|(part, other)| if part == other { part } else { STAND_IN }))
        .join("-")
}
