//! Recorder: tsrecorder's Pods, with an identity and Secrets of their own.

use super::tailnet;
use crate::api::crd::{Column, Crd};
use crate::api::specs::{RecorderDevice, RecorderSpec, RecorderStatus};
use crate::api::{FieldError, Kind, Object, kept, validate};
use crate::json::unless_empty;
use crate::reconcilers::exposures::exposure::{ExposureSet, Way, recorder_port};
use crate::reconcilers::hostnames::claims::NameUse;
use crate::reconcilers::{Context, Endpoint, Name, Outcome, Reconciler, Status};
use crate::settings::Settings;
use crate::text::{or_default, unless_blank};
use crate::workloads::parts::{self, Downward, empty_volume, env, secret_volume};
use crate::workloads::pod::{Pod, StatefulSet};
use crate::workloads::replicas::{Fleet, Replica, numbered, spec_tags};
use crate::workloads::{Child, NotReadyReason, Privilege, TemplateHashes, Wanted, add_missing, config, rbac};
use crate::world::{Applied, Presence, World};
use k8s_openapi::api::core::v1::{Container, EnvFromSource, SecretEnvSource, ServiceAccount};

const READY: &str = "RecorderReady";
const IMAGE: &str = "tailscale/tsrecorder";
const TAG: &str = "v1.102.3";

pub struct Recorders;

impl Reconciler for Recorders {
    fn crd(&self) -> Option<Crd> {
        let columns = &[Column::Status, Column::Text("URL", ".status.devices[?(@.url != \"\")].url"), Column::Age];
        Some(Crd::of::<RecorderSpec, RecorderStatus>(Some("rec"), columns))
    }

    fn default_tags(&self, _: &Settings) -> Vec<String> {
        vec!["tag:k8s".into()]
    }

    fn names(&self, _: &World, recorder: &Object) -> Vec<Name> {
        let Ok(spec) = recorder.spec::<RecorderSpec>() else { return Vec::new() };
        Name::each(NameUse::Pod, &spec.tailnet, &numbered(recorder.name(), spec.replicas.unwrap_or(1)), "metadata.name")
    }

    fn reconcile(&self, cx: &Context, recorder: &Object) -> Result<Outcome, NotReadyReason> {
        let spec: RecorderSpec = cx.spec(recorder)?;
        let login_server = tailnet::login_server(cx, &spec.tailnet)?;
        let name = recorder.name();
        let account = or_default(&spec.stateful_set.pod.service_account.name, name);
        check(cx, recorder, &spec, account)?;
        let tags = spec_tags(&spec.tags, &self.default_tags(&cx.world.settings))?;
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
        .replicas(cx.view)?;

        let labels = cx.world.labels_for(&recorder.key);
        let mut children = Vec::new();
        for replica in &replicas {
            // The Pod mounts this entry by name, so it must stay after the key has been used.
            let held =
                || cx.world.get(&replica.key_secret).and_then(|secret| config::auth_key(secret)).unwrap_or_default();
            let key = replica.key.text().map_or_else(held, str::to_owned);
            children.extend([
                replica.key_secret(&labels, [(config::RECORDER_KEY.to_owned(), key)]),
                replica.state_secret(&labels),
            ]);
        }
        let identity =
            Child::new(cx.world.local_key(Kind::ServiceAccount, account), &labels, &ServiceAccount::default());
        children.push(identity.annotated(&spec.stateful_set.pod.service_account.annotations));
        let secrets = replicas.iter().flat_map(|it| [it.state_secret.name.to_string(), it.key_secret.name.to_string()]);
        let mut rules = Vec::from_iter(rbac::own_secrets(secrets.collect()));
        rules.push(rbac::rule(Kind::Event, &["get", "create", "patch"], Vec::new()));
        children.extend(rbac::grant(cx.world.local_key(Kind::Role, name), &labels, &[account], rules));
        let mut pod = pod(&spec, container(cx, recorder, &spec, &login_server), account, &replicas);
        Privilege::of(cx.world, recorder, &Default::default())?.restrict(cx.world, &mut pod, "spec.statefulSet.pod")?;
        children.push(workload(cx, recorder, &spec, replicas.len(), pod));

        let devices = devices(cx, recorder, &spec.tailnet, &replicas);
        let endpoints =
            if devices.is_empty() { Endpoint::of_replicas(&replicas) } else { devices.iter().map(endpoint).collect() };
        let status = Status::of(READY, true, "RecorderCreated", "the Recorder's objects exist")
            .with_fields(&RecorderStatus { devices });
        let children = children.into_iter().map(|child| child.owned_by(recorder)).collect();
        // The replica count is made explicit, since a file may leave it to the server's default.
        let mut own: serde_json::Map<_, _> = recorder.spec()?;
        own.insert("replicas".into(), replicas.len().into());
        let template_hashes =
            Some(TemplateHashes::new(&cx.world.settings, recorder, &Default::default(), serde_json::Value::from(own)));
        let wanted = Wanted { children, tailnet: spec.tailnet, tags, replicas, template_hashes, ..Wanted::default() };
        Ok(Outcome { endpoints, ..Outcome::new(wanted, status) })
    }

