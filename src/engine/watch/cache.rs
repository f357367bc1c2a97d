//! Keeps a watch on each list that the `World` holds, and takes its events in.

use crate::api::Key;
use crate::cluster::{Cluster, Event, Watcher};
use crate::engine::intake::Intake;
use crate::engine::learn;
use crate::world::{ListId, Listing, Source, Tick, World, trim};
use std::collections::{BTreeMap, HashSet};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub struct Cache {
    cluster: Cluster,
    watches: BTreeMap<ListId, Watch>,
    sender: UnboundedSender<(Tick, Event)>,
    receiver: UnboundedReceiver<(Tick, Event)>,
}

struct Watch {
    source: Source,
    /// Distinguishes this watch's events from those of the watch that it replaced.
    tag: Tick,
    list: Option<ListSoFar>,
    is_broken: bool,
    _watcher: Watcher,
}

struct ListSoFar {
    begun: Tick,
    seen: HashSet<Key>,
    latest_version: u128,
}

impl Cache {
    pub fn new(cluster: &Cluster) -> Cache {
        let (sender, receiver) = unbounded_channel();
        Cache { cluster: cluster.clone(), watches: BTreeMap::new(), sender, receiver }
    }

    pub fn watch_all_that_is_listed(&mut self, world: &mut World) {
        let is_new = |source: &Source| self.watches.get(&source.id()).is_none_or(|watch| watch.source != *source);
        let listed = world.listings().values().map(|(source, _)| source);
        for source in Vec::from_iter(listed.filter(|source| is_new(source)).cloned()) {
            let (tag, namespace) = (world.next_tick(), world.settings.namespace.clone());
            let watcher = self.cluster.watch(source.clone(), move |it| trim(it, &namespace), tag, self.sender.clone());
            self.watches.insert(source.id(), Watch { source, tag, list: None, is_broken: false, _watcher: watcher });
        }
    }

    pub fn is_current(&self) -> bool {
        self.watches.values().all(|watch| !watch.is_broken)
    }

    pub async fn next(&mut self) -> Option<(Tick, Event)> {
        self.receiver.recv().await
    }

    /// Stores `first` and any events queued after it. Returns whether a plan could depend on any of them.
    pub fn take(&mut self, world: &mut World, intake: &mut Intake, first: (Tick, Event)) -> bool {
        let mut has_news = self.take_one(world, intake, first);
        while let Ok(event) = self.receiver.try_recv() {
            has_news |= self.take_one(world, intake, event);
        }
        has_news
    }

    fn take_one(&mut self, world: &mut World, intake: &mut Intake, (tag, event): (Tick, Event)) -> bool {
        let Some(watch) = self.watches.values_mut().find(|watch| watch.tag == tag) else { return false };
        let source = &watch.source;
        match event {
            Event::Changed(object) => {
                if let Some(list) = &mut watch.list {
                    list.latest_version = list.latest_version.max(object.version());
                    list.seen.insert(world.get(&object.key).map_or(&object.key, |held| &held.key).clone());
                }
                intake.changed(world, object)
            }
            Event::Deleted(object) => intake.deleted(world, &object),
            Event::Listing => {
                watch.list = Some(ListSoFar { begun: world.next_tick(), seen: HashSet::new(), latest_version: 0 });
                false
            }
            Event::Listed => {
                let Some(list) = watch.list.take() else { return false };
                intake.relisted(world, source.id(), &list.seen, (list.latest_version, list.begun));
                world.set_listing(source.clone(), Listing::Complete);
                true
            }
            Event::NotInstalled if world.is_installed(source.kind) => {
                learn::store_list(world, source.clone(), Ok(None), false);
                true
            }
            Event::NotInstalled => false,
            Event::Broken(is_broken) => {
                watch.is_broken = is_broken;
                false
            }
        }
    }
}
