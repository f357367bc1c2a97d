//! Enforces `TSK8S_NAMESPACE_RULES`. It checks a resource's exposures, so it sees what the resource would really get,
//! defaults included.

use super::allowed::{limited_kinds, name_breach, rule_of};
use crate::api::names::annotation::{FUNNEL, OLD_TAILNET_IP, PROXY_GROUP, TAGS, TAILNET_FQDN, TAILNET_IP};
use crate::api::validate::annotation_field;
use crate::api::{FieldError, Key, Kind, Object};
use crate::reconcilers::exposures::exposure::{ExposureSet, Way};
use crate::reconcilers::exposures::served;
use crate::reconcilers::kinds::annotations::chosen_class;
use crate::reconcilers::round_cache::Places;
use crate::reconcilers::{Budget, Context, Limits, Reconciler, for_kind};
use crate::settings::rules::Rule;
use crate::text::some_of;
use crate::workloads::{NotReadyReason, Warning};
use crate::world::Role;
use std::collections::BTreeSet;
use std::rc::Rc;

/// The reason of the warning about what a resource keeps, which `status` shows too.
pub const FORBIDDEN: &str = "Forbidden";
const NAMESPACE_FIELD: &str = "metadata.namespace";

/// Fails if the resource asks for what its rule forbids, or is not valid enough to say what it asks for.
pub fn check(cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<(), NotReadyReason> {
    if let Some(tag) = operator_tag_asked_for(cx, reconciler, parent) {
        let message = format!(
            "{tag} is the operator's own tag, and would give the proxy all that the policy grants the operator; \
             use another, or list it in this namespace's rule in TSK8S_NAMESPACE_RULES"
        );
        return Err(NotReadyReason::invalid(annotation_field(TAGS), message));
    }
    let Some(rule) = rule_of(cx, &parent.key) else { return Ok(()) };
    NotReadyReason::unless_empty(breaches_asked_for(cx, rule, parent, &reconciler.exposures(cx, parent)?))
}

/// Whether it is one of the operator's own tags that this resource may not have. A rule must spell such a tag out.
pub fn is_reserved_tag(cx: &Context, key: &Key, tag: &str) -> bool {
    let is_among = |tags: &[String]| tags.iter().any(|it| it.eq_ignore_ascii_case(tag));
    let mut in_its_rule = rule_of(cx, key).into_iter().flat_map(|rule| &rule.tags).flatten();
    is_among(&cx.world.settings.operator_tags)
        && !is_among(&cx.world.settings.proxy_tags)
        && limited_kinds().any(|kind| kind == key.kind)
        && !in_its_rule.any(|pattern| pattern.to_string().eq_ignore_ascii_case(tag))
}

fn operator_tag_asked_for(cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Option<String> {
    let tags = crate::reconcilers::kinds::annotations::tags(cx.world, parent).ok()?;
    let tag = tags.into_iter().find(|tag| is_reserved_tag(cx, &parent.key, tag))?;
    // Egress through a group has the group's tags, whatever its annotation says.
    let is_idle = reconciler.exposures(cx, parent).is_ok_and(|set| !set.tags.contains(&tag));
    (!is_idle).then_some(tag)
}

/// Counts a resource that has nothing yet towards its namespace's `maxResources`.
pub fn reserve_a_place(cx: &Context, key: &Key) -> Result<(), FieldError> {
    let Some((rule, most)) = rule_of(cx, key).and_then(|rule| Some((rule, rule.max_resources?))) else { return Ok(()) };
    if has_something(cx, key) {
        return Ok(());
    }
    let count = || {
        let limits = Limits { unit: "resources", resource: 1, namespace: most, total: most, fix: "" };
        let mut budget = Budget::new(rule.to_string(), &limits);
        budget.add(&key.namespace, places(cx, &key.namespace, most).taken);
        budget
    };
    let taken = cx
        .allocator
        .with_budget(&Kind::Namespace.key("", &key.namespace), count, |it| it.take(key, NAMESPACE_FIELD, 1, 1));
    taken.map_err(|_| too_many(rule, most))
}

/// The rule, if any, that a resource with something on a tailnet breaks, either by what it asks for or by what it has.
pub fn broken_by(cx: &Context, key: &Key) -> Option<String> {
    if key.kind.is_served_route() {
        let rule = cx.world.settings.namespace_rules.of(&key.namespace)?;
        return cx.route_keeps_something_forbidden(key).then(|| rule.to_string());
    }
    if let Some(rule) = namespace_rule_broken_by(cx, key) {
        return Some(rule.to_string());
    }
    let asks_for_it = || operator_tag_asked_for(cx, for_kind(key.kind)?, cx.world.get(key)?);
    let mut held = cx.world.tailnet_records(key).into_iter().flat_map(|held| held.tag_lists()).flatten();
    let tag = held.find(|tag| is_reserved_tag(cx, key, tag)).cloned().or_else(asks_for_it)?;
    has_something(cx, key).then(|| format!("the rule that {tag} is the operator's alone"))
}

fn namespace_rule_broken_by<'a>(cx: &'a Context, key: &Key) -> Option<&'a Rule> {
    let rule = rule_of(cx, key).filter(|_| has_something(cx, key))?;
    let (parent, reconciler) = (cx.world.get(key), for_kind(key.kind)?);
    let asking = parent.filter(|parent| reconciler.is_requested(cx.world, parent));
    let wanted = asking.and_then(|parent| Some((parent, reconciler.exposures(cx, parent).ok()?)));
    if wanted.as_ref().is_some_and(|(parent, set)| !breaches_asked_for(cx, rule, parent, set).is_empty()) {
        return Some(rule);
    }
    let kept = served::exposures(cx, key, wanted.as_ref().map(|(_, set)| set));
    let has_forbidden_name = names_in(&kept).iter().any(|name| name_breach(rule, name).is_some());
    (has_forbidden_name || is_over_the_limit(cx, rule, key) || !breaches(rule, &kept, None).is_empty()).then_some(rule)
}

