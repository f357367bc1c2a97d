//! The ServiceAccount of a standalone proxy: its own, or `proxies`, with which it can also read the others' state.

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
    // Deleting an account revokes its Pods' tokens, so it stays while any Pod uses it.
    let is_still_used = || {
        let is_ours = world.child(parent, Kind::ServiceAccount, name).is_some_and(|held| Applied::of(held).is_some());
        is_ours && Running::of(world, parent).with_own_account
    };
    if !is_confined && !is_still_used() {
        return (PROXIES_ACCOUNT, Vec::new());
    }
    let (key, labels) = (world.local_key(Kind::ServiceAccount, name), world.labels_for(parent));
    let rules = rbac::for_state(replicas.iter().map(|replica| replica.state_secret.name.to_string()).collect());
    // A Pod that goes back to the shared account has its rights from here until the shared Role names its Secret.
    let accounts = if is_confined { vec![name] } else { vec![name, PROXIES_ACCOUNT] };
    let mut children = Vec::from(rbac::grant(key.twin(Kind::Role), &labels, &accounts, rules));
    children.push(Child::new(key, &labels, &with_shared_pull_secrets(world)));
    (if is_confined { name } else { PROXIES_ACCOUNT }, children)
}
