//! Settings: what they are, where each value came from, and what they mean once parsed.

use crate::api::{Object, validate};
use crate::json::Json;
use crate::text::nearest;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

pub const DEFAULT_LOGIN_SERVER: &str = "https://controlplane.tailscale.com";

pub struct Definition {
    /// The environment variable, and the key in ConfigMap `tsk8s`.
    pub name: &'static str,
    pub flag: &'static str,
    pub default: &'static str,
    pub help: &'static str,
}

const fn define(name: &'static str, flag: &'static str, default: &'static str, help: &'static str) -> Definition {
    Definition { name, flag, default, help }
}

#[rustfmt::skip]
pub const DEFINITIONS: &[Definition] = &[
    define("OPERATOR_LOGGING", "logging", "info", "Log level: info, debug or dev. kube-apiserver ProxyGroups follow it"),
    define("OPERATOR_SECRET", "operator-secret", "operator", "Secret with the state of the operator's own node"),
    define("OPERATOR_LOGIN_SERVER", "login-server", "", "Control server, for both login and API calls, if not Tailscale's"),
    define("OPERATOR_DEFAULT_LOAD_BALANCER", "default-load-balancer", "false", "Also serve LoadBalancer Services that name no class"),
    define("OPERATOR_INGRESS_CLASS_NAME", "ingress-class-name", "tailscale", "The class of the Ingresses to serve"),
    define("OPERATOR_SERVICE_ACCOUNT_NAME", "operator-service-account", "operator", "ServiceAccount whose tokens a Tailnet with an audience uses"),
    define("OPERATOR_HOSTNAME", "operator-hostname", "tailscale-operator", "Tailnet name of the API server proxy"),
    define("OPERATOR_INITIAL_TAGS", "operator-initial-tags", "tag:k8s-operator", "Tags with which the API server proxy joins"),
    define("APISERVER_PROXY", "apiserver-proxy", "", "API server proxy mode: true, noauth or false"),
    define("AUTH_PROXY", "auth-proxy", "false", "The older way to say APISERVER_PROXY=true"),
    define("PROXY_IMAGE", "proxy-image", "tailscale/tailscale:v1.102.3", "Image of the proxies"),
    define("K8S_PROXY_IMAGE", "k8s-proxy-image", "tailscale/k8s-proxy:v1.102.3", "Image of kube-apiserver ProxyGroups"),
    define("PROXY_TAGS", "proxy-tags", "tag:k8s", "Tags for resources that name none, separated by commas"),
    define("PROXY_PRIORITY_CLASS_NAME", "proxy-priority-class-name", "", "PriorityClass of standalone proxies"),
    define("PROXY_FIREWALL_MODE", "proxy-firewall-mode", "auto", "Proxies' firewall: auto, nftables, iptables, or none to leave it unsaid"),
    define("PROXY_DEFAULT_CLASS", "proxy-default-class", "", "ProxyClass for Services, Ingresses and ProxyGroups that name none"),
    define("TSK8S_CLUSTER_DOMAIN", "cluster-domain", "", "The cluster's DNS domain; unset, that of existing egress Services or cluster.local"),
    define("TSK8S_OPERATOR_ID", "operator-id", "", "Owner ID that marks Tailscale Services as this cluster's"),
    define("TSK8S_ORPHAN_GRACE", "orphan-grace", "10m", "How old the children of a missing parent must be before they go"),
    define("TSK8S_NO_PRUNE", "no-prune", "false", "Never remove the children of a missing parent"),
    define("TSK8S_MAX_REMOVALS", "max-removals", "10", "Most orphans and disowned resources that one run may tear down"),
    define("TSK8S_RETAG", "retag", "false", "Also undo differences in tags that tsk8s did not cause"),
    define("TSK8S_KEEP_CERTIFICATES", "keep-certificates", "0s", "How long to keep a deleted Ingress's certificate for reuse"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Default,
    OfficialDeployment,
    ConfigMap,
    Environment,
    Flag,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Origin::Default => "the default",
            Origin::OfficialDeployment => "the official operator's Deployment",
            Origin::ConfigMap => "ConfigMap tsk8s",
            Origin::Environment => "the environment",
            Origin::Flag => "a flag",
        })
    }
}

pub type Values = BTreeMap<&'static str, (String, Origin)>;

/// What this process was told, which lies over what the cluster holds.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub namespace: String,
    pub values: Values,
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
    pub retag: bool,
    pub keep_certificates: Duration,
    pub values: Values,
    /// Values that differ from the cluster's, and keys that mean nothing.
    pub notes: Vec<String>,
}

impl Settings {
    /// The official operator's Deployment stands in for ConfigMap `tsk8s` until that exists.
    pub fn resolve(
        overrides: &Overrides,
        config_map: Option<&Object>,
        official: Option<&Object>,
    ) -> Result<Settings, String> {
        let mut values: Values =
            DEFINITIONS.iter().map(|it| (it.name, (it.default.to_owned(), Origin::Default))).collect();
        let mut notes = Vec::new();
        if let Some(config_map) = config_map {
            values.extend(from_config_map(config_map, &mut notes));
        } else if let Some(container) = official.and_then(official_container) {
            values.extend(from_official(&container, &mut notes));
        }
        for (name, (value, origin)) in &overrides.values {
            if let Some((held, source)) =
                values.insert(name, (value.clone(), *origin)).filter(|(held, _)| held != value)
            {
                notes.push(format!("{name} is {value:?} from {origin}, not {held:?} from {source}"));
            }
        }
        Settings::parse(&overrides.namespace, values, notes)
    }

