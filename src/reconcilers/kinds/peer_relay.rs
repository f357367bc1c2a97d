//! PeerRelay: a relay, and a public UDP load balancer, for each replica.

use super::{load_balancer, proxy_class, tailnet};
use crate::api::crd::{Column, Crd};
use crate::api::names::label;
use crate::api::specs::{PeerRelaySpec, PeerRelayStatus, RelayEndpoint};
use crate::api::{FieldError, Key, Kind, Object, kept, validate};
use crate::json::unless_empty;
use crate::reconcilers::exposures::exposure::{ExposureSet, Port, Way};
use crate::reconcilers::hostnames::claims::NameUse;
use crate::reconcilers::{Context, Name, Outcome, Reconciler, Status};
use crate::text::or_default;
use crate::workloads::address::socket;
use crate::workloads::config::{self, tailscaled};
use crate::workloads::parts::{self, Downward, env, int32, service_port};
use crate::workloads::pod::{LOCAL_PORT, Pod, StatefulSet};
use crate::workloads::replicas::{Fleet, Replica, numbered, spec_tags};
use crate::workloads::{
    Child, Labels, NotReadyReason, Privilege, TemplateHashes, Wanted, Warning, account, add_missing, class,
    containerboot, with,
};
use crate::world::{Answer, Query, World};
use k8s_openapi::api::core::v1::ServiceSpec;
use std::collections::BTreeMap;
use std::net::SocketAddr;

const READY: &str = "PeerRelayReady";
const AWS: &str = "service.beta.kubernetes.io/aws-load-balancer";
/// The capability version of the v1.102.3 image.
const CAPABILITY: u32 = 142;
const USUAL_PORT: u16 = 41641;

pub struct PeerRelays;

fn hostnames(relay: &Object, spec: &PeerRelaySpec) -> Vec<String> {
    numbered(or_default(&spec.hostname_prefix, relay.name()), spec.replicas.unwrap_or(1))
}

impl Reconciler for PeerRelays {
    fn crd(&self) -> Option<Crd> {
        let columns = &[Column::Age, Column::Status, Column::Text("Endpoints", ".status.endpoints[*].address")];
        Some(Crd::of::<PeerRelaySpec, PeerRelayStatus>(Some("pr"), columns))
    }

    fn names(&self, _: &World, relay: &Object) -> Vec<Name> {
        let Ok(spec) = relay.spec::<PeerRelaySpec>() else { return Vec::new() };
        Name::each(NameUse::Device, &spec.tailnet, &hostnames(relay, &spec), "spec.hostnamePrefix")
    }

