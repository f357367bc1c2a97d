//! The Gateways among the surroundings, and what may attach to them.

use super::doubt::Blind;
use super::surroundings::Surroundings;
use crate::api::{Kind, Object};
use crate::gateway_api::Topology;

/// Also returns the objects that could not be read.
pub fn topology(surroundings: &Surroundings) -> (Topology, Vec<(&Object, Blind)>) {
    let (mut topology, mut malformed) = (Topology::default(), Vec::new());
    let kinds = [Kind::Gateway, Kind::ListenerSet, Kind::XListenerSet, Kind::ReferenceGrant, Kind::Namespace];
    for object in kinds.into_iter().flat_map(|kind| surroundings.all(kind)) {
        if let Err(error) = topology.add(object) {
            malformed.push((object, Blind::malformed(&error)));
        }
    }
    (topology, malformed)
}
