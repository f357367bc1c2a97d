//! Hands out ports, names and space, first come, first served. A reservation is held until its write completes.

use super::budget::Budget;
use crate::api::Key;
use crate::reconcilers::hostnames::claims::{Name, NameUse, folded};
use crate::world::{ServiceId, View};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Clone)]
pub enum Reservation {
    /// Part of a shared object's budget.
    Room {
        of: Key,
        amount: usize,
    },
    Port {
        pool: String,
        port: i32,
    },
    /// The name of an object that does not exist yet.
    Child(Key),
    /// A hostname that nobody holds.
    Name(Name),
    /// A Tailscale Service that the tailnet is about to be asked for.
    Try(ServiceId),
}

pub struct Allocator<'a, 'w> {
    view: &'a View<'w>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// The ports that are in use or reserved in this round, by pool.
    ports: HashMap<String, BTreeSet<i32>>,
    budgets: HashMap<Key, Budget>,
    /// Objects that are about to be created, each with its resource.
    children: HashMap<Key, Key>,
    /// Hostnames that a resource has reserved in this round.
    names: HashMap<ServiceId, (Key, NameUse)>,
    /// The reserved names that the tailnet is about to be asked for. It may still refuse them.
    tried: HashMap<ServiceId, Key>,
    /// The reservations of earlier rounds, by pool and by shared object.
    earlier_ports: HashMap<String, HashSet<i32>>,
    earlier_room: HashMap<Key, Vec<(Key, usize)>>,
    /// The reservations of the resource that is being planned.
    made: Vec<Reservation>,
}

impl State {
    fn reserve_name(&mut self, name: &Name, parent: &Key) {
        self.names.entry(folded(&name.id)).or_insert_with(|| (parent.clone(), name.used_for));
    }

    fn reserve_child(&mut self, child: &Key, parent: &Key) -> Key {
        self.children.entry(child.clone()).or_insert_with(|| parent.clone()).clone()
    }
}

impl<'a, 'w> Allocator<'a, 'w> {
    pub fn new(view: &'a View<'w>) -> Self {
        Allocator { view, state: RefCell::default() }
    }

    /// Reserves a hostname for `parent`, unless another resource has reserved it first.
    pub fn reserve_name(&self, name: &Name, parent: &Key) {
        let mut state = self.state.borrow_mut();
        state.reserve_name(name, parent);
        state.made.push(Reservation::Name(name.clone()));
    }

    /// Callers go through `Context::holder_or_claimant`, which also records that the answer depends on the order.
    pub(in crate::reconcilers) fn name_reserved_by(&self, id: &ServiceId) -> Option<(Key, NameUse)> {
        self.state.borrow().names.get(&folded(id)).cloned()
    }

    /// Records that `parent` is about to ask the tailnet for a Tailscale Service.
    pub fn note_try(&self, id: &ServiceId, parent: &Key) {
        let mut state = self.state.borrow_mut();
        state.tried.insert(folded(id), parent.clone());
        state.made.push(Reservation::Try(id.clone()));
    }

    pub(in crate::reconcilers) fn is_tried_by_another(&self, id: &ServiceId, parent: &Key) -> bool {
        self.state.borrow().tried.get(&folded(id)).is_some_and(|trier| trier != parent)
    }

    /// Reserves the name of a child that does not exist yet. Returns the resource that gets it, which is the first to
    /// ask.
    pub fn reserve_child(&self, child: &Key, parent: &Key) -> Key {
        self.view.depend_on_order();
        let mut state = self.state.borrow_mut();
        state.made.push(Reservation::Child(child.clone()));
        state.reserve_child(child, parent)
    }

    /// The first of `candidates` that is neither in use nor already given out in this round.
    pub fn reserve_port(
        &self,
        pool: &str,
        in_use: impl FnOnce() -> BTreeSet<i32>,
        mut candidates: impl Iterator<Item = i32>,
    ) -> Option<i32> {
        self.view.depend_on_order();
        let State { ports, earlier_ports, made, .. } = &mut *self.state.borrow_mut();
        let taken = ports.entry(pool.to_owned()).or_insert_with(|| {
            let (in_use, _) = self.view.tracked(in_use);
            in_use.into_iter().chain(earlier_ports.remove(pool).unwrap_or_default()).collect()
        });
        let port = candidates.find(|port| taken.insert(*port))?;
        made.push(Reservation::Port { pool: pool.to_owned(), port });
        Some(port)
    }

    /// Lets `spend` reserve space in a shared object. The first caller in a round computes what is in use, with
    /// `count`.
    pub fn with_budget<T>(&self, of: &Key, count: impl FnOnce() -> Budget, spend: impl FnOnce(&mut Budget) -> T) -> T {
        self.view.depend_on_order();
        let counted = self.state.borrow_mut().budgets.remove(of);
        let mut budget = counted.unwrap_or_else(|| {
            // A resource that uses a budget is planned in every round, so the dependencies of the count need not be
            // kept.
            let (mut budget, _) = self.view.tracked(count);
            for (by, room) in self.state.borrow().earlier_room.get(of).into_iter().flatten() {
                budget.add(&by.namespace, *room);
            }
            budget
        });
        let before = budget.total();
        let result = spend(&mut budget);
        let mut state = self.state.borrow_mut();
        state.made.push(Reservation::Room { of: of.clone(), amount: budget.total() - before });
        state.budgets.insert(of.clone(), budget);
        result
    }

    /// Removes and returns the reservations made since the last call.
    pub fn take_reservations(&self) -> Vec<Reservation> {
        std::mem::take(&mut self.state.borrow_mut().made)
    }

    /// Restores the reservations that `parent` made in an earlier round.
    pub fn restore(&self, parent: &Key, reservations: &[Reservation]) {
        let mut state = self.state.borrow_mut();
        for reservation in reservations {
            match reservation {
                Reservation::Room { of, amount } => {
                    state.earlier_room.entry(of.clone()).or_default().push((parent.clone(), *amount));
                }
                Reservation::Port { pool, port } => {
                    state.earlier_ports.entry(pool.clone()).or_default().insert(*port);
                }
                Reservation::Child(child) => {
                    state.reserve_child(child, parent);
                }
                Reservation::Name(name) => state.reserve_name(name, parent),
                Reservation::Try(id) => {
                    state.tried.insert(folded(id), parent.clone());
                }
            }
        }
    }
}