/// For a resource that is stopped or held.
pub fn warning_of_what_is_kept(cx: &Context, key: &Key) -> Option<Warning> {
    let rule = broken_by(cx, key)?;
    let kept = served::exposures(cx, key, None);
    let targets = kept.exposures.iter().filter(|it| it.way == Way::Egress).flat_map(|it| &it.to.name);
    let egress = BTreeSet::from_iter(targets.map(|target| format!("egress to {target}")));
    let things = Vec::from_iter(names_in(&kept).into_iter().map(str::to_owned).chain(egress));
    let what = if things.is_empty() { "what it has".to_owned() } else { some_of(&things, 3) };
    let message = format!("it breaks {rule}, and keeps {what} until `tsk8s cleanup --forbidden` is run");
    Some(Warning::new(FORBIDDEN, "status", message))
}

fn names_in(set: &ExposureSet) -> BTreeSet<&str> {
    let services = set.exposures.iter().filter_map(|exposure| exposure.service.as_ref()?.strip_prefix("svc:"));
    let hosts = set.exposures.iter().filter(|exposure| exposure.is_route_of_our_gateway()).map(|it| it.name.as_str());
    services.chain(hosts).chain(set.devices.iter().map(String::as_str)).collect()
}

fn breaches_asked_for(cx: &Context, rule: &Rule, parent: &Object, set: &ExposureSet) -> Vec<FieldError> {
    let mut field_errors = breaches(rule, set, Some(parent));
    for name in cx.names_of(&parent.key) {
        field_errors.extend(name_breach(rule, name.id.hostname()).map(|message| FieldError::new(&name.field, message)));
    }
    if let Some(class) = set.uses.iter().find(|used| used.kind == Kind::ProxyClass) {
        let message = rule.unless_listed(&rule.proxy_classes, "the ProxyClass", &class.name);
        field_errors.extend(message.map(|message| FieldError::new(chosen_class(cx.world, parent).1, message)));
    }
    if let Some(most) = rule.max_resources.filter(|_| is_over_the_limit(cx, rule, &parent.key)) {
        field_errors.push(too_many(rule, most));
    }
    field_errors
}

