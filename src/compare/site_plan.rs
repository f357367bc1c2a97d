//! Plans one site: first what is pending without the files, and then what the files add.
//!
//! The Tailscale clients keep the live cluster's configuration, so no file can send credentials elsewhere.

use super::behind::{self, Sides};
use super::comparison::{CompareError, Comparison};
use super::outcome::Outcome;
use super::preparation::{Prepared, PreparedSite};
use super::{diagnostics, pruning};
use crate::access::{Devices, Judge, Review, Surroundings};
use crate::api::{FieldError, Kind, names};
use crate::engine::{Live, preview};
use crate::input::{self, Manifests};
use crate::plan::{Plan, diff};
use crate::reconcilers::ResourceState;
use crate::render::Report;
use crate::settings::{Overrides, Settings};
use crate::workloads::{NotReadyReason, Warning};
use crate::world::World;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;

/// `lender` is the site whose cluster this one's objects would join.
pub async fn plan(
    comparison: &Comparison<'_>,
    prepared: &Prepared,
    site: &PreparedSite,
    lender: Option<&Sides>,
) -> Result<(Outcome, Sides), CompareError> {
    let (live, options) = (comparison.live.filter(|_| site.is_live), comparison.options);
    let overrides = Overrides { namespace: site.operator_namespace.clone(), ..comparison.overrides.clone() };
    let mut outcome = Outcome::new(site);
    let mut world = starting_world(comparison, site, &overrides, &mut outcome)?;

    let mut before = world.clone();
    let mut existing = preview(&mut world, options, live).await;
    before.learn_from(&world);
    world.history = Default::default();

    let removals = pruning::removals(comparison.revisions, &prepared.owners, site);
    outcome.diagnostics.extend(input::lay(&mut world, &site.after, &installed_crds(live, &site.after).await));
    removals
        .deleted
        .iter()
        .filter(|key| !Surroundings::holds(key.kind) || key.kind.is_served_gateway_api())
        .for_each(|key| _ = input::delete(&mut world, key));
    let deleted = comparison.deletions.iter().filter(|key| input::delete(&mut world, key) || before.get(key).is_some());
    outcome.deleted = deleted.cloned().collect();
    refresh_settings(&mut world, &overrides, site, &mut outcome)?;
    let [old, new] = behind::snapshots(comparison, site, (&before, &mut world), &removals.deleted, lender);
    if live.is_some() {
        existing.add_what_the_cluster_shows(&before);
    }
    before.settings = world.settings.clone();
    let mut plan = preview(&mut world, options, live).await;
    drop(world);
    leave_earlier_restarts(&mut plan, &existing);

    let served = old.served();
    let earlier = old.as_requested(&existing, &served);
    let sides = Sides { after: new.requested_since(&old, &plan, &earlier), before: earlier };
    let devices = match live {
        Some(_) => Devices::InTheCluster,
        // `access` lists what the files hold, and cannot tell whether their devices exist yet.
        None if comparison.lists_everything => Devices::Unknown,
        None => Devices::Of(Rc::new(sides.before.resources().cloned().collect())),
    };
    let judge_by = |tailnets| Judge::new(&before, tailnets, comparison.from).knowing(devices.clone());
    let (judge, base_judge) = (judge_by(comparison.tailnets), comparison.base_tailnets.map(judge_by));
    let mut review =
        Review::of_files((&sides.before, base_judge.as_ref().unwrap_or(&judge)), (&sides.after, &judge), &plan);
    if lender.is_some() {
        behind::leave_borrowed(&mut review, site);
    }
    if live.is_some() {
        let mut pending = Review::between((&served, &judge), (&old.after(&existing), &judge), &existing);
        pending.findings.retain(|finding| !review.findings.contains(finding));
        set_apart(&mut plan, &mut existing, &site.after);
        plan.notes.extend(before.official_operator().map(|running| running.to_string()));
        let has_news = !existing.resources.is_empty() || !existing.gaps.is_empty() || !pending.marks().is_empty();
        outcome.existing = has_news.then(|| Box::new(Report { plan: existing, review: pending, ..Report::default() }));
    } else if site.before.is_some() {
        leave_earlier_warnings(&mut plan, &existing);
        plan.notes.retain(|note| !existing.notes.contains(note));
    }
    plan.notes.extend(removals.notes);
    (outcome.plan, outcome.review) = (plan, review);
    diagnostics::locate(comparison, site, &mut outcome);
    behind::account_for_doubts(comparison, prepared, site, &sides, &mut outcome);
    outcome.fronts = [&sides.before, &sides.after].into_iter().flat_map(|side| side.reached.names.clone()).collect();
    outcome.add_origins(comparison, prepared, site);
    Ok((outcome, sides))
}

