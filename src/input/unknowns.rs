//! A resource of ours that has a variable with no value, or an encrypted one, where that matters.

use super::deploy::{Contents, Unread, names_in};
use super::placed::Placed;
use crate::api::{Key, names};
use crate::json::Json;
use crate::text::{cut, listed};
use serde_json::{Value, json};

/// Without others' labels and annotations, and without the domain in an Ingress's hosts, on which no exposure depends.
pub fn what_matters(object: &Value) -> Value {
    fn without_domains(name: &str, value: &Value) -> Value {
        match value {
            Value::String(text) if matches!(name, "host" | "hosts") => names::first_label(text).into(),
            Value::String(_) if name == "secretName" => Value::Null,
            Value::Array(items) => items.iter().map(|item| without_domains(name, item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(name, field)| (name.clone(), without_domains(name, field))).collect()
            }
            other => other.clone(),
        }
    }
    let ours = |map: &str| match object.at(map) {
        Value::Object(entries) => {
            let matters = |name: &str| names::speaks_to_us(name) || name.starts_with("${");
            entries
                .iter()
                .filter(|(name, _)| matters(name))
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect()
        }
        other => other.clone(),
    };
    let (name, namespace) = (object.at("metadata.name"), object.at("metadata.namespace"));
    json!([
        name,
        namespace,
        ours("metadata.annotations"),
        ours("metadata.labels"),
        without_domains("", &object["spec"])
    ])
}

/// Whether a variable could make a Service or an Ingress ours.
pub fn could_decide(object: &Value) -> bool {
    let is_variable = |field: &str| object.text(field).contains("${");
    ["spec.loadBalancerClass", "spec.ingressClassName", "metadata.annotations", "spec"].into_iter().any(is_variable)
        || object.pairs("metadata.annotations").any(|(name, _)| name.starts_with("${"))
}

/// `None` if the resource can be planned.
pub fn unread(key: &Key, placed: &Placed, object: &Value) -> Option<Unread> {
    if !["${", "ENC["].iter().any(|sign| placed.item().text().contains(sign) || key.namespace.contains(sign)) {
        return None;
    }
    let text = format!("{key} {}", what_matters(object));
    let variables = names_in(&text);
    let why = match variables.first() {
        None if object.get("sops").is_some() && text.contains("ENC[") => "is encrypted".to_owned(),
        None => return None,
        Some(first) => {
            let all = listed(variables.iter().take(10).map(|name| format!("${{{}}}", cut(name, 100))));
            format!("has no value for {all}; pass --set {}=VALUE", cut(first, 100))
        }
    };
    let may_hold = if key.to_string().contains("${") { Contents::OneOf(key.kind) } else { Contents::One(key.clone()) };
    let inputs = format!("{text} {}", placed.unit.fingerprint_of(&text));
    let subject = format!("{key} in {}", placed.object().file().name_in_revision());
    Some(Unread { mentions: None, ..Unread::new(subject, why, inputs).holding(may_hold) })
}
