//! Turns the Gateway API's objects into the config of each Gateway, and finds what is wrong with them.
//!
//! `index` reads all but the routes, and `route` translates each route. `compile` puts one Gateway's listeners and
//! routes together. Certificates are kept apart, so that a run which may not read them still plans the rest exactly.

mod backends;
pub mod certificates;
pub mod compile;
mod filters;
pub mod index;
pub mod listeners;
pub mod live;
mod matches;
pub mod ours;
pub mod route;
pub mod tls_policies;
