//! PeerRelay: a relay, and a public UDP load balancer, for each replica.

use super::{Context, Name, Outcome, Reconciler, Status};
use crate::api::names::{PROXIES_ACCOUNT, label};
use crate::api::specs::{self, PeerRelaySpec};
use crate::api::{Key, Kind, Object, Problem, validate};
use crate::json::{Json, unless_empty};
use crate::proxy::parts::{self, LOCAL_PORT, Labels, env, pod_env, with};
use crate::proxy::replicas::{Fleet, Replica, numbered, or_default, spec_tags};
use crate::proxy::{Child, Stop, Wanted, Warning, class, config};
use crate::world::{Answer, Need, World, parent_labels};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::SocketAddr;

const READY: &str = "PeerRelayReady";
const AWS: &str = "service.beta.kubernetes.io/aws-load-balancer";
/// Of the v1.102.3 image.
const CAPABILITY: u32 = 142;

pub struct PeerRelays;

fn hostnames(relay: &Object, spec: &PeerRelaySpec) -> Vec<String> {
    numbered(or_default(&spec.hostname_prefix, relay.name()), spec.replicas.unwrap_or(1))
}

impl Reconciler for PeerRelays {
    fn names(&self, _: &World, relay: &Object) -> Vec<Name> {
        let Ok((spec, _)) = specs::read::<PeerRelaySpec>(relay) else { return Vec::new() };
        Name::devices(&spec.tailnet, &hostnames(relay, &spec), "spec.hostnamePrefix")
    }

    fn reconcile(&self, cx: &Context, relay: &Object) -> Result<Outcome, Stop> {
        let spec: PeerRelaySpec = cx.spec(relay)?;
        let login_server = cx.login_server(&spec.tailnet)?;
        let (hostnames, fixed) = (hostnames(relay, &spec), static_endpoints(&spec)?);
        if let Some(aws) = spec.aws.as_ref().filter(|aws| aws.elastic_ips.len() < hostnames.len()) {
            let missing = hostnames.len() - aws.elastic_ips.len();
            return Err(Stop::invalid(
                "spec.aws.elasticIPs",
                format!("each replica needs an Elastic IP; add {missing} more"),
            ));
        }
        Stop::unless_empty(validate::annotations("spec.service.annotations", &spec.service.annotations))?;
        let tags = spec_tags(&spec.tags, &cx.settings.proxy_tags)?;
        let class = cx.class(&spec.proxy_class, "spec.proxyClass")?;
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
        .replicas(cx)?;

        let (labels, port) = (parent_labels(&relay.key, ""), spec.service.port.unwrap_or(41641));
        let (mut children, mut endpoints, mut unaddressed) = (Vec::new(), Vec::new(), None);
        for replica in &replicas {
            let labels = with(&labels, &[("tailscale.com/peer-relay-replica", &replica.ordinal.to_string())]);
            let balancer = load_balancer(&spec, replica, &labels, port);
            let mut reachable: BTreeMap<String, u16> =
                addresses(cx, relay, &balancer.key, replica.ordinal).into_iter().map(|it| (it, port)).collect();
            reachable.extend(fixed.iter().map(|endpoint| (endpoint.ip().to_string(), endpoint.port())));
            if reachable.is_empty() {
                unaddressed.get_or_insert_with(|| format!("{} to get a public address", balancer.key));
            }
            endpoints.extend(
                reachable
                    .iter()
                    .map(|(address, port)| json!({"replica": replica.ordinal, "address": address, "port": port})),
            );
            let mut settings = config::tailscaled(replica, &login_server, false);
            settings["RelayServerPort"] = port.into();
            settings["RelayServerStaticEndpoints"] =
                unless_empty(reachable.iter().map(|(address, port)| parts::socket(address, port)));
            // A proxy reads the highest version, so an adopted Secret's must be the one that we write.
            let held = cx
                .get(&replica.key_secret)
                .and_then(|secret| secret.entries().keys().filter_map(|it| config::capability(it)).max());
            let file = config::entry(config::file_name(held.unwrap_or(CAPABILITY)), settings);
            children.push(replica.key_secret(&with(&labels, &[(label::SECRET_TYPE, "config")]), [file]));
            children.extend([replica.state_secret(&with(&labels, &[(label::SECRET_TYPE, "state")])), balancer]);
        }
        let mut workload = workload(cx, &name, &labels, &replicas);
        class::overlay(&mut workload, &class);
        let running =
            cx.get(&workload.key).and_then(|live| live.body().at("status.readyReplicas").as_u64()).unwrap_or(0);
        children.push(workload);

        let unready = (running < replicas.len() as u64)
            .then(|| format!("its Pods, of which {running}/{} are ready", replicas.len()));
        let status = match (&unaddressed, &unready) {
            (Some(what), _) => Status::of(READY, false, "EndpointsPending", format!("waiting for {what}")),
            (_, Some(what)) => Status::of(READY, false, "PodsPending", format!("waiting for {what}")),
            _ => Status::of(READY, true, "PeerRelayReady", "every replica is ready and has an address"),
        };
        let wanted = Wanted { children, tailnet: spec.tailnet, tags, replicas, ..Wanted::default() };
        Ok(Outcome::new(wanted, status.field("endpoints", unless_empty(endpoints))).awaiting(unaddressed.or(unready)))
    }

    fn stopped(&self, _: &Context, _: &Object, stop: &Stop) -> Status {
        let is_about = |problems: &[Problem], field| problems.iter().any(|problem| problem.field.starts_with(field));
        let reason = match stop {
            Stop::Invalid(problems) if is_about(problems, "spec.aws") => "AWSConfigInvalid",
            Stop::Invalid(problems) if is_about(problems, "spec.staticEndpoints") => "StaticEndpointsInvalid",
            Stop::Invalid(_) => "PeerRelayInvalid",
            Stop::NoTailnet(_) => "TailnetUnavailable",
            Stop::Failed(_) => "PeerRelayCreationFailed",
            _ => "PodsPending",
        };
        Status::of(READY, false, reason, stop.message())
    }
}

