//! A Gateway's config as the entries of ConfigMaps, each of which holds one part of it.
//!
//! The first has the head, with a digest of each further part. A Pod takes a new config only once all digests agree, so
//! it never serves half of a change.

use super::routes::{Listener, Route};
use crate::api::{Entries, Kind};
use crate::text::{cut, digest};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const FORMAT: u32 = 1;
pub(super) const HEAD: &str = "tsk8s.head";
const LISTENER: &str = "tsk8s.listener.";

/// Small enough that changing one route sends little through the API server.
pub const PART_BYTES: usize = 256 << 10;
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
    pub(super) name: String,
    pub(super) text: String,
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

pub(super) fn ours_among(entries: &Entries) -> impl Iterator<Item = (&String, &String)> {
    entries.iter().filter(|(name, _)| is_entry(name))
}

/// Whether this is the name of an entry in a Gateway's ConfigMap or Secret.
pub fn is_entry(name: &str) -> bool {
    name.starts_with("tsk8s.")
}

/// Whether an entry of an object of this kind belongs to a Gateway's config. In a Secret the name proves nothing, since
/// a proxy that is called `tsk8s` keeps its certificate under such a name.
pub fn is_config_entry(kind: Kind, name: &str) -> bool {
    kind == Kind::ConfigMap && is_entry(name)
}

pub fn digest_of_part(entries: &Entries) -> String {
    digest(String::from_iter(ours_among(entries).flat_map(|(name, text)| [name, "\n", text, "\n"])), 16)
}

/// A ConfigMap's keys have at most 253 characters.
fn entry_name(whole: String) -> String {
    if whole.len() <= 253 { whole } else { format!("{}_{}", cut(&whole, 220), digest(&whole, 32)) }
}

pub(super) fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Its name and its text.
pub(super) fn listener_entry(listener: &Listener) -> (String, String) {
    (entry_name(format!("{LISTENER}{}", listener.id)), text(listener))
}

/// The name counts twice, since the API server repeats it in `managedFields`.
pub(super) fn bytes_of(name: &str, text: &str) -> usize {
    name.len() * 2 + text.len()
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

    #[test]
    fn a_field_from_a_later_version_is_not_ignored() {
        let entries = Entries::from([("tsk8s.HTTPRoute.a.b".into(), r#"{"name": "x", "password": "hunter2"}"#.into())]);
        let error = Part::read(&entries).err().unwrap().to_string();
        assert!(error.contains("tsk8s.HTTPRoute.a.b") && !error.contains("hunter2"), "{error}");
    }
}
