//! HTTPRoute and GRPCRoute. Their Gateway writes their config, so what is left here is to say how they stand.

use super::conditions::{ACCEPTED, RESOLVED_REFS, SharedList, and_unless, status_only};
use super::exposures;
use super::status::health_issue;
use crate::api::crd::Crd;
use crate::api::{FieldError, Key, Object};
use crate::gateway_api::ParentRef;
use crate::reconcilers::exposures::exposure::Exposure;
use crate::reconcilers::quotas::rules;
use crate::reconcilers::round_cache::RouteExposures;
use crate::reconcilers::routing::index::check_lists;
use crate::reconcilers::routing::ours::is_our_route;
use crate::reconcilers::routing::route::{Parent, Route, UNSUPPORTED};
use crate::reconcilers::{Context, Endpoint, ExposureSet, Outcome, Reconciler, ResourceState, Status};
use crate::text::{or_default, some_of, unless_blank};
use crate::workloads::NotReadyReason;
use crate::world::World;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const PARENTS: SharedList = SharedList { name: "parents", reference: "parentRef", most: 32 };

pub struct Routes;

impl Reconciler for Routes {
    fn crd(&self) -> Option<Crd> {
        None
    }

    fn serves(&self, world: &World, route: &Object) -> bool {
        is_our_route(world, route)
    }

    fn reconcile(&self, cx: &Context, object: &Object) -> Result<Outcome, NotReadyReason> {
        check_lists(cx.world)?;
        let Some(route) = &cx.route(&object.key) else { return Ok(Outcome::default()) };
        let ours = route.parents.iter().map(|parent| (reference(parent), status_on(cx, route, parent))).collect();
        rules::warning_of_what_is_kept(cx, &object.key).into_iter().for_each(|warning| cx.warn(&object.key, warning));
        let outcome = status_only(PARENTS.with_ours(object, ours, cx.world.now), state(cx, route));
        Ok(Outcome { endpoints: endpoints(route), ..outcome })
    }

    /// What stops a route is no fault of its own, and says nothing of whether it is served.
    fn stopped(&self, _: &Context, _: &Object, _: &NotReadyReason) -> Status {
        Status::default()
    }

    fn exposures(&self, cx: &Context, route: &Object) -> Result<ExposureSet, NotReadyReason> {
        check_lists(cx.world)?;
        let mut set = ExposureSet::nothing(&route.key);
        let of_this_route = |all: &RouteExposures| all.get(&route.key).cloned().unwrap_or_default();
        // A Gateway that the route has left goes on serving it if it is paused.
        let mut gateways = BTreeSet::from_iter(cx.running_gateways());
        gateways.retain(|gateway| cx.live_config(gateway).route(&route.key).is_some());
        gateways.extend(cx.route(&route.key).iter().flat_map(|route| route.gateways()).cloned());
        for gateway in gateways.iter().filter(|key| cx.world.get(key).is_some_and(|it| !it.is_deleting())) {
            let requested = exposures::requested(cx, gateway);
            let (granted, mut awaited): (Vec<Exposure>, _) =
                (of_this_route(&requested.granted), of_this_route(&requested.awaited));
            awaited.retain(|exposure| !granted.contains(exposure));
            set.exposures.extend(granted);
            set.awaited.extend(awaited);
        }
        Ok(set)
    }

    fn finalizer_when_stopped(&self, _: &Object) -> Option<&'static str> {
        None
    }

    fn retired(&self, world: &World, route: &Object) -> Status {
        PARENTS.without_ours(route, world.now)
    }

    fn status_needs_secrets(&self) -> bool {
        false
    }

    fn waits_outside_the_cluster(&self) -> bool {
        false
    }
}

/// With the defaults that the API server would add.
fn reference(Parent { reference, key, .. }: &Parent) -> Value {
    let ParentRef { namespace, section_name, port, .. } = reference;
    crate::json::to_value(&json!({
        "group": key.kind.group(), "kind": key.kind.name(), "name": &*key.name,
        "namespace": unless_blank(namespace), "sectionName": unless_blank(section_name), "port": port,
    }))
}

/// Why the route is not accepted by this parent.
fn refusal(cx: &Context, route: &Route, parent: &Parent) -> Option<FieldError> {
    if let Some(error) = parent.attachments.as_ref().err().or(parent.breach.as_ref()) {
        return Some(error.clone());
    }
    let unsupported = route.refused.first().filter(|_| !route.has_a_working_rule).cloned();
    let without_room = || cx.obstacles_of(&route.object.key)?.without_room.get(&parent.gateway).cloned();
    unsupported.or_else(without_room).map(|error| error.with_reason(UNSUPPORTED))
}

fn status_on(cx: &Context, route: &Route, parent: &Parent) -> Status {
    let refusal = refusal(cx, route, parent);
    let status = and_unless(Status::default(), ACCEPTED, refusal.as_ref());
    let status = and_unless(status, RESOLVED_REFS, route.unresolved.first());
    if refusal.is_some() || route.refused.is_empty() {
        return status;
    }
    // The API prescribes the first two words.
    status.and("PartiallyInvalid", true, UNSUPPORTED, format!("Dropped Rule: {}", some_of(&route.refused, 5)))
}

fn state(cx: &Context, route: &Route) -> ResourceState {
    let key = &route.object.key;
    let mut errors = Vec::from_iter(route.parents.iter().filter_map(|parent| refusal(cx, route, parent)));
    errors.extend(route.refused.iter().cloned());
    let mut told = BTreeSet::new();
    errors.retain(|error| told.insert(error.field.clone()));
    if let Err(invalid) = NotReadyReason::unless_empty(errors) {
        return invalid.into();
    }
    if !route.unresolved.is_empty() {
        let issue = |error: &FieldError| health_issue(&error.field, "gets no requests", error);
        return ResourceState::Degraded(route.unresolved.iter().map(issue).collect());
    }
    match cx.obstacles_of(key).and_then(|obstacles| obstacles.awaited.as_ref()) {
        Some(awaited) => ResourceState::waiting(awaited),
        None => ResourceState::Ready,
    }
}

/// Its hosts, or the Gateway on which it takes any.
fn endpoints(route: &Route) -> Vec<Endpoint> {
    let mut names = BTreeSet::new();
    for parent in &route.parents {
        let (gateway, hosts): (&Key, _) =
            (&parent.gateway, parent.attachments.iter().flatten().flat_map(|it| &it.hostnames));
        names.extend(hosts.map(|host| or_default(host, &format!("any host of {gateway}")).to_owned()));
    }
    names.into_iter().map(|name| Endpoint { name, addresses: Vec::new() }).collect()
}
