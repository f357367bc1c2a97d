//! Follows the Gateway's ConfigMaps and Secret, and the cluster's EndpointSlices. While the API server is away, or an
//! object is missing or unreadable, what was last read goes on being served.

use super::state::Gateway;
use super::table::{Part, Table};
use super::tls::Tls;
use crate::api::names::label;
use crate::api::{Kind, Object};
use crate::cluster::{Cluster, Event, Watcher};
use crate::text::{counted, printable};
use crate::workloads::config::gateway::{TlsFiles, part_name, tls_secret_name};
use crate::world::Source;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// The tags of the watches. Those of the ConfigMaps are their numbers, from 0.
const SECRET: u64 = u64::MAX;
const SLICES: u64 = u64::MAX - 1;

pub struct Sources {
    gateway: Rc<Gateway>,
    cluster: Cluster,
    namespace: String,
    /// The name of the StatefulSet, from which the others come.
    name: String,
    watchers: BTreeMap<u64, Watcher>,
    sender: UnboundedSender<(u64, Event)>,
    events: UnboundedReceiver<(u64, Event)>,
    parts: BTreeMap<u64, Part>,
    /// What has yet to be read for the first time. Tag 0 stands for a whole config.
    awaited: BTreeSet<u64>,
    broken: BTreeSet<u64>,
    /// Whether a config has been written that is not the one being served.
    is_behind: bool,
}

impl Sources {
    pub fn new(gateway: &Rc<Gateway>, cluster: Cluster, namespace: &str, name: &str) -> Sources {
        let (sender, events) = unbounded_channel();
        let mut sources = Sources {
            gateway: gateway.clone(),
            cluster,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            watchers: BTreeMap::new(),
            sender,
            events,
            parts: BTreeMap::new(),
            awaited: [0, SECRET, SLICES].into(),
            broken: BTreeSet::new(),
            is_behind: false,
        };
        [0, SECRET, SLICES].into_iter().for_each(|tag| sources.watch(tag));
        sources
    }

    fn watch(&mut self, tag: u64) {
        // The Pod's Role allows these objects only by name.
        let named = |kind, name: String| Source {
            fields: format!("metadata.name={name}"),
            ..Source::within(kind, &self.namespace)
        };
        let source = match tag {
            SECRET => named(Kind::Secret, tls_secret_name(&self.name)),
            SLICES => Source { selector: label::SLICE_SERVICE.into(), ..Source::all(Kind::BackendSlice) },
            number => named(Kind::ConfigMap, part_name(&self.name, number as usize)),
        };
        self.watchers
            .entry(tag)
            .or_insert_with(|| self.cluster.watch(source, |object| object, tag, self.sender.clone()));
    }

    /// Returns once there is a whole config, with its certificates and endpoints.
    pub async fn load(&mut self) {
        while !self.awaited.is_empty() {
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
        // `self` holds a sender, so there is always a next event.
        let Some((tag, event)) = self.events.recv().await else { return };
        let endpoints = &self.gateway.endpoints;
        match (tag, event) {
            _ if !self.watchers.contains_key(&tag) => {}
            (_, Event::Broken(true)) => _ = self.broken.insert(tag),
            (_, Event::Broken(false)) => _ = self.broken.remove(&tag),
            (SLICES, Event::Changed(slice)) => endpoints.borrow_mut().set(&slice),
            (SLICES, Event::Deleted(slice)) => endpoints.borrow_mut().remove(&slice.key),
            (SLICES, Event::Listing) => endpoints.borrow_mut().begin_list(),
            (SLICES, Event::Listed) => {
                endpoints.borrow_mut().end_list();
                self.awaited.remove(&SLICES);
            }
            (SECRET, Event::Changed(secret)) => self.take_secret(&secret),
            (_, Event::Changed(config_map)) => self.take_part(tag, &config_map),
            _ => {}
        }
        self.gateway.metrics.is_config_stale.set((self.is_behind || !self.broken.is_empty()).into());
    }

    fn take_secret(&mut self, secret: &Object) {
        let Some(files) = TlsFiles::read(secret) else {
            return tracing::warn!("{} cannot be read, so the certificates stay as they are", secret.key);
        };
        self.awaited.remove(&SECRET);
        if self.gateway.tls.borrow().files != files {
            self.gateway.tls.replace(Tls::new(files));
            tracing::info!("loaded the certificates");
        }
    }

    fn take_part(&mut self, number: u64, config_map: &Object) {
        match Part::new(&config_map.entries().unwrap_or_default()) {
            Ok(part) => _ = self.parts.insert(number, part),
            Err(error) => {
                self.parts.remove(&number);
                tracing::warn!("{}: {}; the routes stay as they are", config_map.key, printable(&error.to_string()));
            }
        }
        self.is_behind = self.switch_config().is_none();
    }

    /// `None` unless every part is the one that the head names.
    fn switch_config(&mut self) -> Option<()> {
        let head = self.parts.get(&0)?.head.clone()?;
        let count = head.parts.len() as u64 + 1;
        (1..count).for_each(|number| self.watch(number));
        let is_needed = |tag: &u64| *tag < count || *tag >= SLICES;
        self.watchers.retain(|tag, _| is_needed(tag));
        self.parts.retain(|tag, _| is_needed(tag));
        self.broken.retain(is_needed);

        let parts = Vec::from_iter(self.parts.values());
        if !parts[1..].iter().map(|part| &part.digest).eq(&head.parts) {
            return None;
        }
        let routes = HashSet::from_iter(parts.iter().flat_map(|part| &part.routes).map(|it| it.info.name.as_str()));
        self.gateway.table.send_replace(Rc::new(Table::new(&head, &parts)));
        self.gateway.metrics.keep_routes(&routes);
        tracing::info!("loaded {}", counted(routes.len(), "route"));
        self.awaited.remove(&0);
        Some(())
    }
}
