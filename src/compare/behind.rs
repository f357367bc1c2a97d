//! What lies behind a site's ways in, before and after the files, and what cannot be told of that.

use super::comparison::Comparison;
use super::outcome::Outcome;
use super::preparation::{Prepared, PreparedSite};
use super::sites::Family;
use crate::access::{Backend, Blind, Doubt, Review, Side, Snapshot, Surroundings, edits_by_controllers};
use crate::api::{Key, Kind, Object};
use crate::input::{self, Contents, Manifest, Manifests, Unread, UnreadIn};
use crate::world::{ReadGap, World, trim};
use std::collections::{BTreeMap, BTreeSet};

/// What is open at a site, before and after. Files that would join its cluster are reviewed together with this.
pub struct Sides {
    pub before: Side,
    pub after: Side,
}

fn surrounding(manifests: &Manifests) -> impl Iterator<Item = &Manifest> {
    manifests.objects.values().filter(|manifest| Surroundings::holds(manifest.key.kind))
}

/// Before the files, and after them.
fn surroundings(comparison: &Comparison, site: &PreparedSite, deleted: &[Key]) -> [Surroundings; 2] {
    let mut before = if site.is_live { comparison.surroundings.clone() } else { Surroundings::default() };
    for manifest in site.before.iter().chain([&site.after]).flat_map(|manifests| manifests.objects.values()) {
        manifest.status.iter().for_each(|status| before.note_status(&manifest.key, status));
    }
    // Kinds that were not listed from the cluster are taken from the base.
    for manifest in site.before.iter().flat_map(surrounding) {
        if !before.listed.contains(&manifest.key.kind) {
            before.lay(&manifest.key, manifest.value());
        }
    }
    unlisted_workloads(comparison, site).for_each(|manifest| before.lay(&manifest.key, manifest.value()));
    before.unfollowed = site.before.iter().flat_map(|manifests| manifests.unfollowed.clone()).collect();
    let mut after = before.clone();
    after.unfollowed.clone_from(&site.after.unfollowed);
    for manifest in surrounding(&site.after) {
        let earlier = site.before.as_ref().and_then(|base| base.objects.get(&manifest.key));
        if site.is_live || earlier.is_none_or(|earlier| !earlier.is_same_as(manifest)) {
            after.lay(&manifest.key, manifest.value());
        }
    }
    deleted.iter().chain(comparison.deletions).for_each(|key| after.remove(key));
    [before, after]
}

/// The workloads for which neither the cluster nor a base shows whether they are new.
fn unlisted_workloads<'a>(comparison: &'a Comparison, site: &'a PreparedSite) -> impl Iterator<Item = &'a Manifest> {
    let is_unlisted = |kind: Kind| kind.makes_pods() && !comparison.surroundings.listed.contains(&kind);
    surrounding(&site.after).filter(move |it| site.is_live && site.before.is_none() && is_unlisted(it.key.kind))
}

/// `world` has the files applied. It also gets the edits that Gateways' controllers would make because of them.
pub fn snapshots(
    comparison: &Comparison,
    site: &PreparedSite,
    (before, world): (&World, &mut World),
    deleted: &[Key],
    lender: Option<&Sides>,
) -> [Snapshot; 2] {
    let [old, new] = surroundings(comparison, site, deleted);
    if site.is_live {
        for (key, patch) in edits_by_controllers(&old.clone().with(before), &new) {
            match (world.get(&key), patch) {
                (Some(_), _) if site.after.objects.contains_key(&key) => {}
                (Some(service), Some(patch)) => {
                    let mut value = service.to_value();
                    json_patch::merge(&mut value, &patch);
                    world.insert(trim(Object::from_value(key.kind, value), &world.settings.namespace));
                }
                _ => _ = input::delete(world, &key),
            }
        }
    }
    let Some(lender) = lender else {
        return [Snapshot::looking_behind(before, old), Snapshot::looking_behind(world, new)];
    };
    // A workload that has only been switched off was behind the cluster's Service before, and so is nothing new there.
    let is_wanted = |key: &Key| !site.has(key) || (site.family.is_idle && key.kind.makes_pods());
    [Snapshot::joining(before, old, &lender.before, is_wanted), Snapshot::joining(world, new, &lender.after, is_wanted)]
}

/// Removes from the review what belongs to the lending site, which reports that itself.
pub fn leave_borrowed(review: &mut Review, site: &PreparedSite) {
    let mut changes = std::mem::take(&mut review.changes);
    changes
        .retain(|it| site.has(&it.entry.exposure.resource) || it.new_workloads().into_iter().any(|key| site.has(key)));
    review.retain(|key| site.has(key));
    review.changes = changes;
}

