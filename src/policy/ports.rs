//! Protocols and ports.

use super::selector::Answer;
use std::ops::RangeInclusive;

/// What is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Traffic {
    /// Anything with a port.
    Any,
    /// An IP protocol's number, and a port.
    Port(u8, i32),
    /// No traffic, but the grant of a capability.
    Capability(&'static str),
}

impl Traffic {
    pub const TCP: u8 = 6;
    pub const UDP: u8 = 17;
    pub const SCTP: u8 = 132;
}

#[derive(Clone, Copy)]
pub enum Protocol {
    /// TCP and UDP.
    Unsaid,
    Number(u8),
    /// A name that this version does not know.
    Unknown,
}

impl Protocol {
    pub fn parse(name: &str) -> Protocol {
        Protocol::Number(match name.to_lowercase().as_str() {
            "" | "*" => return Protocol::Unsaid,
            "tcp" => Traffic::TCP,
            "udp" => Traffic::UDP,
            "sctp" => Traffic::SCTP,
            "icmp" => 1,
            "igmp" => 2,
            "ipv4" | "ip-in-ip" => 4,
            "egp" => 8,
            "igp" => 9,
            "gre" => 47,
            "esp" => 50,
            "ah" => 51,
            "ipv6-icmp" => 58,
            other => return other.parse().map_or(Protocol::Unknown, Protocol::Number),
        })
    }
}

#[derive(Clone)]
pub struct Ports(Protocol, RangeInclusive<i32>);

impl Ports {
    /// Reads `*`, `443` and `80-443`, with commas between several.
    pub fn parse(protocol: Protocol, text: &str) -> Option<Vec<Ports>> {
        let one = |text: &str| {
            let (first, last) = if text == "*" { ("0", "65535") } else { text.split_once('-').unwrap_or((text, text)) };
            let (first, last) = (first.parse::<u16>().ok()?, last.parse::<u16>().ok()?);
            (first <= last).then(|| Ports(protocol, first.into()..=last.into()))
        };
        text.split(',').map(str::trim).map(one).collect()
    }

    pub fn allow(&self, traffic: Traffic) -> Answer {
        let Ports(protocol, range) = self;
        match (traffic, *protocol) {
            (Traffic::Capability(_), _) => Answer::No,
            (Traffic::Port(_, port), _) if !range.contains(&port) => Answer::No,
            (_, Protocol::Unknown) => Answer::Unknown,
            (Traffic::Any, Protocol::Unsaid) => Answer::Yes,
            (Traffic::Any, Protocol::Number(number)) => {
                [Traffic::TCP, Traffic::UDP, Traffic::SCTP].contains(&number).into()
            }
            (Traffic::Port(sent, _), Protocol::Unsaid) => (sent != Traffic::SCTP).into(),
            (Traffic::Port(sent, _), Protocol::Number(number)) => (sent == number).into(),
        }
    }
}
