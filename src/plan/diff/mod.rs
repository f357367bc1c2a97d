//! Shows a change field by field. This is the only code that displays a Secret, and it masks the values.

pub mod edit;
pub mod status;

use super::{Change, Op};
use crate::api::names::{PROXIES_ROLE, annotation};
use crate::api::{Kind, Object, placeholder};
use crate::json::Json;
use crate::text::{digest, printable};
use crate::workloads::config::{gateway, k8s_proxy, serve, tailscaled};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, PartialEq)]
pub struct Field {
    pub path: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

pub fn fields(change: &Change) -> Vec<Field> {
    let (before, after) = match &change.op {
        Op::Create(object) => (Value::Null, shown(object)),
        Op::Update { before, after, .. } => (shown(before), shown(after)),
        Op::Retag { device, tags, .. } => (json!({"tags": device.tags}), json!({"tags": tags})),
        Op::Rename { device, name, .. } => (json!({"name": device.label()}), json!({"name": name})),
        Op::Service { before, after: Some(after), .. } => {
            let summary = |it: &crate::world::TailscaleService| json!({"ports": it.ports, "tags": it.tags, "owners": it.owners().unwrap_or_default()});
            (before.as_deref().map(summary).unwrap_or_default(), summary(after))
        }
        _ => return Vec::new(),
    };
    let (mut before, mut after) = (leaves(&before), leaves(&after));
    let paths: BTreeSet<String> =
        before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).cloned().collect();
    paths
        .into_iter()
        .map(|path| Field {
            before: before.remove(&path).map(safe),
            after: after.remove(&path).map(safe),
            path: safe_text(&path),
        })
        .collect()
}

pub fn safe_text(text: &str) -> String {
    printable(&placeholder::shown(text))
}

fn safe(value: Value) -> Value {
    match value {
        Value::String(text) if text.starts_with(placeholder::mask()) => "(hidden)".into(),
        Value::String(text) => safe_text(&text).into(),
        Value::Array(items) => items.into_iter().map(safe).collect(),
        other => other,
    }
}

/// Replaces a secret value with its digest, so that a change is still detected. The digest is never printed.
fn masked(text: &str) -> Value {
    if text.is_empty() || text == placeholder::auth_key() {
        return text.into();
    }
    format!("{}{}", placeholder::mask(), digest(text, 16)).into()
}

fn shown(object: &Object) -> Value {
    let mut value = object.body();
    let mut annotations = object.meta.annotations.clone();
    annotations.retain(|name, _| ![annotation::APPLIED, annotation::KEY, annotation::ROLLOUT].contains(&name.as_str()));
    let meta = &object.meta;
    value["metadata"] = json!({"labels": meta.labels, "annotations": annotations, "finalizers": meta.finalizers, "ownerReferences": meta.owner_references});
    if let Value::Object(meta) = &mut value["metadata"] {
        meta.retain(|_, field| !crate::json::is_blank(field));
    }
    if matches!(object.key.kind, Kind::Secret | Kind::ConfigMap) {
        value["binaryData"] = Value::Null;
        value["data"] = object
            .entries()
            .into_iter()
            .flatten()
            .map(|(name, text)| (name.clone(), entry(object.key.kind, &name, &text)))
            .collect();
    }
    if object.key.kind == Kind::Role && &*object.key.name == PROXIES_ROLE {
        show_names_singly(&mut value);
    }
    value
}

/// The Role that proxies share may name thousands of Secrets. Only those that come or go are of interest.
fn show_names_singly(role: &mut Value) {
    for rule in role.get_mut("rules").and_then(Value::as_array_mut).into_iter().flatten() {
        let names = Value::from_iter(rule.texts("resourceNames").map(|name| (name, true)));
        rule["resourceNames"] = names;
    }
}

