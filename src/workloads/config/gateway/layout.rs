//! Spreads a Gateway's config over its ConfigMaps, so that a change writes as little as it can.

use super::parts::{Config, HEAD, PART_BYTES, bytes_of, digest_of_part, listener_entry, ours_among, text};
use crate::api::Entries;
use foldhash::HashMap;

/// The first part is written, and sent to each Pod, with every change.
const FIRST_PART_BYTES: usize = 32 << 10;

/// Where each entry is now.
#[derive(Default)]
pub struct Layout {
    /// By name: the part that has the entry, and its text.
    entries: HashMap<String, (usize, String)>,
    /// For each part: how many entries it has, and its digest.
    parts: Vec<(usize, String)>,
}

impl Layout {
    pub fn new(parts: Vec<Entries>) -> Layout {
        let mut layout = Layout::default();
        for (index, entries) in parts.into_iter().enumerate() {
            layout.parts.push((ours_among(&entries).count(), digest_of_part(&entries)));
            layout.entries.extend(entries.into_iter().map(|(name, text)| (name, (index, text))));
        }
        layout
    }
}

/// One ConfigMap of a config that is being spread.
#[derive(Default)]
struct Filling<'a> {
    /// Each with its name and its text.
    entries: Vec<(&'a str, &'a str)>,
    bytes: usize,
    has_news: bool,
}

impl<'a> Filling<'a> {
    fn add(&mut self, name: &'a str, text: &'a str) {
        self.entries.push((name, text));
        self.bytes += bytes_of(name, text);
    }

    fn to_entries(&self) -> Entries {
        self.entries.iter().map(|(name, text)| ((*name).to_owned(), (*text).to_owned())).collect()
    }
}

/// An entry that is not in a part as it should be.
struct Unplaced<'a> {
    name: &'a str,
    text: &'a str,
    /// The part that has its former text.
    former_part: Option<usize>,
}

/// An entry stays in its part if that has room. Otherwise it goes to the first that has, or else to a new one.
fn place<'a>(
    Unplaced { name, text, former_part }: Unplaced<'a>,
    parts: &mut Vec<Filling<'a>>,
    first_part_bytes: usize,
) {
    let has_room = |index: &usize| {
        parts[*index].bytes + bytes_of(name, text) <= if *index == 0 { first_part_bytes } else { PART_BYTES }
    };
    let index = former_part.into_iter().chain(0..parts.len()).find(has_room).unwrap_or(parts.len());
    if index == parts.len() {
        parts.push(Filling::default());
    }
    parts[index].add(name, text);
    parts[index].has_news = true;
}

