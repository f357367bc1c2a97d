//! The CronJob and the Deployments that run tsk8s.

use super::options::PROXY_NAME;
use super::{Install, Mode};
use crate::api::Kind;
use crate::api::names::label;
use crate::proxy::Labels;
use crate::proxy::parts::{self, empty_volume, env, http_get, requests, selecting};
use k8s_openapi::api::apps::v1::{Deployment, DeploymentSpec, DeploymentStrategy};
use k8s_openapi::api::batch::v1::{CronJob, CronJobSpec, JobSpec, JobTemplateSpec};
use k8s_openapi::api::core::v1::{
    Capabilities, Container, ContainerPort, EnvVar, PodSecurityContext, PodSpec, PodTemplateSpec, Probe,
    SeccompProfile, SecurityContext, Sysctl, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::Value;

const USER: i64 = 65532;
const SOCKET_FOLDER: &str = "/var/run/tailscale";

fn container(
    name: &str,
    image: &str,
    args: Vec<String>,
    variables: Vec<EnvVar>,
    mounts: Vec<VolumeMount>,
) -> Container {
    let security = SecurityContext {
        allow_privilege_escalation: Some(false),
        read_only_root_filesystem: Some(true),
        capabilities: Some(Capabilities { drop: Some(vec!["ALL".into()]), add: None }),
        ..Default::default()
    };
    Container {
        args: Some(args),
        volume_mounts: Some(mounts),
        resources: Some(requests("10m", "32Mi")),
        security_context: Some(security),
        ..parts::container(name, image, variables)
    }
}

fn pod_labels(name: &str) -> Labels {
    [(label::APP_NAME.into(), name.into())].into()
}

fn template(name: &str, pod: PodSpec) -> PodTemplateSpec {
    PodTemplateSpec {
        metadata: Some(ObjectMeta { labels: Some(pod_labels(name)), ..Default::default() }),
        spec: Some(pod),
    }
}

fn probe(path: &str) -> Option<Probe> {
    Some(Probe { http_get: Some(http_get(path, IntOrString::String("metrics".into()))), ..Default::default() })
}

impl Install<'_> {
    pub(super) fn workloads(&self) -> Vec<Value> {
        let has_proxy = self.settings.apiserver_proxy.is_some();
        match self.mode {
            Mode::Ci => Vec::new(),
            Mode::Operator => vec![self.deployment("tsk8s", self.account, "watch", has_proxy)],
            Mode::Cronjob if has_proxy => {
                vec![self.cron_job(), self.deployment(PROXY_NAME, self.proxy_account(), "apiserver-proxy", true)]
            }
            Mode::Cronjob => vec![self.cron_job()],
        }
    }

    fn main_container(&self, args: &[&str]) -> Container {
        let mut variables = vec![env("OPERATOR_NAMESPACE", &self.settings.namespace)];
        variables.extend(self.credentials.env.clone());
        let args = args.iter().map(|arg| arg.to_string()).collect();
        container("tsk8s", self.image, args, variables, self.credentials.mounts.clone())
    }

    fn pod(&self, account: &str, main: Container) -> PodSpec {
        let security = PodSecurityContext {
            run_as_non_root: Some(true),
            run_as_user: Some(USER),
            run_as_group: Some(USER),
            fs_group: Some(USER),
            seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None }),
            ..Default::default()
        };
        PodSpec {
            service_account_name: Some(account.into()),
            security_context: Some(security),
            containers: vec![main],
            volumes: Some(self.credentials.volumes.clone()),
            ..Default::default()
        }
    }

    fn cron_job(&self) -> Value {
        let pod = self.pod(self.account, self.main_container(&["reconcile", "--timeout=4m", "--settle=3m"]));
        let job = JobSpec {
            active_deadline_seconds: Some(300),
            backoff_limit: Some(0),
            template: template("tsk8s", PodSpec { restart_policy: Some("Never".into()), ..pod }),
            ..Default::default()
        };
        let spec = CronJobSpec {
            schedule: self.schedule.into(),
            concurrency_policy: Some("Forbid".into()),
            starting_deadline_seconds: Some(120),
            successful_jobs_history_limit: Some(1),
            failed_jobs_history_limit: Some(3),
            job_template: JobTemplateSpec { spec: Some(job), metadata: None },
            ..Default::default()
        };
        self.manifest(Kind::CronJob, "tsk8s", &CronJob { spec: Some(spec), ..Default::default() })
    }

    fn deployment(&self, name: &str, account: &str, command: &str, has_proxy: bool) -> Value {
        let main = Container {
            ports: Some(vec![ContainerPort {
                name: Some("metrics".into()),
                container_port: 8080,
                ..Default::default()
            }]),
            liveness_probe: probe("/healthz"),
            readiness_probe: probe("/readyz"),
            ..self.main_container(&[command])
        };
        let mut pod = self.pod(account, main);
        if has_proxy {
            self.add_tailscaled(&mut pod);
        }
        // Replicas cannot share a tailnet node.
        let (replicas, strategy) = if has_proxy { (1, "Recreate") } else { (2, "RollingUpdate") };
        let spec = DeploymentSpec {
            replicas: Some(replicas),
            strategy: Some(DeploymentStrategy { type_: Some(strategy.into()), rolling_update: None }),
            selector: selecting(pod_labels(name)),
            template: template(name, pod),
            ..Default::default()
        };
        self.manifest(Kind::Deployment, name, &Deployment { spec: Some(spec), ..Default::default() })
    }

    fn add_tailscaled(&self, pod: &mut PodSpec) {
        let socket = VolumeMount { name: "tailscaled".into(), mount_path: SOCKET_FOLDER.into(), ..Default::default() };
        pod.volumes.get_or_insert_default().push(empty_volume(&socket.name));
        pod.containers[0].volume_mounts.get_or_insert_default().push(socket.clone());
        let args = vec![
            "--tun=userspace-networking".to_owned(),
            format!("--state=kube:{}", self.settings.operator_secret),
            format!("--statedir={SOCKET_FOLDER}"),
            format!("--socket={SOCKET_FOLDER}/tailscaled.sock"),
        ];
        let variables = vec![env("TS_LOGS_DIR", SOCKET_FOLDER)];
        let sidecar = container("tailscaled", &self.settings.proxy_image, args, variables, vec![socket]);
        pod.containers.push(Container { command: Some(vec!["tailscaled".into()]), ..sidecar });
        // tailscaled hands the tailnet's port 443 to the same port on loopback.
        let low_ports = Sysctl { name: "net.ipv4.ip_unprivileged_port_start".into(), value: "443".into() };
        pod.security_context.get_or_insert_default().sysctls = Some(vec![low_ports]);
    }
}
