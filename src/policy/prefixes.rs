//! Values by IP prefix, so that no question about one route has to look at all the others.

use ipnet::IpNet;
use std::collections::BTreeMap;
use std::ops::Bound;

pub struct PrefixMap<T>(BTreeMap<IpNet, Vec<T>>);

impl<T> Default for PrefixMap<T> {
    fn default() -> Self {
        PrefixMap(BTreeMap::new())
    }
}

impl<T> PrefixMap<T> {
    pub fn insert(&mut self, prefix: IpNet, value: T) {
        self.0.entry(prefix.trunc()).or_default().push(value);
    }

    /// The values of this prefix, and of each wider one.
    pub fn containing(&self, prefix: IpNet) -> impl Iterator<Item = &T> {
        std::iter::successors(Some(prefix.trunc()), IpNet::supernet).filter_map(|wider| self.0.get(&wider)).flatten()
    }

    pub fn overlapping(&self, prefix: IpNet) -> impl Iterator<Item = &T> {
        // Prefixes sort by their first address and then by their length, so the narrower ones follow it.
        let narrower = (Bound::Excluded(prefix.trunc()), Bound::Included(IpNet::from(prefix.broadcast())));
        self.containing(prefix).chain(self.0.range(narrower).flat_map(|(_, values)| values))
    }
}

#[cfg(test)]
#[test]
fn a_prefix_finds_the_wider_and_the_narrower_ones_and_no_neighbour() {
    let mut map = PrefixMap::default();
    for text in ["0.0.0.0/0", "10.0.0.0/8", "10.0.0.0/16", "10.0.0.0/24", "10.0.255.255/32", "10.1.0.0/16", "::/0"] {
        map.insert(text.parse().unwrap(), text);
    }
    let asked = "10.0.0.7/16".parse().unwrap();
    assert_eq!(Vec::from_iter(map.containing(asked).copied()), ["10.0.0.0/16", "10.0.0.0/8", "0.0.0.0/0"]);
    assert_eq!(Vec::from_iter(map.overlapping(asked).copied().skip(3)), ["10.0.0.0/24", "10.0.255.255/32"]);
    assert_eq!(map.overlapping("10.0.255.255/32".parse().unwrap()).count(), 4);
}
