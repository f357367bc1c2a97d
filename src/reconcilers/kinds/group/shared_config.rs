//! A ProxyGroup's shared config, computed in this one place from its members' entries.

use super::live::config_map_name;
use super::workload;
use crate::api::names::label;
use crate::api::specs::GroupType;
use crate::api::{Key, Kind, kept};
use crate::json::{to_value, unless_empty};
use crate::reconcilers::group_entry::{Entry, GroupConfigEntry};
use crate::reconcilers::hostnames::claims::NameUse;
use crate::reconcilers::live_group::{Backend, Group};
use crate::reconcilers::{Context, Disposition};
use crate::workloads::config::{self, egress, ingress, serve, tailscaled};
use crate::workloads::{Child, Labels};
use crate::world::{Role, Source};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashSet};

#[derive(Default)]
pub struct SharedConfig {
    serve: serve::GroupConfig,
    streams: BTreeMap<String, Value>,
    egress: BTreeMap<String, Value>,
    /// Advertised by every replica.
    everywhere: BTreeSet<String>,
    /// Advertised by a replica once it has these routes.
    once_routed: BTreeMap<String, ingress::Entry>,
    /// Advertised by whichever replicas do so now.
    unchanged: BTreeSet<String>,
}

impl SharedConfig {
    pub fn of(cx: &Context, group: &Group) -> SharedConfig {
        let mut config = SharedConfig::default();
        if group.spec.group_type == GroupType::ApiServer {
            return config;
        }
        for (member, group_entry) in cx.group_entries() {
            if let GroupConfigEntry::AsBefore = **group_entry {
                config.keep_entries(cx, group, member);
            }
        }
        let ready = with_ready_endpoints(cx);
        for (member, group_entry) in cx.group_entries() {
            if let GroupConfigEntry::On { group: chosen, entry } = &**group_entry
                && *chosen == group.key
            {
                config.add(member, entry, ready.as_ref());
            }
        }
        config
    }

    fn keep_entries(&mut self, cx: &Context, group: &Group, member: &Key) {
        let copy = |to: &mut BTreeMap<String, Value>, from: &BTreeMap<String, Value>, name: &str| {
            to.extend(from.get(name).map(|entry| (name.to_owned(), entry.clone())));
        };
        for id in cx.held_services(member) {
            if id.tailnet == group.spec.tailnet && group.lists(&id.name) {
                copy(&mut self.serve.services, &group.serve, &id.name);
                copy(&mut self.streams, &group.streams, &id.name);
                self.unchanged.insert(id.name);
            }
        }
        if cx.world.children(member).any(|(child, _)| child.label(label::SERVICE_TYPE).is_some()) {
            copy(&mut self.egress, &group.egress, &egress::key_for(member));
        }
    }

    /// `ready` holds the Services that have a ready endpoint, if that is known.
    fn add(&mut self, member: &Key, entry: &Entry, ready: Option<&HashSet<Key>>) {
        match entry {
            Entry::Web { service, config, is_advertised } => {
                self.serve.services.insert(service.clone(), to_value(config));
                if *is_advertised {
                    self.everywhere.insert(service.clone());
                }
            }
            Entry::Stream { service, mappings, forwards } => {
                self.streams.extend(mappings.as_ref().map(|mappings| (service.clone(), to_value(mappings))));
                self.serve.services.extend(forwards.as_ref().map(|forwards| (service.clone(), to_value(forwards))));
                match (ready, mappings) {
                    (None, _) => _ = self.unchanged.insert(service.clone()),
                    (Some(ready), _) if !ready.contains(member) => {}
                    (_, Some(mappings)) if forwards.is_none() => {
                        _ = self.once_routed.insert(service.clone(), mappings.clone())
                    }
                    // An unprivileged Pod does not report its forwards, so there is nothing to wait for.
                    _ => _ = self.everywhere.insert(service.clone()),
                }
            }
            Entry::Egress(entry) => _ = self.egress.insert(egress::key_for(member), to_value(entry)),
        }
    }

