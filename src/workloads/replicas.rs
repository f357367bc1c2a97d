//! A StatefulSet of tailnet nodes, which is what most kinds need.

use super::config::{self, tailscaled};
use super::keys::{self, KeyDecision, KeyQuestion, KeyRecord};
use super::{Child, Labels, NotReadyReason};
use crate::api::{FieldError, Key, Kind, Object, validate};
use crate::text::or_default;
use crate::world::{NodeState, View};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use std::sync::Arc;

/// Each replica is a volume in the one Pod template, so a typo must not plan millions of them.
const MAX_REPLICAS: u32 = 1000;

pub struct Fleet<'a> {
    pub parent: &'a Key,
    pub tailnet: &'a str,
    pub tags: &'a [String],
    /// The StatefulSet. A replica's Pod and state Secret are named after it.
    pub name: &'a str,
    pub hostnames: Vec<String>,
    /// The Secret with a replica's auth key.
    pub key_secret: &'a dyn Fn(u32) -> String,
}

pub struct Replica {
    pub ordinal: u32,
    pub hostname: String,
    pub state_secret: Key,
    pub key_secret: Key,
    pub state: NodeState,
    pub key: KeyDecision,
    pub pod: Option<Arc<Object>>,
}

/// `prefix-0`, `prefix-1` and so on.
pub fn numbered(prefix: &str, count: u32) -> Vec<String> {
    (0..count.min(MAX_REPLICAS + 1)).map(|ordinal| format!("{prefix}-{ordinal}")).collect()
}

/// Checks `spec.tags`, which older CRDs let through unchecked.
pub fn spec_tags(tags: &[String], default: &[String]) -> Result<Vec<String>, NotReadyReason> {
    validate::tag_count(tags).map_err(|fix| NotReadyReason::invalid("spec.tags", fix.to_string()))?;
    let check = |(index, tag): (usize, &String)| {
        validate::tag(tag).err().map(|fix| FieldError::new(format!("spec.tags[{index}]"), fix.to_string()))
    };
    NotReadyReason::unless_empty(tags.iter().enumerate().filter_map(check))?;
    Ok(if tags.is_empty() { default } else { tags }.to_vec())
}

impl Fleet<'_> {
    pub fn replicas(&self, view: &View) -> Result<Vec<Replica>, NotReadyReason> {
        if self.hostnames.len() > MAX_REPLICAS as usize {
            return Err(NotReadyReason::invalid(
                "spec.replicas",
                format!("at most {MAX_REPLICAS} replicas are supported"),
            ));
        }
        // Kubernetes appends 11 characters to a StatefulSet's name for a label.
        if self.name.len() > 52 {
            let excess = self.name.len() - 52;
            return Err(NotReadyReason::invalid(
                "metadata.name",
                format!("too long for a StatefulSet's Pods; shorten it by {excess}"),
            ));
        }
        let held = view
            .world
            .tailnet_records(self.parent)
            .into_iter()
            .flat_map(|tailnet_records| tailnet_records.devices.values());
        if let Some(device) = held.into_iter().find(|device| device.tailnet != self.tailnet) {
            let was = or_default(&device.tailnet, "the default tailnet");
            return Err(NotReadyReason::invalid(
                "spec.tailnet",
                format!("its devices joined {was}; change this back, or make a new resource"),
            ));
        }
        (0..).zip(&self.hostnames).map(|(ordinal, hostname)| self.replica(view, ordinal, hostname)).collect()
    }

    fn replica(&self, view: &View, ordinal: u32, hostname: &str) -> Result<Replica, NotReadyReason> {
        let state_secret = view.world.local_key(Kind::Secret, &format!("{}-{ordinal}", self.name));
        let key_secret = view.world.local_key(Kind::Secret, &(self.key_secret)(ordinal));
        let ours = |key: &Key| view.world.get(key).filter(|_| view.world.is_child(self.parent, key));
        let state = ours(&state_secret).map_or(Ok(NodeState::default()), |secret| NodeState::read(secret));
        let state = state.map_err(|corrupt| NotReadyReason::invalid("status", corrupt.to_string()))?;
        let config = ours(&key_secret);
        let held = config.and_then(|secret| config::auth_key(secret));
        let key = if view.world.secrets_unreadable()
            && (config.is_some() || view.world.child(self.parent, Kind::StatefulSet, self.name).is_some())
        {
            KeyDecision::Hold(held)
        } else {
            let record = config.and_then(|secret| KeyRecord::of(secret));
            let (parent, tailnet, tags) = (self.parent, self.tailnet, self.tags);
            keys::decide(
                view,
                KeyQuestion { parent, tailnet, tags, state: &state, state_secret: &state_secret, held, record },
            )
        };
        if let KeyDecision::Make(_) = key {
            view.trust(self.tailnet).for_writes()?;
        }
        let pod = view.world.get(&state_secret.twin(Kind::Pod)).cloned();
        Ok(Replica { ordinal, hostname: hostname.to_owned(), state_secret, key_secret, state, key, pod })
    }
}

impl Replica {
    /// The settings that every tailscaled gets.
    pub fn tailscaled(&self, login_server: &str) -> tailscaled::Config {
        tailscaled::Config::new(&self.hostname, login_server, self.key.text())
    }

    /// The Secret that carries this replica's auth key, in one or more of `entries`.
    pub fn key_secret(&self, labels: &Labels, entries: impl IntoIterator<Item = (String, String)>) -> Child {
        let data = Some(entries.into_iter().map(|(name, text)| (name, ByteString(text.into()))).collect());
        let new_key = if let KeyDecision::Make(new_key) = &self.key { Some(new_key.clone()) } else { None };
        Child { new_key, ..Child::new(self.key_secret.clone(), labels, &Secret { data, ..Default::default() }) }
    }

    /// An empty Secret for the proxy to keep its state in.
    pub fn state_secret(&self, labels: &Labels) -> Child {
        Child::new(self.state_secret.clone(), labels, &Secret::default())
    }

    /// What this replica has yet to do. The text follows the words "waiting for".
    pub fn awaited(&self) -> Option<String> {
        let pod = self.state_secret.twin(Kind::Pod);
        match &self.key {
            KeyDecision::Throttle(_, until) => Some(format!("{until:.0}, when {pod} may have another auth key")),
            KeyDecision::LetRetry(_) => Some(format!(
                "{pod} to log in again: it asked for a key, but its device is intact, and it retries by itself"
            )),
            KeyDecision::Hold(_) | KeyDecision::ClearRequest if self.state.device_id().is_some() => None,
            _ => Some(format!("{pod} to join the tailnet")),
        }
    }
}

pub fn awaited(replicas: &[Replica]) -> Option<String> {
    replicas.iter().find_map(Replica::awaited)
}