fn static_endpoints(spec: &PeerRelaySpec) -> Result<Vec<SocketAddr>, Stop> {
    let mut endpoints: Vec<SocketAddr> = Vec::new();
    for (index, text) in spec.static_endpoints.iter().enumerate() {
        let fault = |fix: &str| Stop::invalid(format!("spec.staticEndpoints[{index}]"), format!("{text:?} {fix}"));
        let endpoint = text.parse::<SocketAddr>().ok().filter(|endpoint| endpoint.port() != 0 && !text.contains('%'));
        let endpoint = endpoint
            .ok_or_else(|| fault("is not an address and port, such as 203.0.113.1:41641 or [2001:db8::1]:41641"))?;
        if endpoints.iter().any(|earlier| earlier.ip() == endpoint.ip()) {
            return Err(fault("repeats an address; keep one entry for each"));
        }
        endpoints.push(endpoint);
    }
    Ok(endpoints)
}

fn load_balancer(spec: &PeerRelaySpec, replica: &Replica, labels: &Labels, port: u16) -> Child {
    let mut annotations = spec.service.annotations.clone();
    let aws = |name: &str, value: &str| (format!("{AWS}-{name}"), value.to_owned());
    let dual_stack = annotations.get(&format!("{AWS}-ip-address-type")).is_some_and(|kind| kind == "dualstack");
    annotations.extend([
        aws("type", "external"),
        aws("nlb-target-type", "ip"),
        aws("scheme", "internet-facing"),
        aws("ip-address-type", if dual_stack && !spec.service.ip_families.is_empty() { "dualstack" } else { "ipv4" }),
        aws("healthcheck-protocol", "http"),
        aws("healthcheck-port", &LOCAL_PORT.to_string()),
        aws("healthcheck-path", "/healthz"),
        ("service.beta.kubernetes.io/azure-load-balancer-internal".to_owned(), "false".to_owned()),
    ]);
    if let Some(elastic) = spec.aws.as_ref().and_then(|it| it.elastic_ips.get(replica.ordinal as usize)) {
        annotations.extend([aws("eip-allocations", &elastic.allocation_id), aws("subnets", &elastic.subnet_id)]);
    }
    let mut service = Child::new(
        replica.state_secret.twin(Kind::Service),
        labels,
        json!({"spec": {
            "type": "LoadBalancer", "selector": {label::POD_NAME: &*replica.state_secret.name},
            "ports": [{"name": "peerrelay", "protocol": "UDP", "port": port, "targetPort": port}],
            "ipFamilyPolicy": spec.service.ip_family_policy, "ipFamilies": unless_empty(spec.service.ip_families.clone()),
        }}),
    );
    service.add("metadata.annotations", &annotations);
    service.add("metadata.annotations", &[aws("attributes", "load_balancing.cross_zone.enabled=true")].into());
    if dual_stack && !spec.service.ip_families.is_empty() {
        service.add("metadata.annotations", &[aws("enable-prefix-for-ipv6-source-nat", "on")].into());
    }
    service
}

/// The load balancer's addresses. A name that does not resolve gives the last known ones.
fn addresses(cx: &Context, relay: &Object, service: &Key, ordinal: u32) -> Vec<String> {
    let body = cx.get(service).map(|live| live.body()).unwrap_or_default();
    let all = |field| {
        body.items("status.loadBalancer.ingress")
            .iter()
            .filter_map(move |entry: &Value| parts::unless_blank(entry.text(field)))
    };
    if all("ip").next().is_some() {
        return all("ip").map(str::to_owned).collect();
    }
    let Some(first) = all("hostname").next() else { return Vec::new() };
    let answers: Vec<_> = all("hostname").map(|host| cx.ask(Need::Addresses { host: host.to_owned() }, 0)).collect();
    if let Some((Answer::Addresses(found), _)) = answers.iter().flatten().next() {
        return found.iter().map(ToString::to_string).collect();
    }
    let message = format!("{first}, the name of {service}, does not resolve; the last known endpoints are kept");
    cx.warn(&relay.key, Warning::new("LookupFailed", "status.endpoints", message));
    let relay = relay.body();
    let is_static = |address: &str| {
        relay
            .texts("spec.staticEndpoints")
            .any(|it| it.parse::<SocketAddr>().is_ok_and(|it| it.ip().to_string() == address))
    };
    let known = relay.items("status.endpoints").iter().filter(|endpoint| endpoint["replica"] == ordinal);
    known.map(|endpoint| endpoint.text("address").to_owned()).filter(|address| !is_static(address)).collect()
}

fn workload(world: &World, name: &str, labels: &Labels, replicas: &[Replica]) -> Child {
    let mut pod = json!({"serviceAccountName": PROXIES_ACCOUNT, "containers": [{
        "name": "tailscaled", "image": world.settings.proxy_image,
        "env": [pod_env("POD_NAME"), parts::config_dir_env(), env("TS_KUBE_SECRET", "$(POD_NAME)"), env("TS_ENABLE_HEALTH_CHECK", "true")],
        "ports": [{"name": "healthz", "containerPort": LOCAL_PORT, "protocol": "TCP"}],
    }]});
    parts::mount_configs(&mut pod, replicas);
    let mut workload = parts::stateful_set(
        world.local_key(Kind::StatefulSet, name),
        labels,
        replicas.len(),
        labels,
        json!({"labels": labels}),
        pod,
    );
    workload.value.put("spec.serviceName", name);
    workload
}
