//! What becomes of an object that the base has and the files do not.

use super::owners::Owners;
use super::preparation::PreparedSite;
use crate::api::Key;
use crate::input::{Contents, Idle, Manifest, Owner, Revision, Revisions, Unit, Unread};
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub struct Removals {
    pub deleted: Vec<Key>,
    /// A note for each resource of ours that stays, with the reason.
    pub notes: Vec<String>,
}

/// Tells which of the base's objects may still be in an input that the files have but that could not be read.
#[derive(Default)]
struct Unseen<'a> {
    is_anything: bool,
    keys: HashSet<&'a Key>,
    kinds: HashSet<crate::api::Kind>,
    /// By their titles.
    units: HashSet<&'a str>,
}

impl<'a> Unseen<'a> {
    /// An input that the base could not read either cannot hold any of the base's objects.
    fn of(revisions: &'a Revisions, site: &'a PreparedSite) -> Unseen<'a> {
        let all_of = |revision: &'a Revision, manifests: &'a crate::input::Manifests| {
            let of_units = revision.units.iter().flat_map(|unit| unit.unread.iter().map(move |unread| (unit, unread)));
            of_units.chain(manifests.unread.iter().map(|it| (&it.unit, &it.unread)))
        };
        let in_base = revisions.base.iter().zip(&site.before).flat_map(|(base, before)| all_of(base, before));
        let known = HashSet::<&String>::from_iter(in_base.filter_map(|(_, unread)| unread.digest.as_ref()));
        let is_new = |unread: &Unread| unread.digest.as_ref().is_none_or(|digest| !known.contains(digest));
        let has_errors = revisions
            .files
            .units
            .iter()
            .filter(|unit| unit.placement.idle.is_none())
            .flat_map(|unit| &unit.diagnostics);
        let is_anything = has_errors
            .chain(site.after.diagnostics.iter().filter(|_| !site.family.is_idle))
            .any(|diagnostic| diagnostic.is_error);
        let mut unseen = Unseen { is_anything, ..Unseen::default() };
        for (unit, unread) in all_of(&revisions.files, &site.after).filter(|(_, unread)| is_new(unread)) {
            match &unread.may_hold {
                Contents::Nothing => {}
                Contents::One(key) => _ = unseen.keys.insert(key),
                Contents::OneOf(kind) => _ = unseen.kinds.insert(*kind),
                // What has been switched off is applied no more, whether or not it can be read.
                Contents::OfItsUnit if unit.placement.idle == Some(Idle::Unreferenced) && !site.family.is_idle => {}
                Contents::OfItsUnit => _ = unseen.units.insert(&unit.title),
                Contents::Anything => unseen.is_anything = true,
            }
        }
        unseen
    }

    fn may_hold(&self, manifest: &Manifest) -> bool {
        let is_in_a_unit = |unit: &Unit| {
            let above =
                unit.owner.iter().flat_map(|owner| owner.chain()).flat_map(|it: &Owner| [&it.title, &it.applied_by]);
            above.chain([&unit.title]).any(|title| self.units.contains(title.as_str()))
        };
        self.is_anything
            || self.keys.contains(&manifest.key)
            || self.kinds.contains(&manifest.key.kind)
            || manifest.placed.as_ref().is_some_and(|placed| is_in_a_unit(&placed.unit))
    }
}

pub fn removals(revisions: &Revisions, owners: &Owners, site: &PreparedSite) -> Removals {
    let before = site.before.iter().flat_map(|before| before.objects.values());
    let gone = Vec::from_iter(before.filter(|manifest| !site.after.objects.contains_key(&manifest.key)));
    if gone.is_empty() {
        return Removals::default();
    }
    let (unseen, mut removals, mut staying) =
        (Unseen::of(revisions, site), Removals::default(), BTreeMap::<String, Vec<&Key>>::new());
    for manifest in gone.into_iter().filter(|manifest| !unseen.may_hold(manifest)) {
        match manifest.placed.as_ref().and_then(|placed| owners.why_it_stays(placed)) {
            Some(why) if manifest.is_ours => staying.entry(why).or_default().push(&manifest.key),
            Some(_) => {}
            None => removals.deleted.push(manifest.key.clone()),
        }
    }
    for (why, keys) in staying {
        let verb = if keys.len() == 1 { "stays" } else { "stay" };
        removals.notes.push(format!("{} {verb} in the cluster, since {why}", crate::text::some_of(&keys, 10)));
    }
    removals
}
