//! The operator's settings, as the files install it: from ConfigMap `tsk8s`, and from the official Deployment.

use super::deploy::{Contents, Unread};
use super::placed::{Placed, UnreadIn};
use crate::api::names::SETTINGS;
use crate::api::{Kind, Object, official};
use crate::json::{Json, as_text};
use crate::settings::{self, DEFINITIONS};
use crate::text::listed;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

pub const INGRESS_CLASS: &str = "OPERATOR_INGRESS_CLASS_NAME";
const DEFAULT_LOAD_BALANCER: &str = "OPERATOR_DEFAULT_LOAD_BALANCER";
const API_SERVER_PROXY: [&str; 2] = ["APISERVER_PROXY", "AUTH_PROXY"];

#[derive(Clone)]
pub struct Installation {
    pub namespace: String,
    /// As ConfigMap `tsk8s` would hold them.
    pub data: Map<String, Value>,
    /// `None` for settings that are borrowed from another cluster or another copy.
    pub source: Option<Placed>,
}

#[derive(Default)]
struct Parts<'a> {
    config_map: Option<&'a Placed>,
    deployment: Option<&'a Placed>,
}

fn is_setting(name: &str) -> bool {
    DEFINITIONS.iter().any(|setting| setting.name == name)
}

impl Installation {
    /// Of several, the one in `usual_namespace` counts. The others, and settings that are not known, are unread.
    pub fn among(objects: &[Placed], usual_namespace: &str, unread: &mut Vec<UnreadIn>) -> Option<Installation> {
        let mut by_namespace: BTreeMap<(bool, &str), Parts> = BTreeMap::new();
        for placed in objects {
            let (item, place) = (placed.item(), (placed.namespace() != usual_namespace, placed.namespace()));
            if item.is("", "ConfigMap") && &*item.name == SETTINGS {
                if placed.namespace() == usual_namespace || item.value().pairs("data").any(|(name, _)| is_setting(name))
                {
                    by_namespace.entry(place).or_default().config_map = Some(placed);
                }
            } else if item.is("apps", "Deployment")
                && item.text().contains(r#""image""#)
                && container_of(placed).is_some()
            {
                by_namespace.entry(place).or_default().deployment = Some(placed);
            }
        }
        let mut chosen = None;
        for ((_, namespace), parts) in by_namespace {
            let source = parts.config_map.or(parts.deployment)?;
            let mut data = parts.settings(objects);
            let is_unknown =
                |_: &String, value: &mut Value| value.text("").contains("${") || value.text("").starts_with("ENC[");
            let mut unknown = Map::new();
            data.retain(|name, value| {
                !is_unknown(name, value) || unknown.insert(name.clone(), value.clone()).is_some()
            });
            let (why, inputs) = if chosen.is_some() {
                (
                    "installs a second operator, whose resources are not planned; plan each with -f, or --exclude one"
                        .into(),
                    data,
                )
            } else {
                chosen = Some(Installation { namespace: namespace.to_owned(), data, source: Some(source.clone()) });
                (
                    format!("has no known value for {}; pass --set, or the setting's flag", listed(unknown.keys())),
                    unknown,
                )
            };
            if !inputs.is_empty() {
                let mut text = Value::Object(inputs).to_string();
                text += &source.unit.fingerprint_of(&text);
                // Which resources an operator serves depends on these, so any of them may be served.
                for (setting, kind) in [(INGRESS_CLASS, "Ingress"), (DEFAULT_LOAD_BALANCER, "Service")] {
                    if text.contains(setting) {
                        text.extend(
                            objects.iter().map(Placed::item).filter(|it| &*it.kind == kind).map(|it| it.text()),
                        );
                    }
                }
                let found = Unread::new(source.object().source(), why, text).holding(Contents::Nothing);
                unread.push(UnreadIn { unit: source.unit.clone(), unread: Unread { mentions: None, ..found } });
            }
        }
        chosen
    }

    /// The settings of a running cluster.
    pub fn running(settings: &settings::Settings) -> Installation {
        let data = settings.stored_form().into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
        Installation { namespace: settings.namespace.clone(), data, source: None }.borrowed()
    }

    /// For resources that are planned apart from it. Its API server proxy is not theirs to list again.
    pub fn borrowed(&self) -> Installation {
        let mut data = self.data.clone();
        data.retain(|name, _| !API_SERVER_PROXY.contains(&name.as_str()));
        Installation { namespace: self.namespace.clone(), data, source: None }
    }

    /// A release that names no image leaves the proxies with the one that they run.
    pub fn keep_images_of(&mut self, running: &settings::Settings) {
        if self.source.as_ref().is_some_and(Placed::is_from_a_chart) {
            for (name, image) in settings::PINNED.into_iter().zip([&running.proxy_image, &running.k8s_proxy_image]) {
                if self.data.get(name).is_none_or(|held| held == "") {
                    self.data.insert(name.to_owned(), image.as_str().into());
                }
            }
        }
    }

    pub fn config_map(&self, namespace: &str) -> Value {
        let written = self.source.as_ref().filter(|it| &*it.item().kind == "ConfigMap").map(|it| it.item().value());
        let mut value =
            written.unwrap_or_else(|| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": SETTINGS}}));
        value.put("metadata.namespace", namespace);
        // The schema check reports a `data` that is not a map.
        if value["data"].is_null() || value["data"].is_object() {
            value.put("data", self.data.clone());
        }
        value
    }

    pub fn has_api_server_proxy(&self) -> bool {
        API_SERVER_PROXY
            .iter()
            .filter_map(|name| self.data.get(*name))
            .any(|mode| !matches!(&*as_text(mode), "" | "false"))
    }

    /// The ingress class, and whether every LoadBalancer Service is served, where these settings say.
    pub fn classes(&self) -> (Option<String>, bool) {
        let text = |name: &str| self.data.get(name).map(as_text).filter(|text| !text.is_empty());
        (
            text(INGRESS_CLASS),
            text(DEFAULT_LOAD_BALANCER).and_then(|it| crate::api::validate::boolean(&it)) == Some(true),
        )
    }
}

fn container_of(deployment: &Placed) -> Option<Value> {
    let value = deployment.item().value();
    let mut lenient = value.clone();
    // A value that is not text would make the whole Deployment unreadable.
    let containers = lenient.place("spec.template.spec.containers").as_array_mut().into_iter().flatten();
    for variable in containers.filter_map(|it| it.get_mut("env")?.as_array_mut()).flatten() {
        *variable = json!({"name": variable["name"]});
    }
    lenient.put("spec.replicas", 1);
    let name = official::container(&Object::from_value(Kind::Deployment, lenient))?.name;
    value.items("spec.template.spec.containers").iter().find(|container| container["name"] == *name).cloned()
}

impl Parts<'_> {
    /// The ConfigMap's settings override the Deployment's, as in a cluster.
    fn settings(&self, objects: &[Placed]) -> Map<String, Value> {
        let stored = self.config_map.and_then(|it| it.item().value()["data"].as_object().cloned()).unwrap_or_default();
        let mut all = Map::new();
        if let Some(deployment) =
            self.deployment.filter(|_| !settings::PINNED.iter().all(|name| stored.contains_key(*name)))
        {
            let config_map = |name: &str| {
                let is_it = |it: &&Placed| {
                    it.item().is("", "ConfigMap")
                        && &*it.item().name == name
                        && it.namespace() == deployment.namespace()
                };
                objects.iter().find(is_it).map(|it| it.item().value()["data"].take())
            };
            let container = container_of(deployment).unwrap_or_default();
            for source in container.items("envFrom").iter().filter_map(|it| config_map(it.text("configMapRef.name"))) {
                all.extend(
                    source.pairs("").filter(|(name, _)| is_setting(name)).map(|(name, it)| (name.clone(), it.clone())),
                );
            }
            for variable in container.items("env").iter().filter(|it| it.at("valueFrom.fieldRef").is_null()) {
                let (name, reference) = (variable.text("name"), variable.at("valueFrom.configMapKeyRef"));
                let value = match &variable["valueFrom"] {
                    Value::Null => as_text(&variable["value"]),
                    source => config_map(reference.text("name"))
                        .and_then(|data| data.get(reference.text("key")).map(as_text))
                        .unwrap_or_else(|| format!("${{{name}}} {source}")),
                };
                all.insert(name.to_owned(), value.into());
            }
            if API_SERVER_PROXY.iter().any(|name| stored.contains_key(*name)) {
                all.retain(|name, _| !API_SERVER_PROXY.contains(&name.as_str()));
            }
        }
        all.extend(stored);
        all
    }
}
