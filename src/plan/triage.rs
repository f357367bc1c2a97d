//! Which resources are served, and which are torn down.

use super::Options;
use super::diff::status;
use super::removal::limit::{self, owns_anything};
use crate::api::{Key, Kind, Object, names};
use crate::reconcilers::{
    Claims, Disposition, Dispositions, Reconciler, ResourceState, TeardownCause, for_kind, is_or_was_on_a_group,
};
use crate::time::later;
use crate::world::{Answer, Dependency, DirtySet, Memo, Query, ReadGap, Role, View, differing, is_paused};
use std::collections::HashSet;

/// What is decided before any reconciler runs.
#[derive(Default)]
pub struct Triage {
    /// The disposition of each resource by itself, before `--max-removals` is applied.
    own_dispositions: Memo<Option<Disposition>>,
    pub dispositions: Dispositions,
    pub claims: Claims,
    pub on_groups: HashSet<Key>,
}

impl Triage {
    /// Returns false if a list is missing without which we cannot tell which resources are ours.
    pub fn update(&mut self, view: &View, options: &Options, dirty: &mut DirtySet) -> bool {
        let (mut dispositions, mut is_undecided, mut lacks_a_list) = (Vec::new(), false, false);
        for key in view.world.resources() {
            let Some(reconciler) = for_kind(key.kind) else { continue };
            let (mut names, mut is_on_a_group) = (None, false);
            let entry = self.own_dispositions.get(view, dirty, key, || {
                let disposition = disposition(view, options, key, reconciler)?;
                if disposition != Disposition::NotOurs {
                    names = view.world.get(key).map(|parent| reconciler.names(view.world, parent));
                    is_on_a_group = is_or_was_on_a_group(view.world, key);
                }
                Some(disposition)
            });
            view.add_side_results(&entry.read_set);
            if entry.read_set.is_incomplete() {
                is_undecided = true;
                lacks_a_list |= entry.read_set.queries.iter().any(|query| matches!(query, Query::List(_)));
                dispositions
                    .push((key.clone(), Disposition::Hold(ResourceState::waiting("an answer from the API server"))));
            } else {
                dispositions.extend(entry.value.clone().map(|disposition| (key.clone(), disposition)));
            }
            if entry.is_fresh {
                self.claims.set(key, names, dirty);
                _ = if is_on_a_group { self.on_groups.insert(key.clone()) } else { self.on_groups.remove(key) };
            }
        }
        for gone in self.own_dispositions.end_round() {
            self.claims.set(&gone, None, dirty);
            self.on_groups.remove(&gone);
        }
        let mut dispositions = Dispositions::from_iter(dispositions);
        for key in &options.only {
            if view.world.get(key).is_none() && !dispositions.contains_key(key) {
                view.note(&ReadGap::unchecked(format!("{key}, named by --only, does not exist")));
            }
        }
        crate::plan::removal::disowning::hold(view, options, &mut dispositions);
        if is_undecided {
            limit::await_the_count(view, &mut dispositions);
        }
        limit::apply(view, &mut dispositions);
        for key in differing(&self.dispositions, &dispositions) {
            dirty.add(Dependency::Key(key));
            dirty.add(Dependency::Within(key.kind, &key.namespace));
            dirty.add(Dependency::Dispositions);
        }
        self.dispositions = dispositions;
        !lacks_a_list
    }
}

