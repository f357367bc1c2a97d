//! A Pod's netfilter load balancer. The kernel is the only state.

mod backends;
mod conntrack;
mod firewall;
mod iptables;
mod nftables;
pub mod readiness;
mod route;
mod tool;

pub use backends::{BackendError, Pod, Selection, from_slices};
pub use firewall::{Firewall, FirewallMode, check_forwarding, drop_stale_flows};
pub use route::{Comparison, Route};
