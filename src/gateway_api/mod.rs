//! The Gateway API's types and rules: which routes attach to which listeners, and may use which backends. No I/O.

mod attachment;
pub mod filters;
mod grants;
pub mod headers;
mod hostname;
mod namespaces;
pub mod path;
mod read;
#[cfg(test)]
mod tests;
pub mod tls;
mod types;

pub use attachment::{Refusal, Topology};
pub use namespaces::Admitted;
pub use types::{
    BackendRef, Filter, GatewayAddress, GatewayClassSpec, GatewaySpec, GroupKind, Listener, ListenerSetSpec, Method,
    Mirror, ParametersRef, ParentRef, ROUTE_KINDS, RouteMatch, RouteRule, RouteSpec, ValueMatch,
};
