//! Everything that `tsk8s manifests` prints, in the order in which it is applied.

use super::present::chosen_metadata;
use super::{Install, Mode, NAME, PROXY_NAME, rbac};
use crate::api::Kind;
use crate::api::names::{self, AUTH_PROXY_ACCOUNT, PROXIES_ACCOUNT};
use crate::settings::{GATEWAY_IMAGE, ProxyMode};
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, ServiceAccount};
use k8s_openapi::api::networking::v1::{IngressClass, IngressClassSpec};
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
        if self.settings.gateway {
            objects.extend(self.gateway_class_and_role().into_iter().map(protected));
        }
        objects.extend(self.workloads());
        objects
    }

    fn rights(&self, name: &str) -> Vec<Value> {
        let needs = rbac::needed(self.mode, self.settings, self.ci_reads_secrets);
        let cluster = self.grant(Kind::ClusterRole, name, &needs.cluster, self.account);
        let mut objects = [cluster, self.grant(Kind::Role, name, &needs.namespace, self.account)].concat();
        if self.settings.gateway {
            objects.extend(self.gateway_rights());
        }
        objects
    }

    fn shared_with_the_official_chart(&self) -> Vec<Value> {
        let class = IngressClassSpec { controller: Some(names::INGRESS_CONTROLLER.into()), parameters: None };
        let class = IngressClass { spec: Some(class), ..Default::default() };
        let mut objects = Vec::new();
        let mut stored = self.stored.clone();
        stored.extend(self.gateway_image().map(|image| (GATEWAY_IMAGE.to_owned(), image)));
        if !stored.is_empty() {
            let settings = ConfigMap { data: Some(stored), ..Default::default() };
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
