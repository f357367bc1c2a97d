//! `--max-removals`. One wrong edit can disown many resources at once, so if there are more than the limit, no teardown
//! starts.

use crate::api::Key;
use crate::api::names::finalizer;
use crate::reconcilers::{Disposition, Dispositions, ResourceState, TeardownCause, for_kind};
use crate::text::{counted, listed};
use crate::world::{ReadGap, Role, View};
use std::collections::BTreeMap;

/// Whether a teardown would remove more than a finalizer or a status.
pub fn owns_anything(view: &View, key: &Key) -> bool {
    view.world.children(key).any(|(_, role)| !matches!(role, Role::Pod(_)))
        || view.world.tailnet_records(key).is_some()
        || view.world.get(key).is_some_and(|it| it.meta.finalizers.iter().any(|name| finalizer::is_of_a_member(name)))
}

pub fn is_counted(view: &View, key: &Key, cause: TeardownCause) -> bool {
    let shares = for_kind(key.kind).is_some_and(|reconciler| reconciler.shares_children());
    matches!(cause, TeardownCause::Disowned | TeardownCause::Orphaned) && !shares && owns_anything(view, key)
}

/// Teardowns that share one limit.
#[derive(Default)]
struct Pool {
    starting: Vec<(Key, TeardownCause)>,
    begun: usize,
}

impl Pool {
    fn total(&self) -> usize {
        self.starting.len() + self.begun
    }
}

/// Holds every counted teardown while some resource's disposition is unknown, since the limit may yet be exceeded.
pub fn await_the_count(view: &View, dispositions: &mut Dispositions) {
    for (key, disposition) in dispositions.iter_mut() {
        if matches!(*disposition, Disposition::TearDown(cause) if is_counted(view, key, cause))
            && !view.world.history().removals.contains_key(key)
        {
            *disposition = Disposition::Hold(ResourceState::waiting("the count of teardowns for --max-removals"));
        }
    }
}

/// A namespace that exceeds the limit by itself is held alone. All other namespaces share one limit.
pub fn apply(view: &View, dispositions: &mut Dispositions) {
    let mut by_namespace: BTreeMap<String, Pool> = BTreeMap::new();
    for key in view.world.history().removals.keys() {
        by_namespace.entry(key.namespace.to_string()).or_default().begun += 1;
    }
    for (key, disposition) in dispositions.iter() {
        if let Disposition::TearDown(cause) = *disposition
            && is_counted(view, key, cause)
            && !view.world.history().removals.contains_key(key)
        {
            by_namespace.entry(key.namespace.to_string()).or_default().starting.push((key.clone(), cause));
        }
    }
    let everything = by_namespace.values().map(Pool::total).sum();
    let mut shared = Pool::default();
    for (namespace, mut pool) in by_namespace {
        if !namespace.is_empty() && pool.total() > view.world.settings.max_removals {
            hold(view, dispositions, pool, &format!(" in the namespace {namespace}"), everything);
        } else {
            shared.starting.append(&mut pool.starting);
            shared.begun += pool.begun;
        }
    }
    if shared.total() > view.world.settings.max_removals {
        hold(view, dispositions, shared, "", everything);
    }
}

/// `everything` is the value of the limit that would let every teardown go ahead.
fn hold(view: &View, dispositions: &mut Dispositions, pool: Pool, place: &str, everything: usize) {
    if pool.starting.is_empty() {
        return;
    }
    let orphans = pool.starting.iter().filter(|(_, cause)| *cause == TeardownCause::Orphaned).count();
    let causes = [
        (orphans, "whose parent is gone"),
        (pool.starting.len() - orphans, "no longer ours"),
        (pool.begun, "already begun"),
    ];
    let causes = listed(causes.iter().filter(|(count, _)| *count > 0).map(|(count, cause)| format!("{count} {cause}")));
    view.note(&ReadGap::failed(format!(
        "held back {}{place}, more than --max-removals {} allows ({causes}); mend the cause, or pass --max-removals {everything}",
        counted(pool.total(), "teardown"),
        view.world.settings.max_removals,
    )));
    for (key, cause) in pool.starting {
        let why = match for_kind(key.kind) {
            Some(reconciler) if cause == TeardownCause::Disowned => reconciler.why_disowned(),
            _ => "it is gone",
        };
        dispositions.insert(
            key,
            Disposition::Hold(ResourceState::waiting(format!("a higher --max-removals before its teardown: {why}"))),
        );
    }
}
