//! What is known beyond Kubernetes lists. A reconciler asks, the engine finds out, and planning starts again.

use super::{Device, Gap, KeyState, ServiceId, Source, TailscaleService};
use crate::api::{Key, Kind};
use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

/// Counts what the `World` has learnt, so that "read after this object changed" can be asked.
pub type Tick = u64;

/// A tailnet is named by its Tailnet resource; the default one has the empty name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    List(Source),
    Devices {
        tailnet: String,
    },
    /// A device that the list left out. Beside an empty list, only one kind of 404 says that it is gone.
    Device {
        tailnet: String,
        id: String,
        is_list_empty: bool,
    },
    Keys {
        tailnet: String,
    },
    Key {
        tailnet: String,
        id: String,
    },
    Services {
        tailnet: String,
    },
    /// A Tailscale Service, when the list is empty.
    Service(ServiceId),
    Addresses {
        host: String,
    },
    /// Whether each health URL reaches the Pod at this address.
    Routes {
        pod_ip: String,
        urls: Vec<String>,
        attempts: u32,
    },
    /// Whether a fresh read also finds no such object.
    Absence(Key),
    CrdDeletion(Kind),
}

#[derive(Debug)]
pub enum Answer {
    Devices(BTreeMap<String, Device>),
    Device(Option<Box<Device>>),
    /// The description of each key that can still be used, by its ID.
    Keys(BTreeMap<String, String>),
    Key(KeyState),
    Services(BTreeMap<String, TailscaleService>),
    Service(Option<Box<TailscaleService>>),
    Addresses(Vec<Ipv4Addr>),
    Flag(bool),
}

/// Our own writes lie over the answers, until a later answer supersedes them.
#[derive(Clone, Default)]
pub struct Facts {
    pub(super) answers: BTreeMap<Need, (Arc<Result<Answer, Gap>>, Tick)>,
    pub devices: BTreeMap<String, (Option<Device>, Tick)>,
    pub services: BTreeMap<ServiceId, (Option<TailscaleService>, Tick)>,
    /// Keys that we made (true) or revoked.
    pub keys: BTreeMap<String, bool>,
}

impl Facts {
    pub fn learn(&mut self, need: Need, answer: Result<Answer, Gap>, asked: Tick) {
        self.answers.insert(need, (Arc::new(answer), asked));
    }

    pub fn forget(&mut self, need: &Need) {
        self.answers.remove(need);
    }

    pub fn knows(&self, need: &Need) -> bool {
        self.known(need).is_some()
    }

    /// An answer that is at hand. Nothing is asked for.
    pub fn known(&self, need: &Need) -> Option<&Answer> {
        self.answers.get(need)?.0.as_ref().as_ref().ok()
    }

    pub fn forget_tailnet(&mut self, name: &str) {
        self.answers.retain(|need, _| need.tailnet() != Some(name));
    }
}

impl Need {
    pub fn tailnet(&self) -> Option<&str> {
        match self {
            Need::Service(ServiceId { tailnet, .. })
            | Need::Device { tailnet, .. }
            | Need::Devices { tailnet }
            | Need::Keys { tailnet }
            | Need::Key { tailnet, .. }
            | Need::Services { tailnet } => Some(tailnet),
            _ => None,
        }
    }
}
