//! Removes things in an order that is safe to interrupt at any step. Teardown, scale-down, renames and moves all use
//! it.

pub mod disowning;
pub mod leftovers;
pub mod limit;
pub mod stale_devices;

use super::diff::status;
use super::planner::Planner;
use super::{Change, Op, Resource, finalizers};
use crate::api::names::annotation;
use crate::api::{Key, Kind, Object, kept, validate};
use crate::reconcilers::{Reconciler, ResourceState, TeardownCause, advertisers, certified_service};
use crate::time::later;
use crate::workloads::{NotReadyReason, Wanted, certificates, keys};
use crate::world::{DeviceRecord, KeyState, NodeState, Presence, Role, ServiceId, TailnetRecords, TailscaleService};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The children and tailnet objects that a resource has and no longer wants.
#[derive(Default)]
pub struct Unwanted<'a> {
    pub reason: &'a str,
    pub objects: Vec<(&'a Arc<Object>, Role)>,
    pub pods: Vec<&'a Arc<Object>>,
    pub devices: Vec<(&'a String, &'a DeviceRecord)>,
    pub services: Vec<ServiceId>,
}

/// How long a Pod gets to stop when no other will take over from it.
const LAST_POD_SECONDS: u32 = 10;
/// Kubernetes' default.
const USUAL_SECONDS: i64 = 30;

/// Deletes the Pods of a workload that gives them a long time to drain. Their hook would use all of it, waiting for
/// another replica to answer, and a kubelet does not shorten a wait that has begun.
fn without_draining(workload: &Object, pods: &[&Arc<Object>]) -> Vec<Change> {
    let seconds = kept::Workload::of(workload).and_then(|it| it.spec.template.spec.termination_grace_period_seconds);
    if workload.is_deleting() || seconds <= Some(USUAL_SECONDS) {
        return Vec::new();
    }
    let running = BTreeMap::from_iter(pods.iter().filter(|pod| !pod.is_deleting()).map(|pod| (&pod.key, *pod)));
    let delete = |pod| Change {
        grace_seconds: Some(LAST_POD_SECONDS),
        ..Change::delete(pod, "no replica will be left to drain to")
    };
    running.into_values().map(delete).collect()
}

impl Planner<'_, '_> {
    pub fn tear_down(&self, reconciler: &dyn Reconciler, key: &Key, cause: TeardownCause) -> Resource {
        let (cx, parent) = (&self.cx, self.cx.world.get(key));
        let tailnet_records = self.update_tailnet_records(key, None);
        let is_counted_removal = limit::is_counted(cx.view, key, cause);
        let mut resource = Resource { is_counted_removal, ..Resource::new(key, ResourceState::Removed) };
        if let Some(failure) = cx.world.failure(key) {
            let not_ready = NotReadyReason::Failed(failure.message.clone());
            if let Some(parent) = parent.filter(|parent| parent.is_deleting()) {
                resource.changes.extend(self.stopped_status(reconciler, parent, &not_ready));
            }
            return Resource { state: not_ready.into(), ..resource };
        }
        let unwanted =
            Unwanted { reason: cause.reason(), ..self.unwanted(reconciler, key, &Wanted::default(), &tailnet_records) };
        if !self.remove(reconciler, key, &unwanted, &mut resource) {
            return resource;
        }
        if let Some(what) = reconciler.blocks_release(cx.world, key) {
            resource.state = ResourceState::waiting(what);
        } else if let Some(parent) = parent {
            if !parent.is_deleting() {
                resource.changes.extend(status::change(parent, &reconciler.retired(cx.world, parent), cx.world.now));
            }
            resource.changes.extend(finalizers::set(parent, &[], "its teardown is finished"));
        }
        resource
    }

