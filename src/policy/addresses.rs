//! Sets of IP addresses.

use ipnet::IpNet;
use std::net::IpAddr;
use std::sync::LazyLock;

/// Ranges that neither overlap nor touch, in order. Every IPv4 address sorts before every IPv6 one.
#[derive(Clone, Debug, Default, PartialEq)]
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
        self.0.extend(&other.0);
        self.0.sort();
        self.0.dedup_by(|next, held| {
            let joins = next.0 <= (held.1.0, held.1.1.saturating_add(1));
            if joins {
                held.1 = held.1.max(next.1);
            }
            joins
        });
    }

    pub fn remove(&mut self, other: &Addresses) {
        for &(from, to) in &other.0 {
            let mut left = Vec::new();
            for &(first, last) in &self.0 {
                if last < from || to < first {
                    left.push((first, last));
                    continue;
                }
                left.extend((first < from).then(|| (first, (from.0, from.1 - 1))));
                left.extend((to < last).then(|| ((to.0, to.1 + 1), last)));
            }
            self.0 = left;
        }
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

    pub fn overlaps_prefix(&self, prefix: IpNet) -> bool {
        self.range_from(position(prefix.network())).is_some_and(|(first, _)| *first <= position(prefix.broadcast()))
    }
}
