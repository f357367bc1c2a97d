//! One whole config, ready to serve. A change makes a new table, and requests under way keep the old one's rules.

use super::hosts::Hosts;
use super::router::{Route, Router};
use super::rule::BadRoute;
use crate::api::Entries;
use crate::workloads::config::gateway::{self as config, Head, digest_of_part};
use foldhash::HashMap;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Table {
    pub head: Head,
    pub ports: BTreeMap<u16, Port>,
}

/// All listeners on a port have the same protocol.
#[derive(Default)]
pub struct Port {
    pub has_tls: bool,
    listeners: Hosts<Listener>,
}

pub struct Listener {
    pub config: config::Listener,
    pub router: Router,
}

impl Port {
    /// Only the listener that matches best is asked, so that a wildcard's routes never get a more particular host.
    pub fn listener_for(&self, host: &str) -> Option<&Listener> {
        self.listeners.matching(host).next()
    }
}

/// One ConfigMap, compiled.
pub struct Part {
    pub digest: String,
    pub head: Option<Head>,
    listeners: Vec<config::Listener>,
    pub routes: Box<[Route]>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadPart {
    #[error(transparent)]
    Entry(#[from] config::UnreadableEntry),
    #[error(transparent)]
    Route(#[from] BadRoute),
}

impl Part {
    pub fn new(entries: &Entries) -> Result<Part, BadPart> {
        let config::Part { head, listeners, routes } = config::Part::read(entries)?;
        let routes = routes.into_iter().map(Route::new).collect::<Result<_, _>>()?;
        Ok(Part { digest: digest_of_part(entries), head, listeners, routes })
    }
}

impl Table {
    pub fn new(head: &Head, parts: &[&Part]) -> Table {
        let mut routes = Vec::from_iter(parts.iter().flat_map(|part| &part.routes));
        routes.sort_by_key(|route| route.seniority());
        let mut attached: HashMap<&str, Vec<(&Route, &str)>> = HashMap::default();
        for route in routes {
            for attachment in &route.attachments {
                let hosts = attachment.hostnames.iter().map(|hostname| (route, hostname.as_str()));
                attached.entry(&attachment.listener).or_default().extend(hosts);
            }
        }
        let mut ports: BTreeMap<u16, Port> = BTreeMap::new();
        for listener in parts.iter().flat_map(|part| &part.listeners) {
            let port = ports.entry(listener.port).or_default();
            port.has_tls = listener.has_tls;
            let router = Router::new(&attached.remove(listener.id.as_str()).unwrap_or_default());
            port.listeners.entry(&listener.hostname, || Listener { config: listener.clone(), router });
        }
        Table { head: head.clone(), ports }
    }
}
