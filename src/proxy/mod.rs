//! What the kinds share: replicas and their keys, tailscaled's config, Pods, ProxyClass and metrics.

pub mod certificates;
pub mod class;
pub mod config;
pub mod keys;
pub mod metrics;
pub mod parts;
pub mod publish;
pub mod replicas;
pub mod standalone;
pub mod wanted;

pub use wanted::{Child, Stop, Wanted, Warning};