    /// The Tailscale Services that only a privileged Pod can serve.
    pub fn needing_the_kernel(&self) -> Vec<&String> {
        self.streams.keys().filter(|name| !self.serve.services.contains_key(*name)).collect()
    }

    pub fn advertised_by(&self, group: &Group, ordinal: u32) -> Vec<String> {
        let does_now = |name: &String| group.told.get(&ordinal).is_some_and(|told| told.contains(name));
        let backend = group.backends.iter().find(|backend| backend.ordinal == ordinal && reports_for_its_pod(backend));
        let mut names: BTreeSet<&String> = self.everywhere.iter().collect();
        names.extend(self.unchanged.iter().filter(|name| does_now(name)));
        for (name, mappings) in &self.once_routed {
            if does_now(name) || backend.is_some_and(|backend| backend.streams.configs.get(name) == Some(mappings)) {
                names.insert(name);
            }
        }
        names.into_iter().cloned().collect()
    }

    /// For a stopped group: its ConfigMap, and each replica's config with only the advertised Services changed.
    pub fn alone(&self, cx: &Context, group: &Group) -> Vec<Child> {
        let mut children = Vec::from_iter(self.config_map(cx, group, &Labels::new()));
        for (secret, role) in cx.world.children(&group.key) {
            let Role::Config(ordinal) = role else { continue };
            let data = Some(tailscaled::advertising(secret, self.advertised_by(group, ordinal)));
            children.push(Child::new(secret.key.clone(), &Labels::new(), &Secret { data, ..Default::default() }));
        }
        children
    }

    pub fn config_map(&self, cx: &Context, group: &Group, labels: &Labels) -> Option<Child> {
        let mut files = match group.spec.group_type {
            GroupType::ApiServer => return None,
            GroupType::Egress => vec![(egress::FILE, config::text(&self.egress))],
            GroupType::Ingress => {
                vec![(serve::GROUP_FILE, config::text(&self.serve)), (ingress::FILE, config::text(&self.streams))]
            }
        };
        let key = cx.world.local_key(Kind::ConfigMap, &config_map_name(&group.key.name, group.spec.group_type));
        // A proxy notices an emptied file, but not a removed one.
        let held = cx.world.get(&key).and_then(|live| live.entries().ok()).unwrap_or_default();
        files.retain(|(name, text)| text != "{}" || held.contains_key(*name));
        if group.spec.group_type == GroupType::Egress {
            files.push(("hep-pings", workload::pings_until_drained(cx, group).to_string()));
        }
        let files = BTreeMap::from_iter(files.into_iter().map(|(name, text)| (name.into(), ByteString(text.into()))));
        Some(Child::new(key, labels, &ConfigMap { binary_data: unless_empty(files), ..Default::default() }))
    }
}

/// A report that names other addresses is from an earlier Pod.
fn reports_for_its_pod(backend: &Backend) -> bool {
    !backend.addresses.is_empty()
        && backend.streams.pod_ipv4 == backend.address(false).unwrap_or_default()
        && backend.streams.pod_ipv6 == backend.address(true).unwrap_or_default()
}

/// Reads the EndpointSlices of the Services on ingress groups, and no others.
fn with_ready_endpoints(cx: &Context) -> Option<HashSet<Key>> {
    let is_on_ingress_group = |key: &&Key| {
        key.kind == Kind::Service
            && cx.disposition(key).is_some_and(Disposition::is_served)
            && cx.names_of(key).iter().any(|name| name.used_for == NameUse::Service)
    };
    let source = Source::slices_of(cx.group_entries().keys().filter(is_on_ingress_group))?;
    let slices = cx.view.listed(source).map_err(|gap| cx.view.note(gap)).ok()?;
    let mut ready = HashSet::new();
    for slice in slices {
        if let Some(service) = slice.label(label::SLICE_SERVICE)
            && kept::BackendSlice::of(slice).is_some_and(|slice| slice.has_ready_endpoint())
        {
            ready.insert(Kind::Service.key(&slice.key.namespace, service));
        }
    }
    Some(ready)
}
