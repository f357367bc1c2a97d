//! Plans one round: each resource that a change can affect, then what belongs to none, then the ledger.

use super::cache::{LastPlan, PlanCache};
use super::planner::{InFlight, Planner};
use super::rollout::waves::RolloutState;
use super::{Options, Resource, Round};
use crate::api::description::Listed;
use crate::api::{Key, Kind};
use crate::reconcilers::{
    self, Disposition, Endpoint, ExposureSet, MemberResult, MemberWork, Outcome, Pass, ResourceState, Tables,
};
use crate::workloads::NotReadyReason;
use crate::world::{Dependency, DirtySet, Ledger, Memo, ReadGap, View, World};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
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
    // A reconciler that asks for a list accounts for its gap itself.
    let is_used = |kind: Kind| kind != Kind::DisruptionBudget || world.settings.disruption_budgets;
    let listed = world.listings.keys().filter(|kind| kind.description().listed != Listed::OnRequest && is_used(**kind));
    listed.filter_map(|kind| world.unreadable(*kind)).chain(world.facts.outdated()).for_each(|gap| view.note(gap));
    let found = view.take_side_results();
    let gaps = Rc::unwrap_or_clone(found.gaps);
    Round { queries: found.queries, gaps, wake: found.wake, awaits_outside: found.awaits_outside, ..round }
}

fn plan_all(
    view: &View,
    held: &Ledger,
    options: &Options,
    plan_cache: &mut PlanCache,
    in_flight: &InFlight,
    round: &mut Round,
) {
    let PlanCache { dirty, triage, tables, plans, waves, .. } = plan_cache;
    let mut cx = reconcilers::context(view, &triage.dispositions, &triage.claims);
    let pass = Pass::begin(&cx, &triage.on_groups, tables, dirty);
    let mut parties = HashSet::new();
    if pass.parties().any(|key| in_flight.contains_key(key)) {
        parties.extend(pass.parties().cloned());
    }
    let is_occupied = |key: &Key| in_flight.contains_key(key) || parties.contains(key);
    round.gone.extend(plans.extract_if(|key, _| !triage.dispositions.contains_key(key)).map(|(key, _)| key));
    for (key, last) in plans.iter().filter(|(_, last)| !last.reservations.is_empty()) {
        if is_occupied(key) || last.is_current(dirty) {
            cx.keep_reservations(key, &last.reservations);
        }
    }
    let mut member_result = pass.reconcile_members(&mut cx, tables, dirty, |key, dirty| {
        let is_skipped = is_occupied(key) || plans.get(key).is_some_and(|last| last.is_current(dirty));
        if is_skipped { MemberWork::Skip(tables.group_entry_of(key)) } else { MemberWork::Reconcile }
    });

    let ledger = RefCell::new(Ledger { owner_id: view.recorded_owner_id().unwrap_or_default(), ..held.clone() });
    let (ledger_entry, device_users, tag_lists, reclaimed, renamed_to) = Default::default();
    let planner =
        Planner { cx, options, in_flight, ledger, ledger_entry, device_users, tag_lists, waves, reclaimed, renamed_to };
    let mut rollout_states = Vec::from_iter(round.gone.iter().map(|key| (key.clone(), None)));
    for (key, disposition) in &triage.dispositions {
        match plans.get_mut(key) {
            // It misses this round's changes.
            Some(last) if is_occupied(key) => last.is_reusable = false,
            None if is_occupied(key) => {}
            Some(last) if last.is_current(dirty) => view.add_side_results(&last.read_set),
            _ => {
                let (plan, rollout_state) = planner.plan(key, disposition, member_result.remove(key), round);
                plans.insert(key.clone(), plan);
                rollout_states.push((key.clone(), rollout_state));
            }
        }
    }

    let mut unowned = Vec::new();
    if !view.is_paused() || options.ignores_global_pause() {
        unowned = planner.leftovers(&mut plan_cache.lost_keys, dirty, &mut round.notes);
        unowned.extend(planner.shared_rights(&mut plan_cache.shared_rights, dirty, &mut round.notes));
        round.ledger = planner.ledger_change(held);
    }
    plan_cache.lost_keys.end_round();
    plan_cache.shared_rights.end_round();
    let reported = BTreeSet::from_iter(unowned.iter().chain(&round.ledger).map(|resource| resource.key.clone()));
    round.gone.extend(plan_cache.unowned.difference(&reported).cloned());
    plan_cache.unowned = reported;
    round.resources.append(&mut unowned);
    round.served_exposures = plan_cache.served_exposures.as_mut().map(|memo| planner.served_exposures(memo, dirty));
    *tables = Tables::left_by(planner.cx);

    rollout_states
        .into_iter()
        .for_each(|(key, rollout_state)| waves.set(&key, rollout_state.map(|rollout_state| *rollout_state)));
    (plan_cache.admitted, round.pending_waves) = waves.advance(view.settings.max_restarts);
    round.is_unfinished = !plan_cache.admitted.is_empty();
}

