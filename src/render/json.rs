//! For programs. docs/json.md describes this schema; fields may be added to it, never changed or removed.

use super::{PolicyUse, Report};
use crate::access::{AccessChange, Disruption, Entry, Finding};
use crate::api::Key;
use crate::input::Diagnostic;
use crate::json::unless_empty;
use crate::plan::diff::{fields, safe_text};
use crate::plan::{Action, Change, Impact, Plan, Resource};
use crate::policy::Admission;
use crate::text::unless_blank;
use crate::workloads::Warning;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const SCHEMA_VERSION: u32 = 1;

pub fn document(report: &Report) -> Value {
    let mut document = plan(report);
    document["policy"] = policy(report);
    document["schemaVersion"] = SCHEMA_VERSION.into();
    document["existing"] = report.existing.as_deref().map(plan).unwrap_or_default();
    document["mistakes"] = report.diagnostics.iter().map(diagnostic).collect();
    document["gate"] = gate(report);
    document["skipped"] = report.skipped.into();
    document
}

fn texts<'a>(lines: impl IntoIterator<Item = &'a String>) -> Value {
    lines.into_iter().map(|line| safe_text(line)).collect()
}

/// For `tsk8s access`.
pub fn exposures(report: &Report) -> Value {
    json!({
        "schemaVersion": SCHEMA_VERSION,
        "exposures": report.review.exposures.iter().map(exposure).collect::<Value>(),
        "findings": report.review.findings.iter().map(finding).collect::<Value>(),
        "policy": policy(report),
        "unread": unread(report),
        "gate": gate(report),
        "notes": texts(&report.plan.notes),
        "unchecked": unchecked(&report.plan),
        "mistakes": report.diagnostics.iter().map(diagnostic).collect::<Value>(),
    })
}

fn gate(report: &Report) -> Value {
    let of =
        |it: &super::Refusal| json!({"reasons": texts(&it.reasons), "digest": it.digest, "approved": it.is_approved});
    report.refusal.as_ref().map(of).unwrap_or_default()
}

fn unread(report: &Report) -> Value {
    report.review.unread.iter().map(|input| safe_text(&input.to_string())).collect()
}

fn policy(report: &Report) -> Value {
    if let PolicyUse::Read(name) = &report.policy { safe_text(name).into() } else { Value::Null }
}

pub(super) fn unchecked(plan: &Plan) -> Value {
    super::summary::gaps(plan, usize::MAX).into()
}

pub(super) fn exposure(
    Entry { exposure, reach, acts_as, granted, backends, from, forbidden_by, origin, .. }: &Entry,
) -> Value {
    let admission =
        |it: &Admission| json!({"source": safe_text(&it.source.text), "line": it.line, "certain": it.is_certain()});
    let acting = |it: &Admission| {
        let mut value = admission(it);
        value["groups"] = it.groups().into_iter().map(safe_text).collect();
        value
    };
    let through = exposure.through.as_deref();
    let selector = exposure.to.selector.iter().map(|(name, value)| (safe_text(name), safe_text(value)));
    json!({
        "resource": safe_text(&exposure.resource.to_string()),
        "cluster": origin.as_ref().and_then(|origin| origin.cluster.as_deref()).map(safe_text),
        "applied": origin.as_ref().is_none_or(|origin| origin.is_applied),
        "source": origin.as_ref().and_then(|origin| origin.source.as_deref()).map(safe_text),
        "type": exposure.way.word(),
        "name": safe_text(&exposure.name),
        "port": exposure.port.to_string(),
        "path": exposure.path.as_deref().map(safe_text),
        "to": exposure.to.name.as_deref().map(safe_text),
        "selector": unless_empty(BTreeMap::from_iter(selector)),
        "targetPort": exposure.to.target_port.as_deref().map(safe_text),
        "outside": exposure.to.outside.as_deref().map(safe_text),
        "backends": backends.iter().map(|backend| safe_text(&backend.to_string())).collect::<Value>(),
        "through": through.map(|it| safe_text(&it.front.to_string())),
        "addresses": through.iter().flat_map(|it| &it.addresses).map(ToString::to_string).collect::<Value>(),
        "conditions": texts(through.iter().flat_map(|it| &it.conditions)),
        "actsAs": acts_as.as_ref().map(|reach| reach.admissions.iter().map(acting).collect::<Value>()),
        "tailnet": unless_blank(&exposure.tailnet).map(safe_text),
        "tags": texts(&exposure.tags),
        "public": exposure.is_public,
        "forbiddenBy": forbidden_by,
        "reach": reach.as_ref().map(|reach| reach.admissions.iter().map(admission).collect::<Value>()),
        "capability": exposure.capability().map(safe_text),
        "granted": granted.as_ref().map(|reach| reach.admissions.iter().map(admission).collect::<Value>()),
        "from": from.iter().map(|(who, answer)| (who.clone(), answer.word())).collect::<Value>(),
    })
}

