//! Work that belongs to no resource: kept certificates, lost keys, and what `cleanup` is asked to do on a tailnet.

use crate::api::{Key, Kind};
use crate::plan::planner::Planner;
use crate::plan::{Change, Cleanup, Op, Resource};
use crate::reconcilers::{ResourceState, login_server};
use crate::text::or_default;
use crate::workloads::{certificates, keys};
use crate::world::{Answer, DirtySet, KeyState, Memo, Query, TailscaleService};
use std::collections::BTreeSet;

/// The Service with the owner `us` replaced by `new_holder`.
fn transferred(live: &TailscaleService, us: &str, new_holder: &str) -> TailscaleService {
    let mut owners = live.owners().unwrap_or_default();
    owners.retain(|owner| owner.id != new_holder);
    for owner in owners.iter_mut().filter(|owner| owner.id == us) {
        owner.id = new_holder.into();
    }
    let mut after = live.clone();
    after.set_owners(owners);
    after
}

impl Planner<'_, '_> {
    pub fn leftovers(
        &self,
        lost_keys: &mut Memo<Vec<String>>,
        dirty: &DirtySet,
        notes: &mut Vec<String>,
    ) -> Vec<Resource> {
        let (cx, cleanup) = (&self.cx, self.options.cleanup.as_ref());
        let mut resources = self.expired_certificates();
        let mut is_handed_over = true;
        for tailnet in [""].into_iter().chain(cx.world.all(Kind::Tailnet).map(|tailnet| tailnet.name())) {
            let key = Kind::Tailnet.key("", &format!("({})", or_default(tailnet, "default")));
            let mut its_notes = Vec::new();
            let planned = self.if_complete(|| {
                login_server(cx, tailnet).ok()?;
                let is_listed = cx.world.facts().knows(&Query::Services { tailnet: tailnet.to_owned() });
                // Outside `cleanup`, Services are checked only if their list was fetched for another reason.
                let mut changes = if cleanup.is_some() || is_listed {
                    self.leftover_services(tailnet, &mut its_notes)
                } else {
                    Vec::new()
                };
                is_handed_over &= is_listed && changes.is_empty();
                let lost = lost_keys.get(cx.view, dirty, &key, || self.lost_keys(tailnet));
                cx.view.add_side_results(&lost.read_set);
                changes.extend(lost.value.iter().filter_map(|id| self.revocation(tailnet, id)));
                if !changes.is_empty() {
                    cx.view.trust(tailnet).for_removals().map_err(|gap| cx.view.note(&gap)).ok()?;
                }
                self.unowned(&key, changes)
            });
            match planned {
                Some(resource) => {
                    resources.extend(resource);
                    notes.append(&mut its_notes);
                }
                None => is_handed_over = false,
            }
        }
        if let Some(offline_for) = cleanup.and_then(|cleanup| cleanup.stale_devices) {
            resources.extend(self.if_complete(|| self.stale_devices(offline_for)).unwrap_or_default());
        }
        match cleanup {
            // The ledger is updated last, so that an interrupted run still knows the Services by the old ID.
            Some(Cleanup { transfer_owner: Some(new_holder), .. }) if is_handed_over => {
                self.ledger.borrow_mut().owner_id.clone_from(new_holder);
            }
            Some(_) => {}
            None => notes.extend(self.note_on_going_back()),
        }
        resources
    }

    pub fn unowned(&self, key: &Key, changes: Vec<Change>) -> Option<Resource> {
        match self.failure(key) {
            Some(failure) => Some(Resource { is_ours: false, ..Resource::new(key, failure) }),
            None if changes.is_empty() => None,
            None => Some(Resource { is_ours: false, changes, ..Resource::new(key, ResourceState::Ready) }),
        }
    }

    fn expired_certificates(&self) -> Vec<Resource> {
        let mut resources = Vec::new();
        if !self.options.only.is_empty() {
            return resources;
        }
        for (secret, until) in certificates::kept(self.cx.world) {
            if self.options.cleanup.is_some() || self.cx.view.has_passed(until) {
                resources.extend(
                    self.unowned(&secret.key, vec![Change::delete(secret, "the certificate is no longer kept")]),
                );
            }
        }
        resources
    }

