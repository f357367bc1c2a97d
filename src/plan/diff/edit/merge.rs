//! Merges what is wanted into a live object.
//!
//! The live object alone cannot tell a field that we stopped wanting from one that another writer added. The record
//! in `tsk8s/applied` can. In a shared map, the keys that it lists and that are no longer wanted are removed. A field
//! that is ours as a whole is left alone while the recorded hash stands and all that is wanted is there; otherwise
//! it is replaced, and webhooks add to it anew.
//!
//! A webhook may also rewrite what we want. A field that the reply to our own write had otherwise is recorded with
//! both its values, and left alone until either changes.

use super::defaults::{covers, with_defaults};
use super::shape::{self, Shape};
use crate::api::{Kind, decode_entry};
use crate::json::{Json, same_unordered};
use crate::text::digest;
use crate::world::Applied;
use serde_json::{Map, Value};
use std::collections::BTreeSet;

pub struct Merge<'a> {
    before: Option<&'a Applied>,
    now: &'a Applied,
    kind: Kind,
    /// Whatever differs is the doing of admission.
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

    /// Puts `stored`, the server's spelling of `wanted`, in the place of `live`, unless admission would undo that.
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
        for (key, value) in wanted.pairs("") {
            let held = map.entry(key).or_insert(Value::Null);
            changed |= match shape {
                Shape::Texts { .. } => self.replace(key, held, value, value),
                Shape::Entries { section } => !self.is_same_entry(section, held, value) && set(held, value),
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

    /// The official operator orders the keys and lists in a config file differently.
    fn is_same_entry(&self, section: &str, live: &Value, wanted: &Value) -> bool {
        let is_encoded = self.kind == Kind::Secret || section == "binaryData";
        let parsed = |entry: &Value| {
            let text = entry.as_str()?;
            serde_json::from_str::<Value>(&if is_encoded { decode_entry(text) } else { text.to_owned() }).ok()
        };
        live == wanted || parsed(live).zip(parsed(wanted)).is_some_and(|(live, wanted)| same_unordered(&live, &wanted))
    }
}

/// Others' references stay. One to an earlier incarnation of our owner goes.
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
