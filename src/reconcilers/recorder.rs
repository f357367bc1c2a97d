//! Recorder: tsrecorder's Pods, with an identity and Secrets of their own.

use super::{Context, Endpoint, Name, Outcome, Reconciler, Status};
use crate::api::specs::{self, RecorderSpec};
use crate::api::{Kind, Object, Problem, validate};
use crate::json::{Json, is_blank, unless_empty};
use crate::proxy::parts::{self, env, map_or_null, pod_env, rule, unless_blank};
use crate::proxy::replicas::{Fleet, Replica, numbered, or_default, spec_tags};
use crate::proxy::{Child, Stop, Wanted, config};
use crate::world::{Applied, DeviceStanding, World, parent_labels};
use serde_json::{Value, json};

const READY: &str = "RecorderReady";
const IMAGE: &str = "tailscale/tsrecorder";
pub const DEFAULT_TAG: &str = "tag:k8s";
const TAG: &str = "v1.102.3";

pub struct Recorders;

impl Reconciler for Recorders {
    fn names(&self, _: &World, recorder: &Object) -> Vec<Name> {
        let Ok((spec, _)) = specs::read::<RecorderSpec>(recorder) else { return Vec::new() };
        Name::devices(&spec.tailnet, &numbered(recorder.name(), spec.replicas.unwrap_or(1)), "metadata.name")
    }

    fn reconcile(&self, cx: &Context, recorder: &Object) -> Result<Outcome, Stop> {
        let spec: RecorderSpec = cx.spec(recorder)?;
        let login_server = cx.login_server(&spec.tailnet)?;
        let name = recorder.name();
        let account = or_default(&spec.stateful_set.pod.service_account.name, name);
        check(cx, recorder, &spec, account)?;
        let tags = spec_tags(&spec.tags, &[DEFAULT_TAG.to_owned()])?;
        let (hostnames, key_secret) =
            (numbered(name, spec.replicas.unwrap_or(1)), |ordinal| format!("{name}-auth-{ordinal}"));
        let replicas = Fleet {
            parent: &recorder.key,
            tailnet: &spec.tailnet,
            tags: &tags,
            name,
            hostnames,
            key_secret: &key_secret,
        }
        .replicas(cx)?;

        let labels = parent_labels(&recorder.key, "");
        let mut children = Vec::new();
        for replica in &replicas {
            // The entry is mounted by name, so it stays after use.
            let held = || cx.get(&replica.key_secret).and_then(|secret| config::auth_key(secret)).unwrap_or_default();
            let key = replica.key.text().map_or_else(held, str::to_owned);
            children.extend([
                replica.key_secret(&labels, [(config::RECORDER_KEY.to_owned(), key)]),
                replica.state_secret(&labels),
            ]);
        }
        let mut identity = Child::new(cx.local_key(Kind::ServiceAccount, account), &labels, json!({}));
        identity.add("metadata.annotations", &spec.stateful_set.pod.service_account.annotations);
        children.push(identity);
        let secrets = replicas
            .iter()
            .flat_map(|it| [it.state_secret.name.to_string(), it.key_secret.name.to_string()])
            .collect::<Vec<_>>();
        // A rule without names would cover every Secret.
        let own_secrets = (!secrets.is_empty()).then(|| rule("secrets", &["get", "patch", "update"], secrets));
        let rules = own_secrets.into_iter().chain([rule("events", &["get", "create", "patch"], Vec::new())]).collect();
        children.extend(parts::grant(cx.local_key(Kind::Role, name), &labels, account, rules));
        children.push(workload(cx, recorder, &spec, &replicas, account, &login_server));

        let (devices, endpoints) = devices(cx, recorder, &spec.tailnet, &replicas);
        let status = Status::of(READY, true, "RecorderCreated", "the Recorder's objects exist")
            .field("devices", unless_empty(devices));
        let children = children.into_iter().map(|child| child.owned_by(&recorder.as_owner())).collect();
        let wanted = Wanted { children, tailnet: spec.tailnet, tags, replicas, ..Wanted::default() };
        Ok(Outcome { endpoints, ..Outcome::new(wanted, status) })
    }

