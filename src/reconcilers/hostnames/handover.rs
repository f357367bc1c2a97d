//! Tailscale Services that pass straight from one member of a group to another, with their addresses and certificates.
//!
//! A member keeps its old name until it has the new one, so members that trade names would wait for each other.

use crate::api::Key;
use crate::reconcilers::{Context, Disposition};
use crate::world::ServiceId;

/// A bound on the search. Nobody trades names in a longer ring.
const LONGEST_RING: usize = 100;

pub struct Handover {
    pub id: ServiceId,
    pub old_holder: Key,
    pub new_holder: Key,
}

/// The handovers that can take place, provided that both sides turn out to be valid.
pub fn proposed(cx: &Context, members: &[&Key]) -> Vec<Handover> {
    let mut handovers: Vec<Handover> = Vec::new();
    for new_holder in members.iter().copied().filter(|member| is_served_member(cx, member)) {
        let Some(id) = cx.service_of(new_holder).map(|name| &name.id) else { continue };
        let Some(old_holder) = holder_of_wanted_name(cx, new_holder) else { continue };
        let is_spare =
            old_holder != *new_holder && !cx.asks_for(&old_holder, id) && cx.held_services(&old_holder).contains(id);
        if is_spare && handovers.iter().all(|other| other.id != *id) && can_let_go(cx, &old_holder, new_holder) {
            handovers.push(Handover { id: id.clone(), old_holder, new_holder: new_holder.clone() });
        }
    }
    handovers
}

fn is_served_member(cx: &Context, key: &Key) -> bool {
    key.kind.can_join_groups() && cx.disposition(key).is_some_and(Disposition::is_served)
}

fn holder_of_wanted_name(cx: &Context, member: &Key) -> Option<Key> {
    let id = &cx.service_of(member)?.id;
    cx.all_holders().of(id).filter(|holder| is_served_member(cx, holder)).cloned()
}

/// Whether `old_holder` has its new name already, or gets it in a ring that leads back to `new_holder`.
fn can_let_go(cx: &Context, old_holder: &Key, new_holder: &Key) -> bool {
    let mut ring = std::iter::successors(holder_of_wanted_name(cx, old_holder), |it| holder_of_wanted_name(cx, it));
    holder_of_wanted_name(cx, old_holder).as_ref() == Some(old_holder)
        || ring.by_ref().take(LONGEST_RING).any(|it| it == *new_holder)
}
