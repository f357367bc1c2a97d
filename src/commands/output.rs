//! Results go to stdout, and everything else to stderr.

use crate::render::text::Look;
use crate::render::{self, MOST_SHOWN, Report};
use crate::text::counted;
use anyhow::{Result, anyhow};
use clap::ValueEnum;
use std::io::{BufWriter, ErrorKind, StdoutLock, Write};

#[derive(Clone, Copy)]
pub struct Terminal {
    pub stdout_color: bool,
    pub stderr_color: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

/// For results that are no plan.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ListFormat {
    Text,
    Json,
}

/// How to print a plan.
pub struct Output {
    pub format: Format,
    /// Also each object's changes.
    pub diff: bool,
    /// Also the fields that every new proxy has.
    pub full: bool,
    /// For Markdown.
    pub max_bytes: usize,
    pub terminal: Terminal,
}

impl Output {
    pub fn shows_objects(&self) -> bool {
        self.diff || self.full
    }

    pub fn show(&self, report: &Report) -> Result<()> {
        show_diagnostics(report, self.terminal);
        let look = Look { color: self.terminal.stdout_color, diff: self.shows_objects(), full: self.full };
        match self.format {
            Format::Text => to_stdout(|out| render::text::write(out, report, look)).map(drop),
            Format::Json => print(&format!("{:#}\n", render::json::document(report))),
            Format::Markdown => {
                let page = render::markdown::page(report, self.max_bytes, self.full);
                if page.len() > self.max_bytes {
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
    print_for_a_reader(text).map(drop)
}

/// Returns whether anyone still reads the output.
pub fn print_for_a_reader(text: &str) -> Result<bool> {
    to_stdout(|out| out.write_all(text.as_bytes()))
}

/// A reader that has seen enough, such as `head`, is no failure. It only makes the result false.
fn to_stdout(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> std::io::Result<()>) -> Result<bool> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(anyhow!("cannot write the output: {error}")),
    }
}
