//! Which BackendTLSPolicy applies to which port of which Service.

use crate::api::{FieldError, Key, Kind, Object};
use crate::gateway_api::tls::BackendTlsPolicySpec;
use crate::workloads::config::gateway::BackendTls;
use std::collections::HashMap;

pub struct TlsPolicy {
    pub spec: BackendTlsPolicySpec,
    /// Why it cannot be carried out. Its backends then get no requests, and above all none in the clear.
    pub error: Option<FieldError>,
}

#[derive(Default)]
pub struct TlsPolicies {
    all: HashMap<Key, TlsPolicy>,
    /// By Service and port name, which is empty for every port. The first policy counts, and the others conflict with it.
    by_target: HashMap<(Key, String), Vec<Key>>,
}

#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Targets {
    target_refs: Vec<crate::gateway_api::tls::TargetRef>,
}

/// The Services and port names that a policy is for.
pub fn targets_of(policy: &Object) -> Vec<(Key, String)> {
    let targets = policy.spec::<Targets>().unwrap_or_default().target_refs.into_iter();
    let services = targets.filter(|target| target.group.is_empty() && target.kind == Kind::Service.name());
    services.map(|target| (Kind::Service.key(&policy.key.namespace, &target.name), target.section_name)).collect()
}

fn read(policy: &Object) -> Result<BackendTlsPolicySpec, FieldError> {
    let (spec, unknown) = policy.spec_and_unknown_fields::<BackendTlsPolicySpec>()?;
    let validation = &spec.validation;
    if let Some(field) = unknown.first().map(String::as_str).or((!spec.options.is_empty()).then_some("spec.options")) {
        return Err(FieldError::new(field, "tsk8s does not support this; remove it"));
    }
    if !matches!(validation.well_known_authorities.as_str(), "" | "System") {
        return Err(FieldError::new("spec.validation.wellKnownCACertificates", "tsk8s knows only System"));
    }
    if let Some(index) = validation.subject_alt_names.iter().position(|it| !matches!(&*it.r#type, "Hostname" | "URI")) {
        return Err(FieldError::new(format!("spec.validation.subjectAltNames[{index}].type"), "use Hostname or URI"));
    }
    Ok(spec)
}

impl TlsPolicies {
    /// `policies` has the oldest first.
    pub fn of(policies: Vec<&Object>) -> TlsPolicies {
        let mut index = TlsPolicies::default();
        for object in policies {
            for target in targets_of(object) {
                index.by_target.entry(target).or_default().push(object.key.clone());
            }
            let policy = match read(object) {
                Ok(spec) => TlsPolicy { spec, error: None },
                Err(error) => TlsPolicy { spec: BackendTlsPolicySpec::default(), error: Some(error) },
            };
            index.all.insert(object.key.clone(), policy);
        }
        index
    }

    pub fn get(&self, policy: &Key) -> Option<&TlsPolicy> {
        self.all.get(policy)
    }

    /// The policy that counts for a port, and then those that conflict with it.
    pub fn for_port(&self, service: &Key, port_name: &str) -> &[Key] {
        let find = |section: &str| self.by_target.get(&(service.clone(), section.to_owned()));
        find(port_name).or_else(|| find("")).map_or(&[], Vec::as_slice)
    }
}

impl TlsPolicy {
    pub fn config(&self, key: &Key) -> BackendTls {
        let validation = &self.spec.validation;
        let names = |kind| validation.subject_alt_names.iter().filter(move |name| name.r#type == kind);
        BackendTls {
            policy: key.to_string(),
            hostname: validation.hostname.clone(),
            dns_names: names("Hostname").map(|name| name.hostname.clone()).collect(),
            uris: names("URI").map(|name| name.uri.clone()).collect(),
            trusts_system: !validation.well_known_authorities.is_empty(),
        }
    }
}