fn disposition(view: &View, options: &Options, key: &Key, reconciler: &dyn Reconciler) -> Option<Disposition> {
    let parent = view.world.get(key);
    let is_served = parent.is_some_and(|parent| reconciler.is_served(view, parent, || owns_anything(view, key)));
    let bears_traces = |parent: &Object| {
        parent.has_our_finalizer()
            || (!parent.is_deleting()
                && status::edited(parent, &reconciler.retired(view.world, parent), view.world.now).is_some())
    };
    let involved = (is_served && !options.uninstalls())
        || owns_anything(view, key)
        || parent.is_some_and(|parent| bears_traces(parent));
    let in_scope = options.only.is_empty() || options.only.contains(key);
    if !involved {
        return (parent.is_some() && in_scope && options.cleanup.is_none()).then_some(Disposition::NotOurs);
    }
    let is_forbidden = options.cleanup.as_ref().is_some_and(|cleanup| cleanup.forbidden.contains(key));
    // Pausing does not protect a resource that breaks its namespace's rule.
    let is_paused = (parent.is_some_and(|parent| is_paused(parent)) && !is_forbidden)
        || (view.world.is_paused() && !options.ignores_global_pause());
    let cause = match parent {
        _ if !in_scope => None,
        Some(parent) if parent.is_deleting() => Some(TeardownCause::Deleted),
        _ if options.uninstalls() => Some(TeardownCause::Uninstall),
        Some(_) if is_forbidden => Some(TeardownCause::Forbidden),
        Some(_) if is_served => None,
        Some(_) => Some(TeardownCause::Disowned),
        None => Some(TeardownCause::Orphaned),
    };
    Some(match cause {
        None if !in_scope || options.cleanup.is_some() => {
            let holds_shared_config = parent.is_some_and(|parent| reconciler.holds_shared_config(parent));
            if holds_shared_config && is_served && !is_paused {
                Disposition::ServeSharedConfig
            } else {
                Disposition::OutOfScope
            }
        }
        _ if view.world.unreadable(key.kind).is_some() => {
            Disposition::Hold(ResourceState::waiting(format!("access to {}", key.kind.plural())))
        }
        _ if key.kind.is_served_gateway_api() && !view.world.is_listed(key.kind) && !view.world.is_offline() => {
            Disposition::Hold(ResourceState::waiting("TSK8S_GATEWAY=true, which the chart's gateway.enabled sets"))
        }
        _ if is_paused => Disposition::Hold(ResourceState::Paused),
        None => Disposition::Serve,
        Some(cause) => {
            objection(view, options, key, reconciler, cause).map_or(Disposition::TearDown(cause), Disposition::Hold)
        }
    })
}

/// Why a teardown may not start yet.
fn objection(
    view: &View,
    options: &Options,
    key: &Key,
    reconciler: &dyn Reconciler,
    cause: TeardownCause,
) -> Option<ResourceState> {
    if cause == TeardownCause::Orphaned && !reconciler.shares_children() {
        if view.world.settings.no_prune {
            return Some(ResourceState::waiting("its resource to come back, since --no-prune keeps orphans"));
        }
        let youngest = view
            .world
            .children(key)
            .filter(|(_, role)| !matches!(role, Role::Pod(_)))
            .filter_map(|(child, _)| child.meta.created)
            .max();
        let born = youngest.or_else(|| view.world.local(Kind::ConfigMap, names::LEDGER)?.meta.created);
        let grace = view.world.settings.orphan_grace;
        if let Some(due) = born.map(|born| later(born, grace)).filter(|due| !grace.is_zero() && !view.has_passed(*due))
        {
            return Some(ResourceState::waiting(format!(
                "{due:.0}, when --orphan-grace ends: it is gone, but a restore may bring it back"
            )));
        }
    }
    if cause == TeardownCause::Orphaned
        && !matches!(view.consult(Query::Absence(key.clone()), 0), Some((Answer::Flag(true), _)))
    {
        return Some(ResourceState::waiting("a fresh read to confirm that it is gone"));
    }
    if key.kind.is_custom() && cause != TeardownCause::Uninstall && !options.force {
        let crd = key.kind.crd();
        match view.ask(Query::CrdDeletion(key.kind), view.world.tick_of(key)) {
            Ok((Answer::Flag(true), _)) => {
                return Some(ResourceState::failed(format!(
                    "{crd} is being deleted, and with it every {}; pass --force if that is meant",
                    key.kind
                )));
            }
            Err(gap) if gap.is_failure() => {
                return Some(ResourceState::failed(format!("{}, so the teardown does not start", gap.why)));
            }
            _ => {}
        }
    }
    None
}
