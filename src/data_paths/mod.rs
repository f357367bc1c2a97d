//! The programs in this binary that carry or steer traffic themselves.

pub mod apiserver_proxy;
pub mod fwegress;
pub mod gateway;
mod listener;
pub mod probes;

pub use listener::accept;
