//! All that varies in behaviour from one kind to the next. The plain facts are in `api::Kind`.

use super::{Context, ExposureSet, Name, Outcome, Status};
use crate::api::crd::Crd;
use crate::api::names::finalizer;
use crate::api::{Key, Object};
use crate::settings::Settings;
use crate::workloads::{Child, NotReadyReason, Warning};
use crate::world::{View, World};
use std::sync::Arc;

pub trait Reconciler {
    /// `None` for a kind that Kubernetes defines.
    fn crd(&self) -> Option<Crd>;

    /// An error stops the resource: it keeps what it has, and gets nothing new.
    fn reconcile(&self, cx: &Context, parent: &Object) -> Result<Outcome, NotReadyReason>;

    /// The status of a resource that is stopped.
    fn stopped(&self, cx: &Context, parent: &Object, not_ready: &NotReadyReason) -> Status;

    /// What the resource opens, worked out from the resources alone. An error means that it is too invalid to tell.
    fn exposures(&self, cx: &Context, parent: &Object) -> Result<ExposureSet, NotReadyReason>;

    /// One of its Secrets without the Funnel, routes or exit node that it no longer asks for, and otherwise as it is.
    /// This is written even while the resource is stopped. `None` if there is nothing to close.
    fn closed(&self, _parent: &Object, _secret: &Object) -> Option<Object> {
        None
    }

    /// As `closed`, for what is in its ConfigMaps: each as it is, and as it should be.
    fn closed_config<'w>(&self, _: &Context<'_, 'w>, _: &Object) -> Vec<(&'w Arc<Object>, Object)> {
        Vec::new()
    }

    /// Whether this resource is ours to serve.
    fn serves(&self, _: &World, _: &Object) -> bool {
        true
    }

    /// Evidence that a resource which `serves` accepts is really meant for another controller. It is then served only
    /// if it already owns something.
    fn doubt(&self, _: &View, _: &Object) -> Option<Warning> {
        None
    }

    /// The setting that decides whether this resource is ours, and the value with which it is.
    fn selected_by(&self, _: &Object) -> Option<(&'static str, String)> {
        None
    }

    /// The edit that has probably made `serves` false, for messages.
    fn why_disowned(&self) -> &'static str {
        "it is no longer ours"
    }

    /// The tailnet names that it asks for.
    fn names(&self, _: &World, _: &Object) -> Vec<Name> {
        Vec::new()
    }

    /// For devices whose resource chooses no tags.
    fn default_tags(&self, settings: &Settings) -> Vec<String> {
        settings.proxy_tags.clone()
    }

    /// The finalizer that even a stopped resource gets, as with the official operator.
    fn finalizer_when_stopped(&self, _: &Object) -> Option<&'static str> {
        Some(finalizer::MAIN)
    }

    /// Takes our status off a resource that stays but is no longer served.
    fn retired(&self, _: &World, _: &Object) -> Status {
        Status::cleared()
    }

    /// What must be removed before this resource's finalizer is. The text follows the words "waiting for".
    fn blocks_release(&self, _: &World, _: &Key) -> Option<String> {
        None
    }

    /// Whether the children pass between resources of this kind that share a namespace.
    /// Such children hold no state, so they need no finalizer and no grace.
    fn shares_children(&self) -> bool {
        false
    }

    /// Whether its children hold entries for other resources, and so are written even when only those are in scope.
    fn holds_shared_config(&self, _: &Object) -> bool {
        false
    }

    /// The children with those entries, for when the resource itself is stopped. Only existing children are written.
    fn shared_config(&self, _: &Context, _: &Object) -> Vec<Child> {
        Vec::new()
    }

    /// Whether a run that may not read Secrets must leave its status alone.
    fn status_needs_secrets(&self) -> bool {
        true
    }

    /// Whether its Pods never run under the ServiceAccount that standalone proxies share.
    fn always_has_its_own_role(&self) -> bool {
        false
    }

    /// Whether `--keep-certificates` applies.
    fn keeps_certificates(&self) -> bool {
        false
    }

    /// Whether it can wait for a tailnet, DNS or a probe. Those send no events, so `watch` has to look again.
    fn waits_outside_the_cluster(&self) -> bool {
        true
    }
}

impl dyn Reconciler + '_ {
    /// Whether the resource is ours, and is not being deleted.
    pub fn is_requested(&self, world: &World, parent: &Object) -> bool {
        !parent.is_deleting() && self.serves(world, parent)
    }

    /// Whether a run sets the resource up. One that may be meant for another controller is served only if it already
    /// `owns_anything`.
    pub fn is_served(&self, view: &View, parent: &Object, owns_anything: impl FnOnce() -> bool) -> bool {
        self.is_requested(view.world, parent) && (self.doubt(view, parent).is_none() || owns_anything())
    }
}
