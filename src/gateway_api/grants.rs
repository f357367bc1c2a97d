//! ReferenceGrants, without which nothing may refer to an object in another namespace.

use super::types::{GrantEnd, ReferenceGrantSpec};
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

    /// An empty `namespace` is that of `from`.
    pub fn allow(&self, from: &Key, (group, kind): (&str, &str), namespace: &str, name: &str) -> bool {
        let namespace = or_default(namespace, &from.namespace);
        if namespace == &*from.namespace {
            return true;
        }
        let is_it = |to: &GrantEnd| to.group == group && to.kind == kind && (to.name.is_empty() || to.name == name);
        let key = (namespace.to_owned(), from.kind.name().to_owned(), from.namespace.to_string());
        self.0.get(&key).into_iter().flatten().any(|ends| ends.iter().any(is_it))
    }
}
