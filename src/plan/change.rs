//! One write, to Kubernetes or to a tailnet.

use crate::api::{Key, Kind, Object, Part};
use crate::text::or_default;
use crate::workloads::keys::NewKey;
use crate::world::{Device, ServiceId, TailscaleService};
use std::fmt;
use std::sync::Arc;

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
        /// Set for a device that is not ours. The tailnet must first grant us a key for these tags, as proof that we
        /// could have made it.
        if_granted: Option<Vec<String>>,
    },
    Retag {
        tailnet: String,
        device: Box<Device>,
        tags: Vec<String>,
    },
    Rename {
        tailnet: String,
        device: Box<Device>,
        name: String,
    },
    /// `before` is `None` for a new Service, and `after` for one that is deleted.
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

/// What a change is made to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Object(Key, Part),
    AuthKey(String),
    /// By its name, or by its ID if the tailnet could not be read.
    Device(String),
    Service(ServiceId),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Target::Object(key, part) => write!(f, "{key}{}", part.suffix()),
            Target::AuthKey(id) => write!(f, "AuthKey/{id}"),
            Target::Device(name) => write!(f, "Device/{name}"),
            Target::Service(id) => write!(f, "TailscaleService/{id}"),
        }
    }
}

/// An effect of a change that a reviewer must not miss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Impact {
    RestartsPods,
    StopsPods,
    RemovesDevice,
    RetagsDevice,
    RenamesDevice,
    RemovesService,
    RemovesCertificate,
    MakesKey,
    Unchecked,
}

impl Impact {
    pub fn words(self) -> &'static str {
        match self {
            Impact::RestartsPods => "restarts Pods",
            Impact::StopsPods => "stops Pods",
            Impact::RemovesDevice => "removes a device",
            Impact::RetagsDevice => "retags a device",
            Impact::RenamesDevice => "renames a device",
            Impact::RemovesService => "removes a Tailscale Service",
            Impact::RemovesCertificate => "removes a certificate",
            Impact::MakesKey => "makes an auth key",
            Impact::Unchecked => "unchecked",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Change {
    pub op: Op,
    /// Several, once writes to one object have been folded together.
    pub reasons: Vec<String>,
    /// The auth key to create just before the write. It replaces a placeholder in the Secret.
    pub new_key: Option<Box<NewKey>>,
    /// The API server may have refused this write in an earlier run, so it is tried as a dry run before an auth key is
    /// created for it.
    pub needs_dry_run: bool,
    /// The write has every wanted field of a child, so any difference in the reply comes from an admission webhook.
    pub is_whole: bool,
    pub is_adoption: bool,
    /// For the deletion of a Pod: how long it gets to stop, in place of its own time.
    pub grace_seconds: Option<u32>,
    /// It removes a device for `TSK8S_RECLAIM_TAG`, and so counts towards `--max-removals`.
    pub is_reclaim: bool,
    /// The change depends on Secrets that could not be read.
    pub is_unchecked: bool,
}

impl Change {
    pub fn new(op: Op, reason: impl Into<String>) -> Change {
        Change {
            op,
            reasons: vec![reason.into()],
            new_key: None,
            needs_dry_run: false,
            is_whole: false,
            is_adoption: false,
            grace_seconds: None,
            is_reclaim: false,
            is_unchecked: false,
        }
    }

    pub fn create(object: Object, reason: impl Into<String>) -> Change {
        Change::new(Op::Create(Arc::new(object)), reason)
    }

    pub fn update(before: &Arc<Object>, after: Object, reason: impl Into<String>) -> Change {
        Change::new(Op::Update { before: before.clone(), after: Arc::new(after), part: Part::Object }, reason)
    }

    pub fn put(live: Option<&Arc<Object>>, object: Object, reason: &str) -> Change {
        match live {
            Some(live) => Change::update(live, object, reason),
            None => Change::create(object, reason),
        }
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

    /// The tailnet that this change calls, if any.
    pub fn tailnet(&self) -> Option<&str> {
        match &self.op {
            Op::RevokeKey { tailnet, .. }
            | Op::DeleteDevice { tailnet, .. }
            | Op::Retag { tailnet, .. }
            | Op::Rename { tailnet, .. } => Some(tailnet),
            Op::Service { id, .. } => Some(&id.tailnet),
            Op::Create(_) | Op::Update { .. } | Op::Delete(_) => self.new_key.as_ref().map(|key| key.tailnet.as_str()),
        }
    }

    pub fn object_key(&self) -> Option<&Key> {
        match &self.op {
            Op::Create(object) | Op::Delete(object) | Op::Update { after: object, .. } => Some(&object.key),
            _ => None,
        }
    }

    pub fn target(&self) -> Target {
        match &self.op {
            Op::Update { after, part, .. } => Target::Object(after.key.clone(), *part),
            Op::Create(object) | Op::Delete(object) => Target::Object(object.key.clone(), Part::Object),
            Op::RevokeKey { id, .. } => Target::AuthKey(id.clone()),
            Op::DeleteDevice { device, .. } | Op::Retag { device, .. } | Op::Rename { device, .. } => {
                Target::Device(or_default(&device.name, &device.node_id).to_owned())
            }
            Op::Service { id, .. } => Target::Service(id.clone()),
        }
    }

    pub fn reason(&self) -> String {
        self.reasons.join("; ")
    }

    pub fn disruption(&self) -> Option<Impact> {
        let template = |workload: &Object| workload.body().pointer_mut("/spec/template").map(serde_json::Value::take);
        match &self.op {
            Op::Update { before, after, .. } if after.key.kind.is_workload() && template(before) != template(after) => {
                Some(Impact::RestartsPods)
            }
            // The deletion of its workload follows, and has the mark.
            Op::Delete(_) if self.grace_seconds.is_some() => None,
            Op::Delete(object) if object.key.kind == Kind::Pod => Some(Impact::RestartsPods),
            Op::Delete(object) if object.key.kind.is_workload() => Some(Impact::StopsPods),
            Op::Delete(object) if crate::workloads::certificates::is_certificate(object) => {
                Some(Impact::RemovesCertificate)
            }
            Op::DeleteDevice { .. } => Some(Impact::RemovesDevice),
            Op::Retag { .. } => Some(Impact::RetagsDevice),
            Op::Rename { .. } => Some(Impact::RenamesDevice),
            Op::Service { after: None, .. } => Some(Impact::RemovesService),
            _ => None,
        }
    }

    pub fn marks(&self) -> Vec<Impact> {
        let mut marks = Vec::from_iter(self.disruption());
        if self.new_key.is_some() {
            marks.push(Impact::MakesKey);
        }
        if self.is_unchecked {
            marks.push(Impact::Unchecked);
        }
        marks
    }
}
