//! ProxyGroup: replicated proxies for ingress, egress or the Kubernetes API.

mod api_server;
mod cached_certificates;
mod identity;
mod live;
mod node_ports;
mod readiness;
mod room;
mod shared_config;
mod workload;

pub use crate::reconcilers::live_group::{Backend, Group};
pub use api_server::exposure as api_server_exposure;
pub use live::{advertisers, member_exposures, tailnet_of};

use super::{proxy_class, tailnet};
use crate::api::crd::{Column, Crd};
use crate::api::names::{AUTH_PROXY_ACCOUNT, annotation, finalizer, first_label, label};
use crate::api::specs::{GroupDevice, GroupType, ProxyClassSpec, ProxyGroupSpec, ProxyGroupStatus};
use crate::api::{FieldError, Kind, Object, validate};
use crate::reconcilers::hostnames::claims::NameUse;
use crate::reconcilers::{Context, ExposureSet, Name, Outcome, Reconciler, ResourceState, Status};
use crate::text::{or_default, some_of};
use crate::workloads::config::{self, k8s_proxy, tailscaled};
use crate::workloads::replicas::{Fleet, numbered, spec_tags};
use crate::workloads::{Child, NotReadyReason, Privilege, TemplateHashes, Wanted, metrics, privilege, with};
use crate::world::{ReadGap, World};
use shared_config::SharedConfig;
use std::collections::BTreeMap;

const READY: &str = "ProxyGroupReady";
const CREATING: &str = "ProxyGroupCreating";

pub struct ProxyGroups;

fn hostnames(group: &str, spec: &ProxyGroupSpec) -> Vec<String> {
    numbered(or_default(&spec.hostname_prefix, group), spec.replicas())
}

impl Reconciler for ProxyGroups {
    fn crd(&self) -> Option<Crd> {
        let columns =
            &[Column::Status, Column::Text("URL", ".status.url"), Column::Text("Type", ".spec.type"), Column::Age];
        Some(Crd::of::<ProxyGroupSpec, ProxyGroupStatus>(Some("pg"), columns))
    }

    fn names(&self, _: &World, group: &Object) -> Vec<Name> {
        let Ok(spec) = group.spec::<ProxyGroupSpec>() else { return Vec::new() };
        let mut names =
            Name::each(NameUse::Device, &spec.tailnet, &hostnames(group.name(), &spec), "spec.hostnamePrefix");
        if spec.group_type == GroupType::ApiServer {
            names.push(Name::new(
                NameUse::Service,
                &spec.tailnet,
                or_default(&spec.api_server.hostname, group.name()),
                api_server::HOSTNAME_FIELD,
            ));
        }
        names
    }

    fn reconcile(&self, cx: &Context, parent: &Object) -> Result<Outcome, NotReadyReason> {
        cx.spec::<ProxyGroupSpec>(parent)?;
        let (name, group) = (parent.name(), Group::named(cx, parent.name(), "metadata.name")?);
        let spec = &group.spec;
        let login_server = tailnet::login_server(cx, &spec.tailnet)?;
        let class =
            proxy_class::named(cx, or_default(&spec.proxy_class, &cx.world.settings.default_class), "spec.proxyClass")?;
        check(cx, &group, &class)?;
        let tags = spec_tags(&spec.tags, &cx.world.settings.proxy_tags)?;
        let (hostnames, key_secret) = (hostnames(name, spec), |ordinal| format!("{name}-{ordinal}-config"));
        let replicas = Fleet {
            parent: &parent.key,
            tailnet: &spec.tailnet,
            tags: &tags,
            name,
            hostnames,
            key_secret: &key_secret,
        }
        .replicas(cx.view)?;
        let labels = cx.world.labels_for(&parent.key);
        let direct = node_ports::assign(cx, &parent.key, &class, &replicas, &labels)?;
        let api_server =
            (spec.group_type == GroupType::ApiServer).then(|| api_server::publish(cx, parent, &group, &tags));
        let shared = SharedConfig::of(cx, &group);
        check_privilege(&group, Privilege::of(cx.world, parent, &class)?, &shared)?;

        let serves_https = spec.group_type != GroupType::Egress;
        let certificates = serves_https.then(|| cached_certificates::Record::of(cx, &parent.key, &replicas)).flatten();
        let mut children = Vec::new();
        for replica in &replicas {
            let static_endpoints = direct.endpoints.get(&replica.ordinal).cloned().unwrap_or_default();
            let file = if let Some(service) = &api_server {
                let settings = service.config(cx, spec, &class, replica, &login_server);
                (k8s_proxy::FILE.to_owned(), config::text(&k8s_proxy::Config { static_endpoints, ..settings }))
            } else {
                let mut settings = replica.tailscaled(&login_server);
                settings.accept_routes = class.accepts_routes();
                settings.advertise_services = shared.advertised_by(&group, replica.ordinal);
                settings.static_endpoints = static_endpoints;
                (tailscaled::file_name(106), config::text(&settings))
            };
            let mut secret = replica.key_secret(&with(&labels, &[(label::SECRET_TYPE, "config")]), [file]);
            if let (0, Some(record)) = (replica.ordinal, &certificates) {
                secret = secret.annotated(&[(annotation::CERTIFICATES.to_owned(), config::text(record))].into());
            }
            children.push(secret);
            children.push(replica.state_secret(&with(&labels, &[(label::SECRET_TYPE, "state")])));
        }
        children.extend(direct.services);
        children.extend(identity::children(cx, &group, &labels, &replicas));
        children.extend(shared.config_map(cx, &group, &labels));
        children.push(workload::stateful_set(cx, &group, &class, &labels, &replicas, direct.port)?);
        let mut children: Vec<_> = children.into_iter().map(|child| child.owned_by(parent)).collect();
        children.extend(metrics::children(cx.world, &parent.key, name, &class));

        let (status, running) = availability(&group, &direct.endpoints);
        let (routed_pods, gate) = readiness::routed_pods(cx, &group);
        let template_hashes = Some(TemplateHashes::new(
            &cx.world.settings,
            parent,
            &class,
            format_args!("{} {}", replicas.len(), group.account()),
        ));
        let outdated_pods = certificates.map(|record| record.pods_to_restart(cx, &replicas)).unwrap_or_default();
        let tailnet = spec.tailnet.clone();
        let wanted = Wanted {
            children,
            tailnet,
            tags,
            replicas,
            template_hashes,
            routed_pods,
            outdated_pods,
            ..Wanted::default()
        };
        let mut outcome = Outcome::new(wanted, status);
        let service_not_ready = api_server.and_then(|service| service.add_to(cx, parent, &group, &mut outcome));
        if parent.has_finalizer(finalizer::API_SERVER) {
            outcome.finalizers.push(finalizer::API_SERVER);
        }
        Ok(with_readiness(outcome, (running, group.replicas()), service_not_ready).awaiting(gate))
    }

