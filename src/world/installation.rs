//! What the `World` says of this installation: its settings, its identity, and where its proxies are.

use super::{Applied, Ledger, Profile, Query, Role, World, ownership};
use crate::api::names::{self, annotation};
use crate::api::specs::CommonSpec;
use crate::api::{Key, Kind, Object, kept, official, placeholder};
use crate::settings::{Overrides, SettingError};
use crate::text;
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

impl World {
    pub fn is_paused(&self) -> bool {
        self.local(Kind::ConfigMap, names::SETTINGS).is_some_and(|settings| is_paused(settings))
    }

    /// Notes on the settings, which every plan prints.
    pub fn notes(&self) -> Vec<String> {
        let stored = self.local(Kind::ConfigMap, names::SETTINGS);
        let pause = stored.and_then(|settings| odd_pause(settings));
        let pause = pause.map(|why| format!("ConfigMap tsk8s, annotation {}: {why}", annotation::PAUSED));
        let unknown = stored.and_then(|settings| settings.annotation(annotation::UNKNOWN_VALUES));
        let unknown = unknown.map(|keys| format!("the chart does not know these values, so they do nothing: {keys}"));
        self.settings.notes.iter().map(ToString::to_string).chain(pause).chain(unknown).collect()
    }

    pub fn official_operator(&self) -> Option<official::Running> {
        official::running(self.all(Kind::Pod).map(Arc::as_ref))
    }

    /// The ID that marks Tailscale Services as belonging to this cluster.
    pub fn owner_id(&self) -> String {
        if let Some(id) = &self.settings.operator_id {
            return id.clone();
        }
        if let Some(id) = self.recorded_owner_id() {
            return id;
        }
        if let Some(id) = self.operator_node().and_then(|node| node.device_id) {
            return id;
        }
        match self.get(&Kind::Namespace.key("", &self.settings.namespace)) {
            Some(namespace) => format!("tsk8s-{}", text::digest(&namespace.meta.uid, 16)),
            None => placeholder::unknown().to_owned(),
        }
    }

    /// ConfigMap `tsk8s-owner` takes precedence over the ledger, which may have been rebuilt or restored from an old
    /// backup.
    pub fn recorded_owner_id(&self) -> Option<String> {
        let copy = self.local(Kind::ConfigMap, names::OWNER).and_then(|copy| Ledger::read_owner(copy));
        copy.or_else(|| Some(text::unless_blank(&self.ledger_heading()?.owner_id)?.to_owned()))
    }

    /// From a setting, or from a run inside the cluster; `None` until one of those gives it. A user's object is never
    /// trusted for it.
    pub fn cluster_domain(&self) -> Option<&str> {
        let told = self.settings.cluster_domain.as_deref().or(self.resolver_domain.as_deref());
        told.or_else(|| text::unless_blank(&self.ledger_heading()?.cluster_domain))
    }

    /// A short hash of the namespace's UID. It starts the description of each auth key, so that we can recognise our
    /// own.
    pub fn key_mark(&self) -> Option<String> {
        self.get(&Kind::Namespace.key("", &self.settings.namespace)).map(|it| text::digest(&it.meta.uid, 8))
    }

    /// The tailnet that a resource's devices are on. Its children take precedence over the ledger, which may be an old
    /// copy.
    pub fn tailnet_of(&self, key: &Key) -> String {
        if let Some(applied) = self.children(key).find_map(|(child, _)| Applied::of(child)) {
            return applied.tailnet;
        }
        if let Some(device) = self.tailnet_records(key).and_then(|held| held.devices.values().next()) {
            return device.tailnet.clone();
        }
        self.get(key).and_then(|parent| parent.spec::<CommonSpec>().ok()).unwrap_or_default().tailnet
    }

    /// The queries that ask which hosts of these resources' Tailscale Services lack approval.
    pub fn host_questions<'k>(&self, resources: impl IntoIterator<Item = &'k Key>) -> BTreeSet<Query> {
        let services =
            resources.into_iter().filter_map(|key| self.tailnet_records(key)).flat_map(|held| held.services.keys());
        services.cloned().map(Query::Hosts).collect()
    }

    /// When this installation first recorded anything.
    pub fn ledger_birth(&self) -> Option<Timestamp> {
        [names::LEDGER, names::OWNER].iter().filter_map(|name| self.local(Kind::ConfigMap, name)?.meta.created).min()
    }

    /// Each replica's state Secret, with its resource.
    pub fn state_secrets(&self) -> impl Iterator<Item = (&Key, &Arc<Object>)> {
        self.secrets(|role| matches!(role, Role::State(_)))
    }

    /// The operator's own node, which serves the API server proxy.
    pub fn operator_node(&self) -> Option<Profile> {
        let secret = self.local(Kind::Secret, &self.settings.operator_secret)?;
        Profile::parse(&kept::Secret::of(secret)?.profile()?)
    }

    /// The labels by which a child of `parent` is known.
    pub fn labels_for(&self, parent: &Key) -> BTreeMap<String, String> {
        ownership::parent_labels(parent, &self.settings.namespace)
    }

    pub fn refresh_settings(&mut self, overrides: &Overrides) -> Result<(), SettingError> {
        let config_map = self.local(Kind::ConfigMap, names::SETTINGS).map(Arc::as_ref);
        let is_here = |deployment: &&Object| *deployment.key.namespace == *self.settings.namespace;
        let official = official::deployment(self.all(Kind::Deployment).map(Arc::as_ref).filter(is_here));
        if let Some(settings) = self.settings.if_changed(overrides, config_map, official)? {
            self.settings = Arc::new(settings);
        }
        Ok(())
    }
}

/// Any value but `false` pauses, since someone who mistyped it meant to pause.
pub fn is_paused(object: &Object) -> bool {
    object.meta.annotations.get(annotation::PAUSED).is_some_and(|value| !value.eq_ignore_ascii_case("false"))
}

/// A warning for a value of the annotation that pauses but is not `true`.
pub fn odd_pause(object: &Object) -> Option<String> {
    let value = object.meta.annotations.get(annotation::PAUSED)?;
    (is_paused(object) && !value.eq_ignore_ascii_case("true"))
        .then(|| format!("{:?} is neither true nor false, so it pauses; write one of the two", text::cut(value, 100)))
}
