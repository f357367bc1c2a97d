//! For a pull request comment.

use super::objects::{diff_lines, headline, sign};
use super::rows::{self, Item, Row};
use super::{Report, summary};
use crate::access::{AccessChange, Disruption, Entry, Mark};
use crate::input::Diagnostic;
use crate::plan::Resource;
use crate::plan::diff::safe_text;
use crate::text::{counted, listed};

const ACCESS_TABLE: &str = "| | Exposure | To | Tags | Who | Source |\n|---|---|---|---|---|---|";
/// Each with its words for one thing, and for several.
const GRAVE: [(Mark, &str, &str); 4] = [
    (Mark::Public, "PUBLIC", "PUBLIC exposures"),
    (Mark::Route, "new", "new routes"),
    (Mark::ExitNode, "new", "new exit nodes"),
    (Mark::DeviceRemoval, "removes the device", "devices removed"),
];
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

    fn add_list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        self.continue_list(heading, "", items);
    }

    /// `first` is added whatever its size. The other items are limited, so that one list cannot crowd out those after
    /// it.
    fn continue_list(&mut self, heading: &str, first: &str, items: impl IntoIterator<Item = String>) {
        let mut heading = format!("\n{heading}\n");
        if !first.is_empty() {
            self.text += &(std::mem::take(&mut heading) + first);
        }
        let limit = self.limit;
        self.limit = limit.min(self.text.len() + limit / 3 + RESERVE);
        for item in items {
            if self.add(&format!("{heading}{item}\n")) {
                heading.clear();
            }
        }
        self.limit = limit;
    }

    fn add_side_results(&mut self, report: &Report, suffix: &str) {
        let item = |(message, snippet): (String, String)| match snippet.is_empty() {
            true => format!("- {}", code(&message)),
            // The snippet starts with a quote, so it cannot close the fence.
            false => format!("- {}\n  ```jsonc\n  {snippet}\n  ```", code(&message)),
        };
        self.add_list(&format!("**Policy{suffix}**\n"), summary::findings(report).into_iter().map(item));
    }

    fn add_problems(&mut self, report: &Report, suffix: &str) {
        let diagnostic = |it: &Diagnostic| {
            let severity = if it.is_error { "error" } else { "warning" };
            format!("- **{severity}** {}: {}", code(&safe_text(&it.location())), code(&safe_text(&it.summary())))
        };
        self.add_list("**In the files**\n", report.diagnostics.iter().map(diagnostic));
        self.add_side_results(report, suffix);
        for (heading, lines) in summary::sections(report) {
            self.add_list(&format!("**{heading}{suffix}**\n"), lines.iter().map(|line| format!("- {}", code(line))));
        }
    }

    /// Grave changes come first and are never left out. If they take too much room, they are only named.
    fn add_effects(&mut self, report: &Report) {
        let changes = Vec::from_iter(report.review.changes.iter().filter(|change| change.is_asked_about()));
        let (grave_changes, changes): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| change.is_grave());
        let is_grave = |it: &&Disruption| it.mark().is_some_and(Mark::is_grave);
        let (removals, disruptions): (Vec<_>, Vec<_>) = report.review.disruptions.iter().partition(is_grave);
        let mut rows = String::from_iter(
            grave_changes.into_iter().map(|change| access_row(Item::Change(change).row(false)) + "\n"),
        );
        let mut items = String::from_iter(removals.into_iter().map(|it| disruption_item(it) + "\n"));
        let (access, disruptive) = (format!("**Access**\n\n{ACCESS_TABLE}"), "**Disruptive**\n");
        if self.text.len() + rows.len() + items.len() + access.len() + disruptive.len() + 2 * RESERVE > self.limit {
            (rows, items) = Default::default();
            for (mark, _, several) in GRAVE {
                let names = report.review.earning(mark);
                if !names.is_empty() {
                    self.text +=
                        &format!("\n**{several}:** {}\n", listed(names.iter().map(|name| code(&safe_text(name)))));
                }
            }
        }
        let removals_take = items.len() + disruptive.len() + 2;
        self.limit = self.limit.saturating_sub(removals_take);
        self.continue_list(&access, &rows, access_rows(changes));
        self.limit += removals_take;
        self.continue_list(disruptive, &items, disruptions.into_iter().map(disruption_item));
    }
}

/// Inside either form nothing mentions a user or becomes a link, and no character is markup.
fn code(text: &str) -> String {
    let is_plain = |c: char| !c.is_ascii_punctuation() || "/-.,;=()'\":_*@".contains(c);
    match text {
        "" => String::new(),
        _ if text.chars().all(is_plain) && !text.contains(" @") && !text.starts_with('@') => format!("`{text}`"),
        _ => html_code(text),
    }
}

