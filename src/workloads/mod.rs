//! Builds what several kinds have in common: replicas and their auth keys, Tailscale's config files, Pods, and metrics
//! Services.
#![deny(clippy::disallowed_methods)]

pub mod account;
pub mod address;
pub mod certificates;
mod child;
pub mod class;
pub mod config;
pub mod containerboot;
pub mod disruption_budget;
pub mod gateway;
pub mod image;
pub mod keys;
pub mod metrics;
mod not_ready;
pub mod parts;
pub mod pod;
pub mod pod_security;
pub mod privilege;
pub mod publish;
pub mod rbac;
pub mod replicas;
pub mod standalone;
mod template_hashes;
mod wanted;

pub use child::{Child, Labels, add_missing, with};
pub use not_ready::{NotReadyReason, Warning};
pub use privilege::Privilege;
pub use template_hashes::TemplateHashes;
pub use wanted::Wanted;
