//! One write, to Kubernetes or to a tailnet.

use crate::api::{Key, Kind, Object};
use crate::json::Json;
use crate::proxy::keys::NewKey;
use crate::world::{Device, ServiceId, TailscaleService};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Object,
    Status,
}

#[derive(Clone, Debug)]
pub enum Op {
    Create(Arc<Object>),
    Update {
        before: Arc<Object>,
        after: Arc<Object>,
        part: Part,
    },
    Delete(Arc<Object>),
    RevokeKey {
        tailnet: String,
        id: String,
    },
    DeleteDevice {
        tailnet: String,
        device: Box<Device>,
    },
    Retag {
        tailnet: String,
        device: Box<Device>,
        tags: Vec<String>,
    },
    /// `None` on either side is absence.
    Service {
        id: ServiceId,
        before: Option<Box<TailscaleService>>,
        after: Option<Box<TailscaleService>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Create,
    Adopt,
    Update,
    Delete,
}

impl Action {
    pub const ALL: [Action; 4] = [Action::Create, Action::Adopt, Action::Update, Action::Delete];

    pub fn word(self) -> &'static str {
        match self {
            Action::Create => "create",
            Action::Adopt => "adopt",
            Action::Update => "update",
            Action::Delete => "delete",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Change {
    pub op: Op,
    pub reason: String,
    /// Made just before the write, for the placeholder in the Secret.
    pub new_key: Option<Box<NewKey>>,
    pub is_adoption: bool,
    /// It rests on Secrets that could not be read.
    pub is_unchecked: bool,
}

impl Change {
    pub fn new(op: Op, reason: impl Into<String>) -> Change {
        Change { op, reason: reason.into(), new_key: None, is_adoption: false, is_unchecked: false }
    }

    pub fn create(object: Object, reason: impl Into<String>) -> Change {
        Change::new(Op::Create(Arc::new(object)), reason)
    }

    pub fn update(before: &Arc<Object>, after: Object, reason: impl Into<String>) -> Change {
        Change::new(Op::Update { before: before.clone(), after: Arc::new(after), part: Part::Object }, reason)
    }

    pub fn delete(object: &Arc<Object>, reason: impl Into<String>) -> Change {
        Change::new(Op::Delete(object.clone()), reason)
    }

    pub fn service(
        id: &ServiceId,
        before: Option<&TailscaleService>,
        after: Option<TailscaleService>,
        reason: impl Into<String>,
    ) -> Change {
        Change::new(
            Op::Service { id: id.clone(), before: before.cloned().map(Box::new), after: after.map(Box::new) },
            reason,
        )
    }

    pub fn action(&self) -> Action {
        match &self.op {
            Op::Create(_) | Op::Service { before: None, .. } => Action::Create,
            Op::Delete(_) | Op::RevokeKey { .. } | Op::DeleteDevice { .. } | Op::Service { after: None, .. } => {
                Action::Delete
            }
            _ if self.is_adoption => Action::Adopt,
            _ => Action::Update,
        }
    }

    pub fn object_key(&self) -> Option<&Key> {
        match &self.op {
            Op::Create(object) | Op::Delete(object) | Op::Update { after: object, .. } => Some(&object.key),
            _ => None,
        }
    }

    pub fn target(&self) -> String {
        match &self.op {
            Op::Update { after, part: Part::Status, .. } => format!("{}/status", after.key),
            Op::Create(object) | Op::Delete(object) | Op::Update { after: object, .. } => object.key.to_string(),
            Op::RevokeKey { id, .. } => format!("AuthKey/{id}"),
            Op::DeleteDevice { device, .. } | Op::Retag { device, .. } => {
                format!("Device/{}", if device.name.is_empty() { &device.node_id } else { &device.name })
            }
            Op::Service { id, .. } => format!("TailscaleService/{id}"),
        }
    }

    pub fn restarts_pods(&self) -> bool {
        match &self.op {
            Op::Update { before, after, .. } if after.key.kind.is_workload() => {
                before.body().at("spec.template") != after.body().at("spec.template")
            }
            Op::Delete(object) => object.key.kind.is_workload(),
            _ => false,
        }
    }

    /// What a reviewer must not miss.
    pub fn marks(&self) -> Vec<&'static str> {
        let marks = [
            (self.restarts_pods(), if self.action() == Action::Delete { "stops Pods" } else { "restarts Pods" }),
            (matches!(self.op, Op::DeleteDevice { .. }), "removes a device"),
            (matches!(self.op, Op::Retag { .. }), "retags a device"),
            (matches!(self.op, Op::Service { after: None, .. }), "removes a Tailscale Service"),
            (
                matches!(&self.op, Op::Delete(object) if object.key.kind == Kind::Secret && object.body_text().contains("tls.key")),
                "removes a certificate",
            ),
            (self.new_key.is_some(), "makes an auth key"),
            (self.is_unchecked, "unchecked"),
        ];
        marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark).collect()
    }
}
