//! Edits a live child into what is wanted, keeping the server's defaults and other writers' additions.

mod defaults;
mod merge;
mod pod_difference;
mod quantity;
mod shape;
#[cfg(test)]
mod tests;

use crate::api::names::annotation;
use crate::api::{Key, Kind, Object};
use crate::json::{Json, to_value};
use crate::text::digest;
use crate::workloads::Child;
use crate::world::Applied;
use merge::Merge;
use serde::Serialize;
use std::borrow::Cow;

pub use pod_difference::PodDifference;

pub enum Edit {
    Unchanged,
    /// It lacks only our annotation.
    Adopt(Object),
    Update(Object, &'static str),
    /// This immutable field differs.
    Replace(&'static str),
}

fn hash(value: &impl Serialize) -> String {
    // Room for a usual workload.
    let mut text = Vec::with_capacity(4096);
    let _ = serde_json::to_writer(&mut text, value);
    digest(text, 16)
}

fn hash_of_whole(child: &Child) -> String {
    // Data entries are left out of the hash: they are compared directly, and an auth key must not be hashed.
    hash(&Vec::from_iter(child.value.pairs("").filter(|(name, _)| !matches!(name.as_str(), "data" | "binaryData"))))
}

fn has_entries(object: &Object) -> bool {
    matches!(object.key.kind, Kind::Secret | Kind::ConfigMap)
}

/// A shortcut for objects that a preview created. Nobody else writes those, so their annotation can be trusted for
/// everything but data entries.
pub fn is_as_previewed(live: &Object, child: &Child, parent: &Key, tailnet: &str) -> bool {
    let is_current = |held: Applied| {
        held.tailnet == tailnet && held.parent == parent.to_string() && held.hash == hash_of_whole(child)
    };
    live.is_unwritten() && !has_entries(live) && Applied::of(live).is_some_and(is_current)
}

/// The value of the annotation `tsk8s/applied` for a child.
pub fn applied(child: &Child, parent: &Key, tailnet: &str) -> Applied {
    let mut applied = Applied {
        parent: parent.to_string(),
        tailnet: tailnet.to_owned(),
        hash: hash_of_whole(child),
        ..Applied::default()
    };
    if child.key.kind.is_workload() {
        applied.pod = hash(&child.value["spec"]["template"]["spec"]);
    }
    shape::OBJECT.collect_keys(child.key.kind, &child.value, &mut applied.keys);
    applied
}

fn annotated(mut object: Object, child: &Child, applied: &Applied) -> Object {
    object.record(annotation::APPLIED, applied);
    if let Some(new_key) = &child.new_key {
        object.record(annotation::KEY, &new_key.record);
    }
    object.meta.annotations.remove(annotation::KEEP_UNTIL);
    object
}

pub fn created(child: &Child, applied: &Applied) -> Object {
    let mut value = Cow::Borrowed(&child.value);
    if let Some(initial) = &child.initial {
        json_patch::merge(value.to_mut(), &to_value(initial));
    }
    let mut object = Object::copied_from(child.key.kind, &value);
    object.key = child.key.clone();
    annotated(object, child, applied)
}

/// `live` with only the child's data entries applied. `None` if it has them already.
pub fn with_entries(live: &Object, child: &Child) -> Option<Object> {
    let (mut value, mut entries) = (live.to_value(), child.value.clone());
    entries.as_object_mut()?.retain(|name, _| matches!(name.as_str(), "data" | "binaryData"));
    let changed = Merge::new(None, &Applied::default(), live.key.kind, false).object(&mut value, &entries);
    changed.then(|| Object::from_value(live.key.kind, value))
}

/// `is_reply` says that `live` is what the API server made of our last write.
pub fn compare(live: &Object, child: &Child, mut applied: Applied, is_reply: bool) -> Edit {
    let before = Applied::of(live);
    let mut value = live.to_value();
    for field in immutable_fields(live.key.kind) {
        let wanted = child.value.at(field);
        if !wanted.is_null() && value.at(field) != wanted {
            return Edit::Replace(field);
        }
    }
    let is_wanted_the_same = before.as_ref().is_some_and(|before| before.hash == applied.hash);
    let mut merge = Merge::new(before.as_ref(), &applied, live.key.kind, is_reply && is_wanted_the_same);
    let changed = merge.object(&mut value, &child.value);
    applied.accepted = merge.accepted;
    let is_recorded = before.as_ref() == Some(&applied) && live.annotation(annotation::KEEP_UNTIL).is_none();
    if is_recorded && !changed {
        return Edit::Unchanged;
    }
    let after =
        annotated(if changed { Object::from_value(live.key.kind, value) } else { live.clone() }, child, &applied);
    match before {
        None if !changed => Edit::Adopt(after),
        None => Edit::Update(after, "taking it over, and it differs from what is wanted"),
        Some(before) if !changed && before.accepted != applied.accepted => {
            Edit::Update(after, "to record what admission makes of it")
        }
        Some(_) if is_wanted_the_same && !has_entries(live) => Edit::Update(after, "something else edited it"),
        Some(_) => Edit::Update(after, "what is wanted of it changed"),
    }
}

/// As [`compare`], but leaves all except the metadata as it is, and so need not parse it.
pub fn compare_metadata(live: &Object, child: &Child, applied: Applied, is_reply: bool) -> Edit {
    let mut without_body = live.clone();
    without_body.drop_body();
    let with_body = |edited: Object| {
        let mut whole = live.clone();
        whole.meta = edited.meta;
        whole
    };
    match compare(&without_body, child, applied, is_reply) {
        Edit::Adopt(edited) => Edit::Adopt(with_body(edited)),
        Edit::Update(edited, reason) => Edit::Update(with_body(edited), reason),
        other => other,
    }
}

/// For a workload that another operator made: our Pod template replaces theirs, and keeps none of their additions.
pub fn take_over(live: &Object, child: &Child, applied: Applied) -> Edit {
    let mut marked = live.clone();
    let with_another_pod = Applied { hash: applied.hash.clone(), ..Applied::default() };
    marked.record(annotation::APPLIED, &with_another_pod);
    match compare(&marked, child, applied, false) {
        Edit::Update(after, _) => Edit::Update(after, "TSK8S_REPLACE_UNKNOWN allows replacing its Pod template"),
        other => other,
    }
}

pub fn immutable_fields(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::StatefulSet | Kind::Deployment => &["spec.selector", "spec.serviceName"],
        Kind::Service => &["spec.clusterIP"],
        Kind::RoleBinding => &["roleRef"],
        Kind::EndpointSlice => &["addressType"],
        _ => &[],
    }
}
