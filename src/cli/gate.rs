//! `--fail-on`.

use crate::access::{Mark, Review};
use crate::text::{counted, listed, some_of};

#[derive(clap::Args)]
pub struct Gate {
    /// Exit 1 if the plan earns one of these marks, separated by commas
    #[arg(long, env = "TSK8S_FAIL_ON", value_enum, value_delimiter = ',', value_name = "MARK")]
    pub fail_on: Vec<Mark>,
}

impl Gate {
    /// A line for each mark that trips it. It fails closed: an input that could not be read may open anything, and a
    /// policy that could not be read may hold any finding.
    pub fn refusals(&self, review: &Review, unread_policies: &[String]) -> Vec<String> {
        let mut refusals = Vec::new();
        for mark in std::collections::BTreeSet::from_iter(&self.fail_on) {
            let mut causes = review.earning(*mark);
            if *mark == Mark::Policy {
                causes.extend_from_slice(unread_policies);
            }
            if !causes.is_empty() {
                refusals.push(format!("--fail-on {}: {}", mark.word(), some_of(&causes, 10)));
            }
        }
        let unsure = listed(self.fail_on.iter().filter(|mark| mark.may_be_hidden()).map(|mark| mark.word()));
        if !unsure.is_empty() && !review.unread.is_empty() && !self.fail_on.contains(&Mark::Unread) {
            let (count, causes) = (counted(review.unread.len(), "input"), some_of(&review.unread, 3));
            refusals.push(format!("--fail-on {unsure}: cannot tell, with {count} unread: {causes}"));
        }
        refusals
    }
}
