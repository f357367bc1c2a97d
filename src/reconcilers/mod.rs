//! One module for each kind: from a resource and the `World` to what should exist. No I/O.
#![deny(clippy::disallowed_methods)]

mod allocator;
mod annotations;
mod budget;
mod claims;
mod cluster_domain;
mod conflicts;
mod connector;
mod context;
mod device_tags;
mod disposition;
mod dns_config;
mod dns_records;
mod endpoint;
#[cfg(test)]
mod example_kind;
pub mod exposure;
mod external_name;
mod group;
mod group_entry;
mod handover;
mod health_issue;
mod holders;
mod idle;
mod ingress;
mod ingress_routes;
mod inventory;
mod load_balancer;
mod outcome;
mod pass;
mod peer_relay;
mod policy;
mod proxy_class;
mod reconciler;
mod recorder;
mod registry;
pub mod rules;
mod served;
mod service;
mod state;
mod status;
mod tailnet;

pub use allocator::Reservation;
pub use annotations::{group_of, misspelt};
pub use budget::{Budget, Limits};
pub use claims::{Claims, Name};
pub use context::Context;
pub use disposition::{Disposition, Dispositions, TeardownCause};
pub use endpoint::Endpoint;
pub use exposure::ExposureSet;
pub use group::advertisers;
pub use health_issue::HealthIssue;
pub use holders::certified_service;
pub use idle::annotations as idle_annotations;
pub use ingress_routes::port_text;
pub use outcome::Outcome;
pub use pass::{MemberResult, MemberWork, Pass, Tables, context, is_or_was_on_a_group, reconcile};
pub use reconciler::Reconciler;
pub use registry::{crd, for_kind, wanted_tags};

pub use inventory::{ExposureInventory, Requested, built_in_proxy, served_for};
pub use served::closings;
pub use state::ResourceState;
pub use status::{Condition, Status};
pub use tailnet::login_server;
