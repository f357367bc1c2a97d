//! The process's Prometheus metrics.

use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge, histogram};
use prometheus_client::registry::Registry;
use std::sync::LazyLock;

type Labels = [(&'static str, &'static str); 2];

/// A resource's kind, namespace and name, and one label more.
type OfResource = Family<[(&'static str, String); 4], Gauge>;

pub struct Metrics {
    /// By kind and state.
    pub resources: Family<Labels, Gauge>,
    pub changes: Family<[(&'static str, &'static str); 1], Counter>,
    pub errors: Counter,
    pub pass_seconds: histogram::Histogram,
    pub last_pass: Gauge,
    pub tailscale_calls: Family<[(&'static str, String); 2], Counter>,
    pub leader: Gauge,
    pub last_success: Gauge,
    pub state: OfResource,
    pub online: OfResource,
    pub unapproved_routes: OfResource,
    pub key_expiry: OfResource,
    pub certificate_expiry: OfResource,
    pub later_restarts: Gauge,
    pub proxy_down: Gauge,
}

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let (resources, changes, errors, last_pass, tailscale_calls, leader) = Default::default();
    let pass_seconds = histogram::Histogram::new(histogram::exponential_buckets(0.005, 3.0, 10));
    let (last_success, state, online, unapproved_routes, key_expiry, certificate_expiry, later_restarts) =
        Default::default();
    Metrics {
        resources,
        changes,
        errors,
        pass_seconds,
        last_pass,
        tailscale_calls,
        leader,
        last_success,
        state,
        online,
        unapproved_routes,
        key_expiry,
        certificate_expiry,
        later_restarts,
        proxy_down: Gauge::default(),
    }
});

impl Metrics {
    /// In the OpenMetrics text format.
    pub fn text(&self) -> String {
        let mut registry = Registry::with_prefix("tsk8s");
        registry.register("resources", "Resources, by kind and state", self.resources.clone());
        registry.register("changes", "Changes applied, by action", self.changes.clone());
        registry.register("errors", "Failed resources and reads, counted in each pass", self.errors.clone());
        registry.register(
            "pass_duration_seconds",
            "Time from planning until nothing is left to do",
            self.pass_seconds.clone(),
        );
        registry.register("last_pass_timestamp_seconds", "When the last pass ended", self.last_pass.clone());
        registry.register(
            "tailscale_requests",
            "Calls to the Tailscale API, by method and status",
            self.tailscale_calls.clone(),
        );
        registry.register("leader", "1 while this process holds the Lease", self.leader.clone());
        let success = "When the last pass ended that could read all it needed";
        registry.register("last_success_timestamp_seconds", success, self.last_success.clone());
        registry.register(
            "later_restarts",
            "Resources that wait for their turn to restart",
            self.later_restarts.clone(),
        );
        let down = "1 while the API server proxy is on, and does not serve";
        registry.register("apiserver_proxy_down", down, self.proxy_down.clone());
        for (name, help, family) in [
            ("resource_state", "1 for the state that a resource is in", &self.state),
            ("device_online", "1 while a device is connected to the control server", &self.online),
            ("device_unapproved_routes", "Routes that a device advertises without approval", &self.unapproved_routes),
            ("device_key_expiry_timestamp_seconds", "When a device's key expires", &self.key_expiry),
            ("certificate_expiry_timestamp_seconds", "When a certificate expires", &self.certificate_expiry),
        ] {
            registry.register(name, help, family.clone());
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).map(|()| text).unwrap_or_default()
    }
}
