//! Advice that both `doctor` and `reconcile` give.

use crate::api::Kind;
use crate::api::specs::{GroupType, ProxyGroupSpec};
use crate::world::World;

/// Why a run on a schedule serves this cluster badly, if it does.
pub fn against_a_schedule(world: &World) -> Option<&'static str> {
    let mut groups = world.all(Kind::ProxyGroup).filter_map(|group| group.spec::<ProxyGroupSpec>().ok());
    let holds_pod_ips =
        groups.any(|spec| spec.group_type == GroupType::Egress) || world.all(Kind::DnsConfig).next().is_some();
    holds_pod_ips.then_some(
        "egress ProxyGroups and DNSConfig records hold Pod IPs, so on a schedule they lose traffic from a Pod's \
         replacement until the next run; use `tsk8s watch` for them",
    )
}
