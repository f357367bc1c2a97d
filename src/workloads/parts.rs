//! Short ways to make the small Kubernetes values that recur across kinds.

use super::{Child, Labels};
use crate::api::Key;
use crate::json::unless_empty;
use crate::text::unless_blank;
use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, Container, EnvVar, EnvVarSource, HTTPGetAction, KeyToPath, ObjectFieldSelector,
    ResourceRequirements, SecretVolumeSource, Service, ServicePort, ServiceSpec, Volume,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

/// The API's numbers are signed, and a CRD's bounds keep ours within them.
pub fn int32(number: impl TryInto<i32>) -> i32 {
    number.try_into().unwrap_or(i32::MAX)
}

pub fn selecting(labels: Labels) -> LabelSelector {
    LabelSelector { match_labels: Some(labels), match_expressions: None }
}

pub fn container(name: &str, image: &str, env: Vec<EnvVar>) -> Container {
    Container { name: name.into(), image: Some(image.into()), env: unless_empty(env), ..Default::default() }
}

pub fn requests(cpu: &str, memory: &str) -> ResourceRequirements {
    let amounts = [("cpu", cpu), ("memory", memory)].map(|(name, amount)| (name.into(), Quantity(amount.into())));
    ResourceRequirements { requests: Some(amounts.into()), ..Default::default() }
}

pub fn env(name: &str, value: &str) -> EnvVar {
    EnvVar { name: name.into(), value: unless_blank(value).map(str::to_owned), value_from: None }
}

pub fn config_dir_env() -> EnvVar {
    env("TS_EXPERIMENTAL_VERSIONED_CONFIG_DIR", "/etc/tsconfig/$(POD_NAME)")
}

/// The variables that the kubelet fills in.
#[derive(Clone, Copy)]
pub enum Downward {
    Name,
    Uid,
    Ip,
    Ips,
}

impl Downward {
    pub fn env(self) -> EnvVar {
        let (name, path) = match self {
            Downward::Name => ("POD_NAME", "metadata.name"),
            Downward::Uid => ("POD_UID", "metadata.uid"),
            Downward::Ip => ("POD_IP", "status.podIP"),
            Downward::Ips => ("POD_IPS", "status.podIPs"),
        };
        let field_ref = Some(ObjectFieldSelector { field_path: path.into(), api_version: None });
        EnvVar { name: name.into(), value: None, value_from: Some(EnvVarSource { field_ref, ..Default::default() }) }
    }
}

/// The whole Secret, or one entry of it.
pub fn secret_volume(name: &str, secret: &str, entry: Option<&str>) -> Volume {
    let items = entry.map(|entry| vec![KeyToPath { key: entry.into(), path: entry.into(), mode: None }]);
    let source = SecretVolumeSource { secret_name: Some(secret.into()), items, ..Default::default() };
    Volume { name: name.into(), secret: Some(source), ..Default::default() }
}

pub fn config_map_volume(name: &str) -> Volume {
    let source = ConfigMapVolumeSource { name: name.into(), ..Default::default() };
    Volume { name: name.into(), config_map: Some(source), ..Default::default() }
}

pub fn empty_volume(name: &str) -> Volume {
    Volume { name: name.into(), empty_dir: Some(Default::default()), ..Default::default() }
}

pub fn http_get(path: &str, port: IntOrString) -> HTTPGetAction {
    HTTPGetAction { path: Some(path.into()), port, ..Default::default() }
}

pub fn service_port(name: &str, protocol: &str, port: i32, target: i32) -> ServicePort {
    ServicePort {
        name: Some(name.into()),
        protocol: Some(protocol.into()),
        port,
        target_port: Some(IntOrString::Int(target)),
        ..Default::default()
    }
}

pub fn service(key: Key, labels: &Labels, spec: ServiceSpec) -> Child {
    Child::new(key, labels, &Service { spec: Some(spec), ..Default::default() })
}
