//! What a Gateway's config opens. The same code reads the config that is wanted and the one that is served.

use super::exposure::{
    Destination, EXACT_PATH, Exposure, ExposureSet, Port, Through, Way, capability_condition, value_condition,
};
use crate::api::{Key, Kind, kept};
use crate::gateway_api::path::prefixes_of;
use crate::reconcilers::Context;
use crate::reconcilers::round_cache::RouteExposures;
use crate::text::or_default;
use crate::workloads::config::gateway::{Head, Listener, Match, PathMatch, RouteEntry, Rule};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

/// The Gateway's own exposures, which is one for each port. `set` is the Gateway's.
pub fn ports<'l>(set: &ExposureSet, head: &Head, listeners: impl IntoIterator<Item = &'l Listener>) -> Vec<Exposure> {
    let name = head.service.as_ref().unwrap_or(&head.hostname);
    let exposure = |port: u16| {
        let exposure = set.exposure(Way::Service, name, Port::Tcp(port.into())).to(set.resource.to_string());
        Exposure { service: head.service.clone(), ..exposure }
    };
    BTreeSet::from_iter(listeners.into_iter().map(|listener| listener.port)).into_iter().map(exposure).collect()
}

/// A route, a host, a port and a path. The empty host is any.
type Place<'a> = (&'a str, &'a str, u16, String);

/// What leads through one place. Of several rules there, only the conditions that all of them have count.
struct Opening<'a> {
    to: Destination,
    conditions: BTreeSet<String>,
    capability: Option<&'a String>,
    is_regex: bool,
    /// The highest of its matches.
    precedence: Precedence,
}

/// Of two matches for one host, the greater gets a request that both accept. This is the order of the Pod's router.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    is_exact: bool,
    is_regex: bool,
    prefix_length: usize,
    has_method: bool,
    headers: usize,
    parameters: usize,
}

impl Precedence {
    fn of(matching: &Match) -> Precedence {
        Precedence {
            is_exact: matches!(matching.path, PathMatch::Exact(_)),
            is_regex: matches!(matching.path, PathMatch::Regex(_)),
            prefix_length: if let PathMatch::Prefix(path) = &matching.path {
                path.trim_end_matches('/').len()
            } else {
                0
            },
            has_method: matching.method.is_some() || matching.grpc_method.is_some(),
            headers: matching.headers.len(),
            parameters: matching.query.len(),
        }
    }
}

/// One match of a guarded route, for one host, port and Service.
struct Guard<'a> {
    route: &'a str,
    host: &'a str,
    port: u16,
    matching: &'a Match,
    service: Key,
}

impl Guard<'_> {
    /// It changes with anything that would let a request get past the guard.
    fn condition(&self) -> String {
        let mut limits = conditions(self.matching);
        limits.extend(matches!(self.matching.path, PathMatch::Regex(_)).then(|| "a regular expression".to_owned()));
        let mut text = format!("a path outside the guarded {}{}", self.host, path(self.matching));
        if !limits.is_empty() {
            text += &format!(" ({})", Vec::from_iter(limits).join(" and "));
        }
        text
    }
}

/// One for each host, port and path of each route. `gateway` gives the tags.
pub fn exposures<'a>(
    cx: &Context,
    gateway: &ExposureSet,
    head: &Head,
    listeners: impl IntoIterator<Item = &'a Listener>,
    routes: &'a [Rc<RouteEntry>],
) -> RouteExposures {
    let ports = HashMap::<&str, u16>::from_iter(listeners.into_iter().map(|it| (it.id.as_str(), it.port)));
    let (mut openings, mut guards) = (BTreeMap::<Place, Opening>::new(), Vec::new());
    for route in routes.iter().map(|entry| entry.route()) {
        let attached =
            route.attachments.iter().filter_map(|it| Some((*ports.get(it.listener.as_str())?, &it.hostnames)));
        let sites =
            Vec::from_iter(attached.flat_map(|(port, hosts)| hosts.iter().map(move |host| (host.as_str(), port))));
        for rule in &route.rules {
            let Some(to) = destination(cx, rule) else { continue };
            for (matching, (host, port)) in rule.matches.iter().flat_map(|it| sites.iter().map(move |site| (it, site)))
            {
                let (conditions, capability) = (conditions(matching), route.capability.as_ref());
                let is_regex = matches!(matching.path, PathMatch::Regex(_)) || matching.grpc_method.is_some();
                let precedence = Precedence::of(matching);
                if capability.is_some() {
                    for (service, _) in &to.services {
                        guards.push(Guard {
                            route: &route.name,
                            host,
                            port: *port,
                            matching,
                            service: service.clone(),
                        });
                    }
                }
                match openings.entry((&route.name, host, *port, path(matching))) {
                    Entry::Vacant(place) => {
                        _ = place.insert(Opening { to: to.clone(), conditions, capability, is_regex, precedence })
                    }
                    Entry::Occupied(mut held) => {
                        let held = held.get_mut();
                        held.to = Destination::of_all(vec![std::mem::take(&mut held.to), to.clone()]);
                        held.is_regex |= is_regex;
                        held.precedence = held.precedence.max(precedence);
                        held.conditions.retain(|condition| conditions.contains(condition));
                    }
                }
            }
        }
    }
    note_guarded_paths(&mut openings, &guards);

    let mut all = RouteExposures::new();
    for ((route, host, port, path), Opening { to, mut conditions, capability, .. }) in openings {
        let Ok(resource) = route.parse::<Key>() else { continue };
        conditions.extend(capability.map(|name| capability_condition(name)));
        let (front, capability) = (gateway.resource.clone(), capability.cloned());
        let through = Through { front, addresses: BTreeSet::new(), conditions, is_ours: true, capability };
        let name = or_default(host, head.service.as_ref().unwrap_or(&head.hostname));
        all.entry(resource.clone()).or_default().push(Exposure {
            resource,
            path: Some(path),
            to,
            service: head.service.clone(),
            through: Some(Box::new(through)),
            ..gateway.exposure(Way::Web, name, Port::Tcp(port.into()))
        });
    }
    all
}

