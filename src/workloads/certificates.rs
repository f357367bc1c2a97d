//! The Secret in which a ProxyGroup shares a name's certificate, and certificates kept for reuse.

use super::{Child, Labels, rbac, with};
use crate::api::names::{annotation, label, label_value};
use crate::api::{Key, Kind, Object};
use crate::json::{to_value, unless_empty};
use crate::world::World;
use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use std::collections::BTreeMap;
use std::sync::Arc;
use x509_cert::der::DecodePem;

const CERTIFICATE: &str = "tls.crt";
const KEY: &str = "tls.key";

fn tls_secret(certificate: &str, key: &str) -> Secret {
    let data = [(CERTIFICATE, certificate), (KEY, key)].map(|(name, text)| (name.into(), ByteString(text.into())));
    Secret { type_: Some("kubernetes.io/tls".into()), data: Some(data.into()), ..Default::default() }
}

/// The Secret for `domain`, which the group's Pods fill in, and their right to do so.
pub fn children(world: &World, parent: &Key, group: &str, account: &str, domain: &str) -> Vec<Child> {
    let (group, short_domain) = (label_value(group), label_value(domain));
    let shared = [(label::MANAGED, "true"), (label::PROXY_GROUP, group.as_str()), (label::DOMAIN, &short_domain)];
    let labels = with(&with(&world.labels_for(parent), &shared), &[(label::SECRET_TYPE, "certs")]);
    let mut secret = Child::new(world.local_key(Kind::Secret, domain), &labels, &Secret::default());
    secret.initial = Some(Box::new(tls_secret("", "")));
    let rules = vec![rbac::rule(Kind::Secret, &["get", "list", "patch", "update"], vec![domain.to_owned()])];
    let access = rbac::grant(secret.key.twin(Kind::Role), &with(&Labels::new(), &shared), &[account], rules);
    [secret].into_iter().chain(access).collect()
}

/// Whether this is a certificate's Secret, issued or not.
pub fn is_certificate(secret: &Object) -> bool {
    secret.key.kind == Kind::Secret && secret.entries().is_ok_and(|entries| entries.contains_key(KEY))
}

pub fn is_issued(secret: &Object) -> bool {
    let Ok(entries) = secret.entries() else { return false };
    [CERTIFICATE, KEY].iter().all(|name| entries.get(*name).is_some_and(|text| !text.is_empty()))
}

pub struct Validity {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Validity {
    pub fn length(&self) -> jiff::SignedDuration {
        self.end.duration_since(self.start)
    }
}

/// The validity of the first certificate in a PEM chain.
pub fn validity(chain: &str) -> Option<Validity> {
    const END: &str = "-----END CERTIFICATE-----";
    let first = chain.get(chain.find("-----BEGIN CERTIFICATE")?..chain.find(END)? + END.len())?;
    let certificate = x509_cert::Certificate::from_pem(first).ok()?;
    let validity = certificate.tbs_certificate().validity();
    let timestamp =
        |time: x509_cert::time::Time| Timestamp::from_second(time.to_unix_duration().as_secs().try_into().ok()?).ok();
    Some(Validity { start: timestamp(validity.not_before)?, end: timestamp(validity.not_after)? })
}

pub fn validity_in(secret: &Object) -> Option<Validity> {
    validity(secret.entries().ok()?.get(CERTIFICATE)?)
}

/// Certificates that outlive their Ingress, each with the time at which it goes.
pub fn kept(world: &World) -> impl Iterator<Item = (&Arc<Object>, Timestamp)> {
    kept_among(world.all(Kind::Secret))
}

fn kept_among<'a>(
    secrets: impl Iterator<Item = &'a Arc<Object>>,
) -> impl Iterator<Item = (&'a Arc<Object>, Timestamp)> {
    let ours = secrets.filter(|secret| secret.label(label::DOMAIN).is_some());
    ours.filter_map(|secret| Some((secret, secret.annotation(annotation::KEEP_UNTIL)?.parse().ok()?)))
}

/// A Secret that keeps the certificate which a standalone proxy held in its state.
pub fn keepsake(world: &World, (domain, certificate, key): (&str, &str, &str), until: Timestamp) -> Object {
    let labels = [(label::MANAGED, "true"), (label::DOMAIN, &label_value(domain)), (label::SECRET_TYPE, "certs")];
    let metadata = ObjectMeta {
        name: Some(domain.into()),
        namespace: Some(world.settings.namespace.clone()),
        labels: Some(with(&Labels::new(), &labels)),
        annotations: Some([(annotation::KEEP_UNTIL.into(), format!("{until:.0}"))].into()),
        ..Default::default()
    };
    Object::from_value(Kind::Secret, to_value(&Secret { metadata, ..tls_secret(certificate, key) }))
}

/// Kept certificates for `hostname`, as the entries under which a standalone proxy looks for them.
pub fn kept_entries(world: &World, hostname: &str) -> Option<Box<Secret>> {
    let mut data = BTreeMap::new();
    for (secret, _) in kept_among(world.starting_with(world.local_key(Kind::Secret, &format!("{hostname}.")))) {
        let Ok(mut entries) = secret.entries() else { continue };
        for (extension, entry) in [("crt", CERTIFICATE), ("key", KEY)] {
            if let Some(text) = entries.remove(entry) {
                data.insert(format!("{}.{extension}", secret.name()), ByteString(text.into()));
            }
        }
    }
    Some(Box::new(Secret { data: Some(unless_empty(data)?), ..Default::default() }))
}
