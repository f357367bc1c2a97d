//! What each subcommand does. The flags have been parsed by now, and exit codes are left to `cli/`.

pub mod access;
mod advice;
pub mod apiserver_proxy;
pub mod await_node;
pub mod cleanup;
pub mod describe;
pub mod doctor;
mod files;
pub mod fwegress;
pub mod gate;
pub mod gateway;
mod health;
mod helm;
pub mod manifests;
pub mod output;
mod passes;
pub mod plan;
pub mod planning;
mod policies;
pub mod reconcile;
pub mod reference;
pub mod runtime;
pub mod session;
pub mod status;
mod uninstall;
mod waiting;
pub mod watch;
