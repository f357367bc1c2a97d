//! The changes for a resource that is served: finalizer, children and tailnet objects, surplus, then status.

use super::planner::Planner;
use super::removal::Surplus;
use super::{Change, Op, Resource, finalizers, status};
use crate::api::names::EGRESS_GATE;
use crate::api::{Key, Kind, Object};
use crate::json::apply_patch;
use crate::proxy::{Obstacle, Wanted, config};
use crate::reconcilers::{Outcome, Reconciler, Status, Verdict};
use crate::world::Holdings;
use std::sync::Arc;

/// Whether a change puts other resources' entries in place.
fn edits_shared_config(change: &Change) -> bool {
    let Op::Update { before, after, .. } = &change.op else { return false };
    let advertised = |secret: &Object| config::current(secret).unwrap_or_default().advertise_services;
    match after.key.kind {
        Kind::ConfigMap => before.body_text() != after.body_text() && before.entries() != after.entries(),
        Kind::Secret => change.new_key.is_none() && advertised(before) != advertised(after),
        _ => false,
    }
}

impl Planner<'_, '_> {
    pub fn serve(&self, reconciler: &dyn Reconciler, parent: &Arc<Object>) -> Resource {
        let outcome = self.outcomes.take(&self.cx, reconciler, parent).and_then(|outcome| {
            outcome.wanted.children.iter().try_for_each(|child| self.check_name(reconciler, &parent.key, child))?;
            Ok(outcome)
        });
        match outcome {
            Ok(outcome) => self.converge(reconciler, parent, outcome),
            Err(obstacle) => self.stop(reconciler, parent, obstacle),
        }
    }

    fn stop(&self, reconciler: &dyn Reconciler, parent: &Arc<Object>, obstacle: Obstacle) -> Resource {
        self.update_holdings(&parent.key, None);
        let mut changes = Vec::new();
        // A failed write is tried again, so it neither freezes the resource nor is followed by another.
        if !self.cx.failures.contains_key(&parent.key) {
            self.frozen.borrow_mut().insert(parent.key.clone());
            changes.extend(reconciler.finalizer_when_stopped(parent).and_then(|name| finalizers::add(parent, &[name])));
        }
        changes.extend(self.stopped_status(reconciler, parent, &obstacle));
        Resource { changes, ..Resource::new(&parent.key, obstacle.into()) }
    }

    /// Keeps only the writes that put other resources' entries in place.
    pub fn serve_shared_config(&self, reconciler: &dyn Reconciler, parent: &Arc<Object>) -> Option<Resource> {
        let held = self.cx.holdings(&parent.key).cloned().unwrap_or_default();
        let mut changes = self.serve(reconciler, parent).changes;
        self.ledger.borrow_mut().holdings.insert(parent.key.clone(), held);
        changes.retain(edits_shared_config);
        let failure = self.failure(&parent.key);
        if failure.is_none() && changes.is_empty() {
            return None;
        }
        Some(Resource { changes, is_ours: false, ..Resource::new(&parent.key, failure.unwrap_or_default()) })
    }

    fn converge(&self, reconciler: &dyn Reconciler, parent: &Arc<Object>, outcome: Outcome) -> Resource {
        let Outcome { wanted, finalizers, status, verdict, endpoints, .. } = outcome;
        let (cx, key) = (&self.cx, &parent.key);
        let holdings = self.update_holdings(key, Some(&wanted));
        let mut resource = Resource { endpoints, ..Resource::new(key, verdict) };
        resource.changes.extend(finalizers::add(parent, &finalizers));
        let surplus = Surplus { reason: "it is no longer wanted", ..self.surplus(reconciler, key, &wanted, &holdings) };

        // A device and a Tailscale Service cannot share a name, so in a move the old one goes first.
        let to_a_group = wanted.publication.is_some() && surplus.has_nodes();
        let from_a_group = !wanted.replicas.is_empty() && surplus.has_services();
        let is_moving = key.kind.can_join_groups() && (to_a_group || from_a_group);
        let may_remove = is_moving || self.set_up(parent, &wanted, &holdings, &mut resource);
        if may_remove && self.remove(reconciler, key, &surplus, &mut resource) && resource.changes.is_empty() {
            resource.changes.extend(finalizers::set(parent, &finalizers, "what it guarded is gone"));
        }

        if !cx.secrets_unreadable() || !reconciler.status_needs_secrets() {
            resource.changes.extend(status::change(parent, &status, cx.now));
        } else if matches!(resource.verdict, Verdict::Ready | Verdict::NotReady(Obstacle::Waiting(_))) {
            resource.verdict = Verdict::Unchecked;
        }
        resource
    }

    /// Returns whether the children and the Tailscale Service are all in place already.
    fn set_up(&self, parent: &Arc<Object>, wanted: &Wanted, holdings: &Holdings, resource: &mut Resource) -> bool {
        let (cx, key, earlier_changes) = (&self.cx, &parent.key, resource.changes.len());
        resource.changes.extend(self.make_way_for_new_keys(key, wanted, holdings));
        self.write_children(parent, wanted, resource);
        let is_published = self.publish(key, wanted, resource);
        let is_settled = is_published && resource.changes.len() == earlier_changes && !resource.awaits_deletion;

        if let Some(patch) = &wanted.parent_spec {
            let after = parent.edited(|value| apply_patch(&mut value["spec"], patch));
            resource.changes.push(Change::update(parent, after, "to point it at its proxy"));
        }
        for pod in wanted.routed_pods.iter().filter_map(|pod| cx.get(pod)) {
            let open = Status::of(EGRESS_GATE, true, "Routed", "every egress Service routes to this Pod");
            resource.changes.extend(status::change(pod, &open, cx.now));
        }
        self.check_devices(key, wanted, holdings, resource);
        is_settled
    }

    /// Returns whether the Tailscale Service, if any, is in place.
    fn publish(&self, key: &Key, wanted: &Wanted, resource: &mut Resource) -> bool {
        let Some(publication) = &wanted.publication else { return true };
        publication.warning.iter().for_each(|warning| self.cx.warn(key, warning.clone()));
        // The ledger comes first, so that no crash can leave a Service that nothing remembers.
        let is_recorded = self.cx.holdings(key).is_some_and(|held| held.services.contains_key(&publication.id));
        let reason = match &publication.live {
            Some(live) if *live == publication.wanted => {
                resource.unchanged += 1;
                return publication.established;
            }
            _ if !is_recorded => return false,
            Some(live) if live.is_owned_by(self.cx.owner_id()) => "it differs from what is wanted",
            Some(_) => "to join its owners",
            None => "it is wanted and does not exist",
        };
        resource.changes.push(Change::service(
            &publication.id,
            publication.live.as_ref(),
            Some(publication.wanted.clone()),
            reason,
        ));
        false
    }
}
