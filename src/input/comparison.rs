//! What the difference between two revisions' manifests means.

use super::manifests::Manifests;
use super::unread::{Contents, Unread};
use crate::api::Key;
use std::collections::{BTreeSet, HashSet};

pub struct Comparison<'a> {
    pub files: &'a Manifests,
    /// `None` if no base is given.
    pub base: Option<&'a Manifests>,
}

/// Those of `ours` that `theirs` has not.
fn only_in<'a>(ours: &'a [Unread], theirs: &[Unread]) -> Vec<&'a Unread> {
    let known = HashSet::<&String>::from_iter(theirs.iter().flat_map(|unread| &unread.digest));
    ours.iter().filter(|unread| unread.digest.as_ref().is_none_or(|digest| !known.contains(digest))).collect()
}

impl Comparison<'_> {
    /// With a base, only what differs.
    pub fn unread(&self) -> Vec<String> {
        let Some(base) = self.base else {
            return self.files.unread.iter().map(|unread| unread.message.clone()).collect();
        };
        let (files, mut lines) = (self.files, Vec::new());
        for (new, old) in [(&files.unread, &base.unread), (&files.shadowed, &base.shadowed)] {
            let (new, old) = (only_in(new, old), only_in(old, new));
            let told = HashSet::<&String>::from_iter(new.iter().map(|unread| &unread.message));
            lines.extend(
                old.into_iter()
                    .filter(|unread| !told.contains(&unread.message))
                    .map(|unread| format!("in the base, {}", unread.message)),
            );
            lines.extend(new.into_iter().map(|unread| unread.message.clone()));
        }
        lines.sort();
        lines.dedup();
        lines
    }

    /// What the base has and the files do not, unless it may be in something that could not be read.
    pub fn deleted(&self) -> Vec<&Key> {
        let Some(base) = self.base else { return Vec::new() };
        let (mut keys, mut kinds) = (HashSet::new(), BTreeSet::new());
        for unread in only_in(&self.files.unread, &base.unread) {
            match &unread.may_hold {
                Contents::Nothing => {}
                Contents::One(key) => _ = keys.insert(key),
                Contents::OneOf(kind) => _ = kinds.insert(kind),
                Contents::Anything => return Vec::new(),
            }
        }
        if self.files.mistakes.iter().any(|mistake| mistake.is_error) {
            return Vec::new();
        }
        base.objects
            .keys()
            .filter(|key| !self.files.objects.contains_key(key) && !keys.contains(key) && !kinds.contains(&key.kind))
            .collect()
    }
}
