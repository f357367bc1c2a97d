//! Work that belongs to no resource: kept certificates, and what `cleanup` is asked to do on a tailnet.

use super::planner::Planner;
use super::{Change, Cleanup, Op, Resource};
use crate::api::names::first_label;
use crate::api::{Key, Kind};
use crate::proxy::certificates;
use crate::reconcilers::{Verdict, login_server, wanted_tags};
use crate::text::or_default;
use crate::time::later;
use crate::world::{Device, Need, Role, ServiceId, TailscaleService};
use std::collections::BTreeSet;
use std::time::Duration;

/// The Service with `heir` in the place of `us`.
fn transferred(live: &TailscaleService, us: &str, heir: &str) -> TailscaleService {
    let mut owners = live.owners().unwrap_or_default();
    owners.retain(|owner| owner.id != heir);
    for owner in owners.iter_mut().filter(|owner| owner.id == us) {
        owner.id = heir.into();
    }
    let mut after = live.clone();
    after.set_owners(owners);
    after
}

impl Planner<'_, '_> {
    pub fn leftovers(&self, notes: &mut Vec<String>) -> Vec<Resource> {
        let (cx, cleanup) = (&self.cx, self.options.cleanup.as_ref());
        let mut resources = self.expired_certificates();
        let named = cx.all(Kind::Tailnet).map(|tailnet| tailnet.name()).filter(|name| login_server(cx, name).is_ok());
        let mut is_handed_over = true;
        for tailnet in [""].into_iter().chain(named) {
            let is_listed = cx.facts.knows(&Need::Services { tailnet: tailnet.to_owned() });
            // Outside `cleanup`, only a list that was needed anyway is looked at.
            let mut changes =
                if cleanup.is_some() || is_listed { self.leftover_services(tailnet, notes) } else { Vec::new() };
            is_handed_over &= is_listed && changes.is_empty();
            if let Some(offline_for) = cleanup.and_then(|cleanup| cleanup.stale_devices) {
                changes.extend(self.stale_devices(tailnet, offline_for));
            }
            resources.extend(
                self.unowned(&Kind::Tailnet.key("", &format!("({})", or_default(tailnet, "default"))), changes),
            );
        }
        match cleanup {
            // The ledger follows last, so that a run that is cut short still knows the Services by the old ID.
            Some(Cleanup { transfer_owner: Some(heir), .. }) if is_handed_over => {
                self.ledger.borrow_mut().owner_id.clone_from(heir);
            }
            Some(_) => {}
            None => notes.extend(self.note_on_going_back()),
        }
        resources
    }

    fn unowned(&self, key: &Key, changes: Vec<Change>) -> Option<Resource> {
        match self.failure(key) {
            Some(failure) => Some(Resource { is_ours: false, ..Resource::new(key, failure) }),
            None if changes.is_empty() => None,
            None => Some(Resource { is_ours: false, changes, ..Resource::new(key, Verdict::Ready) }),
        }
    }

    fn expired_certificates(&self) -> Vec<Resource> {
        let mut resources = Vec::new();
        if !self.options.only.is_empty() {
            return resources;
        }
        for (secret, until) in certificates::kept(&self.cx) {
            if self.options.cleanup.is_some() || self.cx.has_passed(until) {
                resources.extend(
                    self.unowned(&secret.key, vec![Change::delete(secret, "the certificate is no longer kept")]),
                );
            }
        }
        resources
    }

    fn note_on_going_back(&self) -> Option<String> {
        let node = self.cx.operator_node()?.device_id?;
        let has_services = self.ledger.borrow().holdings.values().any(|held| !held.services.is_empty());
        let fix = format!("before going back to it, run `tsk8s cleanup --transfer-owner {node}`");
        (has_services && node != self.cx.owner_id())
            .then(|| format!("the official operator would not own this cluster's Tailscale Services; {fix}"))
    }

    fn leftover_services(&self, tailnet: &str, notes: &mut Vec<String>) -> Vec<Change> {
        let (cx, unasked) = (&self.cx, Cleanup::default());
        let cleanup = self.options.cleanup.as_ref().unwrap_or(&unasked);
        let (us, mut changes) = (cx.owner_id(), Vec::new());
        for (id, live) in cx.services(tailnet) {
            let mut change = |after, reason: String| changes.push(Change::service(&id, Some(live), after, reason));
            if live.owners().is_none() {
                notes.push(format!("the Tailscale Service {id} has an unreadable owner annotation, and is left alone"));
            } else if let Some(dead) =
                cleanup.release_owner.as_deref().filter(|dead| live.is_owned_by(dead) && *dead != us)
            {
                change(live.released_by(dead), format!("--release-owner {dead}"));
            } else if !live.is_owned_by(us) {
                continue;
            } else if let Some(heir) = cleanup.transfer_owner.as_deref().filter(|heir| *heir != us) {
                change(Some(transferred(live, us, heir)), format!("--transfer-owner {heir}"));
            } else if cx.claims.is_claimed(&id) || self.has_certificate(&id) {
                continue;
            } else if cleanup.unclaimed_services || cleanup.all {
                change(live.released_by(us), "it bears our owner ID and no resource claims it".into());
            } else {
                let fix = "`tsk8s cleanup --unclaimed-services` removes it";
                notes.push(format!("the Tailscale Service {id} bears our owner ID but is not in the ledger; {fix}"));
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
        cx.named_parents().for_each(|parent| drop(self.update_holdings(parent, None)));
        let ours: BTreeSet<String> =
            self.ledger.borrow().holdings.values().flat_map(|held| held.devices.keys().cloned()).collect();
        let mut stale: Vec<&Device> = Vec::new();
        for (key, names) in &cx.claims.names {
            let Some(parent) = cx.get(key).filter(|parent| !parent.is_deleting()) else { continue };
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
