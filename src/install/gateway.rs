//! What an installation has if it serves Gateways.

use super::pod::{Task, main_container};
use super::{Install, Mode, rbac};
use crate::api::Kind;
use crate::api::names::GATEWAY_CONTROLLER;
use crate::settings::GATEWAY_IMAGE;
use crate::workloads::rbac::role_ref;
use k8s_openapi::api::core::v1::PodTemplateSpec;
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, Subject};
use serde_json::{Value, json};

pub const ROLE: &str = "tsk8s-gateway";
pub const CI_ROLE: &str = "tsk8s-ci-gateway";
pub const CERTIFICATES_ROLE: &str = "tsk8s-gateway-certificates";
pub const PODS_ROLE: &str = "tsk8s-gateway-pods";

impl Install<'_> {
    /// Gateways run the image that tsk8s itself runs, unless they were given another.
    pub(super) fn gateway_image(&self) -> Option<String> {
        let image_in = |template: &PodTemplateSpec| main_container(template.spec.as_ref()?)?.image.clone();
        let held = &self.settings.gateway_image;
        let follows_ours = held.is_empty() || self.present.template().and_then(image_in).as_ref() == Some(held);
        if !self.settings.gateway || self.is_given(GATEWAY_IMAGE) || !follows_ours {
            return None;
        }
        image_in(&self.template(Task::Watch, None))
    }

    pub(super) fn gateway_rights(&self) -> Vec<Value> {
        let name = if self.mode == Mode::Ci { CI_ROLE } else { ROLE };
        let needs = rbac::for_gateways(self.mode);
        let mut objects = Vec::from(self.grant(Kind::ClusterRole, name, &needs.cluster, self.account));
        if self.mode == Mode::Ci {
            return objects;
        }
        objects.extend(self.grant(Kind::Role, name, &needs.namespace, self.account));
        for namespace in &self.settings.certificate_namespaces {
            let mut pair = self.grant(Kind::Role, CERTIFICATES_ROLE, &rbac::for_certificates(), self.account);
            pair.iter_mut().for_each(|object| object["metadata"]["namespace"] = namespace.as_str().into());
            objects.extend(pair);
        }
        objects
    }

    /// What running Gateways depend on.
    ///
    /// Each Gateway has an account of its own. To bind those one by one, tsk8s would need the right to edit cluster-wide
    /// bindings, so the role goes to all accounts of the operator's namespace.
    pub(super) fn gateway_class_and_role(&self) -> Vec<Value> {
        let rules = Some(rbac::for_gateway_pods().iter().map(rbac::Rule::to_policy_rule).collect());
        let accounts = Subject {
            api_group: Some(Kind::Role.group().into()),
            kind: "Group".into(),
            name: format!("system:serviceaccounts:{}", self.settings.namespace),
            namespace: None,
        };
        let (role_ref, subjects) = (role_ref(Kind::ClusterRole, PODS_ROLE), Some(vec![accounts]));
        let mut objects = vec![
            self.manifest(Kind::ClusterRole, PODS_ROLE, &ClusterRole { rules, ..Default::default() }),
            self.manifest(
                Kind::ClusterRoleBinding,
                PODS_ROLE,
                &ClusterRoleBinding { role_ref, subjects, ..Default::default() },
            ),
        ];
        if !self.settings.gateway_class.is_empty() {
            let kind = Kind::GatewayClass;
            let class = json!({"apiVersion": kind.api_version(), "kind": kind.name(), "spec": {"controllerName": GATEWAY_CONTROLLER}});
            objects.push(self.manifest(kind, &self.settings.gateway_class, &class));
        }
        objects
    }
}
