//! For programs. docs/json.md describes this schema; fields may be added to it, never changed or removed.

use super::Report;
use crate::api::Key;
use crate::input::Mistake;
use crate::plan::diff::{fields, safe_text};
use crate::plan::{Action, Change, Mark, Plan, Resource};
use serde_json::{Value, json};

pub const SCHEMA_VERSION: u32 = 1;

pub fn document(report: &Report) -> Value {
    let mut document = plan(&report.plan);
    document["schemaVersion"] = SCHEMA_VERSION.into();
    document["existing"] = report.existing.as_ref().map(plan).unwrap_or_default();
    document["mistakes"] = report.mistakes.iter().map(mistake).collect();
    document["skipped"] = report.skipped.into();
    document
}

fn texts<'a>(lines: impl IntoIterator<Item = &'a String>) -> Value {
    lines.into_iter().map(|line| safe_text(line)).collect()
}

fn plan(plan: &Plan) -> Value {
    let counts = Action::ALL
        .map(|action| (action.word(), plan.count(action)))
        .into_iter()
        .chain([("unchanged", plan.unchanged())]);
    json!({
        "summary": counts.collect::<Value>(), "hasChanges": plan.has_changes(), "paused": plan.is_paused,
        "resources": plan.resources.values().map(resource).collect::<Value>(),
        "errors": texts(&plan.errors(false)), "notes": texts(&plan.notes),
        "unchecked": texts(plan.gaps.iter().filter(|gap| !gap.is_failure()).map(|gap| &gap.why)),
    })
}

pub(super) fn identity(key: &Key) -> Value {
    json!({"id": safe_text(&key.to_string()), "kind": key.kind.name(), "namespace": safe_text(&key.namespace), "name": safe_text(&key.name)})
}

fn resource(resource: &Resource) -> Value {
    let warning = |it: &crate::proxy::Warning| json!({"reason": it.reason, "field": safe_text(&it.problem.field), "message": safe_text(&it.problem.message)});
    let mut value = identity(&resource.key);
    value["state"] = resource.verdict.word().into();
    value["detail"] = safe_text(&resource.verdict.detail()).into();
    value["changes"] = resource.changes.iter().map(change).collect();
    value["warnings"] = resource.warnings.iter().map(warning).collect();
    value
}

fn change(change: &Change) -> Value {
    json!({
        "action": change.action().word(), "target": safe_text(&change.target().to_string()), "reason": safe_text(&change.reason()),
        "marks": change.marks().into_iter().map(Mark::words).collect::<Value>(),
        "fields": fields(change).into_iter().map(|field| json!({"path": field.path, "before": field.before, "after": field.after})).collect::<Value>(),
    })
}

fn mistake(mistake: &Mistake) -> Value {
    let place = mistake.place.as_ref();
    json!({
        "severity": if mistake.is_error { "error" } else { "warning" }, "file": safe_text(&mistake.file),
        "line": place.map(|place| place.line), "column": place.map(|place| place.column),
        "resource": mistake.object.as_ref().map(|key| safe_text(&key.to_string())),
        "field": safe_text(&mistake.field), "message": safe_text(&mistake.message),
    })
}
