//! Observing and applying, around the planner's rounds.

mod apply;
mod batch;
mod debounce;
pub mod endpoints;
pub mod events;
mod intake;
mod lanes;
mod learn;
mod live;
mod measure;
pub mod observe;
pub mod past;
pub mod past_failures;
mod preview;
mod remote;
mod run;
mod streaks;
pub mod surroundings;
pub mod watch;
mod writer;

#[cfg(test)]
mod tests;

pub use live::Live;
pub use measure::update_metrics;
pub use preview::{OFFLINE, preview, preview_with};
pub use remote::Remote;
pub use writer::Writer;
