//! The reconciler of each kind, and what Services and Ingresses have in common.

pub mod annotations;
pub mod cluster_domain;
pub mod connector;
pub mod dns_config;
pub mod dns_records;
#[cfg(test)]
pub mod example_kind;
pub mod gateway;
pub mod group;
pub mod ingress;
pub mod ingress_routes;
pub mod load_balancer;
pub mod peer_relay;
pub mod policy;
pub mod proxy_class;
pub mod recorder;
pub mod service;
pub mod tailnet;
pub mod unused_annotations;
