//! `--fail-on` and `--approved`.

use crate::access::{Mark, Review};
use crate::render::Refusal;
use crate::text::{counted, digest, listed, some_of};
use std::collections::BTreeSet;

/// Long enough that a pull request's author cannot find two changes with the same digest.
const DIGITS: usize = 32;

pub struct Gate {
    pub fail_on: Vec<Mark>,
    /// The digests of refusals that someone has approved.
    pub approved: Vec<String>,
}

impl Gate {
    /// `None` if the gate passes. It fails closed: an input that could not be read may open anything, and a policy that
    /// could not be read may hold any finding.
    pub fn refusal(&self, review: &Review, unread_policies: &[String]) -> Option<Refusal> {
        let (mut reasons, mut refused) = (Vec::new(), BTreeSet::new());
        for mark in BTreeSet::from_iter(&self.fail_on) {
            let further = if *mark == Mark::Policy { unread_policies } else { &[] };
            let causes = [&review.earning(*mark), further].concat();
            if !causes.is_empty() {
                reasons.push(format!("--fail-on {}: {}", mark.word(), some_of(&causes, 10)));
                refused.extend([&review.fingerprints(*mark), further].concat());
            }
        }
        let unsure = listed(self.fail_on.iter().filter(|mark| mark.may_be_hidden()).map(|mark| mark.word()));
        if !unsure.is_empty() && !review.unread.is_empty() && !self.fail_on.contains(&Mark::Unread) {
            let (count, causes) = (counted(review.unread.len(), "input"), some_of(&review.unread, 3));
            reasons.push(format!("--fail-on {unsure}: cannot tell, with {count} unread: {causes}"));
            refused.extend(review.fingerprints(Mark::Unread));
        }
        if reasons.is_empty() {
            return None;
        }
        let digest = digest(serde_json::json!(refused).to_string(), DIGITS);
        let is_approved = self.approved.iter().any(|given| given.trim().eq_ignore_ascii_case(&digest));
        if is_approved {
            tracing::info!(
                "{digest} is approved, so this passes: {}",
                crate::plan::diff::safe_text(&reasons.join("; "))
            );
        }
        Some(Refusal {
            reasons,
            fingerprints: refused,
            digest,
            is_approved,
            has_stale_approval: !is_approved && !self.approved.is_empty(),
        })
    }
}
