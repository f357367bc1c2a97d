//! Every change that may bear on an exposure is either planned or unread. This finds the second kind.

use super::clusters::Renames;
use super::file_diagnostics;
use super::outcome::Outcome;
use super::preparation::Prepared;
use super::sites::Family;
use crate::access::UnreadInput;
use crate::input::{Contents, Manifests, Markers, Revision, Revisions, Unit, Unread, UnreadIn, unread_route};
use crate::text::digest;
use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// Something unread, and where it would be applied.
struct Entry {
    family: Family,
    unread: Unread,
    /// `None` for a file that nothing has used.
    unit: Option<Arc<Unit>>,
}

/// What the base had, to tell what is new in the files.
struct Known<'a> {
    digests: HashSet<(&'a Family, &'a str)>,
    digests_anywhere: HashSet<&'a str>,
    by_subject: HashMap<(&'a Family, &'a str, &'a str), Vec<Option<&'a str>>>,
}

pub fn unread(revisions: &Revisions, renames: &Renames, prepared: &Prepared, outcomes: &[Outcome]) -> Vec<UnreadInput> {
    let markers = &prepared.markers.with_fronts(outcomes.iter().flat_map(|outcome| outcome.fronts.clone()).collect());
    let mut new = entries(&revisions.files, None, markers, prepared.sites.iter().map(|site| &site.after));
    new.extend(outcomes.iter().flat_map(|outcome| &outcome.unread).map(|it| Entry::of(it.clone(), None)));
    let mut told = Vec::new();
    match &revisions.base {
        None => {
            told.extend(new.iter().filter(|entry| !entry.unread.only_if_edited).map(|entry| entry.told("", prepared)))
        }
        Some(base) => {
            let old = entries(base, Some(renames), markers, prepared.sites.iter().flat_map(|site| &site.before));
            let (in_base, in_files, contents) = (Known::of(&old), Known::of(&new), contents_of(base));
            let news = Vec::from_iter(new.iter().filter(|entry| entry.is_news(&in_base, &contents)));
            let subjects = HashSet::<_>::from_iter(news.iter().map(|entry| (&entry.family, &entry.unread.subject)));
            told.extend(news.iter().map(|entry| entry.told("", prepared)));
            // An input that the base could not read, and that is now gone, may have held something that closes.
            let is_gone = |it: &&Entry| !it.family.is_idle && !it.unread.only_if_edited && !in_files.has(it);
            let gone =
                old.iter().filter(is_gone).filter(|entry| !subjects.contains(&(&entry.family, &entry.unread.subject)));
            told.extend(gone.map(|entry| entry.told("in the base, ", prepared)));
        }
    }
    let with_diagnostics = file_diagnostics::of_files(revisions)
        .1
        .into_iter()
        .chain(outcomes.iter().flat_map(|it| it.unread_files.clone()));
    told.extend(with_diagnostics.map(|unread| Entry::of_file(unread).told("", prepared)));
    merged(told, &revisions.files)
}

/// Merges inputs with the same message. One with no digest of its own may depend on any file, so it gets a digest of
/// them all.
fn merged(told: Vec<UnreadInput>, files: &Revision) -> Vec<UnreadInput> {
    let of_everything = LazyCell::new(|| digest(String::from_iter(BTreeSet::from_iter(contents_of(files))), 32));
    let mut all = Vec::<UnreadInput>::new();
    for mut input in BTreeSet::from_iter(told) {
        if input.digest.is_empty() {
            input.digest = digest(format!("{} {}", input.subject, *of_everything), 32);
        }
        match all.last_mut() {
            Some(last) if (&last.subject, &last.why, last.mentions) == (&input.subject, &input.why, input.mentions) => {
                last.digest = digest(format!("{} {}", last.digest, input.digest), 32);
            }
            _ => all.push(input),
        }
    }
    all
}

/// `renames` is given for the base.
fn entries<'a>(
    revision: &Revision,
    renames: Option<&Renames>,
    markers: &Markers,
    manifests: impl Iterator<Item = &'a Manifests>,
) -> Vec<Entry> {
    let mut all = Vec::new();
    for unit in &revision.units {
        let unread = unit.unread.iter().cloned().chain(below_a_failure(unit));
        all.extend(unread.map(|unread| UnreadIn { unit: unit.clone(), unread }));
    }
    for manifests in manifests {
        all.extend_from_slice(&manifests.unread);
        for placed in &manifests.others {
            all.extend(unread_route(placed, markers).map(|unread| UnreadIn { unit: placed.unit.clone(), unread }));
        }
        for manifest in manifests.objects.values().filter(|manifest| manifest.is_ours) {
            let Some(unit) = manifest.placed.as_ref().map(|placed| &placed.unit) else { continue };
            if let Some(doubt) = &unit.doubt.as_ref().filter(|doubt| !doubt.covers_everything) {
                let unread = Unread::new(
                    &doubt.subject,
                    &doubt.why,
                    format!("{} {} {}", unit.placement.folder, manifest.key, manifest.what_matters()),
                );
                all.push(UnreadIn { unit: unit.clone(), unread: Unread { mentions: None, ..unread } });
            }
        }
    }
    let files = revision.unread_files(markers).into_iter().map(Entry::of_file);
    all.into_iter().map(|it| Entry::of(it, renames)).chain(files).collect()
}

