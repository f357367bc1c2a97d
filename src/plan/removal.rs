//! Removal, in the order that is safe to stop at any step. Teardown, scale-down, renames and moves all use it.

use super::fate::{self, Cause};
use super::serving::with_finalizers;
use super::{Change, Op, Planner, Resource, status};
use crate::api::names::annotation;
use crate::api::{Key, Kind, Object, validate};
use crate::proxy::keys::later;
use crate::proxy::{Stop, Wanted, certificates, config};
use crate::reconcilers::{Reconciler, Standing, Verdict, held_services};
use crate::world::{
    Device, DeviceRecord, DeviceStanding, Holdings, KeyState, NodeState, Ownership, Role, ServiceId, TailscaleService,
    classify, key_id,
};
use std::sync::Arc;

/// What a resource has and should not.
#[derive(Default)]
pub struct Surplus<'a> {
    pub reason: &'a str,
    pub objects: Vec<(&'a Arc<Object>, Role)>,
    pub pods: Vec<&'a Arc<Object>>,
    pub devices: Vec<(&'a String, &'a DeviceRecord)>,
    pub services: Vec<ServiceId>,
}

impl Surplus<'_> {
    pub fn has_nodes(&self) -> bool {
        !self.devices.is_empty()
            || self.objects.iter().any(|(object, role)| object.key.kind.is_workload() || matches!(role, Role::State(_)))
    }

    pub fn has_services(&self) -> bool {
        !self.services.is_empty()
    }
}

impl Planner<'_, '_> {
    pub(super) fn tear_down(&self, reconciler: &dyn Reconciler, key: &Key, cause: Cause) -> Resource {
        let (cx, parent) = (&self.cx, self.cx.get(key));
        let holdings = self.record(key, None);
        let mut resource =
            Resource { is_counted_removal: fate::is_counted(cx, key, cause), ..Resource::new(key, Verdict::Removed) };
        let nothing = Wanted::default();
        if let Some(failure) = cx.failures.get(key) {
            resource.verdict = Verdict::Failed(failure.clone());
            let stop = Stop::Failed(failure.clone());
            resource.changes.extend(
                parent.filter(|it| it.is_deleting()).and_then(|parent| self.stopped_status(reconciler, parent, &stop)),
            );
        } else if self.remove(
            key,
            &Surplus { reason: cause.reason(), ..self.surplus(reconciler, key, &nothing, &holdings) },
            &mut resource,
        ) {
            if let Some(what) = reconciler.blocks_release(cx, key) {
                resource.verdict = Verdict::Waiting(what);
            } else if let Some(parent) = parent {
                resource.changes.extend(
                    status::change(parent, &reconciler.retired(parent), cx.now).filter(|_| !parent.is_deleting()),
                );
                resource.changes.extend(with_finalizers(parent, &[], "its teardown is finished"));
            }
        }
        resource
    }

