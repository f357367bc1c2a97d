//! Compares what two revisions would apply, cluster by cluster, and accounts for every change that it cannot see.

mod accounting;
mod behind;
mod clusters;
mod comparison;
mod diagnostics;
mod file_diagnostics;
mod moves;
mod outcome;
mod owners;
mod preparation;
mod pruning;
mod site_plan;
mod sites;

use crate::render::Report;
use behind::Sides;
use clusters::Renames;
pub use comparison::{CompareError, Comparison};
use outcome::Outcome;
use preparation::Prepared;
use sites::Clashes;
use std::collections::HashMap;

/// Overlays that clash are separated one clash at a time, since one error can hide another.
const MOST_PARTINGS: usize = 4;

impl Comparison<'_> {
    pub async fn report(&self) -> Result<Report, CompareError> {
        // A renamed folder must be recognised before anything is compared, or all in it would close and open.
        let renames = Renames::between(self.revisions);
        let (prepared, mut outcomes) = self.plan_each_site(&renames).await?;
        self.check_deletions(&outcomes)?;
        // Only all the sites together show that something has merely been switched on or off.
        moves::cancel(&mut outcomes);
        // Planning comes first, since it finds more that cannot be read.
        let unread = accounting::unread(self.revisions, &renames, &prepared, &outcomes);
        Ok(outcome::merge(self, outcomes, unread))
    }

    /// Two overlays cannot be for one cluster if both hold the same resource, or if their resources claim the same
    /// name. Only planning finds the second case, so the sites are then laid out again.
    async fn plan_each_site(&self, renames: &Renames) -> Result<(Prepared, Vec<Outcome>), CompareError> {
        let (mut clashes, mut partings) = (Clashes::default(), 0);
        loop {
            let prepared = Prepared::of(self, renames, sites::lay_out(self.revisions, renames, &clashes)).await;
            let (mut outcomes, mut open) = (Vec::new(), HashMap::<usize, Sides>::new());
            for (index, site) in prepared.sites.iter().enumerate() {
                // Sites are ordered so that a lender comes before the sites that borrow from it.
                let lender = site.joins.iter().find_map(|lender| open.get(lender));
                if site.is_worth_a_plan || lender.is_some() {
                    let (outcome, sides) = site_plan::plan(self, &prepared, site, lender).await?;
                    outcomes.push(outcome);
                    if site.layer == 0 && sides.after.exposures().next().is_some() {
                        open.insert(index, sides);
                    }
                }
            }
            let known = clashes.len();
            clashes.extend(outcomes.iter_mut().flat_map(|outcome| std::mem::take(&mut outcome.clashes)));
            partings += 1;
            if clashes.len() == known || partings == MOST_PARTINGS {
                return Ok((prepared, outcomes));
            }
        }
    }

    fn check_deletions(&self, outcomes: &[Outcome]) -> Result<(), CompareError> {
        match self.deletions.iter().find(|key| outcomes.iter().all(|outcome| !outcome.deleted.contains(key))) {
            Some(absent) => Err(CompareError::NothingToDelete(absent.clone())),
            None => Ok(()),
        }
    }
}
