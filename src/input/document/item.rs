//! One Kubernetes object, cut down to what a review can use.

use crate::api::names::OFFICIAL_VARIABLE;
use crate::json::Json;
use crate::settings::DEFINITIONS;
use crate::text::digest;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::sync::{Arc, LazyLock};

const MARKER: &str = "tailscale.com/";

/// Kinds that cannot lead to an exposure, whatever they hold. Only their names are kept.
const INERT_KINDS: [&str; 11] = [
    "CiliumClusterwideNetworkPolicy",
    "CiliumNetworkPolicy",
    "ClusterRole",
    "ClusterRoleBinding",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "PodMonitor",
    "PrometheusRule",
    "Role",
    "RoleBinding",
    "ServiceMonitor",
];

/// The object is held as JSON text, since a tree takes ten times the memory. No item holds a Secret's values.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub api_version: Arc<str>,
    pub kind: Arc<str>,
    /// Empty if the object names none. It overrides the one in `text`, so moving an object is cheap.
    pub namespace: Arc<str>,
    pub name: Arc<str>,
    text: Arc<str>,
}

impl Item {
    /// `None` for a CustomResourceDefinition, which is large and of no use to a review.
    pub fn trimmed(mut value: Value) -> Option<Item> {
        match (value.text("apiVersion"), value.text("kind")) {
            (_, "CustomResourceDefinition") => return None,
            ("v1" | "", "Secret") => value = sealed_secret(&value),
            ("apps/v1" | "batch/v1", _) | ("v1", "Pod") => value = workload_summary(&value),
            (_, kind) if INERT_KINDS.contains(&kind) => {
                value = with_type_of(
                    &value,
                    json!({"name": value["metadata"]["name"], "namespace": value["metadata"]["namespace"]}),
                );
            }
            _ => {}
        }
        Some(Item::whole(&value))
    }

    pub fn whole(value: &Value) -> Item {
        Item {
            api_version: value.text("apiVersion").into(),
            kind: value.text("kind").into(),
            namespace: value.text("metadata.namespace").into(),
            name: value.text("metadata.name").into(),
            text: value.to_string().into(),
        }
    }

    pub fn value(&self) -> Value {
        let mut value: Value = serde_json::from_str(&self.text).unwrap_or_default();
        if value.text("metadata.namespace") != &*self.namespace {
            value.put("metadata.namespace", &*self.namespace);
        }
        value
    }

    /// For searching. Its namespace may be out of date.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        &*self.kind == kind && self.group() == group
    }

    pub fn in_namespace(&self, namespace: &str) -> Item {
        Item { namespace: namespace.into(), ..self.clone() }
    }

    /// Such as `HelmRelease/shop/web`.
    pub fn title(&self) -> String {
        let parts = [&*self.kind, &*self.namespace, &*self.name];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("/")
    }
}

fn with_type_of(object: &Value, metadata: Value) -> Value {
    json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": metadata})
}

/// Each value becomes a fingerprint, so that a change to it still shows.
fn sealed_secret(secret: &Value) -> Value {
    let mut metadata = secret["metadata"].clone();
    if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
        // kubectl keeps a copy of the values there.
        annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    }
    let entries = secret.pairs("data").chain(secret.pairs("stringData"));
    let entries: Map<String, Value> = entries.map(|(name, value)| (name.clone(), fingerprint(value).into())).collect();
    let mut sealed = with_type_of(secret, metadata);
    sealed["stringData"] = entries.into();
    if !secret["data"].is_null() && !secret["data"].is_object() {
        // The schema check still reports it.
        sealed["data"] = json!([]);
    }
    sealed
}

/// A digest of the value, followed by its variables, so that the fingerprint changes when Flux substitutes other
/// values. `tailscale.com` follows too if the value contains it, since it may be the values of a chart that another
/// tool installs.
fn fingerprint(value: &Value) -> String {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{([A-Za-z_][A-Za-z0-9_]*)").expect("the pattern is fixed"));
    if value == "" {
        return String::new();
    }
    let text = value.to_string();
    let variables = VARIABLE.captures_iter(&text).map(|found| format!(" ${{{}}}", &found[1]));
    let has_marker = text.contains(MARKER) || crate::api::decode_entry(value.text("")).contains(MARKER);
    format!("sealed-{}{} {}", digest(&text, 12), String::from_iter(variables), if has_marker { MARKER } else { "" })
}

/// A workload's labels and annotations, what a review reads of its Pods, and the settings of a container that may be
/// the official operator.
fn workload_summary(workload: &Value) -> Value {
    let is_setting = |variable: &&Value| DEFINITIONS.iter().any(|setting| variable["name"] == setting.name);
    let mut containers = Vec::new();
    for container in workload.items("spec.template.spec.containers") {
        let env = Vec::from_iter(container.items("env").iter().filter(is_setting));
        if container.text("image").contains("operator") || env.iter().any(|it| it["name"] == OFFICIAL_VARIABLE) {
            let (name, image) = (&container["name"], &container["image"]);
            containers.push(json!({"name": name, "image": image, "env": env, "envFrom": container["envFrom"]}));
        }
    }
    let template = json!({"metadata": workload.at("spec.template.metadata"), "spec": {"containers": containers}});
    let mut summary = with_type_of(workload, workload["metadata"].clone());
    summary["spec"] = json!({"replicas": workload.at("spec.replicas"), "selector": workload.at("spec.selector"), "template": template});
    summary["pods"] = json!(crate::access::Pods::of(workload));
    let mut commands = Vec::new();
    collect_commands(&workload["spec"], &mut commands);
    summary["commands"] = crate::json::unless_empty(commands).into();
    crate::json::drop_nulls(&mut summary);
    summary
}

/// A digest of each command that names our domain, since a Job can apply or annotate objects itself.
fn collect_commands(value: &Value, commands: &mut Vec<String>) {
    for (name, field) in value.pairs("") {
        if !matches!(name.as_str(), "command" | "args") {
            collect_commands(field, commands);
        } else if field.texts("").any(|word| word.contains(MARKER)) {
            commands.push(format!("{MARKER}{}", digest(field.to_string(), 12)));
        }
    }
    value.items("").iter().for_each(|item| collect_commands(item, commands));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secret(password: &str) -> Item {
        let copy = json!({"kubectl.kubernetes.io/last-applied-configuration": password});
        let metadata = json!({"name": "db", "annotations": copy});
        Item::trimmed(
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"password": password}}),
        )
        .unwrap()
    }

    #[test]
    fn a_secret_keeps_its_keys_and_shows_a_change_without_its_values() {
        assert!(!secret("hunter2").text().contains("hunter2") && secret("hunter2").text().contains("password"));
        assert!(secret("hunter2") == secret("hunter2") && secret("hunter2") != secret("hunter3"));
    }

    #[test]
    fn a_workload_keeps_no_variable_but_the_operators_settings() {
        let env = json!([{"name": "TOKEN", "value": "hunter2"}, {"name": "PROXY_TAGS", "value": "tag:edge"}]);
        let pod = json!({"containers": [{"name": "operator", "image": "tailscale/k8s-operator", "env": env}]});
        let item =
            Item::trimmed(json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"template": {"spec": pod}}}))
                .unwrap();
        assert!(item.text().contains("tag:edge") && !item.text().contains("hunter2"));
    }
}
