//! What the reconcilers of one round share.

use super::group_entry::GroupEntries;
use super::hostnames::claims::{Claims, Holders, Name, NameUse, folded, with_dependency};
use super::quotas::allocator::{Allocator, Reservation};
use super::quotas::budget::Budget;
use super::{Disposition, Dispositions};
use crate::api::{FieldError, Key, Kind, Object};
use crate::text::nearest;
use crate::workloads::{NotReadyReason, Warning};
use crate::world::{Dependency, ReadGap, ServiceId, Shared, View};
use serde::de::DeserializeOwned;
use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Deref;
use std::sync::Arc;

pub struct Context<'a, 'w> {
    view: &'a View<'w>,
    dispositions: &'a Dispositions,
    pub(super) claims: &'a Claims,
    pub(super) holders: RefCell<Holders>,
    /// What each member wants in its group's config. Empty while the members themselves are being reconciled.
    pub(super) group_entries: GroupEntries,
    warnings: RefCell<BTreeMap<Key, Vec<Warning>>>,
    worked_out: RefCell<HashMap<(TypeId, Key), Box<dyn Any>>>,
    allocator: RefCell<Allocator>,
    /// The reservations of the resource that is being planned.
    reservations: RefCell<Vec<Reservation>>,
}

impl<'w> Deref for Context<'_, 'w> {
    type Target = View<'w>;

    fn deref(&self) -> &View<'w> {
        self.view
    }
}

impl<'a, 'w> Context<'a, 'w> {
    pub fn new(view: &'a View<'w>, dispositions: &'a Dispositions, claims: &'a Claims) -> Self {
        let (holders, group_entries, warnings, worked_out, allocator, reservations) = Default::default();
        Context { view, dispositions, claims, holders, group_entries, warnings, worked_out, allocator, reservations }
    }

