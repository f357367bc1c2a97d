//! Closes a Funnel, a route or an exit node for a resource that gets no other change.

use super::exposure::ExposureSet;
use super::served::exposures_with;
use crate::api::{Key, Object};
use crate::reconcilers::{Context, for_kind};
use crate::world::Role;
use std::sync::Arc;

/// Each of the resource's Secrets and ConfigMaps that has something to close, as it is and as it should be.
pub fn closings<'w>(cx: &Context<'_, 'w>, key: &Key) -> Vec<(&'w Arc<Object>, Object)> {
    let Some((parent, reconciler)) = cx.world.get(key).zip(for_kind(key.kind)) else {
        return Vec::new();
    };
    let secrets = cx.world.children(key).filter(|(child, role)| matches!(role, Role::State(_)) && !child.is_deleting());
    let closed = secrets.filter_map(|(secret, _)| Some((secret, reconciler.closed(parent, secret)?)));
    closed.chain(reconciler.closed_config(cx, parent)).collect()
}

/// What the resource would serve after the [`closings`]. `None` if there are none.
pub fn exposures_once_closed(cx: &Context, key: &Key, wanted: Option<&ExposureSet>) -> Option<ExposureSet> {
    let closed = Vec::from_iter(closings(cx, key).into_iter().map(|(_, closed)| Arc::new(closed)));
    (!closed.is_empty()).then(|| exposures_with(cx, key, wanted, &closed))
}
