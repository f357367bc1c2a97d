//! The difference between two sets of exposures.

use super::behind::Backend;
use super::entry::Entry;
use super::mark::Mark;
use crate::api::{Key, Kind, placeholder};
use crate::policy::{Gains, PrefixMap, Reach};
use crate::reconcilers::exposures::exposure::{Exposure, Port, Way};
use crate::world::same_set;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Open,
    Change,
    Close,
}

impl Action {
    pub const ALL: [Action; 3] = [Action::Open, Action::Change, Action::Close];

    pub fn word(self) -> &'static str {
        match self {
            Action::Open => "open",
            Action::Change => "change",
            Action::Close => "close",
        }
    }
}

pub struct AccessChange {
    pub action: Action,
    /// The exposure after the change, or before it if it closes.
    pub entry: Entry,
    /// Only for `Action::Change`.
    pub earlier: Option<Box<Entry>>,
    /// Sources, each with what it gains if that is not the whole.
    pub gained: Rc<[String]>,
    pub lost: Rc<[String]>,
    pub marks: Vec<Mark>,
}

type Identity<'a> = (Way, &'a Key, &'a str, Option<&'a String>, Port, Option<&'a String>, Option<&'a Key>);

pub(super) fn identity(exposure: &Exposure) -> Identity<'_> {
    let Exposure { resource, way, name, port, path, to, .. } = exposure;
    (*way, resource, name, path.as_ref(), *port, to.name.as_ref().filter(|_| *way == Way::Route), exposure.front())
}

/// Sorted with the gravest changes first.
pub fn between(before: &[Entry], after: &[Entry]) -> Vec<AccessChange> {
    let mut unmatched = BTreeMap::from_iter(before.iter().map(|entry| (identity(&entry.exposure), entry)));
    let (routers, mut gains, mut changes) = (Routers::of(before), Gains::default(), Vec::new());
    for entry in after {
        let change = match unmatched.remove(&identity(&entry.exposure)) {
            Some(earlier) => changed(earlier, entry, &mut gains),
            None => Some(opened(entry)),
        };
        let Some(mut change) = change else { continue };
        change.marks.extend(routers.mark_for(&entry.exposure).filter(|mark| !change.marks.contains(mark)));
        changes.push(change);
    }
    changes.extend(unmatched.into_values().map(|entry| AccessChange::new(Action::Close, entry, vec![Mark::Close])));
    changes.sort_by(|a, b| a.rank().cmp(&b.rank()));
    changes
}

fn opened(entry: &Entry) -> AccessChange {
    let marks = [Mark::Open].into_iter().chain(entry.exposure.is_public.then_some(Mark::Public));
    AccessChange::new(Action::Open, entry, marks.collect())
}

/// The sources that gain access from one entry to another, and those that gain Kubernetes groups or a capability.
fn gains_between(from: &Entry, to: &Entry, gains: &mut Gains) -> Rc<[String]> {
    let mut between = |from: &Option<Rc<Reach>>, to: &Option<Rc<Reach>>| match (from, to) {
        (Some(from), Some(to)) => gains.between(from, to),
        _ => Rc::default(),
    };
    let access = between(&from.reach, &to.reach);
    let more = [between(&from.acts_as, &to.acts_as), between(&from.granted, &to.granted)].concat();
    if more.is_empty() { access } else { [&access[..], &more].concat().into() }
}

/// The backends of `entry` that `other` lacks. A Job gets a new name for each version, so all Jobs count as one.
pub(super) fn backends_beyond<'a>(entry: &'a Entry, other: &Entry) -> Vec<&'a Backend> {
    let is_a_job = |backend: &Backend| matches!(backend, Backend::Workload(key) if key.kind == Kind::Job);
    let has_a_job = other.backends.iter().any(is_a_job);
    entry
        .backends
        .iter()
        .filter(|it| other.backends.binary_search(it).is_err() && !(has_a_job && is_a_job(it)))
        .collect()
}

/// The conditions that a request must meet for `entry`, but not for `other`.
pub(super) fn conditions_beyond<'a>(entry: &'a Entry, other: &'a Entry) -> Vec<&'a String> {
    let both = entry.exposure.through.iter().zip(&other.exposure.through);
    both.flat_map(|(ours, theirs)| ours.conditions.difference(&theirs.conditions)).collect()
}