impl Planner<'_, '_> {
    /// Adds the resource to `round`.
    fn plan(
        &self,
        key: &Key,
        disposition: &Disposition,
        member_result: Option<MemberResult>,
        round: &mut Round,
    ) -> (LastPlan, Option<Box<RolloutState>>) {
        let cx = &self.cx;
        let (outcome, read_set, mut reservations) = member_result
            .map(|member_result| (Some(member_result.outcome), member_result.read_set, member_result.reservations))
            .unwrap_or_default();
        let (mut resource, read_set) = cx.continued(read_set, || self.resource(key, disposition, outcome));
        let mut rollout_state = resource.as_mut().and_then(|resource| resource.rollout.take());
        reservations.append(&mut cx.take_reservations());
        cx.add_side_results(&read_set);
        let entry = self.ledger_entry.take();
        if let Some(query) = read_set.queries.first() {
            let for_others = self.for_others(key, disposition);
            let is_reusable = for_others.is_none();
            round.awaited.push((key.clone(), ResourceState::waiting(format!("an answer from {}", query.addressee()))));
            round.for_others.extend(for_others);
            rollout_state
                .iter_mut()
                .flat_map(|rollout_state| &mut rollout_state.pending)
                .for_each(|pending| pending.is_tentative = true);
            return (LastPlan { read_set, reservations, is_reusable }, rollout_state);
        }
        let edits_ledger = self.enter_in_ledger(key, entry);
        let has_changes = resource.as_ref().is_some_and(|resource| !resource.changes.is_empty());
        match resource {
            Some(resource) => round.resources.push(Resource { edits_ledger, ..resource }),
            None => round.gone.push(key.clone()),
        }
        // The brake counts a teardown for as long as it is reported.
        let is_reusable = !has_changes && !edits_ledger && !read_set.is_order_bound && !disposition.is_torn_down();
        (
            LastPlan { read_set, reservations: if is_reusable { Vec::new() } else { reservations }, is_reusable },
            rollout_state,
        )
    }

    /// While a resource waits for an answer, what it closes and the entries that it holds for others do not.
    fn for_others(&self, key: &Key, disposition: &Disposition) -> Option<Resource> {
        let (parent, reconciler) =
            (self.cx.get(key).filter(|_| disposition.is_served())?, reconcilers::for_kind(key.kind)?);
        let (changes, read_set) =
            self.cx.tracked(|| [self.closings(key), self.write_shared_config(reconciler, parent)].concat());
        self.cx.add_side_results(&read_set);
        (!changes.is_empty() && !read_set.is_incomplete())
            .then(|| Resource { changes, ..Resource::new(key, ResourceState::Ready) })
    }

    fn resource(
        &self,
        key: &Key,
        disposition: &Disposition,
        member_result: Option<Result<Outcome, NotReadyReason>>,
    ) -> Option<Resource> {
        let cx = &self.cx;
        let (parent, reconciler) = (cx.get(key), reconcilers::for_kind(key.kind)?);
        if parent.is_some_and(|parent| reconciler.holds_shared_config(parent)) {
            cx.read(Dependency::GroupEntries);
        }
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
                .extend(reconcilers::idle_annotations(parent, resource.is_ours || reconciler.serves(cx, parent)));
            resource.warnings.extend(reconciler.doubt(cx, parent));
        }
        if cx.secrets_unreadable() {
            for change in &mut resource.changes {
                change.is_unchecked = change.object_key().is_some_and(|key| key.kind == Kind::Secret);
            }
        }
        (resource.is_ours || !resource.warnings.is_empty()).then_some(resource)
    }

    /// Those that may differ from the last round's. They are for the log, so nothing is asked for their sake.
    fn served_exposures(&self, memo: &mut Memo<()>, dirty: &DirtySet) -> Vec<(Key, Option<ExposureSet>)> {
        let (cx, mut served_exposures) = (&self.cx, Vec::new());
        for (key, _) in cx.dispositions().iter().filter(|(_, disposition)| **disposition != Disposition::NotOurs) {
            memo.get(cx, dirty, key, || served_exposures.push((key.clone(), reconcilers::served_for(cx, key))));
        }
        served_exposures.extend(memo.end_round().into_iter().map(|key| (key, None)));
        served_exposures
    }
}
