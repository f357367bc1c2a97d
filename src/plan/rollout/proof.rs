//! Whether a proxy works before its restart, and the proof that it works after it.
//!
//! A kubelet calls a Pod without probes ready at once, and a control server goes on listing the device as connected for
//! a while after the old Pod has gone. So neither of those shows that the new Pod has joined.

use crate::api::{Key, Kind};
use crate::plan::health::outage_of;
use crate::plan::health::pods::{Pod, Pods};
use crate::plan::planner::Planner;
use crate::time::later;
use crate::world::{Device, DeviceRecord, NodeState, Presence, View};
use jiff::SignedDuration;

/// Tailscale's container exits if it has not joined after a minute, so one that has run for longer has joined.
const BOOT_LIMIT: SignedDuration = SignedDuration::from_secs(75);

/// Whether it is this Pod, and not its predecessor, that the device's connection belongs to.
fn has_joined_as(view: &View, pod: &Pod, device: &Device) -> bool {
    let secret = view.world.get(&pod.object.key.twin(Kind::Secret));
    let state = secret.and_then(|secret| NodeState::read(secret).ok()).unwrap_or_default();
    // The container records its Pod before it joins. A recorder never does.
    if state.has("pod_uid") && !state.is_from(pod.object) {
        return false;
    }
    let is_the_pods = |address: &String| address.parse().is_ok_and(|address| device.endpoints.contains(&address));
    let server_has_heard_from_it = if device.endpoints.is_empty() {
        !device.is_connection_inferred
    } else {
        pod.addresses().iter().any(is_the_pods)
    };
    server_has_heard_from_it || pod.last_transition().is_some_and(|since| view.has_passed(later(since, BOOT_LIMIT)))
}

fn may_carry_traffic(view: &View, device: &Device) -> bool {
    device.connected_to_control != Some(false) && outage_of(view, device).is_none()
}

impl Planner<'_, '_> {
    /// Whether nothing is known to be wrong with the proxy. The Pods alone decide if the tailnet cannot be read.
    pub(super) fn seems_to_work(&self, key: &Key) -> bool {
        let Some(pods) = Pods::of(self.cx.view, key) else { return false };
        self.each_pod_has_a_device(&pods, |_, id, record| match self.presence(key, id, record) {
            Presence::Present(device) => may_carry_traffic(self.cx.view, device),
            Presence::Gone => false,
            Presence::Unknown => true,
        })
    }

    /// Whether the proxy works again after a restart, according to a device list that is newer than its Pods.
    pub(super) fn is_back(&self, key: &Key) -> bool {
        let view = self.cx.view;
        let Some(pods) = Pods::of(view, key).filter(|pods| pods.awaited().is_none()) else { return false };
        let started =
            pods.pods.iter().flatten().map(|pod| view.world.tick_of(&pod.object.key)).max().unwrap_or_default();
        let is_back = self.each_pod_has_a_device(&pods, |pod, id, record| {
            let Presence::Present(device) = self.presence(key, id, record) else { return false };
            view.devices(&record.tailnet, started).is_some()
                && may_carry_traffic(view, device)
                && has_joined_as(view, pod, device)
        });
        if !is_back {
            view.await_outside();
        }
        is_back
    }

    /// Whether every Pod is ready and healthy on the current template, with a recorded device that passes `test`.
    fn each_pod_has_a_device(&self, pods: &Pods, test: impl Fn(&Pod, &str, &DeviceRecord) -> bool) -> bool {
        if pods.awaited().is_some() {
            return false;
        }
        let records = self.ledger_entry.borrow().tailnet_records.clone().unwrap_or_default();
        (0..).zip(pods.pods.iter().flatten()).all(|(ordinal, pod)| {
            let mut devices = records.devices.iter().filter(|(_, record)| record.ordinal == ordinal);
            pod.health_issue(self.cx.view).is_none() && devices.any(|(id, record)| test(pod, id, record))
        })
    }
}