/// Whether a Gateway or a controller that was not read may still lead to the tailnet.
fn may_hide_a_front(comparison: &Comparison, site: &PreparedSite, after: &Side, resource: &Key) -> bool {
    if site.is_live {
        return resource.kind != Kind::Ingress && !comparison.surroundings.listed.contains(&Kind::Gateway);
    }
    let is_parameters = |it: &Manifest| matches!(it.key.kind, Kind::EnvoyProxy | Kind::CiliumConfig);
    if resource.kind != Kind::Ingress
        && surrounding(&site.after).any(|it| is_parameters(it) && it.text().contains("tailscale"))
    {
        return true;
    }
    let has_routers = after.exposures().any(|exposure| !exposure.routes().is_empty());
    let units = comparison.revisions.files.units.iter();
    let near = units.filter(|unit| site.family.is_idle || Family::of(unit, None) == site.family);
    let mut unread = near.flat_map(|unit| &unit.unread).chain(site.after.unread.iter().map(|it| &it.unread));
    unread.any(|unread| !unread.only_if_edited && (unread.mentions.is_some() || has_routers))
}

/// Reports as unread each doubt that the files add or remove. A doubt about a Gateway that nothing links to the tailnet
/// is only reported as unchecked.
pub fn account_for_doubts(
    comparison: &Comparison,
    prepared: &Prepared,
    site: &PreparedSite,
    sides: &Sides,
    outcome: &mut Outcome,
) {
    let mut by_resource: BTreeMap<&Key, (bool, Vec<&Doubt>)> = BTreeMap::new();
    for doubt in sides.after.doubts_beyond(&sides.before) {
        by_resource.entry(&doubt.resource).or_insert((true, Vec::new())).1.push(doubt);
    }
    for doubt in sides.before.doubts_beyond(&sides.after).into_iter().filter(|_| !site.family.is_idle) {
        by_resource.entry(&doubt.resource).or_insert((false, Vec::new())).1.push(doubt);
    }
    by_resource.retain(|key, _| site.has(key) || (!site.family.is_idle && site.layer == 0));
    let mut is_hidden: BTreeMap<Kind, bool> = BTreeMap::new();
    for (key, (is_in_files, doubts)) in by_resource {
        let digests = String::from_iter(BTreeSet::from_iter(doubts.iter().map(|doubt| doubt.digest.as_str())));
        let is_unreadable = |doubt: &&&Doubt| matches!(doubt.blind, Blind::Unreadable(_));
        let (what, is_near) = match &doubts.iter().find(is_unreadable).unwrap_or(&doubts[0]).blind {
            Blind::Unreadable(why) => {
                add_unread(outcome, site, (key, is_in_files), why.clone(), &digests);
                continue;
            }
            Blind::OutOfSight(object) => (object.to_string(), prepared.has_near(site, object)),
            Blind::NoController(what) => (what.clone(), false),
        };
        if is_near {
            let why = format!("depends on {what}, which is in another overlay; plan it with its cluster's folder");
            add_unread(outcome, site, (key, is_in_files), why, &digests);
        } else if *is_hidden.entry(key.kind).or_insert_with(|| may_hide_a_front(comparison, site, &sides.after, key)) {
            let why = format!("depends on {what}, which may be in what could not be read; make that readable");
            add_unread(outcome, site, (key, is_in_files), why, &digests);
        } else if key.kind != Kind::Ingress {
            outcome
                .plan
                .gaps
                .insert(ReadGap::unchecked(format!("whether {what} leads to the tailnet, as it is not in sight")));
        }
    }
    let unlisted = BTreeMap::from_iter(unlisted_workloads(comparison, site).map(|manifest| (&manifest.key, manifest)));
    let backends =
        outcome.review.exposures.iter().filter(|_| !unlisted.is_empty()).flat_map(|entry| entry.backends.iter());
    for backend in BTreeSet::from_iter(backends.cloned()) {
        if let Backend::Workload(key) = &backend
            && let Some(manifest) = unlisted.get(key)
        {
            let why = format!(
                "is behind an exposure, and may be new there, as the cluster's {} were not listed; pass --base",
                key.kind.plural()
            );
            add_unread(outcome, site, (key, true), why, manifest.text());
        }
    }
}

fn add_unread(outcome: &mut Outcome, site: &PreparedSite, (key, is_in_files): (&Key, bool), why: String, inputs: &str) {
    let placed = site.after.objects.get(key).and_then(|manifest| manifest.placed.as_ref());
    let subject = match placed {
        Some(placed) => format!("{key} in {}", placed.source()),
        None if is_in_files => key.to_string(),
        None => format!("in the base, {key}"),
    };
    let unread = Unread { mentions: None, ..Unread::new(subject, why, inputs).holding(Contents::Nothing) };
    match placed {
        Some(placed) => outcome.unread.push(UnreadIn { unit: placed.unit.clone(), unread }),
        None => outcome.unread_files.push(unread),
    }
}
