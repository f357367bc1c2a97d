//! Plans one round: each resource that a change can affect, then what belongs to none, then the ledger.

use super::cache::{LastPlan, LastPlans, PlanCache, UnownedCache};
use super::planner::{InFlight, Planner};
use super::rollout::waves::RolloutState;
use super::{Options, Resource, Round};
use crate::api::description::Listed;
use crate::api::{Key, Kind};
use crate::reconcilers::{
    self, Context, Disposition, Dispositions, Endpoint, ExposureSet, MemberResult, MemberWork, Outcome, Pass,
    ResourceState, Tables,
};
use crate::workloads::NotReadyReason;
use crate::world::{DirtySet, Ledger, Memo, ReadGap, View, World};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

pub fn round(world: &mut World, options: &Options, plan_cache: &mut PlanCache, in_flight: &InFlight) -> Round {
    plan_cache.catch_up(world);
    let (view, mut round) = (View::new(world, options.force), Round::default());
    match world.ledger() {
        Ok(ledger) if plan_cache.triage.update(&view, options, &mut plan_cache.dirty) => {
            plan_all(&view, ledger, options, plan_cache, in_flight, &mut round);
        }
        Ok(_) => plan_cache.invalidate_all(),
        Err(error) => view.note(&ReadGap::failed(error.to_string())),
    }
    // Kinds that are listed on request are left out, since the reconciler that asks for one reports its gap.
    let listed = world.listings().keys().filter(|id| id.kind.description().listed != Listed::OnRequest);
    listed.filter_map(|id| world.unreadable(id.kind)).chain(world.facts().outdated()).for_each(|gap| view.note(gap));
    let found = view.take_side_results();
    let gaps = Rc::unwrap_or_clone(found.gaps);
    Round { queries: found.queries, gaps, wake: found.wake, awaits_outside: found.awaits_outside, ..round }
}

/// The steps of a round, in the order in which each needs the results of the one before:
///
/// 1. Names are settled first, since a resource that does not hold its name must not be set up.
/// 2. Reservations from earlier rounds are restored before any reconciler can hand out the same port or name again.
/// 3. The members of ProxyGroups are reconciled before the groups, whose config is made from what the members want.
/// 4. Gateways' configs are compiled before routes are planned, since a route's status says whether it is in them.
/// 5. Resources are planned before leftovers and the ledger, which depend on what the resources keep.
/// 6. Restart waves advance last, once every resource has said whether it is back from its restart.
fn plan_all(
    view: &View,
    stored_ledger: &Ledger,
    options: &Options,
    cache: &mut PlanCache,
    in_flight: &InFlight,
    round: &mut Round,
) {
    let PlanCache { dirty, triage, tables, plans, waves, unowned, served_exposures, .. } = cache;
    round.gone.extend(plans.extract_if(|key, _| !triage.dispositions.contains_key(key)).map(|(key, _)| key));

    let mut cx = reconcilers::context(view, &triage.dispositions, &triage.claims);
    let pass = Pass::begin(&mut cx, &triage.on_groups, tables, dirty);
    let busy = Busy::new(in_flight, &pass);

    restore_reservations(&cx, plans, &busy, dirty);

    let member_results = pass.reconcile_members(&mut cx, tables, dirty, |key, dirty| {
        if busy.contains(key) || plans.get(key).is_some_and(|last| last.is_current(dirty)) {
            MemberWork::Skip(tables.group_entry_of(key))
        } else {
            MemberWork::Reconcile
        }
    });
    tables.resume_routing(&mut cx, dirty);

    let planner = Planner::new(cx, options, in_flight, stored_ledger, waves);
    let removed = round.gone.clone();
    let rollout_states = planner.plan_resources(&triage.dispositions, member_results, plans, &busy, dirty, round);
    planner.plan_unowned(stored_ledger, unowned, dirty, round);
    round.served_exposures = served_exposures.as_mut().map(|memo| planner.served_exposures(memo, dirty));
    *tables = Tables::left_by(planner.cx);

    for key in &removed {
        waves.set(key, None);
    }
    for (key, state) in rollout_states {
        waves.set(&key, state.map(|state| *state));
    }
    (cache.admitted, round.pending_waves) = waves.advance(view.world.settings.max_restarts);
    round.is_unfinished = !cache.admitted.is_empty();
}

/// The resources that cannot be planned in this round, because writes for them are under way.
struct Busy<'a> {
    in_flight: &'a InFlight,
    /// Resources that hand names to each other are planned together, so they are all busy if one is.
    handover_parties: HashSet<Key>,
}

