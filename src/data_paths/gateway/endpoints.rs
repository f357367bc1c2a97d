//! The addresses behind each Service, from the cluster's EndpointSlices.
//!
//! Those of all Services are kept, so that a new route has its endpoints from its first request on.

use crate::api::names::label;
use crate::api::{Key, Object};
use crate::workloads::config::gateway::Target;
use foldhash::{HashMap, HashSet};
use k8s_openapi::api::discovery::v1 as discovery;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;

#[derive(Default)]
pub struct Endpoints {
    /// The addresses of this Pod. A backend's address is of use only if the Pod has one of the same family.
    own_addresses: Vec<IpAddr>,
    /// By `namespace/name`.
    by_service: HashMap<Rc<str>, Vec<Slice>>,
    service_of: HashMap<Key, Rc<str>>,
    /// While a list is being read, the slices that it has had so far.
    listed: Option<HashSet<Key>>,
}

struct Slice {
    key: Key,
    ports: Box<[(Box<str>, u16)]>,
    ready: Box<[IpAddr]>,
    /// Pods that are being stopped, and still answer.
    draining: Box<[IpAddr]>,
}

/// Whoever can write an EndpointSlice must not reach what only this Pod or its node can: the listeners that believe a
/// PROXY header, or a cloud's metadata service.
fn may_be_a_backend(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local() || address.to_ipv4_mapped().is_some(),
    };
    !is_link_local && !address.is_loopback() && !address.is_unspecified()
}

impl Endpoints {
    /// With no addresses, both families are taken to work.
    pub fn new(own_addresses: Vec<IpAddr>) -> Endpoints {
        Endpoints { own_addresses, ..Endpoints::default() }
    }

    fn can_reach(&self, address: IpAddr) -> bool {
        self.own_addresses.is_empty() || self.own_addresses.iter().any(|own| own.is_ipv4() == address.is_ipv4())
    }

    pub fn set(&mut self, object: &Object) {
        let Some((service, slice)) =
            object.label(label::SLICE_SERVICE).zip(object.read::<discovery::EndpointSlice>().ok())
        else {
            return self.remove(&object.key);
        };
        let (mut ready, mut draining) = (Vec::new(), Vec::new());
        for endpoint in slice.endpoints {
            let address = endpoint.addresses.first().and_then(|address| address.parse().ok());
            let Some(address) = address.filter(|it| may_be_a_backend(*it) && self.can_reach(*it)) else { continue };
            // Kubernetes takes an unknown state for ready.
            let conditions = endpoint.conditions.unwrap_or_default();
            if conditions.ready != Some(false) {
                ready.push(address);
            } else if conditions.serving == Some(true) {
                draining.push(address);
            }
        }
        let is_tcp = |port: &discovery::EndpointPort| port.protocol.as_deref().is_none_or(|it| it == "TCP");
        let ports = slice.ports.into_iter().flatten().filter(is_tcp);
        let ports = ports.filter_map(|it| Some((it.name.unwrap_or_default().into(), it.port?.try_into().ok()?)));
        let slice =
            Slice { key: object.key.clone(), ports: ports.collect(), ready: ready.into(), draining: draining.into() };
        self.insert(format!("{}/{service}", object.key.namespace).into(), slice);
    }

    fn insert(&mut self, service: Rc<str>, slice: Slice) {
        self.remove(&slice.key);
        self.listed.iter_mut().for_each(|listed| _ = listed.insert(slice.key.clone()));
        self.service_of.insert(slice.key.clone(), service.clone());
        self.by_service.entry(service).or_insert_with(|| Vec::with_capacity(1)).push(slice);
    }

    /// For tests, whose backends are on loopback.
    #[cfg(test)]
    pub fn set_unchecked(&mut self, service: &str, addresses: &[SocketAddr]) {
        self.by_service.remove(service);
        for (index, address) in addresses.iter().enumerate() {
            let key = crate::api::Kind::BackendSlice.key(service, &index.to_string());
            let (ports, ready) = ([("".into(), address.port())].into(), [address.ip()].into());
            self.insert(service.into(), Slice { key, ports, ready, draining: Box::default() });
        }
    }

    pub fn remove(&mut self, slice: &Key) {
        let Some(service) = self.service_of.remove(slice) else { return };
        let Some(slices) = self.by_service.get_mut(&service) else { return };
        slices.retain(|held| held.key != *slice);
        if slices.is_empty() {
            self.by_service.remove(&service);
        }
    }

    pub fn begin_list(&mut self) {
        self.listed = Some(HashSet::default());
    }

