//! Works out which resource holds each Tailscale Service. Objects in the operator's namespace count first, then the
//! ledger, which may come from an old backup. Objects that users can write count only where no other resource could
//! lose by it.

use super::claims::{Holders, NameUse, folded};
use crate::api::names::{annotation, finalizer, first_label};
use crate::api::{Key, Kind, Object, kept, placeholder};
use crate::reconcilers::Context;
use crate::reconcilers::kinds::group::Group;
use crate::workloads::config::ingress;
use crate::world::{Applied, Owner, ReadGapKind, ReadSet, Role, ServiceId, TailscaleService};
use serde::Deserialize;
use std::collections::HashMap;
use std::rc::Rc;

struct Sign {
    id: ServiceId,
    parent: Key,
    /// A group serves the name for this resource right now.
    is_in_use: bool,
}

pub fn holders(cx: &Context) -> Holders {
    let groups: Vec<Rc<Group>> = Group::all(cx).collect();
    let (in_use, left_over): (Vec<_>, Vec<_>) =
        streams(cx, &groups).into_iter().chain(certificates(cx, &groups)).partition(|sign| sign.is_in_use);

    let mut holders = Holders::default();
    for Sign { id, parent, is_in_use } in in_use.into_iter().chain(recorded(cx)).chain(left_over) {
        let is_free = holders.of(&id).is_none_or(|holder| *holder == parent);
        if !is_free {
            continue;
        }
        let (is_empty_claim, read_set) = cx.view.tracked(|| !is_in_use && is_contested_and_absent(cx, &id, &parent));
        holders.await_answers(cx, &id, read_set);
        if !is_empty_claim {
            holders.give(&id, &parent);
        }
    }
    // The official operator keeps no ledger, so once a Service's group is gone, its finalizer is the only evidence
    // left.
    for (parent, names) in cx.all_names() {
        if let Some(name) = names.iter().find(|name| name.used_for == NameUse::Service)
            && holders.of(&name.id).is_none()
            && cx.claimants(&name.id).len() == 1
            && !holders.holds_any(parent)
        {
            let (has_it, read_set) =
                cx.view.tracked(|| cx.world.get(parent).is_some_and(|it| has_finalizer_for(cx, it, &name.id)));
            holders.await_answers(cx, &name.id, read_set);
            if has_it {
                holders.give(&name.id, parent);
            }
        }
    }
    holders
}

impl Holders {
    fn await_answers(&mut self, cx: &Context, id: &ServiceId, read_set: ReadSet) {
        cx.view.add_side_results(&read_set);
        if read_set.is_incomplete() {
            self.undecided.entry(folded(id)).or_default().extend(read_set.queries);
        }
    }
}

fn has_finalizer_for(cx: &Context, parent: &Object, id: &ServiceId) -> bool {
    if !parent.has_finalizer(finalizer::API_SERVER) {
        return parent.meta.finalizers.iter().any(|name| finalizer::is_of_a_member(name));
    }
    // A group gets this finalizer even if its name is refused, so the Tailscale Service itself must name the group.
    let names_it = |owner: &Owner| owner.resource.as_ref().is_some_and(|it| it.name == parent.name());
    match cx.view.service(id) {
        Ok(live) => live.and_then(TailscaleService::owners).is_some_and(|owners| owners.iter().any(names_it)),
        Err(gap) => gap.kind != ReadGapKind::Unavailable,
    }
}

/// Whether others want this name and the tailnet has no such Service. A record that was never fulfilled must not block
/// them.
fn is_contested_and_absent(cx: &Context, id: &ServiceId, parent: &Key) -> bool {
    if cx.claimants(id).iter().all(|claimant| claimant == parent) {
        return false;
    }
    let Ok(live) = cx.view.service(id) else { return false };
    live.and_then(|live| cx.view.our_owner(live, parent)).is_none() && cx.view.trust(&id.tailnet).for_removals().is_ok()
}

fn recorded(cx: &Context) -> Vec<Sign> {
    let mut signs = Vec::new();
    for (parent, tailnet_records) in cx.world.ledger().iter().flat_map(|ledger| ledger.tailnet_records.iter()) {
        let sign = |id: &ServiceId| Sign { id: id.clone(), parent: parent.clone(), is_in_use: false };
        signs.extend(tailnet_records.services.keys().map(sign));
    }
    signs
}

/// The Tailscale Service that a certificate of `parent`'s is for, as `parent` spells it.
pub fn certified_service(cx: &Context, parent: &Key, certificate: &Object) -> ServiceId {
    let asked = cx.service_of(parent).map(|name| &name.id);
    let tailnet = Applied::of(certificate).map(|it| it.tailnet).or_else(|| Some(asked?.tailnet.clone()));
    let id = ServiceId::new(&tailnet.unwrap_or_default(), first_label(certificate.name()));
    let mut spellings = cx.world.tailnet_records(parent).into_iter().flat_map(|held| held.services.keys()).chain(asked);
    spellings.find(|spelt| folded(spelt) == id).cloned().unwrap_or(id)
}

fn certificates(cx: &Context, groups: &[Rc<Group>]) -> Vec<Sign> {
    let mut signs = Vec::new();
    for (parent, secret) in cx.world.secrets(|role| role == Role::Certificate) {
        let id = certified_service(cx, parent, secret);
        let serves_it = |group: &Rc<Group>| {
            group.spec.tailnet == id.tailnet && group.lists(&id.name) && !group.streams.contains_key(&id.name)
        };
        signs.push(Sign { is_in_use: groups.iter().any(serves_it), id, parent: parent.clone() });
    }
    signs
}

/// A group's entry for a Service holds its cluster IP, which no other Service can have.
fn streams(cx: &Context, groups: &[Rc<Group>]) -> Vec<Sign> {
    if groups.iter().all(|group| group.streams.is_empty()) {
        return Vec::new();
    }
    let mut by_address: HashMap<String, &Key> = HashMap::new();
    for service in cx.dispositions().keys().filter(|key| key.kind == Kind::Service).filter_map(|key| cx.world.get(key))
    {
        let was_member = service.meta.finalizers.iter().any(|name| finalizer::is_of_a_member(name));
        if was_member || service.annotation(annotation::PROXY_GROUP).is_some() {
            let addresses = kept::Backend::of(service).map(|it| it.cluster_ips()).unwrap_or_default();
            by_address.extend(addresses.into_iter().filter(|it| !placeholder::is_in(it)).map(|it| (it, &service.key)));
        }
    }
    let mut signs = Vec::new();
    for group in groups {
        for (name, entry) in &group.streams {
            let entry = ingress::Entry::deserialize(entry).unwrap_or_default();
            let Some(parent) = entry.ipv4.iter().chain(&entry.ipv6).find_map(|it| by_address.get(&it.cluster_ip))
            else {
                continue;
            };
            let id = ServiceId { tailnet: group.spec.tailnet.clone(), name: name.clone() };
            // A cluster IP can be reused by another Service, so the entry counts as in use only if that Service asks
            // for the name too.
            signs.push(Sign { is_in_use: cx.asks_for(parent, &id), id, parent: (*parent).clone() });
        }
    }
    signs
}
