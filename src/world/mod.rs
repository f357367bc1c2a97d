//! The indexed snapshot that reconcilers read.

mod declarations;
mod facts;
mod gap;
mod history;
mod installation;
mod ledger;
mod memo;
mod node_state;
mod ownership;
mod query;
mod read_set;
mod simulation;
mod snapshot;
mod source;
mod tailnet;
mod tailnet_check;
mod tracked;
mod trim;
mod trust;
mod view;

pub use facts::{Facts, Tick, differing};
pub use gap::{ReadGap, ReadGapKind};
pub use history::History;
pub use installation::{is_paused, odd_pause};
pub use ledger::{DeviceRecord, Ledger, LedgerError, TailnetRecords};
pub use memo::Memo;
pub use node_state::{NodeState, Profile};
pub use ownership::{Applied, Ownership, Role, classify};
pub use query::{Answer, Query, Refusal};
pub use read_set::{Dependency, DirtySet, ReadSet, Shared, SharedResults};
pub use simulation::{AFTER_EVERY_READ, as_stored};
pub use snapshot::{Failure, GlobalInputs, World};
pub use source::{ListId, Listing, Source};
pub use tailnet::{
    Device, KeyState, OFFLINE_GRACE, Owner, OwningResource, ServiceId, TailscaleService, key_id, same_set,
};
pub use tracked::Tracked;
pub use trim::trim;
pub use trust::Trust;
pub use view::{Presence, View};
