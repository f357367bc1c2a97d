//! The changes for a resource that is served, in order: its finalizer, its children and tailnet objects, removals, and
//! its status.

use super::diff::status;
use super::planner::Planner;
use super::removal::Unwanted;
use super::unknown::Template;
use super::{Change, Op, Resource, finalizers};
use crate::api::names::{self, EGRESS_GATE};
use crate::api::{Entries, Key, Kind, Object};
use crate::reconcilers::{Outcome, Reconciler, ResourceState, Status};
use crate::workloads::keys::KeyDecision;
use crate::workloads::{NotReadyReason, Wanted, Warning, config};
use crate::world::{DeviceRecord, NodeState, Presence, Role, TailnetRecords};
use std::sync::Arc;

/// Whether a change puts other resources' entries in place.
fn edits_shared_config(change: &Change) -> bool {
    if let Op::Create(new) = &change.op {
        // A Gateway's routes may need a further ConfigMap.
        let is_a_part = |entries: Entries| entries.keys().any(|name| config::gateway::is_entry(name));
        return new.key.kind == Kind::ConfigMap && new.entries().is_ok_and(is_a_part);
    }
    let Op::Update { before, after, .. } = &change.op else { return false };
    let advertised = |secret: &Object| config::current(secret).unwrap_or_default().advertise_services;
    match after.key.kind {
        Kind::ConfigMap => before.body_text() != after.body_text() && before.entries() != after.entries(),
        Kind::Secret => change.new_key.is_none() && advertised(before) != advertised(after),
        _ => false,
    }
}

impl Planner<'_, '_> {
    pub fn serve(
        &self,
        reconciler: &dyn Reconciler,
        parent: &Arc<Object>,
        outcome: Result<Outcome, NotReadyReason>,
    ) -> Resource {
        let outcome = outcome.and_then(|outcome| {
            outcome.wanted.children.iter().try_for_each(|child| self.check_name(reconciler, &parent.key, child))?;
            self.make_room_in_ledger(&parent.key, &outcome.wanted)?;
            Ok((self.judge_template(&parent.key, &outcome.wanted)?, outcome))
        });
        match outcome {
            Ok((template, outcome)) => self.converge(reconciler, parent, outcome, template),
            Err(not_ready) => self.stop(reconciler, parent, not_ready),
        }
    }

    fn stop(&self, reconciler: &dyn Reconciler, parent: &Arc<Object>, not_ready: NotReadyReason) -> Resource {
        self.update_tailnet_records(&parent.key, None);
        let mut changes = self.closings(&parent.key);
        changes.extend(self.write_shared_config(reconciler, parent));
        // After a failure the finalizer is not tried again, since that may be the write that failed.
        if self.cx.world.failure(&parent.key).is_none() {
            changes.extend(reconciler.finalizer_when_stopped(parent).and_then(|name| finalizers::add(parent, &[name])));
        }
        // While a rival is asking the tailnet for this name, no status is written. If the rival were refused, every run
        // would write the status and then revert it.
        if !self.cx.is_name_in_play(&parent.key) {
            changes.extend(self.stopped_status(reconciler, parent, &not_ready));
        }
        Resource { changes, is_stopped: true, ..Resource::new(&parent.key, self.state_when_stopped(parent, not_ready)) }
    }

    /// Keeps only the writes that put other resources' entries in place.
    pub fn serve_shared_config(
        &self,
        reconciler: &dyn Reconciler,
        parent: &Arc<Object>,
        outcome: Result<Outcome, NotReadyReason>,
    ) -> Option<Resource> {
        let mut changes = self.serve(reconciler, parent, outcome).changes;
        self.ledger_entry.borrow_mut().tailnet_records = None;
        changes.retain(edits_shared_config);
        let failure = self.failure(&parent.key);
        if failure.is_none() && changes.is_empty() {
            return None;
        }
        Some(Resource { changes, is_ours: false, ..Resource::new(&parent.key, failure.unwrap_or_default()) })
    }

    fn converge(
        &self,
        reconciler: &dyn Reconciler,
        parent: &Arc<Object>,
        outcome: Outcome,
        template: Template,
    ) -> Resource {
        let Outcome { wanted, finalizers, status, state, endpoints, .. } = outcome;
        let (cx, key) = (&self.cx, &parent.key);
        wanted.warning.iter().for_each(|warning| cx.warn(key, warning.clone()));
        let tailnet_records = self.update_tailnet_records(key, Some(&wanted));
        let mut resource = Resource { endpoints, ..Resource::new(key, state) };
        resource.changes.extend(finalizers::add(parent, &finalizers));
        let mut unwanted =
            Unwanted { reason: "it is no longer wanted", ..self.unwanted(reconciler, key, &wanted, &tailnet_records) };
        self.spare_unknown_children(key, &wanted, &mut unwanted);

        let may_remove = self.needs_its_old_name(key, &wanted, &unwanted)
            || self.set_up(parent, &wanted, template, &tailnet_records, &mut resource);
        if may_remove && self.remove(reconciler, key, &unwanted, &mut resource) && resource.changes.is_empty() {
            resource.changes.extend(finalizers::set(parent, &finalizers, "what it guarded is gone"));
        }

        self.examine(parent, &wanted, &tailnet_records, &mut resource);
        if resource.awaits_rights {
            // The status would speak of a workload that is not there yet.
            return resource;
        }
        if !cx.world.secrets_unreadable() || !reconciler.status_needs_secrets() {
            resource.changes.extend(status::change(parent, &status, cx.world.now));
        } else if matches!(resource.state, ResourceState::Ready | ResourceState::NotReady(NotReadyReason::Waiting(_))) {
            resource.state = ResourceState::Unchecked;
        }
        if resource.changes.is_empty() && resource.later.is_none() {
            resource.changes = self.replace_stuck_pods(key);
        }
        if resource.changes.is_empty() {
            resource.changes.extend(self.restart_for_certificates(key, &wanted));
        }
        resource
    }

