//! The binary against real parts. Only the Tailscale API and the kubelet are faked.

#[path = "../fakes/mod.rs"]
mod fakes;
mod harness;

mod access;
mod action;
mod apiserver_proxy;
mod chart;
mod day_two;
mod doctor;
mod faults;
#[cfg(target_os = "linux")]
mod fwegress;
mod gate;
mod generated;
mod health;
mod install;
#[cfg(target_os = "linux")]
mod interop;
mod kubeconfigs;
mod layers;
mod limits;
mod manifests;
mod plan_files;
mod reconcile;
mod review;
mod rights;
mod rollouts;
mod spellings;
mod states;
mod watch;
