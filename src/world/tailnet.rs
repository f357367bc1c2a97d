//! Devices, auth keys and Tailscale Services, as the Tailscale API gives them.

use crate::api::Object;
use crate::json::{lenient, to_value};
use crate::time::later;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::net::{IpAddr, SocketAddr};

/// How long a device may be offline before that counts as an outage. It is long enough for a proxy to restart.
pub const OFFLINE_GRACE: SignedDuration = SignedDuration::from_mins(2);
const OWNERS: &str = "tailscale.com/owner-references";

/// The API sends null for some empty values, and an empty string for some times.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Device {
    pub node_id: String,
    /// The MagicDNS name.
    pub name: String,
    pub hostname: String,
    /// The owner's login name.
    #[serde(deserialize_with = "lenient")]
    pub user: String,
    #[serde(deserialize_with = "lenient")]
    pub addresses: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub tags: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub created: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    pub last_seen: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    pub expires: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    pub key_expiry_disabled: bool,
    /// `None` for a control server from whose answer it cannot be told.
    #[serde(deserialize_with = "lenient")]
    pub connected_to_control: Option<bool>,
    #[serde(deserialize_with = "lenient")]
    pub is_external: bool,
    #[serde(deserialize_with = "lenient")]
    pub authorized: Option<bool>,
    /// Why tailnet lock refuses it.
    #[serde(deserialize_with = "lenient")]
    pub tailnet_lock_error: String,
    #[serde(deserialize_with = "lenient")]
    pub advertised_routes: Vec<String>,
    /// The advertised routes that are approved.
    #[serde(deserialize_with = "lenient")]
    pub enabled_routes: Vec<String>,
    /// The addresses at which the node last told the control server that peers can reach it.
    #[serde(rename = "clientConnectivity", deserialize_with = "endpoint_addresses")]
    pub endpoints: Vec<IpAddr>,
    /// The control server left `connected_to_control` out, and it was worked out from `last_seen`.
    #[serde(skip)]
    pub is_connection_inferred: bool,
    /// When it was found to be offline.
    #[serde(skip)]
    pub missed_at: Option<Timestamp>,
}

/// Drops the ports, which change too often to be worth planning again for.
fn endpoint_addresses<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<IpAddr>, D::Error> {
    #[derive(Default, Deserialize)]
    struct Connectivity {
        endpoints: Vec<String>,
    }
    let Connectivity { endpoints } = lenient(deserializer)?;
    let addresses = endpoints.iter().filter_map(|text| text.parse().ok()).map(|endpoint: SocketAddr| endpoint.ip());
    Ok(Vec::from_iter(BTreeSet::from_iter(addresses)))
}

impl Device {
    /// Works out whether the device is connected, where the server does not say.
    ///
    /// It also clears the timestamps of a connected device. They change in every list, and would make a healthy device
    /// look changed.
    pub fn read_at(mut self, now: Timestamp) -> Device {
        if self.connected_to_control.is_none() {
            self.is_connection_inferred = true;
            if self.has_a_bare_name() {
                // Headscale gives `lastSeen` only while a device is offline.
                self.connected_to_control = Some(self.last_seen.is_none());
            } else if self.last_seen.is_some_and(|seen| later(seen, OFFLINE_GRACE) <= now) {
                self.connected_to_control = Some(false);
            }
        }
        match self.connected_to_control {
            Some(true) => self.last_seen = None,
            Some(false) => self.missed_at = Some(now),
            None => {}
        }
        self
    }

    /// Headscale lists its devices without their domain.
    pub fn has_a_bare_name(&self) -> bool {
        !self.name.is_empty() && !self.name.contains('.')
    }

    pub fn label(&self) -> &str {
        crate::api::names::first_label(&self.name)
    }

    pub fn renamed(&self, label: &str) -> Device {
        Device { name: format!("{label}{}", &self.name[self.label().len()..]), ..self.clone() }
    }

    pub fn unapproved_routes(&self) -> Vec<&String> {
        let approved = BTreeSet::from_iter(&self.enabled_routes);
        self.advertised_routes.iter().filter(|route| !approved.contains(route)).collect()
    }

