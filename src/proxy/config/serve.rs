//! tailscaled's serve config: what it does with connections to its own name, or to a Tailscale Service's.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// In a standalone proxy's Secret.
pub const ENTRY: &str = "serve-config";
/// In a ProxyGroup's ConfigMap.
pub const GROUP_FILE: &str = "serve-config.json";

/// Entries stay JSON, so that one which is kept is kept exactly.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct GroupConfig {
    /// A [`Config`] for each Tailscale Service.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub services: BTreeMap<String, Value>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Config {
    #[serde(rename = "TCP")]
    tcp: BTreeMap<u16, Listener>,
    /// By `host:port`.
    web: BTreeMap<String, Site>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    allow_funnel: BTreeMap<String, bool>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
enum Listener {
    #[serde(rename = "HTTPS")]
    Https(bool),
    #[serde(rename = "HTTP")]
    Http(bool),
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Site {
    handlers: Handlers,
}

/// By path.
pub type Handlers = BTreeMap<String, Handler>;

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub enum Handler {
    Proxy(String),
    Redirect(String),
}

/// What port 80 does.
#[derive(Clone, Copy, PartialEq)]
pub enum PlainHttp {
    Off,
    Redirect,
    Serve,
}

impl Config {
    pub fn web(host: &str, handlers: Handlers, http: PlainHttp) -> Config {
        let redirect = |path: &String| (path.clone(), Handler::Redirect("301:https://${HOST}${REQUEST_URI}".into()));
        let mut config = Config::default();
        match http {
            PlainHttp::Off => {}
            PlainHttp::Redirect => config.add(host, 80, Listener::Http(true), handlers.keys().map(redirect).collect()),
            PlainHttp::Serve => config.add(host, 80, Listener::Http(true), handlers.clone()),
        }
        config.add(host, 443, Listener::Https(true), handlers);
        config
    }

    fn add(&mut self, host: &str, port: u16, listener: Listener, handlers: Handlers) {
        self.tcp.insert(port, listener);
        self.web.insert(format!("{host}:{port}"), Site { handlers });
    }

    /// Each site's port, whether Funnel is allowed for it, and its handlers.
    pub fn sites(&self) -> impl Iterator<Item = (i32, bool, &Handlers)> {
        self.web.iter().filter_map(|(name, site)| {
            Some((name.rsplit_once(':')?.1.parse().ok()?, self.allow_funnel.get(name) == Some(&true), &site.handlers))
        })
    }

    /// Opens every site to the internet.
    pub fn allow_funnel(&mut self) {
        self.allow_funnel = self.web.keys().map(|site| (site.clone(), true)).collect();
    }
}
