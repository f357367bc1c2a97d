//! The loop on a copy in memory: what `reconcile` would do, if nothing else moved.

use super::converge::{Stage, converge};
use super::{Remote, learn};
use crate::api::names::{self, finalizer};
use crate::api::{Key, Kind, Object, kept, placeholder};
use crate::json::{apply_patch, patch_between};
use crate::plan::{Op, Options, Plan, Round};
use crate::world::{AFTER_EVERY_READ, Answer, Device, Gap, Listing, Need, Role, World, as_stored};
use std::collections::BTreeSet;

pub const OFFLINE: &str = "the cluster and the tailnet, which --offline takes to be empty";

/// Leaves `world` as it would be afterwards. Without a `remote`, nothing outside is read.
pub async fn preview(world: &mut World, options: &Options, remote: Option<&impl Remote>) -> Plan {
    converge(world, options, &mut Preview { remote, is_dual_stack: None }).await
}

struct Preview<'a, R> {
    remote: Option<&'a R>,
    is_dual_stack: Option<bool>,
}

impl<R: Remote> Stage for Preview<'_, R> {
    fn catch_up(&mut self, _: &mut World) -> bool {
        true
    }

    async fn learn(&mut self, world: &mut World, needs: BTreeSet<Need>) {
        if let Some(remote) = self.remote {
            return learn::all(remote, world, needs).await;
        }
        for need in needs {
            let gap = Gap::unchecked(OFFLINE);
            match need {
                Need::List(source) => drop(world.listings.insert(source.kind, (source, Listing::Missing(gap)))),
                Need::Absence(_) => world.facts.learn(need, Ok(Answer::Flag(true)), AFTER_EVERY_READ),
                _ => world.facts.learn(need, Err(gap), AFTER_EVERY_READ),
            }
        }
    }

    async fn perform(&mut self, world: &mut World, round: &mut Round) {
        for change in round.ledger.iter().chain(&round.resources).flat_map(|resource| &resource.changes) {
            match &change.op {
                Op::Create(object) if object.key.kind != Kind::Service => {
                    world.insert(as_stored(Object::clone(object), || false));
                }
                Op::Create(object) => {
                    // Only a Service with both families shows that the cluster has both.
                    let has_both = |service: &std::sync::Arc<Object>| {
                        service.body_text().contains("clusterIPs")
                            && kept::Backend::of(service).is_some_and(|it| it.cluster_ips().len() > 1)
                    };
                    let stored = as_stored(Object::clone(object), || {
                        *self.is_dual_stack.get_or_insert_with(|| world.all(Kind::Service).any(has_both))
                    });
                    world.insert(stored);
                }
                Op::Update { before, after, .. } => {
                    let Some(held) = world.get(&after.key) else { continue };
                    let patched = || {
                        held.edited(|value| apply_patch(value, &patch_between(&before.to_value(), &after.to_value())))
                            .into()
                    };
                    let stored = if std::sync::Arc::ptr_eq(held, before) { after.clone() } else { patched() };
                    if stored.is_deleting() && stored.meta.finalizers.is_empty() {
                        world.simulate_deletion(&after.key);
                    } else {
                        world.insert(stored);
                    }
                }
                Op::Delete(object) => world.remove(&object.key),
                Op::RevokeKey { id, .. } => drop(world.facts.keys.insert(id.clone(), false)),
                Op::DeleteDevice { device, .. } => {
                    drop(world.facts.devices.insert(device.node_id.clone(), (None, AFTER_EVERY_READ)))
                }
                Op::Retag { device, tags, .. } => {
                    world.facts.devices.insert(
                        device.node_id.clone(),
                        (Some(Device { tags: tags.clone(), ..*device.clone() }), AFTER_EVERY_READ),
                    );
                }
                Op::Service { id, before, after } => {
                    let mut stored = after.as_deref().cloned();
                    if let Some(new) = stored.as_mut().filter(|_| before.is_none()) {
                        new.addrs = vec![placeholder::unknown().into(), placeholder::ipv6().into()];
                    }
                    world.facts.services.insert(id.clone(), (stored, AFTER_EVERY_READ));
                }
            }
        }
    }

    /// Plays the controllers, which take away Pods and finish deletions.
    async fn await_deletions(&mut self, world: &mut World, resources: &[Key]) -> bool {
        let is_leaving = |(child, role): &(&std::sync::Arc<Object>, Role)| match role {
            Role::Pod(ordinal) => {
                let workload = child.name().rsplit_once('-').and_then(|(name, _)| world.local(Kind::StatefulSet, name));
                workload.is_none_or(|it| {
                    it.is_deleting() || kept::Workload::of(it).and_then(|it| it.spec.replicas) <= Some(*ordinal)
                })
            }
            _ => {
                child.is_deleting()
                    && child.meta.finalizers.iter().all(|name| name == "foregroundDeletion" || finalizer::is_ours(name))
            }
        };
        // A Pod's labels cannot name a parent whose name is long, so Pods are also found by their Secret.
        let pod_of = |(secret, _): (&std::sync::Arc<Object>, Role)| {
            Some((world.get(&secret.key.twin(Kind::Pod))?, Role::Pod(names::ordinal(secret.name())?)))
        };
        let children =
            resources.iter().flat_map(|key| world.children(key).chain(world.children(key).filter_map(pod_of)));
        let gone: Vec<Key> = children.filter(is_leaving).map(|(child, _)| child.key.clone()).collect();
        gone.iter().for_each(|key| world.remove(key));
        !gone.is_empty()
    }
}