    fn note_on_going_back(&self) -> Option<String> {
        let node = self.cx.world.operator_node()?.device_id?;
        let has_services = self.ledger.borrow().tailnet_records.values().any(|held| !held.services.is_empty());
        let fix = format!("before going back to it, run `tsk8s cleanup --transfer-owner {node}`");
        (has_services && node != self.cx.view.owner_id())
            .then(|| format!("the official operator would not own this cluster's Tailscale Services; {fix}"))
    }

    fn leftover_services(&self, tailnet: &str, notes: &mut Vec<String>) -> Vec<Change> {
        let (cx, unasked) = (&self.cx, Cleanup::default());
        let cleanup = self.options.cleanup.as_ref().unwrap_or(&unasked);
        let (us, mut changes) = (cx.view.owner_id(), Vec::new());
        for (id, live) in cx.view.services(tailnet) {
            let mut change = |after, reason: String| changes.push(Change::service(&id, Some(live), after, reason));
            if live.owners().is_none() {
                notes.push(format!("the Tailscale Service {id} has an unreadable owner annotation, and is left alone"));
            } else if let Some(dead) =
                cleanup.release_owner.as_deref().filter(|dead| live.is_owned_by(dead) && *dead != us)
            {
                change(live.released_by(dead), format!("--release-owner {dead}"));
            } else if !live.is_owned_by(us) {
                continue;
            } else if let Some(new_holder) = cleanup.transfer_owner.as_deref().filter(|new_holder| *new_holder != us) {
                change(Some(transferred(live, us, new_holder)), format!("--transfer-owner {new_holder}"));
            } else if !cx.claimants(&id).is_empty() || cx.holder_or_claimant(&id).is_some() {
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

    /// Auth keys that are in no Secret, because the reply was lost or the run was killed before storing them.
    fn lost_keys(&self, tailnet: &str) -> Vec<String> {
        let cx = &self.cx;
        let Some(prefix) = keys::description_prefix(cx.world).filter(|_| !cx.world.secrets_unreadable()) else {
            return Vec::new();
        };
        let Ok((Answer::Keys(usable), _)) = cx.view.ask(Query::Keys { tailnet: tailnet.to_owned() }, 0) else {
            return Vec::new();
        };
        let ours =
            usable.iter().filter(|(id, text)| text.starts_with(&prefix) && !cx.view.has_written_key(tailnet, id));
        let mut lost: BTreeSet<&str> = ours.map(|(id, _)| id.as_str()).collect();
        if !lost.is_empty() {
            for id in cx.world.all(Kind::Secret).filter_map(|secret| keys::id_in(secret)) {
                lost.remove(id.as_str());
            }
        }
        // The list may be older than the Secrets, and a key is removed from its Secret once it has been used.
        lost.retain(|id| {
            let query = Query::Key { tailnet: tailnet.to_owned(), id: (*id).to_owned() };
            matches!(cx.view.ask(query, 0), Ok((Answer::Key(KeyState::Usable), _)))
        });
        lost.into_iter().map(String::from).collect()
    }

    /// `None` if the key may be on its way into a Secret.
    fn revocation(&self, tailnet: &str, id: &str) -> Option<Change> {
        let tailnet = tailnet.to_owned();
        let Answer::Keys(usable) = self.cx.world.facts().known(&Query::Keys { tailnet: tailnet.clone() })? else {
            return None;
        };
        let mut makers = self.in_flight.iter().filter(|(_, makes_keys)| **makes_keys);
        let is_expected = makers.any(|(maker, _)| usable.get(id) == Some(&keys::description(self.cx.world, maker)));
        let revoke = Op::RevokeKey { tailnet, id: id.to_owned() };
        (!is_expected).then(|| Change::new(revoke, "it was made here, and is in no Secret"))
    }
}
