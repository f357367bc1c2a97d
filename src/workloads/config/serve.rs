//! tailscaled's serve config: what it does with connections to its own name, or to a Tailscale Service's.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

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
    #[serde(rename = "TCP", skip_serializing_if = "BTreeMap::is_empty")]
    tcp: BTreeMap<u16, Listener>,
    /// By `host:port`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    web: BTreeMap<String, Site>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    allow_funnel: BTreeMap<String, bool>,
}

/// One of the first three is set.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
struct Listener {
    #[serde(rename = "HTTPS", skip_serializing_if = "Not::not")]
    https: bool,
    #[serde(rename = "HTTP", skip_serializing_if = "Not::not")]
    http: bool,
    /// `host:port`.
    #[serde(rename = "TCPForward", skip_serializing_if = "Option::is_none")]
    forward: Option<String>,
    #[serde(rename = "ProxyProtocol", skip_serializing_if = "Option::is_none")]
    proxy_protocol: Option<u8>,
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
        let (mut config, plain) = (Config::default(), Listener { http: true, ..Listener::default() });
        match http {
            PlainHttp::Off => {}
            PlainHttp::Redirect => config.add(host, 80, plain, handlers.keys().map(redirect).collect()),
            PlainHttp::Serve => config.add(host, 80, plain, handlers.clone()),
        }
        config.add(host, 443, Listener { https: true, ..Listener::default() }, handlers);
        config
    }

    /// Forwards each port's connections to its `host:port`.
    pub fn forwarding(targets: impl Iterator<Item = (u16, String)>, proxy_protocol: Option<u8>) -> Config {
        let listener = |target| Listener { forward: Some(target), proxy_protocol, ..Listener::default() };
        Config { tcp: targets.map(|(port, target)| (port, listener(target))).collect(), ..Config::default() }
    }

    /// Each forwarded port, and its target.
    pub fn forwards(&self) -> impl Iterator<Item = (u16, &str)> {
        self.tcp.iter().filter_map(|(port, listener)| Some((*port, listener.forward.as_deref()?)))
    }

    /// Whether one of the two forwards a port on which the other serves a site.
    pub fn clashes_with(&self, other: &Config) -> bool {
        let forwards = |config: &Config, port| config.tcp.get(port).map(|listener| listener.forward.is_some());
        self.tcp.keys().any(|port| forwards(other, port).is_some_and(|it| Some(it) != forwards(self, port)))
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

/// Which part of a config may stay on the internet.
pub enum Public<'a> {
    Nothing,
    Paths(BTreeSet<&'a str>),
}

/// A stored config with Funnel limited to `public`, and everything else unchanged. `None` if it is already within that.
pub fn narrowed(stored: &str, public: &Public) -> Option<String> {
    let held: Value = serde_json::from_str(stored).ok()?;
    let mut config = held.clone();
    let fields = config.as_object_mut().filter(|fields| fields.contains_key("AllowFunnel"))?;
    match public {
        Public::Nothing => _ = fields.remove("AllowFunnel"),
        Public::Paths(paths) => {
            let sites = fields.get_mut("Web")?.as_object_mut()?.values_mut();
            for handlers in sites.filter_map(|site| site.get_mut("Handlers")?.as_object_mut()) {
                handlers.retain(|path, _| paths.contains(path.as_str()));
            }
        }
    }
    (config != held).then(|| config.to_string())
}
