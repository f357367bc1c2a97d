//! The Kubernetes API.

mod client;
mod connect;
pub mod lease;
pub mod pod_condition;
mod watch;

pub use client::{Cluster, List, path};
pub use connect::{ConnectError, Target, host_name};
pub use watch::{Event, Watcher};
