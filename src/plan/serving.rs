//! The changes for a resource that is served: finalizer, children and tailnet objects, surplus, then status.

use super::edit::{self, Edit};
use super::removal::Surplus;
use super::{Change, Op, Planner, Resource, status};
use crate::api::names::{EGRESS_GATE, finalizer};
use crate::api::{Key, Kind, Object};
use crate::json::{Json, apply_patch};
use crate::proxy::keys::KeyDecision;
use crate::proxy::{Child, Stop, Wanted, Warning, config};
use crate::reconcilers::{self, Outcome, Reconciler, Verdict};
use crate::world::{Holdings, Ownership, classify};
use std::sync::Arc;

/// Sets our finalizers to exactly `names`, and leaves others' alone.
pub(super) fn with_finalizers(object: &Arc<Object>, names: &[&str], reason: &str) -> Option<Change> {
    let mut after = Object::clone(object);
    after.meta.finalizers.retain(|held| !finalizer::is_ours(held) || names.contains(&held.as_str()));
    for name in names {
        if !after.has_finalizer(name) {
            after.meta.finalizers.push(name.to_string());
        }
    }
    (after.meta.finalizers != object.meta.finalizers).then(|| Change::update(object, after, reason))
}

fn adding_finalizers(parent: &Arc<Object>, names: &[&str]) -> Option<Change> {
    let all: Vec<&str> = parent.meta.finalizers.iter().map(String::as_str).chain(names.iter().copied()).collect();
    names
        .iter()
        .any(|name| !parent.has_finalizer(name))
        .then(|| with_finalizers(parent, &all, "so that deleting it waits for the teardown"))?
}

impl Planner<'_, '_> {
    pub(super) fn serve(&self, reconciler: &dyn Reconciler, parent: &Arc<Object>) -> Resource {
        let outcome = reconcilers::reconcile(&self.cx, reconciler, parent).and_then(|outcome| {
            outcome.wanted.children.iter().try_for_each(|child| self.check_name(reconciler, &parent.key, child))?;
            Ok(outcome)
        });
        match outcome {
            Ok(outcome) => self.converge(reconciler, parent, outcome),
            Err(stop) => {
                self.record(&parent.key, None);
                let is_failure = self.cx.failures.contains_key(&parent.key);
                if parent.key.kind == Kind::ProxyGroup && !is_failure {
                    self.frozen_groups.borrow_mut().insert(parent.key.clone());
                }
                let finalizer = reconciler
                    .standing_finalizer(parent)
                    .filter(|_| !is_failure)
                    .and_then(|name| adding_finalizers(parent, &[name]));
                let changes = finalizer.into_iter().chain(self.stopped_status(reconciler, parent, &stop)).collect();
                Resource { changes, ..Resource::new(&parent.key, stop.into()) }
            }
        }
    }

    pub(super) fn stopped_status(
        &self,
        reconciler: &dyn Reconciler,
        parent: &Arc<Object>,
        stop: &Stop,
    ) -> Option<Change> {
        let rests_on_secrets = self.cx.is_blind() && parent.key.kind == Kind::ProxyGroup;
        let can_write = !self
            .cx
            .failures
            .get(&parent.key)
            .is_some_and(|failure| failure.contains(&format!("{}/status", parent.key)));
        let status = (can_write && !rests_on_secrets).then(|| reconciler.stopped(&self.cx, parent, stop))?;
        status::change(parent, &status, self.cx.now)
    }

    /// Keeps only the writes that put other resources' entries in place.
    pub(super) fn serve_shared_config(&self, reconciler: &dyn Reconciler, parent: &Arc<Object>) -> Option<Resource> {
        let held = self.cx.holdings(&parent.key).cloned().unwrap_or_default();
        let mut resource = self.serve(reconciler, parent);
        self.ledger.borrow_mut().holdings.insert(parent.key.clone(), held);
        let advertised = |secret: &Object| config::current(secret)["AdvertiseServices"].clone();
        let serves_api = parent.body().text("spec.type") == "kube-apiserver";
        resource.changes.retain(|change| match &change.op {
            Op::Update { before, after, .. } if change.new_key.is_none() && !serves_api => match after.key.kind {
                Kind::ConfigMap => before.body_text() != after.body_text() && before.entries() != after.entries(),
                Kind::Secret => advertised(before) != advertised(after),
                _ => false,
            },
            _ => false,
        });
        let failure = self.cx.failures.get(&parent.key).map(|why| Verdict::Failed(why.clone()));
        let shown = failure.is_some() || !resource.changes.is_empty();
        shown.then(|| Resource {
            changes: resource.changes,
            is_ours: false,
            ..Resource::new(&parent.key, failure.unwrap_or_default())
        })
    }

