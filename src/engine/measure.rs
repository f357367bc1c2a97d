//! Puts a finished pass into the metrics.

use crate::metrics::METRICS;
use crate::plan::{self, Plan};
use crate::reconcilers::Verdict;

pub fn update_metrics(plan: &Plan, took: std::time::Duration) {
    METRICS.resources.clear();
    for resource in plan.resources.values().filter(|it| it.is_ours && it.verdict != Verdict::Removed) {
        METRICS
            .resources
            .get_or_create(&[("kind", resource.key.kind.name()), ("state", resource.verdict.word())])
            .inc();
    }
    for action in plan::Action::ALL {
        METRICS.changes.get_or_create(&[("action", action.word())]).inc_by(plan.count(action) as u64);
    }
    METRICS.errors.inc_by(plan.errors(true).len() as u64);
    METRICS.pass_seconds.observe(took.as_secs_f64());
    METRICS.last_pass.set(jiff::Timestamp::now().as_second());
}
