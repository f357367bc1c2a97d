//! Puts one Gateway's listeners and routes together, as far as they fit.

use super::listeners::PlannedListener;
use super::live::Live;
use super::route::Route;
use crate::api::{FieldError, Key};
use crate::reconcilers::quotas::budget::{Budget, Limits};
use crate::workloads::config::gateway::{self as config, Config, PART_BYTES, PathMatch, RouteEntry};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeSet;
use std::rc::Rc;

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
    pub routes: Vec<Rc<RouteEntry>>,
    /// The place of each route in `routes`.
    places: HashMap<Key, usize>,
    pub without_room: HashMap<Key, FieldError>,
    /// The BackendTLSPolicies that the routes use.
    pub policies: BTreeSet<Key>,
}

/// How much of the budget a route takes.
fn size(entry: &RouteEntry) -> usize {
    let matches = || entry.route().rules.iter().flat_map(|rule| &rule.matches);
    let regexes = |it: &config::Match| {
        usize::from(matches!(it.path, PathMatch::Regex(_)))
            + it.headers.iter().chain(&it.query).filter(|it| it.is_regex).count()
    };
    let hosts: usize = entry.route().attachments.iter().map(|attachment| attachment.hostnames.len()).sum();
    entry.bytes() + matches().map(regexes).sum::<usize>() * REGEX_BYTES + matches().count() * hosts * LOOKUP_BYTES
}

/// The route on only some of its listeners, which are given by their ID. `None` if that leaves none.
fn only_on(entry: &Rc<RouteEntry>, is_kept: impl Fn(&str) -> bool) -> Option<Rc<RouteEntry>> {
    if entry.route().attachments.iter().all(|attachment| is_kept(&attachment.listener)) {
        return Some(entry.clone());
    }
    let mut route = entry.route().clone();
    route.attachments.retain(|attachment| is_kept(&attachment.listener));
    if route.attachments.is_empty() { None } else { Some(RouteEntry::new(route)) }
}

/// A route's live entry, without what it no longer asks for: listeners that it has left, and the lack of a guard.
fn narrowed(live: &RouteEntry, route: &Route, gateway: &Key) -> Option<Rc<RouteEntry>> {
    let (mut kept, wanted) = (live.route().clone(), route.entry_on(gateway)?.route());
    if wanted.capability.is_some() {
        kept.capability.clone_from(&wanted.capability);
    }
    if !route.has_a_working_rule {
        kept.rules
            .iter_mut()
            .for_each(|rule| *rule = config::Rule { matches: rule.matches.clone(), ..Default::default() });
    }
    let listeners = HashSet::from_iter(wanted.attachments.iter().map(|attachment| attachment.listener.as_str()));
    only_on(&RouteEntry::new(kept), |id| listeners.contains(id))
}

impl Compiled {
    pub fn new(
        gateway: &Key,
        listeners: Vec<PlannedListener>,
        routes: &[Rc<Route>],
        live: &Live,
        treatment: impl Fn(&Key) -> Treatment,
    ) -> Compiled {
        let mut compiled = Compiled { listeners, ..Compiled::default() };
        let mut listeners = HashMap::<String, &mut PlannedListener>::from_iter(
            compiled.listeners.iter_mut().map(|listener| (listener.config.id.clone(), listener)),
        );
        let mut wanted = Vec::new();
        for route in routes {
            let (key, Some(entry)) = (&route.object.key, route.entry_on(gateway)) else { continue };
            for attachment in &entry.route().attachments {
                let Some(listener) = listeners.get_mut(&attachment.listener) else { continue };
                listener.attached_routes += usize::from(route.has_a_working_rule || route.refused.is_empty());
            }
            if treatment(key) != Treatment::Serve {
                continue;
            }
            // As with any resource, a route that breaks its namespace's rule keeps what it has.
            let entry = if route.parents_on(gateway).any(|parent| parent.breach.is_some()) {
                live.route(key).and_then(|live| narrowed(live, route, gateway))
            } else {
                only_on(entry, |id| listeners.get(id).is_some_and(|listener| listener.refusal.is_none()))
            };
            wanted.extend(entry.map(|entry| (key, entry)));
        }
        let served = HashSet::from_iter(wanted.iter().map(|(key, _)| *key));
        for (key, entry) in &live.routes {
            if !served.contains(key) && treatment(key) == Treatment::Keep {
                wanted.push((key, entry.clone()));
            }
        }
        wanted.sort_by(|(_, one), (_, other)| one.route().seniority().cmp(&other.route().seniority()));
        compiled.admit(gateway, live, wanted);
        let rules = compiled.routes.iter().flat_map(|entry| &entry.route().rules);
        let targets = rules.flat_map(|rule| rule.targets());
        compiled.policies = targets.filter_map(|target| target.tls.as_ref()?.policy.parse().ok()).collect();
        compiled
    }

    /// What is served keeps its room, so the route that does not fit is the one that is new or has grown. That one then
    /// keeps what it has.
    fn admit(&mut self, gateway: &Key, live: &Live, wanted: Vec<(&Key, Rc<RouteEntry>)>) {
        let mut budget = Budget::new(format!("the config of {gateway}"), &LIMITS);
        let mut growths = Vec::new();
        for (key, entry) in &wanted {
            let wanted_size = size(entry);
            let held_size = match live.route(key) {
                Some(held) if held == entry => wanted_size,
                Some(held) => size(held),
                None => 0,
            };
            budget.add(&key.namespace, held_size);
            growths.push(wanted_size.saturating_sub(held_size));
        }
        for ((key, mut entry), growth) in wanted.into_iter().zip(growths) {
            if (growth > 0 || entry.bytes() > LIMITS.resource)
                && let Err(error) = budget.take(key, "spec.rules", entry.bytes(), growth)
            {
                self.without_room.insert(key.clone(), error);
                let Some(held) = live.route(key).map(|held| held.route().clone()) else { continue };
                let capability = entry.route().capability.clone().or(held.capability);
                entry = RouteEntry::new(config::Route { capability, ..held });
            }
            self.places.insert(key.clone(), self.routes.len());
            self.routes.push(entry);
        }
    }

    pub fn route(&self, key: &Key) -> Option<&Rc<RouteEntry>> {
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
    pub fn closed(&self, gateway: &Key, live: &Live, route_at: impl Fn(&Key) -> Option<Rc<Route>>) -> Config {
        let mut config = live.config.clone();
        let wanted = HashSet::<&str>::from_iter(self.listeners.iter().map(|listener| listener.config.id.as_str()));
        config.listeners.retain(|listener| wanted.contains(listener.id.as_str()));
        config.routes = Vec::from_iter(live.config.routes.iter().filter_map(|held| {
            let key = held.route().name.parse().ok()?;
            match route_at(&key) {
                _ if self.route(&key) == Some(held) => Some(held.clone()),
                Some(route) => narrowed(held, &route, gateway),
                None => None,
            }
        }));
        config
    }
}