    pub fn dispositions(&self) -> &'a Dispositions {
        self.read(Dependency::Dispositions);
        self.dispositions
    }

    pub fn disposition(&self, key: &Key) -> Option<&'a Disposition> {
        self.read(Dependency::Key(key));
        self.dispositions.get(key)
    }

    /// The resources of one kind and namespace that are ours and are not being torn down.
    pub fn staying_within(&self, kind: Kind, namespace: &str) -> Vec<&'a Key> {
        self.read(Dependency::Within(kind, namespace));
        let from_the_first = self.dispositions.range(kind.key(namespace, "")..);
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
        self.read(Dependency::GroupEntries);
        &self.group_entries
    }

    /// The tailnet names that a resource asks for.
    pub fn names_of(&self, parent: &Key) -> &'a [Name] {
        self.read(Dependency::Key(parent));
        self.claims.of(parent)
    }

    /// No resource asks for more than one Tailscale Service.
    pub fn service_of(&self, parent: &Key) -> Option<&'a Name> {
        self.names_of(parent).iter().find(|name| name.used_for == NameUse::Service)
    }

    pub fn asks_for(&self, parent: &Key, id: &ServiceId) -> bool {
        self.names_of(parent).iter().any(|name| folded(&name.id) == folded(id))
    }

    pub fn claimants(&self, id: &ServiceId) -> &'a [Key] {
        with_dependency(id, |dependency| self.read(dependency));
        self.claims.claimants(id)
    }

    pub fn held_services(&self, parent: &Key) -> BTreeSet<ServiceId> {
        self.read(Dependency::Key(parent));
        let held = self.holders.borrow().held_by(parent);
        held.iter().for_each(|id| self.read_holder(id));
        held
    }

    pub(super) fn holds(&self, parent: &Key, id: &ServiceId) -> bool {
        self.read_holder(id);
        self.holders.borrow().of(id) == Some(parent)
    }

    /// The resource that holds a name, or that has reserved it in this round.
    pub fn holder_or_claimant(&self, id: &ServiceId) -> Option<(Key, NameUse)> {
        self.read_holder(id);
        self.holders.borrow().holder_or_claimant(id)
    }

    /// Whether another resource is about to ask the tailnet for a Tailscale Service with a name that `parent` wants.
    pub fn is_name_in_play(&self, parent: &Key) -> bool {
        self.names_of(parent).iter().any(|name| {
            self.read_holder(&name.id);
            self.holders.borrow().is_tried_by_another(&name.id, parent)
        })
    }

    fn read_holder(&self, id: &ServiceId) {
        with_dependency(id, |dependency| self.read(dependency));
        let holders = self.holders.borrow();
        if holders.of(id).is_none() && self.claims.is_disputed(id) {
            self.depend_on_order();
        }
        holders.undecided.get(&folded(id)).into_iter().flatten().for_each(|query| self.add_query(query.clone()));
    }

    /// Reserves a name that nobody holds for `parent`, unless another resource has reserved it first.
    pub(super) fn grant(&self, name: &Name, parent: &Key) {
        self.holders.borrow_mut().grant(name, parent);
        self.reservations.borrow_mut().push(Reservation::Name(name.clone()));
    }

    pub(super) fn note_try(&self, id: &ServiceId, parent: &Key) {
        self.holders.borrow_mut().note_try(id, parent);
        self.reservations.borrow_mut().push(Reservation::Try(id.clone()));
    }

    /// Reserves the name of a child that does not exist yet. Returns the resource that gets it, which is the first to
    /// ask.
    pub fn reserve_child(&self, child: &Key, parent: &Key) -> Key {
        self.depend_on_order();
        self.reservations.borrow_mut().push(Reservation::Child(child.clone()));
        self.allocator.borrow_mut().children.entry(child.clone()).or_insert_with(|| parent.clone()).clone()
    }

    /// Lets `spend` reserve space in a shared object. The first caller in a round computes what is in use, with
    /// `count`.
    pub fn with_budget<T>(&self, of: &Key, count: impl FnOnce() -> Budget, spend: impl FnOnce(&mut Budget) -> T) -> T {
        self.depend_on_order();
        let counted = self.allocator.borrow_mut().budgets.remove(of);
        let mut budget = counted.unwrap_or_else(|| {
            // A resource that uses a budget is planned in every round, so the dependencies of the count need not be
            // kept.
            let (mut budget, _) = self.tracked(count);
            let allocator = self.allocator.borrow();
            allocator
                .earlier_room
                .get(of)
                .into_iter()
                .flatten()
                .for_each(|(by, room)| budget.add(&by.namespace, *room));
            budget
        });
        let before = budget.total();
        let result = spend(&mut budget);
        self.reservations.borrow_mut().push(Reservation::Room { of: of.clone(), amount: budget.total() - before });
        self.allocator.borrow_mut().budgets.insert(of.clone(), budget);
        result
    }

    /// Removes and returns the reservations made since the last call.
    pub fn take_reservations(&self) -> Vec<Reservation> {
        self.reservations.take()
    }

    /// Restores the reservations that `parent` made in an earlier round.
    pub fn keep_reservations(&self, parent: &Key, reservations: &[Reservation]) {
        let (mut allocator, mut holders) = (self.allocator.borrow_mut(), self.holders.borrow_mut());
        for reservation in reservations {
            match reservation {
                Reservation::Room { of, amount } => {
                    allocator.earlier_room.entry(of.clone()).or_default().push((parent.clone(), *amount));
                }
                Reservation::Port { pool, port } => {
                    _ = allocator.earlier_ports.entry(pool.clone()).or_default().insert(*port)
                }
                Reservation::Child(child) => {
                    _ = allocator.children.entry(child.clone()).or_insert_with(|| parent.clone())
                }
                Reservation::Name(name) => holders.grant(name, parent),
                Reservation::Try(id) => holders.note_try(id, parent),
            }
        }
    }

    /// Computes a `T` for an object once in a round, however many resources ask for it.
    pub fn once<T: Clone + 'static>(&self, about: &Key, work_out: impl FnOnce() -> T) -> T {
        let question = (TypeId::of::<T>(), about.clone());
        if let Some(known) = self.worked_out.borrow().get(&question).and_then(|it| it.downcast_ref::<Shared<T>>()) {
            return self.borrow_from(known).clone();
        }
        let shared = self.shared_result(work_out);
        let answer = self.borrow_from(&shared).clone();
        self.worked_out.borrow_mut().insert(question, Box::new(shared));
        answer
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
        match (self.view.world.get(&key), self.unreadable(kind)) {
            (_, Some(_)) => Err(NotReadyReason::Waiting(format!("access to {key}"))),
            (Some(object), _) if !object.is_deleting() || kind == Kind::Tailnet => Ok(object),
            _ => {
                let others = self.all(kind).map(|object| object.name()).filter(|other| *other != name);
                let near = nearest(name, others);
                if self.may_exist_unseen(&key) {
                    let hint = near.map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
                    self.note(&ReadGap::unseen(format!("{key}{hint}")));
                    return Err(NotReadyReason::Waiting(format!("{key}, which is not among the files")));
                }
                let fix = near.map_or("create it, or name another".to_owned(), |near| format!("did you mean {near}?"));
                Err(NotReadyReason::Missing(FieldError::new(field, format!("{key} does not exist; {fix}"))))
            }
        }
    }

    /// The first of `candidates` that is neither in use nor already given out in this round.
    pub(super) fn reserve_port(
        &self,
        pool: &str,
        in_use: impl FnOnce() -> BTreeSet<i32>,
        mut candidates: impl Iterator<Item = i32>,
    ) -> Option<i32> {
        self.depend_on_order();
        let Allocator { ports, earlier_ports, .. } = &mut *self.allocator.borrow_mut();
        let taken = ports.entry(pool.to_owned()).or_insert_with(|| {
            let (in_use, _) = self.tracked(in_use);
            in_use.into_iter().chain(earlier_ports.remove(pool).unwrap_or_default()).collect()
        });
        let port = candidates.find(|port| taken.insert(*port))?;
        self.reservations.borrow_mut().push(Reservation::Port { pool: pool.to_owned(), port });
        Some(port)
    }
}