    /// When its node key expires. The API gives the year 1 for never.
    pub fn expiry(&self) -> Option<Timestamp> {
        self.expires.filter(|time| *time > Timestamp::UNIX_EPOCH && !self.key_expiry_disabled)
    }

    pub fn domain(&self) -> Option<&str> {
        self.name.split_once('.').filter(|_| !self.is_external).map(|(_, domain)| domain)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyState {
    Usable,
    /// Used or revoked at this time. The API does not say which.
    Spent(Timestamp),
    Dead,
}

/// The ID in `tskey-auth-<id>-<secret>`. Other control servers' keys have none.
pub fn key_id(key: &str) -> Option<&str> {
    let (id, _) = key.strip_prefix("tskey-auth-")?.split_once('-')?;
    (!id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric())).then_some(id)
}

pub fn same_set(left: &[String], right: &[String]) -> bool {
    left == right || left.iter().collect::<BTreeSet<_>>() == right.iter().collect()
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ServiceId {
    pub tailnet: String,
    /// The name, including the prefix `svc:`.
    pub name: String,
}

impl ServiceId {
    pub fn new(tailnet: &str, hostname: &str) -> ServiceId {
        ServiceId { tailnet: tailnet.to_owned(), name: format!("svc:{hostname}") }
    }

    pub fn hostname(&self) -> &str {
        self.name.trim_start_matches("svc:")
    }
}

impl fmt::Display for ServiceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tailnet.as_str() {
            "" => f.write_str(&self.name),
            tailnet => write!(f, "{} on Tailnet {tailnet}", self.name),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct TailscaleService {
    pub name: String,
    #[serde(deserialize_with = "lenient", skip_serializing_if = "Vec::is_empty")]
    pub addrs: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub ports: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub tags: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub annotations: BTreeMap<String, String>,
    /// The fields that tsk8s does not read. They are kept, since a PUT replaces the whole Service.
    #[serde(flatten)]
    pub other: BTreeMap<String, Value>,
}

/// A cluster that owns a Tailscale Service. Fields that other writers add are kept.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Owner {
    #[serde(rename = "operatorID", skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// Present if no other cluster or resource may share the Service.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<OwningResource>,
    #[serde(flatten)]
    pub other: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct OwningResource {
    pub kind: String,
    pub name: String,
    pub uid: String,
}

#[derive(Deserialize, Serialize)]
struct OwnerAnnotation {
    #[serde(rename = "ownerRefs")]
    owners: Option<Vec<Owner>>,
}

impl TailscaleService {
    /// `None` if the annotation is unreadable.
    pub fn owners(&self) -> Option<Vec<Owner>> {
        let Some(text) = self.annotations.get(OWNERS).filter(|text| !text.is_empty()) else { return Some(Vec::new()) };
        Some(serde_json::from_str::<OwnerAnnotation>(text).ok()?.owners.unwrap_or_default())
    }

    pub fn is_owned_by(&self, id: &str) -> bool {
        self.owners().is_some_and(|owners| owners.iter().any(|owner| owner.id == id))
    }

    /// The owner ID that makes this Service ours: `us`, or any ID that is recorded together with the UID of `resource`.
    pub fn our_owner(&self, us: &str, resource: Option<&Object>) -> Option<String> {
        let names_it = |owner: &Owner| owner.resource.as_ref().zip(resource).is_some_and(|(a, b)| a.uid == b.meta.uid);
        self.owners()?.into_iter().find(|owner| owner.id == us || names_it(owner)).map(|owner| owner.id)
    }

    pub fn set_owners(&mut self, owners: Vec<Owner>) {
        if self.owners().as_ref() != Some(&owners) {
            self.annotations.insert(OWNERS.to_owned(), to_value(&OwnerAnnotation { owners: Some(owners) }).to_string());
        }
    }

    /// The Service without the owner `id`. `None` if that was its last owner.
    pub fn released_by(&self, id: &str) -> Option<TailscaleService> {
        let mut owners = self.owners()?;
        owners.retain(|owner| owner.id != id);
        if owners.is_empty() {
            return None;
        }
        let mut rest = self.clone();
        rest.set_owners(owners);
        Some(rest)
    }
}
