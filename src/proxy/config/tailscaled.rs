//! tailscaled's config.

use serde::Serialize;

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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub advertise_routes: Vec<String>,
    pub app_connector: Option<AppConnector>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub advertise_services: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub static_endpoints: Vec<String>,
    pub relay_server_port: Option<u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub relay_server_static_endpoints: Vec<String>,
}

#[derive(Serialize)]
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
