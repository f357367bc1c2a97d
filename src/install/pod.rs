//! The Pod that runs tsk8s. It starts from a present Pod or from the default one, and only what must differ is edited.

use super::default_pod::default_pod;
use super::names::USER;
use super::{CredentialMount, Install, Mode, NAME, PROXY_NAME, sidecar};
use crate::api::names::label;
use crate::workloads::Labels;
use crate::workloads::parts::http_get;
use k8s_openapi::api::core::v1::{Container, ContainerPort, PodSpec, PodTemplateSpec, Probe};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Reconcile,
    Watch,
    ApiServerProxy,
}

impl Task {
    pub fn workload_name(self) -> &'static str {
        if self == Task::ApiServerProxy { PROXY_NAME } else { NAME }
    }

    pub fn labels(self) -> Labels {
        [(label::APP_NAME.into(), self.workload_name().into())].into()
    }

    fn args(self) -> Vec<String> {
        let args: &[&str] = match self {
            Task::Reconcile => &["reconcile", "--timeout=4m", "--settle=3m"],
            Task::Watch => &["watch"],
            Task::ApiServerProxy => &["apiserver-proxy"],
        };
        args.iter().map(|arg| arg.to_string()).collect()
    }
}

fn main_index(pod: &PodSpec) -> usize {
    pod.containers.iter().position(|container| container.name == NAME).unwrap_or_default()
}

pub fn main_container(pod: &PodSpec) -> Option<&Container> {
    pod.containers.get(main_index(pod))
}

fn probe(path: &str) -> Option<Probe> {
    Some(Probe { http_get: Some(http_get(path, IntOrString::String("metrics".into()))), ..Default::default() })
}

impl Install<'_> {
    /// The template for a workload that does not keep an existing Pod.
    fn first_template(&self) -> PodTemplateSpec {
        let inherited = self.inherited.as_ref().map(|official| &official.template);
        let found = inherited.or(self.present.template().filter(|_| self.keeps_present)).cloned();
        found.unwrap_or_else(|| PodTemplateSpec { metadata: None, spec: Some(default_pod(&self.settings.namespace)) })
    }

    /// Beside a CronJob the API server proxy has an identity of its own, unless federation ties it to the CronJob's.
    pub(super) fn proxy_account(&self) -> &str {
        let pod = self.first_template().spec.unwrap_or_default();
        let held = main_container(&pod).map(|main| CredentialMount::of(&pod, main)).unwrap_or_default();
        let is_federated = self.credentials.as_ref().unwrap_or(&held).is_federated();
        if self.mode == Mode::Cronjob && !is_federated { PROXY_NAME } else { self.account }
    }

    /// `own` is the template that the task's workload has now, if it is to be kept.
    pub(super) fn template(&self, task: Task, own: Option<&PodTemplateSpec>) -> PodTemplateSpec {
        let template = own.cloned().unwrap_or_else(|| self.first_template());
        let (mut metadata, mut pod) = (template.metadata.unwrap_or_default(), template.spec.unwrap_or_default());
        metadata.labels.get_or_insert_default().extend(task.labels());
        let index = main_index(&pod);
        let mut main = if pod.containers.is_empty() { Container::default() } else { pod.containers.remove(index) };
        if own.is_none() {
            Self::give_task(task, &mut pod, &mut main);
        }
        if let Some(image) = self.image {
            main.image = Some(image.into());
        }
        if let Some(credentials) = &self.credentials {
            credentials.add_to(&mut pod, &mut main);
        }
        // A variable would override the ConfigMap, where the new value goes.
        main.env.iter_mut().for_each(|env| env.retain(|variable| !self.is_given(&variable.name)));
        let account = if task == Task::ApiServerProxy { self.proxy_account() } else { self.account };
        // The API server repeats the name in an older field.
        (pod.service_account_name, pod.service_account) = (Some(account.into()), None);
        if task != Task::Reconcile && self.settings.apiserver_proxy.is_some() {
            self.add_sidecar(&mut pod, &mut main);
        } else {
            sidecar::remove(&mut pod, &mut main);
        }
        if let Some(security) = pod.security_context.as_mut().filter(|_| self.has_assigned_users) {
            for id in [&mut security.run_as_user, &mut security.run_as_group, &mut security.fs_group] {
                id.take_if(|id| *id == USER);
            }
        }
        pod.containers.insert(index.min(pod.containers.len()), main);
        PodTemplateSpec { metadata: Some(metadata), spec: Some(pod) }
    }

    fn give_task(task: Task, pod: &mut PodSpec, main: &mut Container) {
        main.args = Some(task.args());
        if task == Task::Reconcile {
            pod.restart_policy = Some("Never".into());
            (main.ports, main.liveness_probe, main.readiness_probe, main.startup_probe) = Default::default();
        } else {
            (pod.restart_policy, pod.active_deadline_seconds) = (None, None);
            let port = ContainerPort { name: Some("metrics".into()), container_port: 8080, ..Default::default() };
            (main.ports, main.liveness_probe, main.readiness_probe) =
                (Some(vec![port]), probe("/healthz"), probe("/readyz"));
        }
    }
}
