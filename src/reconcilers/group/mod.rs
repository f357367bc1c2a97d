//! ProxyGroup: replicated proxies for ingress, egress or the Kubernetes API.

mod api_server;
mod live;
mod members;
mod node_ports;
mod readiness;
mod workload;

pub(super) use live::{Backend, Group, joinable, tailnet_of};
pub(super) use members::{EgressShare, Members, Share, StreamShare, WebShare};

use super::{Context, Name, Outcome, Reconciler, Status, Verdict};
use crate::api::names::{AUTH_PROXY_ACCOUNT, finalizer, first_label, label};
use crate::api::specs::{self, GroupType, ProxyClassSpec, ProxyGroupSpec};
use crate::api::{Kind, Object, Problem, encode_entry, validate};
use crate::json::{Json, unless_empty};
use crate::proxy::parts::{self, Labels, rule, with};
use crate::proxy::replicas::{Fleet, Replica, numbered, or_default, spec_tags};
use crate::proxy::{Child, Stop, Wanted, config, metrics};
use crate::world::{World, parent_labels};
use members::SharedConfig;
use serde_json::{Value, json};
use std::collections::BTreeMap;

const READY: &str = "ProxyGroupReady";
const CREATING: &str = "ProxyGroupCreating";

pub struct ProxyGroups;

fn hostnames(group: &str, spec: &ProxyGroupSpec) -> Vec<String> {
    numbered(or_default(&spec.hostname_prefix, group), spec.replicas())
}

impl Reconciler for ProxyGroups {
    fn names(&self, _: &World, group: &Object) -> Vec<Name> {
        let Ok((spec, _)) = specs::read::<ProxyGroupSpec>(group) else { return Vec::new() };
        let mut names = Name::devices(&spec.tailnet, &hostnames(group.name(), &spec), "spec.hostnamePrefix");
        if spec.group_type == GroupType::ApiServer {
            names.push(Name::service(
                &spec.tailnet,
                or_default(&spec.api_server.hostname, group.name()),
                api_server::HOSTNAME_FIELD,
            ));
        }
        names
    }

    fn reconcile(&self, cx: &Context, parent: &Object) -> Result<Outcome, Stop> {
        cx.spec::<ProxyGroupSpec>(parent)?;
        let (name, group) = (parent.name(), cx.group(parent.name(), "metadata.name")?);
        let spec = &group.spec;
        let login_server = cx.login_server(&spec.tailnet)?;
        let class = cx.class(or_default(&spec.proxy_class, &cx.settings.default_class), "spec.proxyClass")?;
        check(cx, &group, &class)?;
        let tags = spec_tags(&spec.tags, &cx.settings.proxy_tags)?;
        let (hostnames, key_secret) = (hostnames(name, spec), |ordinal| format!("{name}-{ordinal}-config"));
        let replicas = Fleet {
            parent: &parent.key,
            tailnet: &spec.tailnet,
            tags: &tags,
            name,
            hostnames,
            key_secret: &key_secret,
        }
        .replicas(cx)?;
        let labels = parent_labels(&parent.key, "");
        let direct = node_ports::assign(cx, &parent.key, &class, &replicas, &labels)?;
        let api_server =
            (spec.group_type == GroupType::ApiServer).then(|| api_server::publish(cx, parent, &group, &tags));
        let shared = if api_server.is_some() { SharedConfig::default() } else { cx.members().config(cx, &group) };

        let mut children = Vec::new();
        for replica in &replicas {
            let (file, mut settings) = match &api_server {
                Some(service) => {
                    (config::API_SERVER_FILE.to_owned(), service.config(cx, spec, &class, replica, &login_server))
                }
                None => {
                    let mut settings = config::tailscaled(replica, &login_server, class.accepts_routes());
                    settings["AdvertiseServices"] = unless_empty(shared.advertised_by(&group, replica.ordinal));
                    (config::file_name(106), settings)
                }
            };
            settings["StaticEndpoints"] = json!(direct.endpoints.get(&replica.ordinal));
            children.push(
                replica.key_secret(&with(&labels, &[(label::SECRET_TYPE, "config")]), [config::entry(file, settings)]),
            );
            children.push(replica.state_secret(&with(&labels, &[(label::SECRET_TYPE, "state")])));
        }
        children.extend(direct.services);
        children.extend(identity(cx, &group, &labels, &replicas));
        children.extend(config_map(cx, &group, &labels, shared));
        children.push(workload::stateful_set(cx, &group, &class, &labels, &replicas, direct.port));
        let mut children: Vec<_> = children.into_iter().map(|child| child.owned_by(&parent.as_owner())).collect();
        children.extend(metrics::children(cx, &parent.key, name, &class));

        let (status, running) = availability(&group, &direct.endpoints);
        let (routed_pods, gate) = readiness::routed_pods(cx, &group);
        let wanted =
            Wanted { children, tailnet: spec.tailnet.clone(), tags, replicas, routed_pods, ..Wanted::default() };
        let unready = (running != spec.replicas() as usize)
            .then(|| format!("its Pods, of which {running}/{} are running", spec.replicas()));
        let mut outcome = Outcome::new(wanted, status).awaiting(unready.clone());
        let mut unready = unready.map(Stop::Waiting);
        if let Some(service) = api_server {
            unready = service
                .add_to(cx, parent, &group, &mut outcome)
                .filter(|stop| !matches!(stop, Stop::Waiting(_)) || unready.is_none())
                .or(unready);
        }
        outcome.status = match unready {
            Some(stop) => {
                let status = not_ready(outcome.status, &stop);
                if outcome.verdict == Verdict::Ready || !matches!(stop, Stop::Waiting(_)) {
                    outcome.verdict = stop.into();
                }
                status
            }
            None => outcome.status.and(READY, true, "ProxyGroupReady", "every Pod is running"),
        };
        outcome.finalizers.extend(parent.has_finalizer(finalizer::API_SERVER).then_some(finalizer::API_SERVER));
        Ok(outcome.awaiting(gate))
    }