fn html_code(text: &str) -> String {
    let inert = |c: char| {
        if c.is_ascii_punctuation() && !"/-.,;=()'\"".contains(c) {
            format!("&#{};", u32::from(c))
        } else {
            c.to_string()
        }
    };
    format!("<code>{}</code>", text.chars().map(inert).collect::<String>())
}

fn table_row(first: &str, cells: &[String]) -> String {
    format!("| {first} | {} |", Vec::from_iter(cells.iter().map(|cell| code(&safe_text(cell)))).join(" | "))
}

fn access_rows<'a>(changes: impl IntoIterator<Item = &'a AccessChange>) -> impl Iterator<Item = String> {
    rows::nested(changes.into_iter().map(Item::Change)).into_iter().map(access_row)
}

fn access_row(Row { item, is_nested, mut cells }: Row) -> String {
    let first = match item {
        Some(Item::Change(change)) => {
            // One table holds all clusters, so that what is grave comes first in any of them.
            if let Some(place) = change.entry.cluster_words() {
                cells[4] = format!("{}, {place}", cells[4]).trim_start_matches(", ").to_owned();
            }
            if change.is_grave() { format!("**{}**", change.action.word()) } else { change.action.word().to_owned() }
        }
        Some(Item::Exposure(entry)) => entry.exposure.way.word().to_owned(),
        None => String::new(),
    };
    table_row(&if is_nested { format!("↳ {first}") } else { first }, &cells)
}

fn disruption_item(disruption: &Disruption) -> String {
    format!("- {}", code(&safe_text(&disruption.to_string())))
}

/// Names what is grave, or counts it if the names would not fit a heading.
fn heading(report: &Report) -> String {
    let mut parts = Vec::new();
    for (mark, one, several) in GRAVE {
        match &report.review.earning(mark)[..] {
            [] => {}
            names if names.len() <= 2 && names.iter().all(|name| name.len() <= 80) => {
                parts.extend(names.iter().map(|name| format!("{one} {}", code(&safe_text(name)))));
            }
            names => parts.push(format!("{} {several}", names.len())),
        }
    }
    parts.push(summary::totals(report, ""));
    format!("### tsk8s plan: {}\n", parts.join("; "))
}

pub fn page(report: &Report, limit: usize, full: bool) -> String {
    let mut page = Page { text: heading(report), limit, omitted: 0 };
    if let Some(refusal) = &report.refusal {
        let state = if refusal.is_approved {
            "passes, as someone has approved"
        } else {
            "refuses this. To let exactly this through, approve"
        };
        page.text += &format!("\nThe gate {state} the digest `{}`.\n", refusal.digest);
    }
    page.add_effects(report);
    page.add_problems(report, "");
    if let Some(existing) = &report.existing {
        page.add(&format!("\n**Without these files:** {}\n", summary::totals(existing, "")));
        page.add_list(ACCESS_TABLE, access_rows(&existing.review.changes));
        page.add_list("", existing.review.disruptions.iter().map(disruption_item));
        page.add_problems(existing, " without these files");
    }
    for resource in report.resources().filter(|resource| !resource.changes.is_empty()) {
        // A full page needs no further diff worked out.
        if page.text.len() + 2 * RESERVE > page.limit {
            page.omitted += 1;
        } else {
            page.add(&folded_diff(resource, full));
        }
    }
    if page.omitted > 0 {
        page.text +=
            &format!("\n_{} did not fit. `tsk8s plan --diff` has them all._\n", counted(page.omitted, "more item"));
    }
    page.text
}

pub fn exposures(report: &Report) -> String {
    let text = format!("### tsk8s access: {}\n", summary::exposure_totals(report));
    let mut page = Page { text, limit: usize::MAX / 2, omitted: 0 };
    for (heading, entries) in summary::by_cluster(&report.review.exposures, |entry| entry, Entry::is_asked_about) {
        let rows = rows::nested(entries.into_iter().map(Item::Exposure)).into_iter().map(access_row);
        let place = heading.strip_prefix("Access ").map(|place| format!("**Access** {}\n\n", code(place)));
        page.add_list(&format!("{}{ACCESS_TABLE}", place.unwrap_or_default()), rows);
    }
    page.add_side_results(report, "");
    for (heading, lines) in summary::exposure_sections(report) {
        page.add_list(&format!("**{heading}**\n"), lines.iter().map(|line| format!("- {}", code(line))));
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
    let title = format!("{}: {}", html_code(&safe_text(&resource.title())), counted(resource.changes.len(), "change"));
    format!("\n<details><summary>{title}</summary>\n\n```diff\n{diff}```\n\n</details>\n")
}
