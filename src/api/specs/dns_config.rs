use super::common::*;

api_struct! {
    /// A nameserver that resolves ts.net names to the cluster's proxies. A cluster has at most one.
    #[schemars(extend("required" = ["nameserver"]))]
    pub struct DnsConfigSpec {
        pub nameserver: Nameserver,
    }

    pub struct Nameserver {
        pub image: NameserverImage,
        pub service: NameserverService,
        pub pod: NameserverPod,
        /// Left out, it is 1.
        pub replicas: Option<u32>,
    }

    /// Left out, it is tailscale/k8s-nameserver:stable.
    pub struct NameserverImage {
        pub repo: String,
        pub tag: String,
    }

    pub struct NameserverService {
        /// A fixed address, for the cluster DNS's stub domain to point at.
        #[serde(rename = "clusterIP")]
        pub cluster_ip: String,
    }

    /// Fields for the nameserver's Pod, with the meaning that they have there.
    pub struct NameserverPod {
        pub tolerations: Tolerations,
        pub affinity: Affinity,
        pub node_selector: TextMap,
        pub image_pull_secrets: PullSecrets,
    }

    #[derive(serde::Serialize)]
    pub struct DnsConfigStatus {
        pub nameserver: NameserverStatus,
    }

    #[derive(serde::Serialize)]
    pub struct NameserverStatus {
        /// The address to which the cluster's DNS should forward ts.net.
        pub ip: String,
    }
}
