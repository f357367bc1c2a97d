//! What is to be compared.

use crate::access::{Surroundings, Tailnets, Who};
use crate::api::Key;
use crate::engine::Live;
use crate::input::Revisions;
use crate::plan::Options;
use crate::settings::{Overrides, SettingError};
use crate::world::World;

#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error("--delete {0}: there is no such object")]
    NothingToDelete(Key),
    #[error(transparent)]
    Settings(#[from] SettingError),
}

pub struct Comparison<'a> {
    pub revisions: &'a Revisions,
    /// The live cluster, or an empty one.
    pub world: &'a World,
    /// The surroundings in the live cluster.
    pub surroundings: &'a Surroundings,
    pub live: Option<&'a Live>,
    pub overrides: &'a Overrides,
    pub options: &'a Options,
    /// `--delete`.
    pub deletions: &'a [Key],
    pub tailnets: &'a Tailnets,
    /// With the base's policy, if that is known.
    pub base_tailnets: Option<&'a Tailnets>,
    pub from: &'a [Who],
    /// The caller lists every exposure, and not just those that change.
    pub lists_everything: bool,
}
