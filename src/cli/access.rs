//! The flags of `tsk8s access`.

use super::args::{Access, GateArgs};
use super::exit;
use super::inputs::{Earlier, Inputs};
use crate::commands::access;
use crate::commands::output::{Format, Terminal};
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
    let planning = args.inputs.planning(Earlier::default(), &args.access)?;
    let conclusion = access::run(planning, &args.gate.gate(), args.output, terminal).await?;
    let code = exit::with_errors(conclusion.errors);
    Ok(if conclusion.has_mistakes { exit::FAILURE } else { code })
}
