//! The flags of `tsk8s plan`.

use super::args::{Access, Force, GateArgs, Scope};
use super::exit;
use super::inputs::{Earlier, Inputs};
use super::output::OutputArgs;
use crate::commands::output::Terminal;
use crate::commands::plan;
use crate::commands::planning::Planning;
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
    let planning = Planning {
        only: args.scope.only,
        force: args.force.force,
        ..args.inputs.planning(args.earlier, &args.access)?
    };
    let output = args.output.on(terminal);
    let conclusion = plan::run(&planning, &args.gate.gate(), &output, args.scope.ignore_invalid).await?;
    exit::with_errors(conclusion.errors);
    let is_refused = exit::with_errors(conclusion.refusals) == exit::FAILURE;
    if is_refused || conclusion.has_errors {
        return Ok(exit::FAILURE);
    }
    Ok(if args.detailed_exitcode && conclusion.has_changes { exit::CHANGES } else { exit::SUCCESS })
}
