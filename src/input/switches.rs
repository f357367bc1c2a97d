//! What two revisions together show about what is applied, and that neither shows alone.

use super::deploy::{Deployment, Idle, Owner, Unit};
use std::collections::HashSet;

/// Marks as unapplied what was only presumed to be applied.
pub fn mark_idle(files: &mut Deployment, mut base: Option<&mut Deployment>) {
    // If one revision has Flux or Argo CD, files that the other revision merely holds are not applied.
    if files.has_entry_points || base.as_ref().is_some_and(|base| base.has_entry_points) {
        let units = files.units.iter_mut().chain(base.iter_mut().flat_map(|base| &mut base.units));
        units.filter(|unit| unit.placement.is_presumed).for_each(|unit| unit.placement.idle = Some(Idle::Unreferenced));
    }
    let Some(base) = base else { return };
    // A pointer that has lost its parent is switched off, although by itself it looks like an entry point.
    let (old, new) = (children(base, |_| true), children(files, |_| true));
    // A pointer that gains a parent which already existed is switched on. A new parent only takes over what was
    // applied.
    let old_entries = HashSet::<_>::from_iter(applied_owners(base).filter(|owner| owner.parent.is_none()).map(name_of));
    let adopted = children(files, |top| old_entries.contains(&name_of(top)));
    switch_off(files, &(&old - &new));
    switch_off(base, &(&adopted - &old));
}

/// Its kind and name. Its namespace may come from its parent.
fn name_of(owner: &Owner) -> (String, String) {
    let mut steps = owner.title.split('/').map(str::to_owned);
    (steps.next().unwrap_or_default(), steps.next_back().unwrap_or_default())
}

fn applied_owners(deployment: &Deployment) -> impl Iterator<Item = &Owner> {
    let applied = deployment.units.iter().filter(|unit| unit.placement.idle != Some(Idle::Unreferenced));
    applied.filter_map(|unit| unit.owner.as_deref())
}

/// The pointers that another applies, below the entry points that `is_wanted` chooses.
fn children(deployment: &Deployment, is_wanted: impl Fn(&Owner) -> bool) -> HashSet<(String, String)> {
    let children = applied_owners(deployment).filter(|owner| owner.parent.is_some());
    children.filter(|owner| owner.chain().last().is_some_and(&is_wanted)).map(name_of).collect()
}

/// Also the kustomization or file that holds such an entry point, unless it holds another.
fn switch_off(deployment: &mut Deployment, entry_points: &HashSet<(String, String)>) {
    let top_of = |unit: &Unit| unit.owner.as_ref()?.chain().last().map(|top| (name_of(top), top.applied_by.clone()));
    let (off, on): (Vec<_>, Vec<_>) =
        deployment.units.iter().filter_map(top_of).partition(|(name, _)| entry_points.contains(name));
    let holders = |tops: Vec<(_, String)>| HashSet::<String>::from_iter(tops.into_iter().map(|(_, holder)| holder));
    let holders = &holders(off) - &holders(on);
    for unit in &mut deployment.units {
        let is_off =
            top_of(unit).map_or_else(|| holders.contains(&unit.title), |(name, _)| entry_points.contains(&name));
        if is_off {
            unit.placement.idle = Some(Idle::Unreferenced);
        }
    }
}
