//! What a reconciler says should exist.

use super::publish::Publication;
use super::replicas::Replica;
use super::{Child, TemplateHashes, Warning};
use crate::api::Key;
use crate::world::ServiceId;
use serde_json::Value;

/// Everything that should exist for one resource. Whatever else it has is removed.
#[derive(Default)]
pub struct Wanted {
    pub children: Vec<Child>,
    pub tailnet: String,
    /// For the replicas' devices.
    pub tags: Vec<String>,
    pub replicas: Vec<Replica>,
    /// Of its workload, if a change that many share can restart that.
    pub template_hashes: Option<TemplateHashes>,
    pub publication: Option<Publication>,
    /// Leave Tailscale Services and certificates alone, as nothing can be said about them now.
    pub holds_publications: bool,
    /// A merge patch for the parent's spec.
    pub parent_spec: Option<Value>,
    /// Pods whose egress readiness gate can open.
    pub routed_pods: Vec<Key>,
    /// Pods that hold a certificate which has been renewed, and will soon run out.
    pub outdated_pods: Vec<Key>,
    /// About the workload.
    pub warning: Option<Warning>,
}

impl Wanted {
    /// No resource has more than one.
    pub fn workload(&self) -> Option<&Child> {
        self.children.iter().find(|child| child.key.kind.is_workload())
    }

    /// Whether one of the replicas asks for the name that this Tailscale Service has.
    pub fn has_device_named(&self, id: &ServiceId) -> bool {
        self.tailnet == id.tailnet && self.replicas.iter().any(|it| it.hostname.eq_ignore_ascii_case(id.hostname()))
    }
}