impl Config {
    /// The entries of each ConfigMap, or `None` for one that has them already.
    ///
    /// New entries go to the first part, which takes only one small write. If they do not fit, it is emptied for those
    /// that come later. No other entry moves unless it has changed. The first part is written last, so a run that is cut
    /// short cannot lose a paused route, of which there is no other copy.
    pub fn parts(&self, held: &Layout) -> Vec<Option<Entries>> {
        let listeners = Vec::from_iter(self.listeners.iter().map(listener_entry));
        let routes = self.routes.iter().map(|entry| (&entry.name, &entry.text));
        let (mut parts, mut unplaced) = (Vec::new(), Vec::new());
        parts.resize_with(held.parts.len().max(1), Filling::default);
        for (name, text) in listeners.iter().map(|(name, text)| (name, text)).chain(routes) {
            match held.entries.get(name) {
                Some((index, held)) if held == text => parts[*index].add(name, text),
                found => unplaced.push(Unplaced { name, text, former_part: found.map(|(index, _)| *index) }),
            }
        }
        let new_entries = unplaced.iter().filter(|entry| entry.former_part.is_none());
        let new_bytes: usize = new_entries.map(|entry| bytes_of(entry.name, entry.text)).sum();
        let mut first_part_bytes = FIRST_PART_BYTES;
        if new_bytes > 0 && parts[0].bytes + new_bytes > FIRST_PART_BYTES {
            let moved = std::mem::take(&mut parts[0]).entries.into_iter();
            unplaced.extend(moved.map(|(name, text)| Unplaced { name, text, former_part: None }));
            first_part_bytes = 0;
        }
        for entry in unplaced {
            place(entry, &mut parts, first_part_bytes);
        }
        while parts.len() > 1 && parts.last().is_some_and(|part| part.entries.is_empty()) {
            parts.pop();
        }

        let (mut further, mut digests) = (Vec::new(), Vec::new());
        for (index, part) in parts.iter().enumerate().skip(1) {
            if let Some((count, digest)) = held.parts.get(index)
                && *count == part.entries.len()
                && !part.has_news
            {
                digests.push(digest.clone());
                further.push(None);
            } else {
                let entries = part.to_entries();
                digests.push(digest_of_part(&entries));
                further.push(Some(entries));
            }
        }
        let mut first = parts[0].to_entries();
        let mut head = self.head.clone();
        head.parts = digests;
        first.insert(HEAD.into(), text(&head));
        [Some(first)].into_iter().chain(further).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workloads::config::gateway::{Head, Part, Route, RouteEntry};
    use std::rc::Rc;

    fn config(routes: usize) -> Config {
        let routes = (0..routes).map(|number| route(number, None)).collect();
        Config { head: Head::new("edge", None, false), listeners: Vec::new(), routes }
    }

    fn route(number: usize, capability: Option<String>) -> Rc<RouteEntry> {
        let name = format!("HTTPRoute/shop/{}{number:05}", "n".repeat(248));
        RouteEntry::new(Route { name, capability, ..Route::default() })
    }

    /// What the ConfigMaps hold once the config has been written over `held`.
    fn written(config: &Config, held: &[Entries]) -> Vec<Entries> {
        let parts = config.parts(&Layout::new(held.to_vec())).into_iter().enumerate();
        parts.map(|(index, entries)| entries.unwrap_or_else(|| held[index].clone())).collect()
    }

    #[test]
    fn many_routes_are_spread_over_parts_that_the_head_vouches_for() {
        let parts = written(&config(1000), &[]);
        let read = Vec::from_iter(parts.iter().map(|entries| Part::read(entries).unwrap()));
        assert_eq!((parts.len(), read.iter().map(|part| part.routes.len()).sum()), (5, 1000));
        assert_eq!(read[0].head.as_ref().unwrap().parts, Vec::from_iter(parts[1..].iter().map(digest_of_part)));
        assert!(parts.iter().flatten().all(|(name, _)| name.len() <= 253));
    }

    #[test]
    fn a_change_moves_no_other_route() {
        let held = written(&config(1000), &[]);
        let changed_parts = |edit: fn(&mut Vec<Rc<RouteEntry>>)| {
            let mut config = config(1000);
            edit(&mut config.routes);
            let parts = written(&config, &held);
            assert_eq!(written(&config, &parts), parts);
            assert_eq!(config.parts(&Layout::new(parts.clone())).iter().flatten().count(), 1);
            Vec::from_iter((0..5).filter(|index| parts.get(*index) != held.get(*index)))
        };
        assert_eq!(changed_parts(|routes| _ = routes.remove(0)), [0, 1]);
        assert_eq!(changed_parts(|routes| _ = routes.remove(100)), [0, 1]);
        assert_eq!(changed_parts(|routes| routes[100] = route(100, Some("a".into()))), [0, 1]);
        assert_eq!(changed_parts(|routes| routes[100] = route(100, Some("a".repeat(50_000)))), [0, 1, 4]);
        assert_eq!(changed_parts(|routes| routes.push(route(1000, None))), [0]);
        assert_eq!(written(&config(10), &held).len(), 2);
    }

    #[test]
    fn most_new_routes_change_only_the_first_part_and_none_is_ever_missing() {
        let count_routes = |parts: &[Entries]| {
            let routes = parts.iter().flat_map(|entries| Part::read(entries).unwrap().routes);
            foldhash::HashSet::from_iter(routes.map(|route| route.name)).len()
        };
        let (mut held, mut changes_to_further_parts) = (Vec::new(), 0);
        for count in 1..=100 {
            let parts = written(&config(count), &held);
            assert_eq!(count_routes(&parts), count);
            if count > 1 && parts[1..] != held[1..] {
                let before_the_last_write = [&held[..1], &parts[1..]].concat();
                assert_eq!(count_routes(&before_the_last_write), count);
                changes_to_further_parts += 1;
            }
            held = parts;
        }
        assert_eq!(changes_to_further_parts, 2);
    }
}
