//! Gathers the certificates and authorities that one Gateway refers to.

use super::compile::Compiled;
use super::index::Index;
use super::listeners::PlannedListener;
use super::live;
use crate::api::{FieldError, Key, Kind, Object, kept};
use crate::gateway_api::GatewaySpec;
use crate::gateway_api::tls::ObjectRef;
use crate::reconcilers::quotas::budget::{Budget, Limits};
use crate::settings::CERTIFICATE_NAMESPACES;
use crate::text::or_default;
use crate::workloads::config::gateway::{Purpose, TlsFiles};
use crate::world::{ReadGap, Source, View};
use std::collections::HashMap;
use std::sync::Arc;

const NOT_PERMITTED: &str = "RefNotPermitted";
const BAD_CERTIFICATE: &str = "InvalidCertificateRef";
const BAD_AUTHORITY: &str = "InvalidCACertificateRef";
/// A Secret holds 1 MiB.
const LIMITS: Limits = Limits {
    unit: "bytes",
    resource: 400_000,
    namespace: 500_000,
    total: 950_000,
    fix: "use fewer or smaller certificates, or another Gateway",
};

/// What is wrong with one list of references. Each error has the reason for the condition `ResolvedRefs`.
#[derive(Clone, Default)]
pub struct Resolution {
    pub error: Option<FieldError>,
    /// Nothing could be resolved, and nothing is kept from before.
    pub is_empty: bool,
}

#[derive(Default)]
pub struct Certificates {
    pub files: TlsFiles,
    /// By the listener's ID.
    pub of_listeners: HashMap<String, Resolution>,
    pub of_clients: HashMap<String, Resolution>,
    pub of_policies: HashMap<Key, Resolution>,
    pub of_client_certificate: Resolution,
    /// This run may not read them.
    pub is_unchecked: bool,
}

enum Miss {
    Unchecked,
    /// It could not be read, so what was there before stays.
    Unread(String),
    Absent(String),
    WrongKind,
    NotPermitted(String),
}

struct Gatherer<'a, 'w> {
    view: &'a View<'w>,
    index: &'a Index,
    live: TlsFiles,
    budget: Budget,
    result: Certificates,
}

/// A list of references, and what they are for.
struct Wish<'a> {
    owner: &'a Key,
    field: String,
    references: &'a [ObjectRef],
    purpose: Purpose<'a>,
    /// `TlsSecret` or `CaBundle`.
    kind: Kind,
    /// The reasons for a reference that leads to nothing usable, and for one to another kind of object.
    reasons: (&'static str, &'static str),
}

impl Certificates {
    pub fn of(view: &View, index: &Index, gateway: &Key, compiled: &Compiled) -> Certificates {
        let Some(spec) = index.topology.gateways.get(gateway) else { return Certificates::default() };
        let budget = Budget::new(format!("the certificates of {gateway}"), &LIMITS);
        let live = live::tls_files(view.world, gateway);
        let mut gatherer = Gatherer { view, index, live, budget, result: Certificates::default() };
        if let Some(reference) = &spec.tls.backend.client_certificate_ref {
            gatherer.result.of_client_certificate = gatherer.gather(Wish {
                owner: gateway,
                field: "spec.tls.backend.clientCertificateRef".into(),
                references: std::slice::from_ref(reference),
                purpose: Purpose::ClientCertificate,
                kind: Kind::TlsSecret,
                reasons: ("InvalidClientCertificateRef", "InvalidClientCertificateRef"),
            });
        }
        for listener in compiled.served_listeners().filter(|listener| listener.config.has_tls) {
            gatherer.gather_for_listener(gateway, spec, listener);
        }
        for (key, policy) in compiled.policies.iter().filter_map(|key| Some((key, index.policies.get(key)?))) {
            let validation = &policy.spec.validation;
            if validation.well_known_authorities.is_empty() {
                let resolution = gatherer.gather(Wish {
                    owner: key,
                    field: "spec.validation.caCertificateRefs".into(),
                    references: &validation.ca_certificate_refs,
                    purpose: Purpose::Backends(&key.to_string()),
                    kind: Kind::CaBundle,
                    reasons: (BAD_AUTHORITY, "InvalidKind"),
                });
                gatherer.result.of_policies.insert(key.clone(), resolution);
            }
        }
        gatherer.result
    }
}

