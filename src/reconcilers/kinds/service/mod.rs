//! Service: into the tailnet or out to it, on a proxy of its own or on a ProxyGroup.

mod egress_ports;
mod forwards;
mod group_egress;
mod group_ingress;
mod own_proxy;
mod request;

use super::{group, load_balancer};
use crate::api::Object;
use crate::api::crd::Crd;
use crate::api::names::annotation::{HOSTNAME, PROXY_GROUP};
use crate::api::validate::annotation_field;
use crate::reconcilers::hostnames::claims::NameUse;
use crate::reconcilers::{Context, ExposureSet, Name, Outcome, Reconciler, Status};
use crate::workloads::NotReadyReason;
use crate::world::World;
use request::{Mode, Request};

const CONDITIONS: [&str; 6] = [
    own_proxy::READY,
    group_ingress::VALID,
    group_ingress::CONFIGURED,
    group_egress::VALID,
    group_egress::CONFIGURED,
    group_egress::READY,
];

pub struct Services;

impl Reconciler for Services {
    fn crd(&self) -> Option<Crd> {
        None
    }

    fn serves(&self, world: &World, service: &Object) -> bool {
        match Request::new(world, service) {
            Ok(request) => request.mode().is_some(),
            // A Service that cannot be read stays ours if it was, so that it is not torn down by mistake.
            Err(_) => service.has_our_finalizer(),
        }
    }

    fn selected_by(&self, service: &Object) -> Option<(&'static str, String)> {
        let spec: k8s_openapi::api::core::v1::ServiceSpec = service.spec().ok()?;
        let names_no_class = spec.type_.as_deref() == Some("LoadBalancer") && spec.load_balancer_class.is_none();
        names_no_class.then(|| (crate::settings::DEFAULT_LOAD_BALANCER, "true".to_owned()))
    }

    fn why_disowned(&self) -> &'static str {
        "its annotations or its type changed"
    }

    fn names(&self, world: &World, service: &Object) -> Vec<Name> {
        let (used_for, tailnet) = match service.annotation(PROXY_GROUP) {
            Some(_) if request::has_tailnet_target(service) => return Vec::new(),
            Some(name) => (NameUse::Service, group::tailnet_of(world, name)),
            None => (NameUse::Device, String::new()),
        };
        vec![Name::new(used_for, &tailnet, &request::hostname(service), &annotation_field(HOSTNAME))]
    }

    fn reconcile(&self, cx: &Context, service: &Object) -> Result<Outcome, NotReadyReason> {
        let request = Request::new(cx.world, service)?;
        let mut outcome = match request.mode() {
            Some(Mode::GroupIngress(group)) => group_ingress::outcome(cx, &request, group)?,
            Some(Mode::GroupEgress(group)) => group_egress::outcome(cx, &request, group)?,
            Some(Mode::OwnProxy) | None => own_proxy::outcome(cx, &request)?,
        };
        outcome.status = outcome.status.dropping(&CONDITIONS);
        Ok(outcome)
    }

    fn exposures(&self, cx: &Context, service: &Object) -> Result<ExposureSet, NotReadyReason> {
        let request = Request::new(cx.world, service)?;
        match request.mode() {
            Some(Mode::GroupIngress(group)) => group_ingress::exposures(cx, &request, group),
            Some(Mode::GroupEgress(group)) => group_egress::exposures(cx, &request, group),
            Some(Mode::OwnProxy) | None => own_proxy::exposures(cx, &request),
        }
    }

    fn stopped(&self, cx: &Context, service: &Object, not_ready: &NotReadyReason) -> Status {
        match Request::new(cx.world, service).ok().and_then(|request| request.mode()) {
            Some(Mode::GroupIngress(_)) => group_ingress::stopped(not_ready),
            Some(Mode::GroupEgress(_)) => group_egress::stopped(not_ready),
            Some(Mode::OwnProxy) | None => own_proxy::stopped(not_ready),
        }
    }

    fn finalizer_when_stopped(&self, _: &Object) -> Option<&'static str> {
        None
    }

    fn retired(&self, world: &World, service: &Object) -> Status {
        let has_our_class = Request::new(world, service).is_ok_and(|request| request.is_load_balancer);
        load_balancer::without_ours(service, has_our_class).dropping(&CONDITIONS)
    }

    fn waits_outside_the_cluster(&self) -> bool {
        false
    }
}
