//! What a preview supplies in place of the API server.

use super::{Answer, Query, Tick, World};
use crate::api::{Key, Kind, Object, placeholder};
use k8s_openapi::api::core::v1::ServiceSpec;
use serde_json::json;

/// A tick later than that of any real answer, so that no answer can undo a change that a preview made in memory.
pub const AFTER_EVERY_READ: Tick = Tick::MAX;

/// Gives a new object what the API server would assign.
pub fn as_stored(mut object: Object, is_dual_stack: impl FnOnce() -> bool) -> Object {
    if object.meta.uid.is_empty() {
        object.meta.uid = placeholder::unknown().into();
    }
    if object.key.kind != Kind::Service {
        return object;
    }
    let Ok(spec) = object.spec::<ServiceSpec>() else { return object };
    let has_address = spec.cluster_ip.is_some_and(|address| !address.is_empty());
    if has_address || spec.type_.as_deref() == Some("ExternalName") {
        return object;
    }
    let families = spec.ip_families.unwrap_or_default();
    let count = match spec.ip_family_policy.as_deref() {
        Some("RequireDualStack") => 2,
        Some("PreferDualStack") if is_dual_stack() => 2,
        _ => families.len().clamp(1, 2),
    };
    let mut addresses = [placeholder::unknown(), placeholder::ipv6()];
    if families.first().is_some_and(|family| family == "IPv6") {
        addresses.reverse();
    }
    let mut body = object.body();
    json_patch::merge(&mut body, &json!({"spec": {"clusterIP": addresses[0], "clusterIPs": addresses[..count]}}));
    object.set_body(&body);
    object
}

impl World {
    /// Removes an object, and records its absence so that no direct read brings it back.
    pub fn simulate_deletion(&mut self, key: &Key) {
        self.remove(key);
        self.facts.edit().learn(Query::Absence(key.clone()), Ok(Answer::Flag(true)), AFTER_EVERY_READ);
    }
}
