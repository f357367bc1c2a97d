//! Results go to stdout, and everything else to stderr.

use crate::cli::args::variable;
use crate::render::text::Look;
use crate::render::{self, MOST_SHOWN, Report};
use crate::text::counted;
use anyhow::{Result, anyhow};
use clap::{ColorChoice, ValueEnum};
use std::io::{BufWriter, ErrorKind, IsTerminal, StdoutLock, Write};

#[derive(Clone, Copy)]
pub struct Terminal {
    pub stdout_color: bool,
    pub stderr_color: bool,
}

impl Terminal {
    pub fn new(choice: ColorChoice) -> Terminal {
        let is_wanted = variable("NO_COLOR").is_none() && variable("TERM").as_deref() != Some("dumb");
        let decide =
            |is_terminal| choice == ColorChoice::Always || (choice == ColorChoice::Auto && is_terminal && is_wanted);
        Terminal {
            stdout_color: decide(std::io::stdout().is_terminal()),
            stderr_color: decide(std::io::stderr().is_terminal()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// The form of the plan
    #[arg(short = 'o', long = "output", value_enum, default_value = "text")]
    pub format: Format,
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

impl Output {
    pub fn shows_objects(&self) -> bool {
        self.diff || self.full
    }

    pub fn show(&self, report: &Report, terminal: Terminal) -> Result<()> {
        show_diagnostics(report, terminal);
        let look = Look { color: terminal.stdout_color, diff: self.shows_objects(), full: self.full };
        match self.format {
            Format::Text => to_stdout(|out| render::text::write(out, report, look)),
            Format::Json => print(&format!("{:#}\n", render::json::document(report))),
            Format::Markdown => {
                let page = render::markdown::page(report, self.max_bytes as usize, self.full);
                if page.len() > self.max_bytes as usize {
                    tracing::warn!(
                        "the page is longer than --max-bytes, since what is public, routed or removed is never cut"
                    );
                }
                print(&page)
            }
        }
    }
}

pub fn show_diagnostics(report: &Report, terminal: Terminal) {
    let (errors, warnings): (Vec<_>, Vec<_>) = report.diagnostics.iter().partition(|diagnostic| diagnostic.is_error);
    for diagnostic in errors.iter().chain(&warnings).take(MOST_SHOWN) {
        let _ = writeln!(std::io::stderr(), "{}", render::diagnostics::shown(diagnostic, terminal.stderr_color));
    }
    if let Some(more @ 1..) = report.diagnostics.len().checked_sub(MOST_SHOWN) {
        let _ = writeln!(std::io::stderr(), "{} in the files; -o json has them all", counted(more, "more mistake"));
    }
}

pub fn print(text: &str) -> Result<()> {
    to_stdout(|out| out.write_all(text.as_bytes()))
}

/// A reader that has seen enough, such as `head`, is no failure.
fn to_stdout(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> std::io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(anyhow!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}

/// Logs each error, and gives the exit code.
pub fn conclude(errors: Vec<String>) -> u8 {
    errors.iter().take(MOST_SHOWN).for_each(|error| tracing::error!("{}", crate::plan::diff::safe_text(error)));
    u8::from(!errors.is_empty())
}
