//! Pod templates, and the workloads around them. Any change to their output restarts users' proxies.

use super::parts::{Downward, container, env, int32, requests, secret_volume, selecting};
use super::replicas::Replica;
use super::{Child, Labels};
use crate::api::Key;
use crate::json::drop_nulls;
use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1::{
    Container, ContainerPort, EnvVar, PodSpec, PodTemplateSpec, SecurityContext, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;
use serde_json::Value;

/// Where a proxy serves its health checks and metrics.
pub const LOCAL_PORT: i32 = 9002;
/// The init container that only a Pod which routes packets in the kernel has.
pub const SYSCTLER: &str = "sysctler";

/// A Pod with a main container, and at most one more and one init container.
#[derive(Default)]
pub struct Pod {
    pub meta: ObjectMeta,
    /// Without the containers.
    pub spec: PodSpec,
    pub main: Container,
    /// It gets the security context and the resources that a user gives `main`.
    pub second: Option<Container>,
    pub init: Option<Container>,
    pub unread: UnreadFields,
}

/// Users' fields that go into the Pod as JSON, so that the subfields of a newer Kubernetes survive. Null is unset.
#[derive(Default)]
pub struct UnreadFields {
    pub affinity: Value,
    pub security_context: Value,
    pub image_pull_secrets: Value,
    pub tolerations: Value,
    pub topology_spread_constraints: Value,
    pub dns_config: Value,
    pub main: UnreadContainerFields,
    pub init: UnreadContainerFields,
}

#[derive(Clone, Default)]
pub struct UnreadContainerFields {
    pub security_context: Value,
    /// Each of its fields, such as `requests`, replaces ours.
    pub resources: Value,
}

fn set_unless_null(object: &mut Value, name: &str, value: Value) {
    if !value.is_null() {
        object[name] = value;
    }
}

impl UnreadFields {
    fn lay_over(self, pod: &mut Value) {
        set_unless_null(pod, "affinity", self.affinity);
        set_unless_null(pod, "securityContext", self.security_context);
        set_unless_null(pod, "imagePullSecrets", self.image_pull_secrets);
        set_unless_null(pod, "tolerations", self.tolerations);
        set_unless_null(pod, "topologySpreadConstraints", self.topology_spread_constraints);
        set_unless_null(pod, "dnsConfig", self.dns_config);
        for (list, fields) in [("containers", self.main), ("initContainers", self.init)] {
            for container in pod.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                let UnreadContainerFields { security_context, resources } = fields.clone();
                set_unless_null(container, "securityContext", security_context);
                match (container.get_mut("resources"), resources) {
                    (Some(Value::Object(ours)), Value::Object(theirs)) => ours.extend(theirs),
                    (_, theirs) => set_unless_null(container, "resources", theirs),
                }
            }
        }
        drop_nulls(pod);
    }
}

impl Pod {
    pub fn new(account: &str, main: Container) -> Pod {
        Pod {
            spec: PodSpec { service_account_name: Some(account.into()), ..Default::default() },
            main,
            ..Pod::default()
        }
    }

    /// The Pod of a proxy that runs containerboot. With `kernel` it routes packets, and so is privileged.
    pub fn of_proxy(image: &str, account: &str, kernel: bool, more_env: Vec<EnvVar>) -> Pod {
        let privileged = kernel.then(|| SecurityContext { privileged: Some(true), ..Default::default() });
        let userspace = env("TS_USERSPACE", if kernel { "false" } else { "true" });
        let first = [userspace, Downward::Ip.env(), Downward::Name.env(), Downward::Uid.env()];
        let main = Container {
            image_pull_policy: Some("Always".into()),
            security_context: privileged.clone(),
            resources: Some(requests("1m", "1Mi")),
            ..container("tailscale", image, first.into_iter().chain(more_env).collect())
        };
        let mut pod = Pod::new(account, main);
        if kernel {
            // The script is part of the Pod template, so any other spelling would restart adopted proxies.
            let forwarding = "sysctl -w net.ipv4.ip_forward=1 && if sysctl net.ipv6.conf.all.forwarding; then sysctl -w net.ipv6.conf.all.forwarding=1; fi";
            pod.init = Some(Container {
                command: Some(vec!["/bin/sh".into(), "-c".into()]),
                args: Some(vec![forwarding.into()]),
                security_context: privileged,
                ..container(SYSCTLER, image, Vec::new())
            });
        }
        pod
    }

