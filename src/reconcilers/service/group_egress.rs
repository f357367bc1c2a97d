//! An ExternalName Service that reaches the tailnet through an egress ProxyGroup.

use super::Request;
use crate::api::names::{SLICE_MANAGER, annotation, label, label_value};
use crate::api::specs::GroupType;
use crate::api::{Key, Kind, Object, Problem};
use crate::json::{Json, same_unordered, unless_empty};
use crate::proxy::parts::{self, LOCAL_PORT, Labels, is_ipv6, with};
use crate::proxy::replicas::or_default;
use crate::proxy::{Child, Stop, Wanted, standalone};
use crate::reconcilers::group::{self, Backend, EgressShare};
use crate::reconcilers::{Context, Endpoint, Outcome, Status};
use crate::text::stable_number;
use crate::world::parent_labels;
use serde_json::{Value, json};
use std::sync::Arc;

pub const VALID: &str = "TailscaleEgressSvcValid";
pub const CONFIGURED: &str = "TailscaleEgressSvcConfigured";
pub const READY: &str = "TailscaleEgressSvcReady";
const HEALTH_PORT: &str = "tailscale-health-check";
const FIRST_PORT: i64 = 10_000;
const PORT_COUNT: u32 = 1000;

/// The Service's key in the group's config.
pub fn egress_key(service: &Key) -> String {
    format!("{}-{}", service.namespace, service.name)
}

/// The ClusterIP Service in front of the group, if there is one yet.
fn front<'a>(cx: &'a Context, service: &Key) -> Option<&'a Arc<Object>> {
    cx.children(service)
        .map(|(child, _)| child)
        .find(|child| child.key.kind == Kind::Service && child.label(label::SERVICE_TYPE).is_some())
}

pub(super) fn share(cx: &Context, request: &Request, group_name: &str) -> Result<EgressShare, Stop> {
    request.check(cx)?;
    let key = &request.service.key;
    let mut problems = Vec::new();
    if request.body.text("spec.type") != "ExternalName" {
        problems.push(Problem::new(
            "spec.type",
            "egress through a ProxyGroup needs `type: ExternalName`, with any `externalName`",
        ));
    }
    if request.body.items("spec.ports").is_empty() {
        problems.push(Problem::new(
            "spec.ports",
            "a ProxyGroup forwards only the ports that are listed; list at least one",
        ));
    }
    // `a-b/c` and `a/b-c` would share a key.
    let joined = egress_key(key);
    let splits = joined.match_indices('-').map(|(at, _)| Kind::Service.key(&joined[..at], &joined[at + 1..]));
    let rank = |service: &Object| (front(cx, &service.key).is_none(), service.seniority().0, service.key.clone());
    let mut twins = splits
        .filter_map(|twin| cx.get(&twin))
        .filter(|twin| twin.annotation(annotation::PROXY_GROUP) == Some(group_name));
    if let Some(twin) = twins.find(|twin| rank(twin) < rank(request.service)) {
        problems.push(Problem::new(
            "metadata.name",
            format!("the group's proxies cannot tell this from {}; rename one", twin.key),
        ));
    }
    Stop::unless_empty(problems)?;
    let group = group::joinable(cx, group_name, GroupType::Egress)?;
    let fqdn = request.service.annotation(annotation::TAILNET_FQDN).unwrap_or_default();
    let ip = request.tailnet_ip().filter(|_| fqdn.is_empty()).map_or("", |(_, ip)| ip);
    Ok(EgressShare { group, target: json!({"ip": ip, "fqdn": fqdn}) })
}

/// The entry in the group's config. It follows the live ClusterIP Service, whose ports are settled.
pub fn config_entry(cx: &Context, service: &Key, share: &EgressShare) -> Option<Value> {
    let front = front(cx, service)
        .filter(|front| front.label(label::PROXY_GROUP) == Some(&label_value(&share.group.key.name)))?;
    let body = front.body();
    let (health, ports): (Vec<_>, Vec<_>) =
        body.items("spec.ports").iter().partition(|port| port["name"] == HEALTH_PORT);
    let mapping = |port: &&Value| json!({"protocol": port["protocol"], "matchPort": port["targetPort"], "targetPort": port["port"]});
    let health = health
        .first()
        .map_or(String::new(), |port| format!("http://{}:{}/healthz", cx.cluster_name(front.name()), port["port"]));
    Some(
        json!({"healthCheckEndpoint": health, "tailnetTarget": share.target, "ports": ports.iter().map(mapping).collect::<Vec<_>>()}),
    )
}

