//! Who gains what when one policy, or one exposure, takes the place of another.

use super::extent::Extent;
use super::reach::{Admission, Grant, Reach};
use super::selector::{Answer, Identity, Peer, Selector, Source};
use crate::text::some_of;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// The people or tags of a source, each with its name.
type Members = Rc<[(String, Peer)]>;

/// Many exposures share one `Reach`, and many of those share groups, so each pair is compared only once.
///
/// Pairs are cached by their memory addresses, so everything that is compared must outlive this.
#[derive(Default)]
pub struct Gains {
    by_reaches: HashMap<(*const Reach, *const Reach), Rc<[String]>>,
    new_members: HashMap<(*const Source, *const Source), Members>,
}

/// What `admissions` grant with at least the given certainty.
fn extents<'a>(admissions: impl IntoIterator<Item = &'a Admission>, at_least: Answer) -> Vec<&'a Extent> {
    let grants = admissions.into_iter().flat_map(|admission| &admission.grants);
    grants.filter(|(answer, _)| *answer >= at_least).map(|(_, extent)| extent).collect()
}

/// Those of a source's grants that the same source did not have.
fn fresh<'a>(new: &'a Admission, old: Option<&Admission>) -> Vec<&'a Grant> {
    let same = HashSet::<&Grant>::from_iter(old.into_iter().flat_map(|old| &old.grants));
    new.grants.iter().filter(|grant| !same.contains(grant) && !grant.1.is_within(&extents(old, grant.0))).collect()
}

impl Gains {
    /// The sources that `new` admits and that `old` does not admit, admits less certainly, or admits to less.
    pub fn between(&mut self, old: &Rc<Reach>, new: &Rc<Reach>) -> Rc<[String]> {
        let pair = (Rc::as_ptr(old), Rc::as_ptr(new));
        if Rc::ptr_eq(old, new) {
            return Rc::default();
        }
        if !self.by_reaches.contains_key(&pair) {
            let gains = new.admissions.iter().filter_map(|admission| self.of_source(old, admission)).collect();
            self.by_reaches.insert(pair, gains);
        }
        self.by_reaches[&pair].clone()
    }

    fn of_source(&mut self, old: &Reach, new: &Admission) -> Option<String> {
        let (source, same) = (&new.source, old.of_source(&new.source.text));
        let fresh = fresh(new, same);
        let members = match same {
            Some(same) if fresh.is_empty() => self.new_members(&same.source, source),
            _ => members_of(source, None),
        };
        let (mut who, mut gained) = (Vec::new(), Vec::new());
        if matches!(source.selector, Selector::Users(_) | Selector::Tag(_)) {
            for (name, peer) in members.iter() {
                let was_one = same.is_some_and(|same| same.source.covers(peer) == Answer::Yes);
                let asked = if was_one { fresh.clone() } else { Vec::from_iter(&new.grants) };
                let is_new =
                    |(answer, extent): &&Grant| !extent.is_within(&extents(old.holding(peer, *answer), *answer));
                let before = gained.len();
                gained.extend(asked.into_iter().filter(is_new));
                who.extend((gained.len() > before).then_some(name));
            }
        } else {
            let is_same = same.is_some_and(|same| same.source.includes(source));
            let asked = if is_same { fresh } else { Vec::from_iter(&new.grants) };
            for grant in asked {
                let including = old.broad().chain(same).filter(|it| it.source.includes(source));
                gained.extend((!grant.1.is_within(&extents(including, grant.0))).then_some(grant));
            }
        }
        if gained.is_empty() {
            return None;
        }
        let mut words = source.text.clone();
        if who.iter().any(|name| !name.eq_ignore_ascii_case(&source.text)) {
            words += &format!(" ({})", some_of(&who, 5));
        }
        let parts = gained.iter().filter(|(_, extent)| *extent != Extent::Whole).map(|(_, extent)| extent.to_string());
        let parts = Vec::from_iter(BTreeSet::from_iter(parts));
        Some(if parts.is_empty() { words } else { format!("{words} {}", parts.join(" and ")) })
    }

    fn new_members(&mut self, old: &Rc<Source>, new: &Rc<Source>) -> Members {
        let pair = (Rc::as_ptr(old), Rc::as_ptr(new));
        self.new_members.entry(pair).or_insert_with(|| members_of(new, Some(old))).clone()
    }
}

/// The people or the tag that a source stands for and `old` did not, where the file names each.
fn members_of(source: &Source, old: Option<&Source>) -> Members {
    let mut members: Vec<(String, Peer)> = match &source.selector {
        Selector::Users(users) => users.iter().map(|it| (it.clone(), Identity::User(it.clone()).into())).collect(),
        Selector::Tag(tag) => vec![(tag.clone(), Identity::Tagged(vec![tag.clone()]).into())],
        _ => Vec::new(),
    };
    members.retain(|(_, peer)| old.is_none_or(|old| old.covers(peer) != Answer::Yes));
    members.into()
}
