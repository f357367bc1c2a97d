//! Devices that an earlier cluster left under names that this one wants, and the numbered names that ours got instead.
//!
//! The API lets us delete any device, and any user can ask for a name. So a device counts as an earlier cluster's only
//! if it has tags that we could have given it.

use crate::api::{Key, Object, names};
use crate::plan::change::{Change, Op};
use crate::plan::planner::Planner;
use crate::plan::report::Resource;
use crate::reconcilers::quotas::allowed;
use crate::reconcilers::wanted_tags;
use crate::text::listed;
use crate::time::later;
use crate::workloads::Warning;
use crate::world::{Device, Presence, ServiceId};
use std::collections::BTreeSet;
use std::time::Duration;

/// The reason of the warning, which `status` shows too.
pub const NUMBERED_NAME: &str = "NumberedName";

/// Whether the tailnet has put a number after the name that the device asked for.
fn is_numbered(device: &Device, wanted: &str) -> bool {
    let label = device.label();
    names::ordinal(label).is_some() && label.rsplit_once('-').is_some_and(|(stem, _)| stem.eq_ignore_ascii_case(wanted))
}

impl<'w> Planner<'_, 'w> {
    /// For `cleanup --stale-devices`.
    pub fn stale_devices(&self, offline_for: Duration) -> Vec<Resource> {
        let (cx, mut resources, mut doomed) = (&self.cx, Vec::new(), BTreeSet::new());
        for parent in cx.dispositions().keys().filter(|key| cx.is_staying(key)).filter_map(|key| cx.world.get(key)) {
            let mut changes = Vec::new();
            if self.may_have_its_names(&parent.key) {
                changes = self.stale_devices_for(parent, offline_for, &mut doomed);
                changes.extend(self.renames(&parent.key));
            }
            resources.extend(self.unowned(&parent.key, changes));
        }
        resources
    }

    fn may_have_its_names(&self, key: &Key) -> bool {
        self.cx.world.failure(key).is_none() && allowed::allows_names(&self.cx, key)
    }

    fn stale_devices_for(&self, parent: &Object, offline_for: Duration, doomed: &mut BTreeSet<String>) -> Vec<Change> {
        let (cx, mut changes) = (&self.cx, Vec::new());
        let tags = wanted_tags(cx.world, parent);
        let is_stale = |device: &Device| {
            device.last_seen.is_some_and(|seen| later(seen, offline_for) <= cx.world.now)
                && !device.tags.is_empty()
                && device.tags.iter().all(|tag| tags.contains(tag))
        };
        for (tailnet, device) in self.offline_holders(&parent.key, is_stale) {
            if !doomed.insert(device.node_id.clone()) {
                continue;
            }
            let mut reason = format!("it is stale, and {} wants its name", parent.key);
            let is_by_default =
                tailnet.is_empty() && device.tags.iter().all(|it| cx.world.settings.proxy_tags.contains(it));
            if !is_by_default {
                reason += &format!("; it stays unless the tailnet grants us {}", listed(&tags));
            }
            let if_granted = (!is_by_default).then(|| tags.clone());
            changes
                .push(Change::new(Op::DeleteDevice { tailnet, device: Box::new(device.clone()), if_granted }, reason));
        }
        changes
    }

    /// What `TSK8S_RECLAIM_TAG` has a run do for a resource that is served.
    pub fn reclaim(&self, key: &Key) -> Vec<Change> {
        let cx = &self.cx;
        let Some(tag) = cx.world.settings.reclaim_tag.as_ref().filter(|_| self.may_have_its_names(key)) else {
            return Vec::new();
        };
        let is_a_former_clusters = |device: &Device| {
            // With no ledger yet, this run is the cluster's first.
            device.tags.contains(tag)
                && device.last_seen.is_some_and(|seen| seen < cx.world.ledger_birth().unwrap_or(cx.world.now))
        };
        let mut changes = Vec::new();
        for (tailnet, device) in self.offline_holders(key, is_a_former_clusters) {
            cx.view.depend_on_order();
            let (id, mut reclaimed) = (&device.node_id, self.reclaimed.borrow_mut());
            let count = cx.world.history().reclaimed.len()
                + reclaimed.iter().filter(|id| !cx.world.history().reclaimed.contains_key(*id)).count();
            let has_room = count < cx.world.settings.max_removals || cx.world.history().reclaimed.contains_key(id);
            if has_room && reclaimed.insert(id.clone()) {
                let delete = Op::DeleteDevice { tailnet, device: Box::new(device.clone()), if_granted: None };
                let reason = format!(
                    "it has {tag} and has been offline since before this cluster's ledger, and {key} wants its name"
                );
                changes.push(Change { is_reclaim: true, ..Change::new(delete, reason) });
            }
        }
        changes.extend(self.renames(key));
        changes
    }

    /// The devices that hold the resource's names, are offline, and are not ours, each with its tailnet.
    fn offline_holders(&self, key: &Key, is_meant: impl Fn(&Device) -> bool) -> Vec<(String, &'w Device)> {
        let cx = &self.cx;
        let is_recorded = |id: &String| {
            cx.world
                .ledger()
                .iter()
                .flat_map(|it| it.tailnet_records.values())
                .any(|held| held.devices.contains_key(id))
        };
        let is_own = |id: &String| cx.world.tailnet_records(key).is_some_and(|held| held.devices.contains_key(id));
        let holder = |id: &ServiceId| {
            let device = cx.view.device_named(&id.tailnet, id.hostname())?;
            let is_meant = device.connected_to_control == Some(false) && !is_own(&device.node_id) && is_meant(device);
            let may_go = is_meant
                && self.user_of(&id.tailnet, &device.node_id).is_none()
                && !is_recorded(&device.node_id)
                && cx.view.trust(&id.tailnet).for_removals().is_ok();
            may_go.then(|| (id.tailnet.clone(), device))
        };
        cx.names_of(key).iter().filter_map(|name| holder(&name.id)).collect()
    }

    /// Gives the resource's numbered devices the names that they asked for, where those are free.
    fn renames(&self, key: &Key) -> Vec<Change> {
        let (cx, mut changes) = (&self.cx, Vec::new());
        for (id, record) in cx.world.tailnet_records(key).into_iter().flat_map(|held| &held.devices) {
            let Some(wanted) = cx.names_of(key).get(record.ordinal as usize).map(|name| &name.id) else { continue };
            let Presence::Present(device) = self.presence(key, id, record) else { continue };
            if !is_numbered(device, wanted.hostname())
                || cx.view.device_named(&record.tailnet, wanted.hostname()).is_some()
            {
                continue;
            }
            cx.view.depend_on_order();
            let name = wanted.hostname().to_lowercase();
            let is_free =
                cx.holder_or_claimant(wanted).is_none_or(|(holder_or_claimant, _)| holder_or_claimant == *key)
                    && !matches!(cx.view.service(&ServiceId::new(&record.tailnet, &name)), Ok(Some(_)));
            let may_write = self.user_of(&record.tailnet, id).is_some() || cx.world.secrets_unreadable();
            if is_free
                && may_write
                && cx.view.trust(&record.tailnet).for_writes().is_ok()
                && self.renamed_to.borrow_mut().insert(ServiceId::new(&record.tailnet, &name))
            {
                let rename = Op::Rename { tailnet: record.tailnet.clone(), device: Box::new(device.clone()), name };
                changes.push(Change::new(rename, "the name that it asked for is free"));
            }
        }
        changes
    }

    pub fn warn_of_numbered_name(&self, key: &Key, tailnet: &str, device: &Device, wanted: &str) {
        let cx = &self.cx;
        let Some(name) = cx.names_of(key).first().filter(|_| is_numbered(device, wanted)) else { return };
        let is_own = |holder: &Device| {
            cx.world.tailnet_records(key).is_some_and(|held| held.devices.contains_key(&holder.node_id))
        };
        let fix = match cx.view.device_named(tailnet, wanted) {
            // The name is held by another replica of this same resource.
            Some(holder) if is_own(holder) => return,
            Some(holder) if self.user_of(tailnet, &holder.node_id).is_some() => {
                "another proxy has that name, so choose another"
            }
            Some(_) => "if the device with that name is an earlier cluster's, `tsk8s cleanup --stale-devices` frees it",
            None if self.renamed_to.borrow().contains(&ServiceId::new(tailnet, &wanted.to_lowercase())) => return,
            None => "`tsk8s cleanup --stale-devices` gives it that name once it is free",
        };
        let message = format!("its device is named {}, not {wanted}; {fix}", device.label());
        cx.warn(key, Warning::new(NUMBERED_NAME, &name.field, message));
    }
}