    /// A device and a Tailscale Service cannot share a name, so in a move that keeps it the old one must go first.
    fn needs_its_old_name(&self, key: &Key, wanted: &Wanted, unwanted: &Unwanted) -> bool {
        if !key.kind.can_join_groups() {
            return false;
        }
        let Some(id) = wanted.publication.as_ref().map(|publication| &publication.id) else {
            return unwanted.services.iter().any(|id| wanted.has_device_named(id));
        };
        let is_it = |name: &str| names::first_label(name).eq_ignore_ascii_case(id.hostname());
        let asks_for_it = |(secret, role): &(&Arc<Object>, Role)| {
            matches!(role, Role::State(_)) && config::current(secret).is_some_and(|config| is_it(&config.hostname))
        };
        let has_it = |(device, record): &(&String, &DeviceRecord)| match self.presence(key, device, record) {
            Presence::Present(device) => is_it(&device.name),
            Presence::Gone | Presence::Unknown => false,
        };
        // Proxies of a resource's own are all on the default tailnet.
        id.tailnet.is_empty() && (unwanted.objects.iter().any(asks_for_it) || unwanted.devices.iter().any(has_it))
    }

    /// Returns whether the children and the Tailscale Service are all in place already.
    fn set_up(
        &self,
        parent: &Arc<Object>,
        wanted: &Wanted,
        template: Template,
        tailnet_records: &TailnetRecords,
        resource: &mut Resource,
    ) -> bool {
        let (cx, key, earlier_changes) = (&self.cx, &parent.key, resource.changes.len());
        resource.changes.extend(self.make_way_for_new_keys(key, wanted, tailnet_records));
        self.write_children(parent, wanted, template, resource);
        let is_published = self.publish(key, wanted, resource);
        let is_settled = is_published
            && !resource.awaits_rights
            && resource.changes.len() == earlier_changes
            && !resource.awaits_deletion
            && resource.later.is_none();

        if let Some(patch) = &wanted.parent_spec {
            let after = parent.edited(|value| json_patch::merge(&mut value["spec"], patch));
            resource.changes.push(Change::update(parent, after, "to point it at its proxy"));
            self.warn_of_reset(parent);
        }
        for pod in wanted.routed_pods.iter().filter_map(|pod| cx.world.get(pod)) {
            let open = Status::of(EGRESS_GATE, true, "Routed", "every egress Service routes to this Pod");
            resource.changes.extend(status::change(pod, &open, cx.world.now));
        }
        for replica in wanted.replicas.iter().filter(|replica| matches!(replica.key, KeyDecision::ClearRequest)) {
            let Some(secret) = cx.world.get(&replica.state_secret) else { continue };
            let reason = "its device is connected, so its request for a key is void";
            resource.changes.push(Change::update(secret, NodeState::without_reissue_request(secret), reason));
        }
        self.check_devices(key, wanted, tailnet_records, resource);
        is_settled
    }

    /// Warns when another writer has reset an egress Service's `externalName`. The status is written last, so a Service
    /// that has ours once pointed at its proxy.
    fn warn_of_reset(&self, service: &Object) {
        let had_it = service.has_our_finalizer() && service.has_a_tailscale_condition();
        let Some(setter) = service.meta.external_name_setter.as_deref().filter(|it| had_it && *it != "tsk8s") else {
            return;
        };
        let message = format!(
            "the field manager {setter} reset this, which cuts the Service off until tsk8s puts it back; have it ignore the field"
        );
        self.cx.warn(&service.key, Warning::new("ExternalNameReset", "spec.externalName", message));
    }

    /// Returns whether the Tailscale Service, if any, is in place.
    fn publish(&self, key: &Key, wanted: &Wanted, resource: &mut Resource) -> bool {
        let Some(publication) = &wanted.publication else { return true };
        publication.warning.iter().for_each(|warning| self.cx.warn(key, warning.clone()));
        // The ledger comes first, so that no crash can leave a Service that nothing remembers.
        let is_recorded =
            self.cx.world.tailnet_records(key).is_some_and(|held| held.services.contains_key(&publication.id));
        let reason = match &publication.live {
            Some(live) if *live == publication.wanted => {
                resource.unchanged += 1;
                return publication.established;
            }
            _ if !is_recorded => return false,
            Some(live) if self.cx.view.our_owner(live, key).is_some() => "it differs from what is wanted",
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