    pub(super) fn surplus<'s>(
        &'s self,
        reconciler: &dyn Reconciler,
        key: &Key,
        wanted: &Wanted,
        holdings: &'s Holdings,
    ) -> Surplus<'s> {
        let cx = &self.cx;
        let has_heir = || {
            cx.all(key.kind).any(|it| {
                it.key.namespace == key.namespace
                    && cx.standing(&it.key) != Some(Standing::Leaving)
                    && !it.is_deleting()
            })
        };
        if reconciler.shares_children() && !self.options.uninstalls() && has_heir() {
            return Surplus::default();
        }
        let mut surplus = Surplus::default();
        for (child, role) in cx.children(key) {
            match role {
                Role::Pod(ordinal) if ordinal as usize >= wanted.replicas.len() => surplus.pods.push(child),
                Role::Pod(_) => {}
                Role::Certificate if wanted.holds_publications => {}
                _ if wanted.children.iter().any(|it| it.key == child.key) => {}
                _ => {
                    // The official operator names no parent on the right to a certificate, so that goes with its Secret.
                    if role == Role::Certificate && child.key.kind == Kind::Secret {
                        let access = [Kind::RoleBinding, Kind::Role].map(|kind| cx.get(&child.key.twin(kind)));
                        let is_spare =
                            |it: &&Arc<Object>| matches!(classify(it, &cx.settings.namespace), Ownership::Spare);
                        surplus.objects.extend(access.into_iter().flatten().filter(is_spare).map(|it| (it, role)));
                    }
                    surplus.objects.push((child, role));
                    surplus.pods.extend(cx.get(&child.key.twin(Kind::Pod)).filter(|_| matches!(role, Role::State(_))));
                }
            }
        }
        // While a replica has no device, its old one stays until a new key is made.
        let is_replaced = |id: &str, record: &DeviceRecord| match wanted.replicas.get(record.ordinal as usize) {
            Some(replica) => replica.state.device_id().is_some_and(|current| current != id),
            None => true,
        };
        let in_use = |id: &str| wanted.replicas.iter().any(|replica| replica.state.device_id() == Some(id));
        surplus.devices =
            holdings.devices.iter().filter(|(id, record)| is_replaced(id, record) && !in_use(id)).collect();
        if !wanted.holds_publications {
            let is_unwanted = |id: &ServiceId| wanted.publication.as_ref().is_none_or(|it| it.id != *id);
            surplus.services = held_services(cx, key).into_iter().filter(is_unwanted).collect();
        }
        surplus
    }

    /// Plans as much as can go now. Returns whether that is all of it.
    pub(super) fn remove(&self, key: &Key, surplus: &Surplus, resource: &mut Resource) -> bool {
        match self.removal_steps(key, surplus, resource) {
            Ok(()) => true,
            Err(Stop::Waiting(_)) if matches!(resource.verdict, Verdict::Invalid(_) | Verdict::Failed(_)) => false,
            Err(stop) => {
                resource.verdict = stop.into();
                false
            }
        }
    }

    fn removal_steps(&self, key: &Key, surplus: &Surplus, resource: &mut Resource) -> Result<(), Stop> {
        let cx = &self.cx;
        let will_rewrite = |group: &Key| {
            cx.standing(group).is_some_and(|it| it != Standing::Leaving) && !self.frozen_groups.borrow().contains(group)
        };
        for id in &surplus.services {
            if let Some(group) = cx.advertisers(id).into_iter().find(will_rewrite) {
                return Err(Stop::Waiting(format!("{group} to stop advertising {id}")));
            }
        }
        let delete = |object: &Arc<Object>| {
            let deletion = (!object.is_deleting()).then(|| Change::delete(object, surplus.reason));
            with_finalizers(object, &[], surplus.reason).into_iter().chain(deletion)
        };
        // A live proxy would recreate its Secret, and could still log in.
        let workloads =
            surplus.objects.iter().map(|(object, _)| *object).filter(|object| object.key.kind.is_workload());
        resource.changes.extend(workloads.clone().flat_map(delete));
        if let Some(running) = surplus.pods.iter().copied().chain(workloads).next() {
            resource.awaits_deletion = true;
            return Err(Stop::Waiting(format!("{} to go", running.key)));
        }
        let mut changes = self.key_removals(key, surplus)?;
        for (id, record) in &surplus.devices {
            match self.device_removal(key, id, record, surplus.reason) {
                Some(change) => changes.push(change),
                None => self.wrong_tailnet(&record.tailnet).map_or(Ok(()), |why| Err(Stop::Failed(why)))?,
            }
        }
        for id in &surplus.services {
            changes.extend(self.service_removal(id, surplus.reason)?);
        }
        // Secrets go last: until then they are the evidence of what is ours.
        for (object, role) in surplus.objects.iter().rev() {
            let kept = self.kept_certificates(key, object, *role);
            let stays = *role == Role::Certificate && !kept.is_empty();
            changes.extend(kept.into_iter().chain(delete(object).filter(|_| !stays)));
        }
        resource.changes.append(&mut changes);
        Ok(())
    }

    /// Revokes keys that were never used. Also refuses to delete a state Secret that alone knows a device.
    fn key_removals(&self, key: &Key, surplus: &Surplus) -> Result<Vec<Change>, Stop> {
        let mut changes = Vec::new();
        for (secret, role) in &surplus.objects {
            let (Role::State(ordinal) | Role::Config(ordinal)) = *role else { continue };
            if surplus.devices.iter().any(|(_, record)| record.ordinal == ordinal) {
                continue;
            }
            if let Some(fault) = NodeState::read(secret).err().filter(|_| !self.options.force) {
                return Err(Stop::invalid("status", format!("{fault}; --force tears down without its device")));
            }
            let (held, tailnet) = (config::auth_key(secret), self.tailnet_of(key));
            if let Some(id) =
                held.as_deref().and_then(key_id).filter(|id| self.cx.key(&tailnet, id) == KeyState::Usable)
            {
                changes.push(Change::new(Op::RevokeKey { tailnet, id: id.to_owned() }, "it was never used"));
            }
        }
        Ok(changes)
    }

    pub(super) fn device_removal(&self, key: &Key, id: &str, record: &DeviceRecord, reason: &str) -> Option<Change> {
        let device = match self.standing_of(key, id, record) {
            DeviceStanding::Present(device) => device.clone(),
            DeviceStanding::Unknown => Device { node_id: id.to_owned(), ..Device::default() },
            DeviceStanding::Gone => return None,
        };
        Some(Change::new(Op::DeleteDevice { tailnet: record.tailnet.clone(), device: Box::new(device) }, reason))
    }

    /// Takes away our claim alone, and the Service with it if no other is left.
    fn service_removal(&self, id: &ServiceId, reason: &str) -> Result<Option<Change>, Stop> {
        let owner = self.cx.owner_id();
        match self.cx.service(id) {
            Ok(Some(live)) => {
                Ok(live.is_owned_by(owner).then(|| Change::service(id, Some(live), live.released_by(owner), reason)))
            }
            Ok(None) => self.wrong_tailnet(&id.tailnet).map_or(Ok(None), |why| Err(Stop::Failed(why))),
            Err(gap) if gap.is_fault() => Err(Stop::Failed(gap.why.clone())),
            Err(gap) => {
                self.cx.note(gap);
                Ok(Some(Change::service(
                    id,
                    Some(&TailscaleService { name: id.name.clone(), ..TailscaleService::default() }),
                    None,
                    reason,
                )))
            }
        }
    }

    /// The writes that keep the certificates in a Secret that an Ingress no longer needs.
    fn kept_certificates(&self, key: &Key, secret: &Arc<Object>, role: Role) -> Vec<Change> {
        let cx = &self.cx;
        let period = cx.settings.keep_certificates;
        if period.is_zero()
            || key.kind != Kind::Ingress
            || secret.key.kind != Kind::Secret
            || self.options.cleanup.is_some()
        {
            return Vec::new();
        }
        let (until, reason) = (later(cx.now, period), "--keep-certificates keeps it for reuse");
        if role == Role::Certificate {
            let mut kept = Object::clone(secret);
            kept.meta.annotations.insert(annotation::KEEP_UNTIL.into(), format!("{until:.0}"));
            return Vec::from_iter(certificates::is_issued(secret).then(|| Change::update(secret, kept, reason)));
        }
        let state = NodeState::read(secret).unwrap_or_default();
        let keepsakes = state
            .certificates()
            .filter(|(domain, ..)| validate::is_dns_name(domain))
            .map(|it| certificates::keepsake(cx, it, until));
        let write = |mut keepsake: Object| match cx.get(&keepsake.key) {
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
