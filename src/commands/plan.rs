//! `tsk8s plan`.

use super::output::{Terminal, conclude};
use super::planning::{Earlier, Inputs, Planning};
use crate::cli::args::GateArgs;
use crate::cli::args::{Access, Force, Scope};
use crate::cli::output::OutputArgs;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Exit 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    earlier: Earlier,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args, terminal: Terminal) -> Result<u8> {
    let (only, force) = (&args.scope.only, args.force.force);
    let planning = Planning {
        inputs: &args.inputs,
        earlier: &args.earlier,
        access: &args.access,
        only,
        force,
        lists_everything: false,
    };
    let (mut report, unread_policies) = planning.report().await?;
    report.refusal = args.gate.gate().refusal(&report.review, &unread_policies);
    args.output.on(terminal).show(&report)?;
    conclude(report.errors(args.scope.ignore_invalid));
    let is_refused = conclude(report.refusals()) != 0;
    let has_changes = report.has_changes() || (planning.has_files() && !report.review.changes.is_empty());
    let has_errors = report.has_errors(args.scope.ignore_invalid);
    // The process ends next, and freeing a large plan piece by piece takes a tenth as long as making it.
    std::mem::forget(report);
    Ok(match (is_refused || has_errors, args.detailed_exitcode && has_changes) {
        (true, _) => 1,
        (_, true) => 2,
        _ => 0,
    })
}
