//! The config that a Gateway has now.

use crate::api::names::{GATEWAY_TLS, label};
use crate::api::{Key, Kind};
use crate::workloads::config::gateway::{Config, Layout, Part, RouteEntry, TlsFiles, part_name};
use crate::workloads::standalone;
use crate::world::World;
use foldhash::HashMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Live {
    /// False for a Gateway that has no config yet, or none that can be read.
    pub exists: bool,
    pub config: Config,
    /// A ConfigMap that is missing counts as empty.
    pub layout: Layout,
    /// The routes of `config`, by their key.
    pub routes: HashMap<Key, Rc<RouteEntry>>,
}

impl Live {
    pub fn of(world: &World, gateway: &Key) -> Live {
        let (name, mut live) = (standalone::name(world, gateway), Live::default());
        let entries = |index| {
            let config_map = world.child(gateway, Kind::ConfigMap, &part_name(&name, index));
            config_map.and_then(|it| it.entries().ok()).unwrap_or_default()
        };
        let mut parts = vec![entries(0)];
        let Ok(mut first) = Part::read(&parts[0]) else { return live };
        let Some(head) = first.head.take() else { return live };
        parts.extend((1..=head.parts.len()).map(entries));
        (live.exists, live.config.head) = (true, head);
        let mut routes = Vec::new();
        for part in [first].into_iter().chain(parts[1..].iter().flat_map(Part::read)) {
            live.config.listeners.extend(part.listeners);
            routes.extend(part.routes);
        }
        live.layout = Layout::new(parts);
        // A run that was cut short may have left a route in two parts.
        routes.sort_by(|one, other| one.seniority().cmp(&other.seniority()));
        routes.dedup_by(|one, other| one.name == other.name);
        live.config.routes = routes.into_iter().map(RouteEntry::new).collect();
        let with_key = |entry: &Rc<RouteEntry>| Some((entry.route().name.parse().ok()?, entry.clone()));
        live.routes = live.config.routes.iter().filter_map(with_key).collect();
        live
    }

    pub fn route(&self, key: &Key) -> Option<&Rc<RouteEntry>> {
        self.routes.get(key)
    }
}

pub fn tls_files(world: &World, gateway: &Key) -> TlsFiles {
    let mut children = world.children(gateway).map(|(child, _)| child);
    let secret =
        children.find(|child| child.key.kind == Kind::Secret && child.label(label::SECRET_TYPE) == Some(GATEWAY_TLS));
    secret.and_then(|secret| TlsFiles::read(secret)).unwrap_or_default()
}
