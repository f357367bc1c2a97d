//! The addresses in the status of a user's Service or Ingress.

use crate::api::Object;
use crate::reconcilers::Status;
use k8s_openapi::api::networking::v1::{IngressLoadBalancerIngress, IngressLoadBalancerStatus, IngressStatus};

/// A Service's addresses have all the fields of an Ingress's, so one type serves both.
pub type Address = IngressLoadBalancerIngress;

pub fn addresses(object: &Object) -> Vec<Address> {
    let status = object.status::<IngressStatus>().ok();
    status.and_then(|status| status.load_balancer?.ingress).unwrap_or_default()
}

pub fn with_addresses(status: Status, addresses: Vec<Address>) -> Status {
    status.with_fields(&IngressStatus { load_balancer: Some(IngressLoadBalancerStatus { ingress: Some(addresses) }) })
}

/// Clears the addresses, unless another controller has written its own. That cannot have happened while the class is
/// still ours.
pub fn without_ours(parent: &Object, has_our_class: bool) -> Status {
    let is_on_a_tailnet = |address: &Address| {
        address.hostname.as_ref().is_some_and(|name| name.ends_with(".ts.net"))
            || address.ip.as_ref().and_then(|ip| ip.parse().ok()).is_some_and(crate::api::validate::is_tailnet_address)
    };
    let held = addresses(parent);
    if parent.has_our_finalizer() && !held.is_empty() && (has_our_class || held.iter().any(is_on_a_tailnet)) {
        with_addresses(Status::default(), Vec::new())
    } else {
        Status::default()
    }
}
