use super::common::*;

api_struct! {
    /// A subnet router, exit node or app connector that runs in this cluster.
    #[schemars(extend("x-kubernetes-validations" = [
        {
            "rule": "has(self.appConnector) || has(self.subnetRouter) || (has(self.exitNode) && self.exitNode)",
            "message": "give the Connector a job: set subnetRouter, exitNode or appConnector",
        },
        {
            "rule": "!has(self.appConnector) || (!has(self.subnetRouter) && !(has(self.exitNode) && self.exitNode))",
            "message": "an app connector can be nothing else: move subnetRouter and exitNode to another Connector",
        },
        {
            "rule": "!has(self.hostname) || !has(self.replicas) || self.replicas <= 1",
            "message": "replicas cannot share a hostname: use hostnamePrefix",
        },
        {
            "rule": "!has(self.hostname) || !has(self.hostnamePrefix)",
            "message": "set hostname or hostnamePrefix, not both",
        },
    ]))]
    pub struct ConnectorSpec {
        /// Tags for the devices. Empty means PROXY_TAGS.
        #[schemars(inner(pattern(TAG)))]
        pub tags: Vec<String>,
        /// The device's name. Left out, it is the Connector's name and `-connector`.
        #[schemars(pattern(r"^[a-z0-9][a-z0-9-]{0,61}[a-z0-9]$"))]
        pub hostname: String,
        /// Devices are named this, a hyphen and their ordinal.
        #[schemars(pattern(HOSTNAME_PREFIX))]
        pub hostname_prefix: String,
        /// A ProxyClass to apply.
        pub proxy_class: String,
        pub subnet_router: Option<SubnetRouter>,
        pub app_connector: Option<AppConnector>,
        /// Offer to carry peers' internet traffic.
        pub exit_node: bool,
        /// Left out, it is 1.
        pub replicas: Option<u32>,
        /// A Tailnet to join in place of the default one.
        #[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "the tailnet is fixed: make a new Connector"}]))]
        pub tailnet: String,
    }

    #[schemars(extend("required" = ["advertiseRoutes"]))]
    pub struct SubnetRouter {
        /// The networks to offer to the tailnet, as CIDRs. 4via6 routes are allowed.
        #[schemars(length(min = 1), extend("items" = {"type": "string", "format": "cidr"}))]
        pub advertise_routes: Vec<String>,
    }

    /// Routes traffic for the domains that the tailnet's policy gives to this Connector's tags.
    pub struct AppConnector {
        /// Networks to offer from the start, besides those that are learnt from DNS.
        #[schemars(length(min = 1), extend("items" = {"type": "string", "format": "cidr"}))]
        pub routes: Vec<String>,
    }

    #[derive(serde::Serialize)]
    pub struct ConnectorStatus {
        #[serde(flatten)]
        pub roles: ConnectorRoles,
        #[serde(flatten)]
        pub first_device: ConnectorDevice,
        pub devices: Vec<ConnectorDevice>,
    }

    #[derive(serde::Serialize)]
    pub struct ConnectorRoles {
        pub subnet_routes: String,
        pub is_exit_node: bool,
        pub is_app_connector: bool,
    }

    #[derive(Clone, serde::Serialize)]
    pub struct ConnectorDevice {
        pub hostname: Option<String>,
        #[serde(rename = "tailnetIPs")]
        pub tailnet_ips: Vec<String>,
    }
}
