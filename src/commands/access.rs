//! `tsk8s access`.

use super::output::{Format, Terminal, conclude, print, show_diagnostics};
use super::planning::{Earlier, Inputs, Planning};
use crate::cli::args::Access;
use crate::cli::args::GateArgs;
use crate::render;
use crate::render::text::Look;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The form of the list
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args, terminal: Terminal) -> Result<u8> {
    let earlier = Earlier::default();
    let planning = Planning {
        inputs: &args.inputs,
        earlier: &earlier,
        access: &args.access,
        only: &[],
        force: false,
        lists_everything: true,
    };
    let (mut report, unread_policies) = planning.report().await?;
    // The list is of all that is open, whether or not the files have to do with it.
    report.review.list_everything(!planning.has_files());
    report.plan.gaps.extend(report.existing.take().into_iter().flat_map(|existing| existing.plan.gaps));
    if let Some(namespace) = &args.inputs.files.namespace {
        report.review.retain(|key| *key.namespace == **namespace);
    }
    report.refusal = args.gate.gate().refusal(&report.review, &unread_policies);
    show_diagnostics(&report, terminal);
    print(&match args.output {
        Format::Text => render::text::exposures(&report, Look { color: terminal.stdout_color, ..Look::default() }),
        Format::Json => format!("{:#}\n", render::json::exposures(&report)),
        Format::Markdown => render::markdown::exposures(&report),
    })?;
    let mut errors = Vec::from_iter(report.plan.gaps.iter().filter(|gap| gap.is_failure()).map(|gap| gap.why.clone()));
    errors.extend(report.refusals());
    Ok(conclude(errors).max(report.diagnostics.iter().any(|diagnostic| diagnostic.is_error).into()))
}
