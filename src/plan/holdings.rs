//! Keeps a resource's entries in the ledger true, and its devices' tags as wanted.

use super::{Change, Op, Planner};
use crate::api::Key;
use crate::json::Json;
use crate::proxy::keys::KeyRecord;
use crate::proxy::{Wanted, Warning};
use crate::reconcilers::held_services;
use crate::text::listed;
use crate::world::{Applied, Device, DeviceRecord, DeviceStanding, Holdings, NodeState, Role, same_set};
use std::collections::BTreeMap;

impl<'w> Planner<'_, 'w> {
    /// The tailnet that a resource's devices are on, going by what exists.
    pub(super) fn tailnet_of(&self, key: &Key) -> String {
        let cx = &self.cx;
        let recorded =
            cx.holdings(key).and_then(|held| held.devices.values().next()).map(|device| device.tailnet.clone());
        let noted = || cx.children(key).find_map(|(child, _)| Applied::of(child)).map(|applied| applied.tailnet);
        recorded
            .or_else(noted)
            .or_else(|| Some(cx.get(key)?.body().text("spec.tailnet").to_owned()))
            .unwrap_or_default()
    }

    pub(super) fn standing_of(&self, key: &Key, id: &str, record: &DeviceRecord) -> DeviceStanding<'w> {
        let states = self.cx.children(key).filter(|(_, role)| *role == Role::State(record.ordinal));
        let ledger = || self.cx.tick_of(&self.cx.local_key(crate::api::Kind::ConfigMap, crate::api::names::LEDGER));
        self.cx.device(
            &record.tailnet,
            id,
            states.map(|(secret, _)| self.cx.tick_of(&secret.key)).max().unwrap_or_else(ledger),
        )
    }

    /// Absence proves nothing if the credentials reach another tailnet than the proxies did.
    pub(super) fn wrong_tailnet(&self, tailnet: &str) -> Option<String> {
        let joined = self.ledger.borrow().domains.get(tailnet).cloned()?;
        let reached = self.cx.tailnet_domain(tailnet).filter(|reached| *reached != joined && !self.options.force)?;
        Some(format!(
            "the credentials reach the tailnet {reached}, but the proxies joined {joined}; use the right ones, or pass --force"
        ))
    }

    /// Brings the resource's part of the ledger up to date, and returns it.
    pub(super) fn record(&self, key: &Key, wanted: Option<&Wanted>) -> Holdings {
        let cx = &self.cx;
        let mut holdings = cx.holdings(key).cloned().unwrap_or_default();
        let mut named = BTreeMap::new();
        for (secret, role) in cx.children(key) {
            let Role::State(ordinal) = role else { continue };
            let replica = wanted
                .and_then(|wanted| wanted.replicas.get(ordinal as usize))
                .filter(|it| it.state_secret == secret.key);
            let read = replica.is_none().then(|| NodeState::read(secret));
            let state = match (replica, &read) {
                (Some(replica), _) => &replica.state,
                (_, Some(Ok(state))) => state,
                // The Secret may still name the recorded device.
                _ => {
                    named.extend(
                        holdings
                            .devices
                            .iter()
                            .filter(|(_, it)| it.ordinal == ordinal)
                            .map(|(id, _)| (id.clone(), None)),
                    );
                    continue;
                }
            };
            let Some(id) = state.device_id() else { continue };
            let tailnet = wanted
                .filter(|_| replica.is_some())
                .map_or_else(|| self.tailnet_of(key), |wanted| wanted.tailnet.clone());
            if let Some(domain) = state.domain() {
                self.ledger.borrow_mut().domains.insert(tailnet.clone(), domain.to_owned());
            }
            holdings.devices.entry(id.to_owned()).or_insert(DeviceRecord { ordinal, tailnet, tags: Vec::new() });
            named.insert(id.to_owned(), replica);
        }
        holdings.devices.retain(|id, record| match named.get(id) {
            Some(replica) => {
                if let Some((replica, wanted)) =
                    replica.zip(wanted).filter(|(_, wanted)| !same_set(&record.tags, &wanted.tags))
                {
                    let key_tags =
                        || cx.get(&replica.key_secret).and_then(|secret| KeyRecord::of(secret)).map(|it| it.tags);
                    match self.standing_of(key, id, record) {
                        DeviceStanding::Present(device) if same_set(&device.tags, &wanted.tags) => {
                            record.tags = wanted.tags.clone()
                        }
                        // The tags may have changed between making the key and first seeing the device.
                        DeviceStanding::Present(device) if record.tags.is_empty() => {
                            record.tags = key_tags()
                                .filter(|tags| same_set(tags, &device.tags))
                                .unwrap_or_else(|| wanted.tags.clone());
                        }
                        _ if record.tags.is_empty() => record.tags = key_tags().unwrap_or_else(|| wanted.tags.clone()),
                        _ => {}
                    }
                }
                true
            }
            None if cx.is_blind() => !matches!(cx.facts.devices.get(id), Some((None, _))),
            None => {
                !matches!(self.standing_of(key, id, record), DeviceStanding::Gone)
                    || self.wrong_tailnet(&record.tailnet).is_some()
            }
        });

        let publication = wanted.and_then(|wanted| wanted.publication.as_ref());
        for id in held_services(cx, key).into_iter().filter(|id| publication.is_none_or(|it| it.id != *id)) {
            match cx.service(&id) {
                Ok(Some(live)) if live.is_owned_by(cx.owner_id()) => {
                    _ = holdings.services.entry(id).or_insert_with(|| live.tags.clone())
                }
                Ok(None) if self.wrong_tailnet(&id.tailnet).is_some() => {}
                Ok(_) => drop(holdings.services.remove(&id)),
                Err(_) => {}
            }
        }
        holdings.services.extend(publication.map(|it| (it.id.clone(), it.wanted.tags.clone())));
        self.ledger.borrow_mut().holdings.insert(key.clone(), holdings.clone());
        holdings
    }

    /// A change of the wanted tags is applied. Any other difference may be an admin's doing, and is only reported.
    pub(super) fn check_devices(
        &self,
        key: &Key,
        wanted: &Wanted,
        holdings: &Holdings,
    ) -> (Vec<Change>, Option<String>) {
        let cx = &self.cx;
        let (mut changes, mut awaited) = (Vec::new(), None);
        let tags_field = if key.kind.is_custom() {
            "spec.tags".to_owned()
        } else {
            "metadata.annotations[tailscale.com/tags]".to_owned()
        };
        for (id, record) in &holdings.devices {
            let Some(replica) = wanted.replicas.get(record.ordinal as usize) else { continue };
            if !(cx.is_blind() || replica.state.device_id() == Some(id))
                || matches!(replica.key, crate::proxy::keys::KeyDecision::Make(_))
            {
                continue;
            }
            let device = match self.standing_of(key, id, record) {
                DeviceStanding::Present(device) => device.clone(),
                DeviceStanding::Unknown => {
                    Device { node_id: id.clone(), tags: record.tags.clone(), ..Device::default() }
                }
                DeviceStanding::Gone => {
                    let pod = replica.state_secret.twin(crate::api::Kind::Pod);
                    let gone = || {
                        format!(
                            "the device of {pod} is no longer on the tailnet; restart the Pod to have it ask for a new key"
                        )
                    };
                    cx.warn(
                        key,
                        Warning::new(
                            "DeviceMissing",
                            "status",
                            self.wrong_tailnet(&record.tailnet).unwrap_or_else(gone),
                        ),
                    );
                    awaited = Some(format!("{pod} to rejoin the tailnet"));
                    continue;
                }
            };
            let is_our_change = !same_set(&record.tags, &wanted.tags);
            if same_set(&device.tags, &wanted.tags) {
                continue;
            } else if is_our_change || cx.settings.retag {
                let reason =
                    if is_our_change { "the wanted tags changed" } else { "its tags differ, and --retag is set" };
                changes.push(Change::new(
                    Op::Retag { tailnet: record.tailnet.clone(), device: Box::new(device), tags: wanted.tags.clone() },
                    reason,
                ));
            } else {
                let (has, wants) = (listed(&device.tags), listed(&wanted.tags));
                let message = format!(
                    "the device {} has the tags [{has}], not [{wants}]; pass --retag to change them",
                    device.name
                );
                cx.warn(key, Warning::new("TagsDiffer", &tags_field, message));
            }
        }
        (changes, awaited)
    }
}
