//! One module for each kind: from a resource and the `World` to what should exist. No I/O.

mod annotations;
mod claims;
mod connector;
mod context;
mod dns_config;
mod dns_records;
mod group;
mod ingress;
mod ingress_routes;
mod outcome;
mod peer_relay;
mod policy;
mod proxy_class;
mod recorder;
mod service;
mod tailnet;

pub use annotations::misspelt;
pub use claims::{Name, held_services};
pub use context::{Context, Standing};
pub use outcome::{Endpoint, Outcome, Status, Verdict};

use crate::api::{Key, Kind, Object};
use crate::json::Json;
use crate::proxy::Stop;
use crate::world::World;

const RECONCILERS: &[(Kind, &dyn Reconciler)] = &[
    (Kind::Connector, &connector::Connectors),
    (Kind::DnsConfig, &dns_config::DnsConfigs),
    (Kind::Ingress, &ingress::Ingresses),
    (Kind::PeerRelay, &peer_relay::PeerRelays),
    (Kind::ProxyClass, &proxy_class::ProxyClasses),
    (Kind::ProxyGroup, &group::ProxyGroups),
    (Kind::ProxyGroupPolicy, &policy::Policies),
    (Kind::Recorder, &recorder::Recorders),
    (Kind::Service, &service::Services),
    (Kind::Tailnet, &tailnet::Tailnets),
];

pub fn for_kind(kind: Kind) -> Option<&'static dyn Reconciler> {
    RECONCILERS.iter().find(|(served, _)| *served == kind).map(|(_, reconciler)| *reconciler)
}

pub trait Reconciler {
    /// Whether this resource is ours to serve.
    fn serves(&self, _: &World, _: &Object) -> bool {
        true
    }

    /// The tailnet names that it asks for.
    fn names(&self, _: &World, _: &Object) -> Vec<Name> {
        Vec::new()
    }

    fn reconcile(&self, cx: &Context, parent: &Object) -> Result<Outcome, Stop>;

    /// The status of a resource that is left as it is.
    fn stopped(&self, cx: &Context, parent: &Object, stop: &Stop) -> Status;

    /// The finalizer that even a stopped resource gets, as it does officially.
    fn standing_finalizer(&self, _: &Object) -> Option<&'static str> {
        Some(crate::api::names::finalizer::MAIN)
    }

    /// Takes our status off a resource that stays but is no longer served.
    fn retired(&self, parent: &Object) -> Status {
        Status::cleared(parent)
    }

    /// What must go before this resource's finalizer does, completing "waiting for".
    fn blocks_release(&self, _: &World, _: &Key) -> Option<String> {
        None
    }

    /// Whether the children pass between resources of this kind that share a namespace.
    /// Such children hold no state, so they need no finalizer and no grace.
    fn shares_children(&self) -> bool {
        false
    }
}

/// The tags that a resource's devices would get, whatever else is wrong with it.
pub fn wanted_tags(world: &World, parent: &Object) -> Vec<String> {
    let chosen: Vec<String> = parent.body().texts("spec.tags").map(str::to_owned).collect();
    match parent.key.kind {
        Kind::Service | Kind::Ingress => annotations::tags(world, parent).unwrap_or_default(),
        _ if !chosen.is_empty() => chosen,
        Kind::Recorder => vec![recorder::DEFAULT_TAG.to_owned()],
        _ => world.settings.proxy_tags.clone(),
    }
}

/// Runs a resource's reconciler, unless its last write failed or another resource holds its name.
pub fn reconcile(cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<Outcome, Stop> {
    claims::may_proceed(cx, &parent.key)?;
    reconciler.reconcile(cx, parent)
}
