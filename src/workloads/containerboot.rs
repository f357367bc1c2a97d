//! The combinations of variables with which containerboot, the program in a proxy's image, exits at once.

use super::Warning;
use super::pod::StatefulSet;
use crate::api::validate::boolean;
use crate::api::{FieldError, kept};
use crate::world::World;
use k8s_openapi::api::core::v1::EnvVar;

/// Every proxy has a config folder, and these variables may not stand beside one.
const SET_BY_THE_CONFIG: [&str; 8] = [
    "TS_EXTRA_ARGS",
    "TS_HOSTNAME",
    "TS_AUTHKEY",
    "TS_AUTH_KEY",
    "TS_CLIENT_ID",
    "TS_CLIENT_SECRET",
    "TS_ID_TOKEN",
    "TS_AUDIENCE",
];
const KERNEL_TARGETS: [&str; 4] =
    ["TS_DEST_IP", "TS_EXPERIMENTAL_DEST_DNS_NAME", "TS_TAILNET_TARGET_IP", "TS_TAILNET_TARGET_FQDN"];
const KERNEL_SWITCHES: [&str; 2] =
    ["EXPERIMENTAL_ALLOW_PROXYING_CLUSTER_TRAFFIC_VIA_INGRESS", "TS_EXPERIMENTAL_ENABLE_FORWARDING_OPTIMIZATIONS"];

pub fn conflicts_with_config(name: &str, value: &str) -> bool {
    match name {
        "TS_ROUTES" => true,
        "TS_ACCEPT_DNS" => boolean(value).is_some(),
        _ => SET_BY_THE_CONFIG.contains(&name) && !value.is_empty(),
    }
}

/// Why containerboot would exit with these variables, if it would.
pub fn refusal(variables: &[EnvVar]) -> Option<String> {
    // If a variable is set twice, the last one counts.
    let value = |name: &str| Some(variables.iter().rfind(|it| it.name == name)?.value.as_deref().unwrap_or_default());
    let has_text = |name: &&str| value(name).is_some_and(|text| !text.is_empty());
    let switch = |name: &str| value(name).and_then(boolean);

    let mut names = SET_BY_THE_CONFIG.into_iter().chain(["TS_ROUTES", "TS_ACCEPT_DNS"]);
    if let Some(name) = names.find(|name| value(name).is_some_and(|text| conflicts_with_config(name, text))) {
        return Some(format!("Tailscale's container refuses {name} beside a config folder"));
    }
    if switch("TS_USERSPACE") == Some(false) {
        return None;
    }
    let switched_on = KERNEL_SWITCHES.into_iter().find(|name| switch(name) == Some(true));
    let name = KERNEL_TARGETS.into_iter().find(has_text).or(switched_on)?;
    Some(format!("Tailscale's container refuses {name} beside TS_USERSPACE=true"))
}

/// Fails if Pods that can start would be replaced with ones that cannot. Where there is nothing to lose, the workload
/// is made as the official operator makes it, with a warning.
///
/// Only a ProxyClass can cause either, and `field` is where the class is chosen.
pub fn check_variables(world: &World, workload: &StatefulSet, field: &str) -> Result<Option<Warning>, FieldError> {
    let Some(why) = refusal(workload.pod.main.env.as_deref().unwrap_or_default()) else { return Ok(None) };
    let message =
        format!("the proxy cannot start with this ProxyClass, since {why}; remove the variable from the class");
    let running = world.get(&workload.key).and_then(|live| kept::Workload::of(live)?.containers().next());
    if running.is_some_and(|container| refusal(&container.env).is_none()) {
        return Err(FieldError::new(field, message));
    }
    Ok(Some(Warning { fails_review: true, ..Warning::new(Warning::CANNOT_START, field, message) }))
}
