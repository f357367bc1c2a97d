//! Switching something off closes it and opens nothing. Switching it on opens it and closes nothing.
//!
//! In both cases the object moves between a cluster's site and the site of unapplied files, and the change in that
//! second site is dropped.

use super::outcome::Outcome;
use crate::access::{Action, Entry};
use crate::api::{Key, Kind};
use crate::reconcilers::exposures::exposure::{Exposure, Way};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// Each exposure has the index of the outcome that it comes from.
type ByName = HashMap<(Kind, Arc<str>), Vec<(usize, Exposure)>>;

pub fn cancel(outcomes: &mut [Outcome]) {
    if outcomes.iter().all(|outcome| !outcome.is_idle) {
        return;
    }
    let (mut departed, mut opened) = (ByName::new(), ByName::new());
    for (index, outcome) in outcomes.iter().enumerate() {
        let add = |all: &mut ByName, Entry { exposure, .. }: &Entry| {
            all.entry(name_of(exposure)).or_default().push((index, exposure.clone()));
        };
        // An object that is not pruned has left the files too, although it does not close.
        let closed = outcome.review.changes.iter().filter(|it| it.action == Action::Close).map(|change| &change.entry);
        let staying = outcome.review.exposures.iter().filter(|it| outcome.gone.contains(&it.exposure.resource));
        closed.chain(staying).for_each(|entry| add(&mut departed, entry));
        outcome.review.changes.iter().filter(|it| it.action == Action::Open).for_each(|it| add(&mut opened, &it.entry));
    }
    for (index, outcome) in outcomes.iter_mut().enumerate().filter(|(_, outcome)| outcome.is_idle) {
        let elsewhere = |all: &ByName, exposure: &Exposure, is_it: &dyn Fn(&Exposure) -> bool| {
            all.get(&name_of(exposure)).into_iter().flatten().any(|(from, other)| *from != index && is_it(other))
        };
        let mut moved = BTreeSet::<Key>::new();
        outcome.review.changes.retain(|change| {
            let exposure = &change.entry.exposure;
            let has_moved = match change.action {
                Action::Open => {
                    elsewhere(&departed, exposure, &|old| is_same_way(exposure, old) && opens_no_more(exposure, old))
                }
                Action::Close => elsewhere(&opened, exposure, &|new| is_same_way(exposure, new)),
                Action::Change => false,
            };
            moved.extend(has_moved.then(|| exposure.resource.clone()));
            !has_moved
        });
        outcome.review.changes.iter().for_each(|change| _ = moved.remove(&change.entry.exposure.resource));
        outcome.review.retain(|key| !moved.contains(key));
        outcome.plan.resources.retain(|key, _| !moved.contains(key));
        outcome.diagnostics.retain(|diagnostic| diagnostic.object.as_ref().is_none_or(|key| !moved.contains(key)));
    }
}

/// Namespaces and default hostnames are not compared, since they come from the pointer that has been added or removed.
fn name_of(exposure: &Exposure) -> (Kind, Arc<str>) {
    (exposure.resource.kind, exposure.resource.name.clone())
}

fn is_same_way(one: &Exposure, other: &Exposure) -> bool {
    let destination = |exposure: &Exposure| {
        let name = exposure.to.name.clone().unwrap_or_default();
        let is_in_cluster = matches!(exposure.way, Way::Web | Way::Service);
        if is_in_cluster { name.rsplit('/').next().unwrap_or_default().to_owned() } else { name }
    };
    (one.way, one.port, &one.path, destination(one)) == (other.way, other.port, &other.path, destination(other))
}

fn opens_no_more(new: &Exposure, old: &Exposure) -> bool {
    (old.is_public || !new.is_public) && new.tags.iter().all(|tag| old.tags.contains(tag))
}
