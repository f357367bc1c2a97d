//! Puts one Gateway's listeners and routes together, as far as they fit.

use super::index::Index;
use super::listeners::{self, PlannedListener};
use super::live::Live;
use super::route::Route;
use crate::api::{FieldError, Key};
use crate::reconcilers::quotas::budget::{Budget, Limits};
use crate::workloads::config::gateway::{self as config, Config, PART_BYTES, PathMatch, entry_bytes};
use std::collections::{BTreeSet, HashMap, HashSet};

/// With routes of at most half a part, a part is added only when the others are half full, so the total fits those that
/// there may be.
const LIMITS: Limits = Limits {
    unit: "bytes",
    resource: PART_BYTES / 2,
    namespace: 3 << 20,
    total: 6 << 20,
    fix: "use fewer rules, hosts or regular expressions, or another Gateway",
};
/// What a regular expression counts as, and each match for each host on each listener. They take memory in the Pod.
const REGEX_BYTES: usize = 8 << 10;
const LOOKUP_BYTES: usize = 32;

/// What this run may do about a route.
#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    Serve,
    /// It is paused, or outside `--only`.
    Keep,
    Remove,
}

#[derive(Default)]
pub struct Compiled {
    pub listeners: Vec<PlannedListener>,
    /// The oldest first.
    pub routes: Vec<config::Route>,
    /// The place of each route in `routes`.
    places: HashMap<Key, usize>,
    pub without_room: HashMap<Key, FieldError>,
    /// The BackendTLSPolicies that the routes use.
    pub policies: BTreeSet<Key>,
}

fn cost(route: &config::Route) -> usize {
    let matches = || route.rules.iter().flat_map(|rule| &rule.matches);
    let regexes = |it: &config::Match| {
        usize::from(matches!(it.path, PathMatch::Regex(_)))
            + it.headers.iter().chain(&it.query).filter(|it| it.is_regex).count()
    };
    let hosts: usize = route.attachments.iter().map(|attachment| attachment.hostnames.len()).sum();
    matches().map(regexes).sum::<usize>() * REGEX_BYTES + matches().count() * hosts * LOOKUP_BYTES
}

/// A route's live entry, without what it no longer asks for: listeners that it has left, and the lack of a guard.
fn narrowed(live: &config::Route, route: &Route, gateway: &Key) -> Option<config::Route> {
    let (mut kept, wanted) = (live.clone(), route.attachments_on(gateway));
    kept.attachments.retain(|attachment| wanted.contains_key(attachment.listener.as_str()));
    if route.capability.is_some() {
        kept.capability.clone_from(&route.capability);
    }
    if !route.has_a_working_rule {
        kept.rules
            .iter_mut()
            .for_each(|rule| *rule = config::Rule { matches: rule.matches.clone(), ..Default::default() });
    }
    if kept.attachments.is_empty() { None } else { Some(kept) }
}

impl Compiled {
    pub fn new(index: &Index, gateway: &Key, live: &Live, treatment: impl Fn(&Key) -> Treatment) -> Compiled {
        let mut compiled = Compiled { listeners: listeners::plan(index, gateway), ..Compiled::default() };
        let mut listeners = HashMap::<String, &mut PlannedListener>::from_iter(
            compiled.listeners.iter_mut().map(|listener| (listener.config.id.clone(), listener)),
        );
        let mut wanted = Vec::new();
        for route in index.routes_of(gateway) {
            let (key, mut attachments) = (&route.object.key, Vec::new());
            for (id, attachment) in route.attachments_on(gateway) {
                let Some(listener) = listeners.get_mut(id) else { continue };
                listener.attached_routes += usize::from(route.has_a_working_rule || route.refused.is_empty());
                attachments.extend(listener.refusal.is_none().then(|| attachment.clone()));
            }
            if treatment(key) != Treatment::Serve {
                continue;
            }
            // As with any resource, a route that breaks its namespace's rule keeps what it has.
            if route.parents_on(gateway).any(|parent| parent.breach.is_some()) {
                wanted.extend(
                    live.route(key).and_then(|live| narrowed(live, route, gateway)).map(|it| (key.clone(), it)),
                );
            } else if !attachments.is_empty() {
                wanted.push((key.clone(), route.config(attachments)));
            }
        }
        for route in &live.config.routes {
            let key = route.name.parse::<Key>().ok().filter(|key| treatment(key) == Treatment::Keep);
            wanted.extend(key.map(|key| (key, route.clone())));
        }
        wanted.sort_by(|(_, one), (_, other)| one.seniority().cmp(&other.seniority()));
        compiled.admit(gateway, live, wanted);
        let targets = compiled.routes.iter().flat_map(|route| &route.rules).flat_map(|rule| rule.targets());
        compiled.policies = targets.filter_map(|target| target.tls.as_ref()?.policy.parse().ok()).collect();
        compiled
    }

    /// What is served keeps its room, so the route that does not fit is the one that is new or has grown. That one then
    /// keeps what it has.
    fn admit(&mut self, gateway: &Key, live: &Live, wanted: Vec<(Key, config::Route)>) {
        let mut budget = Budget::new(format!("the config of {gateway}"), &LIMITS);
        let mut sizes = Vec::new();
        for (key, route) in &wanted {
            let bytes = entry_bytes(route);
            let size = bytes + cost(route);
            let held = match live.route(key) {
                Some(held) if held == route => size,
                Some(held) => entry_bytes(held) + cost(held),
                None => 0,
            };
            budget.add(&key.namespace, held);
            sizes.push((bytes, size.saturating_sub(held)));
        }
        for ((key, mut route), (bytes, more)) in wanted.into_iter().zip(sizes) {
            if (more > 0 || bytes > LIMITS.resource)
                && let Err(error) = budget.take(&key, "spec.rules", bytes, more)
            {
                self.without_room.insert(key.clone(), error);
                let Some(held) = live.route(&key) else { continue };
                route = config::Route { capability: route.capability.or(held.capability.clone()), ..held.clone() };
            }
            self.places.insert(key, self.routes.len());
            self.routes.push(route);
        }
    }

    pub fn route(&self, key: &Key) -> Option<&config::Route> {
        self.routes.get(*self.places.get(key)?)
    }

    pub fn served_listeners(&self) -> impl Iterator<Item = &PlannedListener> {
        self.listeners.iter().filter(|listener| listener.refusal.is_none())
    }

    pub fn config(&self, head: config::Head) -> Config {
        let listeners = self.served_listeners().map(|listener| listener.config.clone()).collect();
        Config { head, listeners, routes: self.routes.clone() }
    }

    /// For a Gateway that is stopped, and so may open nothing: its live config, less what is no longer asked for.
    pub fn closed(&self, index: &Index, gateway: &Key, live: &Live) -> Config {
        let mut config = live.config.clone();
        let wanted = HashSet::<&str>::from_iter(self.listeners.iter().map(|listener| listener.config.id.as_str()));
        config.listeners.retain(|listener| wanted.contains(listener.id.as_str()));
        config.routes = Vec::from_iter(live.config.routes.iter().filter_map(|held| {
            let key = held.name.parse().ok()?;
            match index.route(&key) {
                _ if self.route(&key) == Some(held) => Some(held.clone()),
                Some(route) => narrowed(held, route, gateway),
                None => None,
            }
        }));
        config
    }
}
