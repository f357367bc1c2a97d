//! What the reconcilers of one round share.

use super::group_entry::GroupEntries;
use super::hostnames::claims::{Claims, Holders, Name, NameUse, folded, with_dependency};
use super::quotas::allocator::Allocator;
use super::round_cache::{ObstaclesByRoute, RoundCache};
use super::{Disposition, Dispositions};
use crate::api::{FieldError, Key, Kind, Object};
use crate::text::nearest;
use crate::workloads::{NotReadyReason, Warning};
use crate::world::{Dependency, ReadGap, ServiceId, Tracked, View, World};
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;

pub struct Context<'a, 'w> {
    pub world: &'w World,
    pub view: &'a View<'w>,
    dispositions: Tracked<&'a Dispositions>,
    claims: Tracked<&'a Claims>,
    pub(super) holders: Tracked<Holders>,
    /// What each member wants in its group's config. Empty while the members themselves are being reconciled.
    pub(super) group_entries: Tracked<GroupEntries>,
    /// Empty until the members have been reconciled.
    pub(super) obstacles: Tracked<Rc<ObstaclesByRoute>>,
    pub allocator: Allocator<'a, 'w>,
    pub(super) cache: RoundCache,
    warnings: RefCell<BTreeMap<Key, Vec<Warning>>>,
}

impl<'a, 'w> Context<'a, 'w> {
    pub fn new(view: &'a View<'w>, dispositions: &'a Dispositions, claims: &'a Claims) -> Self {
        Context {
            world: view.world,
            view,
            dispositions: Tracked::new(dispositions),
            claims: Tracked::new(claims),
            holders: Tracked::default(),
            group_entries: Tracked::default(),
            obstacles: Tracked::default(),
            allocator: Allocator::new(view),
            cache: RoundCache::default(),
            warnings: RefCell::default(),
        }
    }

