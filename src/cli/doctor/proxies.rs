//! What proxies may do, and whether their namespace admits them.

use super::checkup::Checkup;
use crate::api::{Key, Kind, Object, kept, names};
use crate::proxy::pod_security::{ADVICE, Level};
use crate::text::{listed, some_of};
use crate::world::World;
use anyhow::anyhow;
use k8s_openapi::api::rbac::v1::Role;

fn workloads(world: &World) -> impl Iterator<Item = (&Key, &Object)> {
    let of = |parent| world.children(parent).map(move |(child, _)| (parent, child.as_ref()));
    world.named_parents().flat_map(of).filter(|(_, child)| child.key.kind.is_workload())
}

pub fn rights(checkup: &mut Checkup, world: &World, reinstall: &str) {
    const TOPIC: &str = "proxies' identity";
    const EVERY_SECRET: &str = "can read every Secret in the namespace, the OAuth client included";
    let is_shared = |workload: &Object| {
        kept::Workload::of(workload)
            .is_some_and(|it| it.spec.template.spec.service_account_name == names::PROXIES_ACCOUNT)
    };
    let is_confined = world.settings.account_per_proxy || world.settings.unprivileged;
    let sharing = workloads(world).filter(|(_, workload)| is_shared(workload)).count();
    let needed =
        [Kind::ServiceAccount, Kind::Role, Kind::RoleBinding].map(|kind| world.local_key(kind, names::PROXIES_ACCOUNT));
    match listed(needed.iter().filter(|key| world.get(key).is_none())).as_str() {
        _ if is_confined && sharing == 0 => checkup.check(TOPIC, Ok("each has a ServiceAccount of its own".into())),
        "" => {
            let fix = if world.settings.account_per_proxy {
                "they leave it as they restart"
            } else {
                "set TSK8S_ACCOUNT_PER_PROXY=true to give each its own"
            };
            checkup.warn(TOPIC, &format!("the shared ServiceAccount proxies {EVERY_SECRET} ({sharing} in use); {fix}"));
        }
        missing => checkup.check(TOPIC, Err(anyhow!("proxies cannot start without {missing}; {reinstall}"))),
    }
    let lists_secrets = |group: &&Key| {
        let role = world
            .child(group, Kind::Role, &group.name)
            .and_then(|role| serde_json::from_value::<Role>(role.body()).ok());
        role.and_then(|role| role.rules).iter().flatten().any(|rule| rule.verbs.iter().any(|verb| verb == "list"))
    };
    let groups = Vec::from_iter(world.named_parents().filter(|key| key.kind == Kind::ProxyGroup).filter(lists_secrets));
    if !groups.is_empty() {
        let why = "with TSK8S_ACCOUNT_PER_PROXY=true only a group whose replicas share certificates can";
        checkup.warn(TOPIC, &format!("{} {EVERY_SECRET}; {why}", some_of(&groups, 5)));
    }
}

pub fn pod_security(checkup: &mut Checkup, world: &World) {
    let Some(level) = Level::enforced(world) else { return };
    let enforces = format!("the namespace enforces the {} level", level.word());
    let refused = workloads(world).filter(|(_, workload)| level.objection_to(&workload.body()).is_some());
    let refused = Vec::from_iter(refused.map(|(parent, _)| parent));
    if !refused.is_empty() {
        checkup
            .warn("Pod Security", &format!("{enforces}, which refuses the Pods of {}; {ADVICE}", some_of(&refused, 5)));
    } else if !world.settings.unprivileged {
        checkup.warn("Pod Security", &format!("{enforces}, which will refuse privileged proxies; {ADVICE}"));
    } else {
        checkup.check("Pod Security", Ok(format!("{enforces}, and proxies are unprivileged")));
    }
}
