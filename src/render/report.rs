//! All that a command has to say. Every format, and the exit code, come from this.

use crate::access::Review;
use crate::input::Diagnostic;
use crate::plan::{Action, Plan, Resource};
use crate::world::World;

#[derive(Default)]
pub struct Report {
    pub plan: Plan,
    /// With files that are for several clusters: the plans of all but the first, which holds their notes and gaps.
    pub other_plans: Vec<Plan>,
    pub review: Review,
    pub policy: PolicyUse,
    /// With no cluster, no Pod ever starts, and that is not worth a word.
    pub is_offline: bool,
    /// With files: what there is to do or mend without them.
    pub existing: Option<Box<Report>>,
    pub diagnostics: Vec<Diagnostic>,
    /// Unrelated objects and files.
    pub skipped: usize,
    pub refusal: Option<Refusal>,
}

/// What trips `--fail-on`.
#[derive(Clone)]
pub struct Refusal {
    /// A line for each mark.
    pub reasons: Vec<String>,
    /// Each thing that is refused, in full. The digest is of these.
    pub fingerprints: std::collections::BTreeSet<String>,
    pub digest: String,
    pub is_approved: bool,
    /// Something else was approved.
    pub has_stale_approval: bool,
}

#[derive(Default, PartialEq)]
pub enum PolicyUse {
    /// The command reads none.
    #[default]
    Unused,
    Missing,
    /// With its name.
    Read(String),
}

impl Report {
    /// `world` is as it was before `plan`.
    pub fn of(world: &World, plan: Plan) -> Report {
        Report { review: Review::of(world, &plan), plan, ..Report::default() }
    }

    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        [&self.plan].into_iter().chain(&self.other_plans)
    }

    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.plans().flat_map(|plan| plan.resources.values())
    }

    pub fn count(&self, action: Action) -> usize {
        self.plans().map(|plan| plan.count(action)).sum()
    }

    pub fn unchanged(&self) -> usize {
        self.plans().map(Plan::unchanged).sum()
    }

    pub fn has_changes(&self) -> bool {
        self.plans().any(Plan::has_changes)
    }

    pub fn errors(&self, ignore_invalid: bool) -> Vec<String> {
        self.plans().flat_map(|plan| plan.errors(ignore_invalid)).collect()
    }

    /// Why the gate does not pass, and how to say yes. Empty if it passes.
    pub fn refusals(&self) -> Vec<String> {
        let Some(refusal) = self.refusal.as_ref().filter(|refusal| !refusal.is_approved) else { return Vec::new() };
        let stale = if refusal.has_stale_approval { "this is not what was approved; " } else { "" };
        let advice = format!("{stale}if exactly this is meant, pass --approved {}", refusal.digest);
        [&refusal.reasons[..], &[advice]].concat()
    }

    pub fn has_errors(&self, ignore_invalid: bool) -> bool {
        !self.errors(ignore_invalid).is_empty() || self.diagnostics.iter().any(|diagnostic| diagnostic.is_error)
    }
}
