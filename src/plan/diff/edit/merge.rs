//! Merges what is wanted into a live object.
//!
//! The live object alone cannot tell a field that we no longer want from one that another writer added, so the
//! annotation `tsk8s/applied` records what we wrote. In a map that others share, we remove the recorded keys that are
//! no longer wanted. A field that is wholly ours is left alone while its recorded hash matches and it contains
//! everything wanted. Otherwise it is replaced, and webhooks add to it again.
//!
//! A webhook may also rewrite a value that we want. If the reply to our own write differs in a field, both values are
//! recorded, and the field is left alone until either changes.

use super::defaults::{covers, with_defaults};
use super::shape::{self, Shape};
use crate::api::{Kind, decode_entry};
use crate::json::{Json, same_unordered};
use crate::text::digest;
use crate::workloads::config::gateway;
use crate::world::Applied;
use serde_json::{Map, Value};
use std::collections::BTreeSet;

pub struct Merge<'a> {
    before: Option<&'a Applied>,
    now: &'a Applied,
    kind: Kind,
    /// The live object is the reply to our own write, so every difference comes from an admission webhook.
    accepts_everything: bool,
    /// The differences that were left alone.
    pub accepted: BTreeSet<String>,
}

/// The methods that merge return whether `live` changed.
impl<'a> Merge<'a> {
    pub fn new(before: Option<&'a Applied>, now: &'a Applied, kind: Kind, accepts_everything: bool) -> Merge<'a> {
        Merge { before, now, kind, accepts_everything, accepted: BTreeSet::new() }
    }

    pub fn object(&mut self, live: &mut Value, wanted: &Value) -> bool {
        self.part(&shape::OBJECT, "", live, wanted)
    }

    fn part(&mut self, shape: &Shape, name: &str, live: &mut Value, wanted: &Value) -> bool {
        let has_wanted_changed = match shape {
            Shape::Fields { .. } | Shape::Texts { .. } | Shape::Entries { .. } => return self.map(shape, live, wanted),
            Shape::Owners => return owners(live, wanted),
            Shape::Selector if self.kind == Kind::Service => return self.replace(name, live, wanted, wanted),
            Shape::Pod => self.before.is_some_and(|before| before.pod != self.now.pod),
            Shape::Selector | Shape::Ours => self.before.is_some_and(|before| before.hash != self.now.hash),
        };
        (has_wanted_changed || !covers(name, live, wanted))
            && self.replace(name, live, wanted, &with_defaults(name, live, wanted))
    }

    /// Replaces `live` with `stored`, which is `wanted` as the server would store it, unless a webhook would undo that.
    fn replace(&mut self, name: &str, live: &mut Value, wanted: &Value, stored: &Value) -> bool {
        let recorded = self.before.map(|before| &before.accepted).filter(|accepted| !accepted.is_empty());
        if live != stored && (self.accepts_everything || recorded.is_some()) {
            let difference = digest(format!("{name} {wanted} {live}"), 12);
            if self.accepts_everything || recorded.is_some_and(|accepted| accepted.contains(&difference)) {
                self.accepted.insert(difference);
                return false;
            }
        }
        set(live, stored)
    }

    fn map(&mut self, shape: &Shape, live: &mut Value, wanted: &Value) -> bool {
        let mut map = if let Value::Object(map) = live.take() { map } else { Map::new() };
        let mut changed = false;
        let recorded = shape.recorded_as().and_then(|name| self.before?.keys.get(name));
        for key in recorded.into_iter().flat_map(|keys| keys.split(' ')) {
            if wanted.get(key).is_none() {
                changed |= map.remove(key).is_some();
            }
        }
        if let Shape::Entries { .. } = shape {
            let count = map.len();
            map.retain(|key, _| !gateway::is_config_entry(self.kind, key) || wanted.get(key).is_some());
            changed |= map.len() != count;
        }
        for (key, value) in wanted.pairs("") {
            let held = map.entry(key).or_insert(Value::Null);
            changed |= match shape {
                Shape::Texts { .. } => self.replace(key, held, value, value),
                Shape::Entries { section } => !self.is_same_entry(section, key, held, value) && set(held, value),
                _ => {
                    let inner = shape.fields().iter().find(|(name, _)| name == key);
                    self.part(inner.map_or(&Shape::Ours, |(_, shape)| shape), key, held, value)
                }
            };
        }
        // A shared map that we no longer want at all must still lose our keys.
        for (name, inner) in shape.fields() {
            if let (Some(_), None, Some(held)) = (inner.recorded_as(), wanted.get(name), map.get_mut(*name)) {
                changed |= self.map(inner, held, &Value::Null);
            }
        }
        map.retain(|_, value| !value.is_null());
        *live = if map.is_empty() { Value::Null } else { Value::Object(map) };
        changed
    }

    /// The official operator orders the keys and lists in a config file differently. In a Gateway's, the order counts.
    fn is_same_entry(&self, section: &str, name: &str, live: &Value, wanted: &Value) -> bool {
        if gateway::is_entry(name) {
            return live == wanted;
        }
        let is_encoded = self.kind == Kind::Secret || section == "binaryData";
        let parsed = |entry: &Value| {
            let text = entry.as_str()?;
            serde_json::from_str::<Value>(&if is_encoded { decode_entry(text) } else { text.to_owned() }).ok()
        };
        live == wanted || parsed(live).zip(parsed(wanted)).is_some_and(|(live, wanted)| same_unordered(&live, &wanted))
    }
}

/// Owner references of others stay. One to a deleted and recreated version of our parent is removed.
fn owners(live: &mut Value, wanted: &Value) -> bool {
    let (held, ours) = (live.items(""), wanted.items(""));
    if ours.iter().all(|owner| held.contains(owner)) {
        return false;
    }
    let is_superseded = |old: &Value| ours.iter().any(|new| new["kind"] == old["kind"] && new["name"] == old["name"]);
    *live = held.iter().filter(|old| !is_superseded(old)).chain(ours).cloned().collect();
    true
}

fn set(live: &mut Value, wanted: &Value) -> bool {
    let differs = live != wanted;
    if differs {
        *live = wanted.clone();
    }
    differs
}
