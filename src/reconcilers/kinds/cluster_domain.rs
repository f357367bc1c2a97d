//! The full names of Services in the operator's namespace.

use crate::api::validate::is_dns_name;
use crate::world::World;

/// `in_use` is the name that this Service has now. It is kept while the cluster's domain is unknown.
pub fn name_of(world: &World, service: &str, in_use: Option<&str>) -> String {
    let prefix = format!("{service}.{}.svc.", world.settings.namespace);
    let own = in_use.and_then(|name| name.strip_prefix(&prefix)).filter(|suffix| is_dns_name(suffix));
    format!("{prefix}{}", world.cluster_domain().or(own).unwrap_or("cluster.local"))
}
