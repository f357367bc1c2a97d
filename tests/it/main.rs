//! The binary against real parts. Only the Tailscale API and the kubelet are faked.

#[path = "../fakes/mod.rs"]
mod fakes;
mod harness;

mod access;
mod apiserver_proxy;
mod day_two;
mod faults;
#[cfg(target_os = "linux")]
mod fwegress;
mod gitops;
mod health;
mod install;
#[cfg(target_os = "linux")]
mod interop;
mod limits;
mod plan_files;
mod reconcile;
mod rollouts;
mod spellings;
mod watch;
