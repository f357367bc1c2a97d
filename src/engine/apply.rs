//! Makes one resource's changes, in order, and stops at the first that does not go through.

use super::Remote;
use crate::api::names::annotation;
use crate::api::names::speaks_to_us;
use crate::api::{Key, Kind, Object, Pairs, Part, decode_entry, encode_entry, placeholder};
use crate::api_error::{ApiError, Repeat, with_retries};
use crate::json::{Json, patch_between};
use crate::plan::{Change, Op};
use crate::tailscale::{Api, PROXY_KEY_LIFETIME};
use crate::workloads::config;
use crate::workloads::keys::{KeyRecord, NewKey};
use crate::world::key_id;
use crate::world::{Device, ReadGap, ServiceId, TailscaleService};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use std::cell::Cell;
use std::collections::HashMap;
use std::time::Duration;

/// What was learnt from a write, or from the read that followed a failed one.
pub enum Effect {
    Stored(Box<Object>),
    /// With the UID that it had.
    Gone(Key, String),
    Device {
        tailnet: String,
        id: String,
        device: Option<Device>,
    },
    Service(ServiceId, Option<TailscaleService>),
    Key {
        tailnet: String,
        id: String,
        is_usable: bool,
    },
    /// A request for a key on this tailnet got no clear answer, so a key may exist that we do not know of.
    KeyInDoubt(String),
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The plan was based on something that has since changed, so the resource should be planned again.
    #[error("it kept changing, or a conflict was reported each time")]
    Stale,
    #[error(transparent)]
    Request(#[from] ApiError),
    #[error(transparent)]
    NoTailnet(#[from] ReadGap),
    #[error("cannot make its auth key: {0}")]
    Key(ApiError),
    #[error("it stays, since its tags are not known to be ours to grant: {0}")]
    NotGranted(ApiError),
}

const TRIAL_KEY_LIFETIME: Duration = Duration::from_secs(60);
const NOT_KNOWN_YET: &str = "it holds a value that is not known yet";

/// A Secret, or a patch for one, with `key` in the place of the placeholder.
fn with_key(body: &Value, key: &str) -> Value {
    let mut body = body.clone();
    for entry in body["data"].as_object_mut().into_iter().flat_map(|entries| entries.values_mut()) {
        let text = decode_entry(entry.text(""));
        if text.contains(placeholder::auth_key()) {
            *entry = encode_entry(&text.replace(placeholder::auth_key(), key)).into();
        }
    }
    body
}

pub struct Applier<'a, R> {
    remote: &'a R,
    pub effects: Vec<Effect>,
    /// Versions that our own writes gave, for a further write to the same object.
    versions: HashMap<Key, String>,
    /// A reply or a fresh read showed that a resource has been edited since it was planned.
    pub has_seen_an_edit: bool,
}

impl<'a, R: Remote> Applier<'a, R> {
    pub fn new(remote: &'a R) -> Self {
        Applier { remote, effects: Vec::new(), versions: HashMap::new(), has_seen_an_edit: false }
    }