pub(super) fn outcome(cx: &Context, request: &Request, share: &EgressShare) -> Result<Outcome, Stop> {
    let (key, group) = (&request.service.key, &share.group);
    let live = front(cx, key);
    let name = live.map_or_else(|| standalone::derived_name(key, "/egress"), |front| front.name().to_owned());
    let labels = with(
        &parent_labels(key, ""),
        &[(label::PROXY_GROUP, &label_value(&group.key.name)), (label::SERVICE_TYPE, "egress")],
    );
    let ports = ports(cx, request, &labels[label::PROXY_GROUP], live)?;
    let spec = json!({"spec": {"type": "ClusterIP", "ipFamilyPolicy": "PreferDualStack", "ports": ports}});
    let mut children = vec![Child::new(cx.local_key(Kind::Service, &name), &labels, spec)];

    let live_body = live.map(|front| front.body()).unwrap_or_default();
    let addresses = parts::cluster_ips(&live_body);
    let entry = config_entry(cx, key, share).unwrap_or_default();
    let slice_labels = with(&labels, &[(label::SLICE_SERVICE, &name), (label::SLICE_MANAGER, SLICE_MANAGER)]);
    let families: Vec<bool> = addresses.iter().map(|address| is_ipv6(address)).collect();
    children.extend(families.iter().map(|ipv6| slice(cx, key, share, &entry, &slice_labels, &ports, *ipv6)));

    let routes = |backend: &&Backend| families.iter().all(|ipv6| routing(backend, key, &entry, *ipv6) == Some(true));
    let (ready, replicas) =
        (if live.is_some() { group.backends.iter().filter(routes).count() } else { 0 }, group.spec.replicas() as usize);
    let reason = match ready {
        _ if live.is_none() || !group.is_available => "ClusterResourcesNotReady",
        0 => "NotReadyToRouteTraffic",
        _ if ready < replicas => "PartiallyReadyToRouteTraffic",
        _ => "ReadyToRouteTraffic",
    };
    let status = Status::of(VALID, true, "EgressSvcValid", "the Service can use its ProxyGroup")
        .and(
            CONFIGURED,
            true,
            &format!("ConfiguredFor:ProxyGroup:{}", group.key.name),
            "the group has this Service's ports",
        )
        .and(READY, ready > 0, reason, format!("{ready}/{replicas} replicas route this Service"));
    let external_name = cx.cluster_name(&name);
    let parent_spec =
        (request.body.text("spec.externalName") != external_name).then(|| json!({"externalName": external_name}));
    let awaited =
        (ready < replicas.max(1)).then(|| format!("the Pods of {} to route it ({ready}/{replicas} do)", group.key));
    let target = or_default(share.target.text("fqdn"), share.target.text("ip")).to_owned();
    let endpoints = vec![Endpoint { name: target, addresses: addresses.into_iter().map(str::to_owned).collect() }];
    Ok(Outcome {
        endpoints,
        ..Outcome::new(Wanted { children, parent_spec, ..Wanted::default() }, status).awaiting(awaited)
    })
}