    fn exposures(&self, cx: &Context, group: &Object) -> Result<ExposureSet, NotReadyReason> {
        let spec: ProxyGroupSpec = group.spec()?;
        let tags = spec_tags(&spec.tags, &cx.world.settings.proxy_tags)?;
        let set = ExposureSet::new(&group.key, &spec.tailnet, tags, hostnames(group.name(), &spec))
            .using(Kind::ProxyClass, or_default(&spec.proxy_class, &cx.world.settings.default_class));
        if spec.group_type != GroupType::ApiServer {
            return Ok(set);
        }
        let hostname = or_default(&spec.api_server.hostname, group.name());
        let exposure = api_server::exposure(&set, hostname, spec.impersonates());
        Ok(set.with([exposure]))
    }

    fn stopped(&self, cx: &Context, parent: &Object, not_ready: &NotReadyReason) -> Status {
        if cx.world.secrets_unreadable() {
            return Status::default();
        }
        let Ok(group) = Group::named(cx, parent.name(), "") else {
            return with_not_ready(Status::default(), not_ready);
        };
        let configured = |ordinal: &u32| {
            let config =
                config::current(cx.world.local(Kind::Secret, &format!("{}-{ordinal}-config", parent.name()))?)?;
            Some((*ordinal, config.static_endpoints))
        };
        let mut status = availability(&group, &group.told.keys().filter_map(configured).collect()).0;
        if group.spec.group_type == GroupType::ApiServer {
            status = api_server::with_backends(status, &group);
        }
        with_not_ready(status, not_ready)
    }

    fn shared_config(&self, cx: &Context, parent: &Object) -> Vec<Child> {
        match Group::named(cx, parent.name(), "") {
            Ok(group) if self.holds_shared_config(parent) => SharedConfig::of(cx, &group).alone(cx, &group),
            _ => Vec::new(),
        }
    }

    fn holds_shared_config(&self, group: &Object) -> bool {
        group.spec::<ProxyGroupSpec>().is_ok_and(|spec| spec.group_type != GroupType::ApiServer)
    }

    fn always_has_its_own_role(&self) -> bool {
        true
    }
}

/// Sets the Ready condition. It reports an error first, then Pods that are not ready, then the Tailscale Service.
fn with_readiness(
    mut outcome: Outcome,
    (running, replicas): (usize, usize),
    service: Option<NotReadyReason>,
) -> Outcome {
    let not_ready = match service {
        None | Some(NotReadyReason::Waiting(_)) if running != replicas => {
            NotReadyReason::Waiting(format!("its Pods, of which {running}/{replicas} are running"))
        }
        Some(not_ready) => not_ready,
        None => {
            outcome.status = outcome.status.and(READY, true, "ProxyGroupReady", "every Pod is running");
            return outcome;
        }
    };
    outcome.status = with_not_ready(outcome.status, &not_ready);
    // A replica that has yet to join is the more specific thing to report.
    if outcome.state == ResourceState::Ready || !matches!(not_ready, NotReadyReason::Waiting(_)) {
        outcome.state = not_ready.into();
    }
    outcome
}