impl<'w> Gatherer<'_, 'w> {
    fn gather_for_listener(&mut self, gateway: &Key, spec: &GatewaySpec, listener: &PlannedListener) {
        let (owner, id) = (&listener.owner, &listener.config.id);
        let siblings = if owner == gateway { &spec.listeners[..] } else { self.index.topology.listeners_of_set(owner) };
        let resolution = self.gather(Wish {
            owner,
            field: format!("{}.tls.certificateRefs", listener.field()),
            references: siblings.get(listener.place).map_or(&[], |it| &it.tls.certificate_refs),
            purpose: Purpose::Listener(id),
            kind: Kind::TlsSecret,
            reasons: (BAD_CERTIFICATE, BAD_CERTIFICATE),
        });
        self.result.of_listeners.insert(id.clone(), resolution);
        if let Some((validation, field)) = spec.tls.frontend.validation_for(listener.config.port.into()) {
            let resolution = self.gather(Wish {
                owner: gateway,
                field: format!("{field}.caCertificateRefs"),
                references: &validation.ca_certificate_refs,
                purpose: Purpose::Clients(id),
                kind: Kind::CaBundle,
                reasons: (BAD_AUTHORITY, "InvalidCACertificateKind"),
            });
            self.result.of_clients.insert(id.clone(), resolution);
        }
    }

    fn gather(&mut self, wish: Wish) -> Resolution {
        let Wish { owner, field, references, purpose, kind, reasons: (invalid, wrong_kind) } = wish;
        let (mut files, mut error) = (Vec::new(), None);
        for reference in references {
            let key = kind.key(or_default(&reference.namespace, &owner.namespace), &reference.name);
            // PEM allows text before its first block. This line tells later runs where the file came from.
            let heading = format!("{key}\n");
            let last = self.live.get(purpose).into_iter().find(|file| file.starts_with(&heading)).map(str::to_owned);
            let (file, trouble) = match self.read(owner, reference, &key) {
                Ok(pem) => (Some(heading + &pem), None),
                Err(Miss::Unchecked) => {
                    self.result.is_unchecked = true;
                    (last, None)
                }
                Err(Miss::Unread(why)) => (last, Some((invalid, why))),
                // A certificate serves until it has been issued anew. Trust in an authority ends at once.
                Err(Miss::Absent(why)) => (last.filter(|_| kind == Kind::TlsSecret), Some((invalid, why))),
                Err(Miss::WrongKind) => (None, Some((wrong_kind, format!("only a {kind} can be used here")))),
                Err(Miss::NotPermitted(why)) => (None, Some((NOT_PERMITTED, why))),
            };
            files.extend(file);
            error = error.or(trouble.map(|(reason, message)| FieldError::new(&field, message).with_reason(reason)));
        }
        if references.is_empty() {
            error = Some(FieldError::new(&field, format!("name a {kind}")).with_reason(invalid));
        }
        let bytes = self.result.files.bytes_for(purpose, &files);
        if let Err(full) = self.budget.take(owner, &field, bytes, bytes) {
            return Resolution { error: Some(full.with_reason(invalid)), is_empty: true };
        }
        if !files.is_empty() {
            self.result.files.add(purpose, &files);
        }
        Resolution { is_empty: files.is_empty() && error.is_some(), error }
    }

    /// The PEM text behind a reference, once it has been checked.
    fn read(&self, owner: &Key, reference: &ObjectRef, key: &Key) -> Result<String, Miss> {
        let kind = key.kind;
        if !reference.group.is_empty() || or_default(&reference.kind, Kind::Secret.name()) != kind.name() {
            return Err(Miss::WrongKind);
        }
        if !self.index.topology.allows_reference(owner, key) {
            let (kind, from, to) = (owner.kind, &owner.namespace, &key.namespace);
            let why = format!("{key} is in another namespace; add a ReferenceGrant to {to} for the {kind}s of {from}");
            return Err(Miss::NotPermitted(why));
        }
        let found = self.find(key)?;
        if kind == Kind::CaBundle {
            let pem = found.and_then(|bundle| kept::CaBundle::of(bundle)).map(|bundle| bundle.pem());
            let usable = pem.filter(|pem| crate::tls::authorities([pem.as_str()]).is_some());
            return usable
                .ok_or_else(|| Miss::Absent(format!("{key} does not exist, or has no PEM certificate in ca.crt")));
        }
        let absent = || Miss::Absent(format!("{key} does not exist, or its type is not kubernetes.io/tls"));
        let pem = found.and_then(|secret| kept::TlsSecret::of(secret)).ok_or_else(absent)?.pem();
        crate::tls::certified_key(&pem).map_err(|why| Miss::Absent(format!("{key} {why}; replace it")))?;
        Ok(pem)
    }

    fn find(&self, key: &Key) -> Result<Option<&'w Arc<Object>>, Miss> {
        let world = self.view.world;
        if world.is_offline() {
            self.view.note(&ReadGap::unchecked("Gateways' certificates, which are never read from files"));
            return Err(Miss::Unchecked);
        }
        if !world.settings.certificate_namespaces.contains(&*key.namespace) {
            return Err(Miss::NotPermitted(format!(
                "tsk8s may not read {key}; add {} to the chart's gateway.certificateNamespaces, which sets {CERTIFICATE_NAMESPACES}",
                key.namespace
            )));
        }
        let fields = if key.kind == Kind::TlsSecret { "type=kubernetes.io/tls" } else { "" };
        match self.view.listed(Source { fields: fields.into(), ..Source::within(key.kind, &key.namespace) }) {
            Ok(_) => Ok(world.get(key)),
            Err(gap) => {
                self.view.note(gap);
                Err(if gap.is_failure() { Miss::Unread(gap.why.clone()) } else { Miss::Unchecked })
            }
        }
    }
}
