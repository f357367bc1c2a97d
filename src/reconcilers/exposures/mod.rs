//! The ways into and out of the cluster: those that resources ask for, and those that proxies serve now.

pub mod closings;
pub mod device_tags;
pub mod exposure;
pub mod external_name;
pub mod inventory;
mod owned_endpoints;
pub mod routes;
pub mod served;
