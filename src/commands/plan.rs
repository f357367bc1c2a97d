//! `tsk8s plan`.

use super::gate::Gate;
use super::output::Output;
use super::planning::Planning;
use anyhow::Result;

pub struct Conclusion {
    pub errors: Vec<String>,
    /// Also true for mistakes in the files, which are printed with the plan and are not among `errors`.
    pub has_errors: bool,
    /// Why the gate refuses the plan.
    pub refusals: Vec<String>,
    pub has_changes: bool,
}

pub async fn run(planning: &Planning, gate: &Gate, output: &Output, ignore_invalid: bool) -> Result<Conclusion> {
    let (mut report, unread_policies) = planning.report().await?;
    report.refusal = gate.refusal(&report.review, &unread_policies);
    output.show(&report)?;
    let conclusion = Conclusion {
        errors: report.errors(ignore_invalid),
        has_errors: report.has_errors(ignore_invalid),
        refusals: report.refusals(),
        has_changes: report.has_changes() || (planning.has_files() && !report.review.changes.is_empty()),
    };
    // The process ends next, and freeing a large plan piece by piece takes a tenth as long as making it.
    std::mem::forget(report);
    Ok(conclusion)
}
