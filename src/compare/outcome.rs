//! What the plan of one site has found, and how those of all sites become one report.

use super::comparison::Comparison;
use super::file_diagnostics;
use super::preparation::{Prepared, PreparedSite};
use super::sites::Clashes;
use crate::access::{Action, Entry, Origin, Review, UnreadInput};
use crate::api::Key;
use crate::input::{Diagnostic, Idle, Manifests, Placed, Unread, UnreadIn};
use crate::plan::Plan;
use crate::render::Report;
use crate::world::ReadGap;
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

#[derive(Default)]
pub struct Outcome {
    pub is_idle: bool,
    pub is_live: bool,
    pub plan: Plan,
    pub review: Review,
    /// The changes that the live cluster has pending even without the files.
    pub existing: Option<Box<Report>>,
    pub diagnostics: Vec<Diagnostic>,
    pub base_diagnostics: Vec<Diagnostic>,
    /// Objects with an error that nothing applies, and routes that may or may not be reachable.
    pub unread: Vec<UnreadIn>,
    /// Files with such an error that have changed, and such routes that are not among the files.
    pub unread_files: Vec<Unread>,
    pub clashes: Clashes,
    /// The names of the Gateways and ingress classes that lead to the tailnet.
    pub fronts: BTreeSet<String>,
    /// What the base has and the files do not.
    pub gone: BTreeSet<Key>,
    /// The objects named by `--delete` that this site has.
    pub deleted: Vec<Key>,
    skipped: usize,
}

fn placed<'a>(manifests: Option<&'a Manifests>, key: &Key) -> Option<&'a Placed> {
    manifests?.objects.get(key)?.placed.as_ref()
}

impl Outcome {
    pub fn new(site: &PreparedSite) -> Outcome {
        let before = site.before.iter().flat_map(|before| before.objects.keys());
        Outcome {
            is_idle: site.family.is_idle,
            is_live: site.is_live,
            diagnostics: site.after.diagnostics.clone(),
            gone: before.filter(|key| !site.after.objects.contains_key(key)).cloned().collect(),
            skipped: site.after.skipped,
            ..Outcome::default()
        }
    }

    /// Adds its file to each exposure, and its cluster to everything else.
    pub fn add_origins(&mut self, comparison: &Comparison, prepared: &Prepared, site: &PreparedSite) {
        let (before, after) = (site.before.as_ref(), Some(&site.after));
        let find = |key: &Key| placed(after, key).or(placed(before, key));
        let cluster = |placed: Option<&Placed>| prepared.has_several.then(|| site.name_for(placed));
        let set = |entry: &mut Entry, placed: Option<&Placed>| {
            let idle = placed.and_then(|placed| placed.unit.placement.idle);
            let origin = Origin {
                cluster: cluster(placed),
                is_applied: idle.is_none(),
                is_suspended: idle == Some(Idle::Suspended),
                source: placed.map(Placed::source),
            };
            entry.origin = Some(Rc::new(origin));
        };
        if self.is_idle && self.is_live {
            // What the live cluster has by itself is reported once, with the site that is applied there.
            self.review.retain(|key| site.after.objects.contains_key(key));
            self.plan.resources.retain(|key, _| site.after.objects.contains_key(key));
            self.existing = None;
        }
        for change in &mut self.review.changes {
            let key = change.entry.exposure.resource.clone();
            // If the resource is not in these files, the origin is the workload that changes it.
            let new = find(&key).or_else(|| change.new_workloads().into_iter().find_map(find));
            let old = placed(before, &key).or(new);
            set(&mut change.entry, if change.action == Action::Close { old } else { new });
            change.earlier.iter_mut().for_each(|earlier| set(earlier, old));
        }
        if comparison.lists_everything {
            for entry in &mut self.review.exposures {
                set(entry, find(&entry.exposure.resource));
            }
        }
        if prepared.has_several {
            self.review.disruptions.iter_mut().for_each(|it| it.cluster = cluster(find(&it.resource)));
            self.plan.resources.values_mut().for_each(|it| it.cluster = cluster(find(&it.key)));
        }
    }
}

/// The first plan holds the notes and gaps of all.
pub fn merge(comparison: &Comparison, mut outcomes: Vec<Outcome>, unread: Vec<UnreadInput>) -> Report {
    let revisions = comparison.revisions;
    outcomes.sort_by_key(|outcome| (outcome.is_idle, !outcome.is_live));
    let has_other_clusters = outcomes.iter().any(|outcome| !outcome.is_live && !outcome.is_idle);
    let skipped = revisions.files.units.iter().map(|unit| unit.skipped).sum();
    let mut report = Report {
        is_offline: comparison.live.is_none(),
        skipped,
        diagnostics: file_diagnostics::of_files(revisions).0,
        ..Report::default()
    };
    for (index, mut outcome) in outcomes.into_iter().enumerate() {
        report.review.append(outcome.review);
        report.diagnostics.append(&mut outcome.diagnostics);
        report.skipped += outcome.skipped;
        if index == 0 {
            (report.plan, report.existing) = (outcome.plan, outcome.existing);
        } else {
            outcome.plan.notes.drain(..).for_each(|note| report.plan.note(note));
            report.plan.gaps.append(&mut outcome.plan.gaps);
            report.other_plans.push(outcome.plan);
        }
    }
    report.review.unread = unread;
    revisions.files.units.iter().flat_map(|unit| &unit.notes).for_each(|note| report.plan.note(note.clone()));
    if report.is_offline {
        report.plan.gaps.insert(ReadGap::unchecked(crate::engine::OFFLINE));
    } else {
        report.plan.gaps.remove(&ReadGap::unchecked(crate::engine::OFFLINE));
        if has_other_clusters {
            let note = "the files are for several clusters; the one most like the live cluster lies over it, and the others \
                        are planned as by --offline; to choose, give one cluster's folder to -f";
            report.plan.note(note.into());
        }
    }
    // Two clusters that share a file would report its diagnostics twice.
    let mut told = HashSet::new();
    report.diagnostics.retain(|it| {
        told.insert((it.location(), it.field.clone(), it.message.clone(), it.object.clone(), it.is_error))
    });
    report
        .diagnostics
        .sort_by_cached_key(|diagnostic| (diagnostic.file.name.clone(), diagnostic.position.map(|it| it.offset)));
    report
}
