//! A ProxyGroup's ServiceAccount and rights.

use crate::api::Kind;
use crate::reconcilers::Context;
use crate::reconcilers::live_group::Group;
use crate::workloads::replicas::Replica;
use crate::workloads::{Child, Labels, account, rbac};

pub fn children(cx: &Context, group: &Group, labels: &Labels, replicas: &[Replica]) -> Vec<Child> {
    let secrets = replicas.iter().flat_map(|it| [it.key_secret.name.to_string(), it.state_secret.name.to_string()]);
    let (secrets, mut rules) = (Vec::from_iter(secrets), Vec::new());
    // In the official operator this rule covers every Secret. Names are enough: k8s-proxy watches its config by name,
    // and `cached_certificates.rs` replaces the need to list.
    if !secrets.is_empty() {
        rules.push(rbac::rule(Kind::Secret, &["list", "watch"], secrets.clone()));
    }
    rules.extend(rbac::own_secrets(secrets));
    rules.push(rbac::rule(Kind::Event, &["create", "patch", "get"], Vec::new()));
    let role = cx.world.local_key(Kind::Role, &group.key.name);
    let mut children = Vec::new();
    if !group.spec.impersonates() {
        children.push(Child::new(
            role.twin(Kind::ServiceAccount),
            labels,
            &account::with_shared_pull_secrets(cx.world),
        ));
    }
    children.extend(rbac::grant(role, labels, &[group.account()], rules));
    children
}