fn changed(earlier: &Entry, entry: &Entry, gains: &mut Gains) -> Option<AccessChange> {
    let (old, new) = (&earlier.exposure, &entry.exposure);
    let (gained, lost) = (gains_between(earlier, entry, gains), gains_between(entry, earlier, gains));
    let dropped = backends_beyond(earlier, entry);
    let leads_further = old.to != new.to
        || old.tailnet != new.tailnet
        || !backends_beyond(entry, earlier).is_empty()
        || dropped.iter().any(|backend| matches!(backend, Backend::Redirection(_)))
        || !conditions_beyond(earlier, entry).is_empty()
        || old.through.iter().zip(&new.through).any(|(old, new)| !new.addresses.is_subset(&old.addresses));
    let is_newly_public = new.is_public && (leads_further || !old.is_public || entry.funnel > earlier.funnel);
    let is_newly_approved = entry.approval > earlier.approval;
    let has_a_new_tag = new.tags.iter().any(|tag| !old.tags.contains(tag));
    let opens = leads_further || is_newly_public || is_newly_approved || has_a_new_tag || !gained.is_empty();
    let is_otherwise_the_same = (old.is_public, earlier.funnel, earlier.approval)
        == (new.is_public, entry.funnel, entry.approval)
        && old.through == new.through
        && same_set(&old.tags, &new.tags)
        && lost.is_empty()
        && dropped.is_empty();
    if !opens && is_otherwise_the_same {
        return None;
    }
    let mut marks = Vec::from_iter(opens.then_some(Mark::Open));
    marks.extend(is_newly_public.then_some(Mark::Public));
    if is_newly_approved {
        marks.extend(Routers::default().mark_for(new));
    }
    let change = AccessChange::new(Action::Change, entry, marks);
    Some(AccessChange { earlier: Some(Box::new(earlier.clone())), gained, lost, ..change })
}

/// What each resource advertised on each tailnet.
#[derive(Default)]
struct Routers<'a> {
    routes: HashMap<(&'a Key, &'a str), PrefixMap<()>>,
    exit_nodes: HashSet<(&'a Key, &'a str)>,
}

impl<'a> Routers<'a> {
    fn of(entries: &'a [Entry]) -> Routers<'a> {
        let mut routers = Routers::default();
        for exposure in entries.iter().map(|entry| &entry.exposure) {
            let router = (&exposure.resource, exposure.tailnet.as_str());
            exposure.routes().into_iter().for_each(|route| routers.routes.entry(router).or_default().insert(route, ()));
            routers.exit_nodes.extend((exposure.way == Way::ExitNode).then_some(router));
        }
        routers
    }

    /// The mark that an exposure earns by advertising more than its resource did.
    fn mark_for(&self, exposure: &Exposure) -> Option<Mark> {
        let router = (&exposure.resource, exposure.tailnet.as_str());
        if exposure.way == Way::ExitNode {
            return (!self.exit_nodes.contains(&router)).then_some(Mark::ExitNode);
        }
        let is_covered =
            |route| self.routes.get(&router).is_some_and(|former| former.containing(route).next().is_some());
        (!exposure.routes().into_iter().all(is_covered)).then_some(Mark::Route)
    }
}

impl AccessChange {
    fn new(action: Action, entry: &Entry, marks: Vec<Mark>) -> AccessChange {
        AccessChange { action, entry: entry.clone(), earlier: None, gained: Rc::default(), lost: Rc::default(), marks }
    }

    fn rank(&self) -> (bool, bool, Action, Identity<'_>) {
        (!self.marks.contains(&Mark::Public), !self.is_grave(), self.action, identity(&self.entry.exposure))
    }

    pub fn before(&self) -> Option<&Entry> {
        if self.action == Action::Close { Some(&self.entry) } else { self.earlier.as_deref() }
    }

    pub fn after(&self) -> Option<&Entry> {
        (self.action != Action::Close).then_some(&self.entry)
    }

    pub fn is_grave(&self) -> bool {
        self.marks.iter().any(|mark| mark.is_grave())
    }

    pub fn is_asked_about(&self) -> bool {
        self.entry.is_asked_about() || self.earlier.as_deref().is_some_and(Entry::is_asked_about)
    }

    /// The workloads that newly answer.
    pub fn new_workloads(&self) -> Vec<&Key> {
        let backends = self.earlier.iter().flat_map(|earlier| backends_beyond(&self.entry, earlier));
        backends.filter_map(|backend| if let Backend::Workload(key) = backend { Some(key) } else { None }).collect()
    }

    /// Everything about the change that an approval covers.
    pub fn fingerprint(&self) -> String {
        let sides = [self.before(), self.after()].map(|entry| entry.map(Entry::fingerprint));
        placeholder::shown(&serde_json::json!(sides).to_string())
    }
}
