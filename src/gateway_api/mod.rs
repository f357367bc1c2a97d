//! Which routes attach to which listeners, and may use which backends, as the Gateway API says. No I/O.

mod attachment;
mod grants;
mod hostname;
mod namespaces;
#[cfg(test)]
mod tests;
mod types;

pub use attachment::{Refusal, Topology};
pub use types::{
    BackendRef, GatewayClassSpec, GatewaySpec, Listener, ParametersRef, ROUTE_KINDS, RouteMatch, RouteRule, RouteSpec,
};