    pub async fn apply(&mut self, change: &Change) -> Result<(), WriteError> {
        let effect = match &change.op {
            Op::Create(after) => return self.write(None, after, Part::Object, change).await,
            Op::Update { before, after, part } => return self.write(Some(before), after, *part, change).await,
            Op::Service { id, before, after } => {
                return self.write_service(id, before.as_deref(), after.as_deref()).await;
            }
            Op::Delete(object) => {
                let mut preconditions = json!({"uid": object.meta.uid});
                // A proxy may have recorded a device since the Secret was read.
                if object.key.kind == Kind::Secret {
                    preconditions["resourceVersion"] = self.version(object).into();
                }
                match self.remote.delete(&object.key, preconditions, change.grace_seconds).await {
                    Ok(lingering) => lingering
                        .map_or(Effect::Gone(object.key.clone(), object.meta.uid.clone()), |it| {
                            Effect::Stored(Box::new(it))
                        }),
                    Err(error) => return Err(self.after_failure(object, error).await),
                }
            }
            Op::RevokeKey { tailnet, id } => {
                self.remote.tailnet(tailnet)?.revoke_key(id).await?;
                Effect::Key { tailnet: tailnet.clone(), id: id.clone(), is_usable: false }
            }
            Op::DeleteDevice { tailnet, device, if_granted } => {
                if let Some(tags) = if_granted {
                    let api = self.remote.tailnet(tailnet)?;
                    let trial = api.create_key(tags, "tsk8s trial of tags", TRIAL_KEY_LIFETIME).await;
                    api.revoke_key(&trial.map_err(WriteError::NotGranted)?.0).await?;
                }
                self.remote.tailnet(tailnet)?.delete_device(&device.node_id).await?;
                Effect::Device { tailnet: tailnet.clone(), id: device.node_id.clone(), device: None }
            }
            Op::Rename { tailnet, device, name } => {
                self.remote.tailnet(tailnet)?.rename(&device.node_id, name).await?;
                Effect::Device {
                    tailnet: tailnet.clone(),
                    id: device.node_id.clone(),
                    device: Some(device.renamed(name)),
                }
            }
            Op::Retag { tailnet, device, tags } => {
                self.remote.tailnet(tailnet)?.set_tags(&device.node_id, tags).await?;
                let retagged = Some(Device { tags: tags.clone(), ..*device.clone() });
                Effect::Device { tailnet: tailnet.clone(), id: device.node_id.clone(), device: retagged }
            }
        };
        self.effects.push(effect);
        Ok(())
    }

    fn version(&self, object: &Object) -> String {
        self.versions.get(&object.key).unwrap_or(&object.meta.resource_version).clone()
    }

    fn saw(&mut self, meant: &Object, object: Option<Object>) {
        let key = &meant.key;
        let uid = object.as_ref().unwrap_or(meant).meta.uid.clone();
        // A mutating webhook can edit a resource during a write of ours.
        if let Some(found) = object.as_ref().filter(|_| key.kind.is_parent()) {
            let ours = |pairs: &Pairs| Vec::from_iter(pairs.clone().into_iter().filter(|(name, _)| speaks_to_us(name)));
            self.has_seen_an_edit |= (ours(&found.meta.annotations), ours(&found.meta.labels))
                != (ours(&meant.meta.annotations), ours(&meant.meta.labels));
        }
        // The reply to removing the last finalizer is the object, although that is now deleted.
        match object
            .filter(|object| !object.is_deleting() || !object.meta.finalizers.is_empty() || key.kind == Kind::Pod)
        {
            Some(object) => {
                self.versions.insert(key.clone(), object.meta.resource_version.clone());
                self.effects.push(Effect::Stored(Box::new(object)));
            }
            None => self.effects.push(Effect::Gone(key.clone(), uid)),
        }
    }

    async fn after_failure(&mut self, meant: &Object, error: ApiError) -> WriteError {
        if !error.is(409) && !error.is(404) {
            return error.into();
        }
        match self.remote.get(&meant.key).await {
            Ok(found) => {
                let asked_for = |it: &Object| (it.body()["spec"].take(), it.is_deleting());
                self.has_seen_an_edit |=
                    meant.key.kind.is_parent() && found.as_ref().map(asked_for) != Some(asked_for(meant));
                self.saw(meant, found);
                WriteError::Stale
            }
            Err(error) => error.into(),
        }
    }

