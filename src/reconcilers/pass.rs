//! Runs the reconcilers of one round, each at most once.

use super::group_entry::{GroupConfigEntry, GroupEntries};
use super::hostnames::claims::{Claims, Holders, with_dependency};
use super::hostnames::handover::{self, Handover};
use super::hostnames::{conflicts, holders};
use super::kinds::gateway::obstacles;
use super::quotas::rules;
use super::round_cache::{ObstaclesByRoute, RoutingCache};
use super::{Context, Dispositions, Outcome, Reconciler, Reservation, for_kind};
use crate::api::names::{annotation, label};
use crate::api::{Key, Kind, Object};
use crate::workloads::{NotReadyReason, disruption_budget, pod_security};
use crate::world::{Dependency, DirtySet, ReadSet, Tracked, View, World, differing};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// The outcome of a group's member. Members are reconciled first, and the result is kept until the planner reaches
/// them.
pub struct MemberResult {
    pub outcome: Result<Outcome, NotReadyReason>,
    pub read_set: ReadSet,
    pub reservations: Vec<Reservation>,
}

type MemberResults = HashMap<Key, MemberResult>;

/// Whether a member is reconciled in this round.
pub enum MemberWork {
    Reconcile,
    /// The member is not reconciled, and keeps its last entry.
    Skip(Option<Rc<GroupConfigEntry>>),
}

/// The name holders, group entries and obstacles of the last round, to compare with, and its work on Gateways.
#[derive(Default)]
pub struct Tables {
    holders: Holders,
    group_entries: GroupEntries,
    obstacles: Rc<ObstaclesByRoute>,
    routing: RoutingCache,
}

impl Tables {
    pub fn left_by(cx: Context) -> Tables {
        Tables {
            holders: cx.holders.into_inner(),
            group_entries: cx.group_entries.into_inner(),
            obstacles: cx.obstacles.into_inner(),
            routing: cx.cache.routing,
        }
    }

    /// Gives the round what still holds of the last one's work on Gateways, and finds the obstacles of routes.
    pub fn resume_routing(&mut self, cx: &mut Context, dirty: &mut DirtySet) {
        self.routing.drop_outdated(dirty);
        cx.cache.routing = std::mem::take(&mut self.routing);
        // Its gaps are left out of the round's, since each is reported by the plans that it affects.
        let (obstacles, _) = cx.view.tracked(|| obstacles::of_all_routes(cx));
        differing(&self.obstacles, &obstacles).for_each(|route| dirty.add(Dependency::Obstacles(route)));
        cx.obstacles = Tracked::new(obstacles);
    }

    pub fn group_entry_of(&self, member: &Key) -> Option<Rc<GroupConfigEntry>> {
        self.group_entries.get(member).cloned()
    }
}

/// Makes the round's context, and works out who holds which name.
pub fn context<'a, 'w>(view: &'a View<'w>, dispositions: &'a Dispositions, claims: &'a Claims) -> Context<'a, 'w> {
    let mut cx = Context::new(view, dispositions, claims);
    cx.holders = Tracked::new(holders::holders(&cx));
    cx
}

/// Reconciles the members of groups, to find what each wants in its group's config.
pub struct Pass<'a> {
    members: Vec<&'a Key>,
    handovers: Vec<Handover>,
}

