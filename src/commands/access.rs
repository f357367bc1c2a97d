//! `tsk8s access`.

use super::gate::Gate;
use super::output::{Format, Terminal, print, show_diagnostics};
use super::planning::Planning;
use crate::render::{self, text::Look};
use anyhow::Result;

pub struct Conclusion {
    pub errors: Vec<String>,
    /// Mistakes in the files are printed with the list, and are not among `errors`.
    pub has_mistakes: bool,
}

pub async fn run(planning: Planning, gate: &Gate, format: Format, terminal: Terminal) -> Result<Conclusion> {
    let planning = Planning { lists_everything: true, ..planning };
    let (mut report, unread_policies) = planning.report().await?;
    // The list is of all that is open, whether or not the files have to do with it.
    report.review.list_everything(!planning.has_files());
    report.plan.gaps.extend(report.existing.take().into_iter().flat_map(|existing| existing.plan.gaps));
    if let Some(namespace) = &planning.namespace {
        report.review.retain(|key| *key.namespace == **namespace);
    }
    report.refusal = gate.refusal(&report.review, &unread_policies);
    show_diagnostics(&report, terminal);
    print(&match format {
        Format::Text => render::text::exposures(&report, Look { color: terminal.stdout_color, ..Look::default() }),
        Format::Json => format!("{:#}\n", render::json::exposures(&report)),
        Format::Markdown => render::markdown::exposures(&report),
    })?;
    let mut errors = Vec::from_iter(report.plan.gaps.iter().filter(|gap| gap.is_failure()).map(|gap| gap.why.clone()));
    errors.extend(report.refusals());
    Ok(Conclusion { errors, has_mistakes: report.diagnostics.iter().any(|diagnostic| diagnostic.is_error) })
}
