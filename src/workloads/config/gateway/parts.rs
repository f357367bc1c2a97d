//! Spreads a Gateway's config over ConfigMaps, each of which can hold only so much.
//!
//! The first has the head, with a digest of each further part. A Pod takes a new config only once all digests agree, so
//! it never serves half of a change.

use super::routes::{Listener, Route};
use crate::api::Entries;
use crate::text::{cut, digest};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::rc::Rc;

const FORMAT: u32 = 1;
const HEAD: &str = "tsk8s.head";
const LISTENER: &str = "tsk8s.listener.";

/// Small enough that changing one route sends little through the API server.
pub const PART_BYTES: usize = 256 << 10;
/// The first part is written, and sent to each Pod, with every change.
const FIRST_PART_BYTES: usize = 32 << 10;
/// A Gateway's Role names this many ConfigMaps.
pub const MOST_PARTS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Head {
    format: u32,
    /// The Tailscale Service to serve, such as `svc:edge`. Without one, the Pod's own device is served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    /// The Gateway's name on the tailnet.
    pub hostname: String,
    /// Whether backends that ask for a certificate get one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_client_certificate: bool,
    /// The digest of each further part.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
}

impl Head {
    pub fn new(hostname: &str, service: Option<String>, has_client_certificate: bool) -> Head {
        Head { format: FORMAT, service, hostname: hostname.to_owned(), has_client_certificate, parts: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub head: Head,
    pub listeners: Vec<Listener>,
    pub routes: Vec<Rc<RouteEntry>>,
}

/// A route with its entry in a ConfigMap. A Gateway may have thousands, so each is serialised only once.
#[derive(Debug)]
pub struct RouteEntry {
    route: Route,
    name: String,
    text: String,
}

impl RouteEntry {
    pub fn new(route: Route) -> Rc<RouteEntry> {
        let name = entry_name(format!("tsk8s.{}", route.name.replace('/', ".")));
        Rc::new(RouteEntry { name, text: text(&route), route })
    }

    pub fn route(&self) -> &Route {
        &self.route
    }

    /// How much of a part it takes.
    pub fn bytes(&self) -> usize {
        bytes_of(&self.name, &self.text)
    }
}

impl PartialEq for RouteEntry {
    fn eq(&self, other: &RouteEntry) -> bool {
        self.text == other.text
    }
}

/// What one ConfigMap holds.
#[derive(Default)]
pub struct Part {
    pub head: Option<Head>,
    pub listeners: Vec<Listener>,
    pub routes: Vec<Route>,
}

/// It does not quote the entry, which may hold a header's value.
#[derive(Debug, thiserror::Error)]
#[error("its entry {0} is damaged, or was written by a later version of tsk8s")]
pub struct UnreadableEntry(String);

/// `workload` is the name of the Gateway's StatefulSet.
pub fn part_name(workload: &str, index: usize) -> String {
    if index == 0 { format!("{workload}-routes") } else { format!("{workload}-routes-{index}") }
}

fn ours_among(entries: &Entries) -> impl Iterator<Item = (&String, &String)> {
    entries.iter().filter(|(name, _)| is_entry(name))
}

/// Whether this is the name of an entry in a Gateway's ConfigMap or Secret.
pub fn is_entry(name: &str) -> bool {
    name.starts_with("tsk8s.")
}

pub fn digest_of_part(entries: &Entries) -> String {
    digest(String::from_iter(ours_among(entries).flat_map(|(name, text)| [name, "\n", text, "\n"])), 16)
}

/// A ConfigMap's keys have at most 253 characters.
fn entry_name(whole: String) -> String {
    if whole.len() <= 253 { whole } else { format!("{}_{}", cut(&whole, 220), digest(&whole, 32)) }
}

fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// The name counts twice, since the API server repeats it in `managedFields`.
fn bytes_of(name: &str, text: &str) -> usize {
    name.len() * 2 + text.len()
}

/// The ConfigMaps of a config that is being spread, each with its size.
struct Packing(Vec<(Entries, usize)>);

impl Packing {
    fn add(&mut self, index: usize, name: String, text: String) {
        if index >= self.0.len() {
            self.0.resize_with(index + 1, Default::default);
        }
        let (entries, bytes) = &mut self.0[index];
        *bytes += bytes_of(&name, &text);
        entries.insert(name, text);
    }

    /// `preferred` if it has room for so many bytes, or else the first that has, or else a new one.
    fn place_for(&self, bytes: usize, preferred: Option<usize>) -> usize {
        let has_room = |index: &usize| {
            let taken = self.0.get(*index).map_or(0, |(_, taken)| *taken);
            taken + bytes <= if *index == 0 { FIRST_PART_BYTES } else { PART_BYTES }
        };
        preferred.into_iter().chain(0..self.0.len()).find(has_room).unwrap_or(self.0.len())
    }
}

impl Config {
    /// The entries of each ConfigMap. `held` has those that there are now.
    ///
    /// An entry that has not changed never moves. So a change to one route writes one part and the head, and a run that is
    /// cut short between two writes cannot lose a paused route, of which there is no other copy.
    pub fn parts(&self, held: &[Entries]) -> Vec<Entries> {
        let mut places = HashMap::new();
        for (index, entries) in held.iter().enumerate() {
            places.extend(entries.iter().map(|(name, text)| (name, (index, text))));
        }
        let listeners = self.listeners.iter().map(|it| (entry_name(format!("{LISTENER}{}", it.id)), text(it)));
        let (mut packing, mut changed) = (Packing(vec![Default::default()]), Vec::new());
        for (name, text) in listeners.chain(self.routes.iter().map(|it| (it.name.clone(), it.text.clone()))) {
            match places.get(&name) {
                Some((index, held)) if **held == text => packing.add(*index, name, text),
                place => changed.push((place.map(|(index, _)| *index), name, text)),
            }
        }
        for (place, name, text) in changed {
            packing.add(packing.place_for(bytes_of(&name, &text), place), name, text);
        }
        let mut parts = Vec::from_iter(packing.0.into_iter().map(|(entries, _)| entries));
        let head = Head { parts: parts[1..].iter().map(digest_of_part).collect(), ..self.head.clone() };
        parts[0].insert(HEAD.into(), text(&head));
        parts
    }
}

impl Part {
    pub fn read(entries: &Entries) -> Result<Part, UnreadableEntry> {
        let mut part = Part::default();
        for (name, text) in ours_among(entries) {
            let unreadable = || UnreadableEntry(name.clone());
            if name == HEAD {
                let head = serde_json::from_str::<Head>(text).ok().filter(|head| head.format == FORMAT);
                part.head = Some(head.filter(|head| head.parts.len() < MOST_PARTS).ok_or_else(unreadable)?);
            } else if name.starts_with(LISTENER) {
                part.listeners.push(serde_json::from_str(text).map_err(|_| unreadable())?);
            } else {
                part.routes.push(serde_json::from_str(text).map_err(|_| unreadable())?);
            }
        }
        Ok(part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(routes: usize) -> Config {
        let routes = (0..routes).map(|number| route(number, None)).collect();
        Config { head: Head::new("edge", None, false), listeners: Vec::new(), routes }
    }

    fn route(number: usize, capability: Option<String>) -> Rc<RouteEntry> {
        let name = format!("HTTPRoute/shop/{}{number:05}", "n".repeat(248));
        RouteEntry::new(Route { name, capability, ..Route::default() })
    }

    #[test]
    fn many_routes_are_spread_over_parts_that_the_head_vouches_for() {
        let parts = config(1000).parts(&[]);
        let read = Vec::from_iter(parts.iter().map(|entries| Part::read(entries).unwrap()));
        assert_eq!((parts.len(), read.iter().map(|part| part.routes.len()).sum()), (4, 1000));
        assert_eq!(read[0].head.as_ref().unwrap().parts, Vec::from_iter(parts[1..].iter().map(digest_of_part)));
        assert!(parts.iter().flatten().all(|(name, _)| name.len() <= 253));
    }

    #[test]
    fn a_change_moves_no_other_route() {
        let held = config(1000).parts(&[]);
        let changed_parts = |edit: fn(&mut Vec<Rc<RouteEntry>>)| {
            let mut config = config(1000);
            edit(&mut config.routes);
            let parts = config.parts(&held);
            assert_eq!(config.parts(&parts), parts);
            Vec::from_iter((0..5).filter(|index| parts.get(*index) != held.get(*index)))
        };
        assert_eq!(changed_parts(|routes| _ = routes.remove(0)), [0]);
        assert_eq!(changed_parts(|routes| _ = routes.remove(100)), [0, 1]);
        assert_eq!(changed_parts(|routes| routes[100] = route(100, Some("a".into()))), [0, 1]);
        assert_eq!(changed_parts(|routes| routes[100] = route(100, Some("a".repeat(5000)))), [0, 1, 4]);
        assert_eq!(changed_parts(|routes| routes.push(route(1000, None))), [0, 3]);
        assert_eq!(config(10).parts(&held).len(), 1);
    }

    #[test]
    fn a_field_from_a_later_version_is_not_ignored() {
        let entries = Entries::from([("tsk8s.HTTPRoute.a.b".into(), r#"{"name": "x", "password": "hunter2"}"#.into())]);
        let error = Part::read(&entries).err().unwrap().to_string();
        assert!(error.contains("tsk8s.HTTPRoute.a.b") && !error.contains("hunter2"), "{error}");
    }
}
