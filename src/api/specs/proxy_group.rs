use super::common::*;
use crate::api::description::Direction;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
pub enum GroupType {
    #[default]
    #[serde(rename = "egress")]
    Egress,
    #[serde(rename = "ingress")]
    Ingress,
    #[serde(rename = "kube-apiserver")]
    ApiServer,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ApiServerMode {
    #[default]
    Auth,
    NoAuth,
}

api_struct! {
    /// Replicated proxies that Services and Ingresses share, or that serve the Kubernetes API.
    #[schemars(extend("required" = ["type"]))]
    pub struct ProxyGroupSpec {
        /// The traffic that the group carries.
        #[serde(rename = "type")]
        #[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "the type is fixed: make a new ProxyGroup"}]))]
        pub group_type: GroupType,
        /// Tags for the devices. Empty means PROXY_TAGS.
        #[schemars(inner(pattern(TAG)))]
        pub tags: Vec<String>,
        /// Left out, it is 2.
        pub replicas: Option<u32>,
        /// Devices are named this, a hyphen and their ordinal. Left out, the group's name is used.
        #[schemars(pattern(HOSTNAME_PREFIX))]
        pub hostname_prefix: String,
        /// A ProxyClass to apply. Left out, PROXY_DEFAULT_CLASS is.
        pub proxy_class: String,
        #[serde(rename = "kubeAPIServer")]
        pub api_server: ApiServerOptions,
        /// A Tailnet to join in place of the default one.
        #[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "the tailnet is fixed: make a new ProxyGroup"}]))]
        pub tailnet: String,
    }

    /// For groups of type kube-apiserver.
    pub struct ApiServerOptions {
        /// `auth`, the default, impersonates the caller's tailnet identity; `noauth` passes credentials through.
        pub mode: ApiServerMode,
        /// The Tailscale Service's name. Left out, the group's name is used.
        #[schemars(pattern(r"^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$"))]
        pub hostname: String,
    }

    #[derive(serde::Serialize)]
    pub struct ProxyGroupStatus {
        /// The replicas that are running.
        #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["hostname"]))]
        pub devices: Vec<GroupDevice>,
        /// Where a kube-apiserver group is reached.
        pub url: Option<String>,
    }

    #[schemars(extend("required" = ["hostname"]))]
    #[derive(serde::Serialize)]
    pub struct GroupDevice {
        pub hostname: String,
        #[serde(rename = "tailnetIPs")]
        pub tailnet_ips: Vec<String>,
        pub static_endpoints: Vec<String>,
    }

    /// Limits the ProxyGroups that this namespace may name. The policies of a namespace add up.
    pub struct PolicySpec {
        /// Groups allowed for Ingresses and exposed Services. Empty allows none.
        pub ingress: Vec<String>,
        /// Groups allowed for egress Services. Empty allows none.
        pub egress: Vec<String>,
    }
}

impl GroupType {
    /// `None` for a group that nothing can join.
    pub fn direction(self) -> Option<Direction> {
        match self {
            GroupType::Egress => Some(Direction::Egress),
            GroupType::Ingress => Some(Direction::Ingress),
            GroupType::ApiServer => None,
        }
    }
}

impl ProxyGroupSpec {
    pub fn replicas(&self) -> u32 {
        self.replicas.unwrap_or(2)
    }

    pub fn impersonates(&self) -> bool {
        self.group_type == GroupType::ApiServer && self.api_server.mode == ApiServerMode::Auth
    }
}
