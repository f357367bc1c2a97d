//! The rights of the ServiceAccount `proxies`, which standalone proxies share.
//!
//! One Role names their state Secrets, and nothing else. The official chart, and tsk8s up to 0.2.0, installed a Role for
//! every Secret in the namespace. That one is removed here and not by a chart, since only a run can tell that the new
//! Role is in place.

use super::planner::Planner;
use super::{Change, Op, Resource};
use crate::api::names::{PROXIES_ACCOUNT, PROXIES_ROLE, annotation};
use crate::api::{Key, Kind, Object, kept, official};
use crate::json::to_value;
use crate::time::later;
use crate::workloads::Wanted;
use crate::workloads::privilege::Running;
use crate::workloads::rbac::{self, rules_of};
use crate::world::{DirtySet, Memo, World};
use jiff::SignedDuration;
use k8s_openapi::api::rbac::v1::RoleBinding;
use serde_json::json;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

/// A rollback puts the former Role back while this version still runs. It has ended well within this time.
const ROLLBACK_GRACE: SignedDuration = SignedDuration::from_mins(10);

/// The RoleBinding `proxies` with its Role, where they give the account every Secret in the namespace.
pub struct FormerRights<'w> {
    binding: &'w Arc<Object>,
    /// `None` if a run was cut short between the two deletions.
    role: Option<&'w Arc<Object>>,
    /// Someone has added a subject or another resource, which must not be lost.
    pub is_customised: bool,
}

fn secrets_named_by(role: Option<&Arc<Object>>) -> HashSet<String> {
    let rules = role.map(|role| rules_of(role)).unwrap_or_default();
    rules.into_iter().flat_map(|rule| rule.resource_names).flatten().collect()
}

impl<'w> FormerRights<'w> {
    pub const FIX: &'static str = "take `secrets` out of that Role, or the account `proxies` out of that RoleBinding";

    pub fn of(world: &'w World) -> Option<FormerRights<'w>> {
        let binding = world.local(Kind::RoleBinding, PROXIES_ACCOUNT)?;
        let RoleBinding { role_ref, subjects, .. } = binding.read().ok()?;
        let subjects = subjects.unwrap_or_default();
        let is_the_account = |subject: &&k8s_openapi::api::rbac::v1::Subject| {
            subject.kind == Kind::ServiceAccount.name() && subject.name == PROXIES_ACCOUNT
        };
        subjects.iter().find(is_the_account)?;
        if role_ref != rbac::role_ref(Kind::Role, PROXIES_ACCOUNT) {
            return None;
        }
        let role = world.local(Kind::Role, PROXIES_ACCOUNT);
        let rules = role.map(|role| rules_of(role)).unwrap_or_default();
        if role.is_some() && !rules.iter().any(rbac::covers_every_secret) {
            return None;
        }
        let mut resources = rules.iter().flat_map(|rule| &rule.resources).flatten();
        let has_other_resources = resources.any(|it| it != Kind::Secret.plural() && it != Kind::Event.plural());
        Some(FormerRights { binding, role, is_customised: has_other_resources || subjects.len() > 1 })
    }
}

impl Planner<'_, '_> {
    fn shared_role_key(&self) -> Key {
        self.cx.world.local_key(Kind::Role, PROXIES_ROLE)
    }

    /// False for a plan that cannot see which proxies there are.
    fn keeps_the_shared_role(&self) -> bool {
        let kinds = [Kind::Secret, Kind::Role, Kind::RoleBinding, Kind::StatefulSet, Kind::Pod];
        !self.cx.world.is_offline() && kinds.into_iter().all(|kind| self.cx.world.unreadable(kind).is_none())
    }

    fn has_its_own_role(&self, parent: &Key) -> bool {
        // A Role is made after the Secrets that it names.
        if crate::reconcilers::for_kind(parent.kind).is_some_and(|reconciler| reconciler.always_has_its_own_role()) {
            return true;
        }
        self.cx
            .world
            .children(parent)
            .any(|(child, role)| child.key.kind == Kind::Role && role == crate::world::Role::Other)
    }

    /// The Role that a change to a workload must wait for, since it would start a Pod that cannot read its state.
    pub fn awaited_role(&self, parent: &Key, wanted: &Wanted, change: &Change) -> Option<Key> {
        let spec_of = |workload: &Object| kept::Workload::of(workload).map(|it| it.spec);
        let (replicas_before, after) = match &change.op {
            Op::Create(after) => (Some(0), spec_of(after)?),
            Op::Update { before, after, .. } => (spec_of(before)?.replicas, spec_of(after)?),
            _ => return None,
        };
        let starts_pods = after.replicas > replicas_before;
        let is_shared = after.template.spec.service_account_name == PROXIES_ACCOUNT && !self.has_its_own_role(parent);
        if !starts_pods || !is_shared || !self.keeps_the_shared_role() {
            return None;
        }
        let (cx, key) = (&self.cx, self.shared_role_key());
        let named = cx.view.shared_once(&self.cache.secrets_in_shared_role, || secrets_named_by(cx.world.get(&key)));
        let is_granted = cx.world.get(&key.twin(Kind::RoleBinding)).is_some()
            && wanted.replicas.iter().all(|replica| named.contains(&*replica.state_secret.name));
        (!is_granted).then_some(key)
    }

