//! Finds the workloads whose Pods a selector picks.

use super::pods::Pods;
use super::surroundings::Surroundings;
use crate::api::{Key, Kind, Pairs};
use serde::Deserialize;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Workloads {
    all: Vec<(Key, Pods)>,
    /// Indices into `all`, by namespace, label and value.
    by_label: HashMap<(Arc<str>, String, String), Vec<usize>>,
    /// By namespace, the workloads with a label whose value is an unresolved variable, which may match any selector.
    with_variables: HashMap<Arc<str>, Vec<usize>>,
}

#[derive(Default, Deserialize)]
struct Summary {
    pods: Pods,
}

impl Workloads {
    pub fn of(surroundings: &Surroundings) -> Workloads {
        let mut workloads = Workloads::default();
        for object in Kind::all().filter(|kind| kind.makes_pods()).flat_map(|kind| surroundings.all(kind)) {
            let (pods, place) = (object.read::<Summary>().unwrap_or_default().pods, workloads.all.len());
            let namespace = &object.key.namespace;
            for (label, value) in &pods.labels {
                workloads.by_label.entry((namespace.clone(), label.clone(), value.clone())).or_default().push(place);
            }
            if pods.labels.values().any(|value| value.contains("${")) {
                workloads.with_variables.entry(namespace.clone()).or_default().push(place);
            }
            workloads.all.push((object.key.clone(), pods));
        }
        workloads
    }

    pub fn selected(&self, namespace: &Arc<str>, selector: &Pairs) -> Vec<&(Key, Pods)> {
        let with = |(label, value): (&String, &String)| {
            self.by_label.get(&(namespace.clone(), label.clone(), value.clone())).map_or(&[][..], Vec::as_slice)
        };
        let Some(fewest) = selector.iter().map(with).min_by_key(|places| places.len()) else { return Vec::new() };
        let mut places = [fewest, self.with_variables.get(namespace).map_or(&[][..], Vec::as_slice)].concat();
        places.sort_unstable();
        places.dedup();
        let has = |pods: &Pods, label: &String, wanted: &String| {
            // Two variables are taken to differ, or every app of one template would select all the others.
            pods.labels.get(label).is_some_and(|it| it == wanted || (it.contains("${") && !wanted.contains("${")))
        };
        let workloads = places.into_iter().map(|place| &self.all[place]);
        workloads.filter(|(_, pods)| selector.iter().all(|(label, wanted)| has(pods, label, wanted))).collect()
    }
}
