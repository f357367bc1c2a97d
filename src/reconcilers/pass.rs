//! Runs the reconcilers of one round, each at most once.

use super::claims::Claims;
use super::handover::{self, Handover};
use super::share::{Share, Shares};
use super::{Context, Fate, Fates, Outcome, Reconciler, conflicts, evidence, for_kind};
use crate::api::names::{annotation, label};
use crate::api::{Key, Kind, Object};
use crate::proxy::Obstacle;
use crate::world::View;
use std::cell::RefCell;
use std::collections::HashMap;

/// Holds the outcomes of groups' members, which are worked out first, until the planner comes to them.
pub struct Outcomes(RefCell<Early>);

type Early = HashMap<Key, Result<Outcome, Obstacle>>;

impl Outcomes {
    pub fn take(&self, cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<Outcome, Obstacle> {
        let early = self.0.borrow_mut().remove(&parent.key);
        early.unwrap_or_else(|| reconcile(cx, reconciler, parent))
    }
}

/// Settles who asks for which name, and who holds it.
pub(super) fn context<'a, 'w>(view: &'a View<'w>, fates: &'a Fates) -> Context<'a, 'w> {
    let mut claims = Claims::default();
    for (key, _) in fates.iter().filter(|(_, fate)| **fate != Fate::NotOurs) {
        if let (Some(parent), Some(reconciler)) = (view.get(key), for_kind(key.kind)) {
            claims.add(key, reconciler.names(view, parent));
        }
    }
    let mut cx = Context::new(view, fates, claims);

    cx.holders = RefCell::new(evidence::holders(&cx));

    cx
}

/// Also settles what each group's members want of it.
pub fn begin_pass<'a, 'w>(view: &'a View<'w>, fates: &'a Fates) -> (Context<'a, 'w>, Outcomes) {
    let mut cx = context(view, fates);
    let members = members(&cx);
    let handovers = handover::proposed(&cx, &members);
    for Handover { id, heir, .. } in &handovers {
        cx.holders.borrow_mut().give(id, heir);
    }
    let mut outcomes = Early::new();
    for key in members.iter().filter(|key| fates[key].is_served()) {
        if let (Some(parent), Some(reconciler)) = (view.get(key), for_kind(key.kind)) {
            outcomes.insert(parent.key.clone(), reconcile_member(&cx, reconciler, parent));
        }
    }
    call_off_failed_handovers(&cx, handovers, &mut outcomes);

    let share = |key: &&Key| match outcomes.get_mut(key) {
        Some(Ok(outcome)) => ((*key).clone(), share_of(&cx, key, outcome)),
        _ => ((*key).clone(), Share::AsBefore),
    };
    let shares: Shares = members.iter().map(share).collect();
    cx.shares = shares;
    (cx, Outcomes(RefCell::new(outcomes)))
}

/// In the order in which they get free names and room: those that the ledger has down for one, then the oldest.
fn members<'a>(cx: &Context<'a, '_>) -> Vec<&'a Key> {
    let staying = cx.fates.iter().filter(|(_, fate)| fate.is_staying()).map(|(key, _)| key);
    let mut members: Vec<&Key> = staying.filter(|key| is_or_was_on_a_group(cx, key)).collect();
    let is_recorded =
        |key: &Key| cx.holdings(key).is_some_and(|held| held.services.keys().any(|id| cx.claims.asks_for(key, id)));
    members.sort_by_cached_key(|key| (!is_recorded(key), cx.get(key).map(|parent| parent.seniority().0)));
    members
}

fn is_or_was_on_a_group(cx: &Context, key: &Key) -> bool {
    key.kind.can_join_groups()
        && (cx.get(key).is_some_and(|parent| parent.annotation(annotation::PROXY_GROUP).is_some())
            || cx.children(key).any(|(child, _)| child.label(label::SERVICE_TYPE).is_some())
            || cx.holdings(key).is_some_and(|held| !held.services.is_empty())
            || !cx.held_services(key).is_empty())
}

/// A free name goes to the first that could use it. One that is invalid, or that the tailnet refused, gets none.
fn reconcile_member(cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<Outcome, Obstacle> {
    conflicts::check_service(cx, &parent.key)?;
    let outcome = reconcile(cx, reconciler, parent);
    if matches!(outcome, Ok(_) | Err(Obstacle::Waiting(_))) {
        for name in cx.claims.of(&parent.key) {
            cx.holders.borrow_mut().grant(name, &parent.key);
        }
    }
    if let Some(publication) = outcome.as_ref().ok().and_then(|outcome| outcome.wanted.publication.as_ref()) {
        cx.holders.borrow_mut().note_try(&publication.id, &parent.key);
    }
    outcome
}

/// A name passes only if its heir can use it and its giver has another. One that stays can hold up the next.
fn call_off_failed_handovers(cx: &Context, mut handovers: Vec<Handover>, outcomes: &mut Early) {
    let is_served = |outcomes: &Early, key: &Key| {
        let publication = outcomes.get(key).and_then(|it| it.as_ref().ok()?.wanted.publication.as_ref());
        publication.is_some_and(|it| it.established)
    };
    while let Some(failed) =
        handovers.iter().position(|it| !is_served(outcomes, &it.giver) || !is_served(outcomes, &it.heir))
    {
        let Handover { id, giver, heir } = handovers.swap_remove(failed);
        cx.holders.borrow_mut().give(&id, &giver);
        if let Some(outcome @ Ok(_)) = outcomes.get_mut(&heir) {
            *outcome = Err(Obstacle::Waiting(format!("{giver} to give up the name {}", id.hostname())));
        }
    }
}

/// One that moves to a proxy of its own stays on its group until that exists, unless both need one name.
fn share_of(cx: &Context, member: &Key, Outcome { wanted, share, .. }: &mut Outcome) -> Share {
    let lacks_its_proxy = !wanted.replicas.is_empty()
        && !cx.children(member).any(|(child, _)| child.key.kind == Kind::StatefulSet)
        && !cx.held_services(member).iter().any(|id| wanted.has_device_named(id));
    if lacks_its_proxy { Share::AsBefore } else { std::mem::take(share) }
}

/// Runs a resource's reconciler, unless its last write failed or it must wait for a name.
fn reconcile(cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<Outcome, Obstacle> {
    if let Some(failure) = cx.failures.get(&parent.key) {
        return Err(Obstacle::Failed(failure.message.clone()));
    }
    conflicts::check_devices(cx, &parent.key)?;
    reconciler.reconcile(cx, parent)
}
