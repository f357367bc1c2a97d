//! The annotations that Services and Ingresses have in common.

use super::proxy_class;
use crate::api::names::annotation::*;
use crate::api::specs::ProxyClassSpec;
use crate::api::validate::{self, annotation_field};
use crate::api::{FieldError, Key, Kind, Object};
use crate::reconcilers::{Context, ExposureSet};
use crate::text::nearest;
use crate::workloads::{NotReadyReason, Warning};
use crate::world::World;
use std::rc::Rc;

pub fn tags(world: &World, parent: &Object) -> Result<Vec<String>, FieldError> {
    match parent.meta.annotations.get(TAGS) {
        Some(text) => validate::tag_list(text).map_err(|fix| FieldError::annotation(TAGS, fix.to_string())),
        None => Ok(world.settings.proxy_tags.clone()),
    }
}

/// The class's name, and where it is chosen. The label is the older way to name one, and wins.
pub fn chosen_class<'a>(world: &'a World, parent: &'a Object) -> (&'a str, String) {
    match (parent.label(PROXY_CLASS), parent.meta.annotations.get(PROXY_CLASS)) {
        (Some(name), _) => (name, format!("metadata.labels[{PROXY_CLASS}]")),
        (_, Some(name)) => (name, annotation_field(PROXY_CLASS)),
        _ => (&world.settings.default_class, "PROXY_DEFAULT_CLASS".into()),
    }
}

pub fn class(cx: &Context, parent: &Object) -> Result<Rc<ProxyClassSpec>, NotReadyReason> {
    let (name, field) = chosen_class(cx.world, parent);
    let class = proxy_class::named(cx, name, &field)?;
    proxy_class::warn_of_static_endpoints(cx, parent, &class, &field);
    Ok(class)
}

/// An `ExposureSet` with no exposures yet, for a resource that has its own proxy.
pub fn own_exposures(world: &World, parent: &Object, tags: Vec<String>, hostname: String) -> ExposureSet {
    ExposureSet::new(&parent.key, "", tags, vec![hostname]).using(Kind::ProxyClass, chosen_class(world, parent).0)
}

pub fn is_on(parent: &Object, name: &str) -> bool {
    parent.annotation(name) == Some("true")
}

/// Annotations that look meant for us and will do nothing.
pub fn misspelt(parent: &Object) -> Vec<Warning> {
    let known = || KNOWN.into_iter().chain([PAUSED, UNPRIVILEGED, PROXY_PROTOCOL, REPLICAS, CAPABILITY]);
    let complaint = |name: &str, value: &str| {
        let on = match name {
            EXPOSE | FUNNEL | HTTP_REDIRECT | FORWARD_CLUSTER_TRAFFIC => "true",
            HTTP_ENDPOINT => "enabled",
            PAUSED => return crate::world::odd_pause(parent),
            _ if known().any(|known| known == name) => return None,
            _ => {
                return match nearest(name, known()) {
                    Some(meant) => Some(format!("not an annotation that tsk8s knows; did you mean {meant}?")),
                    None => name
                        .starts_with("tailscale.com/")
                        .then(|| "not an annotation that tsk8s knows, so it is ignored".into()),
                };
            }
        };
        (![on, "false", "disabled", ""].contains(&value))
            .then(|| format!("{value:?} leaves this off; only {on:?} turns it on"))
    };
    let warning = |(name, value): (&String, &String)| {
        Some(Warning::new("UnknownAnnotation", annotation_field(name), complaint(name, value)?))
    };
    parent.meta.annotations.iter().filter_map(warning).collect()
}

/// The ProxyGroup that a Service or an Ingress asks to be served by.
pub fn group_of(member: &Object) -> Option<Key> {
    let name = member.annotation(PROXY_GROUP).filter(|_| member.key.kind.can_join_groups())?;
    Some(Kind::ProxyGroup.key("", name))
}
