//! DNSConfig: the nameserver that gives cluster Pods the addresses of proxies.

use super::dns_records;
use crate::api::crd::{Column, Crd};
use crate::api::names::label;
use crate::api::specs::{DnsConfigSpec, DnsConfigStatus, Nameserver, NameserverStatus};
use crate::api::{FieldError, Key, Kind, Object, kept, validate};
use crate::json::unless_empty;
use crate::reconcilers::{Context, Endpoint, ExposureSet, HealthIssue, Outcome, Reconciler, Status};
use crate::text::{or_default, unless_blank};
use crate::workloads::parts::{self, config_map_volume, int32, selecting, service_port};
use crate::workloads::pod::Pod;
use crate::workloads::{Child, Labels, NotReadyReason, Privilege, Wanted, with};
use k8s_openapi::api::apps::v1::{Deployment, DeploymentSpec, DeploymentStrategy};
use k8s_openapi::api::core::v1::{ConfigMap, ServiceAccount, ServiceSpec};

const READY: &str = "NameserverReady";
const NAME: &str = "nameserver";
const RECORDS: &str = "dnsrecords";
const POD_PORT: i32 = 1053;

pub struct DnsConfigs;

impl Reconciler for DnsConfigs {
    fn crd(&self) -> Option<Crd> {
        let columns = &[Column::Text("NameserverIP", ".status.nameserver.ip"), Column::Age];
        Some(Crd::of::<DnsConfigSpec, DnsConfigStatus>(Some("dc"), columns))
    }

    fn reconcile(&self, cx: &Context, config: &Object) -> Result<Outcome, NotReadyReason> {
        let DnsConfigSpec { nameserver } = cx.spec(config)?;
        check_is_the_only_one(cx, config)?;
        let repo = or_default(&nameserver.image.repo, "tailscale/k8s-nameserver");
        let image = format!("{repo}:{}", or_default(&nameserver.image.tag, "stable"));
        NotReadyReason::unless_empty(validate::image("spec.nameserver.image", &image))?;
        let fixed_ip = unless_blank(&nameserver.service.cluster_ip);
        if let Some(bad) = fixed_ip.filter(|ip| ip.parse::<std::net::IpAddr>().is_err()) {
            return Err(NotReadyReason::invalid(
                "spec.nameserver.service.clusterIP",
                format!("{bad:?} is not an IP address; use one from the Service range"),
            ));
        }

        let labels = with(
            &cx.world.labels_for(&config.key),
            &[(label::APP_NAME, "tailscale"), ("app.kubernetes.io/component", NAME)],
        );
        let service = ServiceSpec {
            selector: Some(pod_labels()),
            cluster_ip: fixed_ip.map(str::to_owned),
            ports: Some(vec![service_port("udp", "UDP", 53, POD_PORT), service_port("tcp", "TCP", 53, POD_PORT)]),
            ..Default::default()
        };

        let replicas = nameserver.replicas.unwrap_or(1);
        let mut pod = pod(nameserver, &image);
        Privilege::of(cx.world, config, &Default::default())?.restrict(cx.world, &mut pod, "spec.nameserver.pod")?;
        let children = [
            parts::service(cx.world.local_key(Kind::Service, NAME), &labels, service),
            Child::new(cx.world.local_key(Kind::ServiceAccount, NAME), &labels, &ServiceAccount::default()),
            records(cx, config, &labels),
            deployment(cx.world.local_key(Kind::Deployment, NAME), &labels, pod, replicas),
        ];
        let wanted = Wanted { children: children.map(|child| child.owned_by(config)).into(), ..Wanted::default() };

        let live = cx.world.child(&config.key, Kind::Service, NAME).and_then(|service| kept::Backend::of(service));
        let Some(ip) = live.and_then(|service| service.cluster_ips().into_iter().next()) else {
            return Ok(Outcome::new(wanted, Status::default()).awaiting(Some("the nameserver's address".into())));
        };
        let status = Status::of(READY, true, "NameserverCreated", "the nameserver's objects exist")
            .with_fields(&DnsConfigStatus { nameserver: NameserverStatus { ip: ip.clone() } });
        Ok(Outcome {
            endpoints: vec![Endpoint { name: String::new(), addresses: vec![ip] }],
            ..Outcome::new(wanted, status).degraded_by(Vec::from_iter(unserved_domain(cx)))
        })
    }

