//! Keeps the `World` current from watches, without ever going back on what our own writes returned.

use crate::api::{Key, Kind};
use crate::cluster::{Cluster, Event, Watcher};
use crate::engine::learn;
use crate::engine::observe::Versions;
use crate::world::{Listing, Source, World, trim};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub struct Cache {
    cluster: Cluster,
    versions: Versions,
    watchers: BTreeMap<Kind, (Source, Watcher)>,
    sender: UnboundedSender<Event>,
    receiver: UnboundedReceiver<Event>,
    /// The UIDs of objects that we deleted, until the watch says so too.
    tombstones: HashMap<Key, String>,
    /// Resources that have come to ask for something, and have nothing yet.
    pub newcomers: BTreeSet<Key>,
}

impl Cache {
    pub fn new(cluster: &Cluster, versions: Versions) -> Cache {
        let (sender, receiver) = unbounded_channel();
        Cache {
            cluster: cluster.clone(),
            versions,
            watchers: BTreeMap::new(),
            sender,
            receiver,
            tombstones: HashMap::new(),
            newcomers: BTreeSet::new(),
        }
    }

    /// Takes in the events so far, and watches whatever has been listed.
    pub fn catch_up(&mut self, world: &mut World, buried: &mut Vec<(Key, String)>) {
        self.tombstones.extend(buried.drain(..));
        while let Ok(event) = self.receiver.try_recv() {
            self.take(world, event);
        }
        for (kind, (source, listing)) in &world.listings {
            let is_forbidden = matches!(listing, Listing::Missing(gap) if !gap.is_failure());
            if !is_forbidden && self.watchers.get(kind).is_none_or(|(watched, _)| watched != source) {
                let namespace = world.settings.namespace.clone();
                let watcher = self.cluster.watch(
                    source.clone(),
                    self.versions.remove(kind),
                    move |it| trim(it, &namespace),
                    self.sender.clone(),
                );
                self.watchers.insert(*kind, (source.clone(), watcher));
            }
        }
    }

    /// Returns once something has changed that the plan could depend on.
    pub async fn news(&mut self, world: &mut World) {
        while let Some(event) = self.receiver.recv().await {
            if self.take(world, event) {
                return;
            }
        }
    }

    fn take(&mut self, world: &mut World, event: Event) -> bool {
        let is_buried = |object: &crate::api::Object| self.tombstones.get(&object.key) == Some(&object.meta.uid);
        match event {
            Event::Changed(object) if is_buried(&object) => false,
            Event::Changed(object) => {
                let (key, before) = (object.key.clone(), world.tick_of(&object.key));
                world.absorb(object);
                let has_changed = world.tick_of(&key) != before;
                // An edit may be the very fix, so it does not wait out the backoff.
                if has_changed {
                    world.failures.remove(&key);
                    if world.is_newcomer(&key) {
                        self.newcomers.insert(key);
                    }
                }
                has_changed
            }
            Event::Deleted(object) => {
                if is_buried(&object) {
                    self.tombstones.remove(&object.key);
                }
                let is_held = world
                    .get(&object.key)
                    .is_some_and(|held| held.meta.uid == object.meta.uid || held.version() <= object.version());
                if is_held {
                    world.remove(&object.key);
                    world.failures.remove(&object.key);
                }
                is_held
            }
            Event::Listed(source, _)
                if self.watchers.get(&source.kind).is_none_or(|(watched, _)| *watched != source) =>
            {
                false
            }
            Event::Listed(source, mut list) => {
                let listed = list.iter().flat_map(|list| &list.objects);
                let still_listed: HashMap<_, _> =
                    listed.filter(|it| is_buried(it)).map(|it| (it.key.clone(), it.meta.uid.clone())).collect();
                list.iter_mut().for_each(|list| list.objects.retain(|object| !still_listed.contains_key(&object.key)));
                self.tombstones.retain(|key, _| key.kind != source.kind || still_listed.contains_key(key));
                learn::store_list(world, source, Ok(list), false);
                true
            }
        }
    }
}
