//! Runs the reconcilers of one round, each at most once.

use super::claims::Claims;
use super::share::{Share, Shares};
use super::{Context, Fate, Fates, Outcome, Reconciler, conflicts, for_kind};
use crate::api::names::{annotation, label};
use crate::api::{Key, Kind, Object};
use crate::proxy::Obstacle;
use crate::world::View;
use std::cell::RefCell;
use std::collections::HashMap;

/// Holds the outcomes of groups' members, which are worked out first, until the planner comes to them.
pub struct Outcomes(RefCell<HashMap<Key, Result<Outcome, Obstacle>>>);

impl Outcomes {
    pub fn take(&self, cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<Outcome, Obstacle> {
        let early = self.0.borrow_mut().remove(&parent.key);
        early.unwrap_or_else(|| reconcile(cx, reconciler, parent))
    }
}

/// Settles who asks for which name, and what each group's members want of it.
pub fn begin_pass<'a, 'w>(view: &'a View<'w>, fates: &'a Fates) -> (Context<'a, 'w>, Outcomes) {
    let mut claims = Claims::recorded_in(view);
    for (key, _) in fates.iter().filter(|(_, fate)| **fate != Fate::NotOurs) {
        if let (Some(parent), Some(reconciler)) = (view.get(key), for_kind(key.kind)) {
            claims.add(key, reconciler.names(view, parent));
        }
    }
    let mut cx = Context::new(view, fates, claims);

    let (mut shares, mut outcomes) = (Shares::new(), HashMap::new());
    let has_groups = view.all(Kind::ProxyGroup).next().is_some();
    for (key, fate) in fates {
        if !has_groups || !fate.is_staying() || !is_or_was_on_a_group(&cx, key) {
            continue;
        }
        let mut share = Share::AsBefore;
        if let (true, Some(parent), Some(reconciler)) = (fate.is_served(), view.get(key), for_kind(key.kind)) {
            let mut outcome = reconcile(&cx, reconciler, parent);
            if let Ok(outcome) = &mut outcome {
                share = std::mem::take(&mut outcome.share);
            }
            outcomes.insert(key.clone(), outcome);
        }
        shares.insert(key.clone(), share);
    }
    cx.shares = shares;
    (cx, Outcomes(RefCell::new(outcomes)))
}

fn is_or_was_on_a_group(cx: &Context, key: &Key) -> bool {
    key.kind.can_join_groups()
        && (cx.get(key).is_some_and(|parent| parent.annotation(annotation::PROXY_GROUP).is_some())
            || cx.children(key).any(|(child, _)| child.label(label::SERVICE_TYPE).is_some())
            || !cx.held_services(key).is_empty())
}

/// Runs a resource's reconciler, unless its last write failed or another resource holds its name.
fn reconcile(cx: &Context, reconciler: &dyn Reconciler, parent: &Object) -> Result<Outcome, Obstacle> {
    if let Some(failure) = cx.failures.get(&parent.key) {
        return Err(Obstacle::Failed(failure.message.clone()));
    }
    conflicts::check(cx, &parent.key)?;
    reconciler.reconcile(cx, parent)
}
