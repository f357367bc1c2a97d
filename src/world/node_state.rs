//! What a proxy writes to its state Secret.

use crate::api::Object;
use crate::json::Json;
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};

/// Not `Debug`: the entries hold node keys.
#[derive(Default)]
pub struct NodeState {
    entries: BTreeMap<String, String>,
    profile_id: String,
    /// For a tagged node, its MagicDNS name.
    pub login_name: String,
    pub addresses: Vec<String>,
    /// The Tailscale Services that the node really advertises.
    pub advertised: HashSet<String>,
}

impl NodeState {
    /// The error names the entry and never quotes it.
    pub fn read(secret: &Object) -> Result<NodeState, String> {
        let mut state = NodeState { entries: secret.entries(), ..NodeState::default() };
        let corrupt = |entry: &str| {
            format!(
                "{} holds an unreadable `{entry}`; restore it from a backup, or delete the Secret to join as a new device",
                secret.key
            )
        };
        if let Some(text) = state.entry("device_ips") {
            state.addresses =
                serde_json::from_str::<Option<_>>(text).map_err(|_| corrupt("device_ips"))?.unwrap_or_default();
        }
        if state.entry("device_id").is_some_and(|id| !is_device_id(id)) {
            return Err(corrupt("device_id"));
        }
        if let Some(text) = state.entry("_current-profile").and_then(|name| state.entry(name)) {
            let profile =
                serde_json::from_str::<Value>(text).ok().filter(Value::is_object).ok_or_else(|| corrupt("profile"))?;
            state.profile_id = profile.text("Config.NodeID").to_owned();
            state.login_name = profile.text("Config.UserProfile.LoginName").to_owned();
            state.advertised = profile.texts("AdvertiseServices").map(str::to_owned).collect();
            if !state.profile_id.is_empty() && !is_device_id(&state.profile_id) {
                return Err(corrupt("profile"));
            }
        }
        Ok(state)
    }

    pub fn entry(&self, name: &str) -> Option<&str> {
        self.entries.get(name).map(String::as_str).filter(|text| !text.is_empty())
    }

    pub fn json(&self, name: &str) -> Value {
        self.entry(name).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// A recorder keeps only its profile.
    pub fn device_id(&self) -> Option<&str> {
        self.entry("device_id").or(Some(self.profile_id.as_str()).filter(|id| !id.is_empty()))
    }

    pub fn fqdn(&self) -> Option<&str> {
        self.entry("device_fqdn").map(|name| name.trim_end_matches('.'))
    }

    /// The tailnet's MagicDNS domain.
    pub fn domain(&self) -> Option<&str> {
        let from_login = Some(self.login_name.as_str()).filter(|name| !name.contains('@'));
        let domains = from_login.into_iter().chain(self.fqdn()).filter_map(|name| Some(name.split_once('.')?.1));
        domains.into_iter().find(|domain| crate::api::validate::is_dns_name(domain))
    }

    /// The key with which the proxy failed to log in, if it asks for another.
    pub fn reissue_request(&self) -> Option<&str> {
        self.entries.get("reissue_authkey").map(String::as_str)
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
