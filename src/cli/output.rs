//! The flags that choose the form of a result.

use super::args::variable;
use crate::commands::output::{Format, Output, Terminal};
use clap::ColorChoice;
use std::io::IsTerminal;

pub fn terminal(choice: ColorChoice) -> Terminal {
    let is_wanted = variable("NO_COLOR").is_none() && variable("TERM").as_deref() != Some("dumb");
    let decide =
        |is_terminal| choice == ColorChoice::Always || (choice == ColorChoice::Auto && is_terminal && is_wanted);
    Terminal {
        stdout_color: decide(std::io::stdout().is_terminal()),
        stderr_color: decide(std::io::stderr().is_terminal()),
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The form of the plan
    #[arg(short = 'o', long = "output", value_enum, default_value = "text")]
    format: Format,
    /// Also show each object's changes
    #[arg(long)]
    diff: bool,
    /// As --diff, and with the fields that every new proxy has
    #[arg(long)]
    full: bool,
    /// The most Markdown to print; GitHub takes 65,536 characters
    #[arg(long, default_value_t = 60_000, value_parser = clap::value_parser!(u32).range(1000..), value_name = "BYTES")]
    max_bytes: u32,
}

impl OutputArgs {
    pub fn on(&self, terminal: Terminal) -> Output {
        Output { format: self.format, diff: self.diff, full: self.full, max_bytes: self.max_bytes as usize, terminal }
    }
}
