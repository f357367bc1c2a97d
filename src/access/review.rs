//! All that a reviewer is told about one plan.

use super::change::{self, AccessChange};
use super::disruption::{self, Disruption, DisruptionKind};
use super::entry::Entry;
use super::findings::Finding;
use super::judge::{Judge, Tailnets};
use super::mark::Mark;
use super::origin::UnreadInput;
use super::side::{Side, Snapshot};
use crate::api::{Key, placeholder};
use crate::plan::Plan;
use crate::world::World;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Review {
    pub changes: Vec<AccessChange>,
    pub disruptions: Vec<Disruption>,
    pub findings: BTreeSet<Finding>,
    /// The findings that exist without the files too.
    older_findings: BTreeSet<Finding>,
    /// All that is open afterwards.
    pub exposures: Vec<Entry>,
    /// The policy's own tests that cannot be decided.
    pub undecided: BTreeSet<String>,
    /// Inputs that may bear on an exposure, and could not be read.
    pub unread: Vec<UnreadInput>,
}

impl Review {
    /// Each side is checked against its own revision of the policy.
    pub fn between((before, old): (&Side, &Judge), (after, new): (&Side, &Judge), plan: &Plan) -> Review {
        let mut exposures = new.entries(after);
        exposures.sort_by(|a, b| change::identity(&a.exposure).cmp(&change::identity(&b.exposure)));
        let changes = change::between(&old.entries(before), &exposures);
        let findings = new.findings(after, &exposures);
        let (disruptions, undecided) = (disruption::of_plan(plan), new.run_tests(after).undecided);
        Review { changes, disruptions, findings, exposures, undecided, ..Review::default() }.sorted()
    }

    /// For the commands that write, which read no policy. `world` is as it was before `plan`.
    pub fn of(world: &World, plan: &Plan) -> Review {
        let (snapshot, tailnets) = (Snapshot::of(world), Tailnets::new());
        let judge = Judge::new(world, &tailnets, &[]);
        Review::between((&snapshot.served(), &judge), (&snapshot.after(plan), &judge), plan)
    }

    /// The review of what files cause. It includes what follows once Pods have started or a pause has ended, and leaves
    /// out findings that exist without the files.
    pub fn of_files(before: (&Side, &Judge), after: (&Side, &Judge), plan: &Plan) -> Review {
        let mut review = Review::between(before, after, plan);
        let foreseen = disruption::foreseen(before.0, after.0, plan);
        let removing = BTreeSet::from_iter(foreseen.iter().map(|it| it.resource.clone()));
        review.disruptions.retain(|it| it.kind != DisruptionKind::Stop || !removing.contains(&it.resource));
        review.disruptions.extend(foreseen);
        let earlier = before.1.findings(before.0, &before.1.entries(before.0));
        (review.older_findings, review.findings) = review.findings.into_iter().partition(|it| earlier.contains(it));
        review.sorted()
    }

    fn sorted(mut self) -> Review {
        self.disruptions.sort_by_key(|it| (!matches!(it.kind, DisruptionKind::DeviceRemoval(_)), it.resource.clone()));
        self
    }

    /// Adds the review of another cluster.
    pub fn append(&mut self, mut other: Review) {
        self.changes.append(&mut other.changes);
        self.disruptions.append(&mut other.disruptions);
        self.findings.append(&mut other.findings);
        self.undecided.append(&mut other.undecided);
        self.older_findings.append(&mut other.older_findings);
        self.exposures.append(&mut other.exposures);
    }

    /// Turns it into the review of opening all that is open. `until_closed` includes what a run has yet to close.
    pub fn list_everything(&mut self, until_closed: bool) {
        if until_closed {
            let closing = self.changes.iter().filter(|change| change.after().is_none());
            self.exposures.extend(closing.map(|change| change.entry.clone()));
        }
        (self.changes, self.disruptions) = (change::between(&[], &self.exposures), Vec::new());
        self.findings.append(&mut self.older_findings);
    }

    /// Leaves what concerns these resources.
    pub fn retain(&mut self, is_wanted: impl Fn(&Key) -> bool) {
        self.changes.retain(|change| is_wanted(&change.entry.exposure.resource));
        self.exposures.retain(|entry| is_wanted(&entry.exposure.resource));
        self.findings.retain(|finding| is_wanted(&finding.resource));
        self.disruptions.retain(|disruption| is_wanted(&disruption.resource));
    }

    /// The things that earn a mark, each in a few words.
    pub fn earning(&self, mark: Mark) -> Vec<String> {
        let changes = self.changes.iter().filter(|change| change.marks.contains(&mark));
        let named = |entry: &Entry| {
            entry.cluster_words().map_or_else(|| entry.what(), |place| format!("{} {place}", entry.what()))
        };
        let mut all = Vec::from_iter(changes.map(|change| named(&change.entry)));
        for disruption in self.disruptions.iter().filter(|it| it.mark() == Some(mark)) {
            all.push(if let DisruptionKind::DeviceRemoval(name) = &disruption.kind {
                name.clone()
            } else {
                disruption.resource.to_string()
            });
        }
        match mark {
            Mark::Policy => all.extend(self.findings.iter().map(|it| format!("{}: {}", it.resource, it.message))),
            Mark::Unread => all.extend(self.unread.iter().map(ToString::to_string)),
            _ => {}
        }
        all
    }

    /// The fingerprints of the things that earn a mark, from which an approval's digest is made.
    pub fn fingerprints(&self, mark: Mark) -> Vec<String> {
        // Without files, what lies behind a way in changes only with that way, and `reconcile` does not look at it.
        let counts = |change: &&AccessChange| {
            let Entry { origin, exposure, .. } = &change.entry;
            origin.is_some() || exposure.through.is_none() || exposure.is_route_of_our_gateway()
        };
        let changes = self.changes.iter().filter(|change| change.marks.contains(&mark)).filter(counts);
        let mut all = Vec::from_iter(changes.map(AccessChange::fingerprint));
        let disruptions = self.disruptions.iter().filter(|it| it.mark() == Some(mark));
        all.extend(disruptions.map(|it| placeholder::shown(&it.fingerprint())));
        match mark {
            Mark::Policy => all.extend(self.earning(mark).iter().map(|it| placeholder::shown(it))),
            Mark::Unread => all.extend(self.unread.iter().map(|input| input.digest.clone())),
            _ => {}
        }
        all
    }

    pub fn marks(&self) -> BTreeSet<Mark> {
        let mut marks = BTreeSet::from_iter(self.changes.iter().flat_map(|change| change.marks.iter().copied()));
        marks.extend(self.disruptions.iter().filter_map(Disruption::mark));
        marks.extend((!self.findings.is_empty()).then_some(Mark::Policy));
        marks.extend((!self.unread.is_empty()).then_some(Mark::Unread));
        marks
    }
}
