//! Looks at objects of other kinds, for resources of ours that a controller may create from them, and for misplaced
//! annotations.

use super::deploy::{self, Contents, Unread};
use super::markers::Markers;
use super::placed::Placed;
use crate::api::FieldError;
use crate::api::names::annotation::KNOWN;
use crate::json::Json;
use serde_json::Value;
use std::collections::HashSet;

/// An object with a marker may be what some controller makes a Service or an Ingress from. `used` names the
/// ConfigMaps and Secrets whose effect is in the plan.
pub fn unread(placed: &Placed, value: &Value, markers: &Markers, used: &HashSet<String>) -> Option<Unread> {
    let (item, title) = (placed.item(), placed.title());
    let holds_data = item.is("", "ConfigMap") || item.is("", "Secret");
    let relevant =
        if deploy::is_understood(item) || &*item.kind == "IngressClass" || (holds_data && used.contains(&title)) {
            return None;
        } else if holds_data {
            Value::from_iter(["data", "stringData"].map(|field| value[field].clone()))
        } else if item.kind.is_empty() || item.api_version.is_empty() || item.group().contains('.') {
            // A chart's version is in the labels of all its objects.
            let mut whole = value.clone();
            whole.get_mut("metadata").and_then(Value::as_object_mut).and_then(|metadata| metadata.remove("labels"));
            whole
        } else {
            value["commands"].clone()
        };
    let text = relevant.to_string();
    let has_marker = markers.are_in_object(&relevant) || (item.kind.is_empty() && markers.are_in(text.as_bytes()));
    if !has_marker {
        return None;
    }
    let source = placed.object().source();
    let subject = if item.kind.is_empty() { source } else { format!("{title} in {source}") };
    let why = "may lead to the tailnet through a tool or controller that tsk8s does not follow; use --render, or --exclude it";
    let inputs = format!("{title} {text} {}", placed.unit.fingerprint_of(&text));
    Some(Unread::new(subject, why, inputs).holding(Contents::Nothing))
}

/// A custom resource that names a Gateway or an ingress class which leads to the tailnet, as those do that have a
/// controller make their route.
pub fn unread_route(placed: &Placed, markers: &Markers) -> Option<Unread> {
    let spec = markers.may_name_a_front(placed.item().text()).then(|| placed.item().value()["spec"].take())?;
    let why =
        "may get a route to the tailnet from a controller that tsk8s does not follow; use --render, or --exclude it";
    let subject = format!("{} in {}", placed.title(), placed.source());
    let unread = || Unread::new(subject, why, format!("{} {spec}", placed.title())).holding(Contents::Nothing);
    markers.name_a_front_in(&spec).then(unread)
}

pub fn misplaced(object: &Value) -> Vec<FieldError> {
    let (kind, mut field_errors) = (object.text("kind"), Vec::new());
    for place in ["metadata.annotations", "spec.template.metadata.annotations"] {
        let is_a_pods = place.starts_with("metadata") || object.text("apiVersion") == "apps/v1";
        for (name, _) in object.pairs(place).filter(|(name, _)| is_a_pods && KNOWN.contains(&name.as_str())) {
            let message = format!(
                "this does nothing on {kind}/{}; put it on a Service or an Ingress",
                object.text("metadata.name")
            );
            field_errors.push(FieldError::new(format!("{place}[{name}]"), message));
        }
    }
    field_errors
}