/// If a guarded route for `/admin` is deleted, a route for `/` to the same Service gets its requests. So that route has
/// a condition for as long as the guard stands, and losing it counts as an opening.
fn note_guarded_paths(openings: &mut BTreeMap<Place, Opening>, guards: &[Guard]) {
    if guards.is_empty() {
        return;
    }
    /// A host, a port, a path without a slash at its end, and a Service.
    type Wider<'a> = (&'a str, u16, String, Key);
    let mut guards_within: HashMap<Wider, Vec<&Guard>> = HashMap::new();
    for guard in guards {
        let (host, path) = (guard.host, path(guard.matching));
        let wildcards = host.match_indices('.').map(|(dot, _)| &host[dot..]);
        for wider_host in [host, ""].into_iter().chain(wildcards) {
            // A regular expression may match anything, so only a route for every path is known to be wider.
            for prefix in prefixes_of(&path).chain([""]) {
                let wider = (wider_host, guard.port, prefix.to_owned(), guard.service.clone());
                guards_within.entry(wider).or_default().push(guard);
            }
        }
    }
    for ((route, host, port, path), opening) in openings {
        // A pattern may cover any guarded path, as the prefix `/` does.
        let prefix = if opening.is_regex { "" } else { path.trim_end_matches('/') };
        for (service, _) in &opening.to.services {
            let place = (host.trim_start_matches('*'), *port, prefix.to_owned(), service.clone());
            for guard in guards_within.get(&place).into_iter().flatten() {
                // A guard protects nothing from a route that comes before it.
                let comes_first = guard.host != *host || Precedence::of(guard.matching) > opening.precedence;
                if comes_first && guard.route != *route {
                    opening.conditions.insert(guard.condition());
                }
            }
        }
    }
}

/// `None` for a rule that can only answer with an error.
fn destination(cx: &Context, rule: &Rule) -> Option<Destination> {
    if rule.redirect.is_some() {
        return Some(Destination::named("a redirect"));
    }
    let all = Vec::from_iter(rule.targets().filter_map(|target| {
        let (namespace, name) = target.service.split_once('/')?;
        let key = Kind::Service.key(namespace, name);
        Some(Destination::service(&key, cx.world.get(&key).and_then(|it| kept::Backend::of(it)).as_ref(), target.port))
    }));
    if all.is_empty() { None } else { Some(Destination::of_all(all)) }
}

fn path(matching: &Match) -> String {
    match (&matching.grpc_method, &matching.path) {
        (Some(method), _) => format!("/*/{method}"),
        (None, PathMatch::Exact(path) | PathMatch::Prefix(path) | PathMatch::Regex(path)) => path.clone(),
    }
}

fn conditions(matching: &Match) -> BTreeSet<String> {
    let mut conditions = BTreeSet::from_iter(matching.method.iter().map(|method| format!("the method {method}")));
    conditions.extend(matches!(matching.path, PathMatch::Exact(_)).then(|| EXACT_PATH.to_owned()));
    for (what, all) in [("header", &matching.headers), ("query parameter", &matching.query)] {
        let match_type = |is_regex| if is_regex { "RegularExpression" } else { "Exact" };
        conditions.extend(all.iter().map(|it| value_condition(what, &it.name, match_type(it.is_regex), &it.value)));
    }
    conditions
}
