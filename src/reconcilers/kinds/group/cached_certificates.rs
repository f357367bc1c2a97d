//! Which of a group's Pods still serve a certificate that has been renewed.
//!
//! The first replica obtains the certificates. Each other one reads a certificate once and keeps it in memory. It would
//! find the renewed one only by listing the namespace's Secrets, which RBAC cannot narrow, and which would also show it
//! the OAuth client. So it gets no such right, and is restarted shortly before what it may hold runs out.

use crate::api::names::{annotation, label, label_value};
use crate::api::{Key, Object};
use crate::reconcilers::Context;
use crate::text::digest;
use crate::time::later;
use crate::workloads::certificates::{self, Validity};
use crate::workloads::replicas::Replica;
use crate::world::Role;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A Pod with the official operator's rights finds a renewed certificate within a day.
const RELOAD_PERIOD: SignedDuration = SignedDuration::from_hours(48);

/// The annotation `tsk8s/certificates` on the first replica's config Secret.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// A digest of the certificates as they were last seen.
    digest: String,
    /// The Pods that ran when the certificates last changed, by UID.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    outdated_pods: BTreeSet<String>,
    /// The earliest time at which a certificate that some Pod holds could be close to its end.
    restart_at: Timestamp,
}

/// Ten days before the end of a certificate for 90 days, and so twenty after its renewal was due.
fn restart_time(validity: &Validity) -> Timestamp {
    later(validity.end, -validity.length() / 9)
}

impl Record {
    /// `None` for a group with one replica or with no certificate. `replicas` are all of the group's.
    pub fn of(cx: &Context, group: &Key, replicas: &[Replica]) -> Option<Record> {
        let [first, followers @ ..] = replicas else { return None };
        if followers.is_empty() {
            return None;
        }
        let held = cx.world.get(&first.key_secret).and_then(|secret| secret.annotation(annotation::CERTIFICATES));
        let held: Option<Record> = held.and_then(|text| serde_json::from_str(text).ok());
        let issued = issued_for(cx, group);
        let Some(due) = issued.iter().map(|(_, validity)| restart_time(validity)).min() else { return held };
        let digest = digest(String::from_iter(issued.iter().map(|(_, validity)| validity.end.to_string())), 12);
        let running = BTreeSet::from_iter(followers.iter().flat_map(|it| &it.pod).map(|pod| pod.meta.uid.clone()));

        let (outdated_pods, held_until) = match held {
            Some(held) if held.digest == digest => (&held.outdated_pods & &running, Some(held.restart_at)),
            Some(held) => (running, Some(held.restart_at)),
            None => {
                let unseen = issued.iter().filter_map(|(secret, it)| restart_for_predecessor(cx, secret, it)).min();
                (if unseen.is_some() { running } else { BTreeSet::new() }, unseen)
            }
        };
        let restart_at = match held_until {
            Some(time) if !outdated_pods.is_empty() => time.min(due),
            _ => due,
        };
        Some(Record { digest, outdated_pods, restart_at })
    }

    pub fn pods_to_restart(&self, cx: &Context, replicas: &[Replica]) -> Vec<Key> {
        if self.outdated_pods.is_empty() || !cx.view.has_passed(self.restart_at) {
            return Vec::new();
        }
        let pods = replicas.iter().flat_map(|replica| &replica.pod);
        pods.filter(|pod| self.outdated_pods.contains(&pod.meta.uid)).map(|pod| pod.key.clone()).collect()
    }
}

fn issued_for<'a>(cx: &'a Context, group: &Key) -> Vec<(&'a Object, Validity)> {
    let (name, secrets) = (label_value(&group.name), cx.world.secrets(|role| role == Role::Certificate));
    let its_own = secrets.map(|(_, secret)| secret.as_ref()).filter(|it| it.label(label::PROXY_GROUP) == Some(&name));
    its_own.filter_map(|secret| Some((secret, certificates::validity_in(secret)?))).collect()
}

/// For a certificate that was renewed just before tsk8s first saw it. Renewal comes with a third of the time left.
fn restart_for_predecessor(cx: &Context, secret: &Object, validity: &Validity) -> Option<Timestamp> {
    let is_a_renewal = secret.meta.created.is_some_and(|created| later(created, RELOAD_PERIOD) < validity.start);
    let is_recent = later(validity.start, RELOAD_PERIOD) > cx.world.now;
    (is_a_renewal && is_recent).then(|| later(restart_time(validity), -validity.length() * 2 / 3))
}
