//! Limits on what the namespaces share. A resource that does not fit gets nothing more, and keeps what it has.

use crate::api::{FieldError, Key};
use foldhash::HashMap;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Limits {
    pub unit: &'static str,
    pub resource: usize,
    /// Less than the total, so that one namespace cannot shut the others out.
    pub namespace: usize,
    pub total: usize,
    /// What to do about it.
    pub fix: &'static str,
}

pub struct Budget {
    /// What is shared.
    name: String,
    limits: Limits,
    by_namespace: HashMap<Arc<str>, usize>,
    total: usize,
}

impl Budget {
    pub fn new(name: String, limits: &Limits) -> Budget {
        Budget { name, limits: *limits, by_namespace: HashMap::default(), total: 0 }
    }

    pub fn total(&self) -> usize {
        self.total
    }

    /// Counts what is in use. Cluster-scoped resources have the empty namespace, which only the total limits.
    pub fn add(&mut self, namespace: &str, amount: usize) {
        *self.by_namespace.entry(namespace.into()).or_default() += amount;
        self.total += amount;
    }

    /// Reserves `more` for a resource whose size will then be `size`. An error names `field`.
    pub fn take(&mut self, resource: &Key, field: &str, size: usize, more: usize) -> Result<(), FieldError> {
        let (name, Limits { unit, fix, .. }) = (&self.name, self.limits);
        let in_namespace = self.by_namespace.get(&resource.namespace).copied().unwrap_or_default() + more;
        let exceeded = if size > self.limits.resource {
            format!("it needs {size} {unit} of {name}, and the limit for one resource is {}", self.limits.resource)
        } else if resource.kind.is_namespaced() && in_namespace > self.limits.namespace {
            format!("with it, its namespace would pass its limit of {} {unit} of {name}", self.limits.namespace)
        } else if self.total + more > self.limits.total {
            format!("with it, {name} would pass its limit of {} {unit}", self.limits.total)
        } else {
            self.add(&resource.namespace, more);
            return Ok(());
        };
        Err(FieldError::new(field, format!("{exceeded}; {fix}")))
    }
}
