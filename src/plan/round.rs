//! Plans one round: each resource in turn, then what belongs to none, then the ledger.

use super::planner::Planner;
use super::{Options, Resource, Round, triage};
use crate::api::description::Listed;
use crate::api::{Key, Kind};
use crate::reconcilers::{self, Fate, Verdict};
use crate::world::{Gap, Ledger, View, World};
use std::cell::RefCell;

pub fn round(world: &World, options: &Options) -> Round {
    let live_ledger = match world.ledger() {
        Ok(ledger) => ledger,
        Err(error) => return Round { gaps: [Gap::failed(error.to_string())].into(), ..Round::default() },
    };
    let view = View::new(world, options.force);
    let fates = triage::decide(&view, options);
    let (cx, outcomes) = reconcilers::begin_pass(&view, &fates);
    let ledger =
        RefCell::new(Ledger { owner_id: world.recorded_owner_id().unwrap_or_default(), ..live_ledger.clone() });
    let (created, device_users, tag_lists) = Default::default();
    let planner = Planner { cx, outcomes, options, ledger, created, device_users, tag_lists };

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
    Round {
        needs: view.needs.take(),
        gaps: view.gaps.take(),
        wake: view.wake.get(),
        awaits_tailnet: view.awaits_tailnet.get(),
        ..round
    }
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
            let reconciler = reconcilers::for_kind(key.kind)?;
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
}
