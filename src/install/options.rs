//! What to install.

use super::{CredentialMount, Mode};
use crate::api::Kind;
use crate::json::to_value;
use crate::settings::Settings;
use serde::Serialize;
use serde_json::Value;

pub const PROXY_NAME: &str = "tsk8s-apiserver-proxy";

pub struct Install<'a> {
    pub mode: Mode,
    pub settings: &'a Settings,
    pub image: &'a str,
    pub schedule: &'a str,
    pub account: &'a str,
    pub credentials: CredentialMount,
    pub crds: Vec<Kind>,
    pub allow_impersonation: bool,
    pub ci_reads_secrets: bool,
}

impl Install<'_> {
    pub(super) fn manifest(&self, kind: Kind, name: &str, object: &impl Serialize) -> Value {
        let mut manifest = to_value(object);
        manifest["metadata"]["name"] = name.into();
        if kind.is_namespaced() {
            manifest["metadata"]["namespace"] = self.settings.namespace.as_str().into();
        }
        manifest
    }

    /// Beside a CronJob the API server proxy has an identity of its own, unless federation ties it to the CronJob's.
    pub(super) fn proxy_account(&self) -> &str {
        if self.mode == Mode::Cronjob && !self.credentials.is_federated() { PROXY_NAME } else { self.account }
    }
}
