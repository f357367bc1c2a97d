//! What a proxy writes to its state Secret.

use crate::api::{Entries, Key, Object, validate};
use crate::json::lenient;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::HashSet;

const KEY_REQUEST: &str = "reissue_authkey";

/// The message names the entry but never quotes it, since it may hold a key.
#[derive(Debug, thiserror::Error)]
#[error(
    "{secret} holds an unreadable `{entry}`; restore it from a backup, or delete the Secret to join as a new device"
)]
pub struct CorruptState {
    secret: Key,
    entry: &'static str,
}

/// What tailscaled records of its login.
#[derive(Default)]
pub struct Profile {
    pub device_id: Option<String>,
    /// For a tagged node, its MagicDNS name.
    pub login_name: String,
    /// The Tailscale Services that the node really advertises.
    pub advertised: HashSet<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Preferences {
    #[serde(deserialize_with = "lenient")]
    config: Identity,
    #[serde(deserialize_with = "lenient")]
    advertise_services: HashSet<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Identity {
    #[serde(rename = "NodeID", deserialize_with = "lenient")]
    node_id: String,
    #[serde(deserialize_with = "lenient")]
    user_profile: User,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct User {
    login_name: String,
}

impl Profile {
    pub fn parse(text: &str) -> Option<Profile> {
        // serde would also take a list for a struct.
        if !text.trim_start().starts_with('{') {
            return None;
        }
        let Preferences { config, advertise_services } = serde_json::from_str(text).ok()?;
        if !is_device_id(&config.node_id) {
            return None;
        }
        Some(Profile {
            device_id: Some(config.node_id).filter(|id| !id.is_empty()),
            login_name: config.user_profile.login_name,
            advertised: advertise_services,
        })
    }
}

/// Not `Debug`: the entries hold node keys.
#[derive(Default)]
pub struct NodeState {
    entries: Entries,
    pub profile: Profile,
    pub addresses: Vec<String>,
}

impl NodeState {
    pub fn read(secret: &Object) -> Result<NodeState, CorruptState> {
        let corrupt = |entry| CorruptState { secret: secret.key.clone(), entry };
        let mut state = NodeState { entries: secret.entries().map_err(|_| corrupt("data"))?, ..NodeState::default() };
        if let Some(text) = state.entry("device_ips") {
            state.addresses =
                serde_json::from_str::<Option<_>>(text).map_err(|_| corrupt("device_ips"))?.unwrap_or_default();
        }
        if state.entry("device_id").is_some_and(|id| !is_device_id(id)) {
            return Err(corrupt("device_id"));
        }
        if let Some(text) = state.entry("_current-profile").and_then(|name| state.entry(name)) {
            state.profile = Profile::parse(text).ok_or_else(|| corrupt("profile"))?;
        }
        Ok(state)
    }

    fn entry(&self, name: &str) -> Option<&str> {
        self.entries.get(name).map(String::as_str).filter(|text| !text.is_empty())
    }

    pub fn has(&self, name: &str) -> bool {
        self.entry(name).is_some()
    }

    /// A ProxyGroup replica's report of the firewall rules that it has set up from the config file of this name.
    pub fn report<T: DeserializeOwned>(&self, file: &str) -> Option<T> {
        serde_json::from_str(self.entry(file)?).ok()
    }

    /// The serve config that tailscaled has stored, and loads again whenever it starts.
    pub fn serve_config(&self) -> Option<&str> {
        self.entries.iter().find(|(name, _)| name.starts_with("_serve_")).map(|(_, text)| text.as_str())
    }

    /// A recorder stores only its profile, so its ID is read from there.
    pub fn device_id(&self) -> Option<&str> {
        self.entry("device_id").or(self.profile.device_id.as_deref())
    }

    /// tailscaled writes its profile first, and the container the device's ID once it has started up.
    pub fn has_started_up(&self) -> bool {
        self.entry("device_id").is_some()
    }

    pub fn capability(&self) -> Option<u32> {
        self.entry("tailscale_capver")?.parse().ok()
    }

    /// The name at which the proxy serves HTTPS, or `no-https` if the tailnet issues no certificates.
    pub fn https_endpoint(&self) -> Option<&str> {
        self.entry("https_endpoint")
    }

    pub fn fqdn(&self) -> Option<&str> {
        self.entry("device_fqdn").map(|name| name.trim_end_matches('.'))
    }

    /// The tailnet's MagicDNS domain.
    pub fn domain(&self) -> Option<&str> {
        let from_login = Some(self.profile.login_name.as_str()).filter(|name| !name.contains('@'));
        let domains = from_login.into_iter().chain(self.fqdn()).filter_map(|name| Some(name.split_once('.')?.1));
        domains.into_iter().find(|domain| validate::is_dns_name(domain))
    }

    /// The key with which the proxy failed to log in, if it asks for another.
    pub fn reissue_request(&self) -> Option<&str> {
        self.entries.get(KEY_REQUEST).map(String::as_str)
    }

    pub fn without_reissue_request(secret: &Object) -> Object {
        secret.edited(|value| json_patch::merge(value, &serde_json::json!({"data": {KEY_REQUEST: null}})))
    }

    /// Whether the state was written by this very Pod, and not by its predecessor.
    pub fn is_from(&self, pod: &Object) -> bool {
        self.entry("pod_uid").is_some_and(|uid| uid.eq_ignore_ascii_case(&pod.meta.uid))
    }

    /// (domain, certificate, key) for each certificate that a standalone proxy has obtained.
    pub fn certificates(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.entries.iter().filter_map(|(name, certificate)| {
            let domain = name.strip_suffix(".crt")?;
            Some((domain, certificate.as_str(), self.entry(&format!("{domain}.key"))?))
        })
    }
}

fn is_device_id(id: &str) -> bool {
    id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}