    fn stopped(&self, cx: &Context, parent: &Object, stop: &Stop) -> Status {
        let Ok(group) = cx.group(parent.name(), "") else { return not_ready(Status::default(), stop) };
        let configured = |ordinal: &u32| {
            let config = config::current(cx.local(Kind::Secret, &format!("{}-{ordinal}-config", parent.name()))?);
            Some((*ordinal, config.texts("StaticEndpoints").map(str::to_owned).collect::<Vec<_>>()))
                .filter(|(_, it)| !it.is_empty())
        };
        let mut status = availability(&group, &group.told.keys().filter_map(configured).collect()).0;
        if group.spec.group_type == GroupType::ApiServer {
            status = api_server::with_backends(status, &group);
        }
        not_ready(status, stop)
    }
}

fn not_ready(status: Status, stop: &Stop) -> Status {
    let reason = match stop {
        Stop::Invalid(_) => "ProxyGroupInvalid",
        Stop::NoTailnet(_) => "ProxyGroupTailnetUnavailable",
        Stop::Failed(_) => "ProxyGroupCreationFailed",
        Stop::Missing(_) | Stop::Waiting(_) => CREATING,
    };
    status.and(READY, false, reason, stop.message())
}

/// The devices and the Available condition, and how many Pods are running.
fn availability(group: &Group, endpoints: &BTreeMap<u32, Vec<String>>) -> (Status, usize) {
    let mut devices: Vec<Value> = Vec::new();
    for backend in group.backends.iter().filter(|backend| backend.is_running()) {
        let hostname = first_label(backend.state.fqdn().unwrap_or_default());
        if devices.iter().all(|device| device["hostname"] != hostname) {
            let addresses = unless_empty(backend.state.addresses.clone());
            devices.push(json!({"hostname": hostname, "tailnetIPs": addresses, "staticEndpoints": endpoints.get(&backend.ordinal)}));
        }
    }
    let (running, replicas) = (devices.len(), group.spec.replicas() as usize);
    let reason = if running > 0 && running == replicas { "ProxyGroupAvailable" } else { CREATING };
    let status =
        Status::of("ProxyGroupAvailable", running > 0, reason, format!("{running}/{replicas} Pods are running"));
    (status.field("devices", unless_empty(devices)), running)
}

