//! What the firewalls are asked for, and what they answer.

use std::collections::BTreeSet;
use std::net::IpAddr;

/// Traffic to `pod` is spread over `backends`, which are of its family and never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub pod: IpAddr,
    pub backends: BTreeSet<IpAddr>,
}

/// Our rules as the kernel holds them, beside the wanted ones.
#[derive(Default)]
pub struct Comparison {
    /// Whether any table or chain of ours exists.
    pub is_present: bool,
    pub is_equal: bool,
    pub backends: BTreeSet<IpAddr>,
    /// The transactions that make the kernel right: a program, its arguments and its input.
    pub(super) commands: Vec<(&'static str, &'static [&'static str], String)>,
}
