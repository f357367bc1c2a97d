//! What a generator hands an ApplicationSet's template, and the two styles in which a template uses it.

use super::template::{self, TemplateError};
use crate::json::as_text;
use serde_json::{Map, Value};

/// For Go templates they nest. In the older style they are texts, under names such as `path.basename`.
pub type Parameters = Map<String, Value>;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Go,
    Plain,
}

/// Each text in `value`, under its dotted path.
pub fn flattened(value: &Value) -> Parameters {
    fn add(flat: &mut Parameters, path: String, value: &Value) {
        let below = |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };
        match value {
            Value::Object(fields) => fields.iter().for_each(|(name, field)| add(flat, below(name), field)),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| add(flat, below(&index.to_string()), item))
            }
            other => _ = flat.insert(path, as_text(other).into()),
        }
    }
    let mut flat = Parameters::new();
    add(&mut flat, String::new(), value);
    flat
}

impl Style {
    pub fn parameters(self, value: &Value) -> Parameters {
        match self {
            Style::Go => value.as_object().cloned().unwrap_or_default(),
            Style::Plain => flattened(value),
        }
    }

    pub fn render_text(self, text: &str, parameters: &Parameters) -> Result<String, TemplateError> {
        match self {
            _ if !text.contains("{{") => Ok(text.to_owned()),
            Style::Go => template::render(text, &Value::Object(parameters.clone())),
            Style::Plain => replace_tags(text, parameters),
        }
    }

    /// Every text is a template of its own, the keys of maps too.
    pub fn render(self, value: &Value, parameters: &Parameters) -> Result<Value, TemplateError> {
        Ok(match value {
            Value::String(text) => self.render_text(text, parameters)?.into(),
            Value::Array(items) => items.iter().map(|item| self.render(item, parameters)).collect::<Result<_, _>>()?,
            Value::Object(fields) => {
                let field = |(name, field): (&String, &Value)| {
                    Ok((self.render_text(name, parameters)?, self.render(field, parameters)?))
                };
                Value::Object(fields.iter().map(field).collect::<Result<_, _>>()?)
            }
            other => other.clone(),
        })
    }
}

/// A tag that names no parameter stays as it is.
fn replace_tags(text: &str, parameters: &Parameters) -> Result<String, TemplateError> {
    let (mut replaced, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((tag, after)) = after.split_once("}}")
    {
        let name = tag.trim();
        // A live generator gives `metadata.labels` as one unknown value, so each label in it is unknown too.
        let within_unknown = || {
            let (at, _) = name.match_indices('.').find(|(at, _)| parameters.contains_key(&name[..*at]))?;
            template::within_unknown(&parameters[&name[..at]], &name[at + 1..])
        };
        let value = parameters.get(name).cloned().or_else(within_unknown);
        replaced += before;
        replaced += &value.map_or_else(|| format!("{{{{{tag}}}}}"), |value| as_text(&value));
        if replaced.len() > template::LONGEST {
            return Err(TemplateError::TooLarge);
        }
        rest = after;
    }
    Ok(replaced + rest)
}
