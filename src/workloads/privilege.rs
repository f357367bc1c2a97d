//! Whether a resource's Pods may have privileges, and what makes a Pod do without.

use super::parts::{Downward, env};
use super::pod::{LOCAL_PORT, Pod, SYSCTLER};
use super::pod_security::Level;
use crate::api::names::annotation::{UID_RANGE, UNPRIVILEGED};
use crate::api::specs::ProxyClassSpec;
use crate::api::{FieldError, Key, Kind, Object, kept, validate};
use crate::json::{is_blank, lenient};
use crate::text::cut;
use crate::world::World;
use serde_json::{Value, json};

/// The user ID that images without root customarily use.
const USER: i64 = 65532;
const LOCAL_ADDRESS: &str = "TS_LOCAL_ADDR_PORT";
/// The variables that make containerboot or tailscaled listen.
const LISTENERS: [&str; 5] = [
    LOCAL_ADDRESS,
    "TS_HEALTHCHECK_ADDR_PORT",
    "TS_DEBUG_ADDR_PORT",
    "TS_SOCKS5_SERVER",
    "TS_OUTBOUND_HTTP_PROXY_LISTEN",
];
const LISTENER_FLAGS: [&str; 3] = ["debug", "socks5-server", "outbound-http-proxy-listen"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Privilege {
    /// Whatever the official operator gives this kind.
    Usual,
    Dropped,
    /// As `Dropped`, for a kind that no annotation can give privileges.
    Never,
}

/// What the annotation on a resource or a ProxyClass says.
pub fn annotated(object: &Object) -> Result<Option<bool>, FieldError> {
    let Some(text) = object.meta.annotations.get(UNPRIVILEGED) else { return Ok(None) };
    let unusable =
        || FieldError::annotation(UNPRIVILEGED, format!(r#"{:?} is neither "true" nor "false""#, cut(text, 80)));
    validate::boolean(text).map(Some).ok_or_else(unusable)
}

/// An error for something that needs privileges. `what` follows the word "cannot".
pub fn lacking(field: impl Into<String>, what: &str) -> FieldError {
    FieldError::new(
        field,
        format!(r#"an unprivileged proxy cannot {what}; for a privileged one, annotate `{UNPRIVILEGED}: "false"`"#),
    )
}

impl Privilege {
    /// The resource's annotation overrides its class's, which overrides the setting.
    pub fn of(world: &World, parent: &Object, class: &ProxyClassSpec) -> Result<Privilege, FieldError> {
        let is_dropped = annotated(parent)?.or(class.unprivileged).unwrap_or(world.settings.unprivileged);
        Ok(if is_dropped { Privilege::Dropped } else { Privilege::Usual })
    }

    pub fn is_dropped(self) -> bool {
        self != Privilege::Usual
    }

    fn lacking(self, field: &str, what: &str) -> FieldError {
        if self == Privilege::Never {
            return FieldError::new(
                field,
                format!("its Pods are always unprivileged, and so cannot {what}; use another class"),
            );
        }
        lacking(field, what)
    }

    /// Whether a standalone proxy has a ServiceAccount of its own.
    pub fn is_confined(self, world: &World) -> bool {
        self.is_dropped() || world.settings.account_per_proxy
    }

    /// Makes the Pod fit the restricted level, if privileges are dropped. `field` is where the user's part of it is set.
    pub fn restrict(self, world: &World, pod: &mut Pod, field: &str) -> Result<(), FieldError> {
        if !self.is_dropped() {
            return Ok(());
        }
        let namespace = world.get(&Kind::Namespace.key("", &world.settings.namespace));
        let user = namespace.and_then(|it| it.annotation(UID_RANGE)).is_none().then_some(USER);
        let of_pod = json!({
            "runAsNonRoot": true, "runAsUser": user, "runAsGroup": user, "seccompProfile": {"type": "RuntimeDefault"},
        });
        fill_in(&mut pod.unread.security_context, of_pod);
        let container = &mut pod.unread.main.security_context;
        fill_in(container, json!({"allowPrivilegeEscalation": false}));
        let added = container["capabilities"]["add"].clone();
        container["capabilities"] = json!({"drop": ["ALL"], "add": Some(added).filter(|it| !is_blank(it))});
        // The images' default home directory belongs to root.
        if pod.variable("HOME").is_none() {
            pod.add_env("HOME", "/tmp");
        }
        let of_pod = lenient(&pod.unread.security_context).unwrap_or_default();
        match Level::Restricted.objection(&of_pod, &lenient(&pod.unread.main.security_context).unwrap_or_default()) {
            Some(what) => Err(self.lacking(field, &format!("have a securityContext with {what}"))),
            None => Ok(()),
        }
    }

    /// As `restrict`, for a Pod that runs containerboot.
    ///
    /// Userspace tailscaled hands peers any port that it does not serve on the Pod's loopback, so nothing may listen there.
    pub fn restrict_proxy(self, world: &World, pod: &mut Pod, field: &str) -> Result<(), FieldError> {
        if !self.is_dropped() {
            return Ok(());
        }
        if pod.variable("TS_USERSPACE").is_some_and(|it| validate::boolean(it) == Some(false)) {
            return Err(self.lacking(field, "have TS_USERSPACE=false"));
        }
        let variables = pod.main.env.get_or_insert_default();
        // containerboot needs the second to put brackets around an IPv6 address.
        for needed in [Downward::Ip.env(), Downward::Ips.env()] {
            if variables.iter().all(|variable| variable.name != needed.name) {
                variables.insert(0, needed);
            }
        }
        if variables.iter().all(|variable| variable.name != LOCAL_ADDRESS) {
            variables.push(env(LOCAL_ADDRESS, &format!("$(POD_IP):{LOCAL_PORT}")));
        }
        if let Some(name) = listener_on_loopback(pod) {
            return Err(
                self.lacking(field, &format!("have {name} listen anywhere but on $(POD_IP), as peers would reach it"))
            );
        }
        self.restrict(world, pod, field)
    }
}

/// Adds our fields to a security context, without overriding the user's.
fn fill_in(context: &mut Value, ours: Value) {
    if !context.is_object() {
        *context = json!({});
    }
    let Value::Object(ours) = ours else { return };
    for (name, value) in ours {
        if context[&name].is_null() {
            context[name] = value;
        }
    }
}

fn listener_on_loopback(pod: &Pod) -> Option<&'static str> {
    let is_safe = |address: &str| address.starts_with("$(POD_IP):") || address.starts_with("[$(POD_IP)]:");
    // Left empty, the local address is a wildcard, and the others are off.
    let is_exposed =
        |name: &&str| pod.variable(name).is_some_and(|it| !is_safe(it) && (!it.is_empty() || *name == LOCAL_ADDRESS));
    if let Some(name) = LISTENERS.into_iter().find(is_exposed) {
        return Some(name);
    }
    let mut words =
        pod.variable("TS_TAILSCALED_EXTRA_ARGS")?.split(['=', ' ', '\t', '\n']).filter(|word| !word.is_empty());
    while words.any(|word| word.starts_with('-') && LISTENER_FLAGS.contains(&word.trim_start_matches('-'))) {
        if !words.next().is_some_and(|address| is_safe(address) || address == "$(TS_DEBUG_ADDR_PORT)") {
            return Some("TS_TAILSCALED_EXTRA_ARGS");
        }
    }
    None
}

/// The privileges and accounts of a resource's current Pods and StatefulSet. After a switch they differ from what is
/// wanted until every Pod has restarted.
#[derive(Clone, Default)]
pub struct Running {
    pub in_kernel: bool,
    pub in_userspace: bool,
    /// Whether any of them uses the resource's own ServiceAccount.
    pub with_own_account: bool,
    pub with_shared_account: bool,
}

impl Running {
    pub fn of(world: &World, parent: &Key) -> Running {
        let mut running = Running::default();
        for (child, _) in world.children(parent) {
            let found = match child.key.kind {
                Kind::Pod => kept::Pod::of(child).map(|it| (it.spec.init_containers, it.spec.service_account_name)),
                Kind::StatefulSet => {
                    let pod = kept::Workload::of(child).map(|workload| workload.spec.template.spec);
                    pod.map(|pod| (pod.init_containers, pod.service_account_name))
                }
                _ => None,
            };
            let Some((init_containers, account)) = found else { continue };
            let is_in_kernel = init_containers.iter().any(|container| container.name == SYSCTLER);
            running.in_kernel |= is_in_kernel;
            running.in_userspace |= !is_in_kernel;
            running.with_own_account |= world.child(parent, Kind::ServiceAccount, &account).is_some();
            running.with_shared_account |= account == crate::api::names::PROXIES_ACCOUNT;
        }
        running
    }
}
