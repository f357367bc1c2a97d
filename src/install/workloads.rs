//! The CronJob and the Deployments that run tsk8s.

use super::pod::Task;
use super::present::chosen_metadata;
use super::{Install, Mode, NAME, PROXY_NAME, has_sidecar};
use crate::api::Kind;
use crate::api::names::label;
use crate::workloads::parts::selecting;
use k8s_openapi::api::apps::v1::{Deployment, DeploymentSpec, DeploymentStrategy, RollingUpdateDeployment};
use k8s_openapi::api::batch::v1::{CronJob, CronJobSpec, JobSpec, JobTemplateSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::Value;

fn default_cron_job() -> CronJobSpec {
    let job = JobSpec { active_deadline_seconds: Some(300), backoff_limit: Some(0), ..Default::default() };
    CronJobSpec {
        schedule: "*/2 * * * *".into(),
        concurrency_policy: Some("Forbid".into()),
        starting_deadline_seconds: Some(120),
        successful_jobs_history_limit: Some(1),
        failed_jobs_history_limit: Some(3),
        job_template: JobTemplateSpec { spec: Some(job), metadata: None },
        ..Default::default()
    }
}

/// Both numbers are stated, so that a later server-side apply can take them away again.
fn rolling(surge: i32, unavailable: i32) -> DeploymentStrategy {
    let (max_surge, max_unavailable) = (Some(IntOrString::Int(surge)), Some(IntOrString::Int(unavailable)));
    let rolling_update = Some(RollingUpdateDeployment { max_surge, max_unavailable });
    DeploymentStrategy { type_: Some("RollingUpdate".into()), rolling_update }
}

/// Replicas cannot share a tailnet node, so with a sidecar the old Pod goes first.
fn strategy(has_sidecar: bool, held: Option<&Deployment>) -> DeploymentStrategy {
    let held = held.and_then(|held| held.spec.as_ref()?.strategy.as_ref());
    if !has_sidecar {
        rolling(1, 0)
    } else if held.is_some_and(|held| held.rolling_update.is_some() && *held != rolling(1, 0)) {
        // The API server refuses Recreate beside numbers that are its own defaults, and no apply removes those.
        rolling(0, 1)
    } else {
        DeploymentStrategy { type_: Some("Recreate".into()), rolling_update: None }
    }
}

impl Install<'_> {
    /// The workload of the other mode is printed first, and stopped, since applying cannot delete it.
    pub(super) fn workloads(&self) -> Vec<Value> {
        let present = &self.present;
        let has_own_proxy = self.mode == Mode::Cronjob && self.settings.apiserver_proxy.is_some();
        let mut workloads = Vec::new();
        if let Some(held) = present.cron_job.as_ref().filter(|_| self.mode != Mode::Cronjob && present.is_scheduled()) {
            let spec = held.spec.clone().map(|spec| CronJobSpec { suspend: Some(true), ..spec });
            let stopped = CronJob { metadata: chosen_metadata(&held.metadata), spec, status: None };
            workloads.push(self.manifest(Kind::CronJob, NAME, &stopped));
        }
        for (name, held, must_stop) in [
            (NAME, &present.operator, self.mode != Mode::Operator && present.is_watching()),
            (PROXY_NAME, &present.proxy, !has_own_proxy && present.has_running_proxy()),
        ] {
            if let Some(held) = held.as_ref().filter(|_| must_stop) {
                let spec = held.spec.clone().map(|spec| DeploymentSpec { replicas: Some(0), ..spec });
                let stopped = Deployment { metadata: chosen_metadata(&held.metadata), spec, status: None };
                workloads.push(self.manifest(Kind::Deployment, name, &stopped));
            }
        }
        workloads.push(match self.mode {
            Mode::Operator => self.deployment(Task::Watch, present.operator.as_ref(), self.keeps_its_mode()),
            _ => self.cron_job(),
        });
        if has_own_proxy {
            let is_kept = self.keeps_its_mode() && present.has_running_proxy();
            workloads.push(self.deployment(Task::ApiServerProxy, present.proxy.as_ref(), is_kept));
        }
        workloads
    }

    fn keeps_its_mode(&self) -> bool {
        self.keeps_present && self.present.mode() == Some(self.mode)
    }

    fn metadata(&self, task: Task, own: Option<&ObjectMeta>) -> ObjectMeta {
        let held = own.or(self.present.metadata().filter(|_| self.keeps_present));
        let mut metadata = held.map(chosen_metadata).unwrap_or_default();
        if let Some(official) = &self.inherited {
            metadata.annotations.clone_from(&official.annotations);
        }
        let labels = metadata.labels.get_or_insert_default();
        labels.extend(task.labels());
        if self.image.is_some() || !labels.contains_key(label::APP_VERSION) {
            labels.insert(label::APP_VERSION.into(), env!("CARGO_PKG_VERSION").into());
        }
        metadata
    }

    fn cron_job(&self) -> Value {
        let held = self.present.cron_job.as_ref().filter(|_| self.keeps_present);
        let own = held.filter(|_| self.keeps_its_mode());
        let mut spec = held.and_then(|held| held.spec.clone()).unwrap_or_else(default_cron_job);
        // The CronJob is resumed only when switching back from the operator. A suspension that somebody chose is left
        // alone.
        if self.present.cron_job.is_some() && self.present.mode() == Some(Mode::Operator) {
            spec.suspend = Some(false);
        }
        if let Some(schedule) = self.schedule {
            spec.schedule = schedule.into();
        }
        let job = spec.job_template.spec.get_or_insert_default();
        job.template = self.template(Task::Reconcile, own.map(|_| &job.template));
        let metadata = self.metadata(Task::Reconcile, own.map(|own| &own.metadata));
        self.manifest(Kind::CronJob, NAME, &CronJob { metadata, spec: Some(spec), status: None })
    }

    fn deployment(&self, task: Task, held: Option<&Deployment>, is_kept: bool) -> Value {
        let own = held.filter(|_| is_kept);
        let mut spec = own.and_then(|own| own.spec.clone()).unwrap_or_default();
        let had_sidecar = own.map(|_| spec.template.spec.as_ref().is_some_and(has_sidecar));
        let has_sidecar = self.settings.apiserver_proxy.is_some();
        if had_sidecar != Some(has_sidecar) {
            spec.strategy = Some(strategy(has_sidecar, held));
            if spec.replicas != Some(0) {
                spec.replicas = Some(if has_sidecar { 1 } else { 2 });
            }
        }
        if own.is_none() {
            spec.selector = selecting(task.labels());
        }
        spec.template = self.template(task, own.map(|_| &spec.template));
        let metadata = self.metadata(task, own.map(|own| &own.metadata));
        self.manifest(Kind::Deployment, task.workload_name(), &Deployment { metadata, spec: Some(spec), status: None })
    }
}
