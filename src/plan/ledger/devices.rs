//! A resource's devices on the tailnet: whether they are there, and their tags.

use crate::api::description::TagsField;
use crate::api::names::{self, annotation};
use crate::api::validate::annotation_field;
use crate::api::{Key, Kind};
use crate::plan::planner::{DeviceUser, Planner};
use crate::plan::{Change, Op, Resource};
use crate::reconcilers::HealthIssue;
use crate::reconcilers::quotas::rules;
use crate::text::listed;
use crate::workloads::keys::KeyDecision;
use crate::workloads::replicas::Replica;
use crate::workloads::{Wanted, Warning};
use crate::world::{Device, DeviceRecord, NodeState, Presence, Role, TailnetRecords, same_set};
use std::collections::HashMap;

fn tags_field(kind: Kind) -> String {
    match kind.as_parent().map(|parent| parent.tags) {
        Some(TagsField::Annotation) => annotation_field(annotation::TAGS),
        _ => "spec.tags".into(),
    }
}

impl<'w> Planner<'_, 'w> {
    /// A device is `Gone` only if the list is newer than the state Secret that names it, or else than the ledger.
    pub fn presence(&self, key: &Key, id: &str, record: &DeviceRecord) -> Presence<'w> {
        let cx = &self.cx;
        let states = cx.world.children(key).filter(|(_, role)| *role == Role::State(record.ordinal));
        let ledger = || cx.world.tick_of(&cx.world.local_key(Kind::ConfigMap, names::LEDGER));
        cx.view.device(
            &record.tailnet,
            id,
            states.map(|(secret, _)| cx.world.tick_of(&secret.key)).max().unwrap_or_else(ledger),
        )
    }

    /// The state Secret that holds a device's identity, whatever the ledger says.
    pub fn user_of(&self, tailnet: &str, device: &str) -> Option<&Key> {
        let cx = &self.cx;
        let index = || {
            let mut users: HashMap<String, Vec<DeviceUser>> = HashMap::new();
            for (parent, secret) in cx.world.state_secrets() {
                if let Some(id) = NodeState::read(secret).unwrap_or_default().device_id() {
                    let user = DeviceUser { resource: parent.clone(), secret: secret.key.clone() };
                    users.entry(id.to_owned()).or_default().push(user);
                }
            }
            users
        };
        let users = cx.view.shared_once(&self.cache.device_users, index).get(device)?;
        // Tailscale's IDs are unique across tailnets, and Headscale's are small numbers that every server has.
        let is_unique = device.parse::<u64>().is_err();
        users.iter().find(|user| is_unique || cx.world.tailnet_of(&user.resource) == tailnet).map(|user| &user.secret)
    }

    /// A stand-in for a device that the tailnet cannot be asked about, with the best name that the cluster has for it.
    fn as_recorded(&self, key: &Key, id: &str, record: &DeviceRecord) -> Device {
        let joined_as =
            || Some(NodeState::read(self.cx.world.get(self.user_of(&record.tailnet, id)?)?).ok()?.fqdn()?.to_owned());
        let asked_for = || Some(self.cx.names_of(key).get(record.ordinal as usize)?.id.hostname().to_owned());
        let name = joined_as().or_else(asked_for).unwrap_or_default();
        Device { node_id: id.to_owned(), name, tags: record.tags.clone(), ..Device::default() }
    }

    pub fn device_removal(&self, key: &Key, id: &str, record: &DeviceRecord, reason: &str) -> Option<Change> {
        self.cx.view.trust(&record.tailnet).for_removals().ok()?;
        let device = match self.presence(key, id, record) {
            Presence::Present(device) => device.clone(),
            Presence::Unknown => self.as_recorded(key, id, record),
            Presence::Gone => return None,
        };
        Some(Change::new(
            Op::DeleteDevice { tailnet: record.tailnet.clone(), device: Box::new(device), if_granted: None },
            reason,
        ))
    }

    /// Removes the old device and the unused key of each replica that is about to get a new key.
    pub fn make_way_for_new_keys(&self, key: &Key, wanted: &Wanted, tailnet_records: &TailnetRecords) -> Vec<Change> {
        let mut changes = Vec::new();
        for replica in &wanted.replicas {
            let KeyDecision::Make(new_key) = &replica.key else { continue };
            // Otherwise the old device keeps the name, and the new one gets `-1`.
            for (id, record) in tailnet_records.devices.iter().filter(|(_, record)| record.ordinal == replica.ordinal) {
                changes.extend(self.device_removal(key, id, record, "its replica is joining anew"));
            }
            if let Some(id) = &new_key.revokes {
                let revoke = Op::RevokeKey { tailnet: wanted.tailnet.clone(), id: id.clone() };
                changes.push(Change::new(revoke, "another key replaces it"));
            }
            if let Some(device) = self.cx.view.device_named(&wanted.tailnet, &replica.hostname)
                && !tailnet_records.devices.contains_key(&device.node_id)
                && self.user_of(&wanted.tailnet, &device.node_id).is_none()
                && !self.reclaimed.borrow().contains(&device.node_id)
                && let Some(name) = self.cx.names_of(key).first()
            {
                let fix = "if it is left over from an earlier cluster, run `tsk8s cleanup --stale-devices` first";
                let message = format!(
                    "the device {} already holds this name, so the proxy will get a numbered one; {fix}",
                    device.name
                );
                self.cx.warn(key, Warning { fails_review: true, ..Warning::new("NameTaken", &name.field, message) });
            }
        }
        changes
    }

    /// The devices that the wanted replicas use now.
    pub fn current_devices<'h>(
        &self,
        wanted: &'h Wanted,
        tailnet_records: &'h TailnetRecords,
    ) -> Vec<(&'h Replica, &'h String, &'h DeviceRecord)> {
        let current = |(id, record): (&'h String, &'h DeviceRecord)| {
            let replica = wanted.replicas.get(record.ordinal as usize)?;
            let is_current = self.cx.world.secrets_unreadable() || replica.state.device_id() == Some(id);
            (is_current && !matches!(replica.key, KeyDecision::Make(_))).then_some((replica, id, record))
        };
        tailnet_records.devices.iter().filter_map(current).collect()
    }

    pub fn check_devices(&self, key: &Key, wanted: &Wanted, tailnet_records: &TailnetRecords, resource: &mut Resource) {
        for (replica, id, record) in self.current_devices(wanted, tailnet_records) {
            match self.presence(key, id, record) {
                Presence::Present(device) => {
                    resource.changes.extend(self.retag(key, device, record, &wanted.tags));
                    self.warn_of_numbered_name(key, &record.tailnet, device, &replica.hostname);
                }
                Presence::Unknown if self.cx.view.trust(&record.tailnet).for_removals().is_err() => {}
                Presence::Unknown => {
                    resource.changes.extend(self.retag(key, &self.as_recorded(key, id, record), record, &wanted.tags));
                }
                Presence::Gone => {}
            }
        }
    }

    pub fn report_missing(&self, key: &Key, replica: &Replica) -> HealthIssue {
        let (subject, fix) = (
            format!("the device of {}", replica.state_secret.twin(Kind::Pod)),
            "restart the Pod to have it ask for a new key",
        );
        let health_issue = HealthIssue::new("DeviceMissing", subject, "is no longer on the tailnet", fix);
        self.cx.warn(key, Warning::new(health_issue.reason, "status", health_issue.to_string()));
        health_issue
    }

    /// A change of the wanted tags is applied. Any other difference may be an admin's doing.
    pub fn reason_to_retag(
        &self,
        key: &Key,
        on_device: &[String],
        record: &DeviceRecord,
        wanted: &[String],
    ) -> Option<&'static str> {
        if same_set(on_device, wanted) {
            None
        } else if !same_set(&record.tags, wanted) {
            Some("the wanted tags changed")
        } else if self.cx.world.settings.retag {
            Some("its tags differ, and --retag is set")
        } else if on_device.iter().any(|tag| rules::is_reserved_tag(&self.cx, key, tag)) {
            Some("it has the operator's own tag")
        } else {
            None
        }
    }

    fn retag(&self, key: &Key, device: &Device, record: &DeviceRecord, tags: &[String]) -> Option<Change> {
        if same_set(&device.tags, tags) {
            return None;
        }
        let Some(reason) = self.reason_to_retag(key, &device.tags, record, tags) else {
            let (name, has, wants) = (&device.name, listed(&device.tags), listed(tags));
            let message = format!("the device {name} has the tags [{has}], not [{wants}]; pass --retag to change them");
            self.cx.warn(key, Warning::new("TagsDiffer", tags_field(key.kind), message));
            return None;
        };
        // The call waits until the ledger has the attempt.
        self.cx.world.tailnet_records(key)?.devices.get(&device.node_id).filter(|held| held.has_attempted(tags))?;
        let retag =
            Op::Retag { tailnet: record.tailnet.clone(), device: Box::new(device.clone()), tags: tags.to_vec() };
        Some(Change::new(retag, reason))
    }
}