    fn check_name(&self, reconciler: &dyn Reconciler, parent: &Key, child: &Child) -> Result<(), Stop> {
        let cx = &self.cx;
        if let Some(gap) = cx.unreadable(child.key.kind).filter(|gap| gap.is_fault() || !child.is(Kind::Secret)) {
            return Err(if gap.is_fault() {
                Stop::Failed(gap.why.clone())
            } else {
                Stop::Waiting(format!("access to {}", child.key))
            });
        }
        let holder = match cx.get(&child.key) {
            Some(_) if cx.is_child(parent, &child.key) => return Ok(()),
            Some(live) => match classify(live, &cx.settings.namespace) {
                Ownership::Spare => return Ok(()),
                Ownership::Child(holder, _) if holder.kind == parent.kind && reconciler.shares_children() => {
                    return Ok(());
                }
                Ownership::Child(holder, _) => holder,
                Ownership::Foreign => {
                    let message = format!(
                        "it needs {}, which exists and was not made for it; remove that, or use another name",
                        child.key
                    );
                    return Err(Stop::invalid("metadata.name", message));
                }
            },
            None => self.created.borrow_mut().entry(child.key.clone()).or_insert_with(|| parent.clone()).clone(),
        };
        match cx.get(&holder) {
            _ if holder == *parent => Ok(()),
            Some(object) if !object.is_deleting() && child.initial.is_null() => Err(Stop::invalid(
                "metadata.name",
                format!("it needs {}, which belongs to {holder}; use another name", child.key),
            )),
            _ => Err(Stop::Waiting(format!("{holder} to give up {}", child.key))),
        }
    }

    fn converge(&self, reconciler: &dyn Reconciler, parent: &Arc<Object>, outcome: Outcome) -> Resource {
        let Outcome { wanted, finalizers, status, verdict, endpoints } = outcome;
        let (cx, key) = (&self.cx, &parent.key);
        let holdings = self.record(key, Some(&wanted));
        let mut resource = Resource { endpoints, ..Resource::new(key, verdict) };
        resource.changes.extend(adding_finalizers(parent, &finalizers));
        let surplus = self.surplus(reconciler, key, &wanted, &holdings);

        // A device and a Tailscale Service cannot share a name, so in a move the old one goes first.
        let is_moving = (wanted.publication.is_some() && surplus.has_nodes())
            || (!wanted.replicas.is_empty() && surplus.has_services());
        let mut is_settled = true;
        if !is_moving || key.kind == Kind::ProxyGroup {
            let already = resource.changes.len();
            self.write_children(key, &wanted, &holdings, &mut resource);
            is_settled = self.publish(key, &wanted, &mut resource)
                && resource.changes.len() == already
                && !resource.awaits_deletion;
            if let Some(patch) = &wanted.parent_spec {
                let after = parent.edited(|value| apply_patch(value.place("spec"), patch));
                resource.changes.push(Change::update(parent, after, "to point it at its proxy"));
            }
            resource.changes.extend(wanted.routed_pods.iter().filter_map(|pod| cx.get(pod)).filter_map(|pod| {
                status::change(
                    pod,
                    &reconcilers::Status::of(EGRESS_GATE, true, "Routed", "every egress Service routes to this Pod"),
                    cx.now,
                )
            }));
            let (retags, awaited) = self.check_devices(key, &wanted, &holdings);
            resource.changes.extend(retags);
            if let Some(what) = awaited.filter(|_| resource.verdict == Verdict::Ready) {
                resource.verdict = Verdict::Waiting(what);
            }
        }
        if is_settled
            && self.remove(key, &Surplus { reason: "it is no longer wanted", ..surplus }, &mut resource)
            && resource.changes.is_empty()
        {
            resource.changes.extend(with_finalizers(parent, &finalizers, "what it guarded is gone"));
        }
        let rests_on_secrets =
            cx.is_blind() && !matches!(key.kind, Kind::ProxyClass | Kind::DnsConfig | Kind::ProxyGroupPolicy);
        match &resource.verdict {
            Verdict::Ready | Verdict::Waiting(_) if rests_on_secrets => resource.verdict = Verdict::Unchecked,
            _ if rests_on_secrets => {}
            _ => resource.changes.extend(status::change(parent, &status, cx.now)),
        }
        resource
    }

