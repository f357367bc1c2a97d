//! Keeps the ledger: checks that new entries fit, records each tailnet's identity, and plans its writes.

pub mod devices;
pub mod tailnet_records;

use super::planner::{LedgerEntry, Planner};
use super::{Change, Resource};
use crate::api::{Key, Kind, names};
use crate::reconcilers::{Budget, Limits, ResourceState};
use crate::workloads::keys::KeyRecord;
use crate::workloads::{NotReadyReason, Wanted};
use crate::world::{Ledger, ReadGap, Role, TailnetRecords, Trust, same_set};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Kubernetes allows a ConfigMap 1 MiB.
const BYTES: Limits = Limits {
    unit: "bytes",
    resource: 900_000,
    namespace: 900_000,
    total: 1_000_000,
    fix: "use fewer devices, Tailscale Services or different lists of tags",
};

/// The size of one line: the parent and tailnet names, an ID of `id` bytes, and punctuation.
fn entry_size(parent: &Key, tailnet: &str, id: usize) -> usize {
    parent.kind.name().len() + parent.namespace.len() + parent.name.len() + tailnet.len() + id + 26
}

const DEVICE_ID: usize = 20;

/// The tag lists that the ledger would store, once it records that the devices are being given these tags.
fn lists_with_an_attempt(held: &TailnetRecords, tags: &[String]) -> BTreeSet<Vec<String>> {
    let mut lists = BTreeSet::new();
    for record in held.devices.values() {
        if !record.tags.is_empty() && !same_set(&record.tags, tags) && !record.has_attempted(tags) {
            let mut record = record.clone();
            record.add_attempt(tags);
            lists.insert(record.stored_tags());
        }
    }
    lists
}

impl Planner<'_, '_> {
    fn ledger_key(&self) -> Key {
        self.cx.world.local_key(Kind::ConfigMap, names::LEDGER)
    }

    /// Fails if the ledger could not record what the resource is about to get.
    pub fn make_room_in_ledger(&self, key: &Key, wanted: &Wanted) -> Result<(), NotReadyReason> {
        let (cx, held) = (&self.cx, self.cx.world.tailnet_records(key));
        let devices = wanted.replicas.iter().filter(|replica| cx.world.get(&replica.state_secret).is_none()).count();
        let mut more = devices * entry_size(key, &wanted.tailnet, DEVICE_ID);
        let mut tags = &wanted.tags;
        if let Some(publication) = &wanted.publication {
            tags = &publication.wanted.tags;
            if held.is_none_or(|held| !held.services.contains_key(&publication.id)) {
                more += entry_size(key, &wanted.tailnet, publication.id.name.len());
            }
        }
        let is_recorded = tags.is_empty()
            || (wanted.replicas.is_empty() && wanted.publication.is_none())
            || held.is_some_and(|held| held.tag_lists().any(|list| list == tags))
            || self.tags_of_keys(key).any(|list| list == *tags);
        let attempts = held.map(|held| lists_with_an_attempt(held, &wanted.tags)).unwrap_or_default();
        if cx.world.secrets_unreadable() || (more == 0 && is_recorded && attempts.is_empty()) {
            return Ok(());
        }
        let take = |budget: &mut Budget| {
            more += attempts.iter().chain([tags]).map(|list| self.tags_size(list)).sum::<usize>();
            if more > 0 {
                budget.take(key, "metadata.name", more, more)?;
                self.tag_lists.borrow_mut().extend(attempts.iter().chain([tags]).cloned());
            }
            Ok(())
        };
        cx.allocator.with_budget(&self.ledger_key(), || self.ledger_in_use(), take)
    }

    /// The tags of the auth keys with which the resource's replicas have joined, or will.
    fn tags_of_keys(&self, key: &Key) -> impl Iterator<Item = Vec<String>> {
        let secrets = self.cx.world.children(key).filter(|(_, role)| matches!(role, Role::State(_) | Role::Config(_)));
        secrets.filter_map(|(secret, _)| Some(KeyRecord::of(secret)?.tags))
    }

    /// Adds a resource's entry to the wanted ledger, and returns whether that changes it.
    pub fn enter_in_ledger(&self, key: &Key, LedgerEntry { tailnet_records, mut domains }: LedgerEntry) -> bool {
        let mut ledger = self.ledger.borrow_mut();
        domains.retain(|tailnet, _| !ledger.domains.contains_key(tailnet));
        let has_new_domain = !domains.is_empty();
        ledger.domains.append(&mut domains);
        let Some(tailnet_records) =
            tailnet_records.map(|tailnet_records| (!tailnet_records.is_empty()).then_some(tailnet_records))
        else {
            return has_new_domain;
        };
        if ledger.tailnet_records.get(key) == tailnet_records.as_ref() {
            return has_new_domain;
        }
        match tailnet_records {
            Some(tailnet_records) => ledger.tailnet_records_mut().insert(key.clone(), tailnet_records),
            None => ledger.tailnet_records_mut().remove(key),
        };
        true
    }

    /// Each list is stored once.
    fn tags_size(&self, tags: &[String]) -> usize {
        if self.tag_lists.borrow().contains(tags) {
            0
        } else {
            16 + tags.iter().map(|tag| tag.len() + 3).sum::<usize>()
        }
    }

