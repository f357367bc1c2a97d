//! The words for a change to an exposure.

use super::behind::Backend;
use super::change::{AccessChange, Action, backends_beyond, conditions_beyond};
use super::entry::Entry;
use crate::reconcilers::exposures::exposure::Exposure;
use crate::text::{listed, or_default, some_of};
use std::fmt;

/// `old → new`, or the one text if they are the same.
fn old_and_new(old: Option<String>, new: String) -> String {
    match old {
        Some(old) if old != new => format!("{} → {}", or_default(&old, "none"), or_default(&new, "none")),
        _ => new,
    }
}

impl AccessChange {
    /// Where it leads, and its tags.
    pub fn compared(&self) -> [String; 2] {
        let compared = |text: fn(&Entry) -> String| old_and_new(self.earlier.as_deref().map(text), text(&self.entry));
        [compared(Entry::destination), compared(|it| it.exposure.tags.join(","))]
    }

    /// Who can reach it, unless it closes.
    pub fn who(&self) -> Vec<String> {
        self.after().map(|entry| entry.who(3)).unwrap_or_default()
    }

    /// Remarks that apply to this change alone, and not to others behind the same port.
    pub fn remarks(&self) -> Vec<String> {
        let new = &self.entry.exposure;
        if self.action == Action::Close {
            return Vec::from_iter(new.is_public.then(|| "was PUBLIC on the internet".to_owned()));
        }
        let mut remarks = self.entry.remarks();
        let Some(earlier) = self.earlier.as_deref() else { return remarks };
        let old = &earlier.exposure;
        match (old.is_public, new.is_public) {
            (false, true) => remarks[0].insert_str(0, "now "),
            (true, false) => remarks.insert(0, "no longer public".into()),
            _ => {}
        }
        let place = usize::from(old.is_public || new.is_public);
        remarks.splice(place..place, self.differences(earlier));
        remarks
    }

    fn differences(&self, earlier: &Entry) -> Vec<String> {
        let (entry, mut differences) = (&self.entry, Vec::new());
        let (old, new) = (&earlier.exposure, &entry.exposure);
        let selector = |it: &Exposure| listed(it.to.selector.iter().map(|(name, value)| format!("{name}={value}")));
        let pod_port = |it: &Exposure| it.to.target_port.clone().unwrap_or_else(|| "the same".into());
        if old.to.name == new.to.name && old.to.selector != new.to.selector {
            differences.push(format!("selects {}", old_and_new(Some(selector(old)), selector(new))));
        }
        if old.to.name == new.to.name && old.to.target_port != new.to.target_port {
            differences.push(format!("the Pods' port: {}", old_and_new(Some(pod_port(old)), pod_port(new))));
        }
        // A redirection is already shown by the entry, and another Service by the destination.
        let mut added = backends_beyond(entry, earlier);
        added.retain(|it| {
            matches!(it, Backend::Workload(_) | Backend::Address(_))
                || (matches!(it, Backend::Selection(_)) && old.to == new.to)
        });
        let mut dropped = backends_beyond(earlier, entry);
        dropped.retain(|it| old.to.name == new.to.name || matches!(it, Backend::Redirection(_)));
        for (verb, backends) in [("now reaches", added), ("no longer", dropped)] {
            differences.extend((!backends.is_empty()).then(|| format!("{verb} {}", some_of(&backends, 5))));
        }
        let conditions = conditions_beyond(earlier, entry);
        differences.extend((!conditions.is_empty()).then(|| format!("no longer needs {}", listed(conditions))));
        differences.extend(
            earlier.through().filter(|was| Some(was) != entry.through().as_ref()).map(|was| format!("was {was}")),
        );
        if old.is_public && new.is_public && earlier.funnel != entry.funnel {
            let verb = if entry.funnel > earlier.funnel { "now allows" } else { "no longer allows" };
            differences.push(format!("the policy {verb} Funnel"));
        }
        differences.extend((entry.approval > earlier.approval).then(|| "now approved automatically".to_owned()));
        for (verb, who) in [("gained by", &self.gained), ("lost by", &self.lost)] {
            differences.extend((!who.is_empty()).then(|| format!("{verb} {}", some_of(who, 5))));
        }
        differences
    }
}

/// On one line, for a log.
impl fmt::Display for AccessChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([to, tags], what) = (self.compared(), self.entry.what());
        let remarks =
            Vec::from_iter(self.remarks().into_iter().chain(self.who()).chain(self.entry.tailnet())).join("; ");
        write!(f, "{} {what}: {}", self.action.word(), listed([to, tags, remarks].iter().filter(|it| !it.is_empty())))
    }
}
