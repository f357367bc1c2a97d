//! Protocols and ports.

use super::selector::Answer;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// What is sent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Traffic {
    /// Anything with a port.
    Any,
    /// An IP protocol's number, and a port.
    Port(u8, i32),
    /// No traffic, but the grant of a capability.
    Capability(Rc<str>),
}

impl Traffic {
    pub const TCP: u8 = 6;
    pub const UDP: u8 = 17;
    pub const SCTP: u8 = 132;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

    pub fn range(&self) -> &RangeInclusive<i32> {
        &self.1
    }

    /// Those that it may stand for.
    pub fn protocols(&self) -> &[u8] {
        match &self.0 {
            Protocol::Unsaid => &[Traffic::TCP, Traffic::UDP],
            Protocol::Number(number) => std::slice::from_ref(number),
            Protocol::Unknown => &[Traffic::TCP, Traffic::UDP, Traffic::SCTP],
        }
    }

    pub fn has(&self, protocol: u8, port: i32) -> bool {
        self.protocols().contains(&protocol) && self.1.contains(&port)
    }

    pub fn allow(&self, traffic: &Traffic) -> Answer {
        let Ports(protocol, range) = self;
        match (traffic.clone(), *protocol) {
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

impl std::fmt::Display for Ports {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let protocol = match self.0 {
            Protocol::Number(Traffic::TCP) => "tcp:",
            Protocol::Number(Traffic::UDP) => "udp:",
            Protocol::Number(Traffic::SCTP) => "sctp:",
            _ => "",
        };
        match (*self.1.start(), *self.1.end()) {
            (0, 65535) if protocol.is_empty() => f.write_str("all ports"),
            (0, 65535) => write!(f, "{protocol}*"),
            (first, last) if first == last => write!(f, "{protocol}{first}"),
            (first, last) => write!(f, "{protocol}{first}-{last}"),
        }
    }
}
