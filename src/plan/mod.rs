//! Wanted minus live gives ordered changes. No I/O.

mod cache;
mod change;
mod children;
mod devices;
pub mod diff;
mod disowning;
mod edit;
mod finalizers;
mod health;
mod ledger;
mod leftovers;
mod options;
mod own_edits;
mod planner;
mod pods;
mod removal;
mod removal_limit;
mod report;
mod rollout;
mod round;
mod serving;
mod shared_account;
mod stale_devices;
mod status;
mod tailnet_records;
mod triage;
mod unknown;
mod waves;

pub use cache::PlanCache;
pub use change::{Action, Change, Impact, Op, Target};
pub use options::{Cleanup, Options};
pub use planner::InFlight;
pub use report::{Batch, Plan, Resource, Round};
pub use round::round;
pub use shared_account::FormerRights;
pub use stale_devices::NUMBERED_NAME;
