//! Settings: what they are, where each value came from, and what they mean once parsed.

mod definitions;
mod layers;
mod portion;
pub mod rules;

pub use definitions::DEFINITIONS;
pub use layers::{Note, Origin, Overrides, PINNED, Values, is_complete, tidied};
pub use portion::Portion;

use crate::api::{Object, validate};
use crate::text::digest;
use rules::NamespaceRules;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

pub const DEFAULT_NAMESPACE: &str = "tailscale";
/// The two settings that choose which resources are ours.
pub const INGRESS_CLASS: &str = "OPERATOR_INGRESS_CLASS_NAME";
pub const DEFAULT_LOAD_BALANCER: &str = "OPERATOR_DEFAULT_LOAD_BALANCER";
pub const GATEWAY: &str = "TSK8S_GATEWAY";
pub const GATEWAY_IMAGE: &str = "TSK8S_GATEWAY_IMAGE";
pub const CERTIFICATE_NAMESPACES: &str = "TSK8S_GATEWAY_CERTIFICATE_NAMESPACES";
pub const DEFAULT_LOGIN_SERVER: &str = "https://controlplane.tailscale.com";

const IN_PODS: [&str; 8] = [
    "OPERATOR_LOGIN_SERVER",
    "PROXY_IMAGE",
    "K8S_PROXY_IMAGE",
    "PROXY_PRIORITY_CLASS_NAME",
    "PROXY_FIREWALL_MODE",
    "PROXY_DEFAULT_CLASS",
    "TSK8S_UNPRIVILEGED",
    "TSK8S_ACCOUNT_PER_PROXY",
];

#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    #[error("{name} from {origin} is {shown}: {fix}")]
    Unusable { name: &'static str, origin: Origin, shown: String, fix: String },
    #[error("AUTH_PROXY and APISERVER_PROXY are both set; remove AUTH_PROXY")]
    TwoProxyModes,
}

impl SettingError {
    /// The setting to change.
    pub fn name(&self) -> &'static str {
        match self {
            SettingError::Unusable { name, .. } => name,
            SettingError::TwoProxyModes => "AUTH_PROXY",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProxyMode {
    Auth,
    NoAuth,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub namespace: String,
    pub debug: bool,
    pub operator_secret: String,
    pub login_server: String,
    pub default_load_balancer: bool,
    pub ingress_class: String,
    pub service_account: String,
    pub operator_hostname: String,
    pub operator_tags: Vec<String>,
    pub apiserver_proxy: Option<ProxyMode>,
    pub proxy_image: String,
    pub k8s_proxy_image: String,
    pub proxy_tags: Vec<String>,
    pub priority_class: Option<String>,
    pub firewall_mode: Option<String>,
    pub default_class: String,
    pub cluster_domain: Option<String>,
    pub operator_id: Option<String>,
    pub orphan_grace: Duration,
    pub no_prune: bool,
    pub max_removals: usize,
    pub reclaim_tag: Option<String>,
    pub max_restarts: Portion,
    pub disruption_budgets: bool,
    pub namespace_rules: NamespaceRules,
    pub unprivileged: bool,
    pub account_per_proxy: bool,
    pub replace_unknown: bool,
    pub retag: bool,
    pub keep_certificates: Duration,
    pub gateway: bool,
    pub gateway_image: String,
    pub gateway_class: String,
    pub certificate_namespaces: BTreeSet<String>,
    /// A digest of this version of tsk8s, and of the settings that go into Pod templates.
    pub pod_digest: String,
    pub values: Values,
    pub notes: Vec<Note>,
}

impl Settings {
    pub fn resolve(
        overrides: &Overrides,
        config_map: Option<&Object>,
        official: Option<&Object>,
    ) -> Result<Settings, SettingError> {
        let (values, notes) = layers::combine(overrides, config_map, official);
        let reader = Reader(&values);
        let text = |name: &str| reader.text(name).to_owned();
        let optional = |name: &str| Some(text(name)).filter(|value| !value.is_empty());
        let switch = |name| reader.read(name, |value| validate::boolean(value).ok_or("use true or false"));
        let duration = |name| reader.read(name, parse_duration);
        let tags = |name| reader.read(name, validate::tag_list);
        let apiserver_proxy =
            match (reader.choice("APISERVER_PROXY", &["", "true", "noauth", "false"])?, switch("AUTH_PROXY")?) {
                ("", true) | ("true", false) => Some(ProxyMode::Auth),
                (_, true) => return Err(SettingError::TwoProxyModes),
                ("noauth", _) => Some(ProxyMode::NoAuth),
                _ => None,
            };
        let firewall = reader.choice("PROXY_FIREWALL_MODE", &["auto", "nftables", "iptables", "none"])?;
        Ok(Settings {
            namespace: overrides.namespace.clone(),
            debug: reader.choice("OPERATOR_LOGGING", &["info", "debug", "dev"])? != "info",
            operator_secret: text("OPERATOR_SECRET"),
            login_server: reader.read("OPERATOR_LOGIN_SERVER", login_server)?,
            default_load_balancer: switch(DEFAULT_LOAD_BALANCER)?,
            ingress_class: text(INGRESS_CLASS),
            service_account: text("OPERATOR_SERVICE_ACCOUNT_NAME"),
            operator_hostname: text("OPERATOR_HOSTNAME"),
            operator_tags: tags("OPERATOR_INITIAL_TAGS")?,
            apiserver_proxy,
            proxy_image: text("PROXY_IMAGE"),
            k8s_proxy_image: text("K8S_PROXY_IMAGE"),
            proxy_tags: tags("PROXY_TAGS")?,
            priority_class: optional("PROXY_PRIORITY_CLASS_NAME"),
            firewall_mode: (firewall != "none").then(|| firewall.to_owned()),
            default_class: text("PROXY_DEFAULT_CLASS"),
            cluster_domain: reader.read("TSK8S_CLUSTER_DOMAIN", |value| match value.trim_end_matches('.') {
                "" => Ok(None),
                domain if validate::is_dns_name(domain) => Ok(Some(domain.to_owned())),
                _ => Err("use a DNS name, such as cluster.local"),
            })?,
            operator_id: optional("TSK8S_OPERATOR_ID"),
            orphan_grace: duration("TSK8S_ORPHAN_GRACE")?,
            no_prune: switch("TSK8S_NO_PRUNE")?,
            max_removals: reader.read("TSK8S_MAX_REMOVALS", |value| value.parse().map_err(|_| "use a whole number"))?,
            reclaim_tag: reader.read("TSK8S_RECLAIM_TAG", |value| match value {
                "" => Ok(None),
                tag => validate::tag(tag).map(|()| Some(tag.to_owned())),
            })?,
            max_restarts: reader.read("TSK8S_MAX_RESTARTS", str::parse)?,
            disruption_budgets: switch("TSK8S_DISRUPTION_BUDGETS")?,
            namespace_rules: reader.read("TSK8S_NAMESPACE_RULES", NamespaceRules::parse)?,
            unprivileged: switch("TSK8S_UNPRIVILEGED")?,
            account_per_proxy: switch("TSK8S_ACCOUNT_PER_PROXY")?,
            replace_unknown: switch("TSK8S_REPLACE_UNKNOWN")?,
            retag: switch("TSK8S_RETAG")?,
            keep_certificates: duration("TSK8S_KEEP_CERTIFICATES")?,
            gateway: switch(GATEWAY)?,
            gateway_image: text(GATEWAY_IMAGE),
            gateway_class: text("TSK8S_GATEWAY_CLASS"),
            certificate_namespaces: reader.read(CERTIFICATE_NAMESPACES, namespace_list)?,
            pod_digest: digest(format!("{} {:?}", env!("CARGO_PKG_VERSION"), IN_PODS.map(|name| reader.text(name))), 8),
            values,
            notes,
        })
    }

    /// `watch` asks in every round, so the same values are not parsed again.
    pub fn if_changed(
        &self,
        overrides: &Overrides,
        config_map: Option<&Object>,
        official: Option<&Object>,
    ) -> Result<Option<Settings>, SettingError> {
        let (values, notes) = layers::combine(overrides, config_map, official);
        if values == self.values && notes == self.notes {
            return Ok(None);
        }
        Settings::resolve(overrides, config_map, official).map(Some)
    }

    /// What ConfigMap `tsk8s` must hold to give these settings.
    pub fn stored_form(&self) -> BTreeMap<&'static str, &str> {
        let chosen = self.values.iter().filter(|(_, (_, origin))| *origin != Origin::Default);
        chosen.map(|(name, (value, _))| (*name, value.as_str())).collect()
    }
}

struct Reader<'a>(&'a Values);