impl<'a> Pass<'a> {
    /// `on_groups` are those that [`is_or_was_on_a_group`] picks.
    pub fn begin(
        cx: &mut Context<'a, '_>,
        on_groups: &HashSet<Key>,
        earlier: &Tables,
        dirty: &mut DirtySet,
    ) -> Pass<'a> {
        let members = members(cx, on_groups);
        let handovers = handover::proposed(cx, &members);
        for Handover { id, old_holder, new_holder } in &handovers {
            cx.holders.edit().give(id, new_holder);
            // The handover may still be cancelled, so both sides are planned again.
            with_dependency(id, |dependency| dirty.add(dependency));
            [old_holder, new_holder].into_iter().for_each(|key| dirty.add(Dependency::Key(key)));
        }
        cx.all_holders().note_differences(&earlier.holders, dirty);
        Pass { members, handovers }
    }

    /// The resources between which names are handed over. They are planned together or not at all.
    pub fn parties(&self) -> impl Iterator<Item = &Key> {
        self.handovers.iter().flat_map(|it| [&it.old_holder, &it.new_holder])
    }

    pub fn reconcile_members(
        self,
        cx: &mut Context,
        earlier: &Tables,
        dirty: &mut DirtySet,
        work_for: impl Fn(&Key, &DirtySet) -> MemberWork,
    ) -> MemberResults {
        let (mut results, mut group_entries) = (MemberResults::new(), GroupEntries::new());
        for key in &self.members {
            let mut group_entry = None;
            if cx.disposition(key).is_some_and(|disposition| disposition.is_served()) {
                match work_for(key, dirty) {
                    MemberWork::Reconcile => {
                        results.extend(begin(cx, key).map(|member_result| ((*key).clone(), member_result)))
                    }
                    MemberWork::Skip(last) => group_entry = last,
                }
            }
            group_entries.insert((*key).clone(), group_entry.unwrap_or_else(|| Rc::new(GroupConfigEntry::AsBefore)));
        }
        self.wait_together(&mut results);
        if self.parties().all(|key| results.contains_key(key)) {
            call_off_failed_handovers(cx, self.handovers, &mut results);
        }
        for (key, member_result) in
            results.iter_mut().filter(|(_, member_result)| !member_result.read_set.is_incomplete())
        {
            if let Ok(outcome) = &mut member_result.outcome {
                group_entries.insert(key.clone(), Rc::new(group_entry_of(cx, key, outcome)));
            }
        }
        if differing(&earlier.group_entries, &group_entries).next().is_some() {
            dirty.add(Dependency::GroupEntries);
        }
        cx.group_entries = Tracked::new(group_entries);
        results
    }

    fn wait_together(&self, results: &mut MemberResults) {
        let parties = self.parties().filter_map(|key| results.get(key));
        let queries =
            BTreeSet::from_iter(parties.flat_map(|member_result| member_result.read_set.queries.iter().cloned()));
        for key in self.parties() {
            results
                .get_mut(key)
                .into_iter()
                .for_each(|member_result| member_result.read_set.queries.clone_from(&queries));
        }
    }
}

fn begin(cx: &Context, member: &Key) -> Option<MemberResult> {
    let (parent, reconciler) = (cx.world.get(member)?, for_kind(member.kind)?);
    let (outcome, read_set) = cx.view.tracked(|| reconcile_member(cx, reconciler, parent));
    Some(MemberResult { outcome, read_set, reservations: cx.allocator.take_reservations() })
}

/// The members, in the order in which they get free names and space: first those whose name is already in the ledger,
/// then the oldest.
fn members<'a>(cx: &Context<'a, '_>, on_groups: &HashSet<Key>) -> Vec<&'a Key> {
    let holders = cx.all_holders();
    let is_member = |key: &&Key| on_groups.contains(*key) || (key.kind.can_join_groups() && holders.holds_any(key));
    let staying = cx.dispositions().iter().filter(|(_, disposition)| disposition.is_staying()).map(|(key, _)| key);
    let mut members: Vec<&Key> = staying.filter(is_member).collect();
    let is_recorded = |key: &Key| {
        cx.world.tailnet_records(key).is_some_and(|held| held.services.keys().any(|id| cx.asks_for(key, id)))
    };
    members.sort_by_cached_key(|key| (!is_recorded(key), cx.world.get(key).map(|parent| parent.seniority().0)));
    members
}

