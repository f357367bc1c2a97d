//! tailscaled's config.

use crate::api::Object;
use crate::json::unless_empty;
use ipnet::IpNet;
use k8s_openapi::ByteString;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const ROUTES: &str = "AdvertiseRoutes";

/// Not `Debug`: it holds the auth key.
#[derive(Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Config {
    version: &'static str,
    locked: bool,
    #[serde(rename = "acceptDNS")]
    accept_dns: bool,
    #[serde(rename = "acceptRoutes")]
    pub accept_routes: bool,
    hostname: String,
    #[serde(rename = "ServerURL")]
    server_url: String,
    auth_key: Option<String>,
    pub no_stateful_filtering: Option<bool>,
    /// If this is left out, tailscaled keeps the routes that it has.
    pub advertise_routes: Option<Vec<String>>,
    pub app_connector: Option<AppConnector>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub advertise_services: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub static_endpoints: Vec<String>,
    pub relay_server_port: Option<u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub relay_server_static_endpoints: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct AppConnector {
    pub advertise: bool,
}

impl Config {
    pub fn new(hostname: &str, login_server: &str, auth_key: Option<&str>) -> Config {
        Config {
            version: "alpha0",
            hostname: hostname.to_owned(),
            server_url: login_server.to_owned(),
            auth_key: auth_key.map(str::to_owned),
            ..Config::default()
        }
    }
}

/// A proxy reads the file with the highest capability version that it supports.
pub fn file_name(capability: u32) -> String {
    format!("cap-{capability}.hujson")
}

pub fn capability(file_name: &str) -> Option<u32> {
    file_name.strip_prefix("cap-")?.strip_suffix(".hujson")?.parse().ok()
}

/// A Secret's config files with other Tailscale Services to advertise, and all else as it is.
pub fn advertising(secret: &Object, services: Vec<String>) -> BTreeMap<String, ByteString> {
    let patch = json!({"AdvertiseServices": unless_empty(services)});
    let mut files = BTreeMap::new();
    for (name, mut config) in files_in(secret) {
        json_patch::merge(&mut config, &patch);
        files.insert(name, ByteString(config.to_string().into()));
    }
    files
}

/// Each of a Secret's config files for tailscaled, by name.
fn files_in(secret: &Object) -> impl Iterator<Item = (String, Value)> {
    let files = secret.entries().unwrap_or_default().into_iter().filter(|(name, _)| capability(name).is_some());
    files.filter_map(|(name, text)| Some((name, serde_json::from_str(&text).ok().filter(Value::is_object)?)))
}

/// Whether its config has a list of routes, even an empty one.
pub fn lists_routes(secret: &Object) -> bool {
    files_in(secret).any(|(_, config)| config[ROUTES].is_array())
}

/// The Secret's config files with only the routes that `keep` accepts. Files that would not change are left out.
pub fn narrowed(
    secret: &Object,
    keep: impl Fn(&[IpNet]) -> Vec<IpNet>,
    is_app_connector: bool,
) -> Vec<(String, String)> {
    let mut changed = Vec::new();
    for (name, held) in files_in(secret) {
        let mut config = held.clone();
        let routes = held[ROUTES].as_array().into_iter().flatten().filter_map(|route| route.as_str()?.parse().ok());
        let routes: Vec<IpNet> = routes.collect();
        let kept = keep(&routes);
        if kept != routes {
            config[ROUTES] = kept.iter().map(IpNet::to_string).collect();
        }
        if !is_app_connector && held["AppConnector"]["Advertise"] == true {
            config["AppConnector"]["Advertise"] = false.into();
        }
        if config != held {
            changed.push((name, config.to_string()));
        }
    }
    changed
}