    /// The writes that keep the Role true, and then those that take the former one away.
    pub fn shared_rights(
        &self,
        memo: &mut Memo<Vec<Change>>,
        dirty: &DirtySet,
        notes: &mut Vec<String>,
    ) -> Option<Resource> {
        let (cx, key) = (&self.cx, self.shared_role_key());
        if !self.keeps_the_shared_role() {
            return None;
        }
        if FormerRights::of(cx.world).is_some_and(|former| former.is_customised) {
            notes.push(format!(
                "proxies can read every Secret in the namespace by the Role and RoleBinding {PROXIES_ACCOUNT}, which \
                 stay since someone has added to them; {}",
                FormerRights::FIX
            ));
        }
        let planned = memo.get(cx.view, dirty, &key, || {
            let changes = self.shared_role_changes();
            if changes.is_empty() { self.removal_of_former_rights() } else { changes }
        });
        cx.view.add_side_results(&planned.read_set);
        self.unowned(&key, planned.value.clone())
    }

    fn secrets_of_the_shared_account(&self) -> BTreeSet<String> {
        let cx = &self.cx;
        let shares = |parent: &Key| !self.has_its_own_role(parent) || Running::of(cx.world, parent).with_shared_account;
        let secrets = cx.world.state_secrets().filter(|(parent, _)| shares(parent));
        let mut names = BTreeSet::from_iter(secrets.map(|(_, secret)| secret.name().to_owned()));
        // A running proxy keeps its right while a lost Secret is being put back.
        for name in secrets_named_by(cx.world.get(&self.shared_role_key())) {
            if !names.contains(&name)
                && cx.world.local(Kind::Secret, &name).is_none()
                && cx.world.local(Kind::Pod, &name).is_some()
            {
                names.insert(name);
            }
        }
        names
    }

    fn shared_role_changes(&self) -> Vec<Change> {
        let (cx, key) = (&self.cx, self.shared_role_key());
        let (role, binding) = (cx.world.get(&key), cx.world.get(&key.twin(Kind::RoleBinding)));
        let secrets = self.secrets_of_the_shared_account();
        if secrets.is_empty() && self.options.uninstalls() {
            return binding.into_iter().chain(role).map(|it| Change::delete(it, "no proxy is left")).collect();
        }
        if secrets.is_empty() && role.is_none() && FormerRights::of(cx.world).is_none() {
            return Vec::new();
        }
        let new = |kind: Kind| {
            Object::from_value(kind, json!({"metadata": {"name": PROXIES_ROLE, "namespace": &*key.namespace}}))
        };
        let mut changes = Vec::new();

        let rules = rbac::for_state(secrets.into_iter().collect());
        if role.is_none_or(|role| rules_of(role) != rules) {
            let held = role.map_or_else(|| new(Kind::Role), |role| Object::clone(role));
            let after = held.edited(|value| value["rules"] = to_value(&rules));
            changes.push(Change::put(role, after, "to give proxies their own Secrets, and no other"));
        }

        let subjects = vec![rbac::service_account(&key.namespace, PROXIES_ACCOUNT)];
        let role_ref = rbac::role_ref(Kind::Role, PROXIES_ROLE);
        match binding.and_then(|binding| Some((binding, binding.read::<RoleBinding>().ok()?))) {
            Some((live, held)) if held.role_ref != role_ref => {
                changes.push(Change::delete(live, "roleRef cannot change in place, so it is made anew"));
            }
            Some((_, held)) if held.subjects.as_ref() == Some(&subjects) => {}
            _ => {
                let held = binding.map_or_else(|| new(Kind::RoleBinding), |binding| Object::clone(binding));
                let after = held
                    .edited(|value| (value["roleRef"], value["subjects"]) = (to_value(&role_ref), to_value(&subjects)));
                changes.push(Change::put(binding, after, "to give that Role to the account proxies"));
            }
        }
        changes
    }

    fn removal_of_former_rights(&self) -> Vec<Change> {
        let cx = &self.cx;
        let Some(former) = FormerRights::of(cx.world).filter(|former| !former.is_customised) else { return Vec::new() };
        let Some(ours) = cx.world.local(Kind::RoleBinding, PROXIES_ROLE) else { return Vec::new() };
        let is_a_whole_run = self.options.only.is_empty() && self.options.cleanup.is_none();
        // The official operator's new proxies would need it.
        let is_official = |deployment: &Arc<Object>| {
            official::container(deployment).is_some()
                && kept::Workload::of(deployment).is_some_and(|it| it.spec.replicas != Some(0))
        };
        if !is_a_whole_run || cx.world.official_operator().is_some() || cx.world.all(Kind::Deployment).any(is_official)
        {
            return Vec::new();
        }
        let is_marked_by_the_chart = former.binding.annotation(annotation::SUPERSEDED).is_some();
        if let Some((theirs, ours)) = former.binding.meta.created.zip(ours.meta.created)
            && theirs > ours
            && !is_marked_by_the_chart
            && !cx.view.has_passed(later(theirs, ROLLBACK_GRACE))
        {
            return Vec::new();
        }
        let reason = "it gives proxies every Secret in the namespace, and they now have their own by name";
        former.role.into_iter().chain([former.binding]).map(|object| Change::delete(object, reason)).collect()
    }
}
