//! What is kept of the kinds that are trimmed to save memory.
//!
//! Trimming is a round trip through these types, and they are the only way to read a trimmed object. So a field that
//! a reader needs is kept by adding it here, and one that is not here cannot be read.

use super::{Entries, Object, Pairs, decode_entry, names};
use jiff::Timestamp;
use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

macro_rules! kept {
    ($($(#[$attribute:meta])* $visibility:vis struct $name:ident $fields:tt)*) => {$(
        #[derive(Default, Deserialize, Serialize)]
        #[serde(default, rename_all = "camelCase")]
        $(#[$attribute])*
        $visibility struct $name $fields
    )*};
}

kept! {
    /// The parts of a Service that matter for a backend. Most Services are nothing else to tsk8s.
    pub struct Backend {
        pub spec: BackendSpec,
    }

    pub struct BackendSpec {
        #[serde(rename = "clusterIP", skip_serializing_if = "Option::is_none")]
        cluster_ip: Option<String>,
        #[serde(rename = "clusterIPs", skip_serializing_if = "is_single_stack")]
        cluster_ips: Vec<String>,
        pub ports: Vec<BackendPort>,
        #[serde(skip_serializing_if = "Pairs::is_empty")]
        pub selector: Pairs,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub external_name: Option<String>,
        #[serde(rename = "externalIPs", skip_serializing_if = "Vec::is_empty")]
        external_ips: Vec<String>,
    }

    pub struct BackendPort {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub name: Option<String>,
        pub port: i32,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub node_port: Option<i32>,
        #[serde(skip_serializing_if = "is_tcp")]
        pub protocol: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub target_port: Option<IntOrString>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub app_protocol: Option<String>,
    }
}

fn is_tcp(protocol: &Option<String>) -> bool {
    protocol.as_ref().is_none_or(|protocol| protocol == "TCP")
}

fn is_single_stack(addresses: &[String]) -> bool {
    addresses.len() < 2
}

impl Backend {
    pub fn of(service: &Object) -> Option<Backend> {
        service.kept()
    }

    pub fn is_headless(&self) -> bool {
        self.spec.cluster_ip.as_deref() == Some("None")
    }

    /// Empty for a headless or ExternalName Service.
    pub fn cluster_ips(&self) -> Vec<String> {
        let BackendSpec { cluster_ip, cluster_ips, .. } = &self.spec;
        let all = if cluster_ips.is_empty() { Vec::from_iter(cluster_ip.clone()) } else { cluster_ips.clone() };
        all.into_iter().filter(|address| !matches!(address.as_str(), "" | "None")).collect()
    }
}

kept! {
    pub struct Pod {
        pub spec: PodSpec,
        pub status: PodStatus,
    }

    pub struct PodSpec {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub readiness_gates: Vec<core::PodReadinessGate>,
        pub containers: Vec<PodContainer>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub init_containers: Vec<Named>,
        pub service_account_name: String,
    }

    pub struct Named {
        pub name: String,
    }

    pub struct PodContainer {
        pub name: String,
        pub image: String,
        /// The variable by which the official operator is known, if it is there.
        #[serde(rename = "env", deserialize_with = "official_variable", skip_serializing_if = "Vec::is_empty")]
        pub official_env: Vec<Named>,
    }

    pub struct PodStatus {
        pub phase: String,
        #[serde(rename = "podIPs")]
        pod_ips: Vec<core::PodIP>,
        conditions: Vec<core::PodCondition>,
        pub init_container_statuses: Vec<ContainerStatus>,
        pub container_statuses: Vec<ContainerStatus>,
    }

    pub struct ContainerStatus {
        pub name: String,
        pub state: ContainerState,
        pub last_state: ContainerState,
        pub restart_count: u32,
    }

    pub struct ContainerState {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub waiting: Option<core::ContainerStateWaiting>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub terminated: Option<Termination>,
    }

    pub struct Termination {
        pub exit_code: i32,
        pub reason: String,
        pub finished_at: Option<Timestamp>,
    }
}

fn official_variable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Named>, D::Error> {
    let all = Option::<Vec<Named>>::deserialize(deserializer)?.unwrap_or_default();
    Ok(all.into_iter().filter(|variable| variable.name == names::OFFICIAL_VARIABLE).collect())
}

impl Pod {
    pub fn of(pod: &Object) -> Option<Pod> {
        pod.kept()
    }

    pub fn addresses(&self) -> Vec<String> {
        self.status.pod_ips.iter().map(|entry| entry.ip.clone()).collect()
    }

    pub fn condition(&self, name: &str) -> Option<&core::PodCondition> {
        self.status.conditions.iter().find(|condition| condition.type_ == name)
    }

    pub fn has_condition(&self, name: &str) -> bool {
        self.condition(name).is_some_and(|condition| condition.status == "True")
    }
}

/// A StatefulSet or Deployment.
#[derive(Deserialize, Serialize)]
pub struct Workload<Spec = WorkloadSpec> {
    pub spec: Spec,
    #[serde(default)]
    pub status: WorkloadStatus,
}

kept! {
    pub struct WorkloadSpec {
        pub replicas: Option<u32>,
        pub selector: LabelSelector,
        pub update_strategy: apps::StatefulSetUpdateStrategy,
        pub template: Template,
    }

    pub struct Template {
        pub spec: TemplateSpec,
    }

    pub struct TemplateSpec {
        containers: Vec<Container>,
        pub init_containers: Vec<Named>,
        pub service_account_name: String,
        pub security_context: PodSecurity,
        pub termination_grace_period_seconds: Option<i64>,
    }

    pub struct PodSecurity {
        pub sysctls: Vec<core::Sysctl>,
    }

    /// Not k8s-openapi's, which refuses `cpu: 1` until the API server has respelt it.
    pub struct Container {
        pub name: String,
        pub image: String,
        pub env: Vec<core::EnvVar>,
        pub env_from: Option<Value>,
    }

    pub struct WorkloadStatus {
        pub ready_replicas: u32,
        /// `None` until its controller has seen it.
        pub observed_generation: Option<i64>,
        /// The revision of a StatefulSet's current template, as its Pods' labels name it.
        pub update_revision: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub conditions: Vec<apps::DeploymentCondition>,
    }
}

impl Workload {
    pub fn of(workload: &Object) -> Option<Workload> {
        workload.kept()
    }

    /// What trimming leaves: all of the spec, since that is compared with what is wanted.
    pub fn with_whole_spec(workload: &Object) -> Option<Workload<Box<serde_json::value::RawValue>>> {
        workload.kept()
    }

    pub fn containers(self) -> impl Iterator<Item = Container> {
        self.spec.template.spec.containers.into_iter()
    }
}

kept! {
    pub struct Node {
        pub status: NodeStatus,
    }

    pub struct NodeStatus {
        pub addresses: Vec<core::NodeAddress>,
    }

    /// An EndpointSlice of a user's Service.
    pub struct BackendSlice {
        endpoints: Option<Vec<BackendEndpoint>>,
    }

    struct BackendEndpoint {
        conditions: EndpointConditions,
    }

    struct EndpointConditions {
        ready: Option<bool>,
    }

    pub struct ServiceAccount {
        pub image_pull_secrets: Vec<core::LocalObjectReference>,
    }

    /// A Secret with a certificate for a Gateway.
    pub struct TlsSecret {
        data: KeyPair,
    }

    struct KeyPair {
        #[serde(rename = "tls.crt")]
        chain: String,
        #[serde(rename = "tls.key")]
        key: String,
    }

    /// A ConfigMap that may hold certificate authorities for a Gateway.
    pub struct CaBundle {
        data: Authorities,
    }

    struct Authorities {
        #[serde(rename = "ca.crt")]
        pem: String,
    }

    /// A Secret that is no child, and so is read only for a Tailnet's credentials or the operator's own node.
    pub struct Secret {
        data: Entries,
    }
}

impl Node {
    pub fn of(node: &Object) -> Option<Node> {
        node.kept()
    }
}

impl TlsSecret {
    pub fn of(secret: &Object) -> Option<TlsSecret> {
        secret.kept()
    }

    /// The chain, and then the key.
    pub fn pem(&self) -> String {
        let [chain, key] = [&self.data.chain, &self.data.key].map(|entry| decode_entry(entry));
        format!("{}\n{}\n", without_mark(&chain), without_mark(&key))
    }
}

impl CaBundle {
    pub fn of(config_map: &Object) -> Option<CaBundle> {
        config_map.kept()
    }

    pub fn pem(&self) -> String {
        format!("{}\n", without_mark(&self.data.pem))
    }
}

/// Without the byte order mark or the whitespace that `echo` or an editor adds.
fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

impl ServiceAccount {
    pub fn of(account: &Object) -> Option<ServiceAccount> {
        account.kept()
    }
}

impl BackendSlice {
    pub fn of(slice: &Object) -> Option<BackendSlice> {
        slice.kept()
    }

    /// Kubernetes takes an unknown state for ready.
    pub fn has_ready_endpoint(&self) -> bool {
        self.endpoints.iter().flatten().any(|endpoint| endpoint.conditions.ready != Some(false))
    }
}

const CLIENT_ID: &str = "client_id";
const CLIENT_SECRET: &str = "client_secret";
const AUDIENCE: &str = "audience";
const CURRENT_PROFILE: &str = "_current-profile";

impl Secret {
    pub fn of(secret: &Object) -> Option<Secret> {
        let mut secret: Secret = secret.kept()?;
        let is_read = |name: &str| [CLIENT_ID, CLIENT_SECRET, AUDIENCE, CURRENT_PROFILE].contains(&name);
        secret.data.retain(|name, _| is_read(name) || name.starts_with("profile-"));
        Some(secret)
    }

    fn entry(&self, name: &str) -> Option<String> {
        let text = decode_entry(self.data.get(name)?);
        let text = without_mark(&text);
        if text.is_empty() { None } else { Some(text.to_owned()) }
    }

    pub fn client_id(&self) -> Option<String> {
        self.entry(CLIENT_ID)
    }

    pub fn client_secret(&self) -> Option<String> {
        self.entry(CLIENT_SECRET)
    }

    pub fn audience(&self) -> Option<String> {
        self.entry(AUDIENCE)
    }

    /// tailscaled's current profile, as JSON.
    pub fn profile(&self) -> Option<String> {
        self.entry(&self.entry(CURRENT_PROFILE)?)
    }
}
