//! The rows of exposures, with the routes behind one way in nested under it.

use crate::access::{AccessChange, Action, Entry};
use crate::api::Key;
use crate::plan::diff::safe_text;
use std::collections::{BTreeMap, HashMap};

/// What it is, where it leads, its tags, remarks, and its source.
pub type Cells = [String; 5];

/// An exposure, or a change to one.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Exposure(&'a Entry),
    Change(&'a AccessChange),
}

pub struct Row<'a> {
    /// `None` for the heading of the routes that follow, which holds what they share.
    pub item: Option<Item<'a>>,
    pub is_nested: bool,
    pub cells: Cells,
}

/// The way in, the words for it, its tags, and who can reach it.
type Shared<'a> = (&'a Key, String, String, Vec<String>);

pub fn sign(change: &AccessChange) -> char {
    match change.action {
        Action::Open => '+',
        Action::Change => '~',
        Action::Close => '-',
    }
}

impl<'a> Item<'a> {
    pub fn entry(self) -> &'a Entry {
        match self {
            Item::Exposure(entry) => entry,
            Item::Change(change) => &change.entry,
        }
    }

    /// Where it leads, and its tags.
    fn compared(self) -> [String; 2] {
        match self {
            Item::Exposure(entry) => [entry.destination(), entry.exposure.tags.join(",")],
            Item::Change(change) => change.compared(),
        }
    }

    fn who(self) -> Vec<String> {
        let who = match self {
            Item::Exposure(entry) => entry.who(10),
            Item::Change(change) => change.who(),
        };
        who.into_iter().chain(self.entry().tailnet()).collect()
    }

    fn shared(self) -> Option<Shared<'a>> {
        let (entry, [_, tags]) = (self.entry(), self.compared());
        Some((entry.exposure.front()?, entry.through()?, tags, self.who()))
    }

    pub fn row(self, is_nested: bool) -> Row<'a> {
        let (entry, [to, mut tags]) = (self.entry(), self.compared());
        let mut remarks = match self {
            Item::Exposure(entry) => entry.remarks(),
            Item::Change(change) => change.remarks(),
        };
        if is_nested {
            tags.clear();
        } else {
            remarks.extend(self.who().into_iter().chain(entry.through()));
        }
        let cells = [entry.what(), to, tags, remarks.join("; "), entry.source().unwrap_or_default().to_owned()];
        Row { item: Some(self), is_nested, cells: cells.map(|cell| safe_text(&cell)) }
    }
}

/// Routes follow the last row of their way in, or all else if that has none. One alone needs no heading.
pub fn nested<'a>(items: impl IntoIterator<Item = Item<'a>>) -> Vec<Row<'a>> {
    let (mut own, mut groups) = (Vec::new(), BTreeMap::<Shared, Vec<Item>>::new());
    for item in items {
        match item.shared() {
            Some(shared) => groups.entry(shared).or_default().push(item),
            None => own.push(item),
        }
    }
    let last_of =
        HashMap::<&Key, usize>::from_iter(own.iter().enumerate().map(|(at, it)| (&it.entry().exposure.resource, at)));
    let mut following: BTreeMap<usize, Vec<Row>> = BTreeMap::new();
    let mut groups = Vec::from_iter(groups);
    // A row that followed nested ones would look like one of them.
    groups.sort_by_key(|(_, items)| items.len() > 1);
    for ((front, through, tags, who), mut items) in groups {
        let rows = following.entry(last_of.get(front).copied().unwrap_or(own.len())).or_default();
        if let [only] = items[..] {
            rows.push(only.row(false));
            continue;
        }
        let cells = [through, String::new(), tags, who.join("; "), String::new()];
        rows.push(Row { item: None, is_nested: false, cells: cells.map(|cell| safe_text(&cell)) });
        items.sort_by_key(|item| {
            let exposure = &item.entry().exposure;
            (!exposure.is_public, exposure.way, &exposure.name, &exposure.path, exposure.port)
        });
        rows.extend(items.into_iter().map(|item| item.row(true)));
    }
    let mut rows = Vec::new();
    for (at, item) in own.into_iter().enumerate() {
        rows.push(item.row(false));
        rows.extend(following.remove(&at).unwrap_or_default());
    }
    rows.extend(following.into_values().flatten());
    rows
}
