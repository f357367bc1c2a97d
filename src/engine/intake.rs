//! Puts replies, lists and watch events into the `World`. They can arrive out of order, and an older one must never
//! undo a newer one.

use super::apply::Effect;
use super::learn;
use crate::api::names::label;
use crate::api::{Key, Object};
use crate::api_error::ApiError;
use crate::cluster::List;
use crate::world::{ListId, Query, Source, Tick, World};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Intake {
    /// The UIDs of objects that we deleted, until a watch or a list confirms it.
    buried: HashMap<Key, String>,
    /// The versions of recent deletions and lists, so that a reply that was already in flight cannot bring an object
    /// back.
    deleted: HashMap<Key, (u128, Tick)>,
    listed: HashMap<ListId, (u128, Tick)>,
    /// An event has shown that an object which we did not make has come, has gone or asks for something else.
    has_edits: bool,
}

impl Intake {
    /// Stores the result of a write that was sent at `sent`.
    pub fn effect(&mut self, world: &mut World, effect: Effect, sent: Tick) {
        let tick = world.next_tick();
        match effect {
            Effect::Stored(object) => self.reply(world, *object, sent),
            Effect::Gone(key, uid) => {
                if world.get(&key).is_some_and(|held| held.meta.uid == uid) {
                    world.remove(&key);
                }
                if self.deleted.get(&key).is_none_or(|(_, seen)| *seen <= sent) {
                    self.buried.insert(key, uid);
                }
            }
            Effect::Device { tailnet, id, device } => world.facts.edit().wrote_device(&tailnet, &id, device, tick),
            Effect::Service(id, service) => world.facts.edit().wrote_service(&id, service, tick),
            Effect::Key { tailnet, id, is_usable } => world.facts.edit().wrote_key(&tailnet, &id, is_usable, tick),
            Effect::KeyInDoubt(tailnet) => world.facts.edit().forget(&Query::Keys { tailnet }),
        }
    }

    pub fn reply(&mut self, world: &mut World, object: Object, sent: Tick) {
        let is_later = |(version, seen): &(u128, Tick)| *seen > sent && *version >= object.version();
        let has_gone_since = self.deleted.get(&object.key).is_some_and(is_later)
            || (self.listed.get(&ListId::new(object.key.kind, &object.key.namespace)).is_some_and(is_later)
                && world.get(&object.key).is_none());
        if !has_gone_since {
            self.buried.remove(&object.key);
            world.absorb(object);
        }
    }

    pub fn list(&mut self, world: &mut World, source: Source, mut list: Result<Option<List>, ApiError>) {
        if let Ok(Some(List { objects, version })) = &mut list {
            let is_deleted = |object: &Object| self.deleted.get(&object.key).is_some_and(|it| it.0 >= object.version());
            objects.retain(|object| !self.is_buried(object) && !is_deleted(object));
            self.listed.insert(source.id(), (version.parse().unwrap_or_default(), world.next_tick()));
        }
        learn::store_list(world, source, list, false);
    }

    fn is_buried(&self, object: &Object) -> bool {
        self.buried.get(&object.key) == Some(&object.meta.uid)
    }

    /// Stores a watch event, and returns whether it changed anything.
    pub fn changed(&mut self, world: &mut World, object: Object) -> bool {
        if self.is_buried(&object) {
            return false;
        }
        let (key, before) = (object.key.clone(), world.get(&object.key).cloned());
        let tick = world.tick_of(&key);
        world.absorb(object);
        if world.tick_of(&key) == tick {
            return false;
        }
        // Our own status updates are not edits. Telling takes parsing, which the many events of our children are spared.
        if let Some(after) = world.get(&key)
            && (!is_made_by_us(after) || world.failure(&key).is_some())
            && before.is_none_or(|before| !asks_the_same(&before, after))
        {
            self.has_edits |= !is_made_by_us(after);
            // An edit may be the fix, so it ends the backoff.
            world.failures.edit().remove(&key);
        }
        true
    }

    /// As [`Intake::changed`].
    pub fn deleted(&mut self, world: &mut World, object: &Object) -> bool {
        if self.is_buried(object) {
            self.buried.remove(&object.key);
        }
        self.deleted.insert(object.key.clone(), (object.version(), world.next_tick()));
        let is_held = world.get(&object.key).is_some_and(|held| held.version() <= object.version());
        if is_held {
            self.has_edits |= !is_made_by_us(object);
            world.remove(&object.key);
            world.failures.edit().remove(&object.key);
        }
        is_held
    }

    /// Ends a watch's relist that began at `begun`. Objects that it has not `seen`, as of `version`, are removed.
    pub fn relisted(&mut self, world: &mut World, list: ListId, seen: &HashSet<Key>, (version, begun): (u128, Tick)) {
        let is_older = |held: &Object| world.tick_of(&held.key) < begun || held.version() <= version;
        let gone =
            world.all(list.kind).filter(|held| list.covers(&held.key) && !seen.contains(&held.key) && is_older(held));
        Vec::from_iter(gone.map(|held| held.key.clone())).iter().for_each(|key| world.remove(key));
        self.buried.retain(|key, _| !list.covers(key) || seen.contains(key));
        self.listed.insert(list, (version, world.next_tick()));
    }

    /// Whether there has been an edit since the last call.
    pub fn take_edits(&mut self) -> bool {
        std::mem::take(&mut self.has_edits)
    }

    /// Forgets old deletions, once no request from before `tick` is in flight.
    pub fn forget_before(&mut self, tick: Tick) {
        self.deleted.retain(|_, (_, seen)| *seen >= tick);
    }
}

fn is_made_by_us(object: &Object) -> bool {
    object.label(label::MANAGED).is_some()
}

fn asks_the_same(before: &Object, after: &Object) -> bool {
    let (one, other) = (&before.meta, &after.meta);
    (&one.uid, &one.annotations, &one.labels, one.deleted)
        == (&other.uid, &other.annotations, &other.labels, other.deleted)
        && before.body()["spec"] == after.body()["spec"]
}