/// The breaches that can be seen in an `ExposureSet`, whether that is requested or served.
fn breaches(rule: &Rule, set: &ExposureSet, parent: Option<&Object>) -> Vec<FieldError> {
    let mut field_errors = Vec::new();
    let mut add = |annotation, message: Option<String>| {
        field_errors.extend(message.map(|message| FieldError::new(annotation_field(annotation), message)));
    };
    // Egress through a group has the group's tags, which no namespace chooses.
    let inbound = set.exposures.iter().filter(|exposure| exposure.way != Way::Egress);
    let mut tags = set.tags.iter().chain(inbound.flat_map(|exposure| &exposure.tags));
    add(TAGS, tags.find_map(|tag| rule.unless_listed(&rule.tags, "the tag", tag)));

    let carriers = set.exposures.iter().map(|exposure| &exposure.proxy);
    let mut groups = set.uses.iter().chain(carriers).filter(|key| key.kind == Kind::ProxyGroup);
    add(PROXY_GROUP, groups.find_map(|group| rule.unless_listed(&rule.proxy_groups, "the ProxyGroup", &group.name)));

    if !rule.funnel && set.exposures.iter().any(|exposure| exposure.is_public) {
        add(FUNNEL, Some(format!("{rule} forbids Funnel; remove this")));
    }
    let mut targets = set.exposures.iter().filter(|it| it.way == Way::Egress).flat_map(|it| &it.to.name);
    if let Some(allowed) = &rule.egress
        && let Some(target) = targets.find(|target| !allowed.iter().any(|it| it.admits(target)))
    {
        let names_it = |name: &&str| parent.and_then(|it| it.annotation(name)) == Some(target.as_str());
        let annotation = [TAILNET_IP, OLD_TAILNET_IP].into_iter().find(names_it).unwrap_or(TAILNET_FQDN);
        add(annotation, Some(rule.refusal("egress to", target, allowed)));
    }
    let mut outside = set.exposures.iter().flat_map(|exposure| &exposure.to.outside);
    if let Some(allowed) = &rule.external_names
        && let Some(name) = outside.find(|name| !allowed.iter().any(|it| it.admits(name)))
    {
        let message = rule.refusal("leaving the namespace for", name, allowed);
        field_errors.push(FieldError::new("spec.externalName", message));
    }
    field_errors
}

fn too_many(rule: &Rule, most: usize) -> FieldError {
    FieldError::new(
        NAMESPACE_FIELD,
        format!("{rule} has maxResources: {most}, and this one is beyond that; remove one"),
    )
}

/// A finalizer does not count, since a user can add one.
fn has_something(cx: &Context, key: &Key) -> bool {
    cx.world.children(key).any(|(_, role)| !matches!(role, Role::Pod(_))) || cx.world.tailnet_records(key).is_some()
}

fn is_over_the_limit(cx: &Context, rule: &Rule, key: &Key) -> bool {
    rule.max_resources.is_some_and(|most| places(cx, &key.namespace, most).beyond.contains(key))
}

fn places(cx: &Context, namespace: &str, most: usize) -> Rc<Places> {
    cx.view.shared(&cx.cache.places, namespace.to_owned(), || {
        let staying = limited_kinds().flat_map(|kind| cx.staying_within(kind, namespace));
        let mut holders = Vec::from_iter(staying.filter(|key| has_something(cx, key)));
        // A resource whose teardown is held up still counts, but ranks after every resource that still asks to be
        // served.
        holders.sort_by_cached_key(|key| {
            let asks = |parent: &&std::sync::Arc<Object>| {
                for_kind(key.kind).is_some_and(|reconciler| reconciler.is_requested(cx.world, parent))
            };
            let seniority = cx.world.get(key).filter(asks).map(|parent| parent.seniority().0);
            (seniority.is_none(), seniority, *key)
        });
        Rc::new(Places { taken: holders.len(), beyond: holders.into_iter().skip(most).cloned().collect() })
    })
}
