//! What a member wants in its ProxyGroup's config. Only the group's reconciler writes that config.

use crate::api::Key;
use crate::workloads::config::{egress, ingress, serve};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The entry of each resource that is, or was, on a group.
pub type GroupEntries = BTreeMap<Key, Rc<GroupConfigEntry>>;

#[derive(Default, PartialEq)]
pub enum GroupConfigEntry {
    /// Any entries that the resource has are removed.
    #[default]
    Nothing,
    /// The resource's entries stay as they are, on whichever group has them.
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
    /// `mappings` is for privileged Pods and `forwards` for unprivileged ones. A group that is switching needs both.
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
