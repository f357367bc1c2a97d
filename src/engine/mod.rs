//! Observe, apply, and the one loop that joins them to the planner.

mod apply;
mod converge;
pub mod events;
mod learn;
mod live;
mod measure;
pub mod observe;
mod preview;
mod remote;
pub mod watch;
mod writer;

#[cfg(test)]
mod tests;

pub use live::Live;
pub use measure::update_metrics;
pub use preview::{OFFLINE, preview};
pub use remote::Remote;
pub use writer::Writer;
