//! Decides when a replica needs a new auth key, keeps the one that it has, or no longer needs one.

use super::config;
use crate::api::names::annotation;
use crate::api::{Key, Object, placeholder};
use crate::text::cut;
use crate::time::later;
use crate::world::{KeyState, NodeState, Presence, View, World, key_id, same_set};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// How long after using a key a proxy may take to record its device.
const LOGIN_GRACE: SignedDuration = SignedDuration::from_mins(5);

/// Kept on the Secret, so that it holds across runs.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct KeyRecord {
    pub tags: Vec<String>,
    /// How many times in a row the proxy has asked for a new key, and when it last got one that way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reissued: Option<(u32, Timestamp)>,
    /// The key's ID, if its text does not hold that. Headscale gives it only in the reply that makes the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

impl KeyRecord {
    pub fn of(secret: &Object) -> Option<KeyRecord> {
        serde_json::from_str(secret.annotation(annotation::KEY)?).ok()
    }
}

/// The ID of the auth key that a Secret holds.
pub fn id_in(secret: &Object) -> Option<String> {
    let key = config::auth_key(secret)?;
    key_id(&key).map(str::to_owned).or_else(|| KeyRecord::of(secret)?.id)
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewKey {
    pub tailnet: String,
    pub description: String,
    pub record: KeyRecord,
    pub reason: &'static str,
    /// The ID of the unused key that this one replaces.
    pub revokes: Option<String>,
}

/// Not `Debug`: it holds the key.
pub enum KeyDecision {
    /// The config holds this key, or none.
    Hold(Option<String>),
    Make(NewKey),
    /// The proxy asked for a new key again too soon.
    Throttle(Option<String>, Timestamp),
    /// The proxy asked for a key after a temporary error. A new key would make it erase an identity that is still good.
    LetRetry(Option<String>),
    /// The proxy asked for a key, and has connected since. It never withdraws the request by itself.
    ClearRequest,
}

impl KeyDecision {
    pub fn text(&self) -> Option<&str> {
        match self {
            KeyDecision::Hold(key) | KeyDecision::Throttle(key, _) | KeyDecision::LetRetry(key) => key.as_deref(),
            KeyDecision::ClearRequest => None,
            KeyDecision::Make(_) => Some(placeholder::auth_key()),
        }
    }
}

pub struct KeyQuestion<'a> {
    pub parent: &'a Key,
    pub tailnet: &'a str,
    pub tags: &'a [String],
    pub state: &'a NodeState,
    pub state_secret: &'a Key,
    /// The key that the config holds now.
    pub held: Option<String>,
    pub record: Option<KeyRecord>,
}

pub fn decide(view: &View, question: KeyQuestion) -> KeyDecision {
    let KeyQuestion { tailnet, state, ref held, ref record, .. } = question;
    let reissued = record.as_ref().and_then(|record| record.reissued);
    let make = |reason, reissued, revokes: Option<&str>| {
        KeyDecision::Make(NewKey {
            tailnet: tailnet.to_owned(),
            description: description(view.world, question.parent),
            record: KeyRecord { tags: question.tags.to_vec(), reissued, id: None },
            reason,
            revokes: revokes.map(str::to_owned),
        })
    };
    let held_id = held.as_deref().and_then(|key| key_id(key).or_else(|| record.as_ref()?.id.as_deref()));
    let key_state = || held_id.map_or(KeyState::Usable, |id| view.key(tailnet, id));
    let usable_id = || held_id.filter(|_| key_state() == KeyState::Usable);

    if let Some(failed_key) = state.reissue_request() {
        match identity(view, &question) {
            Identity::Unknown => return KeyDecision::Hold(held.clone()),
            Identity::InUse => return KeyDecision::ClearRequest,
            Identity::Intact => {
                view.await_outside();
                return KeyDecision::LetRetry(held.clone());
            }
            Identity::Lost if held.as_deref().is_none_or(|key| key == failed_key) => {
                let recent =
                    reissued.filter(|(_, last)| view.world.now.duration_since(*last) < SignedDuration::from_hours(24));
                if let Some(next) = recent.map(|(count, last)| later(last, pause_after(count)))
                    && !view.has_passed(next)
                {
                    return KeyDecision::Throttle(held.clone(), next);
                }
                let count = recent.map_or(1, |(count, _)| count.saturating_add(1));
                return make("the proxy asked for a new auth key", Some((count, view.world.now)), usable_id());
            }
            // The proxy has yet to try the key that it was given.
            Identity::Lost => {}
        }
    } else if state.device_id().is_some() {
        // The container may need the key until it has started up.
        return KeyDecision::Hold(if state.has_started_up() { None } else { held.clone() });
    }
    if held.is_none() {
        return make("the proxy has not joined the tailnet", reissued, None);
    }
    match key_state() {
        KeyState::Dead => make("the auth key expired unused", reissued, None),
        KeyState::Spent(when) if view.has_passed(later(when, LOGIN_GRACE)) => {
            make("the auth key is spent and no device was recorded", reissued, None)
        }
        KeyState::Usable if record.as_ref().is_some_and(|record| !same_set(&record.tags, question.tags)) => {
            make("the tags changed before the auth key was used", reissued, held_id)
        }
        _ => KeyDecision::Hold(held.clone()),
    }
}

/// What has become of the device of a proxy that asks for a key.
enum Identity {
    InUse,
    /// The device is unexpired, and the proxy's state can still log in as it.
    Intact,
    Lost,
    Unknown,
}

/// Uses only a device list that is newer than the proxy's request.
fn identity(view: &View, KeyQuestion { tailnet, state, state_secret, .. }: &KeyQuestion) -> Identity {
    let Some(id) = state.device_id() else { return Identity::Lost };
    let asked = view.world.tick_of(state_secret);
    if view.devices(tailnet, asked).is_none() {
        return Identity::Unknown;
    }
    match view.device(tailnet, id, asked) {
        Presence::Present(device) if device.expiry().is_some_and(|time| view.has_passed(time)) => Identity::Lost,
        Presence::Present(device) if device.connected_to_control == Some(true) => Identity::InUse,
        Presence::Present(_) if state.profile.device_id.as_deref() == Some(id) => Identity::Intact,
        Presence::Present(device) if device.connected_to_control == Some(false) => Identity::Lost,
        Presence::Gone => Identity::Lost,
        Presence::Present(_) | Presence::Unknown => Identity::Unknown,
    }
}

/// One minute, doubling up to about an hour.
fn pause_after(reissues: u32) -> SignedDuration {
    SignedDuration::from_mins(1 << reissues.saturating_sub(1).min(6))
}

/// The start of the description of every key that this installation creates.
pub fn description_prefix(world: &World) -> Option<String> {
    world.key_mark().map(|mark| format!("tsk8s {mark} "))
}

/// The API takes 50 letters, digits, hyphens and spaces.
pub fn description(world: &World, parent: &Key) -> String {
    let allowed = |c: char| match c {
        '/' => ' ',
        c if c.is_ascii_alphanumeric() => c,
        _ => '-',
    };
    let prefix = description_prefix(world).unwrap_or_else(|| "tsk8s ".into());
    cut(&format!("{prefix}{}", parent.to_string().chars().map(allowed).collect::<String>()), 50).to_owned()
}
