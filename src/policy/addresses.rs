//! Sets of IP addresses.

use ipnet::{IpNet, Ipv4Subnets, Ipv6Subnets};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

/// Ranges that neither overlap nor touch, in order. Every IPv4 address sorts before every IPv6 one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Addresses(Vec<(Position, Position)>);

type Position = (bool, u128);

fn position(address: IpAddr) -> Position {
    match address {
        IpAddr::V4(address) => (false, address.to_bits().into()),
        IpAddr::V6(address) => (true, address.to_bits()),
    }
}

fn of_all(prefixes: &[&str]) -> Addresses {
    let mut all = Addresses::default();
    prefixes.iter().filter_map(|prefix| Addresses::parse(prefix)).for_each(|one| all.add(&one));
    all
}

/// Where tailnets' own addresses come from.
pub static TAILNET: LazyLock<Addresses> = LazyLock::new(|| of_all(&["100.64.0.0/10", "fd7a:115c:a1e0::/48"]));
pub static PRIVATE: LazyLock<Addresses> = LazyLock::new(|| {
    of_all(&["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7"])
});

impl From<IpNet> for Addresses {
    fn from(prefix: IpNet) -> Addresses {
        Addresses(vec![(position(prefix.network()), position(prefix.broadcast()))])
    }
}

impl Addresses {
    /// An address, a prefix, or `first-last`.
    pub fn parse(text: &str) -> Option<Addresses> {
        if let Ok(prefix) = text.parse::<IpNet>() {
            return Some(prefix.into());
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let (first, last) = (position(first.parse().ok()?), position(last.parse().ok()?));
        (first <= last && first.0 == last.0).then(|| Addresses(vec![(first, last)]))
    }

    pub fn add(&mut self, other: &Addresses) {
        for &(mut first, mut last) in &other.0 {
            let touching = self.overlapping((first.0, first.1.saturating_sub(1)), (last.0, last.1.saturating_add(1)));
            for held in &self.0[touching.clone()] {
                (first, last) = (first.min(held.0), last.max(held.1));
            }
            self.0.splice(touching, [(first, last)]);
        }
    }

    pub fn remove(&mut self, other: &Addresses) {
        for &(from, to) in &other.0 {
            let (places, mut left) = (self.overlapping(from, to), Vec::new());
            for &(first, last) in &self.0[places.clone()] {
                left.extend((first < from).then(|| (first, (from.0, from.1 - 1))));
                left.extend((to < last).then(|| ((to.0, to.1 + 1), last)));
            }
            self.0.splice(places, left);
        }
    }

    /// The indices of the ranges that have any address from `from` to `to`.
    fn overlapping(&self, from: Position, to: Position) -> std::ops::Range<usize> {
        self.0.partition_point(|(_, last)| *last < from)..self.0.partition_point(|(first, _)| *first <= to)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn within(&self, prefix: IpNet) -> Addresses {
        let (from, to) = (position(prefix.network()), position(prefix.broadcast()));
        let ranges = self.0[self.overlapping(from, to)].iter();
        Addresses(ranges.map(|(first, last)| (from.max(*first), to.min(*last))).collect())
    }

    pub fn prefixes(&self) -> Vec<IpNet> {
        let mut prefixes = Vec::new();
        for &((is_ipv6, first), (_, last)) in &self.0 {
            if is_ipv6 {
                prefixes.extend(Ipv6Subnets::new(first.into(), last.into(), 0).map(IpNet::V6));
            } else {
                let [first, last] = [first, last].map(|bits| Ipv4Addr::from_bits(bits as u32));
                prefixes.extend(Ipv4Subnets::new(first, last, 0).map(IpNet::V4));
            }
        }
        prefixes
    }

    /// Whether every tailnet address in the set is a single address, which must then be that of an existing device.
    pub fn names_tailnet_hosts(&self) -> bool {
        let mut ranges = TAILNET.0.iter().flat_map(|(from, to)| &self.0[self.overlapping(*from, *to)]);
        ranges.all(|(first, last)| first == last)
    }

    /// The first range that does not end before `start`.
    fn range_from(&self, start: Position) -> Option<&(Position, Position)> {
        self.0.get(self.0.partition_point(|(_, last)| *last < start))
    }

    pub fn has(&self, address: IpAddr) -> bool {
        self.range_from(position(address)).is_some_and(|(first, _)| *first <= position(address))
    }

    pub fn overlaps(&self, other: &Addresses) -> bool {
        other.0.iter().any(|(from, to)| self.range_from(*from).is_some_and(|(first, _)| first <= to))
    }

    pub fn covers(&self, other: &Addresses) -> bool {
        other.0.iter().all(|(from, to)| self.range_from(*from).is_some_and(|(first, last)| first <= from && to <= last))
    }
}
