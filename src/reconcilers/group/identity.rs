//! A ProxyGroup's ServiceAccount and rights.

use super::live::Group;
use super::shared_config::SharedConfig;
use crate::api::Kind;
use crate::api::specs::GroupType;
use crate::proxy::replicas::Replica;
use crate::proxy::{Child, Labels, account, rbac};
use crate::reconcilers::Context;

pub fn children(
    cx: &Context,
    group: &Group,
    shared: &SharedConfig,
    labels: &Labels,
    replicas: &[Replica],
) -> Vec<Child> {
    let secrets = replicas.iter().flat_map(|it| [it.key_secret.name.to_string(), it.state_secret.name.to_string()]);
    let (secrets, is_api_server) = (Vec::from_iter(secrets), group.spec.group_type == GroupType::ApiServer);
    // Replicas after the first find a renewed certificate only by a list, which RBAC cannot narrow.
    let shares_certificates = || replicas.len() > 1 && (is_api_server || shared.has_sites());
    let mut rules = Vec::new();
    if !group.privilege.is_confined(cx) || shares_certificates() {
        rules.push(rbac::rule(Kind::Secret, &["list", "watch"], Vec::new()));
    } else if is_api_server && !secrets.is_empty() {
        // k8s-proxy watches its config by name.
        rules.push(rbac::rule(Kind::Secret, &["watch"], secrets.clone()));
    }
    rules.extend(rbac::own_secrets(secrets));
    rules.push(rbac::rule(Kind::Event, &["create", "patch", "get"], Vec::new()));
    let role = cx.local_key(Kind::Role, &group.key.name);
    let mut children = Vec::new();
    if !group.spec.impersonates() {
        children.push(Child::new(role.twin(Kind::ServiceAccount), labels, &account::with_shared_pull_secrets(cx)));
    }
    children.extend(rbac::grant(role, labels, group.account(), rules));
    children
}
