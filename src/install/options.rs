//! What to install.

use super::{CredentialMount, Inherited, Mode, Present, rbac};
use crate::api::Kind;
use crate::json::to_value;
use crate::settings::{Origin, Settings};
use crate::workloads::rbac::{role_ref, service_account};
use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, Role, RoleBinding};
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// A field that is `None` keeps its value from the existing workload, or else has its default.
pub struct Install<'a> {
    pub mode: Mode,
    pub settings: &'a Settings,
    /// The entries of ConfigMap `tsk8s`. Without any it is left out, since an empty one would remove those it has.
    pub stored: BTreeMap<String, String>,
    pub image: Option<&'a str>,
    pub schedule: Option<&'a str>,
    pub account: &'a str,
    pub credentials: Option<CredentialMount>,
    pub crds: Vec<Kind>,
    pub allow_impersonation: bool,
    pub ci_reads_secrets: bool,
    /// OpenShift chooses each Pod's user.
    pub has_assigned_users: bool,
    /// Our workloads in the cluster.
    pub present: Present,
    /// Start from those workloads.
    pub keeps_present: bool,
    /// Start from the official operator's Pod.
    pub inherited: Option<Inherited>,
    /// What to keep of the ServiceAccounts in the cluster, by name.
    pub accounts: BTreeMap<String, ServiceAccount>,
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

    /// A Role or ClusterRole, and its binding to a ServiceAccount.
    pub(super) fn grant(&self, kind: Kind, name: &str, rules: &[rbac::Rule], account: &str) -> [Value; 2] {
        let rules = Some(rules.iter().map(rbac::Rule::to_policy_rule).collect());
        let (role_ref, subjects) =
            (role_ref(kind, name), Some(vec![service_account(&self.settings.namespace, account)]));
        if kind == Kind::Role {
            let (role, binding) =
                (Role { rules, ..Default::default() }, RoleBinding { role_ref, subjects, ..Default::default() });
            [self.manifest(kind, name, &role), self.manifest(Kind::RoleBinding, name, &binding)]
        } else {
            let role = ClusterRole { rules, ..Default::default() };
            let binding = ClusterRoleBinding { role_ref, subjects, ..Default::default() };
            [self.manifest(kind, name, &role), self.manifest(Kind::ClusterRoleBinding, name, &binding)]
        }
    }

    /// Whether this command was told the setting, and did not find it in the cluster.
    pub(super) fn is_given(&self, setting: &str) -> bool {
        self.settings
            .values
            .get(setting)
            .is_some_and(|(_, origin)| matches!(origin, Origin::Flag | Origin::Environment))
    }
}
