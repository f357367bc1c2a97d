//! Follows the Gateway's Secret and the cluster's EndpointSlices. While the API server is away, or the Secret is missing
//! or unreadable, what was last read goes on being served.

use super::state::Gateway;
use super::tls::Tls;
use crate::api::names::label;
use crate::api::{Key, Kind, Object};
use crate::cluster::{Cluster, Event, Watcher};
use crate::workloads::config::gateway::TlsFiles;
use crate::world::Source;
use std::collections::BTreeSet;
use std::rc::Rc;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

/// The tags of the watches.
const SECRET: u64 = 0;
const SLICES: u64 = 1;

pub struct Sources {
    gateway: Rc<Gateway>,
    _watchers: [Watcher; 2],
    events: UnboundedReceiver<(u64, Event)>,
    /// What has yet to be read for the first time.
    awaited: BTreeSet<u64>,
    broken: BTreeSet<u64>,
}

/// The Pod's Role allows its own objects only by name.
pub fn only(key: &Key) -> Source {
    Source { fields: format!("metadata.name={}", key.name), ..Source::within(key.kind, &key.namespace) }
}

impl Sources {
    pub fn new(gateway: &Rc<Gateway>, cluster: &Cluster, secret: &Key) -> Sources {
        let (sender, events) = unbounded_channel();
        let slices = Source { selector: label::SLICE_SERVICE.into(), ..Source::all(Kind::BackendSlice) };
        let watch = |source, tag| cluster.watch(source, |object| object, tag, sender.clone());
        Sources {
            gateway: gateway.clone(),
            _watchers: [watch(only(secret), SECRET), watch(slices, SLICES)],
            events,
            awaited: [SECRET, SLICES].into(),
            broken: BTreeSet::new(),
        }
    }

    /// Returns once it has the certificates and the endpoints.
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
        let Some((tag, event)) = self.events.recv().await else { return std::future::pending().await };
        let endpoints = &self.gateway.endpoints;
        match (tag, event) {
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
            _ => {}
        }
        self.gateway.metrics.are_sources_stale.set(!self.broken.is_empty());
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
}
