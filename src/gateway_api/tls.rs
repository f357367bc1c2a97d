//! The fields that say which certificates are shown and trusted.

use super::read::read;
use crate::api::Pairs;

read! {
    pub struct ListenerTls {
        pub mode: String,
        pub certificate_refs: Vec<ObjectRef>,
        pub options: Pairs,
    }

    pub struct ObjectRef {
        pub group: String,
        pub kind: String,
        pub name: String,
        pub namespace: String,
    }

    pub struct GatewayTls {
        pub backend: GatewayBackendTls,
        pub frontend: Frontend,
    }

    pub struct GatewayBackendTls {
        pub client_certificate_ref: Option<ObjectRef>,
    }

    pub struct Frontend {
        pub default: FrontendTls,
        pub per_port: Vec<PortTls>,
    }

    pub struct PortTls {
        pub port: i32,
        pub tls: FrontendTls,
    }

    pub struct FrontendTls {
        pub validation: Option<ClientValidation>,
    }

    pub struct ClientValidation {
        pub ca_certificate_refs: Vec<ObjectRef>,
        pub mode: String,
    }

    pub struct BackendTlsPolicySpec {
        pub target_refs: Vec<TargetRef>,
        pub validation: BackendValidation,
        pub options: Pairs,
    }

    pub struct TargetRef {
        pub group: String,
        pub kind: String,
        pub name: String,
        pub section_name: String,
    }

    pub struct BackendValidation {
        pub ca_certificate_refs: Vec<ObjectRef>,
        #[serde(rename = "wellKnownCACertificates")]
        pub well_known_authorities: String,
        pub hostname: String,
        pub subject_alt_names: Vec<AlternativeName>,
    }

    pub struct AlternativeName {
        pub r#type: String,
        pub hostname: String,
        pub uri: String,
    }
}

impl Frontend {
    /// How the clients of a port are checked, and the field that says so.
    pub fn validation_for(&self, port: i32) -> Option<(&ClientValidation, String)> {
        match self.per_port.iter().enumerate().find(|(_, it)| it.port == port) {
            Some((index, it)) => {
                Some((it.tls.validation.as_ref()?, format!("spec.tls.frontend.perPort[{index}].tls.validation")))
            }
            None => Some((self.default.validation.as_ref()?, "spec.tls.frontend.default.validation".into())),
        }
    }
}

impl ClientValidation {
    pub fn lets_anyone_in(&self) -> bool {
        self.mode == "AllowInsecureFallback"
    }
}