fn check(cx: &Context, group: &Group, class: &ProxyClassSpec) -> Result<(), Stop> {
    let serves_api = group.spec.group_type == GroupType::ApiServer;
    let image = class.container().map_or("", |container| validate::image_name(&container.image));
    let has_init = class.stateful_set.pod.as_ref().is_some_and(|pod| pod.tailscale_init_container.is_some());
    let lacks_account = group.spec.impersonates() && cx.local(Kind::ServiceAccount, AUTH_PROXY_ACCOUNT).is_none();
    let no_account = format!(
        "auth mode needs ServiceAccount {AUTH_PROXY_ACCOUNT}; apply `tsk8s manifests --allow-impersonation`, or use noauth"
    );
    let faults = [
        (lacks_account, "spec.kubeAPIServer.mode", no_account.as_str()),
        (
            &*group.key.name == AUTH_PROXY_ACCOUNT && !group.spec.impersonates(),
            "metadata.name",
            "this name would let the group impersonate anyone; choose another",
        ),
        (
            serves_api && image.ends_with("tailscale"),
            "spec.proxyClass",
            "the class sets a tailscale image; this type of group needs k8s-proxy",
        ),
        (
            !serves_api && image.ends_with("k8s-proxy"),
            "spec.proxyClass",
            "the class sets a k8s-proxy image; this type of group needs tailscale",
        ),
        (
            serves_api && has_init,
            "spec.proxyClass",
            "the class sets tailscaleInitContainer, and this type of group has none; use another class",
        ),
    ];
    Stop::unless_empty(faults.into_iter().filter(|(found, ..)| *found).map(|(_, field, fix)| Problem::new(field, fix)))
}

fn identity(cx: &Context, group: &Group, labels: &Labels, replicas: &[Replica]) -> Vec<Child> {
    let secrets: Vec<_> =
        replicas.iter().flat_map(|it| [it.key_secret.name.to_string(), it.state_secret.name.to_string()]).collect();
    let rules = [
        Some(rule("secrets", &["list", "watch"], Vec::new())),
        // A rule without names would cover every Secret.
        (!secrets.is_empty()).then(|| rule("secrets", &["get", "patch", "update"], secrets)),
        Some(rule("events", &["create", "patch", "get"], Vec::new())),
    ];
    let role = cx.local_key(Kind::Role, &group.key.name);
    let account = (!group.spec.impersonates()).then(|| Child::new(role.twin(Kind::ServiceAccount), labels, json!({})));
    account
        .into_iter()
        .chain(parts::grant(role, labels, group.account(), rules.into_iter().flatten().collect()))
        .collect()
}

fn config_map(cx: &Context, group: &Group, labels: &Labels, shared: SharedConfig) -> Option<Child> {
    let key = cx.local_key(Kind::ConfigMap, &live::config_map_name(&group.key.name, group.spec.group_type));
    let files = match group.spec.group_type {
        GroupType::ApiServer => return None,
        GroupType::Egress => vec![(live::EGRESS_FILE, Value::Object(shared.egress))],
        GroupType::Ingress => {
            let serve = if shared.serve.is_empty() { json!({}) } else { json!({"Services": shared.serve}) };
            vec![(live::SERVE_FILE, serve), (live::STREAMS_FILE, Value::Object(shared.streams))]
        }
    };
    // A proxy notices an emptied file, but not a removed one.
    let held = cx.get(&key).map(|live| live.body()).unwrap_or_default();
    let mut body = json!({});
    for (name, file) in
        files.iter().filter(|(name, file)| *file != json!({}) || held.at("binaryData").get(name).is_some())
    {
        body["binaryData"][name] = encode_entry(&file.to_string());
    }
    if group.spec.group_type == GroupType::Egress {
        body["binaryData"]["hep-pings"] = encode_entry(&readiness::attempts(group).to_string());
    }
    Some(Child::new(key, labels, body))
}
