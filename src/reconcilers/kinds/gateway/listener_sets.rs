//! ListenerSet: further listeners for a Gateway, which writes their config.

use super::conditions::{ACCEPTED, NOT_VALID, PROGRAMMED, and_unless, pending, status_only};
use super::status::Listeners;
use crate::api::crd::Crd;
use crate::api::{FieldError, Object};
use crate::gateway_api::ListenerSetSpec;
use crate::reconcilers::routing::index::check_lists;
use crate::reconcilers::routing::listeners::taken_sets;
use crate::reconcilers::routing::ours::gateway_behind;
use crate::reconcilers::{Context, ExposureSet, Outcome, Reconciler, Status};
use crate::workloads::NotReadyReason;
use crate::world::World;

pub struct ListenerSets;

impl Reconciler for ListenerSets {
    fn crd(&self) -> Option<Crd> {
        None
    }

    fn serves(&self, world: &World, set: &Object) -> bool {
        gateway_behind(world, &set.key).is_some()
    }

    fn reconcile(&self, cx: &Context, set: &Object) -> Result<Outcome, NotReadyReason> {
        check_lists(cx.world)?;
        set.spec::<ListenerSetSpec>()?;
        let Some(gateway) = gateway_behind(cx.world, &set.key) else { return Ok(Outcome::default()) };
        if !taken_sets(&cx.routing_index(), &gateway).any(|taken| *taken == set.key) {
            let message =
                format!("{gateway} takes no ListenerSet from {}; see its allowedListeners", set.key.namespace);
            return Err(FieldError::new("spec.parentRef", message).with_reason("NotAllowed").into());
        }
        let listeners = Listeners::of(cx, &gateway);
        let is_serving = cx.world.get(&gateway).is_some_and(|gateway| gateway.has_condition(PROGRAMMED));
        let awaited = (!is_serving).then(|| format!("{gateway} to serve"));
        let waiting = awaited.as_ref().map(|what| format!("waiting for {what}"));

        let obstacles = Vec::from_iter(listeners.owned_by(&set.key).map(|listener| listeners.obstacle(listener)));
        let can_serve = obstacles.iter().any(Option::is_none);
        let mut status = match obstacles.iter().flatten().next() {
            Some(error) => Status::of(ACCEPTED, can_serve, NOT_VALID, error.to_string()),
            None => and_unless(Status::default(), ACCEPTED, None),
        };
        status = match &waiting {
            _ if !can_serve => status.and(PROGRAMMED, false, NOT_VALID, "none of its listeners can serve"),
            Some(why) => status.and(PROGRAMMED, false, "Pending", why),
            None => and_unless(status, PROGRAMMED, None),
        };
        status = status.with_list("listeners", listeners.statuses(cx, set, waiting.as_deref()));
        Ok(status_only(status, listeners.state(&set.key)).awaiting(awaited))
    }

    fn stopped(&self, _: &Context, _: &Object, not_ready: &NotReadyReason) -> Status {
        let NotReadyReason::Invalid(_) = not_ready else { return Status::default() };
        let (reason, message) = (not_ready.reason_or("Invalid"), not_ready.message());
        Status::of(ACCEPTED, false, reason, &message)
            .and(PROGRAMMED, false, reason, message)
            .with_list("listeners", Vec::new())
    }

    /// Its ports are among the Gateway's exposures, and its routes have their own.
    fn exposures(&self, _: &Context, set: &Object) -> Result<ExposureSet, NotReadyReason> {
        Ok(ExposureSet::nothing(&set.key))
    }

    fn finalizer_when_stopped(&self, _: &Object) -> Option<&'static str> {
        None
    }

    /// A status names no controller here, so it is known to be ours only while the Gateway is.
    fn retired(&self, world: &World, set: &Object) -> Status {
        if self.serves(world, set) {
            pending(&[ACCEPTED, PROGRAMMED]).with_list("listeners", Vec::new())
        } else {
            Status::default()
        }
    }

    fn waits_outside_the_cluster(&self) -> bool {
        false
    }
}
