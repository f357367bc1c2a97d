//! What objects of other kinds show: resources of ours that they may give rise to, and annotations that went astray.

use super::unit::Unit;
use super::unread::Unread;
use super::words::{Words, unrendered};
use crate::api::names::annotation::{EXPOSE, KNOWN};
use crate::api::{Problem, decode_entry};
use crate::json::Json;
use serde_json::Value;

/// The way to choose an Ingress's controller before there were classes.
pub const OLD_CLASS: &str = "kubernetes.io/ingress.class";
const RELEASES: [&str; 5] = ["HelmRelease", "HelmChart", "HelmChartConfig", "Application", "ApplicationSet"];

pub fn unread(object: &Value, unit: &Unit, words: &Words) -> Option<Unread> {
    let kind = object.text("kind");
    let is_release = RELEASES.contains(&kind);
    let spec = &object["spec"];
    let text = match kind {
        // One that only has a folder applied is followed there.
        "Application" => {
            let sources = spec.items("sources").iter().chain(spec.get("source"));
            let rendered = sources.filter(|it| ["chart", "helm", "plugin"].iter().any(|field| it.get(field).is_some()));
            let without_address = |source: &Value| {
                format!("{} {} {} {}", source["chart"], source["targetRevision"], source["helm"], source["plugin"])
            };
            rendered.map(without_address).collect()
        }
        _ if is_release => format!("{spec}{}", values_of(spec, unit)),
        _ if makes_others(object) => spec.to_string(),
        _ => return None,
    };
    let name = Vec::from_iter(
        [kind, object.text("metadata.namespace"), object.text("metadata.name")].into_iter().filter(|it| !it.is_empty()),
    );
    words.are_in(&text).then(|| unrendered(&name.join("/"), &text))
}

/// The ConfigMaps and Secrets beside a HelmRelease that it takes values from.
fn values_of(spec: &Value, unit: &Unit) -> String {
    let mut text = String::new();
    for name in spec.items("valuesFrom").iter().map(|source| source.text("name")) {
        for item in unit.items.iter().filter(|item| item.is_source_of_variables && item.text.contains(name)) {
            let (source, _) = item.value(&Default::default());
            if source.text("metadata.name") == name {
                let entry = |(_, entry): (_, &Value)| {
                    if source["kind"] == "Secret" { decode_entry(entry.text("")) } else { entry.text("").to_owned() }
                };
                text.extend(source.pairs("data").map(entry).chain([source["stringData"].to_string()]));
            }
        }
    }
    text
}

/// A custom resource that holds the settings for a Service or an Ingress, which its controller then makes.
fn makes_others(object: &Value) -> bool {
    fn asks_for_a_proxy(value: &Value) -> bool {
        let is_class = |name: &str| ["loadBalancerClass", "ingressClassName", "className"].contains(&name);
        value.items("").iter().any(asks_for_a_proxy)
            || value.pairs("").any(|(name, field)| {
                name == EXPOSE || (is_class(name) && field == "tailscale") || asks_for_a_proxy(field)
            })
    }
    object.text("apiVersion").split_once('/').is_some_and(|(group, _)| group.contains('.'))
        && asks_for_a_proxy(&object["spec"])
}

/// Some Gateway controllers pass a Gateway's annotations on to its Service.
pub fn misplaced(object: &Value) -> Vec<Problem> {
    let (kind, mut problems) = (object.text("kind"), Vec::new());
    for place in ["metadata.annotations", "spec.template.metadata.annotations"] {
        let is_a_pods = place.starts_with("metadata") || object.text("apiVersion") == "apps/v1";
        for (name, _) in
            object.pairs(place).filter(|(name, _)| is_a_pods && kind != "Gateway" && KNOWN.contains(&name.as_str()))
        {
            let message = format!(
                "this does nothing on {kind}/{}; put it on a Service or an Ingress",
                object.text("metadata.name")
            );
            problems.push(Problem::new(format!("{place}[{name}]"), message));
        }
    }
    problems
}
