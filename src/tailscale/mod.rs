//! Clients for Tailscale's HTTP API and for tailscaled's LocalAPI.

mod api;
mod client;
mod credentials;
pub mod local;
mod throttle;

pub use api::{Api, PROXY_KEY_LIFETIME, Transport, lacks_feature};
pub use client::Client;
pub use credentials::{Credentials, Material};
