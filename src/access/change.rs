//! The difference between two sets of exposures.

use super::entry::Entry;
use super::mark::Mark;
use crate::api::Key;
use crate::reconcilers::exposure::{Exposure, Port, Way};
use crate::text::{listed, or_default, some_of};
use crate::world::same_set;
use std::collections::BTreeMap;
use std::fmt;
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
    /// As it will be, or for one that closes as it was.
    pub entry: Entry,
    /// Only for `Action::Change`.
    pub earlier: Option<Box<Entry>>,
    pub gained: Vec<String>,
    pub lost: Vec<String>,
    pub marks: Vec<Mark>,
}

type Identity<'a> = (Way, &'a Key, &'a str, Option<&'a String>, Port, Option<&'a String>, Option<&'a Key>);

pub(super) fn identity(Exposure { resource, way, name, port, path, to, through, .. }: &Exposure) -> Identity<'_> {
    (*way, resource, name, path.as_ref(), *port, to.name.as_ref().filter(|_| *way == Way::Route), through.as_ref())
}

/// What is grave comes first.
pub fn between(before: &[Entry], after: &[Entry]) -> Vec<AccessChange> {
    let mut unmatched = BTreeMap::from_iter(before.iter().map(|entry| (identity(&entry.exposure), entry)));
    let mut routers: BTreeMap<&Key, Vec<&Exposure>> = BTreeMap::new();
    for exposure in before.iter().map(|entry| &entry.exposure).filter(|exposure| exposure.port == Port::Any) {
        routers.entry(&exposure.resource).or_default().push(exposure);
    }
    let mut changes = Vec::new();
    for entry in after {
        let earlier = unmatched.remove(&identity(&entry.exposure));
        let Some(mut change) = earlier.map_or_else(|| Some(opened(entry)), |earlier| changed(earlier, entry)) else {
            continue;
        };
        change
            .marks
            .extend(routing_marks(&entry.exposure, routers.get(&entry.exposure.resource).map_or(&[], Vec::as_slice)));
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

fn changed(earlier: &Entry, entry: &Entry) -> Option<AccessChange> {
    let (gained, lost) = match (&earlier.reach, &entry.reach) {
        (Some(old), Some(new)) if !Rc::ptr_eq(old, new) => (new.beyond(old), old.beyond(new)),
        _ => Default::default(),
    };
    let (old, new) = (&earlier.exposure, &entry.exposure);
    let leads_elsewhere = old.to != new.to || old.tailnet != new.tailnet;
    let is_same = !leads_elsewhere && old.is_public == new.is_public && same_set(&old.tags, &new.tags);
    if is_same && gained.is_empty() && lost.is_empty() {
        return None;
    }
    let is_newly_public = new.is_public && (leads_elsewhere || !old.is_public);
    let opens =
        leads_elsewhere || is_newly_public || !gained.is_empty() || new.tags.iter().any(|tag| !old.tags.contains(tag));
    let marks = [opens.then_some(Mark::Open), is_newly_public.then_some(Mark::Public)].into_iter().flatten().collect();
    Some(AccessChange {
        earlier: Some(Box::new(earlier.clone())),
        gained,
        lost,
        ..AccessChange::new(Action::Change, entry, marks)
    })
}

/// `former` are the same resource's.
fn routing_marks(exposure: &Exposure, former: &[&Exposure]) -> Option<Mark> {
    let former = || former.iter().filter(|it| it.tailnet == exposure.tailnet);
    if exposure.way == Way::ExitNode {
        return former().all(|it| it.way != Way::ExitNode).then_some(Mark::ExitNode);
    }
    let is_covered = |route: &ipnet::IpNet| former().flat_map(|it| it.routes()).any(|wider| wider.contains(route));
    (!exposure.routes().iter().all(is_covered)).then_some(Mark::Route)
}

/// `old → new`, or the one text if they are the same.
fn old_and_new(old: Option<String>, new: String) -> String {
    match old {
        Some(old) if old != new => format!("{} → {}", or_default(&old, "none"), or_default(&new, "none")),
        _ => new,
    }
}

impl AccessChange {
    fn new(action: Action, entry: &Entry, marks: Vec<Mark>) -> AccessChange {
        AccessChange { action, entry: entry.clone(), earlier: None, gained: Vec::new(), lost: Vec::new(), marks }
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

    /// What it is, where it leads, its tags, and remarks.
    pub fn cells(&self) -> [String; 4] {
        let compared = |text: fn(&Entry) -> String| old_and_new(self.earlier.as_deref().map(text), text(&self.entry));
        [
            self.entry.what(),
            compared(Entry::destination),
            compared(|it| it.exposure.tags.join(",")),
            self.remarks().join("; "),
        ]
    }

    fn remarks(&self) -> Vec<String> {
        let new = &self.entry.exposure;
        let Some(Entry { exposure: old, .. }) = self.earlier.as_deref() else {
            return if self.action == Action::Open { self.entry.remarks(3) } else { self.entry.place() };
        };
        let mut remarks = self.entry.remarks(3);
        match (old.is_public, new.is_public) {
            (false, true) => remarks[0].insert_str(0, "now "),
            (true, false) => remarks.insert(0, "no longer public".into()),
            _ => {}
        }
        let selector = |it: &Exposure| listed(it.to.selector.iter().map(|(name, value)| format!("{name}={value}")));
        let pod_port = |it: &Exposure| it.to.target_port.clone().unwrap_or_else(|| "the same".into());
        let mut differences = Vec::new();
        if old.to.name == new.to.name && old.to.selector != new.to.selector {
            differences.push(format!("selects {}", old_and_new(Some(selector(old)), selector(new))));
        }
        if old.to.name == new.to.name && old.to.target_port != new.to.target_port {
            differences.push(format!("the Pods' port: {}", old_and_new(Some(pod_port(old)), pod_port(new))));
        }
        for (verb, who) in [("gained by", &self.gained), ("lost by", &self.lost)] {
            differences.extend((!who.is_empty()).then(|| format!("{verb} {}", some_of(who, 5))));
        }
        let place = usize::from(old.is_public || new.is_public);
        remarks.splice(place..place, differences);
        remarks
    }
}

/// On one line, for a log.
impl fmt::Display for AccessChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [what, rest @ ..] = self.cells();
        write!(f, "{} {what}: {}", self.action.word(), listed(rest.iter().filter(|cell| !cell.is_empty())))
    }
}