fn access_change(change: &AccessChange) -> Value {
    json!({
        "action": change.action.word(),
        "before": change.before().map(exposure),
        "after": change.after().map(exposure),
        "gained": texts(change.gained.iter()),
        "lost": texts(change.lost.iter()),
        "marks": change.marks.iter().map(|mark| mark.word()).collect::<Value>(),
    })
}

fn finding(Finding { resource, message, snippet }: &Finding) -> Value {
    json!({"resource": safe_text(&resource.to_string()), "message": safe_text(message), "snippet": unless_blank(snippet).map(safe_text)})
}

fn disruption(disruption: &Disruption) -> Value {
    let (resource, mark) = (safe_text(&disruption.resource.to_string()), disruption.mark().map(|mark| mark.word()));
    json!({"resource": resource, "cluster": disruption.cluster.as_deref().map(safe_text), "mark": mark, "message": safe_text(&disruption.text())})
}

fn plan(report: &Report) -> Value {
    let Report { plan, review, .. } = report;
    let outlooks = || report.plans().map(|plan| &plan.pending_waves);
    let counts = Action::ALL
        .map(|action| (action.word(), report.count(action)))
        .into_iter()
        .chain([("unchanged", report.unchanged())]);
    json!({
        "summary": counts.collect::<Value>(), "hasChanges": report.has_changes(), "paused": plan.is_paused,
        "resources": report.resources().map(resource).collect::<Value>(),
        "errors": texts(&report.errors(false)), "notes": texts(&plan.notes),
        "unchecked": unchecked(plan),
        "access": review.changes.iter().map(access_change).collect::<Value>(),
        "marks": review.marks().into_iter().map(|mark| mark.word()).collect::<Value>(),
        "disruptions": review.disruptions.iter().map(disruption).collect::<Value>(),
        "findings": review.findings.iter().map(finding).collect::<Value>(),
        "unread": unread(report),
        "laterRestarts": outlooks().flat_map(|it| &it.waves).map(|(key, wave)| json!({"resource": safe_text(&key.to_string()), "wave": wave})).collect::<Value>(),
        "restartsWaitFor": outlooks().flat_map(|it| &it.awaited).map(|key| safe_text(&key.to_string())).collect::<Value>(),
    })
}

pub(super) fn identity(key: &Key) -> Value {
    json!({"id": safe_text(&key.to_string()), "kind": key.kind.name(), "namespace": safe_text(&key.namespace), "name": safe_text(&key.name)})
}

pub(super) fn warning(Warning { reason, field_error, .. }: &Warning) -> Value {
    json!({"reason": reason, "field": safe_text(&field_error.field), "message": safe_text(&field_error.message)})
}

fn resource(resource: &Resource) -> Value {
    let mut value = identity(&resource.key);
    value["cluster"] = resource.cluster.as_deref().map(safe_text).into();
    value["state"] = resource.state.word().into();
    value["detail"] = safe_text(&resource.state.detail()).into();
    value["changes"] = resource.changes.iter().map(change).collect();
    value["warnings"] = resource.warnings.iter().map(warning).collect();
    value
}

pub(super) fn change(change: &Change) -> Value {
    json!({
        "action": change.action().word(), "target": safe_text(&change.target().to_string()), "reason": safe_text(&change.reason()),
        "marks": change.marks().into_iter().map(Impact::words).collect::<Value>(),
        "fields": fields(change).into_iter().map(|field| json!({"path": field.path, "before": field.before, "after": field.after})).collect::<Value>(),
    })
}

fn diagnostic(diagnostic: &Diagnostic) -> Value {
    let place = diagnostic.position;
    json!({
        "severity": if diagnostic.is_error { "error" } else { "warning" }, "file": safe_text(&diagnostic.file.name),
        "line": place.map(|place| place.line), "column": place.map(|place| place.column),
        "resource": diagnostic.object.as_ref().map(|key| safe_text(&key.to_string())),
        "field": safe_text(&diagnostic.field), "message": safe_text(&diagnostic.message),
    })
}
