//! tsk8s connects Kubernetes to Tailscale, and says what it will do first.
//!
//! The command line is the interface. This library exists for the binary, and [`run`] is all of it.

mod access;
mod api;
mod api_error;
mod cli;
mod cluster;
mod commands;
mod compare;
mod data_paths;
mod engine;
mod gateway_api;
mod input;
mod install;
mod json;
mod logging;
mod metrics;
mod plan;
mod policy;
mod reconcilers;
mod render;
mod settings;
mod shutdown;
mod tailscale;
mod text;
mod time;
mod tls;
mod workloads;
mod world;
mod yaml;

pub use cli::run;