    fn exposures(&self, cx: &Context, recorder: &Object) -> Result<ExposureSet, NotReadyReason> {
        let spec: RecorderSpec = recorder.spec()?;
        let tags = spec_tags(&spec.tags, &self.default_tags(&cx.world.settings))?;
        let set =
            ExposureSet::new(&recorder.key, &spec.tailnet, tags, numbered(recorder.name(), spec.replicas.unwrap_or(1)));
        let exposure = set.exposure(Way::Recorder, recorder.name(), recorder_port(spec.enable_ui));
        Ok(set.with([exposure]))
    }

    fn stopped(&self, _: &Context, _: &Object, not_ready: &NotReadyReason) -> Status {
        let reason = match not_ready {
            NotReadyReason::Invalid(_) => "RecorderInvalid",
            NotReadyReason::NoTailnet(_) => "RecorderTailnetUnavailable",
            NotReadyReason::Failed(_) => "RecorderCreationFailed",
            _ => "RecorderCreating",
        };
        Status::of(READY, false, reason, not_ready.message())
    }

    fn always_has_its_own_role(&self) -> bool {
        true
    }
}

fn check(cx: &Context, recorder: &Object, spec: &RecorderSpec, account: &str) -> Result<(), NotReadyReason> {
    let (workload, pod) = (&spec.stateful_set, &spec.stateful_set.pod);
    let mut field_errors = Vec::new();
    if spec.storage.s3.is_none() && !spec.enable_ui {
        field_errors.push(FieldError::new(
            "spec.enableUI",
            "nobody could get at the recordings; set this to true, or set storage.s3",
        ));
    }
    if spec.storage.s3.is_none() && spec.replicas.is_some_and(|count| count > 1) {
        field_errors.push(FieldError::new("spec.replicas", "replicas cannot share a disk; set storage.s3"));
    }
    if let Some(taken) =
        cx.world.local(Kind::ServiceAccount, account).filter(|held| !cx.world.is_child(&recorder.key, &held.key))
    {
        let message = format!("{} belongs to something else; name one that does not exist yet", taken.key);
        field_errors.push(FieldError::new("spec.statefulSet.pod.serviceAccount.name", message));
    }
    field_errors.extend(validate::labels("spec.statefulSet.labels", &workload.labels));
    field_errors.extend(validate::annotations("spec.statefulSet.annotations", &workload.annotations));
    field_errors.extend(validate::labels("spec.statefulSet.pod.labels", &pod.labels));
    field_errors.extend(validate::annotations("spec.statefulSet.pod.annotations", &pod.annotations));
    field_errors.extend(validate::annotations(
        "spec.statefulSet.pod.serviceAccount.annotations",
        &pod.service_account.annotations,
    ));
    NotReadyReason::unless_empty(field_errors)
}

/// Marks a StatefulSet whose tsrecorder tag the user chose, so that unsetting it returns to the default.
const CHOSEN_IMAGE: &str = "tsk8s/chosen-image";

fn is_stock(image: &str) -> bool {
    image.starts_with(&format!("{IMAGE}:"))
}

/// A running recorder keeps its tag, since a restart loses the recordings on its disk.
fn running_image(cx: &Context, recorder: &Object) -> Option<String> {
    let workload = cx.world.child(&recorder.key, Kind::StatefulSet, recorder.name())?;
    if Applied::of(workload).is_some() && workload.annotation(CHOSEN_IMAGE).is_some() {
        return None;
    }
    let image = kept::Workload::of(workload)?.containers().next()?.image;
    is_stock(&image).then_some(image)
}

