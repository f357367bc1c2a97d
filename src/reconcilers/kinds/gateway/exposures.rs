//! What each Gateway will serve of its routes once a run has ended.

use super::gateways::Gateways;
use super::request::{self, Request};
use crate::api::{Key, Object};
use crate::reconcilers::Context;
use crate::reconcilers::exposures::routes;
use crate::reconcilers::exposures::served;
use crate::reconcilers::quotas::rules;
use crate::reconcilers::round_cache::RequestedRoutes;
use crate::reconcilers::routing::index::check_lists;
use crate::world::is_paused;
use std::rc::Rc;

pub fn requested(cx: &Context, key: &Key) -> Rc<RequestedRoutes> {
    cx.view.shared(&cx.cache.requested_routes, key.clone(), || {
        let Some(gateway) = cx.world.get(key) else { return Rc::default() };
        let request = check_lists(cx.world).and_then(|()| Request::of(cx, gateway));
        let of_request = |request: Request| {
            let (compiled, head) = (cx.compiled(key), request.head(request.service().as_ref()));
            let listeners = compiled.served_listeners().map(|listener| &listener.config);
            routes::exposures(cx, &request.exposure_set(cx), &head, listeners, &compiled.routes)
        };
        let asked_for = request.map(of_request).unwrap_or_default();
        if !is_paused(gateway) && can_be_served(cx, gateway) {
            return Rc::new(RequestedRoutes { granted: asked_for, awaited: Default::default() });
        }
        let granted = match cx.closed_config(key).filter(|_| !is_paused(gateway)) {
            Some(closed) => routes::exposures(
                cx,
                &served::devices_of_gateway(cx, key),
                &closed.head,
                &closed.listeners,
                &closed.routes,
            ),
            None => (*served::routes_of_gateway(cx, key)).clone(),
        };
        Rc::new(RequestedRoutes { granted, awaited: asked_for })
    })
}

/// Where in doubt this says yes, so that the review shows too much and never too little.
fn can_be_served(cx: &Context, gateway: &Object) -> bool {
    request::checked(cx, gateway).is_ok() && rules::check(cx, &Gateways, gateway).is_ok()
}
