//! The Service and ServiceMonitor through which a proxy's metrics are scraped.

use super::parts::{self, selecting, service_port};
use super::pod::LOCAL_PORT;
use super::{Child, Labels, add_missing, with};
use crate::api::names::{label, label_value};
use crate::api::specs::ProxyClassSpec;
use crate::api::{Key, Kind};
use crate::world::World;
use k8s_openapi::api::core::v1::ServiceSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Serialize;

const PORT_NAME: &str = "metrics";
const JOB_LABEL: &str = "ts_prom_job";

#[derive(Serialize)]
struct ServiceMonitor<'a> {
    spec: MonitorSpec<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MonitorSpec<'a> {
    selector: LabelSelector,
    namespace_selector: NamespaceSelector<'a>,
    endpoints: Vec<MonitorEndpoint>,
    job_label: &'a str,
    target_labels: [&'a str; 3],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NamespaceSelector<'a> {
    match_names: [&'a str; 1],
}

#[derive(Serialize)]
struct MonitorEndpoint {
    port: &'static str,
}

pub fn children(world: &World, parent: &Key, workload: &str, class: &ProxyClassSpec) -> Vec<Child> {
    let Some(metrics) = class.metrics.as_ref().filter(|metrics| metrics.enable) else { return Vec::new() };
    let Some(proxy_type) = parent.kind.as_parent().and_then(|it| it.metrics_type) else { return Vec::new() };
    let labels = labels(parent, proxy_type, workload);
    let key = world.local_key(Kind::Service, &format!("{workload}-metrics"));
    let mut ports = vec![(PORT_NAME, LOCAL_PORT)];
    if parent.kind == Kind::Gateway {
        ports.push((super::gateway::CONTAINER, super::config::gateway::ADMIN_PORT.into()));
    }
    let spec = ServiceSpec {
        type_: Some("ClusterIP".into()),
        selector: Some(world.labels_for(parent)),
        ports: Some(ports.iter().map(|(name, port)| service_port(name, "TCP", *port, *port)).collect()),
        ..Default::default()
    };
    let mut children = vec![parts::service(key.clone(), &labels, spec)];
    // The monitor names its Service's UID, so it follows a round later.
    if metrics.service_monitor.enable
        && let Some(service) = world.get(&key)
    {
        let spec = MonitorSpec {
            selector: selecting(labels.clone()),
            namespace_selector: NamespaceSelector { match_names: [&key.namespace] },
            endpoints: ports.iter().map(|(port, _)| MonitorEndpoint { port }).collect(),
            job_label: JOB_LABEL,
            target_labels: [label::METRICS_PARENT, label::METRICS_NAMESPACE, label::METRICS_TYPE],
        };
        let mut labels = labels;
        add_missing(&mut labels, &metrics.service_monitor.labels);
        children.push(Child::new(key.twin(Kind::ServiceMonitor), &labels, &ServiceMonitor { spec }).owned_by(service));
    }
    children
}

fn labels(parent: &Key, proxy_type: &str, workload: &str) -> Labels {
    let mut job = vec!["ts", proxy_type, &parent.namespace, &parent.name];
    job.retain(|part| !part.is_empty());
    let mut labels = with(
        &Labels::new(),
        &[
            (label::MANAGED, "true"),
            (label::METRICS_TARGET, workload),
            (label::METRICS_TYPE, proxy_type),
            (label::METRICS_PARENT, &label_value(&parent.name)),
            (label::METRICS_NAMESPACE, &parent.namespace),
            (JOB_LABEL, &label_value(&job.join("_"))),
        ],
    );
    labels.retain(|_, value| !value.is_empty());
    labels
}
