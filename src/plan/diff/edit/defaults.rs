//! Tells defaults that the API server or a webhook added to a field from edits that somebody made.

use super::quantity;
use crate::json::{Json, is_blank};
use serde_json::Value;

/// Lists to which admission webhooks add.
const OPEN_LISTS: [&str; 8] =
    ["containers", "initContainers", "env", "envFrom", "volumes", "volumeMounts", "tolerations", "imagePullSecrets"];

/// Whether `live` contains everything in `wanted`. `name` is the name of the field that is compared.
pub fn covers(name: &str, live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Null, wanted) if is_blank(wanted) => true,
        (_, Value::Object(fields)) if is_amounts(name) => {
            fields.iter().all(|(it, amount)| quantity::same(&live[it], amount))
        }
        (Value::Object(_) | Value::Null, Value::Object(fields)) => {
            fields.iter().all(|(name, field)| covers(name, &live[name], field))
        }
        (Value::Array(held), Value::Array(items)) if OPEN_LISTS.contains(&name) => {
            let mut held = held.iter();
            items.iter().all(|item| held.any(|candidate| covers("", candidate, item)))
        }
        (Value::Array(held), Value::Array(items)) => {
            held.len() == items.len() && held.iter().zip(items).all(|(held, item)| covers("", held, item))
        }
        _ => live == wanted,
    }
}

/// `wanted` as the API server would store it, using the defaults that `live` shows.
pub fn with_defaults(name: &str, live: &Value, wanted: &Value) -> Value {
    match wanted {
        Value::Object(fields) => {
            let mut stored = serde_json::Map::new();
            for (field, value) in live.pairs("") {
                if !fields.contains_key(field) && is_default(field, value, wanted) {
                    stored.insert(field.clone(), value.clone());
                }
            }
            for (field, value) in fields {
                let held = &live[field];
                if is_amounts(name) && quantity::same(held, value) {
                    stored.insert(field.clone(), held.clone());
                } else if !(live.is_object() && held.is_null() && is_omitted(value)) {
                    stored.insert(field.clone(), with_defaults(field, held, value));
                }
            }
            Value::Object(stored)
        }
        Value::Array(items) if items.is_empty() && live.is_null() => Value::Null,
        Value::Array(items) => {
            let counterpart = |index: usize, item: &Value| match item.get("name") {
                Some(name) => live.items("").iter().find(|held| held["name"] == *name).unwrap_or(&Value::Null),
                None => &live[index],
            };
            items.iter().enumerate().map(|(index, item)| with_defaults("", counterpart(index, item), item)).collect()
        }
        _ => wanted.clone(),
    }
}

fn is_amounts(name: &str) -> bool {
    matches!(name, "limits" | "requests")
}

/// The API server omits empty strings and lists. It may keep `false` and `0`.
fn is_omitted(field: &Value) -> bool {
    (field.is_string() || field.is_array()) && is_blank(field)
}

/// Whether the API server would add this field to `wanted` as a default.
fn is_default(name: &str, value: &Value, wanted: &Value) -> bool {
    match name {
        "nodePort" => true,
        "serviceAccount" => *value == wanted["serviceAccountName"],
        "imagePullPolicy" => {
            let image = wanted.text("image").rsplit('/').next().unwrap_or_default();
            *value == if image.ends_with(":latest") || !image.contains(':') { "Always" } else { "IfNotPresent" }
        }
        "resources" | "securityContext" | "namespaceSelector" | "objectSelector" => is_blank(value),
        "terminationGracePeriodSeconds" => *value == 30,
        "defaultMode" => *value == 420,
        "successThreshold" => *value == 1,
        "apiVersion" => *value == "v1",
        "dnsPolicy" => *value == "ClusterFirst",
        "matchPolicy" => *value == "Equivalent",
        "protocol" => *value == "TCP",
        "restartPolicy" => *value == "Always",
        "schedulerName" => *value == "default-scheduler",
        "scheme" => *value == "HTTP",
        "scope" => *value == "*",
        "terminationMessagePath" => *value == "/dev/termination-log",
        "terminationMessagePolicy" => *value == "File",
        _ => false,
    }
}