    /// Removes the slices that were deleted while there was no watch.
    pub fn end_list(&mut self) {
        let Some(listed) = self.listed.take() else { return };
        for gone in Vec::from_iter(self.service_of.keys().filter(|key| !listed.contains(key)).cloned()) {
            self.remove(&gone);
        }
    }

    /// One at random, other than those that have `failed`. Ready ones come before draining ones, and this Pod's first
    /// address family before its second, so that a Pod with two addresses does not get twice its share.
    pub fn choose(&self, target: &Target, failed: &[SocketAddr]) -> Option<SocketAddr> {
        let slices = self.by_service.get(target.service.as_str())?;
        let prefers_ipv4 = self.own_addresses.first().is_none_or(IpAddr::is_ipv4);
        for (is_ready, is_ipv4) in
            [(true, prefers_ipv4), (true, !prefers_ipv4), (false, prefers_ipv4), (false, !prefers_ipv4)]
        {
            let lists = slices.iter().filter_map(|slice| {
                let (_, port) = slice.ports.iter().find(|(name, _)| **name == *target.port_name)?;
                let addresses = if is_ready { &slice.ready } else { &slice.draining };
                (addresses.first()?.is_ipv4() == is_ipv4).then_some((addresses, *port))
            });
            let count: usize = lists.clone().map(|(addresses, _)| addresses.len()).sum();
            let all = lists.flat_map(|(addresses, port)| addresses.iter().map(move |it| SocketAddr::new(*it, port)));
            let start = if count > 1 { fastrand::usize(..count) } else { 0 };
            if let Some(chosen) = all.cycle().skip(start).take(count).find(|address| !failed.contains(address)) {
                return Some(chosen);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Kind;
    use serde_json::{Value, json};
    use std::collections::BTreeSet;

    fn slice(name: &str, endpoints: &[(&str, Value)]) -> Object {
        let endpoint =
            |(address, conditions): &(&str, Value)| json!({"addresses": [address], "conditions": conditions});
        let slice = json!({
            "metadata": {"name": name, "namespace": "shop", "labels": {label::SLICE_SERVICE: "web"}},
            "addressType": "IPv4",
            "ports": [{"name": "metrics", "port": 9090}, {"name": "http", "port": 8080}],
            "endpoints": endpoints.iter().map(endpoint).collect::<Value>(),
        });
        Object::from_value(Kind::BackendSlice, slice)
    }

    fn chosen(endpoints: &Endpoints, failed: &[&str]) -> String {
        let target = Target { service: "shop/web".into(), port_name: "http".into(), ..Target::default() };
        let failed = Vec::from_iter(failed.iter().map(|address| address.parse().unwrap()));
        fastrand::seed(1);
        crate::text::listed(BTreeSet::from_iter((0..100).filter_map(|_| endpoints.choose(&target, &failed))))
    }

    #[test]
    fn ready_addresses_of_the_first_family_are_used_until_they_fail() {
        let mut endpoints = Endpoints::new(vec!["10.0.0.9".parse().unwrap(), "fd00::9".parse().unwrap()]);
        let (ready, draining) = (json!({"ready": true}), json!({"ready": false, "serving": true}));
        endpoints.set(&slice(
            "a",
            &[("10.0.0.1", ready.clone()), ("10.0.0.3", draining), ("10.0.0.4", json!({"ready": false}))],
        ));
        endpoints.set(&slice("b", &[("10.0.0.2", json!({}))]));
        endpoints.set(&slice("c", &[("fd00::1", ready)]));
        assert_eq!(chosen(&endpoints, &[]), "10.0.0.1:8080, 10.0.0.2:8080");
        assert_eq!(chosen(&endpoints, &["10.0.0.1:8080", "10.0.0.2:8080"]), "[fd00::1]:8080");
        endpoints.begin_list();
        endpoints.set(&slice("a", &[("10.0.0.3", json!({"ready": false, "serving": true}))]));
        endpoints.end_list();
        assert_eq!(chosen(&endpoints, &[]), "10.0.0.3:8080");
    }

    #[test]
    fn no_slice_leads_to_loopback_or_a_link_local_address() {
        let mut endpoints = Endpoints::default();
        for address in ["127.1.0.80", "0.0.0.0", "169.254.0.1", "::1", "::ffff:127.1.0.80", "fe80::1", "localhost"] {
            endpoints.set(&slice("a", &[(address, json!({}))]));
            assert_eq!(chosen(&endpoints, &[]), "", "{address}");
        }
    }
}