    fn stopped(&self, _: &Context, _: &Object, stop: &Stop) -> Status {
        let reason = match stop {
            Stop::Invalid(_) => "RecorderInvalid",
            Stop::NoTailnet(_) => "RecorderTailnetUnavailable",
            Stop::Failed(_) => "RecorderCreationFailed",
            _ => "RecorderCreating",
        };
        Status::of(READY, false, reason, stop.message())
    }
}

fn check(cx: &Context, recorder: &Object, spec: &RecorderSpec, account: &str) -> Result<(), Stop> {
    let (workload, pod) = (&spec.stateful_set, &spec.stateful_set.pod);
    let mut problems = Vec::new();
    if spec.storage.s3.is_none() && !spec.enable_ui {
        problems.push(Problem::new(
            "spec.enableUI",
            "nobody could get at the recordings; set this to true, or set storage.s3",
        ));
    }
    if spec.storage.s3.is_none() && spec.replicas.is_some_and(|count| count > 1) {
        problems.push(Problem::new("spec.replicas", "replicas cannot share a disk; set storage.s3"));
    }
    if let Some(taken) = cx.local(Kind::ServiceAccount, account).filter(|held| !cx.is_child(&recorder.key, &held.key)) {
        let message = format!("{} belongs to something else; name one that does not exist yet", taken.key);
        problems.push(Problem::new("spec.statefulSet.pod.serviceAccount.name", message));
    }
    problems.extend(validate::labels("spec.statefulSet.labels", &workload.labels));
    problems.extend(validate::annotations("spec.statefulSet.annotations", &workload.annotations));
    problems.extend(validate::labels("spec.statefulSet.pod.labels", &pod.labels));
    problems.extend(validate::annotations("spec.statefulSet.pod.annotations", &pod.annotations));
    problems.extend(validate::annotations(
        "spec.statefulSet.pod.serviceAccount.annotations",
        &pod.service_account.annotations,
    ));
    Stop::unless_empty(problems)
}

/// A running recorder keeps its tag, since a restart loses the recordings on its disk.
fn default_image(cx: &Context, recorder: &Object) -> String {
    let running = cx.child(&recorder.key, Kind::StatefulSet, recorder.name());
    let was_chosen = |workload: &Object| Applied::of(workload).is_some() && workload.annotation(CHOSEN_IMAGE).is_some();
    let image = running
        .filter(|it| !was_chosen(it))
        .map(|it| it.body().text("spec.template.spec.containers.0.image").to_owned());
    image.filter(|image| image.starts_with(&format!("{IMAGE}:"))).unwrap_or_else(|| format!("{IMAGE}:{TAG}"))
}

/// Marks a StatefulSet whose tsrecorder tag the user chose, so that unsetting it returns to the default.
const CHOSEN_IMAGE: &str = "tsk8s/chosen-image";

