//! For a terminal or a log.

use super::objects::{self, COLUMNS, diff_lines, headline, summary_rows};
use super::rows::{self, Cells, Item, Row};
use super::{Report, summary};
use crate::access::{AccessChange, Entry};
use crate::plan::diff::safe_text;
use crate::plan::{Action, Plan};
use crate::text::{counted, listed};
use clap::builder::styling::{AnsiColor, Style};
use comfy_table::{Table, presets};
use std::io::{Result, Write};

/// A longer cell pushes its own row to the right, and no other.
const WIDEST_COLUMN: usize = 48;

#[derive(Clone, Copy, Default)]
pub struct Look {
    pub color: bool,
    /// Show each object's changes.
    pub diff: bool,
    /// And every field of new objects.
    pub full: bool,
}

impl Look {
    fn paint(self, style: Style, text: &str) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    fn signed(self, sign: char, text: &str) -> String {
        let color = match sign {
            '+' => AnsiColor::Green,
            '-' => AnsiColor::Red,
            '~' => AnsiColor::Yellow,
            _ => AnsiColor::Cyan,
        };
        self.paint(color.on_default(), &format!("{sign} {text}"))
    }

    fn bold(self, text: &str) -> String {
        self.paint(Style::new().bold(), text)
    }
}

pub fn table(header: &[&str], rows: Vec<Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().map(|name| name.to_uppercase())).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 3)));
    table.trim_fmt()
}

/// Lines up cells in columns. One that is empty throughout takes no room.
pub(super) fn aligned<const N: usize>(rows: &[[String; N]]) -> Vec<String> {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN);
    let widths = std::array::from_fn::<_, N, _>(width);
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).filter(|(_, width)| *width > 0);
        cells.map(|(cell, width)| format!("{cell:width$}   ")).collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

struct Page<'a, W> {
    out: &'a mut W,
    look: Look,
    indent: &'static str,
}

impl<W: Write> Page<'_, W> {
    fn section(&mut self, heading: &str, lines: impl IntoIterator<Item = String>) -> Result<()> {
        let (mut lines, indent) = (lines.into_iter().peekable(), self.indent);
        if lines.peek().is_none() {
            return Ok(());
        }
        writeln!(self.out, "{indent}{}", self.look.bold(heading))?;
        lines.try_for_each(|line| writeln!(self.out, "{indent}  {line}"))?;
        writeln!(self.out)
    }

    fn rows(&mut self, heading: &str, mut rows: Vec<Row>) -> Result<()> {
        let look = self.look;
        let has_signs = rows.iter().any(|row| matches!(row.item, Some(Item::Change(_))));
        rows.iter_mut().filter(|row| row.is_nested).for_each(|row| row.cells[0].insert_str(0, "  "));
        // A heading is long, and has no part in the columns.
        let cells = rows.iter().map(|row| if row.item.is_some() { row.cells.clone() } else { Cells::default() });
        let lines = aligned(&Vec::from_iter(cells));
        let lines = rows.iter().zip(lines).map(|(row, line)| match row.item {
            Some(Item::Change(change)) if change.is_grave() => look.bold(&look.signed(rows::sign(change), &line)),
            Some(Item::Change(change)) => look.signed(rows::sign(change), &line),
            Some(Item::Exposure(_)) => line,
            None => {
                let words = Vec::from_iter(row.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty()));
                format!("{}{}", if has_signs { "  " } else { "" }, words.join("   "))
            }
        });
        self.section(heading, lines)
    }

    fn findings(&mut self, report: &Report) -> Result<()> {
        let lines = |(message, snippet): (String, String)| {
            [message].into_iter().chain((!snippet.is_empty()).then(|| format!("  {snippet}")))
        };
        self.section("Policy", summary::findings(report).into_iter().flat_map(lines))
    }

    fn body(&mut self, report: &Report) -> Result<()> {
        let look = self.look;
        for (heading, changes) in
            summary::by_cluster(&report.review.changes, |it| &it.entry, AccessChange::is_asked_about)
        {
            self.rows(&heading, rows::nested(changes.into_iter().map(Item::Change)))?;
        }
        self.section("Disruptive", report.review.disruptions.iter().map(|it| safe_text(&it.to_string())))?;
        if look.diff {
            report.plans().try_for_each(|plan| self.objects(plan))?;
        }
        self.findings(report)?;
        summary::sections(report).into_iter().try_for_each(|(heading, lines)| self.section(heading, lines))
    }

    fn exposures(&mut self, report: &Report) -> Result<()> {
        for (heading, entries) in summary::by_cluster(&report.review.exposures, |entry| entry, Entry::is_asked_about) {
            self.rows(&heading, rows::nested(entries.into_iter().map(Item::Exposure)))?;
        }
        self.findings(report)?;
        summary::exposure_sections(report).into_iter().try_for_each(|(heading, lines)| self.section(heading, lines))
    }

    fn objects(&mut self, plan: &Plan) -> Result<()> {
        let (look, rows) = (self.look, summary_rows(plan));
        if !rows.is_empty() {
            table(&COLUMNS, rows).lines().try_for_each(|line| writeln!(self.out, "{}{line}", self.indent))?;
            writeln!(self.out)?;
        }
        for resource in plan.resources.values() {
            let mut lines = Vec::new();
            for change in &resource.changes {
                lines.push(look.signed(objects::sign(change.action()), &headline(change)));
                lines.extend(
                    diff_lines(change, look.full)
                        .iter()
                        .map(|(sign, line)| format!("    {}", look.signed(*sign, line))),
                );
            }
            self.section(&safe_text(&resource.title()), lines)?;
        }
        Ok(())
    }
}

pub fn write(out: &mut impl Write, report: &Report, look: Look) -> Result<()> {
    let hint = if look.diff { "" } else { "; --diff shows them" };
    Page { out, look, indent: "" }.body(report)?;
    if let Some(existing) = &report.existing {
        writeln!(out, "{}\n", look.bold(&format!("Without these files: {}.", summary::totals(existing, ""))))?;
        Page { out, look, indent: "  " }.body(existing)?;
    }
    if report.skipped > 0 {
        writeln!(out, "Skipped {} that tsk8s does not read.", counted(report.skipped, "document"))?;
    }
    let errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count();
    if errors > 0 {
        writeln!(out, "The files hold {}, so this plan may be incomplete.", counted(errors, "mistake"))?;
    }
    writeln!(out, "{}", look.bold(&format!("Plan: {}.", summary::totals(report, hint))))
}

pub fn exposures(report: &Report, look: Look) -> String {
    let mut text = Vec::new();
    // Writing to memory cannot fail.
    let _ = Page { out: &mut text, look, indent: "" }.exposures(report);
    format!("{}{}\n", String::from_utf8_lossy(&text), look.bold(&format!("{}.", summary::exposure_totals(report))))
}

/// The line that closes a run which wrote.
pub fn outcome(done: &Plan) -> String {
    let past = |action: Action| format!("{} {}ed", done.count(action), action.word().trim_end_matches('e'));
    let made = listed(Action::ALL.into_iter().filter(|action| done.count(*action) > 0).map(past));
    let waiting = done.waiting().count();
    let unready =
        [(waiting, "waiting"), (done.degraded().count(), "degraded")].into_iter().filter(|(count, _)| *count > 0);
    let waiting = String::from_iter(unready.map(|(count, state)| format!("; {} {state}", counted(count, "resource"))));
    format!("Applied: {}{waiting}.", if made.is_empty() { "nothing" } else { &made })
}
