//! What a preview supplies in place of the API server.

use super::{Answer, Need, Tick, World};
use crate::api::{Key, Kind, Object, placeholder};
use crate::json::Json;
use serde_json::json;

/// Later than any real answer, so that none undoes a change made in memory.
pub const IMAGINED: Tick = Tick::MAX;

/// Gives a new object what the API server would assign.
pub fn as_stored(mut object: Object, is_dual_stack: impl FnOnce() -> bool) -> Object {
    if object.meta.uid.is_empty() {
        object.meta.uid = placeholder::UNKNOWN.into();
    }
    if object.key.kind == Kind::Service {
        let mut body = object.body();
        if body.text("spec.clusterIP").is_empty() && body.text("spec.type") != "ExternalName" {
            let count = match body.text("spec.ipFamilyPolicy") {
                "RequireDualStack" => 2,
                "PreferDualStack" if is_dual_stack() => 2,
                _ => body.items("spec.ipFamilies").len().clamp(1, 2),
            };
            let mut addresses = [placeholder::UNKNOWN, placeholder::IPV6];
            addresses.rotate_left(usize::from(body.text("spec.ipFamilies.0") == "IPv6"));
            body.put("spec.clusterIP", addresses[0]);
            body.put("spec.clusterIPs", json!(addresses[..count]));
            object.set_body(&body);
        }
    }
    object
}

impl World {
    /// Removes an object so that no fresh read brings it back.
    pub fn imagine_gone(&mut self, key: &Key) {
        self.remove(key);
        self.facts.learn(Need::Absence(key.clone()), Ok(Answer::Flag(true)), IMAGINED);
    }
}
