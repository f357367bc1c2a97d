//! Where a resource is on the tailnet while no reconciler runs for it.

use super::served;
use crate::api::names::label;
use crate::api::{Key, kept};
use crate::reconcilers::{Context, Endpoint};
use crate::world::{NodeState, Role};

impl Endpoint {
    /// The endpoints of a resource that is paused or stopped, according to its children and ledger records.
    pub fn of_what_it_owns(cx: &Context, key: &Key) -> Vec<Endpoint> {
        let mut endpoints = Vec::new();
        for id in cx.world.tailnet_records(key).into_iter().flat_map(|held| held.services.keys()) {
            let Some(service) = cx.view.known_service(id) else { continue };
            let domain = cx.world.ledger_heading().and_then(|ledger| ledger.domains.get(&id.tailnet));
            let name = domain.map_or(id.name.clone(), |domain| format!("{}.{domain}", id.hostname().to_lowercase()));
            endpoints.push(Endpoint { name, addresses: service.addrs.clone() });
        }
        let mut replicas = Vec::new();
        for (child, role) in cx.world.children(key) {
            if let Role::State(ordinal) = role {
                replicas.extend(
                    NodeState::read(child).ok().and_then(|state| Some((ordinal, Endpoint::of_state(cx, key, state)?))),
                );
            } else if child.label(label::SERVICE_TYPE).is_some()
                && let Some(front) = kept::Backend::of(child).filter(|front| !front.cluster_ips().is_empty())
            {
                let name = served::through_egress_group(cx, key).into_iter().flatten().find_map(|it| it.to.name);
                endpoints.push(Endpoint { name: name.unwrap_or_default(), addresses: front.cluster_ips() });
            }
        }
        replicas.sort_by_key(|(ordinal, _)| *ordinal);
        endpoints.into_iter().chain(replicas.into_iter().map(|(_, endpoint)| endpoint)).collect()
    }

    /// A recorder stores only its profile, so its addresses come from the device list.
    fn of_state(cx: &Context, key: &Key, state: NodeState) -> Option<Endpoint> {
        if let Some(name) = state.fqdn() {
            return Some(Endpoint { name: name.to_owned(), addresses: state.addresses });
        }
        let device = cx.view.known_device(&cx.world.tailnet_of(key), state.device_id()?);
        Some(Endpoint {
            name: state.profile.login_name,
            addresses: device.map(|it| it.addresses.clone()).unwrap_or_default(),
        })
    }
}