    pub fn add_env(&mut self, name: &str, value: &str) {
        self.main.env.get_or_insert_default().push(env(name, value));
    }

    /// The effective value of a variable, which is the last one if it is set twice.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let last = self.main.env.iter().flatten().rfind(|variable| variable.name == name)?;
        Some(last.value.as_deref().unwrap_or_default())
    }

    pub fn add_port(&mut self, name: &str, protocol: &str, port: i32) {
        let port = ContainerPort {
            name: Some(name.into()),
            protocol: Some(protocol.into()),
            container_port: port,
            ..Default::default()
        };
        self.main.ports.get_or_insert_default().push(port);
    }

    pub fn mount(&mut self, volume: Volume, path: &str) {
        self.add_mount(volume, path, None);
    }

    pub fn mount_read_only(&mut self, volume: Volume, path: &str) {
        self.add_mount(volume, path, Some(true));
    }

    fn add_mount(&mut self, volume: Volume, path: &str, read_only: Option<bool>) {
        let mount = VolumeMount { name: volume.name.clone(), mount_path: path.into(), read_only, ..Default::default() };
        self.main.volume_mounts.get_or_insert_default().push(mount);
        self.spec.volumes.get_or_insert_default().push(volume);
    }

    /// Mounts each replica's config where `parts::config_dir_env` points for it.
    pub fn mount_configs(&mut self, replicas: &[Replica]) {
        for replica in replicas {
            let volume =
                secret_volume(&format!("tailscaledconfig-{}", replica.ordinal), &replica.key_secret.name, None);
            self.mount_read_only(volume, &format!("/etc/tsconfig/{}", replica.state_secret.name));
        }
    }

    /// `workload` makes the StatefulSet or Deployment that has this Pod as its template.
    pub fn into_child<T: Serialize>(
        self,
        key: Key,
        labels: &Labels,
        workload: impl FnOnce(PodTemplateSpec) -> T,
    ) -> Child {
        let containers = [self.main].into_iter().chain(self.second).collect();
        let spec = PodSpec { containers, init_containers: self.init.map(|init| vec![init]), ..self.spec };
        let mut child =
            Child::new(key, labels, &workload(PodTemplateSpec { metadata: Some(self.meta), spec: Some(spec) }));
        self.unread.lay_over(&mut child.value["spec"]["template"]["spec"]);
        child
    }
}

pub struct StatefulSet {
    pub key: Key,
    pub labels: Labels,
    pub annotations: Labels,
    pub replicas: usize,
    pub selector: Labels,
    pub service_name: Option<String>,
    pub pod: Pod,
}

impl StatefulSet {
    /// One that selects its Pods by its own labels.
    pub fn new(key: Key, labels: &Labels, replicas: usize, mut pod: Pod) -> StatefulSet {
        pod.meta.labels = Some(labels.clone());
        let (selector, annotations) = (labels.clone(), Labels::new());
        StatefulSet { key, labels: labels.clone(), annotations, replicas, selector, service_name: None, pod }
    }

    pub fn into_child(self) -> Child {
        let workload = |template| apps::StatefulSet {
            spec: Some(apps::StatefulSetSpec {
                replicas: Some(int32(self.replicas)),
                selector: selecting(self.selector),
                service_name: self.service_name,
                template,
                ..Default::default()
            }),
            ..Default::default()
        };
        self.pod.into_child(self.key, &self.labels, workload).annotated(&self.annotations)
    }
}
