//! The planner: compares what reconcilers want with what is live, and gives ordered changes. It does no I/O.

mod cache;
mod change;
mod children;
pub mod diff;
mod finalizers;
mod health;
mod ledger;
mod options;
mod planner;
mod removal;
mod report;
mod rollout;
mod round;
mod serving;
mod shared_account;
mod triage;
mod unknown;

pub use cache::PlanCache;
pub use change::{Action, Change, Impact, Op, Target};
pub use health::api_server_proxy::ApiServerProxy;
pub use health::metrics::DeviceMetrics;
pub use options::{Cleanup, Options};
pub use planner::InFlight;
pub use removal::stale_devices::NUMBERED_NAME;
pub use report::{Batch, Plan, Resource, Round};
pub use round::round;
pub use shared_account::FormerRights;
