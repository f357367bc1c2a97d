//! What planning can ask of the outside world, and the answers.

use super::{Device, KeyState, ServiceId, Source, TailscaleService};
use crate::api::{Key, Kind};
use jiff::Timestamp;
use std::collections::BTreeMap;
use std::net::Ipv4Addr;

/// A tailnet is named by its Tailnet resource; the default one has the empty name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Query {
    List(Source),
    Devices {
        tailnet: String,
    },
    /// A device that was missing from the list. If the whole list was empty, only a 404 that names the device proves it
    /// gone.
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
    /// One Tailscale Service, asked for when the list was empty and so may be wrong.
    Service(ServiceId),
    /// Which devices advertise a Tailscale Service without approval. Planning uses the answer if there is one, but
    /// never makes this query.
    Hosts(ServiceId),
    /// Why workloads in this namespace could not make their Pods.
    Refusals {
        namespace: String,
    },
    Addresses {
        host: String,
    },
    /// Whether each health URL reaches the Pod at this address.
    Routes {
        pod_ip: String,
        urls: Vec<String>,
        attempts: u32,
    },
    /// Whether a direct read confirms that the object does not exist.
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
    /// The IDs of the devices.
    UnapprovedHosts(Vec<String>),
    /// The latest for each workload, by its UID.
    Refusals(BTreeMap<String, Refusal>),
    Addresses(Vec<Ipv4Addr>),
    Flag(bool),
}

#[derive(Debug)]
pub struct Refusal {
    pub message: String,
    pub since: Option<Timestamp>,
}

impl Query {
    pub fn tailnet(&self) -> Option<&str> {
        match self {
            Query::Service(ServiceId { tailnet, .. })
            | Query::Hosts(ServiceId { tailnet, .. })
            | Query::Device { tailnet, .. }
            | Query::Devices { tailnet }
            | Query::Keys { tailnet }
            | Query::Key { tailnet, .. }
            | Query::Services { tailnet } => Some(tailnet),
            _ => None,
        }
    }

    pub fn is_tailnet_list(&self) -> bool {
        matches!(self, Query::Devices { .. } | Query::Keys { .. } | Query::Services { .. })
    }

    /// Who answers the query. The text follows the words "an answer from".
    pub fn addressee(&self) -> String {
        match (self, self.tailnet()) {
            (_, Some("")) => "the Tailscale API".into(),
            (_, Some(name)) => format!("the Tailscale API for Tailnet/{name}"),
            (Query::Addresses { .. }, _) => "DNS".into(),
            (Query::Routes { pod_ip, .. }, _) => format!("the Pod at {pod_ip}"),
            _ => "the API server".into(),
        }
    }
}