pub fn is_or_was_on_a_group(world: &World, key: &Key) -> bool {
    key.kind.can_join_groups()
        && (world.get(key).is_some_and(|parent| parent.annotation(annotation::PROXY_GROUP).is_some())
            || world.children(key).any(|(child, _)| child.label(label::SERVICE_TYPE).is_some())
            || world.tailnet_records(key).is_some_and(|held| !held.services.is_empty()))
}

/// A free name goes to the first member that could use it. A member that is invalid, or that the tailnet refused, gets
/// none.
fn reconcile_member(cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<Outcome, NotReadyReason> {
    rules::check(cx, reconciler, parent)?;
    conflicts::check_service(cx, &parent.key)?;
    let outcome = reconcile_permitted(cx, reconciler, parent);
    if matches!(outcome, Ok(_) | Err(NotReadyReason::Waiting(_))) {
        for name in cx.names_of(&parent.key) {
            cx.allocator.reserve_name(name, &parent.key);
        }
    }
    if let Some(publication) = outcome.as_ref().ok().and_then(|outcome| outcome.wanted.publication.as_ref()) {
        cx.allocator.note_try(&publication.id, &parent.key);
    }
    outcome
}

/// A name is handed over only if the new holder can use it and the old holder gets another. Cancelling one handover can
/// cancel those that depend on it.
fn call_off_failed_handovers(cx: &mut Context, mut handovers: Vec<Handover>, outcomes: &mut MemberResults) {
    let is_served = |outcomes: &MemberResults, key: &Key| {
        let publication = outcomes.get(key).and_then(|it| it.outcome.as_ref().ok()?.wanted.publication.as_ref());
        publication.is_some_and(|it| it.established)
    };
    while let Some(failed) =
        handovers.iter().position(|it| !is_served(outcomes, &it.old_holder) || !is_served(outcomes, &it.new_holder))
    {
        let Handover { id, old_holder, new_holder } = handovers.swap_remove(failed);
        cx.holders.edit().give(&id, &old_holder);
        if let Some(MemberResult { outcome: outcome @ Ok(_), .. }) = outcomes.get_mut(&new_holder) {
            *outcome = Err(NotReadyReason::Waiting(format!("{old_holder} to give up the name {}", id.hostname())));
        }
    }
}

/// A member that moves to its own proxy stays on its group until that proxy exists, unless both need the same name.
fn group_entry_of(cx: &Context, member: &Key, Outcome { wanted, group_entry, .. }: &mut Outcome) -> GroupConfigEntry {
    let lacks_its_proxy = !wanted.replicas.is_empty()
        && !cx.world.children(member).any(|(child, _)| child.key.kind == Kind::StatefulSet)
        && !cx.held_services(member).iter().any(|id| wanted.has_device_named(id));
    if lacks_its_proxy { GroupConfigEntry::AsBefore } else { std::mem::take(group_entry) }
}

/// Runs a resource's reconciler, unless it breaks its namespace's rule, its last write failed or it must wait for a name.
pub fn reconcile(cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<Outcome, NotReadyReason> {
    rules::check(cx, reconciler, parent)?;
    reconcile_permitted(cx, reconciler, parent)
}

fn reconcile_permitted(cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<Outcome, NotReadyReason> {
    if let Some(failure) = cx.world.failure(&parent.key) {
        return Err(NotReadyReason::Failed(failure.message.clone()));
    }
    conflicts::check_devices(cx, &parent.key)?;
    let outcome = reconciler.reconcile(cx, parent);
    if matches!(outcome, Ok(_) | Err(NotReadyReason::Waiting(_))) {
        rules::reserve_a_place(cx, &parent.key)?;
    }
    let mut outcome = outcome?;
    disruption_budget::add(cx.view, parent, &mut outcome.wanted);
    if let Some(warning) =
        outcome.wanted.workload().and_then(|workload| pod_security::warning(cx.world, &workload.value))
    {
        cx.warn(&parent.key, warning);
    }
    Ok(outcome)
}
