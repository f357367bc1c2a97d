//! Objects and unread inputs, each with the unit that it is in.

use super::deploy::{Unit, Unread};
use super::document::item::Item;
use super::document::origin::Located;
use crate::api::{Key, Kind};
use std::sync::Arc;

/// One object of a unit.
#[derive(Clone)]
pub struct Placed {
    pub unit: Arc<Unit>,
    pub index: usize,
}

#[derive(Clone)]
pub struct UnreadIn {
    pub unit: Arc<Unit>,
    pub unread: Unread,
}

impl Placed {
    pub fn all_in(unit: &Arc<Unit>) -> impl Iterator<Item = Placed> {
        (0..unit.objects.len()).map(|index| Placed { unit: unit.clone(), index })
    }

    pub(super) fn object(&self) -> &Located {
        &self.unit.objects[self.index]
    }

    pub fn item(&self) -> &Item {
        &self.object().item
    }

    pub fn namespace(&self) -> &str {
        self.unit.namespace_of(self.item())
    }

    pub fn title(&self) -> String {
        self.item().in_namespace(self.namespace()).title()
    }

    /// `None` for a kind that tsk8s does not know.
    pub fn key(&self) -> Option<Key> {
        let item = self.item();
        let kind = Kind::all().find(|kind| kind.name() == &*item.kind && kind.group() == item.group())?;
        Some(kind.key(self.namespace(), &item.name))
    }

    pub(super) fn is_from_a_chart(&self) -> bool {
        matches!(self.object().origin, super::document::origin::Origin::Generated(_))
    }

    /// The file that a reviewer should open, with the line if it is known.
    pub fn source(&self) -> String {
        self.object().source()
    }
}
