//! Everything that `tsk8s manifests` prints, in the order in which it is applied.

use super::present::chosen_metadata;
use super::{Install, Mode, NAME, PROXY_NAME, rbac};
use crate::api::Kind;
use crate::api::names::{self, AUTH_PROXY_ACCOUNT, PROXIES_ACCOUNT};
use crate::settings::ProxyMode;
use crate::workloads::rbac::{role_ref, service_account};
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, ServiceAccount};
use k8s_openapi::api::networking::v1::{IngressClass, IngressClassSpec};
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, Role, RoleBinding};
use serde_json::Value;

pub const AUTH_PROXY_ROLE: &str = "tailscale-auth-proxy";

/// Pruning any of these would take proxies down, or every resource of a kind with it.
fn protected(mut object: Value) -> Value {
    let annotations = &mut object["metadata"]["annotations"];
    annotations["helm.sh/resource-policy"] = "keep".into();
    annotations["argocd.argoproj.io/sync-options"] = "Prune=false,Delete=false".into();
    annotations["kustomize.toolkit.fluxcd.io/prune"] = "disabled".into();
    object
}

pub fn crds(kinds: impl IntoIterator<Item = Kind>) -> Vec<Value> {
    kinds.into_iter().filter_map(crate::reconcilers::crd).map(protected).collect()
}

impl Install<'_> {
    fn service_account(&self, name: &str) -> Value {
        let held = self.accounts.get(name).cloned().unwrap_or_default();
        let metadata = chosen_metadata(&held.metadata);
        // Kubernetes fills in `secrets`.
        self.manifest(Kind::ServiceAccount, name, &ServiceAccount { metadata, secrets: None, ..held })
    }

    /// A Role or ClusterRole, and its binding to a ServiceAccount.
    fn grant(&self, kind: Kind, name: &str, rules: &[rbac::Rule], account: &str) -> [Value; 2] {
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

    pub fn objects(&self) -> Vec<Value> {
        let mut objects =
            vec![protected(self.manifest(Kind::Namespace, &self.settings.namespace, &Namespace::default()))];
        if self.mode == Mode::Ci {
            objects.push(self.service_account(self.account));
            objects.extend(self.rights("tsk8s-ci"));
            return objects;
        }
        objects.extend(crds(self.crds.iter().copied()));
        objects.extend(self.shared_with_the_official_chart().into_iter().map(protected));
        objects.push(protected(self.service_account(self.account)));
        objects.extend(self.rights(NAME));
        if let Some(mode) = self.settings.apiserver_proxy {
            let account = self.proxy_account();
            if account != self.account {
                objects.push(self.service_account(account));
            }
            objects.extend(self.grant(Kind::Role, PROXY_NAME, &rbac::api_server_proxy(self.settings), account));
            if mode == ProxyMode::Auth {
                objects.extend(self.grant(Kind::ClusterRole, PROXY_NAME, &rbac::impersonation(), account));
            }
        }
        objects.extend(self.workloads());
        objects
    }

    fn rights(&self, name: &str) -> Vec<Value> {
        let needs = rbac::needed(self.mode, self.settings, self.ci_reads_secrets);
        let cluster = self.grant(Kind::ClusterRole, name, &needs.cluster, self.account);
        [cluster, self.grant(Kind::Role, name, &needs.namespace, self.account)].concat()
    }

    fn shared_with_the_official_chart(&self) -> Vec<Value> {
        let class = IngressClassSpec { controller: Some(names::INGRESS_CONTROLLER.into()), parameters: None };
        let class = IngressClass { spec: Some(class), ..Default::default() };
        let mut objects = Vec::new();
        if !self.stored.is_empty() {
            let settings = ConfigMap { data: Some(self.stored.clone()), ..Default::default() };
            objects.push(self.manifest(Kind::ConfigMap, names::SETTINGS, &settings));
        }
        objects.push(self.manifest(Kind::IngressClass, &self.settings.ingress_class, &class));
        objects.push(self.service_account(PROXIES_ACCOUNT));
        if self.allow_impersonation {
            objects.push(self.service_account(AUTH_PROXY_ACCOUNT));
            objects.extend(self.grant(Kind::ClusterRole, AUTH_PROXY_ROLE, &rbac::impersonation(), AUTH_PROXY_ACCOUNT));
        }
        objects
    }
}
