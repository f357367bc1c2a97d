//! The `tailscale.com/v1alpha1` types. Their doc comments are the CRDs' descriptions.

mod common;
mod connector;
mod dns_config;
mod peer_relay;
mod proxy_class;
mod proxy_group;
mod recorder;
mod tailnet;

pub use common::*;
pub use connector::*;
pub use dns_config::*;
pub use peer_relay::*;
pub use proxy_class::*;
pub use proxy_group::*;
pub use recorder::*;
pub use tailnet::*;