fn entry(kind: Kind, name: &str, text: &str) -> Value {
    let is_config = tailscaled::capability(name).is_some() || [k8s_proxy::FILE, serve::ENTRY].contains(&name);
    match serde_json::from_str::<Value>(text).ok().filter(Value::is_object) {
        Some(mut file) if gateway::is_config_entry(kind, name) => {
            mask_values(&mut file);
            file
        }
        Some(mut file) if kind == Kind::ConfigMap || is_config => {
            mask_keys(&mut file);
            file
        }
        _ if kind == Kind::Secret => masked(text),
        // The ledger: each line is an entry that starts with its own name.
        _ if text.starts_with('[') => {
            let rows = text.lines().filter_map(|line| serde_json::from_str::<Vec<Value>>(line).ok());
            rows.filter_map(|row| row.split_first().map(|(name, rest)| (name.text("").to_owned(), json!(rest))))
                .collect()
        }
        _ if text.is_empty() => Value::Null,
        _ => text.into(),
    }
}

fn mask_keys(file: &mut Value) {
    for (name, field) in file.as_object_mut().into_iter().flatten() {
        if name.eq_ignore_ascii_case("AuthKey") {
            *field = masked(&field.as_str().map_or_else(|| field.to_string(), str::to_owned));
        } else {
            mask_keys(field);
        }
    }
}

/// The value of a header or a query parameter in a route may be a shared secret.
fn mask_values(entry: &mut Value) {
    match entry {
        Value::Array(items) => items.iter_mut().for_each(mask_values),
        Value::Object(fields) => {
            for (name, field) in fields {
                match field.as_str() {
                    Some(text) if name == "value" => *field = masked(text),
                    _ => mask_values(field),
                }
            }
        }
        _ => {}
    }
}

/// Users put cloud credentials into a ProxyClass's or Recorder's variables.
fn looks_secret(variable: &str, value: &str) -> bool {
    // A proxy's address needs no scheme, and then does not look like a URL.
    let is_proxy_with_login = variable.to_uppercase().ends_with("_PROXY") && value.contains('@');
    let is_named_so = names_a_secret(variable) && !["TS_KUBE_SECRET", "TS_AUTHKEY_FILE"].contains(&variable);
    // A variable such as TS_EXTRA_ARGS holds flags, of which `--auth-key` is one.
    let mut flags = value.split_whitespace().filter_map(|word| word.strip_prefix('-')?.split('=').next());
    is_proxy_with_login || is_named_so || flags.any(names_a_secret) || crate::text::holds_a_key(value)
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    ["KEY", "SECRET", "TOKEN", "PASS", "CREDENTIAL"].iter().any(|word| name.contains(word))
}

fn leaves(value: &Value) -> BTreeMap<String, Value> {
    let mut leaves = BTreeMap::new();
    flatten("", value, &mut leaves);
    leaves
}

fn flatten(path: &str, value: &Value, leaves: &mut BTreeMap<String, Value>) {
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            for (name, field) in
                fields.iter().filter(|(name, _)| !matches!(name.as_str(), "lastTransitionTime" | "observedGeneration"))
            {
                let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
                let step = if !is_plain {
                    format!("[{name}]")
                } else if path.is_empty() {
                    name.clone()
                } else {
                    format!(".{name}")
                };
                flatten(&format!("{path}{step}"), field, leaves);
            }
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let mut seen = BTreeMap::new();
            for (index, item) in items.iter().enumerate() {
                let Some(id) = ["name", "type", "hostname"]
                    .into_iter()
                    .find(|id| item[id].is_string() && item.pairs("").count() > 1)
                else {
                    flatten(&format!("{path}[{index}]"), item, leaves);
                    continue;
                };
                let mut rest = item.clone();
                let name = rest[id].take().text("").to_owned();
                let repeats = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
                let step = if repeats > 1 { format!("{path}[{name}#{repeats}]") } else { format!("{path}[{name}]") };
                match item["value"].as_str().filter(|_| path.ends_with(".env")) {
                    Some(text) => {
                        drop(leaves.insert(step, if looks_secret(&name, text) { masked(text) } else { text.into() }))
                    }
                    None => flatten(&step, &rest, leaves),
                }
            }
        }
        other => drop(leaves.insert(path.to_owned(), other.clone())),
    }
}
