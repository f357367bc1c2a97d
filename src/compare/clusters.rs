//! Which cluster of the base is which cluster of the files.

use crate::input::{Revision, Revisions};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The new name of each cluster whose entry point has moved.
#[derive(Clone, Default)]
pub struct Renames(BTreeMap<Arc<str>, Arc<str>>);

/// Each cluster that is named after its entry points, with their folders.
type Clusters = BTreeMap<Arc<str>, BTreeSet<Arc<str>>>;

fn clusters_of(revision: &Revision) -> Clusters {
    let mut clusters = Clusters::new();
    for unit in revision.units.iter().filter(|unit| !unit.objects.is_empty()) {
        if !unit.placement.is_destination && unit.placement.idle.is_none() {
            clusters.entry(unit.placement.cluster.clone()).or_default().insert(unit.placement.folder.clone());
        }
    }
    clusters
}

fn last_step(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or_default()
}

impl Renames {
    pub fn between(revisions: &Revisions) -> Renames {
        let Some(base) = &revisions.base else { return Renames::default() };
        let (mut old, mut new) = (clusters_of(base), clusters_of(&revisions.files));
        old.retain(|name, _| new.remove(name).is_none());
        let mut renames = BTreeMap::new();
        for (name, folders) in &old {
            let shares_a_folder = new.iter().find(|(_, others)| !folders.is_disjoint(others));
            let same = shares_a_folder.or_else(|| new.iter().find(|(other, _)| last_step(other) == last_step(name)));
            if let Some(other) = same.map(|(other, _)| other.clone()) {
                new.remove(&other);
                renames.insert(name.clone(), other);
            }
        }
        // If exactly one folder goes and one comes, that is taken for a rename, as git would.
        old.retain(|name, _| !renames.contains_key(name));
        if old.len() == 1 && new.len() == 1 {
            renames.extend(old.into_keys().zip(new.into_keys()));
        }
        Renames(renames)
    }

    /// The name that the files have for a cluster of the base.
    pub fn apply<'a>(&'a self, cluster: &'a Arc<str>) -> &'a Arc<str> {
        self.0.get(cluster).unwrap_or(cluster)
    }
}
