//! Which mistakes a reviewer is shown, and where.

use super::Comparison;
use super::outcome::Outcome;
use super::preparation::PreparedSite;
use crate::api::Key;
use crate::input::{Contents, Manifest, Mistake, Revisions, Unread, UnreadIn};
use crate::proxy::NotReadyReason;
use crate::reconcilers::ResourceState;
use std::collections::HashSet;

/// Turns what the reconcilers found in the files' objects into mistakes with a line.
pub fn locate(comparison: &Comparison, site: &PreparedSite, outcome: &mut Outcome) {
    let mut told = HashSet::<(Key, String)>::from_iter(
        outcome.mistakes.iter().filter_map(|it| Some((it.object.clone()?, it.field.clone()))),
    );
    let units = &comparison.revisions.files.units;
    let is_all_read =
        site.after.unread.is_empty() && units.iter().flat_map(|unit| &unit.unread).all(|it| it.only_if_edited);
    for resource in outcome.plan.resources.values() {
        let Some(manifest) = site.after.objects.get(&resource.key) else { continue };
        let problems = resource.state.not_ready_reason().map_or(&[][..], NotReadyReason::problems);
        for rival in problems.iter().filter_map(|problem| site.after.objects.get(problem.rival.as_deref()?)) {
            let folders =
                [manifest, rival].map(|it| it.placed.as_ref().map(|placed| placed.unit.placement.folder.clone()));
            if folders[0] != folders[1] {
                outcome
                    .clashes
                    .extend(folders.into_iter().flatten().map(|it| (site.family.clone(), rival.key.clone(), it)));
            }
        }
        // What it misses may be in an input that could not be read.
        let is_missing = matches!(
            resource.state.not_ready_reason(),
            Some(NotReadyReason::Missing(_) | NotReadyReason::NoTailnet(_))
        );
        let errors = problems.iter().map(|problem| (problem, !is_missing || is_all_read));
        for (problem, is_error) in errors.chain(resource.warnings.iter().map(|it| (&it.problem, it.fails_review))) {
            if told.insert((resource.key.clone(), problem.field.clone())) {
                outcome.mistakes.push(manifest.mistake(problem, is_error));
            }
        }
    }
    if site.family.is_idle {
        soften(site, outcome);
    }
    leave_out_earlier(&mut outcome.mistakes, &outcome.base_mistakes);
}

/// What nothing applies may be a patch, an example or a draft, so its errors fail no run. But it is not planned as
/// it would be once mended, so a change to it is unread.
fn soften(site: &PreparedSite, outcome: &mut Outcome) {
    let is_unchanged = |now: &Manifest| {
        site.before.as_ref().and_then(|it| it.objects.get(&now.key)).is_some_and(|it| it.is_same_as(now))
    };
    let manifest_of = |mistake: &Mistake| site.after.objects.get(mistake.object.as_ref()?);
    outcome.mistakes.retain(|mistake| !manifest_of(mistake).is_some_and(is_unchanged));
    for mistake in outcome.mistakes.iter_mut().filter(|mistake| mistake.is_error) {
        mistake.is_error = false;
        let unit = manifest_of(mistake).and_then(|it| it.placed.as_ref()).map(|placed| placed.unit.clone());
        let unread = as_unread(mistake, manifest_of(mistake).map_or(mistake.file.text(), Manifest::text));
        match unit {
            Some(unit) => outcome.unread.push(UnreadIn { unit, unread }),
            None => outcome
                .unread_files
                .extend((!outcome.base_mistakes.iter().any(|it| is_in_same_text(it, mistake))).then_some(unread)),
        }
    }
    for resource in outcome.plan.resources.values_mut() {
        if matches!(resource.state.not_ready_reason(), Some(NotReadyReason::Invalid(_))) {
            resource.state = ResourceState::Unchecked;
        }
    }
}

fn is_in_same_text(one: &Mistake, other: &Mistake) -> bool {
    one.file.content.digest() == other.file.content.digest()
}

fn as_unread(mistake: &Mistake, text: &str) -> Unread {
    let why = "has a mistake, so what it would open is not known; mend it, or --exclude it";
    Unread { mentions: None, ..Unread::new(mistake.file.name_in_revision(), why, text).holding(Contents::Nothing) }
}

/// A warning that the base has too is not the change's doing.
fn leave_out_earlier(mistakes: &mut Vec<Mistake>, of_base: &[Mistake]) {
    let identity = |it: &Mistake| {
        let subject = it.object.as_ref().map_or_else(|| it.file.name_in_revision().to_owned(), Key::to_string);
        (subject, it.field.clone(), it.message.clone())
    };
    let known = HashSet::<_>::from_iter(of_base.iter().map(identity));
    mistakes.retain(|mistake| mistake.is_error || !known.contains(&identity(mistake)));
}

/// Those that keep a file from being read at all, and the files of that kind which are unread instead.
pub fn of_files(revisions: &Revisions) -> (Vec<Mistake>, Vec<Unread>) {
    let of_base = Vec::from_iter(revisions.base.iter().flat_map(|base| &base.units).flat_map(|it| it.mistakes.clone()));
    let (mut mistakes, mut unread) = (Vec::new(), Vec::new());
    for unit in &revisions.files.units {
        for mistake in &unit.mistakes {
            let is_idle = unit.placement.idle.is_some();
            if is_idle && mistake.is_error && !of_base.iter().any(|it| is_in_same_text(it, mistake)) {
                unread.push(as_unread(mistake, mistake.file.text()));
            }
            mistakes.push(Mistake { is_error: mistake.is_error && !is_idle, ..mistake.clone() });
        }
    }
    leave_out_earlier(&mut mistakes, &of_base);
    // The base is history, and its mistakes cannot be mended. But one that cannot be read at all is no base.
    mistakes.extend(of_base.into_iter().filter(|mistake| mistake.is_error && mistake.position.is_none()));
    (mistakes, unread)
}
