//! Puts a finished pass into the metrics.

use crate::metrics::METRICS;
use crate::plan::{Action, Change, Plan};
use crate::reconcilers::Verdict;

pub fn update_metrics(plan: &Plan, took: std::time::Duration) {
    METRICS.resources.clear();
    for resource in plan.resources.values().filter(|it| it.is_ours && it.verdict != Verdict::Removed) {
        METRICS
            .resources
            .get_or_create(&[("kind", resource.key.kind.name()), ("state", resource.verdict.word())])
            .inc();
    }
    count_changes(plan.changes());
    METRICS.errors.inc_by(plan.errors(true).len() as u64);
    METRICS.pass_seconds.observe(took.as_secs_f64());
    METRICS.last_pass.set(jiff::Timestamp::now().as_second());
}

pub(super) fn count_changes<'a>(changes: impl Iterator<Item = &'a Change>) {
    let counter = |action: Action| METRICS.changes.get_or_create(&[("action", action.word())]).clone();
    // An action that has not occurred is there too, as 0.
    Action::ALL.into_iter().for_each(|action| drop(counter(action)));
    changes.for_each(|change| _ = counter(change.action()).inc());
}
