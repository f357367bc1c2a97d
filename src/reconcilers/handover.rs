//! Tailscale Services that pass straight from one member of a group to another, with their addresses and certificates.
//!
//! A member keeps its old name until it has the new one, so members that trade names would wait for each other.

use super::{Context, Disposition};
use crate::api::Key;
use crate::world::ServiceId;

/// Nobody trades names in a longer ring, and it bounds the search.
const LONGEST_RING: usize = 100;

pub struct Handover {
    pub id: ServiceId,
    pub giver: Key,
    pub heir: Key,
}

/// Those that can take place, if both sides then turn out to be valid.
pub fn proposed(cx: &Context, members: &[&Key]) -> Vec<Handover> {
    let mut handovers: Vec<Handover> = Vec::new();
    for heir in members.iter().copied().filter(|member| is_served_member(cx, member)) {
        let Some(id) = cx.service_of(heir).map(|name| &name.id) else { continue };
        let Some(giver) = holder_of_wanted_name(cx, heir) else { continue };
        let is_spare = giver != *heir && !cx.asks_for(&giver, id) && cx.held_services(&giver).contains(id);
        if is_spare && handovers.iter().all(|other| other.id != *id) && can_let_go(cx, &giver, heir) {
            handovers.push(Handover { id: id.clone(), giver, heir: heir.clone() });
        }
    }
    handovers
}

fn is_served_member(cx: &Context, key: &Key) -> bool {
    key.kind.can_join_groups() && cx.disposition(key).is_some_and(Disposition::is_served)
}

fn holder_of_wanted_name(cx: &Context, member: &Key) -> Option<Key> {
    let id = &cx.service_of(member)?.id;
    cx.holders.borrow().of(id).filter(|holder| is_served_member(cx, holder)).cloned()
}

/// Whether `giver` has its new name already, or gets it in a ring that leads back to `heir`.
fn can_let_go(cx: &Context, giver: &Key, heir: &Key) -> bool {
    let mut ring = std::iter::successors(holder_of_wanted_name(cx, giver), |it| holder_of_wanted_name(cx, it));
    holder_of_wanted_name(cx, giver).as_ref() == Some(giver) || ring.by_ref().take(LONGEST_RING).any(|it| it == *heir)
}