fn with_not_ready(status: Status, not_ready: &NotReadyReason) -> Status {
    let reason = match not_ready {
        NotReadyReason::Invalid(_) => "ProxyGroupInvalid",
        NotReadyReason::NoTailnet(_) => "ProxyGroupTailnetUnavailable",
        NotReadyReason::Failed(_) => "ProxyGroupCreationFailed",
        NotReadyReason::Missing(_) | NotReadyReason::Waiting(_) => CREATING,
    };
    status.and(READY, false, reason, not_ready.message())
}

/// The devices and the Available condition, and how many Pods are running.
fn availability(group: &Group, endpoints: &BTreeMap<u32, Vec<String>>) -> (Status, usize) {
    let mut devices: Vec<GroupDevice> = Vec::new();
    for backend in group.backends.iter().filter(|backend| backend.is_running()) {
        let hostname = first_label(backend.state.fqdn().unwrap_or_default());
        if devices.iter().all(|device| device.hostname != hostname) {
            devices.push(GroupDevice {
                hostname: hostname.into(),
                tailnet_ips: backend.state.addresses.clone(),
                static_endpoints: endpoints.get(&backend.ordinal).cloned().unwrap_or_default(),
            });
        }
    }
    let running = devices.len();
    let url = if group.spec.group_type == GroupType::ApiServer { api_server::url(group) } else { None };
    let reason = if running > 0 && running == group.replicas() { live::AVAILABLE } else { CREATING };
    let status = Status::default().and_count(live::AVAILABLE, (running, group.replicas()), reason, "Pods are running");
    (status.with_fields(&ProxyGroupStatus { devices, url }), running)
}

fn check(cx: &Context, group: &Group, class: &ProxyClassSpec) -> Result<(), NotReadyReason> {
    let mut field_errors = Vec::new();
    let account = cx.world.local_key(Kind::ServiceAccount, AUTH_PROXY_ACCOUNT);
    if group.spec.impersonates() && cx.world.may_exist_unseen(&account) {
        cx.view.note(&ReadGap::unseen(&account));
    } else if group.spec.impersonates() && cx.world.get(&account).is_none() {
        let fix = "set the chart's apiServerProxyConfig.allowImpersonation or apply `tsk8s manifests --from-cluster --allow-impersonation`, or use noauth";
        let message = format!("auth mode needs ServiceAccount {AUTH_PROXY_ACCOUNT}; {fix}");
        field_errors.push(FieldError::new("spec.kubeAPIServer.mode", message));
    }
    if &*group.key.name == AUTH_PROXY_ACCOUNT && !group.spec.impersonates() {
        field_errors
            .push(FieldError::new("metadata.name", "this name would let the group impersonate anyone; choose another"));
    }
    // The ConfigMap's name is also a volume's, which is one DNS label.
    let excess = live::config_map_name(&group.key.name, group.spec.group_type).len().saturating_sub(63);
    if excess > 0 && group.spec.group_type != GroupType::ApiServer {
        field_errors
            .push(FieldError::new("metadata.name", format!("too long for its Pods' volume; shorten it by {excess}")));
    }
    let mut refuse_class = |why| field_errors.push(FieldError::new("spec.proxyClass", why));
    let image = class.container().map_or("", |container| validate::image_name(&container.image));
    if group.spec.group_type == GroupType::ApiServer {
        if image.ends_with("tailscale") {
            refuse_class("the class sets a tailscale image; this type of group needs k8s-proxy");
        }
        if class.stateful_set.pod.as_ref().is_some_and(|pod| pod.tailscale_init_container.is_some()) {
            refuse_class("the class sets tailscaleInitContainer, and this type of group has none; use another class");
        }
    } else if image.ends_with("k8s-proxy") {
        refuse_class("the class sets a k8s-proxy image; this type of group needs tailscale");
    }
    NotReadyReason::unless_empty(field_errors)
}

/// Refuses a switch to userspace that would cut off a stopped member, whose entry cannot be rewritten.
fn check_privilege(group: &Group, privilege: Privilege, shared: &SharedConfig) -> Result<(), FieldError> {
    if !privilege.is_dropped() {
        return Ok(());
    }
    if group.spec.group_type == GroupType::Egress {
        return Err(privilege::lacking("spec.type", "carry egress"));
    }
    let stranded = shared.needing_the_kernel();
    if stranded.is_empty() || group.running.in_userspace {
        return Ok(());
    }
    let what = format!("take over {} from a Service that is invalid or paused", some_of(&stranded, 3));
    Err(privilege::lacking("spec.type", &what))
}
