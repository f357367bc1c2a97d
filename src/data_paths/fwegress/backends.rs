//! From EndpointSlices to routes. No I/O.

use super::Route;
use crate::api::{Key, Object, Unreadable};
use crate::api_error::ApiError;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use std::collections::BTreeSet;
use std::net::IpAddr;

pub struct Pod {
    /// At most one of each family.
    pub addresses: Vec<IpAddr>,
    pub uid: String,
    /// An endpoint with no hostname serves this Pod too.
    pub takes_shared_endpoints: bool,
}

#[derive(Debug, PartialEq)]
pub struct Selection {
    pub routes: Vec<Route>,
    /// Backends of a family that the Pod lacks.
    pub unreachable: Vec<IpAddr>,
}

#[derive(Debug, thiserror::Error)]
pub enum BackendError {
    #[error("cannot list the EndpointSlices, so the rules stay as they are: {0}")]
    List(ApiError),
    #[error("{0}: {1}")]
    Slice(Key, Unreadable),
    #[error("{slice}: endpoints[{index}].addresses: {text:?} is not an IP address; correct or remove it")]
    Address { slice: Key, index: usize, text: String },
    #[error("{0} cannot be a backend; use the address of another Pod")]
    Unusable(IpAddr),
}

/// One malformed address fails the whole read, so that the working rules stay.
pub fn from_slices<'a>(pod: &Pod, slices: impl IntoIterator<Item = &'a Object>) -> Result<Selection, BackendError> {
    let mut backends = BTreeSet::new();
    for slice in slices {
        let body: EndpointSlice = slice.read().map_err(|error| BackendError::Slice(slice.key.clone(), error))?;
        for (index, endpoint) in body.endpoints.into_iter().enumerate() {
            let is_ours = match endpoint.hostname.as_deref() {
                None | Some("") => pod.takes_shared_endpoints,
                Some(hostname) => hostname.eq_ignore_ascii_case(&pod.uid),
            };
            if !is_ours || endpoint.conditions.is_some_and(|conditions| conditions.ready == Some(false)) {
                continue;
            }
            for text in endpoint.addresses {
                let address = text.parse::<IpAddr>();
                backends.insert(address.map_err(|_| BackendError::Address {
                    slice: slice.key.clone(),
                    index,
                    text,
                })?);
            }
        }
    }
    Selection::of(&pod.addresses, backends)
}

impl Selection {
    pub fn of(pod_ips: &[IpAddr], backends: impl IntoIterator<Item = IpAddr>) -> Result<Selection, BackendError> {
        let backends: BTreeSet<IpAddr> = backends.into_iter().map(|backend| backend.to_canonical()).collect();
        if let Some(bad) = backends
            .iter()
            .find(|it| pod_ips.contains(it) || it.is_unspecified() || it.is_loopback() || it.is_multicast())
        {
            return Err(BackendError::Unusable(*bad));
        }
        let route = |pod: &IpAddr| Route {
            pod: *pod,
            backends: backends.iter().copied().filter(|it| it.is_ipv4() == pod.is_ipv4()).collect(),
        };
        Ok(Selection {
            routes: pod_ips.iter().map(route).filter(|route| !route.backends.is_empty()).collect(),
            unreachable: backends
                .iter()
                .copied()
                .filter(|it| pod_ips.iter().all(|pod| pod.is_ipv4() != it.is_ipv4()))
                .collect(),
        })
    }

    pub fn backends(&self) -> BTreeSet<IpAddr> {
        self.routes.iter().flat_map(|route| route.backends.iter().copied()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Kind;
    use serde_json::{Value, json};

    fn select(shared: bool, endpoints: Value) -> Result<(Vec<String>, Vec<IpAddr>), BackendError> {
        let pod =
            Pod { addresses: vec!["10.0.0.1".parse().unwrap()], uid: "AB-12".into(), takes_shared_endpoints: shared };
        let slice = Object::from_value(
            Kind::EndpointSlice,
            json!({"metadata": {"name": "s", "namespace": "ts"}, "endpoints": endpoints}),
        );
        from_slices(&pod, [&slice, &slice])
            .map(|it| (it.backends().iter().map(ToString::to_string).collect(), it.unreachable))
    }

    #[test]
    fn only_this_pods_ready_endpoints_count_once_each_in_order() {
        let endpoints = json!([
            {"hostname": "other", "addresses": ["not even read"]},
            {"addresses": ["10.1.0.7"]},
            {"hostname": "ab-12", "addresses": ["10.1.0.10", "10.1.0.9", "fd00::1"], "conditions": {}},
            {"hostname": "ab-12", "addresses": ["10.1.0.3"], "conditions": {"ready": false}},
        ]);
        let (backends, unreachable) = select(false, endpoints.clone()).unwrap();
        assert_eq!(backends, ["10.1.0.9", "10.1.0.10"]);
        assert_eq!(unreachable, ["fd00::1".parse::<IpAddr>().unwrap()]);
        assert_eq!(select(true, endpoints).unwrap().0, ["10.1.0.7", "10.1.0.9", "10.1.0.10"]);
    }

    #[test]
    fn text_that_is_no_address_never_reaches_a_rule() {
        let error = select(true, json!([{"addresses": ["10.1.0.7; flush ruleset"]}])).unwrap_err().to_string();
        assert!(error.starts_with("EndpointSlice/ts/s: endpoints[0].addresses"), "{error}");
        assert!(select(true, json!([{"addresses": ["10.0.0.1"]}])).unwrap_err().to_string().contains("another Pod"));
    }
}
