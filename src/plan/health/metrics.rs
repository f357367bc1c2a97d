//! The figures about a resource that `describe` and the metrics show.

use jiff::Timestamp;

#[derive(Clone, Debug, Default)]
pub struct HealthMetrics {
    pub devices: Vec<DeviceMetrics>,
    /// Each domain, and when its certificate runs out.
    pub certificates: Vec<(String, Timestamp)>,
}

#[derive(Clone, Debug)]
pub struct DeviceMetrics {
    pub name: String,
    pub is_online: Option<bool>,
    pub unapproved_routes: usize,
    pub key_expiry: Option<Timestamp>,
}
