//! Keeps a resource's entries in the ledger true.
//!
//! An entry is added as soon as there is any evidence for it, and dropped only once the tailnet shows that the thing
//! is gone. So whatever is lost from the cluster, or whenever a run is killed, nothing on the tailnet is forgotten.

use crate::api::{Key, Object};
use crate::plan::planner::Planner;
use crate::workloads::Wanted;
use crate::workloads::keys::KeyRecord;
use crate::workloads::publish::Publication;
use crate::world::{DeviceRecord, NodeState, Presence, Role, ServiceId, TailnetRecords, same_set};
use std::collections::BTreeSet;

/// The tags to record for a device, if that changes.
///
/// The record is what tells our change of tags from an admin's: the device is retagged for as long as the record
/// differs from `wanted`. So the record follows `wanted` only once the device has.
fn tags_to_record(
    recorded: &[String],
    wanted: &[String],
    on_device: Option<&[String]>,
    of_key: impl FnOnce() -> Option<Vec<String>>,
) -> Option<Vec<String>> {
    if on_device.is_some_and(|tags| same_set(tags, wanted)) {
        return Some(wanted.to_vec());
    }
    if !recorded.is_empty() {
        return None;
    }
    // The device is new to the ledger. If the wanted tags changed after its key was made, that change is ours to apply.
    // Tags that came from no key of ours are left alone.
    let joined_with = of_key().filter(|of_key| on_device.is_none_or(|tags| same_set(tags, of_key)));
    Some(joined_with.unwrap_or_else(|| wanted.to_vec()))
}

impl Planner<'_, '_> {
    /// Brings the resource's part of the ledger up to date, and returns it. `wanted` is `None` unless it is served.
    pub fn update_tailnet_records(&self, key: &Key, wanted: Option<&Wanted>) -> TailnetRecords {
        let mut tailnet_records = self.cx.world.tailnet_records(key).cloned().unwrap_or_default();
        let mut named = BTreeSet::new();
        for (secret, role) in self.cx.world.children(key) {
            if let Role::State(ordinal) = role {
                named.extend(self.add_device(key, secret, ordinal, wanted, &mut tailnet_records));
            }
        }
        tailnet_records.devices.retain(|id, record| named.contains(id) || !self.is_no_longer_its(key, id, record));
        if let Some(wanted) = wanted {
            self.update_tags(key, wanted, &mut tailnet_records);
            self.update_attempts(key, wanted, &mut tailnet_records);
        }
        self.update_services(key, wanted.and_then(|wanted| wanted.publication.as_ref()), &mut tailnet_records);
        self.ledger_entry.borrow_mut().tailnet_records = Some(tailnet_records.clone());
        tailnet_records
    }

    /// Adds the device of a state Secret. Returns the IDs that the Secret names, or may name.
    fn add_device(
        &self,
        key: &Key,
        secret: &Object,
        ordinal: u32,
        wanted: Option<&Wanted>,
        tailnet_records: &mut TailnetRecords,
    ) -> Vec<String> {
        let mut add = |state: &NodeState, tailnet: &dyn Fn() -> String| {
            let Some(id) = state.device_id() else { return Vec::new() };
            let tailnet = tailnet();
            if !tailnet_records.devices.contains_key(id) && self.has_joined_elsewhere(state, &tailnet) {
                return Vec::new();
            }
            if let Some(domain) = state.domain() {
                self.ledger_entry.borrow_mut().domains.entry(tailnet.clone()).or_insert_with(|| domain.to_owned());
            }
            let new = || DeviceRecord { ordinal, tailnet: tailnet.clone(), ..DeviceRecord::default() };
            let record = tailnet_records.devices.entry(id.to_owned()).or_insert_with(new);
            (record.ordinal, record.tailnet) = (ordinal, tailnet);
            vec![id.to_owned()]
        };
        // A wanted replica's Secret has been read already.
        if let Some(wanted) = wanted
            && let Some(replica) = wanted.replicas.get(ordinal as usize)
            && replica.state_secret == secret.key
        {
            return add(&replica.state, &|| wanted.tailnet.clone());
        }
        match NodeState::read(secret) {
            Ok(state) => add(&state, &|| self.cx.world.tailnet_of(key)),
            Err(_) => tailnet_records
                .devices
                .iter()
                .filter(|(_, it)| it.ordinal == ordinal)
                .map(|(id, _)| id.clone())
                .collect(),
        }
    }

    /// Whether a device joined another tailnet through wrong credentials. Recording it would make that tailnet look
    /// like ours under a new name.
    fn has_joined_elsewhere(&self, state: &NodeState, tailnet: &str) -> bool {
        let pinned = self.cx.world.ledger_heading().and_then(|ledger| ledger.domains.get(tailnet));
        pinned.is_some_and(|pinned| state.domain() != Some(pinned))
            && self.cx.view.trust(tailnet).for_removals().is_err()
    }

