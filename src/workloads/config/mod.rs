//! The files that proxies read. For Tailscale's programs, the field names are those programs' own.

pub mod egress;
pub mod gateway;
pub mod ingress;
pub mod k8s_proxy;
pub mod serve;
pub mod tailscaled;

use crate::api::Object;
use crate::json::{lenient, to_value};
use serde::{Deserialize, Serialize};

/// A recorder's key is an entry of its own.
pub const RECORDER_KEY: &str = "authkey";

pub fn text(file: &impl Serialize) -> String {
    serde_json::to_string(&to_value(file)).unwrap_or_default()
}

/// What is read back from a replica's config, whether tailscaled's or k8s-proxy's.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Current {
    #[serde(deserialize_with = "lenient")]
    auth_key: String,
    #[serde(deserialize_with = "lenient")]
    pub hostname: String,
    #[serde(deserialize_with = "lenient")]
    pub advertise_services: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub static_endpoints: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub advertise_routes: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub app_connector: tailscaled::AppConnector,
    #[serde(deserialize_with = "lenient")]
    pub relay_server_port: Option<u16>,
    #[serde(rename = "APIServerProxy", deserialize_with = "lenient")]
    pub api_server_proxy: k8s_proxy::ApiServerProxy,
}

/// The newest readable config in a Secret.
pub fn current(secret: &Object) -> Option<Current> {
    let entries = secret.entries().ok()?;
    let is_config = |name: &str| tailscaled::capability(name).is_some() || name == k8s_proxy::FILE;
    let mut files: Vec<_> = entries.iter().filter(|(name, _)| is_config(name)).collect();
    files.sort_by_key(|(name, _)| tailscaled::capability(name));
    files.iter().rev().find_map(|(_, text)| serde_json::from_str(text).ok())
}

pub fn auth_key(secret: &Object) -> Option<String> {
    let key = match current(secret) {
        Some(config) => config.auth_key,
        None => secret.entries().ok()?.remove(RECORDER_KEY)?,
    };
    Some(key).filter(|key| !key.is_empty())
}

/// The Secret with these files replacing those of the same names. `None` if there are no files.
pub fn with_files(secret: &Object, files: Vec<(String, String)>) -> Option<Object> {
    let put = |value: &mut serde_json::Value| {
        files.iter().for_each(|(name, text)| value["data"][name] = crate::api::encode_entry(text).into());
    };
    (!files.is_empty()).then(|| secret.edited(put))
}
