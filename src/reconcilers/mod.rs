//! The reconcilers: each works out what should exist for a resource, from that resource and the `World`. They do no
//! I/O.
#![deny(clippy::disallowed_methods)]

mod context;
mod disposition;
mod endpoint;
pub mod exposures;
mod gateway_context;
mod group_entry;
mod health_issue;
mod hostnames;
mod kinds;
mod live_group;
mod outcome;
mod pass;
pub mod quotas;
mod reconciler;
mod registry;
mod round_cache;
mod routing;
mod state;
mod status;

pub use context::Context;
pub use disposition::{Disposition, Dispositions, TeardownCause};
pub use endpoint::Endpoint;
pub use exposures::closings::closings;
pub use exposures::exposure::ExposureSet;
pub use exposures::inventory::{ExposureInventory, Requested, built_in_proxy, served_for};
pub use health_issue::HealthIssue;
pub use hostnames::claims::{Claims, Name};
pub use hostnames::holders::certified_service;
pub use kinds::annotations::{group_of, misspelt};
pub use kinds::group::advertisers;
pub use kinds::ingress_routes::port_text;
pub use kinds::tailnet::login_server;
pub use kinds::unused_annotations::annotations as idle_annotations;
pub use outcome::Outcome;
pub use pass::{MemberResult, MemberWork, Pass, Tables, context, is_or_was_on_a_group, reconcile};
pub use quotas::allocator::Reservation;
pub use quotas::budget::{Budget, Limits};
pub use reconciler::Reconciler;
pub use registry::{asks_for_a_tailscale_service, crd, for_kind, wanted_tags};
pub use state::ResourceState;
pub use status::{Condition, Status};
