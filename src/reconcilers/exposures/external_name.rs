//! Whether an exposed ExternalName Service leads out of its namespace.

use crate::api::{Key, Kind, kept};
use crate::world::World;

/// An ExternalName can name another. Resolvers give up after about this many.
const LONGEST_CHAIN: usize = 8;

/// The name at which `target` leaves the namespace of `service`, if it does.
pub fn outside(world: &World, service: &Key, target: &str) -> Option<String> {
    let mut name = normalised(target);
    for _ in 0..LONGEST_CHAIN {
        let Some(next) = service_within(world, &service.namespace, &name) else { break };
        name = normalised(&kept::Backend::of(world.get(&next)?)?.spec.external_name?);
    }
    Some(name)
}

fn normalised(name: &str) -> String {
    name.trim_end_matches('.').to_lowercase()
}

/// The Service of this namespace that the cluster's DNS takes a name for.
fn service_within(world: &World, namespace: &str, name: &str) -> Option<Key> {
    // A Pod's name may stand in front of its Service's.
    let service = |front: &str| Kind::Service.key(namespace, front.rsplit('.').next().unwrap_or_default());
    let domain = world.cluster_domain().unwrap_or("cluster.local");
    let in_full = [format!(".{namespace}.svc.{domain}"), format!(".{namespace}.svc")];
    if let Some(front) = in_full.iter().find_map(|suffix| name.strip_suffix(suffix)) {
        return Some(service(front));
    }
    // Without such a Service, `web.shop` is looked up on the internet.
    name.strip_suffix(&format!(".{namespace}")).map(service).filter(|key| world.get(key).is_some())
}
