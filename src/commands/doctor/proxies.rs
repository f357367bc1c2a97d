//! What proxies may do, and whether their namespace admits them.

use super::checkup::Checkup;
use crate::api::{Key, Kind, Object, kept, names};
use crate::plan::FormerRights;
use crate::text::some_of;
use crate::workloads::pod_security::{ADVICE, Level};
use crate::workloads::rbac;
use crate::world::World;
use anyhow::anyhow;

fn workloads(world: &World) -> impl Iterator<Item = (&Key, &Object)> {
    let of = |parent| world.children(parent).map(move |(child, _)| (parent, child.as_ref()));
    world.named_parents().flat_map(of).filter(|(_, child)| child.key.kind.is_workload())
}

pub fn rights(checkup: &mut Checkup, world: &World, reinstall: &str) {
    const TOPIC: &str = "proxies' identity";
    const EVERY_SECRET: &str = "can read every Secret in the namespace, the OAuth client included";
    const NEXT_RUN: &str = "the next reconcile takes that right away";
    let is_shared = |workload: &Object| {
        kept::Workload::of(workload)
            .is_some_and(|it| it.spec.template.spec.service_account_name == names::PROXIES_ACCOUNT)
    };
    let is_confined = world.settings.account_per_proxy || world.settings.unprivileged;
    let sharing = workloads(world).filter(|(_, workload)| is_shared(workload)).count();
    let account = world.local_key(Kind::ServiceAccount, names::PROXIES_ACCOUNT);
    if is_confined && sharing == 0 {
        checkup.check(TOPIC, Ok("each has a ServiceAccount of its own".into()));
    } else if world.get(&account).is_none() {
        checkup.check(TOPIC, Err(anyhow!("proxies cannot start without {account}; {reinstall}")));
    } else if let Some(former) = FormerRights::of(world) {
        let fix = if former.is_customised { FormerRights::FIX } else { NEXT_RUN };
        checkup.warn(TOPIC, &format!("by the Role and RoleBinding proxies, {account} {EVERY_SECRET}; {fix}"));
    } else {
        checkup.check(TOPIC, Ok(format!("{account} gets the state Secrets of its proxies, and no other")));
    }

    let reads_every_secret = |group: &&Key| {
        let role = world.child(group, Kind::Role, &group.name);
        role.is_some_and(|role| rbac::rules_of(role).iter().any(rbac::covers_every_secret))
    };
    let groups = world.named_parents().filter(|key| key.kind == Kind::ProxyGroup);
    let groups = Vec::from_iter(groups.filter(reads_every_secret));
    if !groups.is_empty() {
        checkup.warn(TOPIC, &format!("{} {EVERY_SECRET}; {NEXT_RUN}", some_of(&groups, 5)));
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
