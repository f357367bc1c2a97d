//! Whether what is meant to run tsk8s does.

use super::checkup::Checkup;
use crate::api::{Kind, names};
use crate::cluster::Cluster;
use crate::install::{CredentialMount, Mode, NAME, PROXY_NAME, Present, has_sidecar, main_container};
use crate::reconcilers::ResourceState;
use crate::text::listed;
use crate::time::from_kubernetes;
use crate::world::World;
use anyhow::{Result, anyhow, bail};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::CronJob;
use k8s_openapi::api::coordination::v1::LeaseSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const TOPIC: &str = "install";
const LAST_RUN: &str = "last run";
/// As in the shipped alert.
const LATELY: SignedDuration = SignedDuration::from_mins(15);

/// How to put back what an installation lacks, without undoing what it has.
pub fn reinstall(present: &Present, flags: &str) -> String {
    match present.helm_release() {
        Some(release) => format!("run `helm upgrade` for release {release}, with values that ask for it"),
        None if present.is_unread => {
            format!("run `helm upgrade`, or without Helm apply `tsk8s manifests --from-cluster{flags}`")
        }
        None if present.mode().is_none() => format!("install the chart, or apply `tsk8s manifests{flags}`"),
        None => format!("apply `tsk8s manifests --from-cluster{flags}`"),
    }
}

