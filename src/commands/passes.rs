//! The passes of one `reconcile`. Each is planned, put to the gate and printed before any of it is written.

use super::gate::Gate;
use super::output::{Format, Output, print};
use super::session::Session;
use crate::access::Review;
use crate::engine::{Live, Writer};
use crate::plan::{Options, Plan};
use crate::render::{Refusal, Report};
use crate::world::{ReadGapKind, World};
use anyhow::{Result, anyhow, bail};
use std::collections::{BTreeSet, HashSet};

/// An edit that comes during a pass ends it, and starts another.
const MOST_EDITS_IN_A_ROW: usize = 50;

pub struct Passes<'a> {
    pub session: &'a Session,
    pub writer: &'a Writer<'a, Live>,
    pub options: &'a Options,
    pub gate: &'a Gate,
    pub output: &'a Output,
    pub record: Record,
}

/// What the passes so far have done.
#[derive(Default)]
pub struct Record {
    count: usize,
    pub has_written: bool,
    /// What they open and disrupt, each thing once.
    pub review: Review,
    told: HashSet<String>,
    /// What `--approved` has let through. A later pass may still have some of that to do.
    approved: BTreeSet<String>,
    /// The last one, whether or not it was approved.
    pub refusal: Option<Refusal>,
}

impl Record {
    /// Whether the gate has stopped the run.
    pub fn is_refused(&self) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| !refusal.is_approved)
    }
}

impl Passes<'_> {
    /// Does all that can be done now, and returns that. It fails if the gate refuses the run's first pass.
    pub async fn run(&mut self, world: &mut World) -> Result<Plan> {
        let mut done: Option<Plan> = None;
        for _ in 0..MOST_EDITS_IN_A_ROW {
            let Some(planned) = self.review(world).await? else { return Ok(done.unwrap_or_default()) };
            let has_work = planned.has_changes() || planned.gaps.iter().any(|gap| gap.kind == ReadGapKind::Late);
            let (pass, was_edited) = if has_work {
                drop(planned);
                self.writer.apply_until_an_edit(world, self.options).await
            } else {
                (planned, false)
            };
            self.record.has_written |= has_work;
            match &mut done {
                Some(done) => done.add_plan(pass),
                None => done = Some(pass),
            }
            if !was_edited {
                return Ok(done.unwrap_or_default());
            }
        }
        let mut done = done.unwrap_or_default();
        done.note(format!("resources were edited {MOST_EDITS_IN_A_ROW} times during this run; the next goes on"));
        Ok(done)
    }

    /// The plan of the next pass. `None` if a later pass is refused or interrupted.
    async fn review(&mut self, world: &mut World) -> Result<Option<Plan>> {
        let is_first = self.record.count == 0;
        self.record.count += 1;
        // A refusal must rest on the whole plan.
        let preview = self.session.preview_with(world, self.options, self.gate.fail_on.is_empty());
        let plan = match self.writer.shutdown.unless(preview).await {
            Ok(plan) => plan,
            Err(why) if is_first => return Err(anyhow!("{why} while planning")),
            Err(_) => return Ok(None),
        };
        let mut report = Report::of(world, plan);
        report.refusal = self.put_to_the_gate(&report.review);
        let refusals = report.refusals();
        if is_first && !refusals.is_empty() {
            self.output.show(&report)?;
            bail!("nothing was changed, because of {}", refusals.join("; "));
        }

        let (told, review) = (&mut self.record.told, &mut report.review);
        review.changes.retain(|change| told.insert(change.fingerprint()));
        review.disruptions.retain(|disruption| told.insert(disruption.to_string()));
        let has_news = !review.changes.is_empty()
            || !review.disruptions.is_empty()
            || (self.output.shows_objects() && report.has_changes());
        if self.output.format == Format::Text && (is_first || has_news) {
            if !is_first {
                print(if refusals.is_empty() { "\nAnd then:\n\n" } else { "\nAnd then, refused by the gate:\n\n" })?;
            }
            self.output.show(&report)?;
        }
        if !refusals.is_empty() {
            return Ok(None);
        }
        // Only what changes is told at the end.
        report.review.exposures.clear();
        self.record.review.append(report.review);
        Ok(Some(report.plan))
    }

    fn put_to_the_gate(&mut self, review: &Review) -> Option<Refusal> {
        let mut refusal = self.gate.refusal(review, &[])?;
        if refusal.fingerprints.is_subset(&self.record.approved) {
            refusal.is_approved = true;
            return Some(refusal);
        }
        if refusal.is_approved {
            self.record.approved.extend(refusal.fingerprints.iter().cloned());
        }
        self.record.refusal = Some(refusal.clone());
        Some(refusal)
    }
}
