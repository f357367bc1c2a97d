//! Resolves a route's references to Services.

use super::tls_policies::TlsPolicies;
use crate::api::{FieldError, Key, Kind, kept};
use crate::gateway_api::{BackendRef, Topology};
use crate::text::{listed, or_default};
use crate::workloads::config::gateway::Target;
use crate::world::{ReadGap, View};
use std::collections::BTreeMap;

pub const NOT_FOUND: &str = "BackendNotFound";

/// Resolves the references of one route, and notes what it meets on the way.
pub struct Backends<'a, 'w> {
    pub view: &'a View<'w>,
    pub topology: &'a Topology,
    pub policies: &'a TlsPolicies,
    pub route: &'a Key,
    /// Each has the reason for the condition `ResolvedRefs`.
    pub unresolved: Vec<FieldError>,
    /// The BackendTLSPolicies of its backends, each with the older one that counts in its place, if there is one.
    pub policies_met: BTreeMap<Key, Option<Key>>,
}

impl Backends<'_, '_> {
    /// `None` for a backend that the route may not use. One that it may use as soon as it is there counts as open now, so
    /// that the review of the route covers it.
    pub fn resolve(&mut self, backend: &BackendRef, field: &str) -> Option<Target> {
        let service = Kind::Service.key(or_default(&backend.namespace, &self.route.namespace), &backend.name);
        let port = backend.port.and_then(|port| u16::try_from(port).ok());
        let refusal = if !backend.group.is_empty() || backend.kind() != Kind::Service.name() {
            FieldError::new(format!("{field}.kind"), "a backend must be a Service").with_reason("InvalidKind")
        } else if !self.topology.allows_backend(self.route, backend) {
            let (kind, from, to) = (self.route.kind, &self.route.namespace, &service.namespace);
            let message =
                format!("{service} is in another namespace; add a ReferenceGrant to {to} for the {kind}s of {from}");
            FieldError::new(format!("{field}.namespace"), message).with_reason("RefNotPermitted")
        } else if let Some(port) = port {
            let mut target =
                Target { service: format!("{}/{}", service.namespace, service.name), port, ..Target::default() };
            if let Err((reason, message)) = self.complete(&service, &mut target) {
                target.is_unusable = true;
                self.unresolved.push(FieldError::new(field, message).with_reason(reason));
            }
            return Some(target);
        } else {
            FieldError::new(format!("{field}.port"), "give the number of one of the Service's ports")
                .with_reason(NOT_FOUND)
        };
        self.unresolved.push(refusal);
        None
    }

    /// Fills in what the Service and its policy say. An error has a condition's reason and a message.
    fn complete(&mut self, key: &Key, target: &mut Target) -> Result<(), (&'static str, String)> {
        let Some(service) = self.view.world.get(key).and_then(|service| kept::Backend::of(service)) else {
            if self.view.world.may_exist_unseen(key) {
                self.view.note(&ReadGap::unseen(key));
                return Ok(());
            }
            return Err((NOT_FOUND, format!("{key} does not exist; create it, or name another")));
        };
        if service.spec.external_name.is_some() {
            let message =
                format!("{key} is an ExternalName, which could lead anywhere; use a Service that has endpoints");
            return Err(("InvalidKind", message));
        }
        let tcp_ports =
            Vec::from_iter(service.spec.ports.iter().filter(|it| it.protocol.as_ref().is_none_or(|it| it == "TCP")));
        let Some(port) = tcp_ports.iter().find(|port| port.port == i32::from(target.port)) else {
            let others = listed(tcp_ports.iter().map(|port| port.port));
            return Err((
                NOT_FOUND,
                format!("{key} has no TCP port {}; it has {}", target.port, or_default(&others, "none")),
            ));
        };
        target.port_name = port.name.clone().unwrap_or_default();

        let protocol = port.app_protocol.as_deref().unwrap_or_default().to_lowercase();
        target.is_http2 =
            self.route.kind == Kind::GrpcRoute || matches!(&*protocol, "kubernetes.io/h2c" | "h2c" | "http2" | "grpc");
        let Some((policy_key, losers)) = self.policies.for_port(key, &target.port_name).split_first() else {
            if matches!(&*protocol, "https" | "kubernetes.io/wss") {
                let message =
                    format!("{key} has the appProtocol {protocol}; add a BackendTLSPolicy that says whom to trust");
                return Err(("UnsupportedProtocol", message));
            }
            return Ok(());
        };
        self.policies_met.insert(policy_key.clone(), None);
        for loser in losers {
            self.policies_met.entry(loser.clone()).or_insert_with(|| Some(policy_key.clone()));
        }
        let Some(policy) = self.policies.get(policy_key).filter(|policy| policy.error.is_none()) else {
            return Err(("UnsupportedProtocol", format!("{policy_key} is invalid; see its status")));
        };
        target.tls = Some(Box::new(policy.config(policy_key)));
        Ok(())
    }
}