    fn write_children(&self, key: &Key, wanted: &Wanted, holdings: &Holdings, resource: &mut Resource) {
        let cx = &self.cx;
        for replica in &wanted.replicas {
            let KeyDecision::Make(new_key) = &replica.key else { continue };
            // Otherwise the old device keeps the name, and the new one gets `-1`.
            let old: Vec<_> = holdings.devices.iter().filter(|(_, record)| record.ordinal == replica.ordinal).collect();
            resource.changes.extend(
                old.iter()
                    .filter_map(|(id, record)| self.device_removal(key, id, record, "its replica is joining anew")),
            );
            let revoke = |id: &String| Op::RevokeKey { tailnet: wanted.tailnet.clone(), id: id.clone() };
            resource
                .changes
                .extend(new_key.revokes.iter().map(|id| Change::new(revoke(id), "another key replaces it")));
            let taken = cx
                .device_named(&wanted.tailnet, &replica.hostname)
                .filter(|it| !holdings.devices.contains_key(&it.node_id));
            if let Some((device, name)) = taken.zip(cx.claims().of(key).first()) {
                let fix = "if it is left over from an earlier cluster, run `tsk8s cleanup --stale-devices` first";
                let message = format!(
                    "the device {} already holds this name, so the proxy will get a numbered one; {fix}",
                    device.name
                );
                cx.warn(key, Warning::new("NameTaken", &name.field, message));
            }
        }
        let mut children: Vec<&Child> = wanted.children.iter().collect();
        children.sort_by_key(|child| child.key.kind);
        for child in children {
            let applied = edit::record(child, key, &wanted.tailnet);
            let change = match cx.get(&child.key) {
                None if cx
                    .get(key)
                    .is_some_and(|parent| parent.meta.finalizers.iter().any(|it| finalizer::is_ours(it))) =>
                {
                    Change::create(edit::created(child, &applied), "it is wanted and does not exist")
                }
                None => Change::create(edit::created(child, &applied), "its resource is new"),
                Some(live) if live.is_deleting() => {
                    resource.changes.extend(with_finalizers(live, &[], "it is being deleted"));
                    resource.awaits_deletion = true;
                    resource.verdict =
                        Verdict::Waiting(format!("{} to finish deleting, so that it can be put back", live.key));
                    continue;
                }
                Some(live) => match edit::compare(live, child, &applied) {
                    Edit::Unchanged => {
                        resource.unchanged += 1;
                        continue;
                    }
                    Edit::Adopt(after) => {
                        Change { is_adoption: true, ..Change::update(live, after, "it is already as wanted") }
                    }
                    Edit::Update(after, reason) => Change::update(live, after, reason),
                    Edit::Replace(field) => {
                        resource.changes.extend(with_finalizers(live, &[], "it is being replaced"));
                        Change::delete(live, format!("{field} cannot change in place, so it is made anew"))
                    }
                },
            };
            resource.changes.push(match &child.new_key {
                Some(new_key) => Change {
                    reason: format!("{}; it joins as {}", new_key.reason, new_key.record.tags.join(", ")),
                    new_key: Some(Box::new(new_key.clone())),
                    ..change
                },
                None => change,
            });
        }
    }

    /// Returns whether the Tailscale Service, if any, is in place.
    fn publish(&self, key: &Key, wanted: &Wanted, resource: &mut Resource) -> bool {
        let Some(publication) = &wanted.publication else { return true };
        publication.warning.iter().for_each(|warning| self.cx.warn(key, warning.clone()));
        // The ledger comes first, so that no crash can leave a Service that nothing remembers.
        let is_recorded = self.cx.holdings(key).is_some_and(|held| held.services.contains_key(&publication.id));
        let reason = match &publication.live {
            Some(live) if *live == publication.wanted => {
                resource.unchanged += 1;
                return publication.established;
            }
            _ if !is_recorded => return false,
            Some(live) if live.is_owned_by(self.cx.owner_id()) => "it differs from what is wanted",
            Some(_) => "to join its owners",
            None => "it is wanted and does not exist",
        };
        resource.changes.push(Change::service(
            &publication.id,
            publication.live.as_ref(),
            Some(publication.wanted.clone()),
            reason,
        ));
        false
    }
}
