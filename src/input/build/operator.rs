//! Stands in for the charts of the official operator and of tsk8s, so that their settings need no download.
//!
//! A release gives the object that holds the settings in the real chart. Patches then apply to it as they would there.

use crate::api::names::SETTINGS;
use crate::json::Json;
use crate::settings::DEFINITIONS;
use crate::text::{listed, or_default};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// Opens the line on which the stand-in, as another chart's dependency, prints its values.
const VALUES_LINE: &str = "tsk8sOperatorValues: ";

#[derive(Clone, Serialize, Deserialize)]
pub struct OperatorChart {
    is_official: bool,
    version: String,
}

#[derive(Deserialize)]
struct Printed {
    chart: OperatorChart,
    namespace: String,
    values: Value,
}

/// As a setting spells it.
fn setting_text(name: &str, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(tags) if name.ends_with("_TAGS") => listed(tags.iter().map(|tag| tag.text(""))).replace(' ', ""),
        Value::Array(_) | Value::Object(_) => crate::yaml::stream(std::slice::from_ref(value)),
        other => other.to_string(),
    }
}

impl OperatorChart {
    pub fn named(name: &str, version: &str) -> Option<OperatorChart> {
        let version = version.trim_start_matches('v').to_owned();
        match name {
            "tailscale-operator" => Some(OperatorChart { is_official: true, version }),
            "tsk8s" => Some(OperatorChart { is_official: false, version }),
            _ => None,
        }
    }

    pub fn identity(&self) -> String {
        json!(self).to_string()
    }

    /// The chart's defaults for the values that are settings.
    fn defaults() -> Value {
        json!({
            "operatorConfig": {"defaultTags": ["tag:k8s-operator"], "hostname": "tailscale-operator", "logging": "info"},
            "ingressClass": {"name": "tailscale"},
            "proxyConfig": {"image": {"repository": "tailscale/tailscale"}, "defaultTags": "tag:k8s", "firewallMode": "auto"},
            "apiServerProxyConfig": {"mode": "false"},
        })
    }

    /// Empty if the release leaves the version to what runs, or to a range.
    fn proxy_image(&self, image: &Value) -> String {
        let repository = or_default(image.text("repo"), image.text("repository"));
        let tag = setting_text("", &image["tag"]);
        if !image.text("digest").is_empty() {
            format!("{repository}@{}", image.text("digest"))
        } else if !tag.is_empty() {
            format!("{repository}:{tag}")
        } else if self.is_official && super::version::is_exact_version(&self.version) {
            format!("{repository}:v{}", self.version)
        } else {
            String::new()
        }
    }

    pub fn render(&self, namespace: &str, given: &Value) -> Vec<Value> {
        let mut values = OperatorChart::defaults();
        super::values::merge(&mut values, given);
        let image = Value::from(self.proxy_image(values.at("proxyConfig.image")));
        let settings = [
            ("OPERATOR_INITIAL_TAGS", values.at("operatorConfig.defaultTags")),
            ("OPERATOR_HOSTNAME", values.at("operatorConfig.hostname")),
            ("OPERATOR_LOGGING", values.at("operatorConfig.logging")),
            ("OPERATOR_LOGIN_SERVER", values.at("loginServer")),
            ("OPERATOR_INGRESS_CLASS_NAME", values.at("ingressClass.name")),
            ("PROXY_IMAGE", &image),
            ("PROXY_TAGS", values.at("proxyConfig.defaultTags")),
            ("APISERVER_PROXY", values.at("apiServerProxyConfig.mode")),
            ("PROXY_FIREWALL_MODE", values.at("proxyConfig.firewallMode")),
            ("PROXY_DEFAULT_CLASS", values.at("proxyConfig.defaultProxyClass")),
        ];
        let variable = |(name, value): (&str, &Value)| json!({"name": name, "value": setting_text(name, value)});
        let mut env = Vec::from_iter(settings.map(variable));
        let is_setting = |it: &&Value| DEFINITIONS.iter().any(|setting| it["name"] == setting.name);
        for extra in values.items("operatorConfig.extraEnv").iter().filter(is_setting) {
            env.push(if extra["valueFrom"].is_null() {
                variable((extra.text("name"), &extra["value"]))
            } else {
                extra.clone()
            });
        }
        if self.is_official {
            return vec![deployment(namespace, env)];
        }
        // tsk8s keeps in its Pod only what the kubelet has to work out.
        env.extend(values.pairs("settings").map(|(name, value)| variable((name, value))));
        let (mut stored, mut in_pod) = (Map::new(), Vec::new());
        for variable in env {
            in_pod.retain(|earlier: &Value| earlier["name"] != variable["name"]);
            stored.remove(variable.text("name"));
            if variable["valueFrom"].is_null() {
                stored.insert(variable.text("name").to_owned(), variable["value"].clone());
            } else {
                in_pod.push(variable);
            }
        }
        let metadata = json!({"name": SETTINGS, "namespace": namespace});
        let mut objects = vec![json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": stored})];
        if !in_pod.is_empty() {
            objects.push(deployment(namespace, in_pod));
        }
        objects
    }

    /// A chart that only prints its values, for Helm to render as a dependency.
    pub fn as_dependency(&self, name: &str) -> Vec<(&'static str, String)> {
        let printed = format!(
            r#"(dict "chart" (fromJson {:?}) "namespace" .Release.Namespace "values" .Values)"#,
            self.identity()
        );
        vec![
            ("Chart.yaml", json!({"apiVersion": "v2", "name": name, "version": "0.0.0"}).to_string()),
            ("values.yaml", OperatorChart::defaults().to_string()),
            ("templates/values.yaml", format!("{VALUES_LINE}{{{{ toJson {printed} }}}}\n")),
        ]
    }
}

fn deployment(namespace: &str, env: Vec<Value>) -> Value {
    let container = json!({"name": "operator", "image": "tailscale/k8s-operator", "env": env});
    let labels = json!({"app": "operator"});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "operator", "namespace": namespace},
        "spec": {"replicas": 1, "selector": {"matchLabels": labels}, "template": template},
    })
}

/// Replaces the values that a stand-in has printed by the objects that they give.
pub fn finish_dependencies(output: String) -> String {
    if !output.contains(VALUES_LINE) {
        return output;
    }
    let finished = |line: &str| {
        let Printed { chart, namespace, values } = serde_json::from_str(line.strip_prefix(VALUES_LINE)?).ok()?;
        Some(crate::yaml::stream(&chart.render(&namespace, &values)))
    };
    output.split_inclusive('\n').map(|line| finished(line).unwrap_or_else(|| line.to_owned())).collect()
}