    pub fn dispositions(&self) -> &'a Dispositions {
        self.dispositions.read(&self.world.reads, Dependency::Dispositions)
    }

    pub fn disposition(&self, key: &Key) -> Option<&'a Disposition> {
        self.dispositions.read(&self.world.reads, Dependency::Key(key)).get(key)
    }

    /// The resources of one kind and namespace that are ours and are not being torn down.
    pub fn staying_within(&self, kind: Kind, namespace: &str) -> Vec<&'a Key> {
        let dispositions = self.dispositions.read(&self.world.reads, Dependency::Within(kind, namespace));
        let from_the_first = dispositions.range(kind.key(namespace, "")..);
        let within = from_the_first.take_while(|(key, _)| key.kind == kind && *key.namespace == *namespace);
        within.filter(|(key, _)| self.is_staying(key)).map(|(key, _)| key).collect()
    }

    pub fn is_torn_down(&self, key: &Key) -> bool {
        self.disposition(key).is_some_and(Disposition::is_torn_down)
    }

    pub fn is_staying(&self, key: &Key) -> bool {
        self.disposition(key).is_some_and(Disposition::is_staying)
    }

    pub(super) fn group_entries(&self) -> &GroupEntries {
        self.group_entries.read(&self.world.reads, Dependency::GroupEntries)
    }

    /// The names that all resources ask for.
    pub(super) fn all_names(&self) -> &'a BTreeMap<Key, Vec<Name>> {
        &self.claims.read(&self.world.reads, Dependency::Untracked).names
    }

    /// The tailnet names that a resource asks for.
    pub fn names_of(&self, parent: &Key) -> &'a [Name] {
        self.claims.read(&self.world.reads, Dependency::Key(parent)).of(parent)
    }

    /// No resource asks for more than one Tailscale Service.
    pub fn service_of(&self, parent: &Key) -> Option<&'a Name> {
        self.names_of(parent).iter().find(|name| name.used_for == NameUse::Service)
    }

    pub fn asks_for(&self, parent: &Key, id: &ServiceId) -> bool {
        self.names_of(parent).iter().any(|name| folded(&name.id) == folded(id))
    }

    pub fn claimants(&self, id: &ServiceId) -> &'a [Key] {
        self.claims_on(id).claimants(id)
    }

    fn claims_on(&self, id: &ServiceId) -> &'a Claims {
        with_dependency(id, |dependency| *self.claims.read(&self.world.reads, dependency))
    }

    /// For the steps that run in every round before any resource is planned.
    pub(super) fn all_holders(&self) -> &Holders {
        self.holders.read(&self.world.reads, Dependency::Untracked)
    }

    pub fn held_services(&self, parent: &Key) -> BTreeSet<ServiceId> {
        let mut held = self.holders.read(&self.world.reads, Dependency::Key(parent)).held_by(parent);
        held.retain(|id| self.holds(parent, id));
        held
    }

    pub(super) fn holds(&self, parent: &Key, id: &ServiceId) -> bool {
        self.holder(id) == Some(parent)
    }

    /// The resource that holds a name, or that has reserved it in this round.
    pub fn holder_or_claimant(&self, id: &ServiceId) -> Option<(Key, NameUse)> {
        match self.holder(id) {
            Some(holder) => Some((holder.clone(), NameUse::Service)),
            None => self.allocator.name_reserved_by(id),
        }
    }

    /// Whether another resource is about to ask the tailnet for a Tailscale Service with a name that `parent` wants.
    pub fn is_name_in_play(&self, parent: &Key) -> bool {
        let is_in_play = |id| self.holder(id).is_none() && self.allocator.is_tried_by_another(id, parent);
        self.names_of(parent).iter().any(|name| is_in_play(&name.id))
    }

    fn holder(&self, id: &ServiceId) -> Option<&Key> {
        let holders = with_dependency(id, |dependency| self.holders.read(&self.world.reads, dependency));
        let holder = holders.of(id);
        if holder.is_none() && self.claims_on(id).is_disputed(id) {
            self.view.depend_on_order();
        }
        for query in holders.undecided.get(&folded(id)).into_iter().flatten() {
            self.view.add_query(query.clone());
        }
        holder
    }

    pub fn warn(&self, parent: &Key, warning: Warning) {
        self.warnings.borrow_mut().entry(parent.clone()).or_default().push(warning);
    }

    pub fn take_warnings(&self, parent: &Key) -> Vec<Warning> {
        let (mut warnings, mut seen) = (self.warnings.borrow_mut().remove(parent).unwrap_or_default(), HashSet::new());
        warnings.retain(|warning| seen.insert(warning.clone()));
        warnings
    }

    /// A custom resource's spec, with a warning for each field that is not understood.
    pub fn spec<T: DeserializeOwned>(&self, parent: &Object) -> Result<T, NotReadyReason> {
        let (spec, unknown) = parent.spec_and_unknown_fields()?;
        for field in unknown {
            self.warn(
                &parent.key,
                Warning::new("UnknownField", field, "this version of tsk8s does not know the field, and ignores it"),
            );
        }
        Ok(spec)
    }

    /// A resource that `field` names.
    pub fn dependency(&self, kind: Kind, name: &str, field: &str) -> Result<&'w Arc<Object>, NotReadyReason> {
        let key = kind.key("", name);
        match (self.world.get(&key), self.world.unreadable(kind)) {
            (_, Some(_)) => Err(NotReadyReason::Waiting(format!("access to {key}"))),
            (Some(object), _) if !object.is_deleting() || kind == Kind::Tailnet => Ok(object),
            _ => {
                let others = self.world.all(kind).map(|object| object.name()).filter(|other| *other != name);
                let near = nearest(name, others);
                if self.world.may_exist_unseen(&key) {
                    let hint = near.map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
                    self.view.note(&ReadGap::unseen(format!("{key}{hint}")));
                    return Err(NotReadyReason::Waiting(format!("{key}, which is not among the files")));
                }
                let fix = near.map_or("create it, or name another".to_owned(), |near| format!("did you mean {near}?"));
                Err(NotReadyReason::Missing(FieldError::new(field, format!("{key} does not exist; {fix}"))))
            }
        }
    }
}