impl<'a> Reader<'a> {
    fn text(&self, name: &str) -> &'a str {
        self.0.get(name).map_or("", |(value, _)| value)
    }

    fn read<T, E: fmt::Display>(
        &self,
        name: &'static str,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Result<T, SettingError> {
        let origin = self.0.get(name).map_or(Origin::Default, |(_, origin)| *origin);
        let text = self.text(name);
        // A URL may hold a password, and the rules' error says which part it means.
        let is_shown = !text.contains(['@', '\n']) && text.len() <= 80;
        let shown = if is_shown { format!("{text:?}") } else { "unusable".to_owned() };
        parse(text).map_err(|fix| SettingError::Unusable { name, origin, shown, fix: fix.to_string() })
    }

    fn choice(&self, name: &'static str, choices: &[&str]) -> Result<&'a str, SettingError> {
        let fix = format!("use one of {}", crate::text::listed(choices.iter().filter(|choice| !choice.is_empty())));
        self.read(name, |value| if choices.contains(&value) { Ok(value) } else { Err(fix) })
    }
}

fn namespace_list(text: &str) -> Result<BTreeSet<String>, &'static str> {
    let names = BTreeSet::from_iter(text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned));
    let are_valid = names.iter().all(|name| validate::is_dns_label(name));
    if are_valid { Ok(names) } else { Err("use the names of namespaces, separated by commas") }
}

/// Bounded, so that adding a duration to any time of ours cannot overflow.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let duration = humantime::parse_duration(text).ok().filter(|duration| duration.as_secs() <= 10 * 366 * 86_400);
    duration.ok_or("use a duration of up to ten years, such as 90s, 10m or 7d")
}

pub fn login_server(text: &str) -> Result<String, &'static str> {
    let url = if text.is_empty() { DEFAULT_LOGIN_SERVER } else { text.trim_end_matches('/') };
    let parsed = url.parse::<http::Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    match parsed {
        Some(_) if !url.contains(['@', '?', '#']) => Ok(url.to_owned()),
        _ => Err("use an http:// or https:// URL without a user or query"),
    }
}
