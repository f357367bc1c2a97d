//! Whether the built-in API server proxy works. It is no resource, but `status` lists it with them.

use super::outage_of;
use super::pods::Pod;
use crate::api::names::proxy_condition;
use crate::api::{Key, Object};
use crate::plan::report::Resource;
use crate::reconcilers::{Endpoint, HealthIssue, ResourceState};
use crate::time::{from_kubernetes, later};
use crate::world::{Device, OFFLINE_GRACE, View, World};
use std::sync::Arc;

const SUBJECT: &str = "the API server proxy";
const REASON: &str = "APIServerProxyDown";

/// What runs the proxy.
pub struct ApiServerProxy<'w> {
    pub deployment: Key,
    pub pod: Option<&'w Arc<Object>>,
    /// The operator's Pod is Ready whatever the proxy does, and has a condition for it.
    pub is_in_the_operator: bool,
}

impl ApiServerProxy<'_> {
    pub fn examine(&self, world: &World) -> Resource {
        let view = View::new(world, false);
        let device = world.operator_node().and_then(|node| view.known_device("", &node.device_id?));
        let endpoint = |device: &Device| Endpoint { name: device.name.clone(), addresses: device.addresses.clone() };
        let state = match self.of_pod(&view) {
            ResourceState::Ready => of_device(&view, device),
            state => state,
        };
        Resource { endpoints: Vec::from_iter(device.map(endpoint)), ..Resource::new(&self.deployment, state) }
    }

    fn of_pod(&self, view: &View) -> ResourceState {
        let Some(pod) = self.pod.and_then(Pod::of) else {
            return ResourceState::Degraded(vec![HealthIssue::new(
                REASON,
                SUBJECT,
                "has no Pod",
                "see `tsk8s doctor`",
            )]);
        };
        if let Some(health_issue) = pod.health_issue(view) {
            return ResourceState::Degraded(vec![health_issue]);
        }
        let key = &pod.object.key;
        if !pod.is_ready() {
            return ResourceState::waiting(format!("{key} to be ready"));
        }
        if !self.is_in_the_operator {
            return ResourceState::Ready;
        }
        let Some(condition) = pod.state.condition(proxy_condition::NAME) else { return ResourceState::Unchecked };
        if condition.status == "True" {
            return ResourceState::Ready;
        }
        let message = condition.message.as_deref().unwrap_or_default();
        let since = condition.last_transition_time.as_ref().map(from_kubernetes);
        let is_starting = condition.reason.as_deref() == Some(proxy_condition::STARTING);
        if is_starting && since.is_some_and(|since| !view.has_passed(later(since, OFFLINE_GRACE))) {
            return ResourceState::waiting(format!("{SUBJECT} to start: {message}"));
        }
        let fix = format!("see `kubectl -n {} logs --all-containers {}`", key.namespace, key.name);
        ResourceState::Degraded(vec![
            HealthIssue::new(REASON, SUBJECT, format!("is down: {message}"), fix).since(since),
        ])
    }
}

fn of_device(view: &View, device: Option<&Device>) -> ResourceState {
    let Some(device) = device else { return ResourceState::Unchecked };
    if let Some(health_issue) = outage_of(view, device) {
        return ResourceState::Degraded(vec![health_issue]);
    }
    match device.connected_to_control {
        Some(true) => ResourceState::Ready,
        Some(false) => ResourceState::waiting(format!("the device {} to connect", device.label())),
        None => ResourceState::Unchecked,
    }
}