    fn reconcile(&self, cx: &Context, relay: &Object) -> Result<Outcome, NotReadyReason> {
        let spec: PeerRelaySpec = cx.spec(relay)?;
        let login_server = tailnet::login_server(cx, &spec.tailnet)?;
        let (hostnames, fixed) = (hostnames(relay, &spec), static_endpoints(&spec)?);
        if let Some(aws) = spec.aws.as_ref().filter(|aws| aws.elastic_ips.len() < hostnames.len()) {
            let missing = hostnames.len() - aws.elastic_ips.len();
            let field_error =
                FieldError::new("spec.aws.elasticIPs", format!("each replica needs an Elastic IP; add {missing} more"));
            return Err(field_error.with_reason("AWSConfigInvalid").into());
        }
        NotReadyReason::unless_empty(validate::annotations("spec.service.annotations", &spec.service.annotations))?;
        let tags = spec_tags(&spec.tags, &cx.world.settings.proxy_tags)?;
        let class = proxy_class::named(cx, &spec.proxy_class, "spec.proxyClass")?;
        proxy_class::warn_of_static_endpoints(cx, relay, &class, "spec.proxyClass");
        let name = format!("peerrelay-{}", relay.name());
        let key_secret = |ordinal| format!("{name}-{ordinal}-config");
        let replicas = Fleet {
            parent: &relay.key,
            tailnet: &spec.tailnet,
            tags: &tags,
            name: &name,
            hostnames,
            key_secret: &key_secret,
        }
        .replicas(cx.view)?;

        let (labels, port) = (cx.world.labels_for(&relay.key), spec.service.port.unwrap_or(USUAL_PORT));
        let (mut children, mut endpoints, mut unaddressed) = (Vec::new(), Vec::new(), None);
        for replica in &replicas {
            let labels = with(&labels, &[("tailscale.com/peer-relay-replica", &replica.ordinal.to_string())]);
            let balancer = balancer(&spec, replica, &labels, port);
            let mut reachable: BTreeMap<String, u16> =
                addresses(cx, relay, &balancer.key, replica.ordinal, &fixed).into_iter().map(|it| (it, port)).collect();
            reachable.extend(fixed.iter().map(|endpoint| (endpoint.ip().to_string(), endpoint.port())));
            if reachable.is_empty() {
                unaddressed.get_or_insert_with(|| format!("{} to get a public address", balancer.key));
            }
            let ordinal = int32(replica.ordinal);
            let endpoint = |(address, port): (&String, &u16)| RelayEndpoint {
                replica: ordinal,
                address: address.clone(),
                port: (*port).into(),
            };
            endpoints.extend(reachable.iter().map(endpoint));
            let mut settings = replica.tailscaled(&login_server);
            settings.relay_server_port = Some(port);
            settings.relay_server_static_endpoints =
                reachable.iter().map(|(address, port)| socket(address, port)).collect();
            let file = (config_file(cx.world, replica), config::text(&settings));
            children.push(replica.key_secret(&with(&labels, &[(label::SECRET_TYPE, "config")]), [file]));
            children.extend([replica.state_secret(&with(&labels, &[(label::SECRET_TYPE, "state")])), balancer]);
        }
        let privilege = Privilege::of(cx.world, relay, &class)?;
        let (account, identity) = account::choose(cx.world, &relay.key, &name, privilege, &replicas);
        children.extend(identity);
        let mut workload = workload(cx.world, &name, account, &labels, &replicas);
        class::overlay(&mut workload, &class);
        privilege.restrict_proxy(cx.world, &mut workload.pod, "spec.proxyClass")?;
        if let Some(warning) = containerboot::check_variables(cx.world, &workload, "spec.proxyClass")? {
            cx.warn(&relay.key, warning);
        }
        let live = cx.world.get(&workload.key).and_then(|live| kept::Workload::of(live));
        let running = live.map_or(0, |live| live.status.ready_replicas as usize);
        children.push(workload.into_child());

        let unready =
            (running < replicas.len()).then(|| format!("its Pods, of which {running}/{} are ready", replicas.len()));
        let status = match (&unaddressed, &unready) {
            (Some(what), _) => Status::of(READY, false, "EndpointsPending", format!("waiting for {what}")),
            (_, Some(what)) => Status::of(READY, false, "PodsPending", format!("waiting for {what}")),
            _ => Status::of(READY, true, "PeerRelayReady", "every replica is ready and has an address"),
        };
        let template_hashes = Some(TemplateHashes::new(&cx.world.settings, relay, &class, replicas.len()));
        let wanted = Wanted { children, tailnet: spec.tailnet, tags, replicas, template_hashes, ..Wanted::default() };
        Ok(Outcome::new(wanted, status.with_fields(&PeerRelayStatus { endpoints })).awaiting(unaddressed.or(unready)))
    }

    fn exposures(&self, cx: &Context, relay: &Object) -> Result<ExposureSet, NotReadyReason> {
        let spec: PeerRelaySpec = relay.spec()?;
        let tags = spec_tags(&spec.tags, &cx.world.settings.proxy_tags)?;
        let set = ExposureSet::new(&relay.key, &spec.tailnet, tags, hostnames(relay, &spec));
        let port = Port::Udp(spec.service.port.unwrap_or(USUAL_PORT).into());
        let exposure = set.exposure(Way::Relay, or_default(&spec.hostname_prefix, relay.name()), port);
        Ok(set.using(Kind::ProxyClass, &spec.proxy_class).with([exposure]))
    }

    fn stopped(&self, _: &Context, _: &Object, not_ready: &NotReadyReason) -> Status {
        let reason = match not_ready {
            NotReadyReason::Invalid(_) => not_ready.reason_or("PeerRelayInvalid"),
            NotReadyReason::NoTailnet(_) => "TailnetUnavailable",
            NotReadyReason::Failed(_) => "PeerRelayCreationFailed",
            _ => "PodsPending",
        };
        Status::of(READY, false, reason, not_ready.message())
    }
}

fn static_endpoints(spec: &PeerRelaySpec) -> Result<Vec<SocketAddr>, NotReadyReason> {
    let mut endpoints: Vec<SocketAddr> = Vec::new();
    for (index, text) in spec.static_endpoints.iter().enumerate() {
        let field_error = |fix: &str| {
            FieldError::new(format!("spec.staticEndpoints[{index}]"), format!("{text:?} {fix}"))
                .with_reason("StaticEndpointsInvalid")
        };
        let endpoint = text.parse::<SocketAddr>().ok().filter(|endpoint| endpoint.port() != 0 && !text.contains('%'));
        let endpoint = endpoint.ok_or_else(|| {
            field_error("is not an address and port, such as 203.0.113.1:41641 or [2001:db8::1]:41641")
        })?;
        if endpoints.iter().any(|earlier| earlier.ip() == endpoint.ip()) {
            return Err(field_error("repeats an address; keep one entry for each").into());
        }
        endpoints.push(endpoint);
    }
    Ok(endpoints)
}

