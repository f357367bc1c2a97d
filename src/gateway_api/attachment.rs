//! The listeners of each Gateway, and the routes that they take.

use super::grants::Grants;
use super::hostname;
use super::namespaces::{Admitted, Namespaces};
use super::types::{BackendRef, GatewaySpec, Listener, ListenerSetSpec, ParentRef, RouteSpec};
use crate::api::{Key, Kind, Object, Unreadable};
use std::collections::{BTreeMap, HashMap};

/// All that attachment depends on, apart from the route.
#[derive(Default)]
pub struct Topology {
    pub gateways: BTreeMap<Key, GatewaySpec>,
    listener_sets: HashMap<Key, ListenerSetSpec>,
    /// For each Gateway, the ListenerSets that name it.
    sets_of: HashMap<Key, Vec<Key>>,
    namespaces: Namespaces,
    grants: Grants,
}

pub struct Attachment<'a> {
    pub gateway: &'a Key,
    pub listener: &'a Listener,
    /// The empty one is any.
    pub hostnames: Vec<&'a str>,
    /// False if the attachment depends on the labels of a namespace that was not read.
    pub is_certain: bool,
}

/// The last three are named as a route's status would have them.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// The parent is of a kind that has no listeners.
    NotAGateway,
    NotFound(Key),
    NoMatchingParent,
    NotAllowedByListeners,
    NoMatchingListenerHostname,
}

impl Topology {
    /// Objects of other kinds are passed over.
    pub fn add(&mut self, object: &Object) -> Result<(), Unreadable> {
        let key = &object.key;
        match key.kind {
            Kind::Gateway => _ = self.gateways.insert(key.clone(), object.spec()?),
            Kind::ListenerSet | Kind::XListenerSet => {
                let spec: ListenerSetSpec = object.spec()?;
                if let Some(gateway) = spec.parent_ref.key(&key.namespace) {
                    self.sets_of.entry(gateway).or_default().push(key.clone());
                }
                self.listener_sets.insert(key.clone(), spec);
            }
            Kind::ReferenceGrant => self.grants.add(&key.namespace, object.spec()?),
            Kind::Namespace | Kind::RouteNamespace => {
                _ = self.namespaces.0.insert(key.name.to_string(), object.meta.labels.clone())
            }
            _ => {}
        }
        Ok(())
    }

    /// Its own, and those of the ListenerSets that it may take.
    pub fn listeners(&self, gateway: &Key) -> Vec<&Listener> {
        let Some(spec) = self.gateways.get(gateway) else { return Vec::new() };
        let sets = self.sets_of.get(gateway).into_iter().flatten();
        let taken = sets.filter(|set| self.takes_set(gateway, spec, set) != Admitted::No);
        spec.listeners.iter().chain(taken.flat_map(|set| &self.listener_sets[set].listeners)).collect()
    }

    pub fn listeners_of_set(&self, set: &Key) -> &[Listener] {
        self.listener_sets.get(set).map_or(&[], |spec| &spec.listeners)
    }

    pub fn takes_set(&self, gateway: &Key, spec: &GatewaySpec, set: &Key) -> Admitted {
        self.namespaces.admit(&spec.allowed_listeners.namespaces, "None", &gateway.namespace, &set.namespace)
    }

    /// The Gateway, the listeners that the parent itself lists, and whether the Gateway takes those.
    fn resolve(&self, parent: &Key) -> Result<(&Key, &[Listener], Admitted), Refusal> {
        let find = |key: &Key| self.gateways.get_key_value(key).ok_or_else(|| Refusal::NotFound(key.clone()));
        if parent.kind == Kind::Gateway {
            let (gateway, spec) = find(parent)?;
            return Ok((gateway, &spec.listeners, Admitted::Yes));
        }
        let set = self.listener_sets.get(parent).ok_or_else(|| Refusal::NotFound(parent.clone()))?;
        let (gateway, spec) = find(&set.parent_ref.key(&parent.namespace).ok_or(Refusal::NoMatchingParent)?)?;
        match self.takes_set(gateway, spec, parent) {
            Admitted::No => Err(Refusal::NoMatchingParent),
            admitted => Ok((gateway, &set.listeners, admitted)),
        }
    }

    /// The listeners that take a route by one of its `parentRefs`.
    pub fn attach<'a>(
        &'a self,
        route: &Key,
        spec: &'a RouteSpec,
        parent: &ParentRef,
    ) -> Result<Vec<Attachment<'a>>, Refusal> {
        let parent_key = parent.key(&route.namespace).ok_or(Refusal::NotAGateway)?;
        let (gateway, listeners, is_taken) = self.resolve(&parent_key)?;
        let is_named = |listener: &&Listener| {
            let section = &parent.section_name;
            (section.is_empty() || *section == listener.name || section.contains("${"))
                && parent.port.is_none_or(|port| port == listener.port)
        };
        let (mut attachments, mut refusal) = (Vec::new(), Refusal::NoMatchingParent);
        for listener in listeners.iter().filter(is_named) {
            let allowed = &listener.allowed_routes.namespaces;
            let admitted = self.namespaces.admit(allowed, "Same", &parent_key.namespace, &route.namespace);
            if admitted == Admitted::No || !listener.takes(route.kind) {
                if refusal == Refusal::NoMatchingParent {
                    refusal = Refusal::NotAllowedByListeners;
                }
                continue;
            }
            let has_hosts = !matches!(listener.protocol.as_str(), "TCP" | "UDP");
            let hostnames =
                if has_hosts { hostname::intersection(&listener.hostname, &spec.hostnames) } else { vec![""] };
            if hostnames.is_empty() {
                refusal = Refusal::NoMatchingListenerHostname;
                continue;
            }
            attachments.push(Attachment {
                gateway,
                listener,
                hostnames,
                is_certain: admitted.min(is_taken) == Admitted::Yes,
            });
        }
        if attachments.is_empty() { Err(refusal) } else { Ok(attachments) }
    }

    pub fn allows_backend(&self, route: &Key, backend: &BackendRef) -> bool {
        self.grants.allow(route, (&backend.group, backend.kind()), &backend.namespace, &backend.name)
    }

    pub fn allows_reference(&self, from: &Key, to: &Key) -> bool {
        self.grants.allow(from, (to.kind.group(), to.kind.name()), &to.namespace, &to.name)
    }
}
