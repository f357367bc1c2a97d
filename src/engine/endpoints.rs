//! Backends that have no ready endpoint. Only `status` and `describe` look, since that takes others' EndpointSlices.

use super::Live;
use crate::api::names::label;
use crate::api::{Key, Kind, kept};
use crate::plan::Plan;
use crate::reconcilers::ExposureInventory;
use crate::text::some_of;
use crate::workloads::Warning;
use crate::world::{ReadGap, Source, World, trim};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Warns, and changes no state: a backend that is scaled to zero is not a fault of its proxy.
pub async fn add_warnings(live: &Live, world: &World, plan: &mut Plan) {
    let mut backends: BTreeMap<Key, BTreeSet<Key>> = BTreeMap::new();
    for (key, set) in
        ExposureInventory::of(world).served.into_iter().filter(|(key, _)| plan.resources.contains_key(key))
    {
        let services = set.exposures.into_iter().flat_map(|exposure| exposure.to.services);
        backends.entry(key).or_default().extend(services.map(|(service, _)| service));
    }
    let Some(source) = Source::slices_of(backends.values().flatten()) else { return };
    let slices = match live.cluster.list(&source, |slice| trim(slice, "")).await {
        Ok(list) => list.map(|list| list.objects).unwrap_or_default(),
        Err(error) => {
            plan.gaps.insert(ReadGap::unchecked(format!("whether backends have endpoints: {error}")));
            return;
        }
    };
    let ready = slices.iter().filter(|slice| kept::BackendSlice::of(slice).is_some_and(|it| it.has_ready_endpoint()));
    let ready = HashSet::<Key>::from_iter(
        ready.filter_map(|slice| Some(Kind::Service.key(&slice.key.namespace, slice.label(label::SLICE_SERVICE)?))),
    );
    for (key, services) in backends {
        let idle = Vec::from_iter(services.into_iter().filter(|service| !ready.contains(service)));
        if let Some(resource) = plan.resources.get_mut(&key).filter(|_| !idle.is_empty()) {
            let message = format!("there is no ready endpoint behind {}", some_of(&idle, 3));
            resource.warnings.push(Warning::new(Warning::NO_ENDPOINT, "spec", message));
        }
    }
}
