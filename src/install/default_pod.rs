//! The Pod of a first installation.

use super::{CredentialMount, NAME};
use crate::workloads::parts::{self, env, requests};
use k8s_openapi::api::core::v1::{
    Capabilities, Container, PodSecurityContext, PodSpec, SeccompProfile, SecurityContext,
};

const DEFAULT_IMAGE: &str = concat!("tsk8s:", env!("CARGO_PKG_VERSION"));

/// It names no user, so that OpenShift can choose one.
pub fn default_pod(namespace: &str) -> PodSpec {
    let confined = SecurityContext {
        allow_privilege_escalation: Some(false),
        read_only_root_filesystem: Some(true),
        capabilities: Some(Capabilities { drop: Some(vec!["ALL".into()]), add: None }),
        ..Default::default()
    };
    let mut main = Container {
        resources: Some(requests("10m", "32Mi")),
        security_context: Some(confined),
        ..parts::container(NAME, DEFAULT_IMAGE, vec![env("OPERATOR_NAMESPACE", namespace)])
    };
    let security = PodSecurityContext {
        run_as_non_root: Some(true),
        seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None }),
        ..Default::default()
    };
    let mut pod = PodSpec {
        security_context: Some(security),
        node_selector: Some([("kubernetes.io/os".into(), "linux".into())].into()),
        ..Default::default()
    };
    CredentialMount::oauth().add_to(&mut pod, &mut main);
    PodSpec { containers: vec![main], ..pod }
}
