//! Creates, adopts and updates a resource's children.

use super::diff::edit::{self, Edit};
use super::planner::Planner;
use super::unknown::Template;
use super::{Change, Resource, finalizers};
use crate::api::{FieldError, Key, Kind, Object, Part, validate};
use crate::reconcilers::{self, Reconciler, ResourceState};
use crate::workloads::{Child, NotReadyReason, Wanted, rbac};
use crate::world::{Applied, Ownership, Role, classify};
use k8s_openapi::api::rbac::v1 as rbac_v1;
use serde::Deserialize;

/// StatefulSets and Services allow fewer names than the resources that they are named after.
fn check_spelling(child: &Key) -> Result<(), NotReadyReason> {
    let is_label = validate::is_dns_label(&child.name);
    let rule = match child.kind {
        Kind::StatefulSet if !is_label => "no dots",
        Kind::Service if !is_label || child.name.starts_with(|c: char| c.is_ascii_digit()) => {
            "a letter first, no dots and at most 63 characters"
        }
        _ => return Ok(()),
    };
    Err(NotReadyReason::invalid(
        "metadata.name",
        format!("it needs {child}, whose name must have {rule}; use another name"),
    ))
}

impl Planner<'_, '_> {
    /// Checks that no other resource or foreign object has the child's name.
    pub fn check_name(&self, reconciler: &dyn Reconciler, parent: &Key, child: &Child) -> Result<(), NotReadyReason> {
        let cx = &self.cx;
        if let Some(gap) =
            cx.world.unreadable(child.key.kind).filter(|gap| gap.is_failure() || child.key.kind != Kind::Secret)
        {
            return Err(if gap.is_failure() {
                NotReadyReason::Failed(gap.why.clone())
            } else {
                NotReadyReason::Waiting(format!("access to {}", child.key))
            });
        }
        let holder = match cx.world.get(&child.key) {
            Some(_) if cx.world.is_child(parent, &child.key) => return Ok(()),
            Some(live) => match classify(live, &cx.world.settings.namespace) {
                // A certificate follows its Tailscale Service, whose name this parent already holds.
                Ownership::Spare | Ownership::Child(_, Role::Certificate) => return Ok(()),
                Ownership::Child(holder, _) if holder.kind == parent.kind && reconciler.shares_children() => {
                    return Ok(());
                }
                Ownership::Child(holder, _) => holder,
                Ownership::Foreign => {
                    let message = format!(
                        "it needs {}, which exists and was not made for it; remove that, or use another name",
                        child.key
                    );
                    return Err(NotReadyReason::invalid("metadata.name", message));
                }
            },
            None => {
                check_spelling(&child.key)?;
                cx.allocator.reserve_child(&child.key, parent)
            }
        };
        match cx.world.get(&holder) {
            _ if holder == *parent => Ok(()),
            Some(object) if !object.is_deleting() => {
                let message = format!("it needs {}, which belongs to {holder}; use another name", child.key);
                Err(FieldError::new("metadata.name", message).against(&holder).into())
            }
            _ => Err(NotReadyReason::Waiting(format!("{holder} to give up {}", child.key))),
        }
    }

    pub fn write_children(&self, parent: &Object, wanted: &Wanted, template: Template, resource: &mut Resource) {
        let mut children: Vec<&Child> = wanted.children.iter().collect();
        children.sort_by_key(|child| child.key.kind);
        for child in children {
            if self.is_left_alone(child, template) {
                match self.without_rights_to_every_secret(child) {
                    Some(change) => resource.changes.push(change),
                    None => resource.unchanged += 1,
                }
                continue;
            }
            let mut change = self.child_change(parent, &wanted.tailnet, child, template, resource);
            if let Some(template_hashes) = wanted.template_hashes.as_ref().filter(|_| child.key.kind.is_workload()) {
                change = self.stage(child, template_hashes, change, resource);
            }
            let Some(mut change) = change else { continue };
            if child.key.kind.is_workload()
                && let Some(role) = self.awaited_role(&parent.key, wanted, &change)
            {
                resource.state = ResourceState::waiting(format!("{role} to let its proxy keep its state"));
                resource.awaits_rights = true;
                continue;
            }
            if let Some(new_key) = &child.new_key {
                change.reasons = vec![format!("{}; it joins as {}", new_key.reason, new_key.record.tags.join(", "))];
                change.new_key = Some(Box::new(new_key.clone()));
                change.needs_dry_run = parent.has_our_finalizer();
            }
            change.is_whole = true;
            resource.changes.push(change);
        }
    }

