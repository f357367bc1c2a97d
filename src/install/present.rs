//! The workloads of an installation, as they are in the cluster.

use super::{Mode, NAME, PROXY_NAME};
use crate::api::names::label;
use crate::api::{Key, Kind, Object};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::CronJob;
use k8s_openapi::api::core::v1::PodTemplateSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::de::DeserializeOwned;

#[derive(Debug, thiserror::Error)]
#[error("{0} cannot be read: {1}")]
pub struct Unfit(Key, serde_json::Error);

pub fn typed<T: DeserializeOwned>(object: &Object) -> Result<T, Unfit> {
    serde_json::from_value(object.to_value()).map_err(|error| Unfit(object.key.clone(), error))
}

#[derive(Clone, Default)]
pub struct Present {
    pub cron_job: Option<CronJob>,
    pub operator: Option<Deployment>,
    /// The API server proxy beside a CronJob.
    pub proxy: Option<Deployment>,
    /// They could not be read, so any of them may exist.
    pub is_unread: bool,
}

impl Present {
    pub fn keys(namespace: &str) -> [Key; 3] {
        [(Kind::CronJob, NAME), (Kind::Deployment, NAME), (Kind::Deployment, PROXY_NAME)]
            .map(|(kind, name)| kind.key(namespace, name))
    }

    /// From what was found under [`Present::keys`].
    pub fn of(objects: &[Object]) -> Result<Present, Unfit> {
        let mut present = Present::default();
        for object in objects {
            match (object.key.kind, object.name()) {
                (Kind::CronJob, _) => present.cron_job = Some(typed(object)?),
                (_, NAME) => present.operator = Some(typed(object)?),
                _ => present.proxy = Some(typed(object)?),
            }
        }
        Ok(present)
    }

    pub fn is_scheduled(&self) -> bool {
        self.cron_job.as_ref().is_some_and(|job| job.spec.as_ref().is_none_or(|spec| spec.suspend != Some(true)))
    }

    pub fn is_watching(&self) -> bool {
        self.operator.as_ref().is_some_and(has_replicas)
    }

    pub fn has_running_proxy(&self) -> bool {
        self.proxy.as_ref().is_some_and(has_replicas)
    }

    /// The one that runs, or else the one that is stopped. An operator counts before a CronJob.
    pub fn mode(&self) -> Option<Mode> {
        if self.operator.is_some() && (self.is_watching() || !self.is_scheduled()) {
            Some(Mode::Operator)
        } else {
            self.cron_job.as_ref().map(|_| Mode::Cronjob)
        }
    }

    /// The metadata and the Pod of a mode's workload.
    fn parts(&self, mode: Mode) -> Option<(&ObjectMeta, &PodTemplateSpec)> {
        match mode {
            Mode::Operator => self.operator.as_ref().and_then(|it| Some((&it.metadata, &it.spec.as_ref()?.template))),
            Mode::Cronjob => {
                let job = self.cron_job.as_ref()?;
                Some((&job.metadata, &job.spec.as_ref()?.job_template.spec.as_ref()?.template))
            }
            Mode::Ci => None,
        }
    }

    pub fn metadata(&self) -> Option<&ObjectMeta> {
        Some(self.parts(self.mode()?)?.0)
    }

    pub fn template(&self) -> Option<&PodTemplateSpec> {
        Some(self.parts(self.mode()?)?.1)
    }

    pub fn account(&self) -> Option<&str> {
        self.template()?.spec.as_ref()?.service_account_name.as_deref()
    }

    pub fn helm_release(&self) -> Option<&str> {
        self.metadata()?.annotations.as_ref()?.get("meta.helm.sh/release-name").map(String::as_str)
    }
}

fn has_replicas(deployment: &Deployment) -> bool {
    deployment.spec.as_ref().is_none_or(|spec| spec.replicas != Some(0))
}

/// The labels and annotations that a person chose, without those that tools keep for themselves.
pub(super) fn chosen_metadata(held: &ObjectMeta) -> ObjectMeta {
    const TOOLS: [&str; 6] = [
        "kubectl.kubernetes.io/",
        "deployment.kubernetes.io/",
        "meta.helm.sh/",
        "argocd.argoproj.io/tracking-id",
        "helm.toolkit.fluxcd.io/",
        label::APP_MANAGER,
    ];
    let chosen = |map: &Option<crate::workloads::Labels>| {
        let mut map = map.clone()?;
        map.retain(|name, _| !TOOLS.iter().any(|tool| name.starts_with(tool)));
        crate::json::unless_empty(map)
    };
    ObjectMeta { labels: chosen(&held.labels), annotations: chosen(&held.annotations), ..Default::default() }
}