pub async fn check(checkup: &mut Checkup, cluster: &Cluster, world: &World, present: &Present) {
    let namespace = &world.settings.namespace;
    let Some(mode) = present.mode() else {
        let finding = format!("namespace {namespace} has no CronJob or Deployment tsk8s, so nothing runs it there");
        return checkup.warn(TOPIC, &finding);
    };
    if present.is_scheduled() && present.is_watching() {
        let both = "CronJob tsk8s and Deployment tsk8s both run, so each job fails for want of the Lease";
        checkup.check(TOPIC, Err(anyhow!("{both}; run `kubectl -n {namespace} delete cronjob tsk8s`")));
    }
    match (mode, &present.operator, &present.cron_job) {
        (Mode::Operator, Some(operator), _) => {
            availability(checkup, operator, NAME, namespace);
            lease(checkup, cluster, world).await;
        }
        (_, _, Some(job)) if present.is_scheduled() => last_job(checkup, job, world),
        _ => {
            let fix = format!(r#"kubectl -n {namespace} patch cronjob tsk8s -p '{{"spec":{{"suspend":false}}}}'"#);
            checkup.check(TOPIC, Err(anyhow!("CronJob tsk8s is suspended, so nothing is reconciled; run `{fix}`")));
        }
    }
    if world.settings.apiserver_proxy.is_some() {
        let server = if mode == Mode::Operator { &present.operator } else { &present.proxy };
        match server.as_ref().filter(|it| it.spec.iter().flat_map(|it| &it.template.spec).any(has_sidecar)) {
            Some(proxy) if mode == Mode::Cronjob => availability(checkup, proxy, PROXY_NAME, namespace),
            Some(_) => {}
            None => {
                let lack = "APISERVER_PROXY is on, and no Deployment has the tailscaled sidecar that it needs";
                checkup.check(TOPIC, Err(anyhow!("{lack}; {}", reinstall(present, ""))));
            }
        }
    }
    match credentials(cluster, present, namespace).await {
        Ok(None) => {}
        Ok(Some(finding)) => checkup.check("credentials Secret", Ok(finding)),
        Err(why) => checkup.check("credentials Secret", Err(why)),
    }
}

/// A proxy that has no Pod is left to the check of its Deployment.
pub fn api_server_proxy(checkup: &mut Checkup, world: &World) {
    const TOPIC: &str = "API server proxy";
    let Some(proxy) = crate::install::api_server_proxy(world).filter(|proxy| proxy.pod.is_some()) else { return };
    match proxy.examine(world).state {
        ResourceState::Ready => checkup.check(TOPIC, Ok("it serves, and its device is connected".into())),
        ResourceState::Unchecked => {
            checkup.skip(TOPIC, "its Pod does not say whether it serves, or its device cannot be seen")
        }
        state @ ResourceState::Degraded(_) => checkup.check(TOPIC, Err(anyhow!(state.detail()))),
        state => checkup.warn(TOPIC, &state.detail()),
    }
}

fn availability(checkup: &mut Checkup, deployment: &Deployment, name: &str, namespace: &str) {
    let wanted = deployment.spec.as_ref().and_then(|spec| spec.replicas).unwrap_or(1);
    let status = deployment.status.clone().unwrap_or_default();
    let available = status.available_replicas.unwrap_or_default();
    let finding = format!("Deployment {name} has {available} of {wanted} replicas available");
    let look = format!("see `kubectl -n {namespace} describe pods -l {}={name}`", names::label::APP_NAME);
    if wanted == 0 {
        checkup.check(TOPIC, Err(anyhow!("Deployment {name} is scaled to zero; give it a replica")));
    } else if available >= wanted {
        checkup.check(TOPIC, Ok(finding));
    } else if available > 0 || status == Default::default() {
        // An empty status means that its controller has yet to look at it.
        checkup.warn(TOPIC, &format!("{finding}; {look}"));
    } else {
        let refusal = status.conditions.iter().flatten().find(|it| it.type_ == "ReplicaFailure" && it.status == "True");
        let cause = refusal.and_then(|it| it.message.clone()).unwrap_or(look);
        checkup.check(TOPIC, Err(anyhow!("{finding}, so it is unavailable; {cause}")));
    }
}

fn ago(time: Timestamp, now: Timestamp) -> String {
    let seconds = now.duration_since(time).as_secs().max(0).unsigned_abs();
    let rounded = if seconds < 120 { seconds } else { seconds / 60 * 60 };
    format!("{} ago", humantime::format_duration(Duration::from_secs(rounded)))
}

/// A schedule may be sparse, so it is a failure only that jobs were started since, and none did well.
fn last_job(checkup: &mut Checkup, job: &CronJob, world: &World) {
    let status = job.status.clone().unwrap_or_default();
    let [good, started, made] =
        [&status.last_successful_time, &status.last_schedule_time, &job.metadata.creation_timestamp]
            .map(|time| time.as_ref().map(from_kubernetes));
    let finding = match good {
        Some(good) => format!("CronJob tsk8s last succeeded {}", ago(good, world.now)),
        None => "CronJob tsk8s has not succeeded yet".to_owned(),
    };
    let logs = format!("see `kubectl -n {} logs -l {}={NAME}`", world.settings.namespace, names::label::APP_NAME);
    let is_running = status.active.is_some_and(|active| !active.is_empty());
    let has_failed_since =
        started.zip(good.or(made)).is_some_and(|(started, since)| started.duration_since(since) > LATELY);
    if has_failed_since && !is_running {
        checkup.check(LAST_RUN, Err(anyhow!("{finding}, and later jobs have failed; {logs}")));
    } else if good.is_some_and(|good| world.now.duration_since(good) <= LATELY) {
        checkup.check(LAST_RUN, Ok(finding));
    } else {
        checkup.warn(LAST_RUN, &format!("{finding}; if its schedule does not explain that, {logs}"));
    }
}

/// `watch` keeps the time of its last good pass in a metric alone. The Lease says whether it is at work.
async fn lease(checkup: &mut Checkup, cluster: &Cluster, world: &World) {
    let Ok(lease) = cluster.get(&world.local_key(Kind::Lease, names::LEASE)).await else { return };
    let spec = lease.and_then(|lease| lease.spec::<LeaseSpec>().ok()).unwrap_or_default();
    let holder = spec.holder_identity.filter(|holder| !holder.is_empty());
    let logs = format!("see `kubectl -n {} logs deployment/tsk8s`", world.settings.namespace);
    match (holder, spec.renew_time.map(|time| from_kubernetes(&Time(time.0)))) {
        (Some(holder), Some(time)) if world.now.duration_since(time) < SignedDuration::from_mins(1) => {
            checkup.check(LAST_RUN, Ok(format!("{holder} is at work, and renewed the Lease {}", ago(time, world.now))));
        }
        (_, Some(time)) => {
            checkup.warn(LAST_RUN, &format!("nothing has held the Lease since {}; {logs}", ago(time, world.now)))
        }
        (_, None) => checkup.warn(LAST_RUN, &format!("nothing holds the Lease; {logs}")),
    }
}

/// The Secrets that the Pod's credentials come from, each with the entries that are read.
fn secrets_of(credentials: &CredentialMount) -> BTreeMap<String, BTreeSet<String>> {
    let mut secrets: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for variable in &credentials.env {
        if let Some(source) = variable.value_from.as_ref().and_then(|source| source.secret_key_ref.as_ref()) {
            secrets.entry(source.name.clone()).or_default().insert(source.key.clone());
        }
        for mount in &credentials.mounts {
            let file = variable.value.as_ref().and_then(|path| path.strip_prefix(&mount.mount_path));
            let volume = credentials.volumes.iter().find(|volume| volume.name == mount.name);
            let Some((file, source)) = file.zip(volume.and_then(|volume| volume.secret.as_ref())) else { continue };
            let file = mount.sub_path.as_deref().unwrap_or(file.trim_start_matches('/'));
            let entry = source.items.iter().flatten().find(|item| item.path == file).map_or(file, |item| &item.key);
            secrets.entry(source.secret_name.clone().unwrap_or_default()).or_default().insert(entry.to_owned());
        }
    }
    secrets
}

/// `None` if they come from no Secret that may be read.
async fn credentials(cluster: &Cluster, present: &Present, namespace: &str) -> Result<Option<String>> {
    let Some(pod) = present.template().and_then(|template| template.spec.as_ref()) else { return Ok(None) };
    let Some(main) = main_container(pod) else { return Ok(None) };
    let credentials = CredentialMount::of(pod, main);
    if credentials.env.is_empty() && main.env_from.is_none() {
        bail!("the Pod of tsk8s is given no credentials; mount Secret operator-oauth, as a new install does");
    }
    let mut findings = Vec::new();
    for (name, needed) in secrets_of(&credentials) {
        let key = Kind::Secret.key(namespace, &name);
        let Ok(secret) = cluster.get(&key).await else { continue };
        let Some(secret) = secret else {
            bail!("{key} does not exist, so the Pod cannot start; create it with the entries {}", listed(&needed));
        };
        let entries = secret.entries().unwrap_or_default();
        match listed(needed.iter().filter(|name| entries.get(*name).is_none_or(|it| it.trim().is_empty()))).as_str() {
            "" => findings.push(format!("{key} has {}", listed(&needed))),
            missing => bail!("{key} lacks {missing}; add what the OAuth client has"),
        }
    }
    Ok((!findings.is_empty()).then(|| findings.join("; ")))
}