/// The live cluster, or an empty one with the base applied.
fn starting_world(
    comparison: &Comparison,
    site: &PreparedSite,
    overrides: &Overrides,
    outcome: &mut Outcome,
) -> Result<World, CompareError> {
    let mut empty = World::new(Settings::resolve(overrides, None, None)?, comparison.world.now);
    let both = site.before.iter().chain([&site.after]);
    empty.in_files = Some(Arc::new(both.flat_map(|manifests| manifests.objects.keys().cloned()).collect()));
    if let Some(before) = &site.before {
        outcome.base_diagnostics =
            [before.diagnostics.clone(), input::lay(&mut empty, before, &BTreeMap::new())].concat();
        // Unusable settings in the base must not fail the files that mend them.
        let _ = empty.refresh_settings(overrides);
    }
    Ok(if site.is_live { comparison.world.clone() } else { empty })
}

fn refresh_settings(
    world: &mut World,
    overrides: &Overrides,
    site: &PreparedSite,
    outcome: &mut Outcome,
) -> Result<(), CompareError> {
    let Err(error) = world.refresh_settings(overrides) else { return Ok(()) };
    let settings = site.after.objects.get(&world.local_key(Kind::ConfigMap, names::SETTINGS));
    match settings {
        Some(manifest) if manifest.is_ours => {
            outcome.diagnostics.push(
                manifest.diagnostic(&FieldError::new(format!("data[{}]", error.name()), error.to_string()), true),
            );
        }
        // Errors in borrowed settings are reported by the lending site, and errors in the base are not reported.
        _ if settings.is_some() || !site.is_live => {}
        _ => return Err(error.into()),
    }
    Ok(())
}

async fn installed_crds(live: Option<&Live>, manifests: &Manifests) -> BTreeMap<Kind, serde_json::Value> {
    let Some(live) = live else { return BTreeMap::new() };
    let kinds: BTreeSet<Kind> = manifests.objects.keys().map(|key| key.kind).filter(|kind| kind.is_custom()).collect();
    let read = async |kind: Kind| Some((kind, live.cluster.get(&kind.crd()).await.ok()??.body()));
    futures::future::join_all(kinds.into_iter().map(read)).await.into_iter().flatten().collect()
}

/// A restart that waits for its turn without the files is not their doing.
fn leave_earlier_restarts(plan: &mut Plan, existing: &Plan) {
    for (key, resource) in &mut plan.resources {
        let earlier = existing.resources.get(key).and_then(|it| it.later.as_ref());
        if resource.later.take_if(|later| earlier.is_some_and(|it| diff::fields(it) == diff::fields(later))).is_some() {
            plan.pending_waves.waves.remove(key);
        }
    }
    if plan.pending_waves.waves.is_empty() {
        plan.pending_waves.awaited.clear();
    }
}

fn leave_earlier_warnings(plan: &mut Plan, existing: &Plan) {
    for (key, resource) in &mut plan.resources {
        let known = HashSet::<&Warning>::from_iter(existing.resources.get(key).into_iter().flat_map(|it| &it.warnings));
        resource.warnings.retain(|warning| !known.contains(warning));
    }
}

/// Leaves in `plan` what the files cause, and in `existing` what is there without them.
fn set_apart(plan: &mut Plan, existing: &mut Plan, manifests: &Manifests) {
    leave_earlier_warnings(plan, existing);
    plan.resources.retain(|key, resource| {
        let Some(earlier) = existing.resources.get(key) else { return true };
        let is_healthy = matches!(resource.state, ResourceState::Ready | ResourceState::Unchecked)
            && manifests.objects.contains_key(key);
        is_healthy || resource.state != earlier.state || !resource.changes.is_empty() || !resource.warnings.is_empty()
    });
    existing.resources.retain(|_, it| {
        !it.changes.is_empty()
            || !it.warnings.is_empty()
            || it.later.is_some()
            || !it.state.health_issues().is_empty()
            || it.state.not_ready_reason().is_some_and(|not_ready| !matches!(not_ready, NotReadyReason::Waiting(_)))
    });
    plan.gaps.extend(existing.gaps.extract_if(.., |gap| !gap.is_failure()));
    plan.gaps.retain(|gap| !existing.gaps.contains(gap));
    existing.notes.clear();
    existing.is_paused = false;
}