    pub fn unwanted<'s>(
        &'s self,
        reconciler: &dyn Reconciler,
        key: &Key,
        wanted: &Wanted,
        tailnet_records: &'s TailnetRecords,
    ) -> Unwanted<'s> {
        let cx = &self.cx;
        let has_new_holder = || {
            cx.world
                .all(key.kind)
                .any(|it| it.key.namespace == key.namespace && !cx.is_torn_down(&it.key) && !it.is_deleting())
        };
        if reconciler.shares_children() && !self.options.uninstalls() && has_new_holder() {
            return Unwanted::default();
        }
        let mut unwanted = Unwanted::default();
        for (child, role) in cx.world.children(key) {
            match role {
                Role::Pod(ordinal) if ordinal as usize >= wanted.replicas.len() => unwanted.pods.push(child),
                Role::Pod(_) => {}
                Role::Certificate if wanted.holds_publications || self.is_handed_over(key, child) => {}
                _ if wanted.children.iter().any(|it| it.key == child.key) => {}
                _ => {
                    unwanted.objects.push((child, role));
                    if let Role::State(_) = role {
                        unwanted.pods.extend(cx.world.get(&child.key.twin(Kind::Pod)));
                    }
                }
            }
        }
        // A replica's old device stays until the replica has another, or until a new key is made for it.
        let is_replaced = |id: &str, record: &DeviceRecord| match wanted.replicas.get(record.ordinal as usize) {
            // A Secret from a backup may name a device that is long gone.
            Some(replica) => replica.state.device_id().is_some_and(|current| {
                current != id && matches!(self.presence(key, current, record), Presence::Present(_))
            }),
            None => true,
        };
        let in_use = |id: &str| wanted.replicas.iter().any(|replica| replica.state.device_id() == Some(id));
        unwanted.devices =
            tailnet_records.devices.iter().filter(|(id, record)| is_replaced(id, record) && !in_use(id)).collect();
        if !wanted.holds_publications {
            let is_unwanted = |id: &ServiceId| wanted.publication.as_ref().is_none_or(|it| it.id != *id);
            unwanted.services = cx.held_services(key).into_iter().filter(is_unwanted).collect();
        }
        unwanted
    }

    /// Whether a certificate's name has passed to a resource that will reuse the certificate. Only an Ingress does.
    fn is_handed_over(&self, key: &Key, certificate: &Object) -> bool {
        let id = certified_service(&self.cx, key, certificate);
        self.cx.holder_or_claimant(&id).is_some_and(|(new_holder, _)| {
            new_holder != *key && new_holder.kind != Kind::Service && self.cx.held_services(&new_holder).contains(&id)
        })
    }

    /// Plans every removal that is possible now, and returns whether nothing else remains.
    pub fn remove(&self, reconciler: &dyn Reconciler, key: &Key, unwanted: &Unwanted, resource: &mut Resource) -> bool {
        match self.removal_steps(reconciler, key, unwanted, resource) {
            Ok(()) => true,
            Err(NotReadyReason::Waiting(_)) if resource.state.is_error() => false,
            Err(not_ready) => {
                resource.state = not_ready.into();
                false
            }
        }
    }

    fn removal_steps(
        &self,
        reconciler: &dyn Reconciler,
        key: &Key,
        unwanted: &Unwanted,
        resource: &mut Resource,
    ) -> Result<(), NotReadyReason> {
        let cx = &self.cx;
        for id in &unwanted.services {
            if let Some(group) = advertisers(cx, id).into_iter().find(|group| cx.is_staying(group)) {
                return Err(NotReadyReason::Waiting(format!("{group} to stop advertising {id}")));
            }
        }
        let delete = |object: &Arc<Object>| {
            let deletion = (!object.is_deleting()).then(|| Change::delete(object, unwanted.reason));
            finalizers::set(object, &[], unwanted.reason).into_iter().chain(deletion)
        };
        // Workloads go first, since a running proxy would recreate its Secret, and could still log in.
        let workloads =
            unwanted.objects.iter().map(|(object, _)| *object).filter(|object| object.key.kind.is_workload());
        for workload in workloads.clone() {
            resource.changes.extend(without_draining(workload, &unwanted.pods));
            resource.changes.extend(delete(workload));
        }
        if let Some(running) = unwanted.pods.iter().copied().chain(workloads).next() {
            resource.awaits_deletion = true;
            return Err(NotReadyReason::Waiting(format!("{} to go", running.key)));
        }
        let tailnets =
            unwanted.devices.iter().map(|(_, it)| &it.tailnet).chain(unwanted.services.iter().map(|it| &it.tailnet));
        for tailnet in tailnets {
            cx.view.trust(tailnet).for_removals()?;
        }
        let mut changes = self.key_removals(key, unwanted)?;
        for (id, record) in &unwanted.devices {
            changes.extend(self.device_removal(key, id, record, unwanted.reason));
        }
        for id in &unwanted.services {
            changes.extend(self.service_removal(key, id, unwanted.reason)?);
        }
        // Secrets go last, since they are the evidence of which devices are ours.
        for (object, role) in unwanted.objects.iter().rev() {
            let kept = if reconciler.keeps_certificates() { self.kept_certificates(object, *role) } else { Vec::new() };
            let stays = *role == Role::Certificate && !kept.is_empty();
            changes.extend(kept);
            if !stays {
                changes.extend(delete(object));
            }
        }
        resource.changes.append(&mut changes);
        Ok(())
    }

    /// Revokes keys that were never used. Fails if a state Secret that is to be deleted is the only record of a device.
    fn key_removals(&self, key: &Key, unwanted: &Unwanted) -> Result<Vec<Change>, NotReadyReason> {
        let mut changes = Vec::new();
        for (secret, role) in &unwanted.objects {
            let (Role::State(ordinal) | Role::Config(ordinal)) = *role else { continue };
            if unwanted.devices.iter().any(|(_, record)| record.ordinal == ordinal) {
                continue;
            }
            if let Err(corrupt) = NodeState::read(secret)
                && !self.options.force
            {
                return Err(NotReadyReason::invalid(
                    "status",
                    format!("{corrupt}; --force tears down without its device"),
                ));
            }
            let tailnet = self.cx.world.tailnet_of(key);
            if let Some(id) = keys::id_in(secret).filter(|id| self.cx.view.key(&tailnet, id) == KeyState::Usable) {
                changes.push(Change::new(Op::RevokeKey { tailnet, id }, "it was never used"));
            }
        }
        Ok(changes)
    }

    /// Removes this cluster from the Service's owners, and deletes the Service if no other owner is left.
    fn service_removal(&self, key: &Key, id: &ServiceId, reason: &str) -> Result<Option<Change>, NotReadyReason> {
        match self.cx.view.service(id) {
            Ok(Some(live)) => {
                let release = |owner: String| Change::service(id, Some(live), live.released_by(&owner), reason);
                Ok(self.cx.view.our_owner(live, key).map(release))
            }
            Ok(None) => Ok(None),
            Err(gap) if gap.is_failure() => Err(NotReadyReason::Failed(gap.why.clone())),
            Err(gap) => {
                self.cx.view.note(gap);
                Ok(Some(Change::service(
                    id,
                    Some(&TailscaleService { name: id.name.clone(), ..TailscaleService::default() }),
                    None,
                    reason,
                )))
            }
        }
    }

    /// The writes that keep the certificates in a Secret that is no longer needed.
    fn kept_certificates(&self, secret: &Arc<Object>, role: Role) -> Vec<Change> {
        let cx = &self.cx;
        let period = cx.world.settings.keep_certificates;
        if period.is_zero() || secret.key.kind != Kind::Secret || self.options.cleanup.is_some() {
            return Vec::new();
        }
        let (until, reason) = (later(cx.world.now, period), "--keep-certificates keeps it for reuse");
        if role == Role::Certificate {
            let mut kept = Object::clone(secret);
            kept.meta.annotations.insert(annotation::KEEP_UNTIL.into(), format!("{until:.0}"));
            return Vec::from_iter(certificates::is_issued(secret).then(|| Change::update(secret, kept, reason)));
        }
        let state = NodeState::read(secret).unwrap_or_default();
        let keepsakes = state
            .certificates()
            .filter(|(domain, ..)| validate::is_dns_name(domain))
            .map(|it| certificates::keepsake(cx.world, it, until));
        let write = |mut keepsake: Object| match cx.world.get(&keepsake.key) {
            None => Some(Change::create(keepsake, reason)),
            Some(live) if live.annotation(annotation::KEEP_UNTIL).is_some() => {
                let annotations = std::mem::take(&mut keepsake.meta.annotations);
                keepsake.meta = crate::api::Meta::clone(&live.meta);
                keepsake.meta.annotations.extend(annotations);
                Some(Change::update(live, keepsake, reason))
            }
            Some(_) => None,
        };
        keepsakes.filter_map(write).collect()
    }
}
