//! Makes it impossible for a plan to use a value without depending on it.

use super::read_set::{Dependency, DependencyId};
use std::cell::RefCell;

/// A value that can change between two rounds. Planners hold only shared references, so [`Tracked::read`] is their one
/// way to it, and that records a dependency.
#[derive(Clone, Default)]
pub struct Tracked<T>(T);

impl<T> Tracked<T> {
    pub fn new(value: T) -> Tracked<T> {
        Tracked(value)
    }

    /// `dependency` must cover the part of the value that the caller looks at.
    pub fn read(&self, reads: &Reads, dependency: Dependency) -> &T {
        reads.add(dependency);
        &self.0
    }

    /// For the value's owner, which must add what it changes to the dirty set.
    pub fn edit(&mut self) -> &mut T {
        &mut self.0
    }

    pub fn into_inner(self) -> T {
        self.0
    }
}

/// The dependencies of the work that is being tracked, if any is.
#[derive(Clone, Default)]
pub struct Reads(RefCell<Option<Vec<DependencyId>>>);

impl Reads {
    pub(super) fn add(&self, dependency: Dependency) {
        if let Some(reads) = self.0.borrow_mut().as_mut() {
            reads.push(dependency.id());
        }
    }

    /// Runs `work`, and adds what it reads to `reads`. Any work that encloses it does not get those dependencies.
    pub(super) fn record<T>(&self, reads: &mut Vec<DependencyId>, work: impl FnOnce() -> T) -> T {
        let outer = self.0.replace(Some(std::mem::take(reads)));
        let result = work();
        *reads = self.0.replace(outer).unwrap_or_default();
        result
    }
}
