//! Kubernetes' Pod Security levels, as far as a ProxyClass or a Recorder can set what they judge.

use super::Warning;
use crate::api::Kind;
use crate::api::names::label;
use crate::json::lenient;
use crate::world::World;
use k8s_openapi::api::core::v1::{PodSecurityContext, SeccompProfile, SecurityContext};
use serde::Deserialize;
use serde_json::Value;

/// Those that `baseline` lets a container add.
const USUAL_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

pub const ADVICE: &str = "set TSK8S_UNPRIVILEGED=true (see \"Unprivileged proxies\" in the manual), or label the \
                          namespace pod-security.kubernetes.io/enforce=privileged";

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Baseline,
    Restricted,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Pod {
    #[serde(deserialize_with = "lenient")]
    security_context: PodSecurityContext,
    containers: Vec<Container>,
    init_containers: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    #[serde(deserialize_with = "lenient")]
    security_context: SecurityContext,
}

impl Level {
    /// The level that the operator's namespace enforces, unless it admits everything.
    pub fn enforced(world: &World) -> Option<Level> {
        match world.get(&Kind::Namespace.key("", &world.settings.namespace))?.label(label::POD_SECURITY)? {
            "baseline" => Some(Level::Baseline),
            "restricted" => Some(Level::Restricted),
            _ => None,
        }
    }

    pub fn word(self) -> &'static str {
        if self == Level::Baseline { "baseline" } else { "restricted" }
    }

    /// The first thing in a workload's Pods that this level refuses.
    pub fn objection_to(self, workload: &Value) -> Option<&'static str> {
        let pod = Pod::deserialize(&workload["spec"]["template"]["spec"]).unwrap_or_default();
        let mut containers = pod.containers.iter().chain(&pod.init_containers);
        containers.find_map(|container| self.objection(&pod.security_context, &container.security_context))
    }

    pub(super) fn objection(self, pod: &PodSecurityContext, container: &SecurityContext) -> Option<&'static str> {
        let (added, dropped) = container.capabilities.clone().map(|it| (it.add, it.drop)).unwrap_or_default();
        let adds_only = |allowed: &[&str]| added.iter().flatten().all(|name| allowed.contains(&name.as_str()));
        let is_unconfined = |it: &Option<SeccompProfile>| it.as_ref().is_some_and(|it| it.type_ == "Unconfined");
        if container.privileged == Some(true) {
            Some("a privileged container")
        } else if !adds_only(if self == Level::Baseline { &USUAL_CAPABILITIES } else { &["NET_BIND_SERVICE"] }) {
            Some("added capabilities")
        } else if is_unconfined(&pod.seccomp_profile) || is_unconfined(&container.seccomp_profile) {
            Some("an unconfined seccomp profile")
        } else if pod.sysctls.iter().flatten().any(|sysctl| sysctl.name.contains("forward")) {
            Some("a sysctl for forwarding")
        } else if self == Level::Baseline {
            None
        } else if container.run_as_non_root.or(pod.run_as_non_root) != Some(true)
            || pod.run_as_non_root == Some(false)
            || [container.run_as_user, pod.run_as_user].contains(&Some(0))
        {
            Some("running as root")
        } else if container.allow_privilege_escalation != Some(false) {
            Some("privilege escalation")
        } else if !dropped.iter().flatten().any(|name| name == "ALL") {
            Some("a container that keeps its capabilities")
        } else if container.seccomp_profile.is_none() && pod.seccomp_profile.is_none() {
            Some("a container without a seccomp profile")
        } else {
            None
        }
    }
}

/// A warning if the operator's namespace will refuse the workload's Pods.
pub fn warning(world: &World, workload: &Value) -> Option<Warning> {
    let level = Level::enforced(world)?;
    let (what, namespace) = (level.objection_to(workload)?, &world.settings.namespace);
    let message = format!(
        "the namespace {namespace} enforces the {} Pod Security level, which will refuse its Pods for {what}; {ADVICE}",
        level.word()
    );
    Some(Warning::new("PodSecurity", "spec", message))
}
