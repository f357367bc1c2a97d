//! The rounds on a copy in memory: what `reconcile` would do, if nothing else moved.

use super::streaks::MOST_BATCHES;
use super::{Remote, learn};
use crate::api::names::{self, finalizer};
use crate::api::{Key, Kind, Object, kept, placeholder};
use crate::json::patch_between;
use crate::plan::{self, Batch, InFlight, Op, Options, Plan, PlanCache};
use crate::world::{AFTER_EVERY_READ, Answer, Device, Listing, Query, ReadGap, Role, World, as_stored};
use std::collections::BTreeSet;

pub const OFFLINE: &str = "the cluster and the tailnet, which --offline takes to be empty";

/// Leaves `world` as it would be afterwards. Without a `remote`, nothing outside is read.
pub async fn preview(world: &mut World, options: &Options, remote: Option<&impl Remote>) -> Plan {
    Preview { remote, in_haste: false, is_dual_stack: None }.converge(world, options).await
}

/// As [`preview`]. With `in_haste`, what a slow tailnet would have to tell is left unchecked.
pub async fn preview_with(world: &mut World, options: &Options, remote: &impl Remote, in_haste: bool) -> Plan {
    Preview { remote: Some(remote), in_haste, is_dual_stack: None }.converge(world, options).await
}

struct Preview<'a, R> {
    remote: Option<&'a R>,
    in_haste: bool,
    is_dual_stack: Option<bool>,
}

impl<R: Remote> Preview<'_, R> {
    async fn converge(mut self, world: &mut World, options: &Options) -> Plan {
        if self.remote.is_none() {
            world.facts.edit().without_tailnets = Some(ReadGap::unchecked(OFFLINE));
        }
        let (mut plan, mut plan_cache, mut busy_rounds) = (Plan::default(), PlanCache::default(), 0);
        while busy_rounds < MOST_BATCHES {
            let mut round = plan::round(world, options, &mut plan_cache, &InFlight::new());
            round.note_removals(world);
            let (batches, queries) = (round.take_batches(), std::mem::take(&mut round.queries));
            let is_unfinished = round.is_unfinished;
            plan.add_round(round);
            // The round is repeated with the answers. Otherwise the plan would depend on which answers happened to be
            // stored.
            if !queries.is_empty() {
                drop(batches);
                self.learn(world, queries).await;
                continue;
            }
            if batches.is_empty() && !is_unfinished {
                let awaiting = plan.awaiting_deletion();
                if awaiting.is_empty() || !self.finish_deletions(world, &awaiting) {
                    break;
                }
            }
            busy_rounds += usize::from(!batches.is_empty() || is_unfinished);
            for batch in batches {
                self.perform(world, &batch);
                plan.add_batch(batch);
            }
        }
        if busy_rounds == MOST_BATCHES {
            plan.did_not_converge = true;
            plan.note(format!("there was still more to do after {MOST_BATCHES} rounds"));
        }
        plan.conclude(world, options);
        plan
    }

    async fn learn(&mut self, world: &mut World, queries: BTreeSet<Query>) {
        if let Some(remote) = self.remote {
            return learn::all(remote, world, queries, self.in_haste).await;
        }
        for query in queries {
            let gap = ReadGap::unchecked(OFFLINE);
            match query {
                Query::List(source) => world.set_listing(source, Listing::Missing(gap)),
                Query::Absence(_) => world.facts.edit().learn(query, Ok(Answer::Flag(true)), AFTER_EVERY_READ),
                _ => world.facts.edit().learn(query, Err(gap), AFTER_EVERY_READ),
            }
        }
    }

    fn perform(&mut self, world: &mut World, batch: &Batch) {
        for change in &batch.changes {
            match &change.op {
                // Nothing reads what the API server would add to these, so the plan and the `World` share one copy.
                Op::Create(object) if !gets_an_address(object) => world.insert(object.clone()),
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
                        held.edited(|value| {
                            json_patch::merge(value, &patch_between(&before.to_value(), &after.to_value()))
                        })
                        .into()
                    };
                    let mut stored = if std::sync::Arc::ptr_eq(held, before) { after.clone() } else { patched() };
                    // The generation is raised, so that the workload's Pods are not taken to be up to date.
                    if after.key.kind.is_workload()
                        && before.body_text() != after.body_text()
                        && before.body()["spec"] != after.body()["spec"]
                    {
                        std::sync::Arc::make_mut(&mut stored).meta.generation =
                            Some(held.meta.generation.unwrap_or(0).saturating_add(1));
                    }
                    if stored.is_deleting() && stored.meta.finalizers.is_empty() {
                        world.simulate_deletion(&after.key);
                    } else {
                        world.insert(stored);
                    }
                }
                Op::Delete(object) => world.remove(&object.key),
                Op::RevokeKey { tailnet, id } => world.facts.edit().wrote_key(tailnet, id, false, AFTER_EVERY_READ),
                Op::DeleteDevice { tailnet, device, .. } => {
                    world.facts.edit().wrote_device(tailnet, &device.node_id, None, AFTER_EVERY_READ);
                }
                Op::Rename { tailnet, device, name } => {
                    world.facts.edit().wrote_device(
                        tailnet,
                        &device.node_id,
                        Some(device.renamed(name)),
                        AFTER_EVERY_READ,
                    );
                }
                Op::Retag { tailnet, device, tags } => {
                    let retagged = Device { tags: tags.clone(), ..*device.clone() };
                    world.facts.edit().wrote_device(tailnet, &device.node_id, Some(retagged), AFTER_EVERY_READ);
                }
                Op::Service { id, before, after } => {
                    let mut stored = after.as_deref().cloned();
                    if let Some(new) = stored.as_mut().filter(|_| before.is_none()) {
                        new.addrs = vec![placeholder::unknown().into(), placeholder::ipv6().into()];
                    }
                    world.facts.edit().wrote_service(id, stored, AFTER_EVERY_READ);
                }
            }
        }
    }

    /// Simulates the controllers that remove Pods and finish deletions.
    fn finish_deletions(&self, world: &mut World, resources: &[Key]) -> bool {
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

fn gets_an_address(object: &Object) -> bool {
    object.key.kind == Kind::Service && !kept::Backend::of(object).is_some_and(|service| service.is_headless())
}
