//! Work that belongs to no resource: kept certificates, and what `cleanup` is asked to do on a tailnet.

use super::{Change, Cleanup, Op, Planner, Resource};
use crate::api::names::first_label;
use crate::api::{Key, Kind};
use crate::proxy::certificates;
use crate::proxy::keys::later;
use crate::proxy::replicas::or_default;
use crate::reconcilers::{Verdict, wanted_tags};
use crate::world::{Device, Need, Owners, Role, ServiceId};
use std::collections::BTreeSet;
use std::time::Duration;

impl Planner<'_, '_> {
    pub(super) fn chores(&self, notes: &mut Vec<String>) -> Vec<Resource> {
        let cx = &self.cx;
        let mut chores: Vec<(Key, Vec<Change>)> = Vec::new();
        for (secret, until) in certificates::kept(cx).filter(|_| self.options.only.is_empty()) {
            if self.options.cleanup.is_some() || cx.has_passed(until) {
                chores.push((secret.key.clone(), vec![Change::delete(secret, "the certificate is no longer kept")]));
            }
        }
        let named = cx.all(Kind::Tailnet).map(|tailnet| tailnet.name()).filter(|name| cx.login_server(name).is_ok());
        let mut is_handed_over = true;
        for tailnet in [""].into_iter().chain(named) {
            let mut changes = Vec::new();
            // Outside `cleanup`, only a list that was needed anyway is looked at.
            if self.options.cleanup.is_some() || cx.facts.knows(&Need::Services { tailnet: tailnet.to_owned() }) {
                changes = self.service_chores(tailnet, notes);
            }
            is_handed_over &= changes.is_empty() && cx.facts.knows(&Need::Services { tailnet: tailnet.to_owned() });
            let offline_for = self.options.cleanup.as_ref().and_then(|cleanup| cleanup.stale_devices);
            changes.extend(offline_for.map(|period| self.stale_devices(tailnet, period)).unwrap_or_default());
            chores.push((Kind::Tailnet.key("", &format!("({})", or_default(tailnet, "default"))), changes));
        }
        // The ledger follows last, so that a run that is cut short still knows the Services by the old ID.
        if let Some(heir) =
            self.options.cleanup.as_ref().and_then(|cleanup| cleanup.transfer_owner.as_ref()).filter(|_| is_handed_over)
        {
            self.ledger.borrow_mut().owner_id.clone_from(heir);
        }
        let has_services = self.ledger.borrow().holdings.values().any(|held| !held.services.is_empty());
        if let Some(node) =
            cx.operator_node_id().filter(|node| has_services && node != cx.owner_id() && self.options.cleanup.is_none())
        {
            notes.push(format!("the official operator would not own this cluster's Tailscale Services; before going back to it, run `tsk8s cleanup --transfer-owner {node}`"));
        }
        let chore = |(key, changes): (Key, Vec<Change>)| match cx.failures.get(&key) {
            Some(why) => Some(Resource { is_ours: false, ..Resource::new(&key, Verdict::Failed(why.clone())) }),
            None => (!changes.is_empty()).then(|| Resource {
                is_ours: false,
                changes,
                ..Resource::new(&key, Verdict::Ready)
            }),
        };
        chores.into_iter().filter_map(chore).collect()
    }

    fn service_chores(&self, tailnet: &str, notes: &mut Vec<String>) -> Vec<Change> {
        let (cx, unasked) = (&self.cx, Cleanup::default());
        let cleanup = self.options.cleanup.as_ref().unwrap_or(&unasked);
        let (us, mut changes) = (cx.owner_id(), Vec::new());
        for (id, live) in cx.services(tailnet) {
            let Some(owners) = live.owners() else {
                notes.push(format!("the Tailscale Service {id} has an unreadable owner annotation, and is left alone"));
                continue;
            };
            if let Some(dead) = cleanup.release_owner.as_deref().filter(|dead| owners.include(dead) && *dead != us) {
                changes.push(Change::service(
                    &id,
                    Some(live),
                    live.released_by(dead),
                    format!("--release-owner {dead}"),
                ));
            } else if let Some(heir) =
                cleanup.transfer_owner.as_deref().filter(|heir| owners.include(us) && *heir != us)
            {
                let mut entries = owners.0.clone();
                entries.retain(|entry| entry["operatorID"] != heir);
                entries
                    .iter_mut()
                    .filter(|entry| entry["operatorID"] == us)
                    .for_each(|entry| entry["operatorID"] = heir.into());
                let mut after = live.clone();
                after.set_owners(Owners(entries));
                changes.push(Change::service(&id, Some(live), Some(after), format!("--transfer-owner {heir}")));
            } else if owners.include(us) && !cx.claims().is_claimed(&id) && !self.has_certificate(&id) {
                match cleanup.unclaimed_services || cleanup.all {
                    true => changes.push(Change::service(&id, Some(live), live.released_by(us), "it bears our owner ID and no resource claims it")),
                    false => notes.push(format!(
                        "the Tailscale Service {id} bears our owner ID but is not in the ledger; `tsk8s cleanup --unclaimed-services` removes it"
                    )),
                }
            }
        }
        changes
    }

    /// The official operator's trace of a Service, which its resource's own plan will deal with.
    fn has_certificate(&self, id: &ServiceId) -> bool {
        let mut children = self.cx.named_parents().flat_map(|parent| self.cx.children(parent));
        children.any(|(child, role)| role == Role::Certificate && first_label(child.name()) == id.hostname())
    }

    /// Devices that an earlier cluster left under names that this one wants.
    fn stale_devices(&self, tailnet: &str, offline_for: Duration) -> Vec<Change> {
        let cx = &self.cx;
        cx.named_parents().for_each(|parent| drop(self.record(parent, None)));
        let ours: BTreeSet<String> =
            self.ledger.borrow().holdings.values().flat_map(|held| held.devices.keys().cloned()).collect();
        let mut stale: Vec<&Device> = Vec::new();
        for (parent, names) in cx
            .claims()
            .names
            .iter()
            .filter_map(|(key, names)| Some((cx.get(key).filter(|it| !it.is_deleting())?, names)))
        {
            let tags = wanted_tags(cx, parent);
            let is_stale = |device: &&Device| {
                let is_long_offline = !device.connected_to_control
                    && device.last_seen.is_some_and(|seen| later(seen, offline_for) <= cx.now);
                is_long_offline
                    && !ours.contains(&device.node_id)
                    && !device.tags.is_empty()
                    && device.tags.iter().all(|tag| tags.contains(tag))
            };
            let holders = names
                .iter()
                .filter(|name| name.id.tailnet == tailnet)
                .filter_map(|name| cx.device_named(tailnet, name.id.hostname()));
            stale.extend(holders.filter(is_stale));
        }
        stale.sort_by_key(|device| &device.node_id);
        stale.dedup();
        let removal =
            |device: &Device| Op::DeleteDevice { tailnet: tailnet.to_owned(), device: Box::new(device.clone()) };
        stale
            .into_iter()
            .map(|device| Change::new(removal(device), "it is stale, and holds a name that is wanted"))
            .collect()
    }
}
