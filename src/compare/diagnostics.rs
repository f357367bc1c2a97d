//! Which diagnostics a reviewer is shown, and where they point.

use super::comparison::Comparison;
use super::file_diagnostics::{as_unread, is_in_same_text, leave_out_earlier};
use super::outcome::Outcome;
use super::preparation::PreparedSite;
use crate::api::Key;
use crate::input::{Diagnostic, Manifest, UnreadIn};
use crate::reconcilers::ResourceState;
use crate::workloads::NotReadyReason;
use std::collections::HashSet;

/// Turns the errors and warnings that reconcilers found in the files' objects into diagnostics with a line number.
pub fn locate(comparison: &Comparison, site: &PreparedSite, outcome: &mut Outcome) {
    let mut told = HashSet::<(Key, String)>::from_iter(
        outcome.diagnostics.iter().filter_map(|it| Some((it.object.clone()?, it.field.clone()))),
    );
    let units = &comparison.revisions.files.units;
    let is_all_read =
        site.after.unread.is_empty() && units.iter().flat_map(|unit| &unit.unread).all(|it| it.only_if_edited);
    for resource in outcome.plan.resources.values() {
        let Some(manifest) = site.after.objects.get(&resource.key) else { continue };
        let field_errors = resource.state.not_ready_reason().map_or(&[][..], NotReadyReason::field_errors);
        for rival in field_errors.iter().filter_map(|field_error| site.after.objects.get(field_error.rival.as_deref()?))
        {
            let folders =
                [manifest, rival].map(|it| it.placed.as_ref().map(|placed| placed.unit.placement.folder.clone()));
            if folders[0] != folders[1] {
                outcome
                    .clashes
                    .extend(folders.into_iter().flatten().map(|it| (site.family.clone(), rival.key.clone(), it)));
            }
        }
        // The missing object may be in an input that could not be read.
        let is_missing = matches!(
            resource.state.not_ready_reason(),
            Some(NotReadyReason::Missing(_) | NotReadyReason::NoTailnet(_))
        );
        let errors = field_errors.iter().map(|field_error| (field_error, !is_missing || is_all_read));
        for (field_error, is_error) in
            errors.chain(resource.warnings.iter().map(|it| (&it.field_error, it.fails_review)))
        {
            if told.insert((resource.key.clone(), field_error.field.clone())) {
                outcome.diagnostics.push(manifest.diagnostic(field_error, is_error));
            }
        }
    }
    if site.family.is_idle {
        soften(site, outcome);
    }
    leave_out_earlier(&mut outcome.diagnostics, &outcome.base_diagnostics);
}

/// A file that nothing applies may be a patch, an example or a draft, so its errors do not fail the run. But we cannot
/// plan what it would open once corrected, so a change to it is unread.
fn soften(site: &PreparedSite, outcome: &mut Outcome) {
    let is_unchanged = |now: &Manifest| {
        site.before.as_ref().and_then(|it| it.objects.get(&now.key)).is_some_and(|it| it.is_same_as(now))
    };
    let manifest_of = |diagnostic: &Diagnostic| site.after.objects.get(diagnostic.object.as_ref()?);
    outcome.diagnostics.retain(|diagnostic| !manifest_of(diagnostic).is_some_and(is_unchanged));
    for diagnostic in outcome.diagnostics.iter_mut().filter(|diagnostic| diagnostic.is_error) {
        diagnostic.is_error = false;
        let unit = manifest_of(diagnostic).and_then(|it| it.placed.as_ref()).map(|placed| placed.unit.clone());
        let unread = as_unread(diagnostic, manifest_of(diagnostic).map_or(diagnostic.file.text(), Manifest::text));
        match unit {
            Some(unit) => outcome.unread.push(UnreadIn { unit, unread }),
            None => outcome
                .unread_files
                .extend((!outcome.base_diagnostics.iter().any(|it| is_in_same_text(it, diagnostic))).then_some(unread)),
        }
    }
    for resource in outcome.plan.resources.values_mut() {
        if matches!(resource.state.not_ready_reason(), Some(NotReadyReason::Invalid(_))) {
            resource.state = ResourceState::Unchecked;
        }
    }
}
