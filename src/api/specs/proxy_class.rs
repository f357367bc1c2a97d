use super::common::*;
use k8s_openapi::api::core::v1 as core;
use serde_json::{Value, json};

fn label_values() -> Value {
    json!({"type": "string", "maxLength": 63, "pattern": "^(([a-zA-Z0-9][-._a-zA-Z0-9]*)?[a-zA-Z0-9])?$"})
}

api_struct! {
    /// Settings laid over the proxies of every resource that names this class.
    pub struct ProxyClassSpec {
        pub stateful_set: ClassStatefulSet,
        pub metrics: Option<Metrics>,
        pub tailscale: Option<TailscaleOptions>,
        /// Get untrusted test certificates, which have far higher rate limits.
        pub use_lets_encrypt_staging_environment: bool,
        pub static_endpoints: Option<StaticEndpoints>,
        #[serde(skip)]
        pub name: String,
        // Of the name and the whole spec.
        #[serde(skip)]
        pub digest: String,
        // From its annotation.
        #[serde(skip)]
        pub unprivileged: Option<bool>,
    }

    /// Serves Prometheus metrics on port 9002, behind a Service. Not for standalone egress proxies.
    #[schemars(extend("required" = ["enable"], "x-kubernetes-validations" = [{
        "rule": "self.enable || !has(self.serviceMonitor) || !self.serviceMonitor.enable",
        "message": "a ServiceMonitor needs metrics: set metrics.enable to true",
    }]))]
    pub struct Metrics {
        pub enable: bool,
        pub service_monitor: ServiceMonitor,
    }

    /// Has the Prometheus operator scrape the metrics. Its CRD must be installed.
    #[schemars(extend("required" = ["enable"]))]
    pub struct ServiceMonitor {
        pub enable: bool,
        #[schemars(extend("additionalProperties" = label_values()))]
        pub labels: TextMap,
    }

    pub struct TailscaleOptions {
        /// Use the subnet routes that other nodes advertise.
        pub accept_routes: bool,
    }

    /// Makes a ProxyGroup's replicas directly reachable at Nodes' external addresses.
    #[schemars(extend("required" = ["nodePort"]))]
    pub struct StaticEndpoints {
        pub node_port: NodePorts,
    }

    #[schemars(extend("required" = ["ports"]))]
    pub struct NodePorts {
        /// The ports to draw from, one for each replica.
        #[schemars(length(min = 1))]
        pub ports: Vec<PortRange>,
        /// Labels of the Nodes whose addresses are advertised. Empty means all Nodes.
        pub selector: TextMap,
    }

    #[schemars(extend("required" = ["port"]))]
    pub struct PortRange {
        pub port: i64,
        /// The last port of the range, if it is more than one.
        pub end_port: i64,
    }

    /// Additions to the StatefulSet. The labels that tsk8s sets cannot be overridden.
    pub struct ClassStatefulSet {
        #[schemars(extend("additionalProperties" = label_values()))]
        pub labels: TextMap,
        pub annotations: TextMap,
        pub pod: Option<ClassPod>,
    }

    /// Fields for the proxy's Pod, with the meaning that they have there.
    pub struct ClassPod {
        #[schemars(extend("additionalProperties" = label_values()))]
        pub labels: TextMap,
        pub annotations: TextMap,
        pub affinity: Affinity,
        /// The proxy's main container.
        pub tailscale_container: Option<ClassContainer>,
        /// The init container that turns on IP forwarding.
        pub tailscale_init_container: Option<ClassContainer>,
        pub security_context: PodSecurity,
        pub image_pull_secrets: PullSecrets,
        pub node_name: String,
        pub node_selector: TextMap,
        pub tolerations: Tolerations,
        pub topology_spread_constraints: Native<Vec<core::TopologySpreadConstraint>>,
        pub priority_class_name: String,
        #[schemars(extend("enum" = ["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]))]
        pub dns_policy: String,
        pub dns_config: Native<core::PodDNSConfig>,
    }

    pub struct ClassContainer {
        /// Appended to the container's variables, so a repeated name overrides the built-in value.
        pub env: Vec<Variable>,
        pub image: String,
        pub image_pull_policy: Option<PullPolicy>,
        pub resources: Resources,
        pub security_context: ContainerSecurity,
        pub debug: Option<DebugEndpoints>,
        /// For ProxyGroups. It probes /livez, or with an image before v1.106 the port alone.
        pub liveness_probe: Option<Probe>,
        /// For ProxyGroups. It probes /readyz, or /healthz with an image before v1.106.
        pub readiness_probe: Option<Probe>,
    }

    /// tailscaled's debug endpoints on port 9001. Left out, they follow `metrics.enable`.
    pub struct DebugEndpoints {
        pub enable: bool,
    }

    pub struct Probe {
        pub initial_delay_seconds: u32,
        #[schemars(range(min = 1), extend("x-default" = 10))]
        pub period_seconds: Option<u32>,
        /// By default 5 for liveness and 1 for readiness.
        #[schemars(range(min = 1))]
        pub timeout_seconds: Option<u32>,
        #[schemars(range(min = 1), extend("x-default" = 3))]
        pub failure_threshold: Option<u32>,
    }
}

impl PortRange {
    pub fn ports(&self) -> std::ops::RangeInclusive<i64> {
        self.port..=if self.end_port == 0 { self.port } else { self.end_port }
    }
}

impl ProxyClassSpec {
    pub fn container(&self) -> Option<&ClassContainer> {
        self.stateful_set.pod.as_ref()?.tailscale_container.as_ref()
    }

    pub fn has_metrics(&self) -> bool {
        self.metrics.as_ref().is_some_and(|metrics| metrics.enable)
    }

    pub fn accepts_routes(&self) -> bool {
        self.tailscale.as_ref().is_some_and(|options| options.accept_routes)
    }
}
