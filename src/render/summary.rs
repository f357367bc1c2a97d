//! The wording that text and Markdown share.

use super::{PolicyUse, Report};
use crate::access::{self, Entry, Mark, UnreadInput};
use crate::plan::diff::safe_text;
use crate::plan::{self, Action, Op, Plan, Resource};
use crate::reconcilers::ResourceState;
use crate::text::{counted, listed, some_of};
use crate::workloads::NotReadyReason;
use crate::world::ReadGapKind;
use std::collections::BTreeMap;

/// Of the problems of one sort.
pub const MOST_SHOWN: usize = 50;
/// Of the unread inputs that have one remedy.
const MOST_ALIKE: usize = 5;
pub const NO_POLICY: &str =
    "who can reach what: pass --policy FILE, or use credentials with the scope policy_file:read";

/// What changes in access, and what is disrupted. Empty if nothing is.
fn effects(report: &Report) -> String {
    let review = &report.review;
    let count = |action| review.changes.iter().filter(|change| change.action == action).count();
    let actions = access::Action::ALL.into_iter().filter(|action| count(*action) > 0);
    let access = listed(actions.map(|action| format!("{} to {}", count(action), action.word())));
    let harms = [(Mark::Restart, "restart"), (Mark::DeviceRemoval, "device removal")];
    let harms = harms.map(|(mark, noun)| (review.earning(mark).len(), noun));
    let harms = listed(harms.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)));
    Vec::from_iter([access, harms].into_iter().filter(|part| !part.is_empty())).join("; ")
}

/// The summary line, without its last full stop. `hint` follows the number of objects that change.
pub fn totals(report: &Report, hint: &str) -> String {
    let (plan, effects) = (&report.plan, effects(report));
    let (changed, adopted) = (report.plans().flat_map(Plan::changes).count(), report.count(Action::Adopt));
    let unread = report.review.unread.len();
    let is_partial =
        unread > 0 || report.diagnostics.iter().any(|it| it.is_error) || plan.gaps.iter().any(|gap| gap.is_failure());
    let mut sentences = vec![match (effects.is_empty(), changed) {
        (false, _) => effects,
        (true, _) if is_partial => "nothing opens or closes in what could be read".into(),
        (true, 0) => format!("no changes; {} unchanged", counted(report.unchanged(), "object")),
        (true, _) => "nothing opens or closes".into(),
    }];
    if changed > 0 {
        let adopted = if adopted > 0 { format!(", {adopted} only by adoption") } else { String::new() };
        sentences.push(format!(
            "{} {}{adopted}{hint}",
            counted(changed, "object"),
            if changed == 1 { "changes" } else { "change" }
        ));
    }
    sentences.extend((unread > 0).then(|| format!("{} unread", counted(unread, "input"))));
    sentences.join(". ")
}

/// Findings that say the same are told once, with their snippet.
pub fn findings(report: &Report) -> Vec<(String, String)> {
    let mut resources: BTreeMap<(&str, &str), Vec<String>> = BTreeMap::new();
    for finding in &report.review.findings {
        resources.entry((&finding.message, &finding.snippet)).or_default().push(finding.resource.to_string());
    }
    let line = |((message, snippet), resources): ((&str, &str), Vec<String>)| {
        (safe_text(&format!("{}: {message}", some_of(&resources, 3))), safe_text(snippet))
    };
    resources.into_iter().map(line).collect()
}

fn waiting(plan: &Plan) -> Vec<String> {
    let starts_pods = |resource: &&Resource| {
        let is_new = resource.changes.iter().any(|it| matches!(&it.op, Op::Create(new) if new.key.kind.is_workload()));
        is_new && matches!(resource.state.not_ready_reason(), Some(NotReadyReason::Waiting(_)))
    };
    // A restart is told under Disruptive.
    let restarts = |it: &Resource| {
        it.later.is_some() || it.changes.iter().any(|change| change.disruption() == Some(plan::Impact::RestartsPods))
    };
    let (starting, others): (Vec<_>, Vec<_>) = plan.waiting().filter(|it| !restarts(it)).partition(starts_pods);
    let mut lines = Vec::from_iter(others.iter().map(|it| format!("{}: {}", it.key, it.state.detail())));
    if !starting.is_empty() {
        let keys = Vec::from_iter(starting.iter().map(|resource| &resource.key));
        lines.push(format!("{}: waiting for new Pods to join the tailnet", some_of(&keys, 3)));
    }
    lines.extend(plan.pending_waves.note());
    lines
}

/// What the plan could not check.
pub fn gaps(plan: &Plan, most_unseen: usize) -> Vec<String> {
    let of_kind = |kind| Vec::from_iter(plan.gaps.iter().filter(|gap| gap.kind == kind).map(|gap| safe_text(&gap.why)));
    let (mut lines, unseen) = (of_kind(ReadGapKind::Unchecked), of_kind(ReadGapKind::Unseen));
    if !unseen.is_empty() {
        lines.push(format!("what is not among the files, and is taken to exist: {}", some_of(&unseen, most_unseen)));
    }
    lines
}

