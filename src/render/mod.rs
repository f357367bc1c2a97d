//! A `Plan` as text, JSON or Markdown. Every string from outside goes through `safe_text`.

pub mod json;
pub mod markdown;
pub mod mistakes;
pub mod status;
pub mod text;

use crate::api::Kind;
use crate::input::Mistake;
use crate::plan::diff::{self, Field};
use crate::plan::{Action, Change, Plan, Resource};
use crate::reconcilers::Verdict;

/// All that a command has to say. Every format, and the exit code, come from this.
#[derive(Default)]
pub struct Report {
    pub plan: Plan,
    /// With files: what there is to do or mend without them.
    pub existing: Option<Plan>,
    pub mistakes: Vec<Mistake>,
    /// Unrelated objects and files.
    pub skipped: usize,
}

impl Report {
    pub fn of(plan: Plan) -> Report {
        Report { plan, ..Report::default() }
    }

    pub fn has_errors(&self, ignore_invalid: bool) -> bool {
        !self.plan.errors(ignore_invalid).is_empty() || self.mistakes.iter().any(|mistake| mistake.is_error)
    }
}

fn sign(action: Action) -> char {
    match action {
        Action::Create => '+',
        Action::Adopt => '=',
        Action::Update => '~',
        Action::Delete => '-',
    }
}

fn is_notable(resource: &Resource) -> bool {
    !resource.changes.is_empty() || !matches!(resource.verdict, Verdict::Ready | Verdict::Removed | Verdict::Unchecked)
}

/// The rows of the summary table, under [`COLUMNS`].
fn summary_rows(plan: &Plan) -> Vec<Vec<String>> {
    let row = |resource: &Resource| {
        let counts = Action::ALL.map(|action| {
            Some(resource.count(action)).filter(|count| *count > 0).map_or(String::new(), |count| count.to_string())
        });
        let state = if resource.is_ours || resource.verdict != Verdict::Ready { resource.verdict.word() } else { "" };
        [diff::safe_text(&resource.key.to_string())].into_iter().chain(counts).chain([state.to_owned()]).collect()
    };
    plan.resources.values().filter(|resource| is_notable(resource) && !plan.is_paused).map(row).collect()
}

const COLUMNS: [&str; 6] = ["Resource", "Create", "Adopt", "Update", "Delete", "Then"];

fn totals(plan: &Plan) -> String {
    let counts = Action::ALL
        .into_iter()
        .filter(|action| plan.count(*action) > 0)
        .map(|action| format!("{} to {}", plan.count(action), action.word()));
    let changes = if plan.has_changes() { crate::text::listed(counts) } else { "no changes".into() };
    format!("{changes}; {} unchanged", crate::text::counted(plan.unchanged(), "object"))
}

/// What follows the diffs, as (heading, lines). Empty sections are left out.
fn sections(plan: &Plan) -> Vec<(&'static str, Vec<String>)> {
    let named = |resource: &Resource| format!("{}: {}", resource.key, resource.verdict.detail());
    let paused = match plan.is_paused {
        true => vec!["everything, by the annotation tsk8s/paused on ConfigMap tsk8s".to_owned()],
        false => plan
            .resources
            .values()
            .filter(|resource| resource.verdict == Verdict::Paused)
            .map(|resource| resource.key.to_string())
            .collect(),
    };
    let warnings = plan
        .resources
        .values()
        .flat_map(|it| it.warnings.iter().map(|warning| format!("{}: {}", it.key, warning.problem)));
    let sections = [
        ("Paused", paused),
        ("Waiting", plan.waiting().map(named).collect()),
        ("Not checked", plan.gaps.iter().filter(|gap| !gap.is_failure()).map(|gap| gap.why.clone()).collect()),
        ("Notes", plan.notes.clone()),
        ("Warnings", warnings.collect()),
        ("Errors", plan.errors(false)),
    ];
    let safe = |(heading, lines): (&'static str, Vec<String>)| {
        (heading, lines.iter().map(|line| diff::safe_text(line)).collect())
    };
    sections.into_iter().filter(|(_, lines)| !lines.is_empty()).map(safe).collect()
}

fn headline(change: &Change) -> String {
    let marks: String = change.marks().iter().map(|mark| format!(" [{}]", mark.words())).collect();
    diff::safe_text(&format!("{} {}: {}{marks}", change.action().word(), change.target(), change.reason()))
}

/// The lines of a change's diff, each with its sign. Unless `full`, a new object's fixed parts are left out.
fn diff_lines(change: &Change, full: bool) -> Vec<(char, String)> {
    let is_brief = !full && change.action() == Action::Create;
    let line = |Field { path, before, after }| {
        let path: String = path;
        let path = if full { path } else { path.replace("spec.template.spec.", "pod.") };
        match (before, after) {
            (Some(before), Some(after)) => ('~', format!("{path}: {before} -> {after}")),
            (Some(before), None) => ('-', format!("{path}: {before}")),
            (None, after) => ('+', format!("{path}: {}", after.unwrap_or_default())),
        }
    };
    let kind = change.object_key().map(|key| key.kind);
    diff::fields(change).into_iter().filter(|field| !is_brief || !is_boilerplate(kind, field)).map(line).collect()
}

/// What is the same for every proxy, and so tells a reviewer nothing.
fn is_boilerplate(kind: Option<Kind>, field: &Field) -> bool {
    const ANYWHERE: [&str; 16] = [
        "[tailscale.com/",
        "[app.kubernetes.io/",
        "ownerReferences",
        ".volumes",
        ".volumeMounts",
        ".valueFrom",
        "selector",
        "labels.app",
        "labels.ts_",
        "[sysctler].args",
        "[sysctler].command",
        "[cap-95.",
        "template.metadata.name",
        "deletionGracePeriodSeconds",
        "serviceName",
        "apiGroup",
    ];
    const ENDINGS: [&str; 9] = [
        ".Version",
        ".Locked",
        ".acceptDNS",
        ".NoStatefulFiltering",
        "[TS_KUBE_SECRET]",
        "_CONFIG_DIR]",
        "_FORCE_RENEWAL]",
        "_AUTO_ADVERTISEMENT]",
        "[TS_INTERNAL_APP]",
    ];
    let is_policy_text = kind == Some(Kind::AdmissionPolicy) && !field.path.ends_with("message");
    is_policy_text
        || ANYWHERE.iter().any(|part| field.path.contains(part))
        || ENDINGS.iter().any(|ending| field.path.ends_with(ending))
}
