//! How much a rule grants, where an exposure is more than one port of one device.

use super::addresses::Addresses;
use super::ports::Ports;
use crate::text::some_of;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// The request was for one thing, which has no parts.
    Whole,
    Ports(Area, Ports),
    /// A Kubernetes group to act as.
    Group(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    Peer,
    Internet,
    Subnet(Addresses),
}

impl Area {
    fn overlaps(&self, other: &Area) -> bool {
        match (self, other) {
            (Area::Subnet(ours), Area::Subnet(theirs)) => theirs.overlaps(ours),
            _ => self == other,
        }
    }

    /// Every one of `others` must overlap this area.
    fn is_within<'a>(&self, mut others: impl Iterator<Item = &'a Area>) -> bool {
        let Area::Subnet(ours) = self else { return others.next().is_some() };
        let mut left = ours.clone();
        for other in others {
            if let Area::Subnet(theirs) = other {
                left.remove(theirs);
            }
        }
        left.is_empty()
    }
}

impl Extent {
    /// Whether `others` together grant all of it.
    pub fn is_within(&self, others: &[&Extent]) -> bool {
        let Extent::Ports(area, ports) = self else { return others.contains(&self) };
        let overlapping = others.iter().filter_map(|other| match other {
            Extent::Ports(their_area, theirs) if area.overlaps(their_area) => Some((their_area, theirs)),
            _ => None,
        });
        let overlapping = Vec::from_iter(overlapping);
        // As the port number rises, the others' coverage can shrink only where one of their ranges ends, so only those
        // ports are checked.
        let mut starts = vec![*ports.range().start()];
        starts.extend(overlapping.iter().map(|(_, theirs)| theirs.range().end() + 1));
        starts.retain(|port| ports.range().contains(port));
        starts.sort_unstable();
        starts.dedup();
        ports.protocols().iter().all(|protocol| {
            starts.iter().all(|port| {
                let with_it = overlapping.iter().filter(|(_, theirs)| theirs.has(*protocol, *port));
                area.is_within(with_it.map(|(area, _)| *area))
            })
        })
    }
}

/// The text follows the name of a source.
impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Extent::Whole => Ok(()),
            Extent::Group(name) => write!(f, "as {name}"),
            Extent::Ports(Area::Subnet(addresses), ports) => {
                write!(f, "to {} on {ports}", some_of(&addresses.prefixes(), 3))
            }
            Extent::Ports(_, ports) => write!(f, "on {ports}"),
        }
    }
}
