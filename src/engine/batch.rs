//! Sends one resource's batch of changes, and records the result in the `World`.

use super::Remote;
use super::apply::{Applier, Effect, WriteError};
use crate::api::{Key, Meta, Part};
use crate::plan::{Batch, Change, Op, Target, diff};
use crate::text::{digest, printable};
use crate::world::{Failure, World};
use std::collections::HashSet;

pub struct Sent {
    /// With only the changes that were made.
    pub batch: Batch,
    pub effects: Vec<Effect>,
    pub error: Option<(Change, WriteError)>,
    pub has_seen_an_edit: bool,
}

/// Stops at the first change that fails, or before the first for which `goes_on` is false.
pub async fn send(remote: &impl Remote, mut batch: Batch, goes_on: impl Fn() -> bool) -> Sent {
    let (mut applier, mut error) = (Applier::new(remote), None);
    for change in std::mem::take(&mut batch.changes) {
        if !goes_on() {
            break;
        }
        if let Err(why) = applier.apply(&change).await {
            error = Some((change, why));
            break;
        }
        batch.changes.push(change);
    }
    Sent { batch, effects: applier.effects, error, has_seen_an_edit: applier.has_seen_an_edit }
}

/// Fails a batch if one of its writes keeps being undone and is still backed off.
pub fn is_backed_off(world: &mut World, batch: &Batch) -> bool {
    let is_undone =
        |change: &&Change| world.history().is_backed_off(&change.target().to_string(), || content(change), world.now);
    let Some(undone) = batch.changes.iter().find(is_undone) else { return false };
    let setter = match &undone.op {
        Op::Update { before, after, .. } if before.body()["spec"] != after.body()["spec"] => {
            before.meta.external_name_setter.as_ref()
        }
        _ => None,
    };
    let fix = match setter {
        Some(setter) => format!("the field manager {setter} resets spec.externalName; have it ignore that field"),
        None => "look for another controller or a webhook that undoes it".to_owned(),
    };
    fail(world, &batch.key, undone, format!("{} does not keep what is written; {fix}", undone.target()));
    true
}

/// Uses the replies themselves, since a watch may already have put a later edit into the `World`.
pub fn remember_replies(world: &mut World, Sent { batch, effects, .. }: &Sent) {
    let whole =
        HashSet::<&Key>::from_iter(batch.changes.iter().filter(|it| it.is_whole).filter_map(Change::object_key));
    for effect in effects {
        if let Effect::Stored(stored) = effect
            && whole.contains(&stored.key)
        {
            world.history.edit().note_reply(&batch.key, stored);
        }
    }
}

/// For changes that were made, once their effects are in the `World`.
pub fn remember(world: &mut World, changes: &mut [Change]) {
    for change in changes {
        world.history.edit().note_write(change.target().to_string(), || content(change), world.now);
        let stored = change.object_key().and_then(|key| world.get(key)).cloned();

        tracing::debug!("{} {}", change.action().word(), printable(&change.target().to_string()));
        // The `World` now has the created object, and a second copy would double the memory of a cold start.
        if let (Op::Create(object), Some(stored)) = (&mut change.op, stored) {
            *object = stored;
        }
    }
}

/// If a further write fails, such as the status that reports the first failure, the message gives both.
pub fn fail(world: &mut World, key: &Key, change: &Change, message: String) {
    let new = || Failure { message: String::new(), first: change.target().to_string(), targets: Vec::new() };
    let failure = world.failures.edit().entry(key.clone()).or_insert_with(new);
    failure.message = if failure.message.is_empty() { message } else { format!("{}; {message}", failure.message) };
    if let Target::Object(target, part) = change.target() {
        failure.targets.push((target, part));
    }
}

/// A fingerprint that is equal for two writes with the same effect, ignoring the times in a status.
fn content(change: &Change) -> String {
    let content = match &change.op {
        // Each edit of a resource needs its status again, even if only to say that the edit has been seen.
        Op::Update { part: Part::Status, after, .. } => {
            format!("{:?}{:?}", after.meta.generation, diff::fields(change))
        }
        // A deleted Pod is expected to come back, so deleting its successor is not a repeat.
        Op::Delete(pod) if pod.key.kind == crate::api::Kind::Pod => pod.meta.uid.clone(),
        Op::Create(object) | Op::Update { after: object, .. } => {
            let Meta { uid, labels, annotations, finalizers, owner_references, .. } = &object.meta;
            format!("{uid}{labels:?}{annotations:?}{finalizers:?}{owner_references:?}{}", object.body_text())
        }
        Op::Delete(_) | Op::RevokeKey { .. } => String::new(),
        Op::DeleteDevice { device, .. } => device.node_id.clone(),
        Op::Retag { tags, .. } => tags.join(","),
        Op::Rename { name, .. } => name.clone(),
        Op::Service { after, .. } => format!("{after:?}"),
    };
    digest(content, 16)
}
