//! The Gateway API's kinds. A Gateway has the Pods and writes all of their config; the others get only a status.

mod class;
mod conditions;
mod exposures;
mod gateways;
mod listener_sets;
pub mod obstacles;
mod request;
mod routes;
mod status;
mod tls_policies;

pub use class::GatewayClasses;
pub use gateways::Gateways;
pub use listener_sets::ListenerSets;
pub use routes::Routes;
pub use tls_policies::TlsPolicies;
