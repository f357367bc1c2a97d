//! The changes to objects, for `--diff`.

use crate::api::Kind;
use crate::plan::diff::{self, Field};
use crate::plan::{Action, Change, Plan, Resource};
use crate::reconcilers::ResourceState;

pub fn sign(action: Action) -> char {
    match action {
        Action::Create => '+',
        Action::Adopt => '=',
        Action::Update => '~',
        Action::Delete => '-',
    }
}

fn is_notable(resource: &Resource) -> bool {
    !resource.changes.is_empty()
        || !matches!(resource.state, ResourceState::Ready | ResourceState::Removed | ResourceState::Unchecked)
}

/// The rows of the summary table, under [`COLUMNS`].
pub fn summary_rows(plan: &Plan) -> Vec<Vec<String>> {
    let row = |resource: &Resource| {
        let counts = Action::ALL.map(|action| {
            Some(resource.count(action)).filter(|count| *count > 0).map_or(String::new(), |count| count.to_string())
        });
        let state = if resource.is_ours || resource.state != ResourceState::Ready { resource.state.word() } else { "" };
        [diff::safe_text(&resource.title())].into_iter().chain(counts).chain([state.to_owned()]).collect()
    };
    plan.resources.values().filter(|resource| is_notable(resource) && !plan.is_paused).map(row).collect()
}

pub const COLUMNS: [&str; 6] = ["Resource", "Create", "Adopt", "Update", "Delete", "Then"];

pub fn headline(change: &Change) -> String {
    let marks: String = change.marks().iter().map(|mark| format!(" [{}]", mark.words())).collect();
    diff::safe_text(&format!("{} {}: {}{marks}", change.action().word(), change.target(), change.reason()))
}

/// The lines of a change's diff, each with its sign. Unless `full`, a new object's fixed parts are left out.
pub fn diff_lines(change: &Change, full: bool) -> Vec<(char, String)> {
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
