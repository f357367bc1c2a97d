//! Gateways and ListenerSets as their routes see them.
//!
//! A Gateway's status and children change with each of its routes. A route that read the Gateway itself would be planned
//! again whenever any other route changed.

use super::{Dependency, World};
use crate::api::{Key, Kind, Object};
use serde_json::Value;

impl World {
    /// A Gateway or ListenerSet without its status. `None` for other kinds.
    pub fn declaration(&self, key: &Key) -> Option<&Object> {
        self.declarations.read(&self.reads, Dependency::Declarations).get(key)
    }

    pub fn all_declarations(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.declarations.read(&self.reads, Dependency::Declarations).values().filter(move |it| it.key.kind == kind)
    }

    pub(super) fn set_declaration(&mut self, object: &Object) {
        if !object.key.kind.takes_routes() {
            return;
        }
        let declaration = object.with_status(&Value::Null);
        if !self.declarations.edit().get(&object.key).is_some_and(|held| held.is_same_as(&declaration)) {
            self.declarations.edit().insert(object.key.clone(), declaration);
            self.journal.add(Dependency::Declarations);
        }
    }

    pub(super) fn remove_declaration(&mut self, key: &Key) {
        if self.declarations.edit().remove(key).is_some() {
            self.journal.add(Dependency::Declarations);
        }
    }
}
