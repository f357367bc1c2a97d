//! `cleanup --stale-devices`: devices that an earlier cluster left under names that this one wants.
//!
//! The API lets us delete any device, and any user can ask for a name. So a device counts as an earlier cluster's only
//! if it has tags that we could have given it.

use super::planner::Planner;
use super::{Change, Op, Resource};
use crate::api::Object;
use crate::reconcilers::wanted_tags;
use crate::text::listed;
use crate::time::later;
use crate::world::Device;
use std::collections::BTreeSet;
use std::time::Duration;

impl Planner<'_, '_> {
    pub fn stale_devices(&self, offline_for: Duration) -> Vec<Resource> {
        let cx = &self.cx;
        let recorded = cx.ledger().into_iter().flat_map(|ledger| ledger.holdings.values());
        let mut spoken_for: BTreeSet<String> = recorded.flat_map(|held| held.devices.keys().cloned()).collect();
        let mut resources = Vec::new();
        for parent in cx.fates().keys().filter(|key| cx.is_staying(key)).filter_map(|key| cx.get(key)) {
            let changes = match cx.failures.get(&parent.key) {
                None => self.stale_devices_for(parent, offline_for, &mut spoken_for),
                Some(_) => Vec::new(),
            };
            resources.extend(self.unowned(&parent.key, changes));
        }
        resources
    }

    fn stale_devices_for(
        &self,
        parent: &Object,
        offline_for: Duration,
        spoken_for: &mut BTreeSet<String>,
    ) -> Vec<Change> {
        let (cx, mut changes) = (&self.cx, Vec::new());
        let tags = wanted_tags(cx, parent);
        let is_stale = |device: &Device| {
            device.connected_to_control == Some(false)
                && device.last_seen.is_some_and(|seen| later(seen, offline_for) <= cx.now)
                && !device.tags.is_empty()
                && device.tags.iter().all(|tag| tags.contains(tag))
                && self.user_of(&device.node_id).is_none()
        };
        for id in cx.names_of(&parent.key).iter().map(|name| &name.id) {
            let Some(device) = cx.device_named(&id.tailnet, id.hostname()).filter(|device| is_stale(device)) else {
                continue;
            };
            if cx.trust(&id.tailnet).for_removals().is_err() || !spoken_for.insert(device.node_id.clone()) {
                continue;
            }
            let mut reason = format!("it is stale, and {} wants its name", parent.key);
            let is_by_default =
                id.tailnet.is_empty() && device.tags.iter().all(|it| cx.settings.proxy_tags.contains(it));
            if !is_by_default {
                reason += &format!("; it stays unless the tailnet grants us {}", listed(&tags));
            }
            let (tailnet, if_granted) = (id.tailnet.clone(), (!is_by_default).then(|| tags.clone()));
            changes
                .push(Change::new(Op::DeleteDevice { tailnet, device: Box::new(device.clone()), if_granted }, reason));
        }
        changes
    }
}
