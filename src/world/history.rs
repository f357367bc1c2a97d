//! The recent writes of this process, as far as they affect what it may write next.

use crate::api::{Key, Object};
use crate::time::later;
use jiff::Timestamp;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

/// `--max-removals` counts over this long, and a write that is not repeated within it is forgotten.
const WINDOW: Duration = Duration::from_secs(600);
/// If the same write is needed this many times, something else must be undoing it.
const MOST_REPEATS: u32 = 2;
const LASTING: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

#[derive(Clone, Default)]
pub struct History {
    /// Teardowns that count towards `--max-removals`, and when each began.
    pub removals: BTreeMap<Key, Timestamp>,
    /// The IDs of the devices removed for `TSK8S_RECLAIM_TAG`, which have a limit of the same size.
    pub reclaimed: BTreeMap<String, Timestamp>,
    /// For each resource, what the API server returned when its children were written.
    replies: HashMap<Key, Vec<Reply>>,
    /// The last write to each target.
    writes: HashMap<String, Write>,
}

#[derive(Clone)]
struct Reply {
    child: Key,
    version: String,
    generation: Option<i64>,
}

#[derive(Clone)]
struct Write {
    /// Not computed for a first write, since most writes are never repeated.
    content: Option<String>,
    repeats: u32,
    time: Timestamp,
}

impl History {
    pub fn forget_the_past(&mut self, now: Timestamp) {
        self.removals.retain(|_, begun| later(*begun, WINDOW) > now);
        self.reclaimed.retain(|_, begun| later(*begun, WINDOW) > now);
        self.writes.retain(|_, write| later(write.time, WINDOW) > now);
    }

    pub fn note_reply(&mut self, resource: &Key, stored: &Object) {
        let (version, generation) = (stored.meta.resource_version.clone(), stored.meta.generation);
        self.replies.entry(resource.clone()).or_default().push(Reply {
            child: stored.key.clone(),
            version,
            generation,
        });
    }

    /// Called once a resource has nothing more to write. From then on, any difference in a child is someone else's
    /// edit.
    pub fn forget_replies(&mut self, resource: &Key) {
        self.replies.remove(resource);
    }

    /// Whether `live`, apart from its status, is exactly what the API server returned for our write, so that nobody has
    /// edited it since.
    pub fn is_reply(&self, resource: &Key, live: &Object) -> bool {
        let last = self.replies.get(resource).and_then(|replies| replies.iter().rfind(|it| it.child == live.key));
        last.is_some_and(|Reply { version, generation, .. }| {
            *version == live.meta.resource_version || (generation.is_some() && *generation == live.meta.generation)
        })
    }

    pub fn note_write(&mut self, target: String, content: impl FnOnce() -> String, time: Timestamp) {
        let mut write = Write { content: None, repeats: 0, time };
        if let Some(last) = self.writes.get(&target) {
            write.content = Some(content());
            // A write that lasted for a while, as between two syncs of a GitOps tool, is redone at once and not backed
            // off.
            let is_soon = time < later(last.time, LASTING + last.pause() * 3);
            write.repeats = if is_soon && write.content == last.content { last.repeats + 1 } else { 0 };
        }
        self.writes.insert(target, write);
    }

    /// Whether this write keeps being undone, and it is too soon to try it again.
    pub fn is_backed_off(&self, target: &str, content: impl FnOnce() -> String, now: Timestamp) -> bool {
        let Some(last) = self.writes.get(target).filter(|last| !last.pause().is_zero()) else { return false };
        now < later(last.time, last.pause()) && last.content == Some(content())
    }
}

impl Write {
    fn pause(&self) -> Duration {
        let Some(tries) = self.repeats.checked_sub(MOST_REPEATS) else { return Duration::ZERO };
        (FIRST_PAUSE * (1 << tries.min(8))).min(LONGEST_PAUSE)
    }
}
