//! k8s-proxy's config, for a ProxyGroup that serves the Kubernetes API.

use serde::{Deserialize, Serialize};

pub const FILE: &str = "config.hujson";

/// Not `Debug`: it holds the auth key.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Config<'a> {
    pub version: &'a str,
    pub app: &'a str,
    pub hostname: &'a str,
    pub auth_key: Option<&'a str>,
    #[serde(rename = "ServerURL")]
    pub server_url: &'a str,
    pub state: String,
    pub log_level: &'a str,
    pub local_port: i32,
    pub health_check_enabled: bool,
    pub accept_routes: Option<bool>,
    pub metrics_enabled: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub advertise_services: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub static_endpoints: Vec<String>,
    #[serde(rename = "APIServerProxy")]
    pub api_server_proxy: ApiServerProxy,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ApiServerProxy {
    pub enabled: bool,
    pub mode: String,
    pub issue_certs: bool,
    pub service_name: Option<String>,
}
