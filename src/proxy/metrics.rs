//! The Service and ServiceMonitor through which a proxy's metrics are scraped.

use super::Child;
use super::parts::{LOCAL_PORT, Labels, with};
use crate::api::names::{label, label_value};
use crate::api::specs::ProxyClassSpec;
use crate::api::{Key, Kind};
use crate::world::{World, parent_labels};
use serde_json::json;

pub fn children(world: &World, parent: &Key, workload: &str, class: &ProxyClassSpec) -> Vec<Child> {
    let Some(metrics) = class.metrics.as_ref().filter(|metrics| metrics.enable) else { return Vec::new() };
    let proxy_type = match parent.kind {
        Kind::Service => "ingress_service",
        Kind::Ingress => "ingress_resource",
        Kind::Connector => "connector",
        _ => "proxygroup",
    };
    let job = ["ts", proxy_type, &parent.namespace, &parent.name].into_iter().filter(|part| !part.is_empty());
    let mut labels = with(
        &Labels::new(),
        &[
            (label::MANAGED, "true"),
            (label::METRICS_TARGET, workload),
            (label::METRICS_TYPE, proxy_type),
            (label::METRICS_PARENT, &label_value(&parent.name)),
            (label::METRICS_NAMESPACE, &parent.namespace),
            ("ts_prom_job", &label_value(&job.collect::<Vec<_>>().join("_"))),
        ],
    );
    labels.retain(|_, value| !value.is_empty());
    let key = world.local_key(Kind::Service, &format!("{workload}-metrics"));
    let mut children = vec![Child::new(
        key.clone(),
        &labels,
        json!({"spec": {
            "type": "ClusterIP", "selector": parent_labels(parent, &key.namespace),
            "ports": [{"name": "metrics", "protocol": "TCP", "port": LOCAL_PORT, "targetPort": LOCAL_PORT}],
        }}),
    )];
    // The monitor names its Service's UID, so it follows a round later.
    if let Some(service) = world.get(&key).filter(|_| metrics.service_monitor.enable) {
        let mut monitor = Child::new(
            key.twin(Kind::ServiceMonitor),
            &labels,
            json!({"spec": {
                "selector": {"matchLabels": labels}, "namespaceSelector": {"matchNames": [&*key.namespace]},
                "endpoints": [{"port": "metrics"}], "jobLabel": "ts_prom_job",
                "targetLabels": [label::METRICS_PARENT, label::METRICS_NAMESPACE, label::METRICS_TYPE],
            }}),
        );
        monitor.add("metadata.labels", &metrics.service_monitor.labels);
        children.push(monitor.owned_by(&service.as_owner()));
    }
    children
}