    fn exposures(&self, _: &Context, config: &Object) -> Result<ExposureSet, NotReadyReason> {
        Ok(ExposureSet::nothing(&config.key))
    }

    fn stopped(&self, _: &Context, _: &Object, not_ready: &NotReadyReason) -> Status {
        let reason = match not_ready {
            NotReadyReason::Invalid(_) => not_ready.reason_or("NameserverInvalid"),
            _ => "NameserverCreationFailed",
        };
        Status::of(READY, false, reason, not_ready.message())
    }

    fn holds_shared_config(&self, _: &Object) -> bool {
        true
    }

    fn shared_config(&self, cx: &Context, config: &Object) -> Vec<Child> {
        vec![records(cx, config, &Labels::new())]
    }

    fn status_needs_secrets(&self) -> bool {
        false
    }
}

/// Only proxies on the default tailnet matter, unless a Tailnet brings another that the nameserver may answer for.
fn unserved_domain(cx: &Context) -> Option<HealthIssue> {
    if cx.world.all(Kind::Tailnet).next().is_some() {
        return None;
    }
    let cause = format!("answers only for ts.net, and the tailnet's domain is {}", cx.view.foreign_domain("")?);
    let fix = "have Pods use the names of the egress Services, and delete the DNSConfig";
    Some(HealthIssue::new("DomainNotServed", "Tailscale's nameserver", cause, fix))
}

fn records(cx: &Context, config: &Object, labels: &Labels) -> Child {
    let data = dns_records::entries(cx, &config.key, cx.world.child(&config.key, Kind::ConfigMap, RECORDS));
    Child::new(cx.world.local_key(Kind::ConfigMap, RECORDS), labels, &ConfigMap { data, ..Default::default() })
}

/// The DNSConfig that owns the children runs the nameserver, or else the oldest one does.
fn check_is_the_only_one(cx: &Context, config: &Object) -> Result<(), NotReadyReason> {
    let rank =
        |config: &Object| (cx.world.children(&config.key).next().is_none(), config.seniority().0, config.key.clone());
    let Some(holder) = cx.world.all(Kind::DnsConfig).min_by_key(|other| rank(other)) else { return Ok(()) };
    if holder.key == config.key {
        return Ok(());
    }
    if holder.is_deleting() {
        return Err(NotReadyReason::Waiting(format!("{} to go", holder.key)));
    }
    let message = format!("a cluster has one nameserver, and {} runs it; delete one of the two", holder.key);
    Err(FieldError::new("metadata.name", message).with_reason("MultipleDNSConfigsPresent").against(&holder.key).into())
}

fn pod_labels() -> Labels {
    [(label::APP.into(), NAME.into())].into()
}

fn pod(nameserver: Nameserver, image: &str) -> Pod {
    let mut pod = Pod::new(NAME, parts::container(NAME, image, Vec::new()));
    pod.meta.labels = Some(pod_labels());
    pod.main.image_pull_policy = Some("IfNotPresent".into());
    pod.add_port("tcp", "TCP", POD_PORT);
    pod.add_port("udp", "UDP", POD_PORT);
    pod.mount(config_map_volume(RECORDS), "/config");
    pod.spec.node_selector = unless_empty(nameserver.pod.node_selector);
    pod.unread.tolerations = nameserver.pod.tolerations.value;
    pod.unread.affinity = nameserver.pod.affinity.value;
    pod.unread.image_pull_secrets = nameserver.pod.image_pull_secrets.value;
    pod
}

fn deployment(key: Key, labels: &Labels, pod: Pod, replicas: u32) -> Child {
    pod.into_child(key, labels, |template| Deployment {
        spec: Some(DeploymentSpec {
            replicas: Some(int32(replicas)),
            revision_history_limit: Some(5),
            strategy: Some(DeploymentStrategy { type_: Some("Recreate".into()), rolling_update: None }),
            selector: selecting(pod_labels()),
            template,
            ..Default::default()
        }),
        ..Default::default()
    })
}
