//! The rights that proxies get.

use super::{Child, Labels};
use crate::api::{Key, Kind, Object};
use crate::json::unless_empty;
use k8s_openapi::api::rbac::v1::{PolicyRule, Role, RoleBinding, RoleRef, Subject};

/// Without `names`, the rule covers every object of the kind.
pub fn rule(kind: Kind, verbs: &[&str], names: Vec<String>) -> PolicyRule {
    PolicyRule {
        api_groups: Some(vec![kind.group().into()]),
        resources: Some(vec![kind.plural().into()]),
        verbs: verbs.iter().map(|verb| verb.to_string()).collect(),
        resource_names: unless_empty(names),
        ..Default::default()
    }
}

/// The right to keep state in these Secrets. With none there is no rule, which would cover every Secret.
pub fn own_secrets(names: Vec<String>) -> Option<PolicyRule> {
    unless_empty(names).map(|names| rule(Kind::Secret, &["get", "patch", "update"], names))
}

/// All that a standalone proxy needs. The kubelet mounts its config, so that is only its state, and Events.
pub fn for_state(secrets: Vec<String>) -> Vec<PolicyRule> {
    own_secrets(secrets).into_iter().chain([rule(Kind::Event, &["get", "create", "patch"], Vec::new())]).collect()
}

pub fn rules_of(role: &Object) -> Vec<PolicyRule> {
    role.read::<Role>().ok().and_then(|role| role.rules).unwrap_or_default()
}

pub fn covers_every_secret(rule: &PolicyRule) -> bool {
    let is_for_secrets = rule.resources.iter().flatten().any(|it| it == Kind::Secret.plural() || it == "*");
    is_for_secrets && rule.resource_names.as_ref().is_none_or(Vec::is_empty)
}

pub fn role_ref(role: Kind, name: &str) -> RoleRef {
    RoleRef { api_group: role.group().into(), kind: role.name().into(), name: name.into() }
}

pub fn service_account(namespace: &str, name: &str) -> Subject {
    Subject {
        kind: Kind::ServiceAccount.name().into(),
        name: name.into(),
        namespace: Some(namespace.into()),
        api_group: None,
    }
}

/// A Role, and the RoleBinding of the same name that gives it to these ServiceAccounts.
pub fn grant(role: Key, labels: &Labels, accounts: &[&str], rules: Vec<PolicyRule>) -> [Child; 2] {
    let binding = RoleBinding {
        role_ref: role_ref(Kind::Role, &role.name),
        subjects: Some(accounts.iter().map(|account| service_account(&role.namespace, account)).collect()),
        ..Default::default()
    };
    [
        Child::new(role.clone(), labels, &Role { rules: Some(rules), ..Default::default() }),
        Child::new(role.twin(Kind::RoleBinding), labels, &binding),
    ]
}
