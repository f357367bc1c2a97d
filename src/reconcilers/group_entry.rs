//! What a resource hands its ProxyGroup, which alone writes the group's config.

use crate::api::Key;
use crate::workloads::config::{egress, ingress, serve};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The share of each resource that is, or was, on a group.
pub type GroupEntries = BTreeMap<Key, Rc<GroupConfigEntry>>;

#[derive(Default, PartialEq)]
pub enum GroupConfigEntry {
    /// Any entries that it has go.
    #[default]
    Nothing,
    /// The entries that it has stay as they are, on whichever group has them.
    AsBefore,
    On {
        group: Key,
        entry: Box<Entry>,
    },
}

#[derive(PartialEq)]
pub enum Entry {
    Web {
        service: String,
        config: serve::Config,
        is_advertised: bool,
    },
    /// For Pods in the kernel, and for those in userspace. A group that is switching has both.
    Stream {
        service: String,
        mappings: Option<ingress::Entry>,
        forwards: Option<serve::Config>,
    },
    Egress(egress::Entry),
}

impl Eq for GroupConfigEntry {}

impl GroupConfigEntry {
    pub fn on(group: &Key, entry: Entry) -> GroupConfigEntry {
        GroupConfigEntry::On { group: group.clone(), entry: Box::new(entry) }
    }
}
