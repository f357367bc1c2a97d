//! Hands out ports, names and space, first come, first served. A reservation is held until its write completes.

use super::budget::Budget;
use crate::api::Key;
use crate::reconcilers::Name;
use crate::world::ServiceId;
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

#[derive(Default)]
pub struct Allocator {
    /// The ports that are in use or reserved in this round, by pool.
    pub ports: HashMap<String, BTreeSet<i32>>,
    pub budgets: HashMap<Key, Budget>,
    /// Objects that are about to be created, each with its resource.
    pub children: HashMap<Key, Key>,
    /// The reservations of earlier rounds, by pool and by shared object.
    pub earlier_ports: HashMap<String, HashSet<i32>>,
    pub earlier_room: HashMap<Key, Vec<(Key, usize)>>,
}
