//! Puts a finished pass into the metrics.

use crate::metrics::METRICS;
use crate::plan::{Action, Change, Plan, Resource};
use crate::reconcilers::ResourceState;

/// Clears the metrics of resources when this process stops leading, since they would go stale.
pub(super) fn forget_resources() {
    METRICS.resources.clear();
    let of_devices = [&METRICS.online, &METRICS.unapproved_routes, &METRICS.key_expiry];
    of_devices.into_iter().chain([&METRICS.state, &METRICS.certificate_expiry]).for_each(|family| family.clear());
    METRICS.later_restarts.set(0);
}

pub fn update_metrics(plan: &Plan, took: std::time::Duration) {
    forget_resources();
    for resource in plan.resources.values().filter(|it| it.is_ours && it.state != ResourceState::Removed) {
        METRICS.resources.get_or_create(&[("kind", resource.key.kind.name()), ("state", resource.state.word())]).inc();
        measure(resource);
    }
    count_changes(plan.changes());
    METRICS.errors.inc_by(plan.errors(true).len() as u64);
    METRICS.pass_seconds.observe(took.as_secs_f64());
    METRICS.later_restarts.set(plan.pending_waves.waves.len().try_into().unwrap_or_default());
    let now = jiff::Timestamp::now().as_second();
    METRICS.last_pass.set(now);
    // A single resource's error does not fail the pass, since it has its own alert.
    if !plan.is_paused && !plan.gaps.iter().any(|gap| gap.is_failure()) {
        METRICS.last_success.set(now);
    }
}

fn measure(Resource { key, state, health_metrics, .. }: &Resource) {
    // The encoder writes a label's value as it is.
    let plain = |text: &str| text.replace(|c: char| c.is_control() || c == '"' || c == '\\', "_");
    let labels = |name, value: &str| {
        let identity = [
            ("kind", key.kind.name()),
            ("resource_namespace", &*key.namespace),
            ("resource_name", &*key.name),
            (name, value),
        ];
        identity.map(|(name, value)| (name, plain(value)))
    };
    METRICS.state.get_or_create(&labels("state", state.word())).set(1);
    for device in &health_metrics.devices {
        let labels = labels("device", &device.name);
        if let Some(is_online) = device.is_online {
            METRICS.online.get_or_create(&labels).set(is_online.into());
        }
        METRICS.unapproved_routes.get_or_create(&labels).set(device.unapproved_routes.try_into().unwrap_or_default());
        if let Some(expiry) = device.key_expiry {
            METRICS.key_expiry.get_or_create(&labels).set(expiry.as_second());
        }
    }
    for (domain, expiry) in &health_metrics.certificates {
        METRICS.certificate_expiry.get_or_create(&labels("domain", domain)).set(expiry.as_second());
    }
}

pub(super) fn count_changes<'a>(changes: impl Iterator<Item = &'a Change>) {
    let counter = |action: Action| METRICS.changes.get_or_create(&[("action", action.word())]).clone();
    // An action that has not occurred is exported as 0.
    Action::ALL.into_iter().for_each(|action| drop(counter(action)));
    changes.for_each(|change| _ = counter(change.action()).inc());
}
