//! The policy's own `tests`.

use super::ports::Traffic;
use super::selector::Peer;
use ipnet::IpNet;

/// That one source may, or may not, reach one port of one destination.
pub struct Assertion {
    pub must_accept: bool,
    /// As written.
    pub source: String,
    /// A group's members, or the one peer.
    pub peers: std::rc::Rc<[Peer]>,
    /// As written, with the port.
    pub destination: String,
    pub subject: Subject,
    /// `None` for what has no port, or is not written as one.
    pub traffic: Option<Traffic>,
}

/// What a destination is, if it can be something of a cluster's.
pub enum Subject {
    /// In lower case, as is a Tailscale Service's name.
    Tag(String),
    Service(String),
    Addresses(IpNet),
    /// A person's device, which no exposure is.
    Other,
}

impl std::fmt::Display for Assertion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verb = if self.must_accept { "reaches" } else { "cannot reach" };
        write!(f, "the policy's test that {} {verb} {}", self.source, self.destination)
    }
}
