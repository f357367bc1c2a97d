//! The config files that tailscaled and k8s-proxy read.

use super::replicas::Replica;
use crate::api::Object;
use crate::json::{Json, drop_nulls};
use serde_json::{Value, json};

pub const API_SERVER_FILE: &str = "config.hujson";
pub const RECORDER_KEY: &str = "authkey";

/// The settings that every tailscaled gets.
pub fn tailscaled(replica: &Replica, login_server: &str, accept_routes: bool) -> Value {
    json!({
        "Version": "alpha0", "Locked": false, "acceptDNS": false, "acceptRoutes": accept_routes,
        "Hostname": replica.hostname, "ServerURL": login_server, "AuthKey": replica.key.text(),
    })
}

/// A proxy reads the file with the highest capability version that it supports.
pub fn file_name(capability: u32) -> String {
    format!("cap-{capability}.hujson")
}

pub fn entry(name: String, mut config: Value) -> (String, String) {
    drop_nulls(&mut config);
    (name, config.to_string())
}

pub fn capability(entry: &str) -> Option<u32> {
    entry.strip_prefix("cap-")?.strip_suffix(".hujson")?.parse().ok()
}

/// The newest readable config in a Secret, or null.
pub fn current(secret: &Object) -> Value {
    let entries = secret.entries();
    let mut files: Vec<_> =
        entries.iter().filter(|(name, _)| capability(name).is_some() || *name == API_SERVER_FILE).collect();
    files.sort_by_key(|(name, _)| capability(name));
    files.iter().rev().find_map(|(_, text)| serde_json::from_str(text).ok()).unwrap_or_default()
}

pub fn auth_key(secret: &Object) -> Option<String> {
    let key = match current(secret) {
        Value::Null => secret.entries().remove(RECORDER_KEY)?,
        config => config.text("AuthKey").to_owned(),
    };
    Some(key).filter(|key| !key.is_empty())
}