fn container(cx: &Context, recorder: &Object, spec: &RecorderSpec, login_server: &str) -> Container {
    let settings = &spec.stateful_set.pod.container;
    let mut variables = vec![
        Downward::Name.env(),
        Downward::Uid.env(),
        env("TS_AUTHKEY_FILE", "/etc/tailscaled/$(POD_NAME)/authkey"),
        env("TS_STATE", "kube:$(POD_NAME)"),
        env("TSRECORDER_HOSTNAME", "$(POD_NAME)"),
        env("TSRECORDER_LOGIN_SERVER", login_server),
    ];
    variables.extend(settings.env.iter().map(|variable| env(&variable.name, &variable.value)));
    let mut credentials = None;
    if let Some(s3) = &spec.storage.s3 {
        variables
            .extend([env("TSRECORDER_DST", &format!("s3://{}", s3.endpoint)), env("TSRECORDER_BUCKET", &s3.bucket)]);
        credentials =
            unless_blank(&s3.credentials.secret.name).map(|name| SecretEnvSource { name: name.into(), optional: None });
    } else {
        variables.push(env("TSRECORDER_DST", "/data/recordings"));
    }
    if spec.enable_ui {
        variables.push(env("TSRECORDER_UI", "true"));
    }
    let image = match settings.image.as_str() {
        "" => running_image(cx, recorder).unwrap_or_else(|| format!("{IMAGE}:{TAG}")),
        chosen => chosen.to_owned(),
    };
    Container {
        command: Some(vec!["/tsrecorder".into()]),
        image_pull_policy: settings.image_pull_policy.map(|policy| policy.word().into()),
        env_from: credentials.map(|secret| vec![EnvFromSource { secret_ref: Some(secret), ..Default::default() }]),
        ..parts::container("recorder", &image, variables)
    }
}

fn pod(spec: &RecorderSpec, container: Container, account: &str, replicas: &[Replica]) -> Pod {
    let settings = &spec.stateful_set.pod;
    let mut pod = Pod::new(account, container);
    pod.meta.annotations = unless_empty(settings.annotations.clone());
    pod.spec.node_selector = unless_empty(settings.node_selector.clone());
    pod.unread.affinity = settings.affinity.value.clone();
    pod.unread.security_context = settings.security_context.value.clone();
    pod.unread.image_pull_secrets = settings.image_pull_secrets.value.clone();
    pod.unread.tolerations = settings.tolerations.value.clone();
    pod.unread.main.resources = settings.container.resources.value.clone();
    pod.unread.main.security_context = settings.container.security_context.value.clone();
    pod.mount(empty_volume("data"), "/data");
    for Replica { ordinal, key_secret, state_secret, .. } in replicas {
        let volume = secret_volume(&format!("authkey-{ordinal}"), &key_secret.name, Some(config::RECORDER_KEY));
        pod.mount_read_only(volume, &format!("/etc/tailscaled/{}", state_secret.name));
    }
    pod
}

fn workload(cx: &Context, recorder: &Object, spec: &RecorderSpec, replicas: usize, mut pod: Pod) -> Child {
    let (key, settings) = (cx.world.local_key(Kind::StatefulSet, recorder.name()), &spec.stateful_set);
    let is_adopting = cx.world.get(&key).is_some_and(|live| Applied::of(live).is_none());
    (pod.meta.name, pod.meta.namespace) = (Some(key.name.to_string()), Some(key.namespace.to_string()));
    let mut workload = StatefulSet::new(key, &cx.world.labels_for(&recorder.key), replicas, pod);
    add_missing(&mut workload.selector, &settings.pod.labels);
    workload.pod.meta.labels = Some(workload.selector.clone());
    add_missing(&mut workload.labels, &settings.labels);
    workload.annotations = settings.annotations.clone();
    if is_stock(&settings.pod.container.image) && !is_adopting {
        workload.annotations.entry(CHOSEN_IMAGE.into()).or_insert_with(|| "true".into());
    }
    workload.into_child()
}

/// tsrecorder does not write its addresses down, so they come from the device list.
fn devices(cx: &Context, recorder: &Object, tailnet: &str, replicas: &[Replica]) -> Vec<RecorderDevice> {
    let reported = recorder.status::<RecorderStatus>().unwrap_or_default().devices;
    let mut devices: Vec<RecorderDevice> = Vec::new();
    for replica in replicas {
        let Some(id) = replica.state.device_id() else { continue };
        let url = unless_blank(&replica.state.profile.login_name).map(|name| format!("https://{name}"));
        let device = match cx.view.device(tailnet, id, cx.world.tick_of(&replica.state_secret)) {
            Presence::Present(device) if !device.hostname.is_empty() => {
                Some(RecorderDevice { hostname: device.hostname.clone(), tailnet_ips: device.addresses.clone(), url })
            }
            Presence::Gone => None,
            _ => reported.iter().find(|device| device.url == url).cloned(),
        };
        if let Some(device) = device
            && devices.iter().all(|other| other.hostname != device.hostname)
        {
            devices.push(device);
        }
    }
    devices
}

fn endpoint(device: &RecorderDevice) -> Endpoint {
    let name = device.url.as_deref().unwrap_or_default().trim_start_matches("https://");
    Endpoint { name: or_default(name, &device.hostname).to_owned(), addresses: device.tailnet_ips.clone() }
}
