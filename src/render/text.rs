//! For a terminal or a log.

use super::{COLUMNS, Report, diff_lines, headline, sections, sign, summary_rows, totals};
use crate::plan::diff::safe_text;
use crate::plan::{Action, Plan};
use crate::text::{counted, listed};
use clap::builder::styling::{AnsiColor, Style};
use comfy_table::{Table, presets};
use std::io::{Result, Write};

#[derive(Clone, Copy, Default)]
pub struct Look {
    pub color: bool,
    /// Show every field of new objects.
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

pub fn write(out: &mut impl Write, report: &Report, look: Look) -> Result<()> {
    let plan = &report.plan;
    let rows = summary_rows(plan);
    if !rows.is_empty() {
        writeln!(out, "{}\n", table(&COLUMNS, rows))?;
    }
    for resource in plan.resources.values().filter(|resource| !resource.changes.is_empty()) {
        writeln!(out, "{}", look.bold(&safe_text(&resource.key.to_string())))?;
        for change in &resource.changes {
            writeln!(out, "  {}", look.signed(sign(change.action()), &headline(change)))?;
            diff_lines(change, look.full)
                .iter()
                .try_for_each(|(sign, line)| writeln!(out, "      {}", look.signed(*sign, line)))?;
        }
        writeln!(out)?;
    }
    write_sections(out, plan, look, "")?;
    if let Some(existing) = &report.existing {
        writeln!(out, "{}", look.bold(&format!("Without these files: {}", totals(existing))))?;
        existing
            .changes()
            .try_for_each(|change| writeln!(out, "  {}", look.signed(sign(change.action()), &headline(change))))?;
        writeln!(out)?;
        write_sections(out, existing, look, "  ")?;
    }
    if report.skipped > 0 {
        writeln!(out, "Skipped {} that tsk8s does not read.", counted(report.skipped, "document"))?;
    }
    let errors = report.mistakes.iter().filter(|mistake| mistake.is_error).count();
    if errors > 0 {
        writeln!(out, "The files hold {}, so this plan may be incomplete.", counted(errors, "mistake"))?;
    }
    writeln!(out, "{}", look.bold(&format!("Plan: {}.", totals(plan))))
}

fn write_sections(out: &mut impl Write, plan: &Plan, look: Look, indent: &str) -> Result<()> {
    for (heading, lines) in sections(plan) {
        writeln!(out, "{indent}{}", look.bold(heading))?;
        lines.iter().try_for_each(|line| writeln!(out, "{indent}  {line}"))?;
        writeln!(out)?;
    }
    Ok(())
}

/// The line that closes a run which wrote.
pub fn outcome(done: &Plan) -> String {
    let past = |action: Action| format!("{} {}ed", done.count(action), action.word().trim_end_matches('e'));
    let made = listed(Action::ALL.into_iter().filter(|action| done.count(*action) > 0).map(past));
    let waiting = done.waiting().count();
    let waiting = if waiting > 0 { format!("; {} waiting", counted(waiting, "resource")) } else { String::new() };
    format!("Applied: {}{waiting}.", if made.is_empty() { "nothing" } else { &made })
}
