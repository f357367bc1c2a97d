//! What keeps each route from being served by its Gateways.
//!
//! That depends on all of a Gateway's routes, so it is worked out before any is planned. A route's plan then depends only
//! on its own obstacles, and stays valid while other routes come and go.

use super::status::programmed_listeners;
use crate::reconcilers::Context;
use crate::reconcilers::round_cache::ObstaclesByRoute;
use crate::reconcilers::routing::route::Parent;
use std::rc::Rc;

pub fn of_all_routes(cx: &Context) -> Rc<ObstaclesByRoute> {
    cx.view.shared(&cx.cache.routing.obstacles, (), || {
        let mut all = ObstaclesByRoute::new();
        for gateway in cx.routing_index().topology.gateways.keys() {
            let (compiled, live) = (cx.compiled(gateway), cx.live_config(gateway));
            for route in cx.routes_of(gateway).iter() {
                let key = &route.object.key;
                let awaited = if compiled.route(key) != live.route(key) {
                    Some(format!("{gateway} to take it into its config"))
                } else {
                    route.parents_on(gateway).find_map(|parent| awaited_listener(cx, parent))
                };
                if let Some(awaited) = awaited {
                    all.entry(key.clone()).or_default().awaited.get_or_insert(awaited);
                }
            }
            for (key, error) in &compiled.without_room {
                all.entry(key.clone()).or_default().without_room.insert(gateway.clone(), error.clone());
            }
        }
        Rc::new(all)
    })
}

fn awaited_listener(cx: &Context, parent: &Parent) -> Option<String> {
    let programmed = programmed_listeners(cx, &parent.key);
    let mut names = parent.attachments.iter().flatten().filter_map(|it| it.listener.rsplit('_').next());
    let name = names.find(|name| !programmed.contains(*name))?;
    Some(format!("the listener {name} of {} to serve", parent.key))
}
