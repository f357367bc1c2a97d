//! Resources that are no longer ours because a setting changed or was lost, and not because anyone edited them.
//!
//! One typo would otherwise delete their devices, Tailscale Services and certificates. So the ledger remembers the values
//! that have made resources ours, and these are held until `cleanup --disowned` confirms.

use super::limit::owns_anything;
use crate::api::Key;
use crate::plan::Options;
use crate::reconcilers::{Disposition, Dispositions, ResourceState, TeardownCause, for_kind};
use crate::settings::{DEFAULT_LOAD_BALANCER, INGRESS_CLASS, Settings};
use crate::text::{counted, some_of};
use crate::world::{Ledger, ReadGap, View};
use std::collections::{BTreeMap, BTreeSet};

/// A setting's name and one of its values.
type Selection = (String, String);

fn default_class() -> Selection {
    (INGRESS_CLASS.to_owned(), "tailscale".to_owned())
}

fn in_effect(settings: &Settings) -> BTreeSet<Selection> {
    let mut all = BTreeSet::from([(INGRESS_CLASS.to_owned(), settings.ingress_class.clone())]);
    if settings.default_load_balancer {
        all.insert((DEFAULT_LOAD_BALANCER.to_owned(), "true".to_owned()));
    }
    all
}

fn recorded(ledger: &Ledger) -> BTreeSet<Selection> {
    let mut all = ledger.selecting.clone();
    if all.iter().all(|(name, _)| name != INGRESS_CLASS) {
        all.insert(default_class());
    }
    all
}

/// The former value of a setting under which this resource was ours, if it owns something and the present settings
/// disown it.
fn former_selection(view: &View, key: &Key, former: &BTreeSet<Selection>) -> Option<Selection> {
    let (parent, reconciler) = (view.world.get(key)?, for_kind(key.kind)?);
    let (name, value) = reconciler.selected_by(parent)?;
    let selection = (name.to_owned(), value);
    (former.contains(&selection) && !reconciler.serves(view.world, parent) && owns_anything(view, key))
        .then_some(selection)
}

pub fn hold(view: &View, options: &Options, dispositions: &mut Dispositions) {
    let is_confirmed = options.cleanup.as_ref().is_some_and(|cleanup| cleanup.disowned);
    // An offline review shows the end result of the change, so it holds nothing back.
    let Some(ledger) = view.world.ledger_heading().filter(|_| !is_confirmed && !view.world.is_offline()) else {
        return;
    };
    let (former, mut held) = (recorded(ledger), BTreeMap::<Selection, Vec<Key>>::new());
    for (key, _) in
        dispositions.iter().filter(|(_, disposition)| **disposition == Disposition::TearDown(TeardownCause::Disowned))
    {
        if let Some(selection) = former_selection(view, key, &former) {
            held.entry(selection).or_default().push(key.clone());
        }
    }
    for ((name, value), keys) in held {
        view.note(&ReadGap::failed(format!(
            "{name} is no longer {value:?}, which would tear down {} ({}); set it back, or confirm with `tsk8s cleanup --disowned`",
            counted(keys.len(), "resource"),
            some_of(&keys, 3),
        )));
        let state = ResourceState::waiting(format!("{name} to be {value:?} again, or for `tsk8s cleanup --disowned`"));
        for key in keys {
            dispositions.insert(key, Disposition::Hold(state.clone()));
        }
    }
}

/// The values of settings that the ledger should record.
pub fn selections(view: &View, dispositions: &Dispositions, held: &Ledger) -> BTreeSet<Selection> {
    let mut all = in_effect(&view.world.settings);
    let former = &recorded(held) - &all;
    if !former.is_empty() {
        let ours = dispositions.iter().filter(|(_, disposition)| **disposition != Disposition::NotOurs);
        all.extend(ours.filter_map(|(key, _)| former_selection(view, key, &former)));
    }
    if all.iter().filter(|(name, _)| name == INGRESS_CLASS).count() == 1 {
        all.remove(&default_class());
    }
    all
}