    async fn write(
        &mut self,
        before: Option<&Object>,
        after: &Object,
        part: Part,
        change: &Change,
    ) -> Result<(), WriteError> {
        let body = match before {
            None => after.to_value(),
            Some(before) => {
                let mut patch = patch_between(&before.to_value(), &after.to_value());
                patch.put("metadata.resourceVersion", self.version(before));
                patch
            }
        };
        let Some(new_key) = &change.new_key else {
            let stored = self.send(&after.key, before.is_some(), part, &body).await;
            return self.conclude(after, stored).await;
        };
        let remote = self.remote;
        // Creating a key cannot be undone, so a dry run first checks that the write would be accepted.
        if (before.is_some() || change.needs_dry_run)
            && let Err(error) = remote.dry_run(&after.key, before.is_some(), &with_key(&body, "rehearsal")).await
        {
            return Err(self.after_failure(after, error).await);
        }
        let tailnet = remote.tailnet(&new_key.tailnet)?;
        let (id, key) = self.make_key(&tailnet, new_key).await.map_err(WriteError::Key)?;
        let mut body = with_key(&body, key.expose_secret());
        if key_id(key.expose_secret()).is_none() {
            let record = KeyRecord { id: Some(id.clone()), ..new_key.record.clone() };
            body["metadata"]["annotations"][annotation::KEY] = json!(record).to_string().into();
        }
        let mut stored = self.send(&after.key, before.is_some(), part, &body).await;
        // The write may have gone through although its reply was lost, or although a retry conflicted with the first
        // attempt.
        if stored.as_ref().is_err_and(|error| error.is(409) || !error.is_refusal()) {
            let found = remote.get(&after.key).await.ok().flatten();
            stored = found
                .filter(|secret| config::auth_key(secret).as_deref() == Some(key.expose_secret()))
                .map_or(stored, Ok);
        }
        if stored.is_ok() {
            self.effects.push(Effect::Key { tailnet: new_key.tailnet.clone(), id, is_usable: true });
        } else if let Err(error) = tailnet.revoke_key(&id).await {
            tracing::warn!(
                "the unused auth key {id} could not be revoked, and will expire: {}",
                crate::text::printable(&error.to_string())
            );
        } else {
            self.effects.push(Effect::Key { tailnet: new_key.tailnet.clone(), id, is_usable: false });
        }
        self.conclude(after, stored).await
    }

    /// Each try without a clear answer may have made a key, which the next round revokes.
    async fn make_key(&mut self, tailnet: &impl Api, wanted: &NewKey) -> Result<(String, SecretString), ApiError> {
        let is_in_doubt = Cell::new(false);
        let create = || async {
            let made = tailnet.create_key(&wanted.record.tags, &wanted.description, PROXY_KEY_LIFETIME).await;
            made.inspect_err(|error| is_in_doubt.set(is_in_doubt.get() || !error.is_refusal()))
        };
        let made = with_retries(Repeat::IfInDoubt, create).await;
        if is_in_doubt.get() {
            self.effects.push(Effect::KeyInDoubt(wanted.tailnet.clone()));
        }
        made
    }

    async fn conclude(&mut self, meant: &Object, stored: Result<Object, ApiError>) -> Result<(), WriteError> {
        match stored {
            Ok(object) => {
                self.saw(meant, Some(object));
                Ok(())
            }
            Err(error) => Err(self.after_failure(meant, error).await),
        }
    }

    async fn send(&self, key: &Key, exists: bool, part: Part, body: &Value) -> Result<Object, ApiError> {
        let encoded = ["data", "binaryData"]
            .into_iter()
            .flat_map(|section| body.pairs(section))
            .map(|(_, entry)| decode_entry(entry.text("")));
        if encoded.chain([body.to_string()]).any(|text| placeholder::is_in(&text)) {
            return Err(ApiError::local(NOT_KNOWN_YET));
        }
        if exists { self.remote.patch(key, part, body).await } else { self.remote.create(key.kind, body).await }
    }

    /// A PUT replaces the whole Service, and other clusters write it too, so it is read again first.
    async fn write_service(
        &mut self,
        id: &ServiceId,
        before: Option<&TailscaleService>,
        after: Option<&TailscaleService>,
    ) -> Result<(), WriteError> {
        let remote = self.remote;
        let tailnet = remote.tailnet(&id.tailnet)?;
        if after.is_some_and(|after| placeholder::is_in(&json!(after).to_string())) {
            return Err(ApiError::local(NOT_KNOWN_YET).into());
        }
        let fresh = tailnet.service(&id.name, before.is_some()).await?;
        if fresh.as_ref() != before {
            self.effects.push(Effect::Service(id.clone(), fresh));
            return Err(WriteError::Stale);
        }
        let stored = match after {
            Some(after) => match tailnet.put_service(after).await {
                Ok(stored) => stored,
                // The first of two tries may have created it, which makes the second one invalid.
                Err(error) => Some(
                    tailnet
                        .service(&id.name, false)
                        .await
                        .ok()
                        .flatten()
                        .filter(|found| Some(found) != before)
                        .ok_or(error)?,
                ),
            },
            None => tailnet.delete_service(&id.name).await.map(|()| None)?,
        };
        self.effects.push(Effect::Service(id.clone(), stored));
        Ok(())
    }
}
