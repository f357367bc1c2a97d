//! The indexed snapshot that reconcilers read.

mod facts;
mod gap;
mod history;
mod ledger;
mod node_state;
mod ownership;
mod simulation;
mod snapshot;
mod source;
mod tailnet;
mod trim;
mod trust;
mod view;

pub use facts::{Answer, Facts, Need, Tick};
pub use gap::{Gap, GapKind};
pub use history::History;
pub use ledger::{DeviceRecord, Holdings, Ledger, LedgerError};
pub use node_state::{NodeState, Profile};
pub use ownership::{Applied, Ownership, Role, classify};
pub use simulation::{AFTER_EVERY_READ, as_stored};
pub use snapshot::{Failure, World, is_paused};
pub use source::{Listing, Source};
pub use tailnet::{Device, KeyState, Owner, OwningResource, ServiceId, TailscaleService, key_id, same_set};
pub use trim::trim;
pub use trust::Trust;
pub use view::{Presence, View};
