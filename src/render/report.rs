//! All that a command has to say. Every format, and the exit code, come from this.

use crate::access::Review;
use crate::input::Mistake;
use crate::plan::Plan;
use crate::world::World;

#[derive(Default)]
pub struct Report {
    pub plan: Plan,
    pub review: Review,
    pub policy: PolicyUse,
    /// With no cluster, no Pod ever starts, and that is not worth a word.
    pub is_offline: bool,
    /// With files: what there is to do or mend without them.
    pub existing: Option<Box<Report>>,
    pub mistakes: Vec<Mistake>,
    /// Unrelated objects and files.
    pub skipped: usize,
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

    pub fn has_errors(&self, ignore_invalid: bool) -> bool {
        !self.plan.errors(ignore_invalid).is_empty() || self.mistakes.iter().any(|mistake| mistake.is_error)
    }
}