    /// Replicas that have yet to join are counted, since their devices cannot be refused later.
    fn ledger_in_use(&self) -> Budget {
        let (cx, none) = (&self.cx, TailnetRecords::default());
        let mut budget = Budget::new(format!("the ledger, {}", self.ledger_key()), &BYTES);
        for key in cx.dispositions().keys() {
            let held = cx.world.tailnet_records(key).unwrap_or(&none);
            let states = cx.world.children(key).filter(|(_, role)| matches!(role, Role::State(_))).count();
            let tailnet = held.tailnets().next().unwrap_or_default();
            let mut size = states.max(held.devices.len()) * entry_size(key, tailnet, DEVICE_ID);
            size += held.services.keys().map(|id| entry_size(key, tailnet, id.name.len())).sum::<usize>();

            let retagged = held.devices.values().filter(|record| !record.attempts.is_empty());
            let of_attempts = retagged.flat_map(|record| record.attempts.iter().cloned().chain([record.stored_tags()]));
            for tags in held.tag_lists().cloned().chain(of_attempts).chain(self.tags_of_keys(key)) {
                size += self.tags_size(&tags);
                self.tag_lists.borrow_mut().insert(tags);
            }
            budget.add(&key.namespace, size);
        }
        budget
    }

    pub fn ledger_change(&self, held: &Ledger) -> Option<Resource> {
        let (cx, key) = (&self.cx, self.ledger_key());
        let ledger = self.finished_ledger(held);
        if self.in_flight.contains_key(&key) {
            return None;
        }
        if let Some(failure) = self.failure(&key) {
            return Some(Resource::new(&key, failure));
        }
        let (live, copy) = (cx.world.get(&key), cx.world.local(Kind::ConfigMap, names::OWNER));
        let mut changes = Vec::new();
        if self.options.uninstalls() && ledger.tailnet_records.is_empty() {
            changes.extend(live.into_iter().chain(copy).map(|it| Change::delete(it, "nothing is left to record")));
        } else {
            if !ledger.owner_id.is_empty()
                && copy.and_then(|it| Ledger::read_owner(it)).as_ref() != Some(&ledger.owner_id)
            {
                let written = ledger.write_owner(&key.namespace, copy.map(Arc::as_ref));
                changes.push(Change::put(copy, written, "to keep the owner ID if the ledger is lost"));
            }
            if ledger != *held {
                let written = ledger.write(&key.namespace, live.map(Arc::as_ref));
                changes.push(Change::put(live, written, "to record what is ours on the tailnet"));
            }
        }
        (!changes.is_empty()).then(|| Resource { is_ours: false, changes, ..Resource::new(&key, ResourceState::Ready) })
    }

    fn finished_ledger(&self, held: &Ledger) -> Ledger {
        let (cx, mut ledger) = (&self.cx, self.ledger.take());

        // The owner ID is recorded with the first entry, before anything on the tailnet carries it.
        if ledger.owner_id.is_empty() && !ledger.tailnet_records.is_empty() {
            ledger.owner_id = cx.view.owner_id().to_owned();
        }
        if let Some(domain) = cx.world.cluster_domain() {
            domain.clone_into(&mut ledger.cluster_domain);
        }
        if !ledger.tailnet_records.is_empty() && !cx.world.is_offline() {
            ledger.selecting = crate::plan::removal::disowning::selections(cx.view, cx.dispositions(), held);
        }
        let tailnet_records = ledger.tailnet_records.clone();
        let mut in_use = BTreeSet::new();
        in_use.extend(tailnet_records.values().flat_map(TailnetRecords::tailnets));
        ledger.domains.retain(|tailnet, _| in_use.contains(tailnet.as_str()));
        ledger.clients.retain(|tailnet, _| in_use.contains(tailnet.as_str()));
        for tailnet in in_use.into_iter().filter(|_| self.options.only.is_empty()) {
            // If this tailnet has not answered yet, the ledger is written without it, so that other tailnets' entries
            // do not wait.
            let mut pinned = ledger.clone();
            if self.if_complete(|| self.pin(tailnet, &mut pinned, held)).is_some() {
                ledger = pinned;
            }
        }
        ledger
    }

    fn pin(&self, tailnet: &str, ledger: &mut Ledger, held: &Ledger) {
        let cx = &self.cx;
        match cx.view.trust(tailnet) {
            Trust::Full => {}
            Trust::NoRemovals(why) => return cx.view.note(&ReadGap::unchecked(format!("the devices, since {why}"))),
            Trust::NoWrites(why) => return cx.view.note(&ReadGap::failed(why)),
        }
        match cx.view.tailnet_domain(tailnet) {
            Some(domain) => _ = ledger.domains.insert(tailnet.to_owned(), domain.to_owned()),
            None if self.options.force => {}
            // Headscale's devices name no domain. The proxies' states have supplied it.
            None if ledger.domains.contains_key(tailnet)
                && cx.view.devices(tailnet, 0).is_some_and(|(devices, _)| !devices.is_empty()) => {}
            None => return,
        }
        // `plan` uses other credentials than the writer, and must not report a change just because of that.
        if let Some(client) = cx.world.clients.get(tailnet)
            && (ledger != held || self.options.force || !ledger.clients.contains_key(tailnet))
        {
            ledger.clients.insert(tailnet.to_owned(), client.clone());
        }
    }
}
