//! Follows the Gateway's ConfigMaps, and turns them into tables. Until a new config has been read whole, the last one goes
//! on being served.
//!
//! Only the first ConfigMap is watched, since it changes whenever another does. A watch on each would hold buffers of
//! several times the config's size.

use super::sources::only;
use super::state::Gateway;
use super::table::{BadPart, Part, Table};
use crate::api::{Key, Kind, Object};
use crate::api_error::ApiError;
use crate::cluster::{Cluster, Event, Watcher};
use crate::text::{counted, printable};
use crate::workloads::config::gateway::part_name;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

const TRY_AGAIN: Duration = Duration::from_secs(1);

pub struct Loader {
    gateway: Rc<Gateway>,
    cluster: Cluster,
    namespace: String,
    /// The name of the StatefulSet, from which those of the ConfigMaps come.
    name: String,
    _watcher: Watcher,
    events: UnboundedReceiver<(u64, Event)>,
    is_watch_broken: bool,
    /// Each ConfigMap as it was last read, by its number.
    parts: BTreeMap<usize, Part>,
    is_loaded: bool,
    /// Why the config that has been written is not the one being served.
    trouble: Option<String>,
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("cannot read {0}: {1}")]
    Unanswered(Key, ApiError),
    #[error("{0} does not exist")]
    Missing(Key),
    #[error("{0}: {1}")]
    Unreadable(Key, BadPart),
    #[error("{0} is being changed, or has been edited by hand")]
    OfAnotherConfig(Key),
}

fn compiled(config_map: &Object) -> Result<Part, Trouble> {
    let part = Part::new(&config_map.entries().unwrap_or_default());
    part.map_err(|error| Trouble::Unreadable(config_map.key.clone(), error))
}

/// A change leaves old tables and copies of ConfigMaps in pages that the allocator would keep for a while.
fn give_memory_back() {
    mimalloc::collect(true);
}

impl Loader {
    pub fn new(gateway: &Rc<Gateway>, cluster: Cluster, namespace: &str, name: &str) -> Loader {
        let (first, (sender, events)) = (Kind::ConfigMap.key(namespace, &part_name(name, 0)), unbounded_channel());
        Loader {
            gateway: gateway.clone(),
            _watcher: cluster.watch(only(&first), |object| object, 0, sender),
            cluster,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            events,
            is_watch_broken: false,
            parts: BTreeMap::new(),
            is_loaded: false,
            trouble: None,
        }
    }

    /// Returns once there is a whole config.
    pub async fn load(&mut self) {
        while !self.is_loaded {
            self.take_next().await;
        }
    }

    /// Never returns.
    pub async fn follow(&mut self) {
        loop {
            self.take_next().await;
        }
    }

    async fn take_next(&mut self) {
        // With a first part that can be read, the trouble is in another, whose repair no event will tell of.
        let is_worth_a_retry = self.trouble.is_some() && self.parts.contains_key(&0);
        let mut next = tokio::select! {
            Some(event) = self.events.recv() => Some(event),
            () = tokio::time::sleep(TRY_AGAIN), if is_worth_a_retry => None,
            else => std::future::pending().await,
        };
        // Of several changes that are waiting, only the last counts.
        let mut first = None;
        while let Some((_, event)) = next {
            match event {
                Event::Changed(config_map) => first = Some(config_map),
                Event::Broken(is_broken) => self.is_watch_broken = is_broken,
                _ => {}
            }
            next = self.events.try_recv().ok();
        }
        if first.is_some() || is_worth_a_retry {
            let trouble = self.switch_config(first).await.err().map(|trouble| printable(&trouble.to_string()));
            if let Some(news) = trouble.as_ref().filter(|_| trouble != self.trouble) {
                tracing::warn!("{news}; the routes stay as they are");
            }
            self.trouble = trouble;
            give_memory_back();
        }
        self.gateway.metrics.are_routes_stale.set(self.is_watch_broken || self.trouble.is_some());
    }

    async fn switch_config(&mut self, first: Option<Object>) -> Result<(), Trouble> {
        if let Some(config_map) = first {
            self.parts.remove(&0);
            self.keep(0, config_map)?;
        }
        let head = self.parts.get(&0).and_then(|part| part.head.clone());
        let head = head.ok_or_else(|| Trouble::OfAnotherConfig(self.key_of(0)))?;
        self.parts.retain(|number, _| *number <= head.parts.len());
        for (number, digest) in (1..).zip(&head.parts) {
            if !self.has(number, digest) {
                self.fetch(number).await?;
            }
            if !self.has(number, digest) {
                return Err(Trouble::OfAnotherConfig(self.key_of(number)));
            }
        }

        let parts = Vec::from_iter(self.parts.values());
        self.gateway.table.send_replace(Rc::new(Table::new(&head, &parts)));
        let routes = HashSet::from_iter(parts.iter().flat_map(|part| &part.routes).map(|it| it.info.name.as_str()));
        self.gateway.metrics.keep_routes(&routes);
        tracing::info!("loaded {}", counted(routes.len(), "route"));
        self.is_loaded = true;
        Ok(())
    }

    fn key_of(&self, number: usize) -> Key {
        Kind::ConfigMap.key(&self.namespace, &part_name(&self.name, number))
    }

    fn has(&self, number: usize, digest: &str) -> bool {
        self.parts.get(&number).is_some_and(|part| part.digest == digest)
    }

    async fn fetch(&mut self, number: usize) -> Result<(), Trouble> {
        let key = self.key_of(number);
        match self.cluster.get(&key).await {
            Ok(Some(config_map)) => self.keep(number, config_map),
            Ok(None) => Err(Trouble::Missing(key)),
            Err(error) => Err(Trouble::Unanswered(key, error)),
        }
    }

    fn keep(&mut self, number: usize, config_map: Object) -> Result<(), Trouble> {
        self.parts.insert(number, compiled(&config_map)?);
        drop(config_map);
        give_memory_back();
        Ok(())
    }
}
