//! Times, without overflow.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

pub fn later(time: Timestamp, by: impl TryInto<SignedDuration>) -> Timestamp {
    by.try_into().ok().and_then(|by| time.checked_add(by).ok()).unwrap_or(Timestamp::MAX)
}

/// k8s-openapi has another version of jiff.
pub fn for_kubernetes(time: Timestamp) -> Time {
    Time(k8s_openapi::jiff::Timestamp::from_second(time.as_second()).unwrap_or_default())
}

pub fn from_kubernetes(time: &Time) -> Timestamp {
    Timestamp::from_second(time.0.as_second()).unwrap_or_default()
}
