//! Our finalizers. Others' are left alone.

use super::Change;
use crate::api::Object;
use crate::api::names::finalizer;
use std::sync::Arc;

/// Makes `names` our only finalizers on the object.
pub fn set(object: &Arc<Object>, names: &[&str], reason: &str) -> Option<Change> {
    let mut finalizers = object.meta.finalizers.clone();
    finalizers.retain(|held| !finalizer::is_ours(held) || names.contains(&held.as_str()));
    with(object, finalizers, names, reason)
}

pub fn add(parent: &Arc<Object>, names: &[&str]) -> Option<Change> {
    with(parent, parent.meta.finalizers.clone(), names, "so that deleting it waits for the teardown")
}

fn with(object: &Arc<Object>, mut finalizers: Vec<String>, names: &[&str], reason: &str) -> Option<Change> {
    for name in names {
        if !finalizers.iter().any(|held| held == name) {
            finalizers.reserve_exact(1);
            finalizers.push(name.to_string());
        }
    }
    if finalizers == object.meta.finalizers {
        return None;
    }
    let mut after = Object::clone(object);
    after.meta.finalizers = finalizers;
    Some(Change::update(object, after, reason))
}
