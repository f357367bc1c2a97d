//! The two things that tests fake, as plain state machines. The in-memory and the real-cluster tests share them.
#![allow(dead_code, reason = "each of the programs that include this uses a part of it")]

pub mod proxy;
pub mod tailnet;
