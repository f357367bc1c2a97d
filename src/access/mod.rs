//! What a change opens, to whom, and what it disrupts. No I/O.

mod assertions;
mod behind;
mod change;
mod change_words;
mod disruption;
mod entry;
mod findings;
mod follow;
mod judge;
mod mark;
mod origin;
mod review;
mod side;

pub use behind::{Backend, Blind, Doubt, Pods, Surroundings, edits_by_controllers};
pub use change::{AccessChange, Action};
pub use disruption::Disruption;
pub use entry::Entry;
pub use findings::Finding;
pub use follow::Follower;
pub use judge::{Devices, Judge, TailnetRules, Tailnets, Who};
pub use mark::Mark;
pub use origin::{Origin, UnreadInput};
pub use review::Review;
pub use side::{Side, Snapshot};
