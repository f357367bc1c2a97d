//! Whether the tool that applied an object would prune it.

use super::clusters::Renames;
use crate::input::{Idle, Placed, Revision, Unit};
use std::collections::HashMap;
use std::sync::Arc;

/// The pointers that each cluster still applies in the files, by cluster and title.
pub struct Owners {
    present: HashMap<(Arc<str>, String), Arc<Unit>>,
    renames: Renames,
}

impl Owners {
    pub fn of(files: &Revision, renames: &Renames) -> Owners {
        let reachable = files.units.iter().filter(|unit| unit.placement.idle != Some(Idle::Unreferenced));
        let entry = |unit: &Arc<Unit>| Some(((unit.owner.as_ref()?.cluster.clone(), unit.title.clone()), unit.clone()));
        Owners { present: reachable.filter_map(entry).collect(), renames: renames.clone() }
    }

    /// An object is deleted only if the nearest pointer that still exists prunes, and each removed pointer below that
    /// deletes its own objects.
    pub fn why_it_stays(&self, placed: &Placed) -> Option<String> {
        let nearest = placed.unit.owner.as_ref().filter(|_| placed.unit.placement.idle != Some(Idle::Unreferenced))?;
        if let Some(why) = nearest.protection_of(placed.item()) {
            return Some(format!("it {why}"));
        }
        for owner in nearest.chain() {
            let said = |why: &str| format!("{} {why}", owner.title);
            if let Some(unit) = self.present.get(&(self.renames.apply(&owner.cluster).clone(), owner.title.clone())) {
                let is_suspended = unit.placement.idle == Some(Idle::Suspended);
                let why = unit.owner.as_ref().and_then(|now| now.keeps_removed);
                return why.or(is_suspended.then_some("is below something suspended, so nothing is pruned")).map(said);
            }
            if let Some(why) = owner.protection.or(owner.keeps_on_deletion) {
                return Some(said(why));
            }
        }
        None
    }
}
