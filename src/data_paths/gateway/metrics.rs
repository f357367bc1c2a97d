//! The Gateway's Prometheus metrics.
//!
//! A route's figures are plain numbers, which become series only for a scrape. That keeps thousands of routes small.

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

const CLASSES: [&str; 5] = ["1xx", "2xx", "3xx", "4xx", "5xx"];
const BUCKETS: [f64; 9] = [0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0, f64::MAX];

#[derive(Default)]
pub struct Metrics {
    /// The routes that have had a request. The empty name is for requests that no route has matched.
    of_routes: RefCell<BTreeMap<Box<str>, SharedFigures>>,
    pub connections: Gauge,
    pub routes: Gauge,
    pub are_routes_stale: Cell<bool>,
    /// Of the certificates and the endpoints.
    pub are_sources_stale: Cell<bool>,
    pub lost_log_lines: Counter,
}

/// A route keeps this, so that a request need not look it up.
pub type SharedFigures = Rc<RefCell<Figures>>;

#[derive(Clone, Debug, Default)]
pub struct Figures {
    by_class: [u64; CLASSES.len()],
    by_duration: [u64; BUCKETS.len()],
    seconds: f64,
    sent_bytes: u64,
    denied: u64,
}

impl Figures {
    pub fn count(&mut self, status: u16, bytes: u64, time: Duration, is_denied: bool) {
        let seconds = time.as_secs_f64();
        self.by_class[usize::from(status / 100).clamp(1, CLASSES.len()) - 1] += 1;
        self.by_duration[BUCKETS.partition_point(|bound| *bound < seconds)] += 1;
        self.seconds += seconds;
        self.sent_bytes += bytes;
        self.denied += u64::from(is_denied);
    }
}

/// Each route's figures at one moment.
#[derive(Debug)]
struct Scrape(Vec<(String, Figures)>);

impl Scrape {
    fn encode_counter(
        &self,
        encoder: &mut DescriptorEncoder,
        name: &str,
        help: &str,
        figure: fn(&Figures) -> u64,
    ) -> std::fmt::Result {
        let mut family = encoder.encode_descriptor(name, help, None, MetricType::Counter)?;
        for (route, figures) in &self.0 {
            ConstCounter::new(figure(figures)).encode(family.encode_family(&[("route", route.as_str())])?)?;
        }
        Ok(())
    }
}

impl Collector for Scrape {
    fn encode(&self, mut encoder: DescriptorEncoder) -> std::fmt::Result {
        let denied = "Requests whose caller lacked the route's capability";
        self.encode_counter(&mut encoder, "denied", denied, |figures| figures.denied)?;
        self.encode_counter(&mut encoder, "response_bytes", "Bytes of response bodies", |figures| figures.sent_bytes)?;

        let help = "Requests, by route and class of status";
        let mut requests = encoder.encode_descriptor("requests", help, None, MetricType::Counter)?;
        for (route, figures) in &self.0 {
            for (class, count) in CLASSES.into_iter().zip(figures.by_class).filter(|(_, count)| *count > 0) {
                let labels = [("route", route.as_str()), ("status", class)];
                ConstCounter::new(count).encode(requests.encode_family(&labels)?)?;
            }
        }

        let help = "Time until the end of the response";
        let mut durations = encoder.encode_descriptor("request_duration_seconds", help, None, MetricType::Histogram)?;
        for (route, figures) in &self.0 {
            let (buckets, count) =
                (Vec::from_iter(BUCKETS.into_iter().zip(figures.by_duration)), figures.by_duration.iter().sum());
            let labels = [("route", route.as_str())];
            durations.encode_family(&labels)?.encode_histogram::<NoLabelSet>(figures.seconds, count, &buckets, None)?;
        }
        Ok(())
    }
}

impl Metrics {
    pub fn of_route(&self, route: &str) -> SharedFigures {
        self.of_routes.borrow_mut().entry(route.into()).or_default().clone()
    }

    /// Drops the series of all other routes.
    pub fn keep_routes(&self, routes: &HashSet<&str>) {
        self.of_routes.borrow_mut().retain(|name, _| name.is_empty() || routes.contains(&**name));
        self.routes.set(routes.len() as i64);
    }

    /// In the OpenMetrics text format.
    pub fn text(&self) -> String {
        let mut registry = Registry::with_prefix("tsk8s_gateway");
        let of_routes = self.of_routes.borrow();
        let scrape =
            Scrape(of_routes.iter().map(|(name, figures)| (name.to_string(), figures.borrow().clone())).collect());
        registry.register_collector(Box::new(scrape));
        registry.register("connections", "Open connections from callers", self.connections.clone());
        registry.register("routes", "Routes in the config that is served", self.routes.clone());
        let stale = "1 while the config or the endpoints cannot be kept current";
        let is_stale = self.are_routes_stale.get() || self.are_sources_stale.get();
        registry.register("config_stale", stale, ConstGauge::new(i64::from(is_stale)));
        let lost = "Lines of the access log that were dropped, since nothing read them in time";
        registry.register("lost_log_lines", lost, self.lost_log_lines.clone());
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).map(|()| text).unwrap_or_default()
    }
}