    fn parse(namespace: &str, values: Values, notes: Vec<String>) -> Result<Settings, String> {
        let reader = Reader(&values);
        let text = |name: &str| reader.text(name).to_owned();
        let optional = |name: &str| Some(text(name)).filter(|value| !value.is_empty());
        let switch = |name| reader.read(name, |value| validate::boolean(value).ok_or("use true or false"));
        let duration = |name| reader.read(name, parse_duration);
        let tags = |name| reader.read(name, validate::tag_list);
        let apiserver_proxy =
            match (reader.choice("APISERVER_PROXY", &["", "true", "noauth", "false"])?, switch("AUTH_PROXY")?) {
                ("", true) | ("true", false) => Some(ProxyMode::Auth),
                (_, true) => return Err("AUTH_PROXY and APISERVER_PROXY are both set; remove AUTH_PROXY".into()),
                ("noauth", _) => Some(ProxyMode::NoAuth),
                _ => None,
            };
        let firewall = reader.choice("PROXY_FIREWALL_MODE", &["auto", "nftables", "iptables", "none"])?;
        Ok(Settings {
            namespace: namespace.to_owned(),
            debug: reader.choice("OPERATOR_LOGGING", &["info", "debug", "dev"])? != "info",
            operator_secret: text("OPERATOR_SECRET"),
            login_server: reader.read("OPERATOR_LOGIN_SERVER", login_server)?,
            default_load_balancer: switch("OPERATOR_DEFAULT_LOAD_BALANCER")?,
            ingress_class: text("OPERATOR_INGRESS_CLASS_NAME"),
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
            retag: switch("TSK8S_RETAG")?,
            keep_certificates: duration("TSK8S_KEEP_CERTIFICATES")?,
            values,
            notes,
        })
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

    fn read<T, E: fmt::Display>(&self, name: &str, parse: impl FnOnce(&'a str) -> Result<T, E>) -> Result<T, String> {
        let origin = self.0.get(name).map_or(Origin::Default, |(_, origin)| *origin);
        // A URL may hold a password.
        let shown =
            if self.text(name).contains('@') { "unusable".to_owned() } else { format!("{:?}", self.text(name)) };
        parse(self.text(name)).map_err(|fix| format!("{name} from {origin} is {shown}: {fix}"))
    }

    fn choice(&self, name: &str, choices: &[&str]) -> Result<&'a str, String> {
        let fix = format!("use one of {}", crate::text::listed(choices.iter().filter(|choice| !choice.is_empty())));
        self.read(name, |value| if choices.contains(&value) { Ok(value) } else { Err(fix) })
    }
}

/// Bounded, so that adding a duration to any time of ours cannot overflow.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).ok().filter(|duration| duration.as_secs() <= 10 * 366 * 86_400);
    duration.ok_or_else(|| "use a duration of up to ten years, such as 90s, 10m or 7d".into())
}

pub fn login_server(text: &str) -> Result<String, &'static str> {
    let url = if text.is_empty() { DEFAULT_LOGIN_SERVER } else { text.trim_end_matches('/') };
    let parsed = url.parse::<http::Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    match parsed {
        Some(_) if !url.contains(['@', '?', '#']) => Ok(url.to_owned()),
        _ => Err("use an http:// or https:// URL without a user or query"),
    }
}

fn from_config_map(config_map: &Object, notes: &mut Vec<String>) -> Values {
    let mut values = Values::new();
    for (name, value) in config_map.entries() {
        match DEFINITIONS.iter().find(|it| it.name == name) {
            Some(_) if value.trim().is_empty() => {}
            Some(it) => drop(values.insert(it.name, (value.trim().to_owned(), Origin::ConfigMap))),
            None => notes.push(match nearest(&name, DEFINITIONS.iter().map(|it| it.name)) {
                Some(meant) => format!("ConfigMap tsk8s: {name} is not a setting; did you mean {meant}?"),
                None => format!("ConfigMap tsk8s: {name} is not a setting that the ConfigMap can hold, and is ignored"),
            }),
        }
    }
    values
}

/// The official operator's container in a Deployment or Pod, if it has one.
pub fn official_container(workload: &Object) -> Option<serde_json::Value> {
    let body = workload.body();
    let containers = body.items("spec.template.spec.containers").iter().chain(body.items("spec.containers"));
    let by_chart =
        workload.label("app") == Some("operator") || body.text("spec.selector.matchLabels.app") == "operator";
    let is_official = |container: &&serde_json::Value| {
        validate::image_name(container.text("image")).ends_with("k8s-operator")
            || (by_chart && container["name"] == "operator")
    };
    containers.into_iter().find(is_official).cloned()
}

fn from_official(container: &serde_json::Value, notes: &mut Vec<String>) -> Values {
    // Without its chart, the official program has defaults of its own.
    let unset = [
        ("PROXY_IMAGE", "tailscale/tailscale:latest"),
        ("K8S_PROXY_IMAGE", "tailscale/k8s-proxy:latest"),
        ("PROXY_FIREWALL_MODE", "none"),
    ];
    let mut values: Values =
        unset.into_iter().map(|(name, value)| (name, (value.to_owned(), Origin::OfficialDeployment))).collect();
    for variable in container.items("env") {
        let Some(it) = DEFINITIONS.iter().find(|it| variable["name"] == it.name) else { continue };
        if !variable.text("value").is_empty() {
            values.insert(it.name, (variable.text("value").to_owned(), Origin::OfficialDeployment));
        } else if variable.get("valueFrom").is_some_and(|source| source.get("fieldRef").is_none()) {
            notes.push(format!(
                "the official operator takes {} from another object; copy it into ConfigMap tsk8s",
                it.name
            ));
        }
    }
    if container.get("envFrom").is_some() {
        notes.push("the official operator also has envFrom; copy any settings from there into ConfigMap tsk8s".into());
    }
    values
}