    /// Whether to drop the record of a device that none of the resource's state Secrets names.
    fn is_no_longer_its(&self, key: &Key, id: &str, record: &DeviceRecord) -> bool {
        // A Secret that we cannot read may still name the device, so the record goes only if we deleted the device
        // ourselves.
        if self.cx.world.secrets_unreadable() {
            return self.cx.view.has_deleted_device(&record.tailnet, id);
        }
        self.user_of(&record.tailnet, id).is_some() || matches!(self.presence(key, id, record), Presence::Gone)
    }

    fn update_tags(&self, key: &Key, wanted: &Wanted, tailnet_records: &mut TailnetRecords) {
        for replica in &wanted.replicas {
            let Some(id) = replica.state.device_id() else { continue };
            let Some(record) = tailnet_records.devices.get_mut(id) else { continue };
            if same_set(&record.tags, &wanted.tags) {
                continue;
            }
            let on_device = match self.presence(key, id, record) {
                Presence::Present(device) => Some(device.tags.as_slice()),
                Presence::Gone | Presence::Unknown => None,
            };
            let of_key = || Some(KeyRecord::of(self.cx.world.get(&replica.key_secret)?)?.tags);
            if let Some(tags) = tags_to_record(&record.tags, &wanted.tags, on_device, of_key) {
                record.tags = tags;
            }
        }
    }

    /// A retag is recorded before its call, so that one which is slow or unanswered is still known as ours.
    fn update_attempts(&self, key: &Key, wanted: &Wanted, tailnet_records: &mut TailnetRecords) {
        let ids =
            Vec::from_iter(self.current_devices(wanted, tailnet_records).into_iter().map(|(_, id, _)| id.clone()));
        for id in ids {
            let Some(record) = tailnet_records.devices.get_mut(&id) else { continue };
            let on_device = match self.presence(key, &id, record) {
                Presence::Present(device) => {
                    if record.has_attempted(&device.tags) {
                        record.attempts.retain(|attempt| !same_set(attempt, &device.tags));
                        record.tags.clone_from(&device.tags);
                    }
                    &device.tags
                }
                Presence::Unknown => &record.tags,
                Presence::Gone => continue,
            };
            if self.reason_to_retag(key, on_device, record, &wanted.tags).is_some() {
                record.add_attempt(&wanted.tags);
            }
        }
    }

    /// A Tailscale Service is recorded before it is made, and stays for as long as it is asked for or bears our ID.
    fn update_services(&self, key: &Key, publication: Option<&Publication>, tailnet_records: &mut TailnetRecords) {
        let (cx, held) = (&self.cx, self.cx.held_services(key));
        // A Service that the tailnet refuses stays on record while it is asked for. Otherwise every run would add and
        // drop it.
        let is_asked_for = |id: &ServiceId| {
            cx.is_staying(key)
                && cx.service_of(key).is_some_and(|name| name.id == *id)
                && cx.holder_or_claimant(id).is_none_or(|(holder_or_claimant, _)| holder_or_claimant == *key)
        };
        tailnet_records.services.retain(|id, _| held.contains(id) || is_asked_for(id));
        for id in held {
            if publication.is_some_and(|wanted| wanted.id == id) {
                continue;
            }
            match cx.view.service(&id) {
                Ok(Some(live)) if cx.view.our_owner(live, key).is_some() => {
                    tailnet_records.services.entry(id).or_insert_with(|| live.tags.clone());
                }
                Ok(_) if !is_asked_for(&id) && cx.view.trust(&id.tailnet).for_removals().is_ok() => {
                    tailnet_records.services.remove(&id);
                }
                _ => {}
            }
        }
        if let Some(publication) = publication {
            tailnet_records.services.insert(publication.id.clone(), publication.wanted.tags.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    /// Each text is one tag, or none if it is empty. The wanted tag is `new`.
    fn next_record(recorded: &str, on_device: &str, of_key: &str) -> Option<String> {
        let tags = |tag: &str| crate::text::unless_blank(tag).map(|tag| vec![tag.to_owned()]);
        let (recorded, wanted) = (tags(recorded).unwrap_or_default(), ["new".to_owned()]);
        super::tags_to_record(&recorded, &wanted, tags(on_device).as_deref(), || tags(of_key)).map(|tags| tags.concat())
    }

    #[test]
    fn the_record_follows_the_wanted_tags_only_once_the_device_has() {
        assert_eq!(next_record("old", "old", "old"), None);
        assert_eq!(next_record("old", "", "old"), None, "the device could not be read");
        assert_eq!(next_record("old", "new", "old").unwrap(), "new");
    }

    #[test]
    fn a_device_first_seen_with_its_keys_outdated_tags_is_due_a_retag() {
        assert_eq!(next_record("", "old", "old").unwrap(), "old");
        assert_eq!(next_record("", "", "old").unwrap(), "old");
    }

    #[test]
    fn a_device_first_seen_with_anothers_tags_is_not_due_one() {
        assert_eq!(next_record("", "admin", "old").unwrap(), "new");
        assert_eq!(next_record("", "admin", "").unwrap(), "new", "adopted, so no key is on record");
    }
}