/// A parent that could not be built might have patched anything below it.
fn below_a_failure(unit: &Unit) -> Option<Unread> {
    let doubt = unit.doubt.as_ref().filter(|doubt| doubt.covers_everything && doubt.subject != unit.title)?;
    let objects = String::from_iter(unit.objects.iter().map(|object| object.item.text()));
    let unread = Unread::new(
        &unit.title,
        format!("is below {}, which {}", doubt.subject, doubt.why),
        format!("{} {objects}", unit.title),
    );
    (!objects.is_empty()).then(|| unread.holding(Contents::Nothing))
}

fn contents_of(revision: &Revision) -> HashSet<&str> {
    revision.units.iter().flat_map(|unit| &unit.inputs).map(|file| file.content.digest()).collect()
}

impl Entry {
    fn of(UnreadIn { unit, mut unread }: UnreadIn, renames: Option<&Renames>) -> Entry {
        if let Some(doubt) = unit.doubt.as_ref().filter(|doubt| !doubt.digest.is_empty() && !unread.only_if_edited) {
            unread.also_depending_on(&doubt.digest);
        }
        // A unit with no title belongs to no cluster, and describes the inputs as a whole.
        if unit.title.is_empty() {
            return Entry::of_file(unread);
        }
        Entry { family: Family::of(&unit, renames), unread, unit: Some(unit) }
    }

    fn of_file(unread: Unread) -> Entry {
        Entry { family: Family { is_idle: false, cluster: Arc::default() }, unread, unit: None }
    }

    fn is_news(&self, base: &Known, base_contents: &HashSet<&str>) -> bool {
        let digest = self.unread.digest.as_deref();
        let earlier = base.by_subject.get(&(&self.family, self.unread.subject.as_str(), self.reason()));
        if self.unread.only_if_edited {
            return earlier.is_some_and(|digests| !digests.contains(&digest));
        }
        let Some(unit) = self.unit.as_ref().filter(|_| self.family.is_idle) else { return !base.has(self) };
        // An input that was only switched off or moved has lost its namespace and variables, so its digest differs
        // although it did not change.
        let pointers = unit.owner.iter().flat_map(|owner| owner.chain()).map(|owner| &owner.file);
        let is_edited = unit.inputs.iter().chain(pointers).any(|file| !base_contents.contains(file.content.digest()));
        digest.is_none_or(|digest| !base.digests_anywhere.contains(digest)) && (is_edited || earlier.is_some())
    }

    /// One pointer can have several notes that count only if it is edited, so the reason tells them apart.
    fn reason(&self) -> &str {
        if self.unread.only_if_edited { &self.unread.why } else { "" }
    }

    fn told(&self, prefix: &str, prepared: &Prepared) -> UnreadInput {
        let Unread { subject, why, mentions, .. } = &self.unread;
        let place = match &self.family {
            Family { is_idle: true, .. } => " (not applied)".to_owned(),
            Family { cluster, .. } if prepared.has_several_applied && !cluster.is_empty() => format!(" ({cluster})"),
            _ => String::new(),
        };
        let digest = self.unread.digest.as_ref().map(|digest| format!("{prefix}{digest}{place}")).unwrap_or_default();
        UnreadInput { subject: format!("{prefix}{subject}{place}"), why: why.clone(), mentions: *mentions, digest }
    }
}

impl<'a> Known<'a> {
    fn of(entries: &'a [Entry]) -> Known<'a> {
        let (digests, digests_anywhere, by_subject) = Default::default();
        let mut known = Known { digests, digests_anywhere, by_subject };
        for entry in entries {
            let digest = entry.unread.digest.as_deref();
            known.digests.extend(digest.map(|digest| (&entry.family, digest)));
            known.digests_anywhere.extend(digest);
            known.by_subject.entry((&entry.family, &entry.unread.subject, entry.reason())).or_default().push(digest);
        }
        known
    }

    fn has(&self, entry: &Entry) -> bool {
        entry.unread.digest.as_deref().is_some_and(|digest| self.digests.contains(&(&entry.family, digest)))
    }
}
