//! The Secret in which a ProxyGroup shares a name's certificate, and certificates kept for reuse.

use super::Child;
use super::parts::{self, Labels, with};
use crate::api::names::{annotation, first_label, label, label_value};
use crate::api::{Key, Kind, Object, encode_entry};
use crate::world::{World, parent_labels};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::sync::Arc;

const TLS: &str = "kubernetes.io/tls";

/// The Secret for `domain`, which the group's Pods fill in, and their right to do so.
pub fn children(world: &World, parent: &Key, group: &str, account: &str, domain: &str) -> Vec<Child> {
    let (group, short_domain) = (label_value(group), label_value(domain));
    let shared = [(label::MANAGED, "true"), (label::PROXY_GROUP, group.as_str()), (label::DOMAIN, &short_domain)];
    let labels = with(&with(&parent_labels(parent, ""), &shared), &[(label::SECRET_TYPE, "certs")]);
    let mut secret = Child::new(world.local_key(Kind::Secret, domain), &labels, json!({}));
    secret.initial = json!({"type": TLS, "data": {"tls.crt": "", "tls.key": ""}});
    let rules = vec![parts::rule("secrets", &["get", "list", "patch", "update"], vec![domain.to_owned()])];
    let access = parts::grant(secret.key.twin(Kind::Role), &with(&Labels::new(), &shared), account, rules);
    [secret].into_iter().chain(access).collect()
}

pub fn is_issued(secret: &Object) -> bool {
    let entries = secret.entries();
    ["tls.crt", "tls.key"].iter().all(|name| entries.get(*name).is_some_and(|text| !text.is_empty()))
}

/// Certificates that outlive their Ingress, each with the time at which it goes.
pub fn kept(world: &World) -> impl Iterator<Item = (&Arc<Object>, Timestamp)> {
    let ours = world.all(Kind::Secret).filter(|secret| secret.label(label::DOMAIN).is_some());
    ours.filter_map(|secret| Some((secret, secret.annotation(annotation::KEEP_UNTIL)?.parse().ok()?)))
}

/// A Secret that keeps the certificate which a standalone proxy held in its state.
pub fn keepsake(world: &World, (domain, certificate, key): (&str, &str, &str), until: Timestamp) -> Object {
    Object::from_value(
        Kind::Secret,
        json!({
            "metadata": {
                "name": domain, "namespace": world.settings.namespace,
                "labels": {label::MANAGED: "true", label::DOMAIN: label_value(domain), label::SECRET_TYPE: "certs"},
                "annotations": {annotation::KEEP_UNTIL: format!("{until:.0}")},
            },
            "type": TLS, "data": {"tls.crt": encode_entry(certificate), "tls.key": encode_entry(key)},
        }),
    )
}

/// Kept certificates for `hostname`, as the entries under which a standalone proxy looks for them.
pub fn kept_entries(world: &World, hostname: &str) -> Value {
    let mut initial = Value::Null;
    for (secret, _) in kept(world).filter(|(secret, _)| first_label(secret.name()) == hostname) {
        let data = &secret.body()["data"];
        for extension in ["crt", "key"] {
            initial["data"][format!("{}.{extension}", secret.name())] = data[format!("tls.{extension}")].clone();
        }
    }
    initial
}