    /// For a Role that is otherwise left alone: limits a rule that covers every Secret to the names that our Role would
    /// have.
    fn without_rights_to_every_secret(&self, child: &Child) -> Option<Change> {
        let live = self.cx.world.get(&child.key).filter(|_| child.key.kind == Kind::Role)?;
        let mut rules = live.read::<rbac_v1::Role>().ok()?.rules?;
        let ours = rbac_v1::Role::deserialize(&child.value).ok()?.rules?;
        let names = ours.into_iter().find_map(|rule| rule.resource_names)?;
        rules.iter().find(|rule| rbac::covers_every_secret(rule))?;
        for rule in rules.iter_mut().filter(|rule| rbac::covers_every_secret(rule)) {
            rule.resource_names = Some(names.clone());
        }
        let after = live.edited(|value| value["rules"] = crate::json::to_value(&rules));
        Some(Change::update(live, after, "it gives its Pods every Secret in the namespace"))
    }

    /// While a workload keeps a Pod template that another operator made, its account and Role stay as they are too.
    fn is_left_alone(&self, child: &Child, template: Template) -> bool {
        let is_theirs = || self.cx.world.get(&child.key).is_some_and(|live| Applied::of(live).is_none());
        match child.key.kind {
            Kind::ServiceAccount | Kind::Role | Kind::RoleBinding => template != Template::Ours && is_theirs(),
            kind => kind.is_workload() && template == Template::Left,
        }
    }

    /// The writes that close a Funnel, route or exit node of a resource that is stopped or held, and so gets no other
    /// change.
    pub fn closings(&self, parent: &Key) -> Vec<Change> {
        let mut closings = reconcilers::closings(&self.cx, parent);
        closings.retain(|(live, _)| !self.has_failed(parent, &live.key, Part::Object));
        let reason = "it no longer asks for all that is open, and closing waits for nothing";
        closings.into_iter().map(|(live, closed)| Change::update(live, closed, reason)).collect()
    }

    /// Keeps the members' entries up to date in the config of a ProxyGroup that is stopped.
    pub fn write_shared_config(&self, reconciler: &dyn Reconciler, parent: &Object) -> Vec<Change> {
        let change = |child: Child| {
            let live = self.cx.world.child(&parent.key, child.key.kind, &child.key.name)?;
            if live.is_deleting() || self.has_failed(&parent.key, &live.key, Part::Object) {
                return None;
            }
            Some(Change::update(live, edit::with_entries(live, &child)?, "the entries of other resources changed"))
        };
        reconciler.shared_config(&self.cx, parent).into_iter().filter_map(change).collect()
    }

    fn child_change(
        &self,
        parent: &Object,
        tailnet: &str,
        child: &Child,
        template: Template,
        resource: &mut Resource,
    ) -> Option<Change> {
        let applied = || edit::applied(child, &parent.key, tailnet);
        let Some(live) = self.cx.world.get(&child.key) else {
            // A first workload may come a pass after the finalizer, having waited for its rights.
            let is_first_workload =
                child.key.kind.is_workload() && self.cx.world.tailnet_records(&parent.key).is_none();
            let is_new = !parent.has_our_finalizer() || is_first_workload;
            let reason = if is_new { "its resource is new" } else { "it is wanted and does not exist" };
            return Some(Change::create(edit::created(child, &applied()), reason));
        };
        if live.is_deleting() {
            resource.changes.extend(finalizers::set(live, &[], "it is being deleted"));
            resource.awaits_deletion = true;
            resource.state =
                ResourceState::waiting(format!("{} to finish deleting, so that it can be put back", live.key));
            return None;
        }
        let edit = if edit::is_as_previewed(live, child, &parent.key, tailnet) {
            Edit::Unchanged
        } else if template == Template::Replaced && child.key.kind.is_workload() {
            edit::take_over(live, child, applied())
        } else if child.keeps_entries {
            edit::compare_metadata(live, child, applied(), self.cx.world.is_reply(&parent.key, live))
        } else {
            edit::compare(live, child, applied(), self.cx.world.is_reply(&parent.key, live))
        };
        match edit {
            Edit::Unchanged => {
                resource.unchanged += 1;
                None
            }
            Edit::Adopt(after) => {
                Some(Change { is_adoption: true, ..Change::update(live, after, "it is already as wanted") })
            }
            Edit::Update(after, reason) => Some(Change::update(live, after, reason)),
            Edit::Replace(field) => {
                resource.changes.extend(finalizers::set(live, &[], "it is being replaced"));
                Some(Change::delete(live, format!("{field} cannot change in place, so it is made anew")))
            }
        }
    }
}