/// Each of the user's ports keeps the proxy port that it has. A new one gets the first free port from a start of its own.
fn ports(cx: &Context, request: &Request, group: &str, live: Option<&Arc<Object>>) -> Result<Vec<Value>, Stop> {
    let in_group = |service: &&Arc<Object>| {
        service.label(label::PROXY_GROUP) == Some(group) && service.label(label::SERVICE_TYPE).is_some()
    };
    let held = live.filter(in_group).map(|front| front.body()).unwrap_or_default();
    let in_use = || {
        let fronts = cx.all(Kind::Service).filter(in_group).map(|front| front.body());
        fronts
            .flat_map(|front| {
                front.items("spec.ports").iter().filter_map(|port| port["targetPort"].as_i64()).collect::<Vec<_>>()
            })
            .collect()
    };
    let mut ports = Vec::new();
    for asked in request.body.items("spec.ports") {
        let protocol = or_default(asked.text("protocol"), "TCP");
        let is_same =
            |port: &Value| port["port"] == asked["port"] && port["protocol"] == protocol && port["name"] != HEALTH_PORT;
        let place = held.items("spec.ports").iter().position(is_same);
        let start = stable_number(&format!("{}/{}/{protocol}", request.service.key, asked["port"]), PORT_COUNT);
        let candidates = (0..PORT_COUNT).map(|step| FIRST_PORT + i64::from((start + step) % PORT_COUNT));
        let target = place
            .and_then(|place| held["spec"]["ports"][place]["targetPort"].as_i64())
            .or_else(|| cx.take_port(group, in_use, candidates));
        let full = || {
            Stop::invalid(
                "spec.ports",
                format!("ProxyGroup/{group} already forwards {PORT_COUNT} ports; use another group"),
            )
        };
        let name = or_default(asked.text("name"), "tailscale-unnamed");
        ports.push((
            place.unwrap_or(usize::MAX),
            json!({"name": name, "protocol": protocol, "port": asked["port"], "targetPort": target.ok_or_else(full)?}),
        ));
    }
    ports.sort_by_key(|(place, _)| *place);
    let health = (i64::from(LOCAL_PORT)..).find(|number| ports.iter().all(|(_, port)| port["port"] != *number));
    let health = json!({"name": HEALTH_PORT, "protocol": "TCP", "port": health, "targetPort": LOCAL_PORT});
    Ok(ports.into_iter().map(|(_, port)| port).chain([health]).collect())
}

/// `Some(true)` if the Pod routes this very entry, `Some(false)` if it routes an earlier form of it.
fn routing(backend: &Backend, service: &Key, entry: &Value, ipv6: bool) -> Option<bool> {
    let address = backend.address(ipv6).filter(|_| backend.pod.as_ref().is_some_and(|pod| !pod.is_deleting()))?;
    let reported = backend.egress["services"].get(egress_key(service))?;
    let is_current = backend.egress.text(if ipv6 { "podIPv6" } else { "podIPv4" }).eq_ignore_ascii_case(address);
    is_current.then(|| {
        reported["tailnetTarget"] == entry["tailnetTarget"] && same_unordered(&reported["ports"], &entry["ports"])
    })
}

fn slice(
    cx: &Context,
    service: &Key,
    share: &EgressShare,
    entry: &Value,
    labels: &Labels,
    ports: &[Value],
    ipv6: bool,
) -> Child {
    let family = if ipv6 { "IPv6" } else { "IPv4" };
    let key = cx.local_key(Kind::EndpointSlice, &format!("{}-{}", labels[label::SLICE_SERVICE], family.to_lowercase()));
    let live = cx.get(&key).map(|slice| slice.body()).unwrap_or_default();
    let place = |uid: &str| live.items("endpoints").iter().position(|endpoint| endpoint["hostname"] == uid);
    let endpoint = |backend: &Backend| {
        let (pod, address) = (backend.pod.as_ref()?, backend.address(ipv6)?);
        // A Pod that is catching up with a change stays: under a CronJob nothing would put it back until the next run.
        let serves = match routing(backend, service, entry, ipv6) {
            Some(true) => true,
            Some(false) => place(&pod.meta.uid).is_some(),
            None => cx.is_blind() && place(&pod.meta.uid).is_some(),
        };
        let conditions = json!({"ready": true, "serving": true, "terminating": false});
        serves.then(|| json!({"hostname": pod.meta.uid, "addresses": [address], "conditions": conditions}))
    };
    let mut endpoints: Vec<_> = share.group.backends.iter().filter_map(endpoint).collect();
    endpoints.sort_by_key(|endpoint| place(endpoint.text("hostname")).unwrap_or(usize::MAX));
    let ports = ports
        .iter()
        .map(|port| json!({"name": port["name"], "protocol": port["protocol"], "port": port["targetPort"]}));
    Child::new(key, labels, json!({"addressType": family, "ports": unless_empty(ports), "endpoints": endpoints}))
}

pub(super) fn stopped(stop: &Stop) -> Status {
    let status = match stop {
        Stop::Failed(_) => return Status::of(CONFIGURED, false, "EgressSvcCreationFailed", stop.message()),
        Stop::Invalid(_) => Status::of(VALID, false, "EgressSvcInvalid", stop.message()),
        _ => Status::default().and(VALID, None, "ProxyGroupNotReady", stop.message()),
    };
    status.and(READY, false, "ClusterResourcesNotReady", stop.message()).dropping(&[CONFIGURED])
}
