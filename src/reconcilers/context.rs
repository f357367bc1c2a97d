//! What the reconcilers of one round share.

use super::budget::Budget;
use super::claims::{Bearer, Claims, Holders};
use super::share::Shares;
use super::{Fate, Fates};
use crate::api::{Key, Kind, Object, Problem};
use crate::proxy::{Obstacle, Warning};
use crate::text::nearest;
use crate::world::{Gap, ServiceId, View};
use serde::de::DeserializeOwned;
use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Deref;
use std::sync::Arc;

pub struct Context<'a, 'w> {
    view: &'a View<'w>,
    pub fates: &'a Fates,
    pub claims: Claims,
    pub(super) holders: RefCell<Holders>,
    /// Empty while the members themselves are reconciled.
    pub(super) shares: Shares,
    warnings: RefCell<BTreeMap<Key, Vec<Warning>>>,
    worked_out: RefCell<HashMap<(TypeId, Key), Box<dyn Any>>>,
    /// Ports in use or given out in this round, by pool.
    ports: RefCell<HashMap<String, BTreeSet<i32>>>,
    budgets: RefCell<HashMap<Key, Budget>>,
}

impl<'w> Deref for Context<'_, 'w> {
    type Target = View<'w>;

    fn deref(&self) -> &View<'w> {
        self.view
    }
}

impl<'a, 'w> Context<'a, 'w> {
    pub fn new(view: &'a View<'w>, fates: &'a Fates, claims: Claims) -> Self {
        let (holders, shares, warnings, worked_out, ports, budgets) = Default::default();
        Context { view, fates, claims, holders, shares, warnings, worked_out, ports, budgets }
    }

    pub fn is_leaving(&self, key: &Key) -> bool {
        self.fates.get(key).is_some_and(Fate::is_leaving)
    }

    pub fn is_staying(&self, key: &Key) -> bool {
        self.fates.get(key).is_some_and(Fate::is_staying)
    }

    pub fn held_services(&self, parent: &Key) -> BTreeSet<ServiceId> {
        self.holders.borrow().held_by(parent)
    }

    pub(super) fn holds(&self, parent: &Key, id: &ServiceId) -> bool {
        self.holders.borrow().of(id) == Some(parent)
    }

    /// The resource that holds a name, or that sets out to take it in this round.
    pub fn taker(&self, id: &ServiceId) -> Option<(Key, Bearer)> {
        self.holders.borrow().taker(id)
    }

    /// Whether another resource is about to try for the Tailscale Service that `parent` asks for.
    pub fn is_name_in_play(&self, parent: &Key) -> bool {
        self.claims.service_of(parent).is_some_and(|name| self.holders.borrow().is_tried_by_another(&name.id, parent))
    }

    /// Lends the budget of a shared object, which `count` works out the first time.
    pub fn with_budget<T>(&self, of: &Key, count: impl FnOnce() -> Budget, spend: impl FnOnce(&mut Budget) -> T) -> T {
        spend(self.budgets.borrow_mut().entry(of.clone()).or_insert_with(count))
    }

    /// Works out a `T` for an object once, however many resources ask.
    pub(super) fn once<T: Clone + 'static>(&self, about: &Key, work_out: impl FnOnce() -> T) -> T {
        let question = (TypeId::of::<T>(), about.clone());
        if let Some(known) = self.worked_out.borrow().get(&question).and_then(|known| known.downcast_ref::<T>()) {
            return known.clone();
        }
        let answer = work_out();
        self.worked_out.borrow_mut().insert(question, Box::new(answer.clone()));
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
    pub fn spec<T: DeserializeOwned>(&self, parent: &Object) -> Result<T, Obstacle> {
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
    pub fn dependency(&self, kind: Kind, name: &str, field: &str) -> Result<&'w Arc<Object>, Obstacle> {
        let key = kind.key("", name);
        match (self.view.world.get(&key), self.unreadable(kind)) {
            (_, Some(_)) => Err(Obstacle::Waiting(format!("access to {key}"))),
            (Some(object), _) if !object.is_deleting() || kind == Kind::Tailnet => Ok(object),
            _ => {
                let others = self.all(kind).map(|object| object.name()).filter(|other| *other != name);
                let near = nearest(name, others);
                if self.may_exist_unseen(&key) {
                    let hint = near.map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
                    self.note(&Gap::unseen(format!("{key}{hint}")));
                    return Err(Obstacle::Waiting(format!("{key}, which is not among the files")));
                }
                let fix = near.map_or("create it, or name another".to_owned(), |near| format!("did you mean {near}?"));
                Err(Obstacle::Missing(Problem::new(field, format!("{key} does not exist; {fix}"))))
            }
        }
    }

    /// The first of `candidates` that is neither in use nor already given out in this round.
    pub(super) fn take_port(
        &self,
        pool: &str,
        in_use: impl FnOnce() -> BTreeSet<i32>,
        mut candidates: impl Iterator<Item = i32>,
    ) -> Option<i32> {
        let mut pools = self.ports.borrow_mut();
        let taken = pools.entry(pool.to_owned()).or_insert_with(in_use);
        candidates.find(|port| taken.insert(*port))
    }
}
