//! The ServiceAccount of a proxy that officially shares `proxies`, which may read every Secret in the namespace.

use super::privilege::{Privilege, Running};
use super::replicas::Replica;
use super::{Child, rbac};
use crate::api::names::PROXIES_ACCOUNT;
use crate::api::{Key, Kind, kept};
use crate::json::unless_empty;
use crate::world::{Applied, World};
use k8s_openapi::api::core::v1::ServiceAccount;

/// An account that can pull whatever `proxies` can.
pub fn with_shared_pull_secrets(world: &World) -> ServiceAccount {
    let shared = world.local(Kind::ServiceAccount, PROXIES_ACCOUNT).and_then(|shared| kept::ServiceAccount::of(shared));
    ServiceAccount {
        image_pull_secrets: shared.and_then(|it| unless_empty(it.image_pull_secrets)),
        ..Default::default()
    }
}

/// The account's name, and the objects that make it. `name` is the StatefulSet's.
pub fn choose<'a>(
    world: &World,
    parent: &Key,
    name: &'a str,
    privilege: Privilege,
    replicas: &[Replica],
) -> (&'a str, Vec<Child>) {
    let is_confined = privilege.is_confined(world);
    // A Pod loses its token with its account.
    let is_still_used = || {
        let is_ours = world.child(parent, Kind::ServiceAccount, name).is_some_and(|held| Applied::of(held).is_some());
        is_ours && Running::of(world, parent).with_own_account
    };
    if !is_confined && !is_still_used() {
        return (PROXIES_ACCOUNT, Vec::new());
    }
    let (key, labels) = (world.local_key(Kind::ServiceAccount, name), world.labels_for(parent));
    // The kubelet mounts the config, so the Pod itself needs only its state.
    let secrets = replicas.iter().map(|replica| replica.state_secret.name.to_string());
    let mut rules = Vec::from_iter(rbac::own_secrets(secrets.collect()));
    rules.push(rbac::rule(Kind::Event, &["get", "create", "patch"], Vec::new()));
    let mut children = Vec::from(rbac::grant(key.twin(Kind::Role), &labels, name, rules));
    children.push(Child::new(key, &labels, &with_shared_pull_secrets(world)));
    (if is_confined { name } else { PROXIES_ACCOUNT }, children)
}