fn workload(
    cx: &Context,
    recorder: &Object,
    spec: &RecorderSpec,
    replicas: &[Replica],
    account: &str,
    login_server: &str,
) -> Child {
    let (pod, container, s3) = (&spec.stateful_set.pod, &spec.stateful_set.pod.container, spec.storage.s3.as_ref());
    let mut variables = vec![
        pod_env("POD_NAME"),
        pod_env("POD_UID"),
        env("TS_AUTHKEY_FILE", "/etc/tailscaled/$(POD_NAME)/authkey"),
        env("TS_STATE", "kube:$(POD_NAME)"),
        env("TSRECORDER_HOSTNAME", "$(POD_NAME)"),
        env("TSRECORDER_LOGIN_SERVER", login_server),
    ];
    variables.extend(container.env.iter().map(|variable| env(&variable.name, &variable.value)));
    variables
        .push(env("TSRECORDER_DST", &s3.map_or("/data/recordings".to_owned(), |s3| format!("s3://{}", s3.endpoint))));
    variables.extend(s3.map(|s3| env("TSRECORDER_BUCKET", &s3.bucket)));
    variables.extend(spec.enable_ui.then(|| env("TSRECORDER_UI", "true")));
    let credentials =
        s3.and_then(|s3| unless_blank(&s3.credentials.secret.name)).map(|name| json!({"secretRef": {"name": name}}));
    let image = unless_blank(&container.image).map_or_else(|| default_image(cx, recorder), str::to_owned);
    let mut pod_spec = json!({
        "serviceAccountName": account, "affinity": pod.affinity, "securityContext": pod.security_context,
        "imagePullSecrets": pod.image_pull_secrets, "nodeSelector": map_or_null(&pod.node_selector), "tolerations": pod.tolerations,
        "volumes": [{"name": "data", "emptyDir": {}}],
        "containers": [{
            "name": "recorder", "image": image, "imagePullPolicy": container.image_pull_policy, "command": ["/tsrecorder"],
            "resources": container.resources, "securityContext": container.security_context, "env": variables,
            "envFrom": unless_empty(credentials), "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        }],
    });
    for replica in replicas {
        let source = parts::single_entry(&replica.key_secret.name, config::RECORDER_KEY);
        parts::mount(
            &mut pod_spec,
            &format!("authkey-{}", replica.ordinal),
            &format!("/etc/tailscaled/{}", replica.state_secret.name),
            source,
        );
    }
    let labels = parent_labels(&recorder.key, "");
    let pod_labels = pod.labels.clone().into_iter().chain(labels.clone()).collect();
    let key = cx.local_key(Kind::StatefulSet, recorder.name());
    let template = json!({"name": &*key.name, "namespace": &*key.namespace, "labels": pod_labels, "annotations": map_or_null(&pod.annotations)});
    let is_adopting = cx.get(&key).is_some_and(|live| Applied::of(live).is_none());
    let mut workload = parts::stateful_set(key, &labels, replicas.len(), &pod_labels, template, pod_spec);
    workload.add("metadata.labels", &spec.stateful_set.labels);
    workload.add("metadata.annotations", &spec.stateful_set.annotations);
    if container.image.starts_with(&format!("{IMAGE}:")) && !is_adopting {
        workload.add("metadata.annotations", &[(CHOSEN_IMAGE.to_owned(), "true".to_owned())].into());
    }
    workload
}

/// tsrecorder does not write its addresses down, so they come from the device list.
fn devices(cx: &Context, recorder: &Object, tailnet: &str, replicas: &[Replica]) -> (Vec<Value>, Vec<Endpoint>) {
    let reported = recorder.body();
    let mut devices: Vec<Value> = Vec::new();
    for replica in replicas {
        let Some(id) = replica.state.device_id() else { continue };
        let url = unless_blank(&replica.state.login_name).map(|name| format!("https://{name}"));
        let device = match cx.device(tailnet, id, cx.tick_of(&replica.state_secret)) {
            DeviceStanding::Present(device) if !device.hostname.is_empty() => {
                json!({"hostname": device.hostname, "tailnetIPs": unless_empty(device.addresses.clone()), "url": url})
            }
            DeviceStanding::Gone => Value::Null,
            _ => {
                reported.items("status.devices").iter().find(|it| it["url"] == json!(url)).cloned().unwrap_or_default()
            }
        };
        if !is_blank(&device) && devices.iter().all(|other| other["hostname"] != device["hostname"]) {
            devices.push(device);
        }
    }
    let endpoint = |device: &Value| Endpoint {
        name: or_default(device.text("url").trim_start_matches("https://"), device.text("hostname")).to_owned(),
        addresses: device.texts("tailnetIPs").map(str::to_owned).collect(),
    };
    let endpoints =
        if devices.is_empty() { Endpoint::of_replicas(replicas) } else { devices.iter().map(endpoint).collect() };
    (devices, endpoints)
}
