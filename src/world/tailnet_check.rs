//! Checks that a tailnet's credentials still reach the tailnet that the proxies joined, before anything is written there.

use super::{Device, NodeState, Trust, View, same_set};
use crate::api::names::first_label;
use std::collections::BTreeMap;

const FIX: &str = "use the right credentials, or run `tsk8s reconcile --force` once to accept the change";

/// For Headscale, which does not tell its domain. Its IDs count up from 1, so an ID alone could be another server's.
fn is_listed(state: &NodeState, devices: &BTreeMap<String, Device>) -> bool {
    let Some(device) = state.device_id().and_then(|id| devices.get(id)) else { return false };
    state.fqdn().is_some_and(|name| first_label(name) == device.label())
        && same_set(&state.addresses, &device.addresses)
}

impl View<'_> {
    pub fn trust(&self, tailnet: &str) -> Trust {
        self.shared(&self.trust, tailnet.to_owned(), || self.current_trust(tailnet))
    }

    fn current_trust(&self, tailnet: &str) -> Trust {
        let trust = if self.accepts_any_tailnet { Trust::Full } else { self.judge(tailnet) };
        match self.outdated(tailnet) {
            Some(gap) if trust == Trust::Full => Trust::NoRemovals(format!("what is known is out of date: {gap}")),
            _ => trust,
        }
    }

    /// The MagicDNS domain in the ledger, or else the one in a proxy's state.
    pub fn joined_domain(&self, tailnet: &str) -> Option<String> {
        let pinned = self.world.ledger_heading().and_then(|ledger| ledger.domains.get(tailnet).cloned());
        pinned.or_else(|| self.states_on(tailnet).find_map(|state| Some(state.domain()?.to_owned())))
    }

    /// The joined domain, if it shows that the control server is not Tailscale's.
    pub fn foreign_domain(&self, tailnet: &str) -> Option<String> {
        self.joined_domain(tailnet).filter(|domain| !domain.ends_with(".ts.net"))
    }

    fn states_on(&self, tailnet: &str) -> impl Iterator<Item = NodeState> {
        // A quick check on the text saves parsing the state of proxies that have not joined.
        let has_joined = |text: &str| text.contains("\"device_id\"") || text.contains("\"_current-profile\"");
        self.world
            .state_secrets()
            .filter(move |(parent, secret)| has_joined(secret.body_text()) && self.world.tailnet_of(parent) == tailnet)
            .filter_map(|(_, secret)| NodeState::read(secret).ok())
    }

    fn judge(&self, tailnet: &str) -> Trust {
        let (Some(joined), Some(ledger)) = (self.joined_domain(tailnet), self.world.ledger_heading()) else {
            return Trust::Full;
        };
        let clients = ledger.clients.get(tailnet).zip(self.world.clients.get(tailnet));
        let new_client = clients.filter(|(pinned, now)| pinned != now).map(|(_, now)| now);
        let Some((devices, _)) = self.devices(tailnet, 0) else {
            return new_client.map_or(Trust::Full, |client| {
                Trust::NoWrites(format!("the client {client} is new, and only a device list can show its tailnet"))
            });
        };
        let is_same_client = clients.is_some() && new_client.is_none();
        if !is_same_client && devices.values().any(Device::has_a_bare_name) {
            let mut states = self.states_on(tailnet).filter(|state| state.device_id().is_some()).peekable();
            if states.peek().is_some() {
                if states.any(|state| is_listed(&state, devices)) {
                    return Trust::Full;
                }
                return Trust::NoWrites(format!(
                    "the credentials reach a tailnet that has none of the proxies that joined {joined}; {FIX}"
                ));
            }
        }
        let lists_ours = || {
            if !ledger.domains.contains_key(tailnet) {
                return self.states_on(tailnet).any(|it| it.device_id().is_some_and(|id| devices.contains_key(id)));
            }
            let tailnet_records = self.world.ledger().into_iter().flat_map(|ledger| ledger.tailnet_records.values());
            let mut recorded = tailnet_records.flat_map(|held| held.devices.keys());
            recorded.any(|id| devices.get(id).is_some_and(|device| !device.is_external))
        };
        match (self.tailnet_domain(tailnet), new_client) {
            // If our devices are listed there, a new domain only means that the tailnet was renamed.
            (Some(reached), _) if reached == joined || lists_ours() => Trust::Full,
            (Some(reached), _) => Trust::NoWrites(format!(
                "the credentials reach the tailnet {reached}, but the proxies joined {joined}; {FIX}"
            )),
            (None, Some(client)) => Trust::NoRemovals(format!(
                "the client {client} is new and sees no device, so it may not be for {joined}; {FIX}"
            )),
            (None, None) => Trust::Full,
        }
    }
}
