use super::common::*;

api_struct! {
    /// Relays for peers that cannot connect directly, each behind a public UDP load balancer.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "!has(self.aws) || !has(self.aws.elasticIPs) || self.replicas <= size(self.aws.elasticIPs)",
        "message": "each replica needs an Elastic IP: add to aws.elasticIPs",
    }]))]
    pub struct PeerRelaySpec {
        /// Tags for the devices. Empty means PROXY_TAGS.
        #[schemars(inner(pattern(TAG)))]
        pub tags: Vec<String>,
        /// Devices are named this, a hyphen and their ordinal. Left out, the relay's name is used.
        #[schemars(pattern(HOSTNAME_PREFIX))]
        pub hostname_prefix: String,
        /// A ProxyClass whose `statefulSet` section is applied.
        pub proxy_class: String,
        #[schemars(extend("x-default" = 1))]
        pub replicas: Option<u32>,
        /// A Tailnet to join in place of the default one.
        #[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "the tailnet is fixed: make a new PeerRelay"}]))]
        pub tailnet: String,
        pub service: RelayService,
        /// Further `address:port` pairs at which every replica is reached, such as a NAT's.
        #[schemars(inner(pattern(r"^(\d{1,3}(\.\d{1,3}){3}|\[[0-9a-fA-F:.]+\]):\d{1,5}$")), extend("x-kubernetes-list-type" = "set"))]
        pub static_endpoints: Vec<String>,
        pub aws: Option<RelayAws>,
    }

    /// Each replica's LoadBalancer Service.
    pub struct RelayService {
        /// Those that make the load balancer public cannot be overridden.
        pub annotations: TextMap,
        /// The UDP port, of both the relay and its load balancer.
        #[schemars(range(min = 1), extend("x-default" = 41641))]
        pub port: Option<u16>,
        #[schemars(extend("enum" = ["SingleStack", "PreferDualStack", "RequireDualStack"]))]
        pub ip_family_policy: Option<String>,
        #[schemars(length(max = 2), extend("items" = {"type": "string", "enum": ["IPv4", "IPv6"]}))]
        pub ip_families: Vec<String>,
    }

    #[schemars(extend("required" = ["elasticIPs"]))]
    pub struct RelayAws {
        /// One for each replica, in order.
        #[serde(rename = "elasticIPs")]
        #[schemars(length(min = 1))]
        pub elastic_ips: Vec<ElasticIp>,
    }

    #[schemars(extend("required" = ["allocationID", "subnetID"]))]
    pub struct ElasticIp {
        #[serde(rename = "allocationID")]
        #[schemars(pattern(r"^eipalloc-[0-9a-f]+$"))]
        pub allocation_id: String,
        /// A public subnet in the zone where the replica runs.
        #[serde(rename = "subnetID")]
        #[schemars(pattern(r"^subnet-[0-9a-f]+$"))]
        pub subnet_id: String,
    }

    #[derive(serde::Serialize)]
    pub struct PeerRelayStatus {
        #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["replica", "address"]))]
        pub endpoints: Vec<RelayEndpoint>,
    }

    #[schemars(extend("required" = ["address", "port", "replica"]))]
    #[derive(serde::Serialize)]
    pub struct RelayEndpoint {
        pub replica: i32,
        pub address: String,
        pub port: i32,
    }
}
