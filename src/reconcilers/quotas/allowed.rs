//! Finds a resource's namespace rule, and checks a name against it. Unlike `rules.rs`, it needs no reconciler.

use crate::api::description::TagsField;
use crate::api::{Key, Kind};
use crate::reconcilers::Context;
use crate::settings::rules::Rule;
use crate::text::cut;

/// The kinds with which a namespace can put something on a tailnet.
pub(super) fn limited_kinds() -> impl Iterator<Item = Kind> {
    Kind::parents().filter(|(kind, it)| kind.is_namespaced() && it.tags != TagsField::NoDevices).map(|(kind, _)| kind)
}

pub(super) fn rule_of<'a>(cx: &'a Context, key: &Key) -> Option<&'a Rule> {
    cx.world.settings.namespace_rules.of(&key.namespace).filter(|_| limited_kinds().any(|kind| kind == key.kind))
}

/// Whether the rule allows the names that the resource asks for.
pub fn allows_names(cx: &Context, key: &Key) -> bool {
    rule_of(cx, key).is_none_or(|rule| cx.names_of(key).iter().all(|it| name_breach(rule, it.id.hostname()).is_none()))
}

pub(super) fn name_breach(rule: &Rule, hostname: &str) -> Option<String> {
    // As the control server spells a default name that comes from a long or dotted one.
    let given = cut(hostname, 63).replace('.', "-").to_lowercase();
    rule.unless_listed(&rule.hostnames, "the name", &given)
}