fn balancer(spec: &PeerRelaySpec, replica: &Replica, labels: &Labels, port: u16) -> Child {
    let mut annotations = spec.service.annotations.clone();
    let aws = |name: &str, value: &str| (format!("{AWS}-{name}"), value.to_owned());
    let dual_stack = !spec.service.ip_families.is_empty()
        && annotations.get(&format!("{AWS}-ip-address-type")).is_some_and(|kind| kind == "dualstack");
    annotations.extend([
        aws("type", "external"),
        aws("nlb-target-type", "ip"),
        aws("scheme", "internet-facing"),
        aws("ip-address-type", if dual_stack { "dualstack" } else { "ipv4" }),
        aws("healthcheck-protocol", "http"),
        aws("healthcheck-port", &LOCAL_PORT.to_string()),
        aws("healthcheck-path", "/healthz"),
        ("service.beta.kubernetes.io/azure-load-balancer-internal".to_owned(), "false".to_owned()),
    ]);
    if let Some(elastic) = spec.aws.as_ref().and_then(|it| it.elastic_ips.get(replica.ordinal as usize)) {
        annotations.extend([aws("eip-allocations", &elastic.allocation_id), aws("subnets", &elastic.subnet_id)]);
    }
    add_missing(&mut annotations, &[aws("attributes", "load_balancing.cross_zone.enabled=true")].into());
    if dual_stack {
        add_missing(&mut annotations, &[aws("enable-prefix-for-ipv6-source-nat", "on")].into());
    }
    let service = ServiceSpec {
        type_: Some("LoadBalancer".into()),
        selector: Some([(label::POD_NAME.into(), replica.state_secret.name.to_string())].into()),
        ports: Some(vec![service_port("peerrelay", "UDP", port.into(), port.into())]),
        ip_family_policy: spec.service.ip_family_policy.clone(),
        ip_families: unless_empty(spec.service.ip_families.clone()),
        ..Default::default()
    };
    parts::service(replica.state_secret.twin(Kind::Service), labels, service).annotated(&annotations)
}

/// A proxy reads the highest version, so an adopted Secret's must be the one that we write.
fn config_file(world: &World, replica: &Replica) -> String {
    let entries = world.get(&replica.key_secret).and_then(|secret| secret.entries().ok());
    let held = entries.iter().flatten().filter_map(|(name, _)| tailscaled::capability(name)).max();
    tailscaled::file_name(held.unwrap_or(CAPABILITY))
}

/// The load balancer's addresses. A name that does not resolve gives the last known ones.
fn addresses(cx: &Context, relay: &Object, service: &Key, ordinal: u32, fixed: &[SocketAddr]) -> Vec<String> {
    let (mut ips, mut hosts) = (Vec::new(), Vec::new());
    for address in cx.world.get(service).map(|live| load_balancer::addresses(live)).unwrap_or_default() {
        ips.extend(address.ip.filter(|ip| !ip.is_empty()));
        hosts.extend(address.hostname.filter(|host| !host.is_empty()));
    }
    if !ips.is_empty() || hosts.is_empty() {
        return ips;
    }
    let answers: Vec<_> = hosts.iter().map(|host| cx.view.ask(Query::Addresses { host: host.clone() }, 0)).collect();
    if let Some((Answer::Addresses(found), _)) = answers.iter().flatten().next() {
        return found.iter().map(ToString::to_string).collect();
    }
    let message = format!("{}, the name of {service}, does not resolve; the last known endpoints are kept", hosts[0]);
    cx.warn(&relay.key, Warning::new("LookupFailed", "status.endpoints", message));
    let is_static = |address: &str| fixed.iter().any(|endpoint| endpoint.ip().to_string() == address);
    let mut known = relay.status::<PeerRelayStatus>().unwrap_or_default().endpoints;
    known.retain(|endpoint| endpoint.replica == int32(ordinal) && !is_static(&endpoint.address));
    known.into_iter().map(|endpoint| endpoint.address).collect()
}

fn workload(world: &World, name: &str, account: &str, labels: &Labels, replicas: &[Replica]) -> StatefulSet {
    let variables = vec![
        Downward::Name.env(),
        parts::config_dir_env(),
        env("TS_KUBE_SECRET", "$(POD_NAME)"),
        env("TS_ENABLE_HEALTH_CHECK", "true"),
    ];
    let mut pod = Pod::new(account, parts::container("tailscaled", &world.settings.proxy_image, variables));
    pod.add_port("healthz", "TCP", LOCAL_PORT);
    pod.mount_configs(replicas);
    let workload = StatefulSet::new(world.local_key(Kind::StatefulSet, name), labels, replicas.len(), pod);
    StatefulSet { service_name: Some(name.into()), ..workload }
}
