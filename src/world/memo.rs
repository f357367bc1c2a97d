//! Results that are kept from one round to the next, each until something that it read changes.

use super::{DirtySet, ReadSet, View};
use crate::api::Key;
use foldhash::HashMap;

pub struct Memo<T> {
    entries: HashMap<Key, Entry<T>>,
}

pub struct Entry<T> {
    pub value: T,
    pub read_set: ReadSet,
    /// The value was computed in this round, and not taken from the cache.
    pub is_fresh: bool,
    is_used: bool,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo { entries: HashMap::default() }
    }
}

impl<T> Memo<T> {
    pub fn get(&mut self, view: &View, dirty: &DirtySet, key: &Key, work_out: impl FnOnce() -> T) -> &Entry<T> {
        let fresh = || {
            let (value, read_set) = view.tracked(work_out);
            Entry { value, read_set, is_fresh: true, is_used: true }
        };
        match self.entries.entry(key.clone()) {
            std::collections::hash_map::Entry::Vacant(place) => place.insert(fresh()),
            std::collections::hash_map::Entry::Occupied(place) => {
                let entry = place.into_mut();
                (entry.is_fresh, entry.is_used) = (false, true);
                if entry.read_set.is_order_bound || !dirty.leaves_valid(&entry.read_set) {
                    *entry = fresh();
                }
                entry
            }
        }
    }

    /// Drops and returns the entries that this round did not use. They were not checked against its dirty set, so they
    /// may be stale.
    pub fn end_round(&mut self) -> Vec<Key> {
        let unused = self.entries.extract_if(|_, entry| !std::mem::take(&mut entry.is_used));
        unused.map(|(key, _)| key).collect()
    }
}