pub fn unchecked(report: &Report) -> Vec<String> {
    gaps(&report.plan, 8)
        .into_iter()
        .chain((report.policy == PolicyUse::Missing).then(|| NO_POLICY.to_owned()))
        .collect()
}

/// Those that mention Tailscale come first, each on its own line. Many others with one remedy share a line.
fn unread(report: &Report) -> Vec<String> {
    let (suspect, others): (Vec<_>, Vec<_>) = report.review.unread.iter().partition(|it| it.mentions.is_some());
    let mut by_advice: BTreeMap<Option<&str>, Vec<&UnreadInput>> = BTreeMap::new();
    others.into_iter().for_each(|input| by_advice.entry(input.advice()).or_default().push(input));
    let mut lines = Vec::from_iter(suspect.iter().map(ToString::to_string));
    for (advice, alike) in by_advice {
        match advice {
            Some(advice) if alike.len() > MOST_ALIKE => {
                let mut subjects = Vec::from_iter(alike.iter().map(|input| &input.subject));
                subjects.dedup();
                lines.push(format!("{} cannot be read; {advice}; -o json has each", some_of(&subjects, 3)));
            }
            _ => lines.extend(alike.iter().map(ToString::to_string)),
        }
    }
    lines
}

/// The problems, the worst first, as (heading, lines). Empty sections are left out.
pub fn sections(report: &Report) -> Vec<(&'static str, Vec<String>)> {
    let plan = &report.plan;
    let resources = || report.resources();
    let paused = match plan.is_paused {
        true => vec!["everything, by the annotation tsk8s/paused on ConfigMap tsk8s".to_owned()],
        false => resources().filter(|it| it.state == ResourceState::Paused).map(Resource::title).collect(),
    };
    let warnings =
        resources().flat_map(|it| it.warnings.iter().map(|warning| format!("{}: {}", it.title(), warning.field_error)));
    let sections = [
        ("Errors", report.errors(false)),
        ("Degraded", plan.degraded().map(|it| format!("{}: {}", it.key, it.state.detail())).collect()),
        ("Unread", unread(report)),
        ("Warnings", warnings.collect()),
        ("Paused", paused),
        ("Waiting", if report.is_offline { Vec::new() } else { waiting(plan) }),
        ("Notes", plan.notes.clone()),
        ("Not checked", unchecked(report)),
    ];
    shown(sections)
}

/// What `access` says beside its list.
pub fn exposure_sections(report: &Report) -> Vec<(&'static str, Vec<String>)> {
    shown([("Unread", unread(report)), ("Notes", report.plan.notes.clone()), ("Not checked", unchecked(report))])
}

fn shown<const N: usize>(sections: [(&'static str, Vec<String>); N]) -> Vec<(&'static str, Vec<String>)> {
    let safe = |(heading, lines): (&'static str, Vec<String>)| {
        let more =
            lines.len().checked_sub(MOST_SHOWN + 1).map(|more| format!("and {} more; -o json has them all", more + 1));
        (heading, lines.iter().take(MOST_SHOWN).map(|it| safe_text(it)).chain(more).collect())
    };
    sections.into_iter().filter(|(_, lines)| !lines.is_empty()).map(safe).collect()
}

/// Those that `--from` leaves, under a heading for each cluster. What is applied comes first.
pub fn by_cluster<'a, T>(
    all: &'a [T],
    entry: impl Fn(&'a T) -> &'a Entry,
    is_shown: impl Fn(&T) -> bool,
) -> Vec<(String, Vec<&'a T>)> {
    let mut groups: BTreeMap<(bool, Option<String>), Vec<&T>> = BTreeMap::new();
    for item in all.iter().filter(|item| is_shown(item)) {
        let is_idle = entry(item).origin.as_ref().is_some_and(|origin| !origin.is_applied);
        groups.entry((is_idle, entry(item).cluster_words())).or_default().push(item);
    }
    let heading =
        |place: Option<String>| place.map_or("Access".to_owned(), |place| format!("Access {}", safe_text(&place)));
    groups.into_iter().map(|((_, place), items)| (heading(place), items)).collect()
}

pub fn exposure_totals(report: &Report) -> String {
    let all = &report.review.exposures;
    let shown = all.iter().filter(|entry| entry.is_asked_about()).count();
    let public = all.iter().filter(|entry| entry.exposure.is_public).count();
    let part = if shown < all.len() { format!("{shown} of ") } else { String::new() };
    let public = if public > 0 { format!(", {public} PUBLIC") } else { String::new() };
    let unread = match report.review.unread.len() {
        0 => String::new(),
        count => format!(" in what could be read. {} unread", counted(count, "input")),
    };
    format!("{part}{}{public}{unread}", counted(all.len(), "exposure"))
}
