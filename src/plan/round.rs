//! Plans one round: each resource in turn, then what belongs to none, then the ledger.

use super::planner::Planner;
use super::{Change, Options, Resource, Round, triage};
use crate::api::description::Listed;
use crate::api::{Key, Kind, names};
use crate::reconcilers::{self, Fate, Verdict};
use crate::world::{Gap, Holdings, Ledger, View, World};
use std::cell::RefCell;
use std::collections::BTreeSet;

pub fn round(world: &World, options: &Options) -> Round {
    let live_ledger = match world.ledger() {
        Ok(ledger) => ledger,
        Err(error) => return Round { gaps: [Gap::failed(error.to_string())].into(), ..Round::default() },
    };
    let view = View::new(world);
    let fates = triage::decide(&view, options);
    let (cx, outcomes) = reconcilers::begin_pass(&view, &fates);
    let (ledger, created, frozen) = (RefCell::new(live_ledger.clone()), RefCell::default(), RefCell::default());
    let planner = Planner { cx, outcomes, options, ledger, created, frozen };

    let mut round = Round {
        resources: fates.iter().filter_map(|(key, fate)| planner.resource(key, fate)).collect(),
        ..Round::default()
    };
    if !world.is_paused() || options.ignores_global_pause() {
        round.resources.extend(planner.leftovers(&mut round.notes));
        round.ledger = planner.ledger_change(live_ledger);
    }
    // A reconciler that asks for a list accounts for its gap itself.
    for kind in world.listings.keys().filter(|kind| kind.description().listed != Listed::OnRequest) {
        if let Some(gap) = world.unreadable(*kind) {
            view.note(gap);
        }
    }
    Round { needs: view.needs.take(), gaps: view.gaps.take(), wake: view.wake.get(), ..round }
}

impl Planner<'_, '_> {
    fn resource(&self, key: &Key, fate: &Fate) -> Option<Resource> {
        let cx = &self.cx;
        let parent = cx.get(key);
        let mut resource = match (fate, parent, reconcilers::for_kind(key.kind)?) {
            (Fate::Serve, Some(parent), reconciler) => self.serve(reconciler, parent),
            (Fate::ServeSharedConfig, Some(parent), reconciler) => return self.serve_shared_config(reconciler, parent),
            (Fate::Leave(cause), _, reconciler) => self.tear_down(reconciler, key, *cause),
            (Fate::Hold(verdict), ..) => {
                self.update_holdings(key, None);
                Resource::new(key, verdict.clone())
            }
            (Fate::NotOurs, ..) => Resource { is_ours: false, ..Resource::new(key, Verdict::Ready) },
            _ => return None,
        };
        resource.warnings = cx.take_warnings(key);
        if let Some(parent) = parent.filter(|parent| !parent.is_deleting()) {
            resource.warnings.extend(reconcilers::misspelt(parent));
        }
        if cx.secrets_unreadable() {
            for change in &mut resource.changes {
                change.is_unchecked = change.object_key().is_some_and(|key| key.kind == Kind::Secret);
            }
        }
        (resource.is_ours || !resource.warnings.is_empty()).then_some(resource)
    }

    fn ledger_change(&self, held: &Ledger) -> Option<Resource> {
        let mut ledger = self.ledger.take();
        ledger.holdings.retain(|_, holdings: &mut Holdings| !holdings.is_empty());
        let in_use: BTreeSet<&str> = ledger.holdings.values().flat_map(Holdings::tailnets).collect();
        ledger.domains.retain(|tailnet, _| in_use.contains(tailnet.as_str()));
        let key = self.cx.local_key(Kind::ConfigMap, names::LEDGER);
        if let Some(failure) = self.failure(&key) {
            return Some(Resource::new(&key, failure));
        }
        let live = self.cx.get(&key);
        // The ID is pinned with the first entry, before anything on the tailnet bears it.
        if ledger.owner_id.is_empty() && !ledger.holdings.is_empty() {
            ledger.owner_id = self.cx.owner_id().to_owned();
        }
        let written = || ledger.write(&key.namespace, live.map(AsRef::as_ref));
        let change = match live {
            Some(live) if self.options.uninstalls() && ledger.holdings.is_empty() => {
                Change::delete(live, "nothing is left to record")
            }
            _ if ledger == *held => return None,
            Some(live) => Change::update(live, written(), "the record of what is ours on the tailnet changed"),
            None => Change::create(written(), "to record what is ours on the tailnet"),
        };
        Some(Resource { is_ours: false, changes: vec![change], ..Resource::new(&key, Verdict::Ready) })
    }
}
