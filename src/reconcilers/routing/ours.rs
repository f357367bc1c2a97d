//! Which of the Gateway API's objects are for tsk8s. In the end that is always said by a class's controller name.

use crate::api::names::GATEWAY_CONTROLLER;
use crate::api::{Key, Kind, Object};
use crate::gateway_api::{GatewayClassSpec, ParentRef};
use crate::world::World;
use serde::Deserialize;

/// The fields that lead from an object towards its class. They can be read even if others have the wrong type.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Links {
    gateway_class_name: String,
    parent_ref: ParentRef,
    parent_refs: Vec<ParentRef>,
}

fn links(object: &Object) -> Links {
    object.spec().unwrap_or_default()
}

pub fn is_our_class(class: &Object) -> bool {
    class.spec::<GatewayClassSpec>().is_ok_and(|spec| spec.controller_name == GATEWAY_CONTROLLER)
}

pub fn class_key(gateway: &Object) -> Key {
    Kind::GatewayClass.key("", &links(gateway).gateway_class_name)
}

/// Whether an offline review takes this class to be the one that the chart makes.
pub fn is_assumed(world: &World, class: &Key) -> bool {
    world.may_exist_unseen(class) && *class.name == world.settings.gateway_class
}

/// A Gateway stays ours while its class is missing, so that losing the class takes nothing down.
pub fn is_our_gateway(world: &World, gateway: &Object) -> bool {
    let key = class_key(gateway);
    match world.get(&key) {
        Some(class) => is_our_class(class),
        None => is_assumed(world, &key) || world.children(&gateway.key).next().is_some(),
    }
}

/// The Gateway of ours that a Gateway or a ListenerSet stands for.
pub fn gateway_behind(world: &World, parent: &Key) -> Option<Key> {
    let mut object = world.declaration(parent)?;
    if parent.kind == Kind::ListenerSet {
        object = world.declaration(&links(object).parent_ref.key(&parent.namespace)?)?;
    }
    let is_ours = object.key.kind == Kind::Gateway && !object.is_deleting() && is_our_gateway(world, object);
    is_ours.then(|| object.key.clone())
}

pub fn parent_refs(route: &Object) -> Vec<ParentRef> {
    links(route).parent_refs
}

pub fn is_our_route(world: &World, route: &Object) -> bool {
    let mut parents = parent_refs(route).into_iter().filter_map(|parent| parent.key(&route.key.namespace));
    parents.any(|parent| gateway_behind(world, &parent).is_some())
}
