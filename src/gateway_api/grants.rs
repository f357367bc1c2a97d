//! ReferenceGrants, without which a route has no backend in another namespace.

use super::types::{BackendRef, GrantEnd, ReferenceGrantSpec};
use crate::api::Key;
use crate::text::or_default;
use std::collections::HashMap;

/// The `to` of one ReferenceGrant.
type Targets = std::rc::Rc<[GrantEnd]>;

/// By the namespace that grants, and the kind and namespace that it grants to.
#[derive(Default)]
pub struct Grants(HashMap<(String, String, String), Vec<Targets>>);

impl Grants {
    pub fn add(&mut self, namespace: &str, spec: ReferenceGrantSpec) {
        let to: std::rc::Rc<[GrantEnd]> = spec.to.into();
        for from in spec.from.into_iter().filter(|from| from.group == crate::api::Kind::Gateway.group()) {
            self.0.entry((namespace.to_owned(), from.kind, from.namespace)).or_default().push(to.clone());
        }
    }

    pub fn allow(&self, route: &Key, backend: &BackendRef) -> bool {
        let namespace = or_default(&backend.namespace, &route.namespace);
        if namespace == &*route.namespace {
            return true;
        }
        let is_it = |to: &GrantEnd| {
            to.group == backend.group && to.kind == backend.kind() && (to.name.is_empty() || to.name == backend.name)
        };
        let key = (namespace.to_owned(), route.kind.name().to_owned(), route.namespace.to_string());
        self.0.get(&key).into_iter().flatten().any(|ends| ends.iter().any(is_it))
    }
}
