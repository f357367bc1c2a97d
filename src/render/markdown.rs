//! For a pull request comment.

use super::{COLUMNS, Report, diff_lines, headline, sections, sign, summary_rows, totals};
use crate::plan::diff::safe_text;
use crate::plan::{Plan, Resource};
use crate::text::counted;

/// Room kept for the closing line.
const RESERVE: usize = 120;

/// Leaves out whole blocks, never part of one, so the Markdown stays well formed.
struct Page {
    text: String,
    limit: usize,
    omitted: usize,
}

impl Page {
    fn add(&mut self, block: &str) -> bool {
        let fits = self.text.len() + block.len() + RESERVE <= self.limit;
        if fits {
            self.text += block;
        } else {
            self.omitted += 1;
        }
        fits
    }

    /// No one list may crowd out what follows it.
    fn add_list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let limit = self.limit;
        self.limit = limit.min(self.text.len() + limit / 3 + RESERVE);
        let mut heading = format!("\n{heading}\n");
        for item in items {
            if self.add(&format!("{heading}{item}\n")) {
                heading.clear();
            }
        }
        self.limit = limit;
    }

    fn add_sections(&mut self, plan: &Plan, suffix: &str) {
        for (heading, lines) in sections(plan).into_iter().rev() {
            self.add_list(&format!("**{heading}{suffix}**\n"), lines.iter().map(|line| format!("- {}", code(line))));
        }
    }
}

/// Inside `<code>` nothing mentions a user or becomes a link, and as entities no character is markup.
fn code(text: &str) -> String {
    let inert = |c: char| {
        if c.is_ascii_punctuation() && !"/-.,;=()'\"".contains(c) {
            format!("&#{};", u32::from(c))
        } else {
            c.to_string()
        }
    };
    format!("<code>{}</code>", text.chars().map(inert).collect::<String>())
}

pub fn page(report: &Report, limit: usize, full: bool) -> String {
    let (plan, mut page) = (&report.plan, Page { text: String::new(), limit, omitted: 0 });
    page.add(&format!("### tsk8s plan: {}\n", totals(plan)));
    let mistake = |it: &crate::input::Mistake| {
        format!(
            "- **{}** {}: {}",
            if it.is_error { "error" } else { "warning" },
            code(&safe_text(&it.location())),
            code(&safe_text(&it.summary()))
        )
    };
    page.add_list("**In the files**\n", report.mistakes.iter().map(mistake));
    let row = |cells: Vec<String>| format!("| {} | {} |", code(&cells[0]), cells[1..].join(" | "));
    page.add_list(
        &format!("| {} |\n{}|", COLUMNS.join(" | "), "|---".repeat(COLUMNS.len())),
        summary_rows(plan).into_iter().map(row),
    );
    let risky = plan.changes().filter(|change| change.marks().iter().any(|mark| mark.is_disruptive()));
    page.add_list("**Disruptive**\n", risky.map(|change| format!("- {}", code(&headline(change)))));
    page.add_sections(plan, "");
    for resource in plan.resources.values().filter(|resource| !resource.changes.is_empty()) {
        page.add(&folded_diff(resource, full));
    }
    if let Some(existing) = &report.existing {
        page.add(&format!("\n**Without these files:** {}\n", totals(existing)));
        page.add_list("", existing.changes().map(|change| format!("- {}", code(&headline(change)))));
        page.add_sections(existing, " without these files");
    }
    if page.omitted > 0 {
        page.text +=
            &format!("\n_{} did not fit. The text output has them all._\n", counted(page.omitted, "more item"));
    }
    page.text
}

fn folded_diff(resource: &Resource, full: bool) -> String {
    // GitHub colours `!` where a terminal shows `~`.
    let line =
        |sign: char, indent: &str, text: &str| format!("{}{indent}{text}\n", if sign == '~' { '!' } else { sign });
    let mut diff = String::new();
    for change in &resource.changes {
        diff += &line(sign(change.action()), " ", &headline(change));
        diff.extend(diff_lines(change, full).iter().map(|(sign, text)| line(*sign, "     ", text)));
    }
    // Every line starts with a sign, so none can close the fence.
    let title =
        format!("{}: {}", code(&safe_text(&resource.key.to_string())), counted(resource.changes.len(), "change"));
    format!("\n<details><summary>{title}</summary>\n\n```diff\n{diff}```\n\n</details>\n")
}
