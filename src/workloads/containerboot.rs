//! The combinations of variables with which containerboot, the program in a proxy's image, exits at once.

use super::pod::Pod;
use crate::api::FieldError;
use crate::api::validate::boolean;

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

/// Fails if the Pod could not start. Only a ProxyClass can cause that, and `field` is where the class is chosen.
pub fn check_variables(pod: &Pod, field: &str) -> Result<(), FieldError> {
    let refused = |why: &str| {
        let message =
            format!("the proxy cannot start with this ProxyClass, since {why}; remove the variable from the class");
        Err(FieldError::new(field, message))
    };
    let has_text = |name: &&str| pod.variable(name).is_some_and(|value| !value.is_empty());
    let switch = |name: &str| pod.variable(name).and_then(boolean);

    let conflict = SET_BY_THE_CONFIG
        .into_iter()
        .find(has_text)
        .or(pod.variable("TS_ROUTES").map(|_| "TS_ROUTES"))
        .or(switch("TS_ACCEPT_DNS").map(|_| "TS_ACCEPT_DNS"));
    if let Some(name) = conflict {
        return refused(&format!("Tailscale's container refuses {name} beside a config folder"));
    }
    if switch("TS_USERSPACE") == Some(false) {
        return Ok(());
    }
    let switched_on = KERNEL_SWITCHES.into_iter().find(|name| switch(name) == Some(true));
    match KERNEL_TARGETS.into_iter().find(has_text).or(switched_on) {
        Some(name) => refused(&format!("Tailscale's container refuses {name} beside TS_USERSPACE=true")),
        None => Ok(()),
    }
}