impl<'a> Busy<'a> {
    fn new(in_flight: &'a InFlight, pass: &Pass) -> Busy<'a> {
        let mut handover_parties = HashSet::new();
        if pass.parties().any(|key| in_flight.contains_key(key)) {
            handover_parties.extend(pass.parties().cloned());
        }
        Busy { in_flight, handover_parties }
    }

    fn contains(&self, key: &Key) -> bool {
        self.in_flight.contains_key(key) || self.handover_parties.contains(key)
    }
}

/// A resource that is not planned again keeps the ports, names and space that its last plan reserved.
fn restore_reservations(cx: &Context, plans: &LastPlans, busy: &Busy, dirty: &DirtySet) {
    for (key, last) in plans.iter().filter(|(_, last)| !last.reservations.is_empty()) {
        if busy.contains(key) || last.is_current(dirty) {
            cx.allocator.restore(key, &last.reservations);
        }
    }
}

impl Planner<'_, '_> {
    /// Plans each resource whose last plan is out of date, and returns where each of those is in the rollouts.
    fn plan_resources(
        &self,
        dispositions: &Dispositions,
        mut member_results: HashMap<Key, MemberResult>,
        plans: &mut LastPlans,
        busy: &Busy,
        dirty: &DirtySet,
        round: &mut Round,
    ) -> Vec<(Key, Option<Box<RolloutState>>)> {
        let mut rollout_states = Vec::new();
        for (key, disposition) in dispositions {
            if busy.contains(key) {
                // The dirty set lasts for one round, so the next round cannot tell whether this plan is still current.
                if let Some(last) = plans.get_mut(key) {
                    last.is_reusable = false;
                }
            } else if let Some(last) = plans.get(key).filter(|last| last.is_current(dirty)) {
                self.cx.view.add_side_results(&last.read_set);
            } else {
                let (plan, rollout_state) = self.plan(key, disposition, member_results.remove(key), round);
                plans.insert(key.clone(), plan);
                rollout_states.push((key.clone(), rollout_state));
            }
        }
        rollout_states
    }

    /// Plans what belongs to no resource: leftovers on the tailnet, the Role that proxies share, and the ledger.
    fn plan_unowned(&self, stored_ledger: &Ledger, cache: &mut UnownedCache, dirty: &DirtySet, round: &mut Round) {
        let mut planned = Vec::new();
        if !self.cx.world.is_paused() || self.options.ignores_global_pause() {
            planned = self.leftovers(&mut cache.lost_keys, dirty, &mut round.notes);
            planned.extend(self.shared_rights(&mut cache.shared_rights, dirty, &mut round.notes));
            round.ledger = self.ledger_change(stored_ledger);
        }
        cache.lost_keys.end_round();
        cache.shared_rights.end_round();
        let reported = BTreeSet::from_iter(planned.iter().chain(&round.ledger).map(|resource| resource.key.clone()));
        round.gone.extend(cache.reported.difference(&reported).cloned());
        cache.reported = reported;
        round.resources.append(&mut planned);
    }

    /// Plans one resource, and adds it to `round`.
    fn plan(
        &self,
        key: &Key,
        disposition: &Disposition,
        member_result: Option<MemberResult>,
        round: &mut Round,
    ) -> (LastPlan, Option<Box<RolloutState>>) {
        let cx = &self.cx;
        let (outcome, read_set, mut reservations) = match member_result {
            Some(result) => (Some(result.outcome), result.read_set, result.reservations),
            None => Default::default(),
        };
        let (mut resource, read_set) = cx.view.continued(read_set, || self.resource(key, disposition, outcome));
        let mut rollout_state = resource.as_mut().and_then(|resource| resource.rollout.take());
        reservations.append(&mut cx.allocator.take_reservations());
        cx.view.add_side_results(&read_set);
        let ledger_entry = self.ledger_entry.take();

        // A plan that lacks an answer is discarded, and made again when the answer comes.
        if let Some(query) = read_set.queries.first().cloned() {
            let (for_others, read_set) = cx.view.continued(read_set, || self.for_others(key, disposition));
            cx.view.add_side_results(&read_set);
            let is_reusable = for_others.is_none();
            round.awaited.push((key.clone(), ResourceState::waiting(format!("an answer from {}", query.addressee()))));
            round.for_others.extend(for_others);
            if let Some(pending) = rollout_state.as_mut().and_then(|state| state.pending.as_mut()) {
                pending.is_tentative = true;
            }
            return (LastPlan { read_set, reservations, is_reusable }, rollout_state);
        }

        let edits_ledger = self.enter_in_ledger(key, ledger_entry);
        let has_changes = resource.as_ref().is_some_and(|resource| !resource.changes.is_empty());
        match resource {
            Some(resource) => round.resources.push(Resource { edits_ledger, ..resource }),
            None => round.gone.push(key.clone()),
        }
        // A teardown is planned in every round, since `--max-removals` counts those that a round reports.
        let is_reusable = !has_changes && !edits_ledger && !read_set.is_order_bound && !disposition.is_torn_down();
        if is_reusable {
            reservations.clear();
        }
        (LastPlan { read_set, reservations, is_reusable }, rollout_state)
    }

    /// The writes that must not wait for a resource's query: closings, and a group's entries for its members.
    fn for_others(&self, key: &Key, disposition: &Disposition) -> Option<Resource> {
        let (parent, reconciler) =
            (self.cx.world.get(key).filter(|_| disposition.is_served())?, reconcilers::for_kind(key.kind)?);
        let changes =
            self.if_complete(|| [self.closings(key), self.write_shared_config(reconciler, parent)].concat())?;
        (!changes.is_empty()).then(|| Resource { changes, ..Resource::new(key, ResourceState::Ready) })
    }

    fn resource(
        &self,
        key: &Key,
        disposition: &Disposition,
        member_result: Option<Result<Outcome, NotReadyReason>>,
    ) -> Option<Resource> {
        let cx = &self.cx;
        let (parent, reconciler) = (cx.world.get(key), reconcilers::for_kind(key.kind)?);
        let outcome = |parent| member_result.unwrap_or_else(|| reconcilers::reconcile(cx, reconciler, parent));
        let mut resource = match (disposition, parent) {
            (Disposition::Serve, Some(parent)) => {
                // A name is freed before the proxy that wants it gets a key.
                let reclaims = self.reclaim(key);
                let mut resource = self.serve(reconciler, parent, outcome(parent));
                resource.changes.splice(..0, reclaims);
                resource
            }
            (Disposition::ServeSharedConfig, Some(parent)) => {
                return self.serve_shared_config(reconciler, parent, outcome(parent));
            }
            (Disposition::TearDown(cause), _) => self.tear_down(reconciler, key, *cause),
            (Disposition::Hold(state), _) => {
                self.update_tailnet_records(key, None);
                let changes = if *state == ResourceState::Paused { Vec::new() } else { self.closings(key) };
                Resource { changes, ..Resource::new(key, state.clone()) }
            }
            (Disposition::NotOurs, _) => Resource { is_ours: false, ..Resource::new(key, ResourceState::Ready) },
            _ => return None,
        };
        if resource.is_stopped || matches!(disposition, Disposition::Hold(_)) {
            (resource.endpoints, resource.rollout) =
                (Endpoint::of_what_it_owns(cx, key), self.rollout_state_of_idle(key));
            reconcilers::quotas::rules::warning_of_what_is_kept(cx, key)
                .into_iter()
                .for_each(|warning| cx.warn(key, warning));
        }
        self.add_health_metrics(key, &mut resource.health_metrics);
        resource.warnings = cx.take_warnings(key);
        if let Some(parent) = parent.filter(|parent| !parent.is_deleting()) {
            resource.warnings.extend(reconcilers::misspelt(parent));
            resource
                .warnings
                .extend(reconcilers::idle_annotations(parent, resource.is_ours || reconciler.serves(cx.world, parent)));
            resource.warnings.extend(reconciler.doubt(cx.view, parent));
        }
        if cx.world.secrets_unreadable() {
            for change in &mut resource.changes {
                change.is_unchecked = change.object_key().is_some_and(|key| key.kind == Kind::Secret);
            }
        }
        (resource.is_ours || !resource.warnings.is_empty()).then_some(resource)
    }

    /// The served exposures that may have changed since the last round. They are only logged, so no query is made for
    /// them.
    fn served_exposures(&self, memo: &mut Memo<()>, dirty: &DirtySet) -> Vec<(Key, Option<ExposureSet>)> {
        let (cx, mut served_exposures) = (&self.cx, Vec::new());
        for (key, _) in cx.dispositions().iter().filter(|(_, disposition)| **disposition != Disposition::NotOurs) {
            memo.get(cx.view, dirty, key, || served_exposures.push((key.clone(), reconcilers::served_for(cx, key))));
        }
        served_exposures.extend(memo.end_round().into_iter().map(|key| (key, None)));
        served_exposures
    }
}
